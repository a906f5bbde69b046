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

}  // namespace hurray
