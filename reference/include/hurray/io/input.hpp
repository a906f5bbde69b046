// Getting hold of an input, and telling what it is.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hurray/io/options.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray {

/// What an input is: one of Hurray's three forms, or something that is often mistaken for one. New
/// formats are added at the end.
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

/// @{
/// What `input` is, from its size and its first few hundred bytes. It validates nothing.
///
/// A stream that is cut after its first descriptor has the bytes of a lone descriptor, so pass the
/// `path` where there is one: such input, and an empty one, is a Stream if it is named "*.hrrs".
Format detect_format(ByteSpan input, std::string_view path = {});
Result<Format> detect_format(const RandomAccess& input, std::string_view path = {});
/// @}

/// The most that is held in memory of one input, unless the caller says otherwise.
inline constexpr std::uint64_t kDefaultInputLimit = std::uint64_t{16} << 30;

/// Opens `path`, or for "-" standard input. A regular file of any size is read on demand, or mapped
/// if `access` says so; anything else is read to its end now, up to `limit` bytes. Every error of
/// this call names the path.
Result<RandomAccess> open_input(const std::string& path, FileAccess access = FileAccess::Read,
                                std::uint64_t limit = kDefaultInputLimit);

/// All of open_input() as one buffer: a mapping of any size, or a copy of up to `limit` bytes.
Result<Buffer> load_input(const std::string& path, FileAccess access = FileAccess::Read,
                          std::uint64_t limit = kDefaultInputLimit);

}  // namespace hurray
