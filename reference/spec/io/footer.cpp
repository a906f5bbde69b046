#include "io/footer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "io/common.hpp"
#include "io/fast_index.hpp"

namespace hurray::io {
namespace {

std::string show_range(std::uint64_t offset, std::uint64_t size) {
  return cat(size, " bytes at ", offset);
}

Status check_crc(ByteSpan index, const FileHeader& header, std::uint32_t stored,
                 std::uint64_t offset) {
  if ((header.flags & kHasIndexCrc32c) == 0) {
    HURRAY_REQUIRE_AT(offset, stored == 0, "file.crc-without-flag"_clause, InvalidFile,
                      "index_crc32c", "0 without HAS_INDEX_CRC32C", hex(stored, 8));
    return {};
  }
  const std::uint32_t computed = crc32c(index);
  HURRAY_REQUIRE_AT(offset, stored == computed, "file.crc"_clause, InvalidFile, "index_crc32c",
                    cat("the index's checksum, ", hex(computed, 8)), hex(stored, 8));
  return {};
}

}  // namespace

Result<FileHeader> read_header(ByteSpan start) {
  FileHeader header;
  HURRAY_TRY(parse_header({start}, header));
  HURRAY_TRY(check_header(start, header));
  return header;
}

Result<Footer> Footer::read(const Storage& storage, const FileHeader& header,
                            const Limits& limits) {
  if (constexpr std::size_t kLeast = kFileHeaderSize + kFileTrailerSize; storage.size < kLeast) {
    return suggest_cut(Error(ErrorKind::InvalidFile, "file.truncated"_clause, "the file's size",
                             cat("at least ", kLeast, " for a header and a trailer"), storage.size)
                           .at(storage.size));
  }
  Footer footer;
  const std::uint64_t end = storage.trailer_offset();
  HURRAY_ASSIGN(const Buffer bytes, storage.fetch(end, kFileTrailerSize, 1));
  Status status = parse_trailer({bytes.bytes(), end}, footer.trailer_);
  if (status) status = footer.read_index(storage, header, limits);
  if (status) return footer;

  // A cut just after a descriptor's magic leaves what looks like a trailer, with no index before
  // it.
  const FileTrailer& trailer = footer.trailer_;
  const bool adjoins =
      trailer.index_offset <= end && trailer.index_length == end - trailer.index_offset;
  return adjoins ? status.error() : suggest_cut(status.error());
}

Status Footer::read_index(const Storage& storage, const FileHeader& header, const Limits& limits) {
  const std::uint64_t end = storage.trailer_offset();
  const std::uint64_t at = end + kAtIndexOffset;
  const std::uint64_t offset = trailer_.index_offset;
  const std::uint64_t length = trailer_.index_length;
  HURRAY_REQUIRE_AT(at, fits(offset, length, end), "index.bounds"_clause, InvalidFile, "the index",
                    cat("it to end by the trailer, at ", end), show_range(offset, length));
  HURRAY_REQUIRE_AT(at, offset % kSectionAlignment == 0, "index.alignment"_clause, InvalidFile,
                    "index_offset", "a multiple of 8", offset);
  HURRAY_REQUIRE_AT(at, offset >= kFileHeaderSize, "file.overlap"_clause, InvalidFile,
                    "index_offset", "one past the header", offset);
  HURRAY_TRY(check_limit("index_length", length, limits.index_size, "index_size", at + 8));
  HURRAY_ASSIGN(index_owner_, storage.fetch(offset, length, 1));
  index_ = index_owner_.bytes();
  HURRAY_TRY(check_crc(index_, header, trailer_.index_crc32c, end + kAtIndexCrc));
  const IndexScan scan = fast_index(index_, limits, starts_);
  if (scan == IndexScan::Unusual) {
    HURRAY_TRY(parse_index({index_, offset}, header.version_minor, limits, starts_));
  }
  return scan == IndexScan::Ascending ? Status{} : order_names((header.flags & kSortedIndex) != 0);
}

// A string_view compares as unsigned bytes, as the specification asks.
Status Footer::order_names(bool claims_sorted) {
  const auto repeated = [&](const IndexEntry& entry) {
    return Error(ErrorKind::InvalidFile, "index.name-unique"_clause,
                 cat("the name ", in_quotes(entry.name)), "each name once", "repeated")
        .at(fields_offset(entry) - entry.name.size());
  };
  const auto name_at = [&](std::size_t position) { return entry(position).name; };
  std::size_t sorted = 1;
  while (sorted < size() && name_at(sorted - 1) < name_at(sorted)) ++sorted;
  if (sorted >= size()) return {};
  const std::string_view before = name_at(sorted - 1);
  const IndexEntry after = entry(sorted);
  if (before == after.name) return repeated(after);
  HURRAY_REQUIRE_AT(fields_offset(after) - after.name.size(), !claims_sorted, "index.sorted"_clause,
                    InvalidFile, cat("the name after ", in_quotes(before)),
                    "a later one under SORTED_INDEX", in_quotes(after.name));

  by_name_.resize(size());
  std::iota(by_name_.begin(), by_name_.end(), std::size_t{0});
  // A merge sort, which is quicker on the long runs that numbered names make.
  std::ranges::stable_sort(by_name_, {}, name_at);
  const auto first = std::ranges::adjacent_find(by_name_, {}, name_at);
  return first == by_name_.end() ? Status{} : repeated(entry(first[1]));
}

std::optional<std::size_t> Footer::find(std::string_view name) const {
  std::size_t position = size();
  if (by_name_.empty()) {
    const auto found = std::ranges::lower_bound(
        starts_, name, {}, [&](std::size_t start) { return entry_at(index_, start).name; });
    position = static_cast<std::size_t>(found - starts_.begin());
  } else {
    const auto found =
        std::ranges::lower_bound(by_name_, name, {}, [&](std::size_t i) { return entry(i).name; });
    if (found != by_name_.end()) position = *found;
  }
  if (position == size() || entry(position).name != name) return std::nullopt;
  return position;
}

std::vector<std::size_t> Footer::write_order() const {
  std::vector<Place> places(size());
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = place(i);
  if (!std::ranges::is_sorted(places)) std::ranges::sort(places);
  std::vector<std::size_t> order(places.size());
  std::ranges::transform(places, order.begin(), &Place::second);
  return order;
}

std::size_t Footer::search_after(std::size_t position) const {
  const Place own = place(position);
  Place nearest{UINT64_MAX, size()};
  for (std::size_t i = 0; i < size(); ++i) {
    // Few entries are nearer than all before them, so one comparison settles most.
    if (place(i).first - own.first > nearest.first - own.first) continue;
    if (own < place(i)) nearest = std::min(nearest, place(i));
  }
  return nearest.second;
}

std::uint64_t Footer::fields_offset(const IndexEntry& entry) const {
  const auto name_at = bytes_of(entry.name).data() - index_.data();
  return trailer_.index_offset + static_cast<std::uint64_t>(name_at) + entry.name.size();
}

// The trailer decides whether there is a section, not the flag (ruling file-kv-flag).
Result<KvList> read_kv(const Storage& storage, const FileHeader& header, const FileTrailer& trailer,
                       const Limits& limits) {
  const std::uint64_t at = storage.trailer_offset() + kAtKvOffset;
  const std::uint64_t offset = trailer.kv_offset;
  const std::uint64_t length = trailer.kv_length;
  if (offset == 0 && length == 0) return KvList{};
  HURRAY_REQUIRE_AT(at, offset != 0 && length != 0, "kv.location"_clause, InvalidFile,
                    "the KV section", "kv_offset and kv_length both zero or both not",
                    show_range(offset, length));
  HURRAY_REQUIRE_AT(at, fits(offset, length, storage.size), "kv.bounds"_clause, InvalidFile,
                    "the KV section", cat("it inside the file's ", storage.size, " bytes"),
                    show_range(offset, length));
  HURRAY_REQUIRE_AT(at, offset % kSectionAlignment == 0, "kv.alignment"_clause, InvalidFile,
                    "kv_offset", "a multiple of 8", offset);
  const bool misses_index = offset + length <= trailer.index_offset ||
                            offset >= trailer.index_offset + trailer.index_length;
  HURRAY_REQUIRE_AT(
      at, misses_index && offset >= kFileHeaderSize && offset + length <= storage.trailer_offset(),
      "file.overlap"_clause, InvalidFile, "the KV section",
      "it clear of the header, the index and the trailer", show_range(offset, length));
  HURRAY_TRY(check_limit("kv_length", length, limits.kv_size, "kv_size", at + 8));
  HURRAY_ASSIGN(const Buffer bytes, storage.fetch(offset, length, 1));
  return parse_kv({bytes.bytes(), offset}, header.version_minor);
}

}  // namespace hurray::io
