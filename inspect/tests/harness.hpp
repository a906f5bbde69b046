// Runs the real program, on inputs that are spelled out from the specification.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "hurray/io/file_writer.hpp"
#include "support/support.hpp"

namespace hurray::test {

using Json = nlohmann::json;

struct Output {
  int status;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
};

class Inspect : public testing::Test {
 protected:
  /// Runs hurray-inspect with `arguments`, and `input` as its standard input.
  Output run(std::vector<std::string> arguments, const std::string& input = "") const;

  /// What it prints with --json.
  Json json_of(std::vector<std::string> arguments, const std::string& input = "") const;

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

/// [[1, 2, 3], [4, 5, 6]], as tensor() gives it.
std::string matrix();

/// Three tokens in two sequences, which have one page of two slots each: pages 1 and 0.
std::string paged();

/// The tensors of `stream`.
std::vector<Tensor> tensors_of(const std::string& stream);

/// A file that holds the tensors of `stream` under `names`.
std::string as_file(const std::string& stream, const std::vector<std::string>& names,
                    const KvList& kv = {}, bool digests = false);

/// A file that holds `one` as "t".
std::string as_file(const Tensor& one);

}  // namespace hurray::test

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
#define EXPECT_LACKS(text, part) EXPECT_PRED_FORMAT2(testing::IsNotSubstring, part, text)
