// Left-aligned columns on standard output.
#pragma once

#include <string>
#include <vector>

namespace hurray::inspect {

/// Widths come from the lines that it holds back, which are bounded.
class Columns {
 public:
  /// A line of one cell, such as a remark on the line above, sets no width.
  void add(std::vector<std::string> cells);

  /// Prints what has been held back.
  void flush();

 private:
  std::vector<std::vector<std::string>> lines_;
  std::vector<std::size_t> widths_;
};

}  // namespace hurray::inspect
