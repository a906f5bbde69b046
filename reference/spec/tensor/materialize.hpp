// Writing elements into a new tensor of any layout: the common end of relayout, quantize,
// dequantize, split and reassemble.
#pragma once

#include <optional>
#include <vector>

#include "hurray/tensor/view.hpp"
#include "tensor/budget.hpp"
#include "tensor/source.hpp"

namespace hurray {

/// A scheme and its parameters by logical index, free of any layout and buffer table.
struct LogicalQuantization {
  Quantization scheme;
  std::vector<Parameters> parameters = {};  ///< In the order of Grouping::entry().

  /// How per-channel scales on axis 0 are stored if they become a paged tensor's slot scales.
  ElementType slot_scale_type = ElementType::Float32;
};

/// Calls `visit` with the first index of each group of elements that share parameters.
Status for_each_group(const Grouping& groups, const Shape& shape,
                      FunctionRef<Status(const Index&)> visit);

/// The parameters of the box of `shape` at `origin` in `source`, or nothing if it is not quantized.
/// The box starts on a block's edge.
Result<std::optional<LogicalQuantization>> gather_parameters(const View::Source& source,
                                                             const Index& origin,
                                                             const Shape& shape, Budget& budget);

/// What a new tensor is made from.
struct Elements {
  /// Gives the type, the shape and the sections other than quantization.
  Descriptor like;
  std::optional<LogicalQuantization> quantization;

  /// Whether `for_each` visits every index. It may be called more than once.
  bool complete;
  FunctionRef<Status(ElementVisitor)> for_each;
};

/// `target` is any layout that owns its data, treated as relayout() says.
Result<Tensor> materialize(const Elements& elements, const Layout& target,
                           const std::optional<SequenceLengths>& lengths, Budget& budget);

/// The sequences that a copy of `source` has unless the caller names others.
Result<std::optional<SequenceLengths>> sequences_of(const View::Source& source,
                                                    const ViewOptions& options);

// The steps of materialize().

/// The descriptor of `elements` in `layout`, validated, with the sizes that required_sizes() gives.
Result<Descriptor> describe(const Elements& elements, const Layout& layout,
                            std::uint64_t byte_offset = 0);

/// describe(), for a dense layout whose defaults are still to be filled in.
Result<Descriptor> describe_dense(const Elements& elements, Layout target);

/// describe(), for a sparse layout with no entries yet. It shows whether the layout can hold the
/// tensor, and spends for its pointers.
Result<Descriptor> describe_empty_sparse(const Elements& elements, Layout target, Budget& budget);

/// The dimensions by which a sparse layout sorts its entries, the most significant first.
PerDimension<std::uint32_t> storage_order(const Descriptor& sparse);

/// What is spent on each entry of a new sparse tensor while the entries are put in order.
std::uint64_t bytes_to_collect(std::uint32_t width, std::size_t rank);

/// allocate_within(), for `nnz` entries in the layout that describe_empty_sparse() gave, with any
/// index `arrays` that have been built.
Result<Tensor> allocate_sparse(const Elements& elements, Layout layout, std::uint64_t nnz,
                               const IndexArrays& arrays, Budget& budget);

/// Allocates the buffers, and writes the parameters unless they go by slot.
Result<Tensor> allocate_within(Descriptor descriptor, const Elements& elements, Budget& budget);

/// Sets entry `entry` of a quantized tensor's parameter buffers.
void store_parameters(const Tensor& tensor, std::uint64_t entry, Parameters parameters);

/// Whether a new buffer, which is all zeros, already holds every element that is not stored.
bool zero_bits_mean_zero(const Elements& elements);

/// The code that stands for zero at `index` of quantized elements, if any does.
std::optional<ElementBits> zero_code_at(const Elements& elements, const Index& index);

/// Writes every logical element into buffer 0, at the offset that `offset_of` gives.
Status scatter(const Elements& elements, const Tensor& tensor, Budget& budget,
               FunctionRef<std::int64_t(const Index&)> offset_of);

Result<Tensor> materialize_dense(const Elements& elements, const Layout& target, Budget& budget);
Result<Tensor> materialize_sparse(const Elements& elements, const Layout& target, Budget& budget);
Result<Tensor> materialize_paged(const Elements& elements, BlockPaged target,
                                 const SequenceLengths& lengths, Budget& budget);

}  // namespace hurray
