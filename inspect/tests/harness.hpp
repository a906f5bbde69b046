// Runs the real program, on inputs that are spelled out from the specification.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace hurray::test {

struct Output {
  int status;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
};

class Inspect : public testing::Test {
 protected:
  /// Runs hurray-inspect with `arguments`, and `input` as its standard input.
  Output run(std::vector<std::string> arguments, const std::string& input = "") const;

  /// Runs a shell command in which "$0" is the program and "$1" is `path`.
  Output shell(const std::string& command, const std::string& path) const;

  /// Writes a scratch file, and gives its path.
  std::string file(const std::string& name, const std::string& contents) const;

 private:
  Output spawn(std::vector<std::string> command, const std::string& input) const;

  ScratchDirectory scratch_;
};

std::string read_text(const std::string& path);

/// `size` little-endian bytes of `value`.
std::string le(std::uint64_t value, int size);

/// Little-endian arrays.
std::string u64s(const std::vector<std::uint64_t>& values);
std::string floats(const std::vector<float>& values);

/// The parts of a descriptor with no optional section (metadata.md).
struct Wire {
  std::vector<std::uint64_t> shape;
  std::vector<std::uint64_t> buffers;
  std::uint8_t type = 0x03;
  std::uint8_t layout = 0x01;
  std::string layout_fields = {};
  std::uint8_t minor = 0;
  std::string trailing = {};

  std::string bytes() const;
};

/// A row-major float32 tensor and its data, as a stream holds them.
std::string tensor(const std::vector<std::uint64_t>& shape, const std::vector<float>& values);

/// A sorted float32 COO matrix of one entry, likewise.
std::string sparse(std::uint64_t extent, std::uint64_t row, std::uint64_t column, float value);

/// The head of a group.
std::string group(std::uint32_t members);

}  // namespace hurray::test

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
#define EXPECT_LACKS(text, part) EXPECT_PRED_FORMAT2(testing::IsNotSubstring, part, text)
