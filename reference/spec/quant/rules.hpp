// Checks that several schemes make, each under its own clause.
#pragma once

#include <initializer_list>

#include "hurray/quant/common.hpp"

namespace hurray {

Status require_storage(ElementType storage, std::initializer_list<ElementType> allowed,
                       Clause clause);

/// The axis must exist and have a known extent.
Status require_axis(std::uint32_t axis, const Shape& shape, Clause clause);

/// A power of two from `least` up, and no longer than an axis that has elements.
Status require_block_size(std::uint32_t block_size, std::uint32_t least, std::uint64_t extent,
                          Clause size_clause, Clause extent_clause);

/// Each index must be inside the table and past the layout's own buffers.
Status require_parameter_buffers(const ParameterArrays& arrays, const QuantizedTensorInfo& tensor,
                                 Clause in_table);

/// The scale of an affine scheme must be finite and not zero.
Status require_affine_scale(float scale, const Label& field, Clause clause);

/// The zero point must be a value of the storage type.
Status require_zero_point(std::int32_t zero_point, ElementType storage, const Label& field,
                          Clause clause);

struct CodeRange {
  double lowest;
  double highest;
};

/// The codes that an affine scale is chosen to span. float32 arithmetic cannot tell more than 2^22
/// apart.
CodeRange usable_codes(ElementType storage);

/// Reads `zero_point_buffer_index`, which a symmetric scheme must set to 0xFFFFFFFF.
Status read_zero_point_index(WireReader& in, std::uint16_t flags, Clause symmetric_clause,
                             std::optional<std::uint32_t>& buffer);

}  // namespace hurray
