// Telling what an input is, so that an error can say so.
#include <algorithm>
#include <array>
#include <cctype>

#include "hurray/io/input.hpp"
#include "stream/common.hpp"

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

// How much of an input is looked at.
constexpr std::size_t kSampleSize = 256;

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool is_html(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  const std::string lower = in_lower_case(start);
  return std::ranges::any_of(std::array{"<!doctype"sv, "<html"sv, "<head"sv, "<body"sv},
                             [&](std::string_view tag) { return lower.starts_with(tag); });
}

// A uint64 length, which its readers cap at 100 MB, and then a JSON object.
bool is_safetensors(std::string_view start) {
  return start.size() > 8 && start.substr(4).starts_with("\0\0\0\0{"sv);
}

Format format_of(ByteSpan sample, std::uint64_t size, std::string_view path) {
  const bool named_stream = in_lower_case(path).ends_with(".hrrs");
  if (size == 0) return named_stream ? Format::Stream : Format::Empty;
  const std::string_view start = io::text_of(sample);
  if (is_safetensors(start) && !io::starts_descriptor(sample)) return Format::Safetensors;
  for (std::size_t i = 0; i < kFormats.size(); ++i) {
    const std::string_view magic = kFormats[i].magic;
    if (!magic.empty() && start.starts_with(magic)) return static_cast<Format>(i);
  }
  if (io::starts_descriptor(sample)) {
    const Result<std::uint32_t> length = peek_descriptor_length(sample);
    return named_stream || (length && *length < size) ? Format::Stream : Format::Descriptor;
  }
  return is_html(start) ? Format::Html : Format::Unknown;
}

}  // namespace

std::string_view name(Format format) { return kFormats.at(static_cast<std::size_t>(format)).name; }

std::string_view describe(Format format) {
  return kFormats.at(static_cast<std::size_t>(format)).description;
}

Format detect_format(ByteSpan input, std::string_view path) {
  return format_of(io::clip(input, 0, kSampleSize), input.size(), path);
}

Result<Format> detect_format(const RandomAccess& input, std::string_view path) {
  HURRAY_ASSIGN(const Buffer sample,
                input.read(0, std::min<std::uint64_t>(input.size(), kSampleSize)));
  return format_of(sample.bytes(), input.size(), path);
}

}  // namespace hurray
