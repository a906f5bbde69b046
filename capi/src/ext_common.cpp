// Versions, the last error, and option structs.
#include <algorithm>
#include <cstddef>
#include <cstring>

#include "extension.hpp"
#include "hurray/core/version.hpp"

using namespace hurray;
using namespace hurray::capi;

namespace hurray::capi {

Status copy_versioned(void* target, std::size_t size, std::size_t first_size, const void* source,
                      std::string_view argument) {
  constexpr std::size_t kLargest = 1024;  // More than this is an uninitialised member.
  std::size_t declared = 0;
  std::memcpy(&declared, source, sizeof declared);
  HURRAY_EXPECT(declared >= first_size && declared <= kLargest, InvalidArgument,
                cat(argument, "->struct_size"), cat("the struct's size, ", size), declared);
  size = std::min(size, declared);
  const ByteSpan newer = ByteSpan(static_cast<const std::uint8_t*>(source), declared).subspan(size);
  HURRAY_EXPECT(std::all_of(newer.begin(), newer.end(), [](auto byte) { return byte == 0; }),
                Unsupported, cat("a member of ", argument, " from a later version"), "zero", "set");
  std::memcpy(target, source, size);
  return {};
}

Result<DescriptorOptions> to_options(const HurrayExtDecodeOptions* options) {
  HURRAY_ASSIGN(const auto given, read_struct(options, "options"));
  HURRAY_ASSIGN(const auto ids,
                array_of(given.private_layouts, given.private_layout_count, "private_layouts"));
  return DescriptorOptions{given.permissive != 0 ? Mode::Permissive : Mode::Strict,
                           {ids.begin(), ids.end()}};
}

Result<ViewOptions> to_options(const HurrayExtViewOptions* options) {
  HURRAY_ASSIGN(const auto given,
                read_struct(options, "options", offsetof(HurrayExtViewOptions, work_limit)));
  HURRAY_ASSIGN(const auto lengths,
                array_of(given.sequence_lengths, given.sequence_count, "sequence_lengths"));
  ViewOptions result{given.permissive != 0 ? Mode::Permissive : Mode::Strict};
  if (given.sequence_lengths != nullptr) {
    result.sequence_lengths.emplace(lengths.begin(), lengths.end());
  }
  if (given.memory_limit != 0) result.memory_limit = given.memory_limit;
  if (given.work_limit != 0) result.work_limit = given.work_limit;
  if (given.threads > 1) {
    result.threads = given.threads > UINT32_MAX ? 0 : static_cast<std::uint32_t>(given.threads);
  }
  return result;
}

Result<Box> to_box(const HurrayExtRange* ranges, std::uint32_t count) {
  HURRAY_ASSIGN(const auto given, per_dimension(ranges, count, "ranges"));
  Box box;
  for (const HurrayExtRange& range : given) {
    box.push_back({range.start, range.count, range.step == 0 ? 1 : range.step});
  }
  return box;
}

DescriptorOptions merged(DescriptorOptions a, const DescriptorOptions& b) {
  if (b.mode == Mode::Permissive) a.mode = b.mode;
  for (const std::uint64_t id : b.known_private_layouts) {
    std::vector<std::uint64_t>& known = a.known_private_layouts;
    if (std::find(known.begin(), known.end(), id) == known.end()) known.push_back(id);
  }
  return a;
}

}  // namespace hurray::capi

uint32_t hurray_ext_version() { return HURRAY_EXT_VERSION; }

// kVersion views a whole string literal, so a NUL follows it.
const char* hurray_ext_release() { return &kVersion.front(); }

const char* hurray_ext_error_message() { return last_error().message; }
const char* hurray_ext_error_kind() { return last_error().kind; }
const char* hurray_ext_error_clause() { return last_error().clause; }

uint64_t hurray_ext_error_offset() {
  return last_error().has_offset ? last_error().offset : HURRAY_EXT_NO_OFFSET;
}
