// Safe access to a tensor's elements, in any layout.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "hurray/core/function_ref.hpp"
#include "hurray/core/number.hpp"
#include "hurray/core/packing.hpp"
#include "hurray/tensor/code_path.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// The memory_limit that applies unless the caller sets one.
inline constexpr std::uint64_t kDefaultMemoryLimit = std::uint64_t{16} << 30;

/// How elements are read and converted, and the limits on what that may cost.
struct ViewOptions {
  /// Permissive mode gives 2^-127 and NaN for the reserved float8_e8m0 codes, where strict mode
  /// fails (ruling e8m0-zero).
  Mode mode = Mode::Strict;

  /// The token counts of a block-paged tensor's sequences, which its descriptor does not hold.
  std::optional<SequenceLengths> sequence_lengths = {};

  /// The most bytes that a function which makes a new tensor or list may allocate for it.
  std::uint64_t memory_limit = kDefaultMemoryLimit;

  /// How conversions, boxes and statistics are worked out. It changes nothing but their speed.
  CodePath path = CodePath::Fastest;

  /// The most threads that a large conversion on a fast path may use, the caller's included; 0 is
  /// one for each processor. Those that it starts are joined before it returns.
  std::uint32_t threads = 1;

  /// The most elements that a function may visit beyond those that are stored.
  std::uint64_t work_limit = kDefaultWorkLimit;
};

/// Receives an element's logical index and its bits, which are valid during the call.
using ElementVisitor = FunctionRef<Status(const Index& index, ElementRef element)>;

/// A tensor that is known to be safe to read. It keeps the buffers alive, is cheap to copy, and
/// may be read from many threads. If index buffers change meanwhile, it gives errors or wrong
/// values, and never reads outside the buffers.
class View {
 public:
  /// Validates to the View depth, and scans the index data of a sparse or paged tensor. The work
  /// grows with what is stored, not with the shape. A group has no elements of its own: open its
  /// members.
  static Result<View> open(const Tensor& tensor, const ViewOptions& options = {});

  /// @{
  /// That of the tensor as it was opened. It lasts as long as the view.
  const Descriptor& descriptor() const;
  const Shape& shape() const { return descriptor().shape; }
  /// @}

  /// The bits in one element.
  std::uint32_t width() const;

  /// Whether every logical element is stored.
  bool is_complete() const;

  /// The stored bits, or for a composite, the merged element in the head's type. All zero for an
  /// element that is not stored.
  Result<ElementBits> bits(const Index& index) const;

  /// The element's value, dequantized. Zero for one that is not stored.
  Result<Number> value(const Index& index) const;

  /// Visits each stored element once, in an order that depends on the layout, until `visit` fails.
  /// A broadcast element is visited at each of its indices, however many they are.
  Status for_each_stored(ElementVisitor visit) const;

  /// The value of an element that for_each_stored() gave.
  Result<Number> value_of(const Index& index, ElementRef element) const;

  /// The scale and zero point that apply to an element of a quantized tensor.
  Result<Parameters> parameters(const Index& index) const;

  /// @cond
  /// What stands behind a view. Only the library knows its members.
  class Source;
  const Source& source() const { return *source_; }
  /// @endcond

 private:
  explicit View(std::shared_ptr<const Source> source);

  std::shared_ptr<const Source> source_;
};

/// A block-paged tensor by sequence and token, up to the capacity of each sequence's pages. It
/// needs no token counts; slots past a sequence's last token hold nothing meaningful.
class PagedView {
 public:
  /// Validates as View::open() does. Fails for any other layout.
  static Result<PagedView> open(const Tensor& tensor, Mode mode = Mode::Strict);

  /// The layout's `num_seqs`.
  std::uint32_t sequences() const;

  /// The tokens that a sequence's pages have room for. Zero if there is no such sequence.
  std::uint64_t capacity(std::uint32_t sequence) const;

  /// @{
  /// As in View, where `index` is [token in the sequence, head, dimension].
  Result<ElementBits> bits(std::uint32_t sequence, const Index& index) const;
  Result<Number> value(std::uint32_t sequence, const Index& index) const;
  /// @}

 private:
  struct State;
  explicit PagedView(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

/// Every logical element's value, dequantized and merged, in row-major order. For a group, its
/// members' lists one after another.
Result<std::vector<Number>> read_values(const Tensor& tensor, const ViewOptions& options = {});

/// As read_values(), for the stored bits.
Result<std::vector<ElementBits>> read_elements(const Tensor& tensor,
                                               const ViewOptions& options = {});

}  // namespace hurray
