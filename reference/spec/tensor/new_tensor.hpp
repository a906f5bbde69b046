// The steps that making a tensor takes in every layout.
#pragma once

#include "tensor/materialize.hpp"

namespace hurray {

/// The descriptor of `elements` in `layout`, validated, with the sizes that required_sizes() gives.
Result<Descriptor> describe(const Elements& elements, const Layout& layout,
                            std::uint64_t byte_offset = 0);

/// describe(), for a dense layout whose defaults are still to be filled in.
Result<Descriptor> describe_dense(const Elements& elements, Layout target);

/// Allocates the buffers, and writes the parameters unless they go by slot.
Result<Tensor> allocate_within(Descriptor descriptor, const Elements& elements, Budget& budget);

/// Sets entry `entry` of a quantized tensor's parameter buffers.
void store_parameters(const Tensor& tensor, std::uint64_t entry, Parameters parameters);

/// The code that stands for zero at `index` of quantized elements, if any does.
std::optional<ElementBits> zero_code_at(const Elements& elements, const Index& index);

/// Writes every logical element into buffer 0, at the offset that `offset_of` gives.
Status scatter(const Elements& elements, const Tensor& tensor,
               FunctionRef<std::int64_t(const Index&)> offset_of);

Result<Tensor> materialize_dense(const Elements& elements, const Layout& target, Budget& budget);
Result<Tensor> materialize_sparse(const Elements& elements, Layout target, Budget& budget);
Result<Tensor> materialize_paged(const Elements& elements, BlockPaged target,
                                 const SequenceLengths& lengths, Budget& budget);

}  // namespace hurray
