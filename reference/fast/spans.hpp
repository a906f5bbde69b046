// Cutting a row-major quantized tensor into spans whose parameters an inner loop can follow.
// A position is an element's place in row-major order.
#pragma once

#include <optional>

#include "fast/simd.hpp"
#include "hurray/descriptor/descriptor.hpp"

namespace hurray::kernels {

/// From some position on, element `i` belongs to the group in slot `slot + ((phase + i) >> shift)`.
struct Segment {
  std::size_t slot;
  std::uint32_t shift;
  std::size_t phase;
  std::size_t length;

  std::size_t slots() const { return ((phase + length - 1) >> shift) + 1; }
};

/// The groups of a tensor seen as [outer, extent, inner], around the quantization axis. Slots
/// number them as their first elements are ordered. That is also the order of the stored
/// parameters, unless is_transposed().
struct Groups {
  Groups(const Grouping& grouping, const Shape& shape);

  /// The longest segment from `position`, up to `most` elements.
  Segment segment(std::size_t position, std::size_t most) const;

  /// Whether each block's elements are neighbours.
  bool are_runs() const { return by == Grouping::By::Block && inner == 1; }

  /// Whether slots are [outer, blocks, inner] and parameters [outer, inner, blocks].
  bool is_transposed() const { return by == Grouping::By::Block && inner > 1; }

  Grouping::By by;
  std::size_t elements;
  std::size_t extent = 1;
  std::size_t inner = 1;
  std::uint32_t block_shift = 0;
  std::size_t blocks = 1;  ///< Along the axis.
  std::size_t count = 1;
};

/// Elements whose codes lie together, from the start of a byte.
struct Piece {
  std::size_t position;
  std::size_t length;
  std::size_t byte;
};

/// The codes, as lines that are cut into pieces. There is one line, unless partial blocks part
/// them.
class Pieces {
 public:
  /// Nothing unless the codes are in row-major order, and each line starts a byte.
  static std::optional<Pieces> of(const Descriptor& codes, const Groups& groups,
                                  std::uint32_t width, std::size_t most = kPiece);

  std::size_t size() const { return lines_ * per_line_; }
  Piece operator[](std::size_t index) const;

  /// Whether no block is in two pieces.
  bool hold_whole(const Groups& groups) const;

 private:
  std::size_t lines_ = 1;
  std::size_t length_ = 0;
  std::size_t pitch_ = 0;  // In elements.
  std::size_t most_ = 0;
  std::size_t per_line_ = 0;
  std::uint32_t width_ = 0;
};

/// Whether the elements are in row-major order with no gaps.
bool is_row_major(const Layout& layout, const Shape& shape);

/// Gives a segment's parameters, or nothing if they are not for a fast path.
using ParameterSource = FunctionRef<std::optional<Applied>(const Segment&)>;

/// Calls `visit` for each span of `piece`. Every span but the last has a multiple of kStep
/// elements, and the last has parameters for as many.
bool for_each_span(const Groups& groups, const Piece& piece, ParameterSource parameters,
                   FunctionRef<void(std::size_t offset, std::size_t length, Applied)> visit);

}  // namespace hurray::kernels
