// The rows of an input in sections, cut down to what fits on a page.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "survey/contents.hpp"

namespace hurray::inspect {

/// The bytes that one part of the page may still take.
class PageBudget {
 public:
  explicit PageBudget(std::size_t bytes) : left_(bytes) {}

  /// Gives whether `text` fits, and if so counts it.
  bool take(std::string_view text) {
    if (text.size() > left_) return false;
    left_ -= text.size();
    return true;
  }

  bool is_spent() const { return left_ < kLeastUseful; }

 private:
  static constexpr std::size_t kLeastUseful = 16 << 10;
  std::size_t left_;
};

/// A header, a tensor with its data, a message, and so on.
struct PageSection {
  std::string kind;  ///< The page has a colour for each.
  std::string title;
  Region region;
  std::optional<std::size_t> entry = {};
  std::vector<std::string> rows =
      {};  ///< As JSON: [offset, size, name, text, bytes, their offset].
  std::uint64_t rows_left_out = 0;
};

/// Tensors and rows at `fault_offsets`, which are sorted, are the last to be left out.
std::vector<PageSection> page_sections(const Contents& contents,
                                       std::span<const std::uint64_t> fault_offsets);

/// The start of a text that may have any length, as a JSON string.
std::string short_string(std::string_view text, std::size_t most);

}  // namespace hurray::inspect
