// Copies of a tensor in another layout.
#pragma once

#include <span>

#include "hurray/tensor/view.hpp"

namespace hurray {

/// A copy of `tensor` in `target`, in new host buffers, with every element's bits unchanged. It is
/// also how a sparse, paged or tiled tensor is built from dense data.
///
/// The fields of `target` that describe the data (nnz, is_sorted, num_pages, num_seqs) are worked
/// out. So are these when left at their defaults: Morton bits, Hilbert's fields, CSF's mode order,
/// and strides (row-major). Then:
///  - a sparse target stores the elements that are not all zero bits, or when quantized, not the
///    code for zero;
///  - a block-paged target has `options.sequence_lengths`, or else the source's sequences, or one;
///  - a partition target is `member_count` row-major slabs along axis 0, and an overlay is a base;
///  - a composite source is merged, in its head's type;
///  - row-major with a partial quantization block on an inner axis comes out strided, with room
///    for whole blocks (ruling partial-block);
///  - per-block scales of a paged tensor belong to tokens, so they become per-channel scales on
///    axis 0 outside one, and the reverse on the way in.
///
/// Fails if `target` cannot hold the tensor, or if more than `options.memory_limit` is needed.
Result<Tensor> relayout(const Tensor& tensor, const Layout& target,
                        const ViewOptions& options = {});

/// As relayout(), in the caller's memory, such as the buffers of an earlier result. There is one
/// writable buffer for each of the result's, at least as large and apart from the others; the
/// result shares their first bytes, or has a copy of one that is not aligned to 64. After an error
/// their contents are unspecified. A fast path writes straight into them; the plain path makes a
/// new tensor and copies it. Either way the result counts towards `options.memory_limit`. `target`
/// is not a composite.
Result<Tensor> relayout_into(std::span<const Buffer> buffers, const Tensor& tensor,
                             const Layout& target, const ViewOptions& options = {});

/// A row-major tensor of `values`, each encoded as encode_element() does.
Result<Tensor> from_values(ElementType type, const Shape& shape, std::span<const Number> values);

}  // namespace hurray
