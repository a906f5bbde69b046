#include "hurray/io/input.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "hurray/io/file_format.hpp"
#include "io/common.hpp"
#include "io/posix.hpp"

namespace hurray {
namespace {

using namespace std::string_view_literals;

struct FormatInfo {
  std::string_view name;
  std::string_view description;
  /// At most kDescriptorPrefixSize bytes, which is all that a stream's reader sees.
  std::string_view magic = {};
};

// In the order of the enumerators.
constexpr std::array<FormatInfo, 13> kFormats = {{
    {"unknown", "in no known format"},
    {"empty", "empty"},
    {"descriptor", "a Hurray descriptor"},
    {"stream", "a Hurray stream or descriptor"},
    {"file", "a Hurray file", "HRRYF"},
    {"git-lfs", "a Git LFS pointer (run `git lfs pull` to fetch the file)", "version ht"},
    {"html", "an HTML page (the download may have saved an error or login page)"},
    {"safetensors", "a safetensors file (`hurray convert` converts it)"},
    {"gguf", "a GGUF file (`hurray convert` converts it)", "GGUF"},
    {"numpy", "a NumPy file (`hurray convert` converts it)", "\x93NUMPY"},
    {"zip", "a zip archive (such as a NumPy .npz or a PyTorch checkpoint)", "PK\x03\x04"},
    {"gzip", "a gzip archive (decompress it first)", "\x1F\x8B\x08"},
    {"hdf5", "an HDF5 file", "\x89HDF\r\n"},
}};

bool is_html(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  std::string lower(start.substr(0, 9));
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::any_of(std::array{"<!doctype"sv, "<html"sv, "<head"sv, "<body"sv},
                             [&](std::string_view tag) { return lower.starts_with(tag); });
}

// A uint64 length, which its readers cap at 100 MB, and then a JSON object.
bool is_safetensors(std::string_view start) {
  return start.size() > 8 && start.substr(4).starts_with("\0\0\0\0{"sv);
}

Result<Buffer> load(const std::string& path, std::uint64_t limit) {
  HURRAY_ASSIGN(const io::InputFile file,
                path == "-" ? io::open_standard_input() : io::open_input(path));
  if (file.size > 0) {
    Result<Buffer> mapping = io::map_file(file, FileAccess::Map);
    if (mapping || file.size > limit) return mapping;
  }
  return read_to_end(fd_source(file.fd.get()), limit);
}

}  // namespace

std::string_view name(Format format) { return kFormats.at(static_cast<std::size_t>(format)).name; }

std::string_view describe(Format format) {
  return kFormats.at(static_cast<std::size_t>(format)).description;
}

Format detect_format(ByteSpan input) {
  if (input.empty()) return Format::Empty;
  const std::string_view start = io::text_of(io::clip(input, 0, 256));
  if (is_safetensors(start) && !io::starts_descriptor(input)) return Format::Safetensors;
  for (std::size_t i = 0; i < kFormats.size(); ++i) {
    const std::string_view magic = kFormats[i].magic;
    if (!magic.empty() && start.starts_with(magic)) return static_cast<Format>(i);
  }
  if (io::starts_descriptor(input)) {
    const Result<std::uint32_t> length = peek_descriptor_length(input);
    return length && *length < input.size() ? Format::Stream : Format::Descriptor;
  }
  return is_html(start) ? Format::Html : Format::Unknown;
}

Result<Buffer> load_input(const std::string& path, std::uint64_t limit) {
  const Result<Buffer> input = load(path, limit);
  return input ? input : input.error().within(path == "-" ? "standard input" : printable(path));
}

Result<Buffer> read_to_end(const ByteSource& source, std::uint64_t limit) {
  Buffer room;
  std::size_t size = 0;
  while (true) {
    if (size == room.size()) {
      // One byte past the limit is enough to see that it has been passed.
      const std::uint64_t doubled = std::max(std::uint64_t{size} * 2, std::uint64_t{64} << 10);
      HURRAY_ASSIGN(Buffer larger, Buffer::allocate_uninitialized(std::min(doubled - 1, limit) + 1,
                                                                  kMinFileAlignment));
      std::copy_n(room.bytes().begin(), size, larger.writable_bytes().begin());
      room = std::move(larger);
    }
    HURRAY_ASSIGN(const std::size_t count, source(room.writable_bytes().subspan(size)));
    HURRAY_EXPECT(count <= room.size() - size, Io, "the count that the source gave",
                  cat("at most ", room.size() - size), count);
    if (count == 0) return room.slice(0, size);
    size += count;
    HURRAY_REQUIRE(size <= limit, "limits.resource"_clause, LimitExceeded,
                   "the input that must be held in memory", cat("at most ", limit, " bytes"),
                   "longer");
  }
}

}  // namespace hurray
