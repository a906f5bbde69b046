#include "fast/spans.hpp"

#include <algorithm>
#include <bit>

namespace hurray::kernels {
namespace {

constexpr std::uint32_t kOneGroup = 31;  // A shift that no span outgrows.

// Parameters written out for each element, where segments are too short or start anywhere.
class Expansion {
 public:
  static constexpr std::size_t kMost = 8 * kStep;

  std::optional<Applied> of(const Groups& groups, std::size_t position, std::size_t length,
                            ParameterSource parameters) {
    Applied result{scales_.data(), nullptr, 0, 0};
    std::size_t at = 0;
    while (at < length) {
      const Segment segment = groups.segment(position + at, length - at);
      const std::optional<Applied> applied = parameters(segment);
      if (!applied) return std::nullopt;
      if (applied->zero_points != nullptr) result.zero_points = zero_points_.data();
      for (std::size_t i = 0; i < segment.length; ++i, ++at) {
        const std::size_t slot = (segment.phase + i) >> segment.shift;
        scales_[at] = applied->scales[slot];
        if (applied->zero_points != nullptr) zero_points_[at] = applied->zero_points[slot];
      }
    }
    for (; at % kStep != 0; ++at) {
      scales_[at] = 1;
      zero_points_[at] = 0;
    }
    return result;
  }

 private:
  std::array<float, kMost> scales_;
  std::array<float, kMost> zero_points_;
};

}  // namespace

Groups::Groups(const Grouping& grouping, const Shape& shape)
    : by(grouping.by), elements(static_cast<std::size_t>(*element_count(shape))) {
  if (by == Grouping::By::Tensor) return;
  extent = static_cast<std::size_t>(shape[grouping.axis]);
  for (std::size_t k = grouping.axis + 1; k < shape.size(); ++k) inner *= shape[k];
  count = extent;
  if (by == Grouping::By::Channel) return;
  block_shift = static_cast<std::uint32_t>(std::countr_zero(grouping.block_size));
  blocks = static_cast<std::size_t>(ceil_div(extent, grouping.block_size));
  count = elements / extent * blocks;
}

Segment Groups::segment(std::size_t position, std::size_t most) const {
  if (by == Grouping::By::Tensor) return {0, kOneGroup, 0, most};
  const std::size_t in_block = (std::size_t{1} << block_shift) - 1;
  if (are_runs() && (extent & in_block) == 0) {
    return {position >> block_shift, block_shift, position & in_block, most};
  }
  const std::size_t row = position / inner;
  const std::size_t along = row % extent;
  const std::size_t block = row / extent * blocks + (along >> block_shift);
  if (inner == 1) {
    const std::size_t length = std::min(most, extent - along);
    return are_runs() ? Segment{block, block_shift, along & in_block, length}
                      : Segment{along, 0, 0, length};
  }
  const std::size_t column = position % inner;
  const std::size_t length = std::min(most, inner - column);
  return is_transposed() ? Segment{block * inner + column, 0, 0, length}
                         : Segment{along, kOneGroup, 0, length};
}

bool is_row_major(const Layout& layout, const Shape& shape) {
  const auto* strided = std::get_if<Strided>(&layout);
  return std::holds_alternative<RowMajor>(layout) ||
         (strided != nullptr && strided->strides == RowMajor::strides(shape));
}

std::optional<Pieces> Pieces::of(const Descriptor& codes, const Groups& groups, std::uint32_t width,
                                 std::size_t most) {
  Pieces pieces;
  pieces.most_ = most;
  pieces.width_ = width;
  pieces.length_ = pieces.pitch_ = groups.elements;
  const std::size_t line = groups.extent * groups.inner;
  const std::size_t padded = groups.blocks << groups.block_shift;
  if (is_row_major(codes.layout, codes.shape)) {
    if (groups.are_runs() && padded != line && line * width % 8 == 0) {
      pieces.length_ = pieces.pitch_ = line;
    }
  } else if (groups.by == Grouping::By::Block) {
    Shape whole_blocks = codes.shape;  // Ruling partial-block.
    whole_blocks[codes.grouping().axis] = padded;
    pieces.length_ = line;
    pieces.pitch_ = padded * groups.inner;
    if (!is_row_major(codes.layout, whole_blocks) || pieces.pitch_ * width % 8 != 0) {
      return std::nullopt;
    }
  } else {
    return std::nullopt;
  }
  pieces.lines_ = groups.elements / pieces.length_;
  pieces.per_line_ = static_cast<std::size_t>(ceil_div(pieces.length_, most));
  return pieces;
}

Piece Pieces::operator[](std::size_t index) const {
  const std::size_t line = index / per_line_;
  const std::size_t start = index % per_line_ * most_;
  return {line * length_ + start, std::min(most_, length_ - start),
          (line * pitch_ + start) * width_ / 8};
}

bool Pieces::hold_whole(const Groups& groups) const {
  const std::size_t block = std::size_t{1} << groups.block_shift;
  return groups.are_runs() && block <= most_ &&
         (groups.extent % block == 0 || length_ == groups.extent);
}

bool for_each_span(const Groups& groups, const Piece& piece, ParameterSource parameters,
                   FunctionRef<void(std::size_t, std::size_t, Applied)> visit) {
  Expansion expansion;
  for (std::size_t done = 0; done < piece.length;) {
    const std::size_t left = piece.length - done;
    const Segment segment = groups.segment(piece.position + done, left);
    const bool in_lanes = segment.shift == 0 || ((std::size_t{1} << segment.shift) >= kLanes &&
                                                 segment.phase % kLanes == 0);
    const bool direct = in_lanes && segment.length >= kStep;
    const std::size_t length = direct ? segment.length / kStep * kStep
                                      : std::min(left, in_lanes ? kStep : Expansion::kMost);
    const std::optional<Applied> applied =
        direct ? parameters(segment)
               : expansion.of(groups, piece.position + done, length, parameters);
    if (!applied) return false;
    visit(done, length, *applied);
    done += length;
  }
  return true;
}

}  // namespace hurray::kernels
