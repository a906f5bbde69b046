// What the library alone needs of a file's records. The parsers are in hurray/io/file_records.hpp.
#pragma once

#include <span>

#include "hurray/core/wire.hpp"
#include "hurray/io/file_records.hpp"

namespace hurray::io {

/// Where fields lie in the header and the trailer, for faults that are found later.
inline constexpr std::uint64_t kAtMinorVersion = 9, kAtFileFlags = 12, kAtCountHint = 28;
inline constexpr std::uint64_t kAtIndexOffset = 0, kAtKvOffset = 16, kAtIndexCrc = 28;

/// Where an index entry's fields lie, counted from the end of its name.
inline constexpr std::size_t kAtDescriptorLength = 8, kAtDataOffset = 12, kAtDataLength = 20;

/// What to say in front of an error that a cut in the file would explain.
Error suggest_cut(const Error& error);

/// The header that `start`, the first bytes of a file, holds.
Result<FileHeader> read_header(ByteSpan start);

Status check_file_alignment(std::uint32_t alignment);

/// Whether the last bytes of `trailer` are its magic.
bool has_trailer_magic(ByteSpan trailer);

/// After a section's last entry: only a newer minor version may have more (ruling kv-and-names).
Status parse_rest(WireReader& in, std::uint8_t version_minor, const char* label, Clause clause);

Status check_name(std::string_view name);

Bytes encode_header(const FileHeader& header);
Bytes encode_index(std::span<const IndexEntry> entries);
Bytes encode_trailer(const FileTrailer& trailer);

/// Empty for no entries.
Result<Bytes> encode_kv(const KvList& kv);

}  // namespace hurray::io
