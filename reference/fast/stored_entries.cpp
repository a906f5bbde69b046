// Every sparse layout sorts its entries by one dimension after another. So the search narrows the
// nodes of each level to the box and goes down into those that are left, until they are a run of
// entries. A strip is made of such runs.
#include "fast/stored_entries.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/polling.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "tensor/strides.hpp"

namespace hurray::kernels {
namespace {

// So many entries and their coordinates stay in the first-level cache.
constexpr std::size_t kLongestEntryStrip = 512;

// Consecutive nodes of a level, or entries. In a list, each entry is a node of every level.
struct Nodes {
  std::uint64_t begin;
  std::uint64_t end;
};

// The coordinates that a box has along one dimension.
struct Wanted {
  explicit Wanted(const Range& range)
      : start(range.start),
        count(range.count),
        step(range.count > 1 ? range.step : 1),
        pace(static_cast<std::uint64_t>(std::abs(step))),
        lowest(std::min(start, index_in(range, count - 1))),
        highest(std::max(start, index_in(range, count - 1))) {}

  // The index in the box. It is `count` or more for a coordinate beyond either end.
  std::uint64_t place(std::uint64_t coordinate) const {
    const std::uint64_t distance = step < 0 ? start - coordinate : coordinate - start;
    return pace == 1 ? distance : distance / pace;
  }

  std::uint64_t start;
  std::uint64_t count;
  std::int64_t step;
  std::uint64_t pace;
  std::uint64_t lowest;
  std::uint64_t highest;
};

// Sets `out[i]` to the place of the uint64 at `i * pitch` of `array`. False unless all have one.
bool load_places(const std::uint8_t* array, std::size_t pitch, const Wanted wanted,
                 std::span<std::ptrdiff_t> out) {
  const auto load = [=](auto place_of) {
    const std::uint8_t* next = array;
    for (std::ptrdiff_t& place : out) {
      const std::uint64_t found = place_of(load_le<std::uint64_t>(next));
      if (found >= wanted.count) return false;
      place = static_cast<std::ptrdiff_t>(found);
      next += pitch;
    }
    return true;
  };
  if (wanted.step == 1) return load([=](std::uint64_t stored) { return stored - wanted.start; });
  return load([=](std::uint64_t stored) { return wanted.place(stored); });
}

// As std::fill_n, but it writes whole groups of kFillStep, and at least one. So the length of a
// short row decides no branch.
constexpr std::size_t kFillStep = 4;
void fill_groups(std::ptrdiff_t* out, std::size_t count, std::ptrdiff_t value) {
  const std::ptrdiff_t* end = out + count;
  do {
    out = std::fill_n(out, kFillStep, value);
  } while (out < end);
}

// Asks for the `size` bytes that follow as many at `start`. The processor does not foresee reads
// that come in bursts.
void prefetch_following(const std::uint8_t* start, std::size_t size) {
  for (std::size_t i = 0; i < size; i += kCacheLine) prefetch(start, size + i);
}

class EntrySearch {
 public:
  EntrySearch(const Simd& simd, const StoredIndices& indices, const Shape& shape, const Box& box,
              const Input& input, StripVisitor visit)
      : simd_(simd),
        indices_(indices),
        input_(input),
        visit_(visit),
        converter_(input.steps),
        longest_(std::min(kLongestEntryStrip, indices.count)),
        above_(shape.size()) {
    const std::size_t pitch = longest_ + kFillStep;
    std::ptrdiff_t* coordinates = coordinates_.room(shape.size() * pitch);
    Shape counts;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      strip_.coordinates.push_back(coordinates + k * pitch);
      counts.push_back(box[k].count);
      const std::uint32_t axis = indices.order[k];
      wanted_.emplace_back(box[axis]);
      if (box[axis].count < shape[axis]) searched_levels_ = k + 1;
    }
    if (searched_levels_ > 0) sorted_ = indices.sorted;
    if (input.parameters) scales_.emplace(simd, *input.parameters, counts, indices.count);
    cells_.room(padded_size(longest_, input.elements.memory.cell()));
    converted_.room(padded_size(longest_, kWidestElement / 8));
  }

  bool run(std::uint64_t top_extent) {
    Nodes top{0, is_list() ? indices_.count : top_extent};
    if (!is_list() && !indices_.levels[0].pointers.empty()) top = children(0, 0);
    return descend(0, top) && flush();
  }

 private:
  bool is_list() const { return indices_.levels.empty(); }
  std::size_t rank() const { return wanted_.size(); }

  std::uint64_t coordinate(std::size_t level, std::uint64_t node) const {
    if (is_list()) {
      if (!sorted_.empty()) node = sorted_[static_cast<std::size_t>(node)];
      return load_entry<std::uint64_t>(indices_.list, node * rank() + level);
    }
    const SortedSlices& stored = indices_.levels[level];
    return stored.pointers.empty() ? node : stored.coordinate(node);
  }

  Nodes children(std::size_t level, std::uint64_t parent) const {
    const auto [begin, end] = indices_.levels[level].positions(parent);
    return {begin, end};
  }

  // The first node whose coordinate is at least `least`. It is quick if that is near either end.
  std::uint64_t seek(std::size_t level, Nodes nodes, std::uint64_t least) const {
    const auto is_before = [&](std::uint64_t node) { return coordinate(level, node) < least; };
    if (nodes.begin == nodes.end || is_before(nodes.end - 1)) return nodes.end;
    std::uint64_t reach = 1;
    for (; reach < nodes.end - nodes.begin && is_before(nodes.begin + reach - 1); reach *= 2) {
      nodes.begin += reach;
    }
    return first_not(nodes.begin, std::min(nodes.begin + reach, nodes.end) - 1, is_before);
  }

  bool descend(std::size_t level, Nodes nodes) {
    const bool are_entries = is_list() || level + 1 == rank();
    if (are_entries && level >= searched_levels_) return take(nodes);
    const Wanted& wanted = wanted_[level];
    nodes.begin = seek(level, nodes, wanted.lowest);
    nodes.end = seek(level, nodes, wanted.highest + 1);
    if (are_entries && level + 1 == searched_levels_ && wanted.pace == 1) return take(nodes);
    if (!is_list() && level + 2 == rank() && searched_levels_ < rank() && wanted.pace == 1) {
      return take_slices(nodes);
    }
    while (nodes.begin < nodes.end) {
      if (!poll_stop_at(++steps_)) return false;
      const std::uint64_t found = coordinate(level, nodes.begin);
      const std::uint64_t beyond = wanted.pace == 1 ? 0 : (found - wanted.lowest) % wanted.pace;
      std::uint64_t next = nodes.begin + 1;
      if (is_list() || beyond > 0) {
        next =
            seek(level, {next, nodes.end}, beyond > 0 ? found - beyond + wanted.pace : found + 1);
      }
      if (beyond == 0 && !enter(level, {nodes.begin, next}, wanted.place(found))) return false;
      nodes.begin = next;
    }
    return true;
  }

  // Goes down into nodes of one coordinate, which has `place` in the box.
  bool enter(std::size_t level, Nodes nodes, std::uint64_t place) {
    if (place >= wanted_[level].count) return false;
    if (level + 1 == rank()) return take(nodes);
    above_[level] = static_cast<std::ptrdiff_t>(place);
    return descend(level + 1, is_list() ? nodes : children(level + 1, nodes.begin));
  }

  // All the entries of consecutive `parents`, which are one run.
  bool take_slices(Nodes parents) {
    if (parents.begin >= parents.end) return true;
    const std::size_t leaves = rank() - 1;
    return append({children(leaves, parents.begin).begin, children(leaves, parents.end - 1).end},
                  parents);
  }

  bool take(Nodes entries) {
    if (sorted_.empty()) return append(entries);
    for (std::uint64_t i = entries.begin; i < entries.end; ++i) {
      const std::uint64_t position = sorted_[static_cast<std::size_t>(i)];
      if (!append({position, position + 1})) return false;
    }
    return true;
  }

  // Runs that follow each other become one, so that short rows are read together. In a tree they
  // lie under `above_`, or else under several `parents`.
  bool append(Nodes entries, std::optional<Nodes> parents = {}) {
    if (entries.begin >= entries.end) return true;
    if (entries.end > indices_.count) return false;
    if (entries.begin != unread_.end) {
      if (!read_run_of_entries()) return false;
      unread_ = {entries.begin, entries.begin};
    }
    while (true) {
      const auto count = static_cast<std::size_t>(
          std::min<std::uint64_t>(entries.end - unread_.end, longest_ - strip_.count));
      for (std::size_t level = 0; level + (parents ? 2 : 1) < indices_.levels.size(); ++level) {
        fill_groups(strip_.coordinates[indices_.order[level]] + strip_.count, count, above_[level]);
      }
      if (parents && !place_parents(*parents, count)) return false;
      unread_.end += count;
      strip_.count += count;
      if (strip_.count < longest_) return true;
      if (!flush()) return false;
    }
  }

  // Gives the next `count` entries their parents' places, and moves on to the last of those.
  bool place_parents(Nodes& parents, std::size_t count) {
    const std::size_t level = rank() - 2;
    const Wanted wanted = wanted_[level];
    const SortedSlices slices = indices_.levels.back();
    const std::uint64_t last = std::min<std::uint64_t>(parents.end, slices.pointers.size() / 8 - 1);
    std::ptrdiff_t* out = strip_.coordinates[indices_.order[level]] + strip_.count;
    std::uint64_t entry = unread_.end;
    const std::uint64_t end = entry + count;
    for (std::uint64_t parent = parents.begin; parent < last && poll_stop_at(parent); ++parent) {
      const std::uint64_t place = wanted.place(coordinate(level, parent));
      if (place >= wanted.count) return false;
      const auto length =
          static_cast<std::size_t>(std::clamp(slices.pointer(parent + 1), entry, end) - entry);
      fill_groups(out, length, static_cast<std::ptrdiff_t>(place));
      out += length;
      entry += length;
      if (entry < end) continue;
      parents.begin = parent;
      return true;
    }
    return false;
  }

  // Gives the strip's last entries their cells, and the coordinates that they have no parent for.
  bool read_run_of_entries() {
    const auto first = static_cast<std::size_t>(unread_.begin);
    const auto count = static_cast<std::size_t>(unread_.end - unread_.begin);
    const std::size_t at = strip_.count - count;
    unread_.begin = unread_.end;
    const Memory& values = input_.elements.memory;
    read_run(simd_, values, static_cast<std::ptrdiff_t>(first), count,
             cells_.data() + at * values.cell());
    prefetch_following(values.at(static_cast<std::ptrdiff_t>(first)), count * values.width / 8);
    const std::size_t pitch = is_list() ? rank() * 8 : 8;
    const ByteSpan array = is_list() ? indices_.list : indices_.levels.back().coordinates;
    const std::uint8_t* stored = array.data() + first * pitch;
    prefetch_following(stored, count * pitch);
    for (std::size_t level = is_list() ? 0 : rank() - 1; level < rank(); ++level, stored += 8) {
      if (!load_places(stored, pitch, wanted_[level],
                       {strip_.coordinates[indices_.order[level]] + at, count})) {
        return false;
      }
    }
    return true;
  }

  bool flush() {
    if (strip_.count == 0) return true;
    if (!poll_stop(strip_.count) || !read_run_of_entries()) return false;
    const std::optional<Applied> applied = scales_ ? scales_->of(strip_) : Applied{};
    if (!applied) return false;
    strip_.cells = converter_({cells_.data(), strip_.count, converted_.data(), *applied});
    if (strip_.cells == nullptr || !visit_(strip_)) return false;
    strip_.count = 0;
    return true;
  }

  const Simd& simd_;
  const StoredIndices& indices_;
  const Input& input_;
  StripVisitor visit_;
  Converter converter_;
  std::optional<EntryScales> scales_;
  std::size_t longest_;

  std::vector<Wanted> wanted_;       // By level.
  std::size_t searched_levels_ = 0;  // The box has all of each level below these.
  std::span<const std::uint64_t> sorted_;
  PerDimension<std::ptrdiff_t> above_;  // The place of the node that each level is at.
  std::uint64_t steps_ = 0;

  EntryStrip strip_;
  Nodes unread_{0, 0};  // The end of the strip.
  Scratch<std::ptrdiff_t> coordinates_;
  Scratch<std::uint8_t> cells_;
  Scratch<std::uint8_t> converted_;
};

}  // namespace

StoredIndices stored_indices(const View::Source& source) {
  const Descriptor& descriptor = source.data().descriptor();
  const BufferSpans spans = source.data().spans();
  StoredIndices indices{static_cast<std::size_t>(*layout_nnz(descriptor.layout)),
                        storage_order(descriptor)};
  if (std::holds_alternative<Coo>(descriptor.layout)) {
    indices.list = spans[1];
    indices.sorted = source.sorted_positions();
  } else if (std::holds_alternative<Csf>(descriptor.layout)) {
    for (std::size_t level = 0; level < descriptor.rank(); ++level) {
      indices.levels.push_back({spans[2 * level + 1], spans[2 * level + 2]});
    }
  } else {
    indices.levels = {{}, {spans[2], spans[1]}};
  }
  return indices;
}

bool for_each_stored(const Simd& simd, const StoredIndices& indices, const Shape& shape,
                     const Box& box, const Input& input, StripVisitor visit) {
  return indices.count == 0 ||
         EntrySearch(simd, indices, shape, box, input, visit).run(shape[indices.order[0]]);
}

bool map_stored(const Simd& simd, const View::Source& source, const Input& input, const Memory& out,
                FunctionRef<const std::uint8_t*(const EntryStrip&)> cells_of) {
  const StoredIndices indices = stored_indices(source);
  const Shape& shape = source.data().descriptor().shape;
  std::size_t done = 0;
  const auto write = [&](const EntryStrip& strip) {
    const std::uint8_t* cells = cells_of(strip);
    if (cells == nullptr || strip.count > indices.count - done) return false;
    write_run(simd, out, static_cast<std::ptrdiff_t>(done), strip.count, cells);
    done += strip.count;
    return true;
  };
  return for_each_stored(simd, indices, shape, whole_box(shape), input, write) &&
         done == indices.count;
}

}  // namespace hurray::kernels
