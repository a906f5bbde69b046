// In these layouts an element's offset is a sum of one term for each dimension, and each term grows
// evenly until a tile or a page ends. So a tensor falls into boxes with fixed strides on both
// sides.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

#include "fast/moves.hpp"
#include "fast/scratch.hpp"
#include "hurray/core/stop.hpp"
#include "tensor/materialize.hpp"

namespace hurray::kernels {
namespace {

// The side of what is transposed at once.
constexpr std::size_t kSquareBytes = 512;

// Indices along one dimension over which both offsets grow evenly. Offsets are in bytes.
struct Run {
  std::size_t length;
  std::ptrdiff_t in;
  std::ptrdiff_t out;
};

struct Axis {
  std::vector<Run> runs = {};
  std::ptrdiff_t in_stride = 0;
  std::ptrdiff_t out_stride = 0;
  std::size_t longest = 1;

  // Makes no run longer than `most`.
  void cut(std::size_t most) {
    if (longest <= most) return;
    std::vector<Run> shorter;
    for (const Run& run : runs) {
      for (std::size_t at = 0; at < run.length; at += most) {
        const auto steps = static_cast<std::ptrdiff_t>(at);
        shorter.push_back({std::min(most, run.length - at), run.in + steps * in_stride,
                           run.out + steps * out_stride});
      }
    }
    runs = std::move(shorter);
    longest = most;
  }
};

// Tiles end only at multiples of this. Zero if there are none.
std::uint64_t tile_period(const Layout& layout, std::size_t k) {
  std::uint64_t period = 0;
  if (const auto* tiled = std::get_if<Tiled>(&layout)) {
    for (const TileLevel& level : tiled->levels) period = std::gcd(period, level.tile_shape[k]);
  }
  return period;
}

// Nothing if the runs are so short that listing them would cost more than it saves.
std::optional<Axis> axis_of(const Move& move, std::size_t k) {
  const Layout& from = move.source.data().descriptor().layout;
  const std::uint64_t extent = move.shape()[k];
  std::uint64_t period =
      std::gcd(tile_period(from, k), tile_period(move.target.descriptor.layout, k));
  if (period == 0) period = extent;
  if (extent / period > std::max<std::uint64_t>(4096, move.bytes() / 256)) return std::nullopt;

  SequenceLengths sequences{extent};
  std::uint64_t page = extent;
  if (const auto* paged = std::get_if<BlockPaged>(&from); paged != nullptr && k == 0) {
    sequences = **sequences_of(move.source, move.execution.options);
    page = paged->page_size;
  }

  Axis axis;
  Index index(move.shape().size());
  const std::ptrdiff_t origin = move.in_offset(index);
  std::uint64_t at = 0;
  for (const std::uint64_t tokens : sequences) {
    for (std::uint64_t token = 0; token < tokens;) {
      const auto length = static_cast<std::size_t>(
          std::min({tokens - token, page - token % page, period - at % period}));
      index[k] = at;
      const Run run{length, move.in_offset(index) - origin, move.out_offset(index)};
      if (length > axis.longest) {
        ++index[k];
        axis.in_stride = move.in_offset(index) - origin - run.in;
        axis.out_stride = move.out_offset(index) - run.out;
        axis.longest = length;
      }
      axis.runs.push_back(run);
      token += length;
      at += length;
    }
  }
  return axis;
}

// Makes one axis of two that continue each other on both sides.
void join_axes(std::vector<Axis>& axes) {
  for (std::size_t inner = 0; inner < axes.size(); ++inner) {
    const Axis& a = axes[inner];
    const auto length = static_cast<std::ptrdiff_t>(a.longest);
    const auto outer = std::ranges::find_if(axes, [&](const Axis& b) {
      return &b != &a && a.runs.size() == 1 && b.longest > 1 &&
             b.in_stride == a.in_stride * length && b.out_stride == a.out_stride * length;
    });
    if (outer == axes.end()) continue;
    for (Run& run : outer->runs) run.length *= a.longest;
    outer->longest *= a.longest;
    outer->in_stride = a.in_stride;
    outer->out_stride = a.out_stride;
    axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(inner));
    return join_axes(axes);
  }
}

// The last two axes make the planes that the inner loops copy.
class BoxCopier {
 public:
  BoxCopier(const Move& move, std::vector<Axis> axes)
      : move_(move), simd_(move.execution.simd), axes_(std::move(axes)), stream_(move.streams()) {
    join_axes(axes_);
    while (axes_.size() < 2) axes_.push_back({{{1, 0, 0}}});
    // The input's order. An axis that no box extends along has no stride, and goes outside.
    std::ranges::stable_sort(axes_, std::greater(), [](const Axis& axis) {
      return axis.longest == 1 ? PTRDIFF_MAX : std::abs(axis.in_stride);
    });
    const auto size = static_cast<std::ptrdiff_t>(move.size);
    const auto written = std::ranges::find(axes_, size, &Axis::out_stride);
    if (written != axes_.end() && axes_.back().in_stride == size) {
      if (written == axes_.end() - 1) {
        kind_ = Kind::Rows;
      } else if (size == 1 || size == 2 || size == 4 || size == 8) {
        kind_ = Kind::Transposed;
        std::rotate(written, written + 1, axes_.end() - 1);
      }
    }

    std::size_t room = std::max<std::size_t>(1, move.execution.box_bytes / move.size);
    if (kind_ == Kind::Transposed) {
      axes_.back().cut(kSquareBytes / move.size);
      axes_[axes_.size() - 2].cut(kSquareBytes / move.size);
    }
    // Short rows that lie apart in the input are taken a few at a time, so that it is read in
    // order.
    Axis& rows = axes_[axes_.size() - 2];
    if (kind_ == Kind::Rows && axes_.back().runs.size() > 1 &&
        std::abs(axes_.back().runs[1].in) < std::abs(rows.in_stride)) {
      rows.cut(8);
    }
    for (std::size_t k = axes_.size(); k-- > 0;) {
      if (kind_ != Kind::Transposed || k + 2 < axes_.size()) axes_[k].cut(room);
      room = std::max<std::size_t>(1, room / axes_[k].longest);
      boxes_ *= axes_[k].runs.size();
    }
  }

  std::size_t boxes() const { return boxes_; }

  // False if it was stopped. It polls at every box, since the first few boxes of a transposition
  // fault in all the pages of the output.
  bool copy(std::size_t begin, std::size_t end) const {
    const std::uint64_t steps = move_.bytes() / boxes_ / 64;
    const Scratch<std::uint8_t> staged(
        kind_ == Kind::Transposed ? axes_.back().longest * staged_pitch() : 0);
    const std::uint8_t* first = move_.in() + move_.in_offset(Index(move_.shape().size()));
    PerDimension<std::size_t> lengths(axes_.size());
    for (std::size_t box = begin; box < end; ++box) {
      if (!poll_stop(steps)) return false;
      std::ptrdiff_t in = 0;
      std::ptrdiff_t out = 0;
      for (std::size_t k = axes_.size(), rest = box; k-- > 0; rest /= axes_[k].runs.size()) {
        const Run& run = axes_[k].runs[rest % axes_[k].runs.size()];
        lengths[k] = run.length;
        in += run.in;
        out += run.out;
      }
      copy_box(0, lengths, first + in, move_.out() + out, staged.data());
    }
    return true;
  }

 private:
  enum class Kind : std::uint8_t { Rows, Transposed, Elements };

  // Not a power of two, so that the rows do not all compete for the same cache sets.
  std::size_t staged_pitch() const {
    return ceil_div(axes_[axes_.size() - 2].longest * move_.size, kCacheLine) * kCacheLine |
           kCacheLine;
  }

  void copy_box(std::size_t k, const PerDimension<std::size_t>& lengths, const std::uint8_t* in,
                std::uint8_t* out, std::uint8_t* staged) const {
    const Axis& rows = axes_[k];
    const auto count = static_cast<std::ptrdiff_t>(lengths[k]);
    if (k + 2 < axes_.size()) {
      for (std::ptrdiff_t i = 0; i < count; ++i) {
        copy_box(k + 1, lengths, in + i * rows.in_stride, out + i * rows.out_stride, staged);
      }
      return;
    }
    const Axis& columns = axes_[k + 1];
    const std::size_t size = move_.size;
    if (kind_ == Kind::Rows) {
      simd_.copy_rows({in, rows.in_stride, out, rows.out_stride, lengths[k], lengths[k + 1] * size},
                      stream_);
    } else if (kind_ == Kind::Transposed) {
      const auto pitch = static_cast<std::ptrdiff_t>(staged_pitch());
      simd_.transpose({in, rows.in_stride, staged, pitch, lengths[k], lengths[k + 1]}, size);
      simd_.copy_rows({staged, pitch, out, columns.out_stride, lengths[k + 1], lengths[k] * size},
                      stream_);
    } else {
      for (std::ptrdiff_t i = 0; i < count; ++i) {
        simd_.copy_rows({in + i * rows.in_stride, columns.in_stride, out + i * rows.out_stride,
                         columns.out_stride, lengths[k + 1], size},
                        false);
      }
    }
  }

  const Move& move_;
  const Simd& simd_;
  std::vector<Axis> axes_;
  bool stream_;
  Kind kind_ = Kind::Elements;
  std::size_t boxes_ = 1;
};

}  // namespace

bool move_boxes(const Move& move) {
  std::vector<Axis> axes;
  for (std::size_t k = 0; k < move.shape().size(); ++k) {
    if (move.shape()[k] == 1) continue;
    std::optional<Axis> axis = axis_of(move, k);
    if (!axis) return false;
    axes.push_back(std::move(*axis));
  }
  const BoxCopier copier(move, std::move(axes));
  return move.execution.share(
      copier.boxes(), move.bytes(),
      [&](std::size_t begin, std::size_t end) { return copier.copy(begin, end); });
}

}  // namespace hurray::kernels
