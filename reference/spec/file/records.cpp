#include "file/records.hpp"

#include <algorithm>
#include <bit>

#include "stream/common.hpp"

namespace hurray {
namespace {

constexpr WireReader::Overrun kPastFile{ErrorKind::InvalidFile, "file.truncated"_clause};
constexpr WireReader::Overrun kPastIndex{ErrorKind::InvalidFile, "index.truncated"_clause};
constexpr std::string_view kTrailerMagic = "HRRY";
constexpr std::size_t kEntrySizeWithoutName = 34;

std::string show_file_flags(std::uint64_t flags) {
  std::string names;
  if ((flags & kHasKvMetadata) != 0) names += " | HAS_KV_METADATA";
  if ((flags & kSortedIndex) != 0) names += " | SORTED_INDEX";
  if ((flags & kHasIndexCrc32c) != 0) names += " | HAS_INDEX_CRC32C";
  return names.empty() ? hex(flags, 8) : cat(hex(flags, 8), " (", names.substr(3), ")");
}

std::string show_count_hint(std::uint64_t hint) {
  return hint == kUnknownTensorCount ? "(unknown)" : cat(hint);
}

Status check_reserved(const FileSection& section, const char* label, std::size_t at,
                      std::size_t size, Clause clause) {
  WireReader in(section.bytes.subspan(at), kPastFile, nullptr, section.origin + at);
  in.read_reserved(label, size, clause);
  return in.status();
}

Status parse_entry(WireReader& in, std::uint64_t i, IndexEntry& entry) {
  const std::uint64_t start = in.offset();
  const auto length = in.read<std::uint16_t>({"index", i, "name_length"});
  entry.name = io::text_of(in.read_bytes({"index", i, "name"}, length, io::show_quoted));
  entry.descriptor_offset = in.read<std::uint64_t>({"index", i, "descriptor_offset"});
  entry.descriptor_length = in.read<std::uint32_t>({"index", i, "descriptor_length"});
  entry.data_offset = in.read<std::uint64_t>({"index", i, "data_offset"});
  entry.data_length = in.read<std::uint64_t>({"index", i, "data_length"});
  const auto flags = in.read<std::uint32_t>({"index", i, "flags"}, show_hex<8>);
  HURRAY_TRY(in.status());
  if (const Status status = io::check_name(entry.name); !status) return status.error().at(start);
  HURRAY_REQUIRE_AT(in.offset() - 4, flags == 0, "index.flags"_clause, InvalidFile,
                    indexed("index", i, "flags"), "0", hex(flags, 8));
  return {};
}

}  // namespace

Status parse_file_header(const FileSection& section, FileHeader& header) {
  const std::string_view start = io::text_of(io::clip(section.bytes, 0, kFileMagic.size()));
  WireReader in(section.bytes, kPastFile, section.listener, section.origin);
  in.read_bytes("magic", kFileMagic.size(), io::show_quoted);
  if (!kFileMagic.starts_with(start)) {
    const Error error(ErrorKind::InvalidMagic, "file.magic"_clause, "magic",
                      io::in_quotes(kFileMagic), io::in_quotes(start));
    return io::with_format(error.at(section.origin), section.bytes, "file");
  }
  if (start.empty()) {
    return Error(ErrorKind::InvalidFile, "the file is empty (an incomplete download?)",
                 kPastFile.clause)
        .at(section.origin);
  }
  const auto major = in.read<std::uint8_t>("container_version_major");
  HURRAY_REQUIRE_AT(section.origin + 8, major == kContainerVersionMajor || !in.status(),
                    "file.major-version"_clause, InvalidFile, "container_version_major",
                    kContainerVersionMajor, major);
  header.version_minor = in.read<std::uint8_t>("container_version_minor");
  in.read_bytes("_reserved", 2);
  header.flags = in.read<std::uint32_t>("file_flags", show_file_flags);
  header.data_buffer_alignment = in.read<std::uint32_t>("data_buffer_alignment");
  header.first_descriptor_offset = in.read<std::uint64_t>("first_descriptor_offset");
  header.tensor_count_hint = in.read<std::uint64_t>("tensor_count_hint", show_count_hint);
  in.read_bytes("_reserved_header", 28);
  return in.status() ? Status{} : io::suggest_cut(in.status().error());
}

Status check_file_header(ByteSpan bytes, const FileHeader& header) {
  HURRAY_REQUIRE_AT(io::kAtFileFlags,
                    (header.flags & ~(kHasKvMetadata | kSortedIndex | kHasIndexCrc32c)) == 0,
                    "file.flags-reserved"_clause, InvalidFile, "file_flags", "bits 3 to 31 clear",
                    hex(header.flags, 8));
  HURRAY_TRY(check_reserved({bytes}, "_reserved", 10, 2, "file.header-reserved"_clause));
  HURRAY_TRY(check_reserved({bytes}, "_reserved_header", 36, 28, "file.header-reserved"_clause));
  if (const Status status = io::check_file_alignment(header.data_buffer_alignment); !status) {
    return status.error().at(16);
  }
  const std::uint64_t first = header.first_descriptor_offset;
  HURRAY_REQUIRE_AT(20, first >= kFileHeaderSize, "file.first-descriptor"_clause, InvalidFile,
                    "first_descriptor_offset", "at least 64", first);
  HURRAY_REQUIRE_AT(20, first % kSectionAlignment == 0, "file.descriptor-alignment"_clause,
                    InvalidFile, "first_descriptor_offset", "a multiple of 8", first);
  return {};
}

Status parse_file_trailer(const FileSection& section, FileTrailer& trailer) {
  HURRAY_REQUIRE_AT(section.origin + 36, io::has_trailer_magic(section.bytes),
                    "file.trailer-magic"_clause, InvalidMagic, "trailer_magic",
                    io::in_quotes(kTrailerMagic), io::show_quoted(section.bytes.last(4)));
  WireReader in(section.bytes, kPastFile, section.listener, section.origin);
  trailer.index_offset = in.read<std::uint64_t>("index_offset");
  trailer.index_length = in.read<std::uint64_t>("index_length");
  trailer.kv_offset = in.read<std::uint64_t>("kv_offset");
  trailer.kv_length = in.read<std::uint32_t>("kv_length");
  trailer.index_crc32c = in.read<std::uint32_t>("index_crc32c", show_hex<8>);
  in.read_bytes("trailer._reserved", 4);
  in.read_bytes("trailer_magic", 4, io::show_quoted);
  return check_reserved(section, "trailer._reserved", 32, 4, "file.trailer-reserved"_clause);
}

Status parse_file_index(const FileSection& section, std::uint8_t version_minor,
                        const Limits& limits, std::vector<IndexEntry>& entries) {
  WireReader in(section.bytes, kPastIndex, section.listener, section.origin);
  const auto count = in.read<std::uint64_t>("index_entry_count");
  HURRAY_TRY(in.status());
  const std::size_t room = in.rest().size() / kEntrySizeWithoutName;
  HURRAY_REQUIRE_AT(section.origin, count <= room, kPastIndex.clause, InvalidFile,
                    "index_entry_count", cat("at most the ", room, " that fit index_length"),
                    count);
  HURRAY_TRY(io::check_limit("index_entry_count", count, limits.tensor_count, "tensor_count",
                             section.origin));
  entries.reserve(static_cast<std::size_t>(count));
  for (std::uint64_t i = 0; i < count; ++i) {
    IndexEntry entry;
    HURRAY_TRY(parse_entry(in, i, entry));
    entries.push_back(entry);
  }
  return io::parse_rest(in, version_minor, "index._unknown", "index.length-exact"_clause);
}

Result<IndexEntry> parse_file_index_entry(const FileSection& section) {
  WireReader in(section.bytes, kPastIndex, section.listener, section.origin);
  IndexEntry entry;
  HURRAY_TRY(parse_entry(in, 0, entry));
  return entry;
}

namespace io {

Result<FileHeader> read_header(ByteSpan start) {
  FileHeader header;
  HURRAY_TRY(parse_file_header({start}, header));
  HURRAY_TRY(check_file_header(start, header));
  return header;
}

Error suggest_cut(const Error& error) {
  return error.within("the file is cut short or damaged (an incomplete download?)");
}

Status check_file_alignment(std::uint32_t alignment) {
  const char* field = "data_buffer_alignment";
  HURRAY_REQUIRE(std::has_single_bit(alignment), "file.alignment-power-of-two"_clause,
                 InvalidAlignment, field, "a power of two", alignment);
  HURRAY_REQUIRE(alignment >= kMinFileAlignment, "file.alignment-minimum"_clause, InvalidAlignment,
                 field, cat("at least ", kMinFileAlignment), alignment);
  HURRAY_REQUIRE(alignment <= kMaxAlignment, "file.alignment-maximum"_clause, InvalidAlignment,
                 field, cat("at most ", kMaxAlignment), alignment);
  return {};
}

bool has_trailer_magic(ByteSpan trailer) { return text_of(trailer).ends_with(kTrailerMagic); }

Status parse_rest(WireReader& in, std::uint8_t version_minor, const char* label, Clause clause) {
  const std::uint64_t offset = in.offset();
  const std::size_t size = in.read_bytes(label, in.rest().size()).size();
  HURRAY_REQUIRE_AT(offset, size == 0 || version_minor > kContainerVersionMinor, clause,
                    InvalidFile, "the number of bytes after the last entry",
                    "0 at container version 1.0", size);
  return {};
}

Status check_name(std::string_view name) {
  HURRAY_REQUIRE(!name.empty(), "index.name-empty"_clause, InvalidFile, "a tensor's name",
                 "at least one byte", "empty");
  HURRAY_REQUIRE(name.size() <= UINT16_MAX, "index.encoding"_clause, InvalidFile,
                 "the length of a tensor's name", "at most 65535", name.size());
  HURRAY_REQUIRE(is_utf8(name), "index.name-utf8"_clause, InvalidFile, "a tensor's name", "UTF-8",
                 in_quotes(name));
  return {};
}

Bytes encode_header(const FileHeader& header) {
  return written_by([&](WireWriter& out) {
    out.write_bytes(bytes_of(kFileMagic));
    out.write(kContainerVersionMajor);
    out.write(header.version_minor);
    out.write_zeros(2);
    out.write(header.flags);
    out.write(header.data_buffer_alignment);
    out.write(header.first_descriptor_offset);
    out.write(header.tensor_count_hint);
    out.write_zeros(28);
  });
}

Bytes encode_index(std::span<const IndexEntry> entries) {
  return written_by([&](WireWriter& out) {
    out.write(std::uint64_t{entries.size()});
    for (const IndexEntry& entry : entries) {
      out.write(static_cast<std::uint16_t>(entry.name.size()));
      out.write_bytes(bytes_of(entry.name));
      out.write(entry.descriptor_offset);
      out.write(entry.descriptor_length);
      out.write(entry.data_offset);
      out.write(entry.data_length);
      out.write_zeros(4);
    }
  });
}

Bytes encode_trailer(const FileTrailer& trailer) {
  return written_by([&](WireWriter& out) {
    out.write(trailer.index_offset);
    out.write(trailer.index_length);
    out.write(trailer.kv_offset);
    out.write(trailer.kv_length);
    out.write(trailer.index_crc32c);
    out.write_zeros(4);
    out.write_bytes(bytes_of(kTrailerMagic));
  });
}

}  // namespace io
}  // namespace hurray
