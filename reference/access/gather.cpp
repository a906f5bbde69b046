// A box is cut into runs of evenly spaced elements. Those are sorted by their place in the file, a
// batch at a time, so that neighbours share a read whichever way the layout winds.
#include "access/gather.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "hurray/core/stop.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

// In bits, as every place in the file is here.
constexpr std::uint64_t kLongestGap = 512 * 8;
constexpr std::uint64_t kLongestRead = 256 * 1024 * 8;  // It stays in the cache until it is copied.

constexpr std::size_t kRunsInBatch = 1 << 16;

// Evenly spaced elements of one line of the box, in element offsets from the line's first.
struct Run {
  std::int64_t offset;
  std::int64_t step;
  std::uint64_t count;
};

// A run that ascends in the file, and has no long gap.
struct Piece {
  std::uint64_t bit;
  std::uint64_t step;
  std::uint64_t count;
  std::int64_t to;
  std::int64_t to_step;
};

class PieceReader {
 public:
  PieceReader(const StoredArray& array, std::uint8_t* out) : array_(array), out_(out) {}

  Status add(Run run, std::int64_t to, std::int64_t to_step) {
    if (run.step < 0) {
      const auto last = static_cast<std::int64_t>(run.count - 1);
      run = {run.offset + last * run.step, -run.step, run.count};
      to += last * to_step;
      to_step = -to_step;
    }
    const std::uint64_t width = array_.width;
    const std::uint64_t bit = array_.origin * 8 + static_cast<std::uint64_t>(run.offset) * width;
    const std::uint64_t step = static_cast<std::uint64_t>(run.step) * width;
    const bool apart = step > kLongestGap + width;
    // Whole groups of eight, so that each piece starts as the first does within its byte.
    const std::uint64_t most = apart ? 1 : (kLongestRead / std::max(step, width) + 8) / 8 * 8;
    for (std::uint64_t done = 0; done < run.count; done += most) {
      pieces_.push_back({bit + done * step, step, std::min(most, run.count - done),
                         to + static_cast<std::int64_t>(done) * to_step, to_step});
      if (pieces_.size() == kRunsInBatch) HURRAY_TRY(flush());
    }
    return {};
  }

  Status flush() {
    std::ranges::sort(pieces_, {}, &Piece::bit);
    for (auto next = pieces_.begin(); next != pieces_.end();) {
      const auto first = next;
      std::uint64_t end = end_of(*next);
      for (++next; next != pieces_.end(); ++next) {
        if (next->bit > end + kLongestGap || next->bit - first->bit >= kLongestRead) break;
        end = std::max(end, end_of(*next));
      }
      const std::uint64_t start = first->bit / 8;
      HURRAY_ASSIGN(const Buffer bytes, array_.bytes.read(start, ceil_div(end, 8) - start));
      for (const Piece& piece : std::span(first, next)) {
        HURRAY_TRY(poll_stop(piece.count));
        copy(piece, bytes.bytes().data(), piece.bit - start * 8);
      }
    }
    pieces_.clear();
    return {};
  }

 private:
  std::uint64_t end_of(const Piece& piece) const {
    return piece.bit + (piece.count - 1) * piece.step + array_.width;
  }

  // The piece starts at `bit` of `in`.
  void copy(const Piece& piece, const std::uint8_t* in, std::uint64_t bit) const {
    const std::uint32_t width = array_.width;
    const std::uint64_t to_bit = static_cast<std::uint64_t>(piece.to) * width;
    std::uint64_t done = 0;
    if (piece.step == width && piece.to_step == 1 && bit % 8 == 0 && to_bit % 8 == 0) {
      done = width < 8 ? piece.count / 8 * 8 : piece.count;
      std::memcpy(out_ + to_bit / 8, in + bit / 8, static_cast<std::size_t>(done * width / 8));
    }
    for (; done < piece.count; ++done) {
      const std::uint64_t at = bit + done * piece.step;
      const std::int64_t to = piece.to + static_cast<std::int64_t>(done) * piece.to_step;
      if (width >= 8) {
        std::memcpy(out_ + to * (width / 8), in + at / 8, width / 8);
        continue;
      }
      std::uint64_t window = in[at / 8];
      if (at % 8 + width > 8) window |= std::uint64_t{in[at / 8 + 1]} << 8;
      store_element(out_, to, width, {window >> (at % 8)});
    }
  }

  const StoredArray& array_;
  std::uint8_t* out_;
  std::vector<Piece> pieces_;
};

Index first_index(const Box& box) {
  Index index;
  for (const Range& range : box) index.push_back(range.start);
  return index;
}

// The line along `axis` that starts at `index`.
Result<std::vector<Run>> runs_of(const StoredArray& array, Index index, std::size_t axis,
                                 const Range& range) {
  const std::int64_t first = array.offset(index);
  std::vector<Run> runs = {{0, 1, 1}};
  for (std::uint64_t i = 1; i < range.count; ++i) {
    HURRAY_TRY(poll_stop());
    index[axis] = index_in(range, i);
    const std::int64_t offset = array.offset(index) - first;
    if (array.spacing == Spacing::Even) return std::vector<Run>{{0, offset, range.count}};
    Run& last = runs.back();
    if (last.count == 1) last.step = offset - last.offset;
    if (offset == last.offset + last.step * static_cast<std::int64_t>(last.count)) {
      ++last.count;
    } else {
      runs.push_back({offset, 1, 1});
    }
  }
  return runs;
}

}  // namespace

std::size_t closest_axis(const StoredArray& array, const Box& box) {
  const Index first = first_index(box);
  std::size_t closest = box.size() - 1;
  std::int64_t least = INT64_MAX;
  for (std::size_t k = 0; k < box.size(); ++k) {
    if (box[k].count < 2) continue;
    Index next = first;
    next[k] = index_in(box[k], 1);
    const std::int64_t distance = std::abs(array.offset(next) - array.offset(first));
    if (distance > least) continue;
    least = distance;
    closest = k;
  }
  return closest;
}

Status gather(const StoredArray& array, const Box& box, const Destination& destination) {
  HURRAY_EXPECT(array.bytes.size() <= INT64_MAX / 8, Unsupported, "the size of the buffer",
                "under 2^60 bytes", array.bytes.size());
  PieceReader reader(array, destination.data);
  if (box.empty()) {
    HURRAY_TRY(reader.add({0, 1, 1}, 0, 1));
    return reader.flush();
  }
  const std::size_t axis = closest_axis(array, box);
  Shape lines;
  for (const Range& range : box) lines.push_back(range.count);
  lines[axis] = 1;

  std::vector<Run> runs;
  const auto add_line = [&](Index index) -> Status {
    std::int64_t to = destination.first;
    for (std::size_t k = 0; k < index.size(); ++k) {
      to += static_cast<std::int64_t>(index[k]) * destination.steps[k];
      index[k] = index_in(box[k], index[k]);
    }
    if (runs.empty() || array.spacing == Spacing::Any) {
      HURRAY_ASSIGN(runs, runs_of(array, index, axis, box[axis]));
    }
    const std::int64_t first = array.offset(index);
    for (const Run& run : runs) {
      HURRAY_TRY(
          reader.add({first + run.offset, run.step, run.count}, to, destination.steps[axis]));
      to += static_cast<std::int64_t>(run.count) * destination.steps[axis];
    }
    return {};
  };
  HURRAY_TRY(for_each_index(lines, add_line));
  return reader.flush();
}

}  // namespace hurray
