// A scale and a zero point for each run of elements along one axis
// (quantization/per-block-affine.md).
#pragma once

#include "hurray/quant/affine.hpp"

namespace hurray {

/// value = scale * (code - zero_point), with parameters for each block of `block_size` elements.
struct PerBlockAffine {
  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  static constexpr Scheme scheme = Scheme::PerBlockAffine;
  static constexpr std::uint16_t known_flags = kSymmetricFlag;
  using Formula = Affine;
  /// @}

  std::uint32_t axis = 0;                ///< The dimension along which blocks run.
  std::uint32_t block_size = 32;         ///< In elements: a power of two, and at least 2.
  std::uint32_t scale_buffer_index = 1;  ///< Into the buffer table.
  std::optional<std::uint32_t> zero_point_buffer_index = {};  ///< Absent when symmetric.
  ElementType scale_type = ElementType::Float32;              ///< Or float16, or bfloat16.

  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::uint16_t flags);
  void write(WireWriter& out) const;
  std::uint16_t flags() const { return zero_point_buffer_index ? 0 : kSymmetricFlag; }
  Status validate(const QuantizedTensorInfo& tensor) const;

  ParameterArrays arrays() const {
    return {scale_buffer_index, scale_type, zero_point_buffer_index};
  }
  Grouping grouping() const { return {Grouping::By::Block, axis, block_size}; }
  static Status check(ElementType storage, Parameters parameters, std::uint64_t entry);
  /// @}

  friend bool operator==(const PerBlockAffine&, const PerBlockAffine&) = default;
};

}  // namespace hurray
