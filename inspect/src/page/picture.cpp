#include "page/picture.hpp"

#include <algorithm>
#include <cmath>

#include "tensor/locate.hpp"
#include "tensor/summary.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

constexpr std::uint64_t kOrderSide = 16;

// A cell of the values is one byte: 0 to 252 from the most negative to the most positive, or these.
constexpr int kZeroLevel = 126;
constexpr std::uint8_t kAbsent = 253;
constexpr std::uint8_t kInfinite = 254;
constexpr std::uint8_t kNotANumber = 255;

// A tensor as a matrix, whose rows are its leading dimensions, and evenly spaced cells in that.
class Grid {
 public:
  explicit Grid(const Descriptor& descriptor) : shape_(descriptor.shape) {
    // A row of a paged tensor is a token.
    const bool is_paged = std::holds_alternative<BlockPaged>(descriptor.layout);
    for (std::size_t k = 0; k < shape_.size(); ++k) {
      const bool is_column = is_paged ? k > 0 : k + 1 == shape_.size();
      (is_column ? columns_ : rows_).extent *= shape_[k];
    }
  }

  // At most `side` cells each way, over the first `rows` and `columns` of the matrix.
  void cover(std::uint64_t rows, std::uint64_t columns, std::uint64_t side) {
    rows_.cover(rows, side);
    columns_.cover(columns, side);
  }

  std::size_t size() const { return static_cast<std::size_t>(rows_.cells * columns_.cells); }

  Index index_of(std::size_t cell) const {
    std::uint64_t position = cell / columns_.cells * rows_.step * columns_.extent +
                             cell % columns_.cells * columns_.step;
    Index index(shape_.size());
    for (std::size_t k = shape_.size(); k-- > 0; position /= shape_[k]) {
      index[k] = position % shape_[k];
    }
    return index;
  }

  // For a grid that covers the whole matrix.
  std::size_t cell_of(const Index& index) const {
    const std::uint64_t position = row_major_position(shape_, index);
    return static_cast<std::size_t>(position / columns_.extent / rows_.step * columns_.cells +
                                    position % columns_.extent / columns_.step);
  }

  std::string members() const {
    return json::members({{"rows", cat(rows_.cells)},
                          {"columns", cat(columns_.cells)},
                          {"rowStep", cat(rows_.step)},
                          {"columnStep", cat(columns_.step)}});
  }

 private:
  struct Axis {
    void cover(std::uint64_t window, std::uint64_t side) {
      window = std::min(window, extent);
      step = ceil_div(window, side);
      cells = ceil_div(window, step);
    }

    std::uint64_t extent = 1;
    std::uint64_t step = 1;
    std::uint64_t cells = 1;
  };

  Shape shape_;
  Axis rows_;
  Axis columns_;
};

bool is_sparse(const View& view) {
  return addressing(view.descriptor().layout) == Addressing::Sparse;
}

// A sample of a sparse tensor would be all zeros, so each cell shows the largest value in its area.
Result<std::vector<std::optional<double>>> sample_values(const View& view, const Grid& grid) {
  std::vector<std::optional<double>> cells(grid.size());
  if (is_sparse(view)) {
    HURRAY_TRY(view.for_each_stored([&](const Index& index, ElementRef element) -> Status {
      HURRAY_ASSIGN(const Number number, view.value_of(index, element));
      const double value = real_or_magnitude(number);
      std::optional<double>& cell = cells[grid.cell_of(index)];
      if (!cell || std::isnan(value) || std::abs(value) > std::abs(*cell)) cell = value;
      return {};
    }));
    return cells;
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    HURRAY_ASSIGN(const Number number, view.value(grid.index_of(i)));
    cells[i] = real_or_magnitude(number);
  }
  return cells;
}

// By the square root, so that a few outliers do not wash out the rest.
std::uint8_t level_of(std::optional<double> value, double largest) {
  if (!value) return kAbsent;
  if (!std::isfinite(*value)) return std::isnan(*value) ? kNotANumber : kInfinite;
  const double share = largest > 0 ? std::sqrt(std::abs(*value) / largest) : 0;
  return static_cast<std::uint8_t>(kZeroLevel +
                                   std::lround(std::copysign(share, *value) * kZeroLevel));
}

Result<std::string> draw_values(const View& view, std::uint64_t side) {
  Grid grid(view.descriptor());
  grid.cover(UINT64_MAX, UINT64_MAX, side);
  HURRAY_ASSIGN(const auto cells, sample_values(view, grid));
  double largest = 0;
  for (const std::optional<double>& cell : cells) {
    if (cell && std::isfinite(*cell)) largest = std::max(largest, std::abs(*cell));
  }
  Bytes levels;
  for (const std::optional<double>& cell : cells) levels.push_back(level_of(cell, largest));
  return cat("{", grid.members(), ", ",
             json::members({{"largest", json::number(largest)}, {"levels", json::bytes(levels)}}),
             "}");
}

// The corner that shows the pattern: two tiles each way, or four pages.
void cover_pattern(const Descriptor& descriptor, Grid& grid) {
  std::uint64_t rows = kOrderSide;
  std::uint64_t columns = kOrderSide;
  const std::size_t rank = descriptor.rank();
  if (const auto* tiled = std::get_if<Tiled>(&descriptor.layout)) {
    const Shape& tile = tiled->levels[0].tile_shape;
    columns = std::max(columns, 2 * tile[rank - 1]);
    if (rank > 1) rows = std::max(rows, 2 * tile[rank - 2]);
  } else if (const auto* paged = std::get_if<BlockPaged>(&descriptor.layout)) {
    rows = std::max(rows, std::uint64_t{4} * paged->page_size);
  } else if (addressing(descriptor.layout) != Addressing::Dense) {
    rows = columns = UINT64_MAX;
  }
  grid.cover(rows, columns, kOrderSide);
}

// Each cell's place in its buffer; in a composite, the number of the last member that covers it.
Result<std::vector<std::optional<std::uint64_t>>> sample_places(const Locator& locator,
                                                                const Grid& grid) {
  std::vector<std::optional<std::uint64_t>> cells(grid.size());
  if (is_sparse(locator.view())) {
    HURRAY_TRY(locator.view().for_each_stored([&](const Index& index, ElementRef element) {
      std::optional<std::uint64_t>& cell = cells[grid.cell_of(index)];
      if (!cell) cell = static_cast<std::uint64_t>(element.offset);
      return Status{};
    }));
    return cells;
  }
  const std::vector<Tensor>& members = locator.item().tensor.members;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Index index = grid.index_of(i);
    for (std::size_t m = members.size(); m-- > 0 && !cells[i];) {
      if (index_in_member(members[m].descriptor, index)) cells[i] = m;
    }
    if (!members.empty()) continue;
    HURRAY_ASSIGN(const Location location, locator.locate(index));
    if (location.element) cells[i] = location.element->entry;
  }
  return cells;
}

// Ranks and not places, so that tensors of one layout share one picture.
Result<std::string> draw_order(const Locator& locator) {
  Grid grid(locator.view().descriptor());
  cover_pattern(locator.view().descriptor(), grid);
  HURRAY_ASSIGN(const auto cells, sample_places(locator, grid));
  std::vector<std::uint64_t> places;
  for (const auto& cell : cells) {
    if (cell) places.push_back(*cell);
  }
  std::ranges::sort(places);
  places.erase(std::ranges::unique(places).begin(), places.end());
  std::vector<std::string> ranks;
  for (const auto& cell : cells) {
    ranks.push_back(cell ? cat(std::ranges::lower_bound(places, *cell) - places.begin()) : "-1");
  }
  return cat("{", grid.members(), ", ",
             json::members({{"byMember", json::boolean(!locator.item().members.empty())},
                            {"ranks", json::list(ranks)}}),
             "}");
}

// Without token counts, a paged tensor is drawn as if every page were full.
Item with_whole_pages(Item item) {
  const auto& layout = std::get<BlockPaged>(item.tensor.descriptor.layout);
  const std::vector<ByteSpan> spans = spans_of(item.tensor);
  std::uint64_t& tokens = item.tensor.descriptor.shape[0];
  tokens = 0;
  for (std::uint32_t s = 0; s < layout.num_seqs; ++s) tokens += layout.capacity(spans, s);
  return item;
}

}  // namespace

Result<Pictures> draw(const Item& item, const Options& options, std::uint64_t side) {
  const Result<Locator> locator = Locator::open(item, options);
  const bool is_paged = std::holds_alternative<BlockPaged>(item.tensor.descriptor.layout);
  if (!locator && is_paged && lacks_sequence_lengths(locator.error())) {
    return draw(with_whole_pages(item), options, side);
  }
  HURRAY_TRY(locator);
  HURRAY_ASSIGN(const std::uint64_t count, element_count(locator->view().shape()));
  if (count == 0) return Error(ErrorKind::NotFound, "it has no elements");
  HURRAY_ASSIGN(std::string values, draw_values(locator->view(), side));
  HURRAY_ASSIGN(std::string order, draw_order(*locator));
  return Pictures{std::move(values), std::move(order)};
}

}  // namespace hurray::inspect
