// Getting hold of an input, and telling what it is.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hurray/io/transfer.hpp"
#include "hurray/tensor/buffer.hpp"

namespace hurray {

/// New formats are added at the end.
enum class Format : std::uint8_t {
  Unknown,
  Empty,
  Descriptor,
  Stream,
  File,
  GitLfsPointer,
  Html,
  Safetensors,
  Gguf,
  NumPy,
  Zip,
  Gzip,
  Hdf5,
};

/// "descriptor", "stream", "file", "safetensors" and so on.
std::string_view name(Format format);

/// For a message: "a Git LFS pointer (run `git lfs pull` to fetch the file)".
std::string_view describe(Format format);

/// What `input` is, from its size and its first few hundred bytes. Input that starts like a
/// descriptor is a Stream if anything follows that descriptor. It validates nothing.
Format detect_format(ByteSpan input);

/// The most that load_input() and read_to_end() hold in memory unless told otherwise.
inline constexpr std::uint64_t kDefaultInputLimit = std::uint64_t{16} << 30;

/// All of `path`, or for "-" of standard input. A regular file of any size is mapped and not read;
/// anything else is read to its end, up to `limit` bytes. Every error names the path.
Result<Buffer> load_input(const std::string& path, std::uint64_t limit = kDefaultInputLimit);

/// All that `source` gives, in page-aligned memory.
Result<Buffer> read_to_end(const ByteSource& source, std::uint64_t limit = kDefaultInputLimit);

}  // namespace hurray
