#include "text/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output.hpp"

namespace hurray::inspect {
namespace {

constexpr std::size_t kLinesHeldBack = 10'000;
constexpr std::size_t kWidestColumn = 72;

// fmt pads by the columns that a terminal gives each character.
std::size_t display_width(const std::string& text) {
  constexpr std::size_t kRoom = kWidestColumn + 1;
  return kRoom - (fmt::formatted_size("{:<{}}", text, kRoom) - text.size());
}

}  // namespace

void Columns::add(std::vector<std::string> cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
    const std::size_t width = display_width(cells[i]);
    if (width <= kWidestColumn) widths_[i] = std::max(widths_[i], width);
  }
  lines_.push_back(std::move(cells));
  if (lines_.size() == kLinesHeldBack) flush();
}

void Columns::flush() {
  for (const std::vector<std::string>& cells : lines_) {
    for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
      print(fmt::format("{:<{}}  ", cells[i], widths_[i]));
    }
    print(cells.back() + "\n");
  }
  lines_.clear();
}

}  // namespace hurray::inspect
