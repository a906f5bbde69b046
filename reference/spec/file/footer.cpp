#include "file/footer.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "stream/common.hpp"

namespace hurray::io {
namespace {

std::uint64_t trailer_offset(const RandomAccess& file) { return file.size() - kFileTrailerSize; }

std::vector<std::size_t> positions(std::size_t count) {
  std::vector<std::size_t> all(count);
  std::iota(all.begin(), all.end(), std::size_t{0});
  return all;
}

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

Result<Footer> Footer::read(const RandomAccess& file, const FileHeader& header,
                            const Limits& limits) {
  if (constexpr std::size_t kLeast = kFileHeaderSize + kFileTrailerSize; file.size() < kLeast) {
    return suggest_cut(Error(ErrorKind::InvalidFile, "file.truncated"_clause, "the file's size",
                             cat("at least ", kLeast, " for a header and a trailer"), file.size())
                           .at(file.size()));
  }
  Footer footer;
  const std::uint64_t end = trailer_offset(file);
  HURRAY_ASSIGN(const Buffer bytes, file.read(end, kFileTrailerSize));
  Status status = parse_file_trailer({bytes.bytes(), end}, footer.trailer_);
  if (status) status = footer.read_index(file, header, limits);
  if (status) return footer;

  // A cut just after a descriptor's magic leaves what looks like a trailer with no index.
  const FileTrailer& trailer = footer.trailer_;
  const bool adjoins =
      trailer.index_offset <= end && trailer.index_length == end - trailer.index_offset;
  return adjoins ? status.error() : suggest_cut(status.error());
}

Status Footer::read_index(const RandomAccess& file, const FileHeader& header,
                          const Limits& limits) {
  const std::uint64_t end = trailer_offset(file);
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
  HURRAY_ASSIGN(index_, file.read(offset, length));
  HURRAY_TRY(check_crc(index_.bytes(), header, trailer_.index_crc32c, end + kAtIndexCrc));
  HURRAY_TRY(parse_file_index({index_.bytes(), offset}, header.version_minor, limits, entries_));
  HURRAY_TRY(order_by_name((header.flags & kSortedIndex) != 0));
  order_by_offset();
  return {};
}

// A string_view compares as unsigned bytes, as the specification asks.
Status Footer::order_by_name(bool claims_sorted) {
  const auto name_at = [&](std::size_t position) { return entries_[position].name; };
  by_name_ = positions(entries_.size());
  if (!claims_sorted) std::ranges::stable_sort(by_name_, {}, name_at);
  const auto pair = std::ranges::adjacent_find(by_name_, std::greater_equal{}, name_at);
  if (pair == by_name_.end()) return {};

  const std::string_view before = name_at(pair[0]);
  const std::string_view name = name_at(pair[1]);
  const std::uint64_t at = fields_offset(entries_[pair[1]]) - name.size();
  HURRAY_REQUIRE_AT(at, before != name, "index.name-unique"_clause, InvalidFile,
                    cat("the name ", in_quotes(name)), "each name once", "repeated");
  HURRAY_REQUIRE_AT(at, before < name, "index.sorted"_clause, InvalidFile,
                    cat("the name after ", in_quotes(before)), "a later one under SORTED_INDEX",
                    in_quotes(name));
  return {};
}

void Footer::order_by_offset() {
  write_order_ = positions(entries_.size());
  std::ranges::stable_sort(
      write_order_, {}, [&](std::size_t position) { return entries_[position].descriptor_offset; });
  following_.assign(entries_.size(), entries_.size());
  for (std::size_t rank = 1; rank < entries_.size(); ++rank) {
    following_[write_order_[rank - 1]] = write_order_[rank];
  }
}

std::optional<std::size_t> Footer::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      by_name_, name, {}, [&](std::size_t position) { return entries_[position].name; });
  if (found == by_name_.end() || entries_[*found].name != name) return std::nullopt;
  return *found;
}

std::uint64_t Footer::fields_offset(const IndexEntry& entry) const {
  const auto name_at = bytes_of(entry.name).data() - index_.bytes().data();
  return trailer_.index_offset + static_cast<std::uint64_t>(name_at) + entry.name.size();
}

// The trailer decides whether there is a section, not the flag (ruling file-kv-flag).
Result<KvList> read_kv(const RandomAccess& file, const FileHeader& header,
                       const FileTrailer& trailer, const Limits& limits) {
  const std::uint64_t at = trailer_offset(file) + kAtKvOffset;
  const std::uint64_t offset = trailer.kv_offset;
  const std::uint64_t length = trailer.kv_length;
  if (offset == 0 && length == 0) return KvList{};
  HURRAY_REQUIRE_AT(at, offset != 0 && length != 0, "kv.location"_clause, InvalidFile,
                    "the KV section", "kv_offset and kv_length both zero or both not",
                    show_range(offset, length));
  HURRAY_REQUIRE_AT(at, fits(offset, length, file.size()), "kv.bounds"_clause, InvalidFile,
                    "the KV section", cat("it inside the file's ", file.size(), " bytes"),
                    show_range(offset, length));
  HURRAY_REQUIRE_AT(at, offset % kSectionAlignment == 0, "kv.alignment"_clause, InvalidFile,
                    "kv_offset", "a multiple of 8", offset);
  const bool misses_index = offset + length <= trailer.index_offset ||
                            offset >= trailer.index_offset + trailer.index_length;
  HURRAY_REQUIRE_AT(
      at, misses_index && offset >= kFileHeaderSize && offset + length <= trailer_offset(file),
      "file.overlap"_clause, InvalidFile, "the KV section",
      "it clear of the header, the index and the trailer", show_range(offset, length));
  HURRAY_TRY(check_limit("kv_length", length, limits.kv_size, "kv_size", at + 8));
  HURRAY_ASSIGN(const Buffer bytes, file.read(offset, length));
  KvList kv;
  HURRAY_TRY(parse_file_kv({bytes.bytes(), offset}, header.version_minor, kv));
  return kv;
}

}  // namespace hurray::io
