// Entries are put in a sparse layout's order by a stable counting sort for each dimension that is
// out of place, from the least significant. That is one pass for any matrix whose entries have an
// order, and the last pass writes straight into the result.
#include "fast/sparse.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/order.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "os/huge_pages.hpp"

namespace hurray::kernels {
namespace {

// How many of the first dimensions of `wanted` the entries have yet to be sorted by.
std::size_t axes_to_sort(const Axes& have, const Axes& wanted) {
  std::size_t left = wanted.size();
  for (; left > 0; --left) {
    const auto* next = std::ranges::find(have, wanted[left - 1]);
    if (next == have.end()) break;
    if (left < wanted.size() && next > std::ranges::find(have, wanted[left])) break;
  }
  return left;
}

// Where the coordinates along one dimension go: every `pitch`th uint64 from `first`, or nowhere.
struct Column {
  std::uint8_t* first = nullptr;
  std::size_t pitch = 0;
};

// An empty list may be null, and then has no columns.
PerDimension<Column> whole_indices(void* list, std::size_t rank) {
  PerDimension<Column> columns;
  for (std::size_t k = 0; list != nullptr && k < rank; ++k) {
    columns.push_back({static_cast<std::uint8_t*>(list) + k * 8, rank});
  }
  return columns;
}

// One pass. With no axis there is one bucket, and the entries keep their order.
class CountingSort {
 public:
  CountingSort(const EntryList& entries, std::optional<std::uint32_t> axis, std::uint64_t buckets)
      : entries_(entries), axis_(axis), starts_(static_cast<std::size_t>(buckets) + 1) {}

  bool count() {
    std::uint64_t* counts = starts_.data() + 1;
    const bool done = entries_.for_each([&](const EntryStrip& strip) {
      if (!axis_) *counts += strip.count;
      for (const std::ptrdiff_t key : keys(strip)) ++counts[key];
      return true;
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    return done;
  }

  // Where each bucket starts, and where the last one ends.
  const std::vector<std::uint64_t>& starts() const { return starts_; }
  std::size_t total() const { return static_cast<std::size_t>(starts_.back()); }

  // False also if the entries are no longer those that were counted.
  bool fill(const Memory& values, const PerDimension<Column>& columns) const {
    std::vector<std::ptrdiff_t> next(starts_.begin(), starts_.end() - 1);
    Scratch<std::ptrdiff_t> scratch;
    const bool done = entries_.for_each([&](const EntryStrip& strip) {
      const std::span<std::ptrdiff_t> places(scratch.room(strip.count), strip.count);
      if (take_places(strip, next.data(), places) > static_cast<std::ptrdiff_t>(total()))
        return false;
      ask_for(values, places);
      for (const Column& column : columns) {
        if (column.first == nullptr) continue;
        ask_for({column.first, static_cast<std::uint32_t>(column.pitch * 64)}, places);
      }
      scatter_cells(values, 0, places, strip.cells);
      for (std::size_t k = 0; k < columns.size(); ++k) {
        if (columns[k].first != nullptr) store(strip.coordinates[k], places, columns[k]);
      }
      return true;
    });
    return done && std::equal(next.begin(), next.end(), starts_.begin() + 1,
                              [](auto a, auto b) { return std::cmp_equal(a, b); });
  }

 private:
  std::span<const std::ptrdiff_t> keys(const EntryStrip& strip) const {
    if (!axis_) return {};
    return {strip.coordinates[*axis_], strip.count};
  }

  // Gives the end of the highest.
  std::ptrdiff_t take_places(const EntryStrip& strip, std::ptrdiff_t* next,
                             std::span<std::ptrdiff_t> places) const {
    if (!axis_) {
      std::iota(places.begin(), places.end(), *next);
      return *next += std::ssize(places);
    }
    std::ptrdiff_t highest = -1;
    std::ptrdiff_t* place = places.data();
    for (const std::ptrdiff_t key : keys(strip))
      highest = std::max(highest, *place++ = next[key]++);
    return highest + 1;
  }

  // There are as many places to write at as buckets. Stores would wait for them a few at a time.
  static void ask_for(const Memory memory, std::span<const std::ptrdiff_t> places) {
    for (const std::ptrdiff_t place : places) prefetch(memory.at(place), 0);
  }

  static void store(const std::ptrdiff_t* coordinates, std::span<const std::ptrdiff_t> places,
                    const Column column) {
    for (const std::ptrdiff_t place : places) {
      store_le(column.first + static_cast<std::size_t>(place) * column.pitch * 8,
               static_cast<std::uint64_t>(*coordinates++));
    }
  }

  const EntryList& entries_;
  std::optional<std::uint32_t> axis_;
  std::vector<std::uint64_t> starts_;
};

// Entries between two passes, with whole indices.
struct SortedEntries {
  SortedEntries(std::size_t count, std::size_t rank, std::uint32_t width)
      : indices(count * rank),
        input{packed_array({cells.room(count * cell_size(width)), std::max(width, 8U)}, {count})} {}

  std::vector<std::uint64_t> indices;
  Scratch<std::uint8_t> cells;
  Input input;
};

// One conversion to a sparse layout.
class SparseWriter {
 public:
  SparseWriter(const Execution& execution, const Elements& elements, const Descriptor& empty,
               Budget& budget)
      : execution_(execution),
        elements_(elements),
        layout_(empty.layout),
        shape_(empty.shape),
        order_(storage_order(empty)),
        width_(*element_width(empty)),
        budget_(budget) {}

  std::optional<Tensor> write(const View::Source& source, const Input& input, const Input* zeros) {
    const EntryList entries(execution_, source, input, width_, zeros);
    const std::size_t passes = axes_to_sort(entries.order(), order_);
    // Pointers have been paid for. Other buckets must not outnumber what is stored by much.
    const std::uint64_t most =
        std::min<std::uint64_t>(65536 + source.data().spans()[0].size(), budget_.left() / 16);
    for (std::size_t level = has_pointers() ? 1 : 0; level < passes; ++level) {
      if (shape_[order_[level]] > most) return std::nullopt;
    }
    return sort(entries, has_pointers() ? std::max<std::size_t>(passes, 1) : passes, true);
  }

 private:
  bool has_pointers() const {
    return std::holds_alternative<Csr>(layout_) || std::holds_alternative<Csc>(layout_);
  }

  std::optional<Tensor> sort(const EntryList& entries, std::size_t passes, bool is_first) {
    const auto axis = passes > 0 ? std::optional(order_[passes - 1]) : std::nullopt;
    CountingSort pass(entries, axis, axis ? shape_[*axis] : 1);
    if (!pass.count()) return std::nullopt;
    const std::size_t rank = shape_.size();
    if (is_first && !budget_.spend(Checked(pass.total()) * bytes_to_collect(width_, rank))) {
      return std::nullopt;
    }
    const auto* csf = std::get_if<Csf>(&layout_);
    if (passes <= 1 && csf == nullptr) return fill_result(pass);

    SortedEntries sorted(pass.total(), rank, width_);
    if (!pass.fill(sorted.input.elements.memory, whole_indices(sorted.indices.data(), rank))) {
      return std::nullopt;
    }
    if (passes <= 1) return build_tree(*csf, sorted, pass.total());
    const ByteSpan list(reinterpret_cast<const std::uint8_t*>(sorted.indices.data()),
                        sorted.indices.size() * 8);
    return sort({execution_, shape_, sorted.input, {pass.total(), axes_in_order(rank), list}},
                passes - 1, false);
  }

  std::optional<Tensor> allocate(std::size_t count, const IndexArrays& arrays = {}) {
    Result<Tensor> result = allocate_sparse(elements_, layout_, count, arrays, budget_);
    if (!result) return std::nullopt;
    for (const Buffer& buffer : result->buffers) prefer_huge_pages(buffer.writable_bytes());
    return std::move(*result);
  }

  std::optional<Tensor> fill_result(const CountingSort& pass) {
    std::optional<Tensor> result = allocate(pass.total());
    if (!result || pass.total() == 0) return result;
    std::uint8_t* indices = result->buffers[1].writable_bytes().data();
    PerDimension<Column> columns(2);
    if (has_pointers()) {
      columns[order_[1]] = {indices, 1};
      std::memcpy(result->buffers[2].writable_bytes().data(), pass.starts().data(),
                  pass.starts().size() * 8);
    } else {
      columns = whole_indices(indices, shape_.size());
    }
    if (!pass.fill({result->buffers[0].address(), width_}, columns)) result.reset();
    return result;
  }

  std::optional<Tensor> build_tree(const Csf& csf, const SortedEntries& sorted, std::size_t count) {
    std::optional<Tensor> result = allocate(count, csf.build(shape_, sorted.indices));
    if (result && count > 0) {
      write_run(execution_.simd, {result->buffers[0].address(), width_}, 0, count,
                sorted.cells.data());
    }
    return result;
  }

  const Execution& execution_;
  const Elements& elements_;
  const Layout& layout_;
  const Shape& shape_;
  Axes order_;
  std::uint32_t width_;
  Budget& budget_;
};

}  // namespace

std::optional<Tensor> write_entries(const Execution& execution, const View::Source& source,
                                    const Input& input, const Input* zeros,
                                    const Elements& elements, const Layout& layout,
                                    Budget& budget) {
  const Result<Descriptor> empty = describe_empty_sparse(elements, layout, budget);
  if (!empty) return std::nullopt;
  return SparseWriter(execution, elements, *empty, budget).write(source, input, zeros);
}

bool scatter_entries(const Execution& execution, const View::Source& source, const Box& box,
                     const Input& input, const Array& target, const Shape& extents,
                     const Index& place) {
  const Shape& shape = source.data().descriptor().shape;
  const StoredIndices indices = stored_indices(source);
  EntryPlaces places(target, extents, indices.count);
  return for_each_stored(execution.simd, indices, shape, box, input, [&](const EntryStrip& strip) {
    for (std::size_t k = 0; k < place.size(); ++k) {
      const auto first = static_cast<std::ptrdiff_t>(place[k]);
      for (std::ptrdiff_t& index : std::span(strip.coordinates[k], strip.count)) index += first;
    }
    scatter_cells(target.memory, 0, places.of(strip), strip.cells);
    return true;
  });
}

}  // namespace hurray::kernels
