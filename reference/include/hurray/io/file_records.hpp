// The parsers of a file's parts (file-format.md), and the placing of its buffers. The readers are
// made of these; a tool can use them to go on in a file that the readers refuse.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hurray/core/listener.hpp"
#include "hurray/io/file_format.hpp"
#include "hurray/io/kv.hpp"
#include "hurray/io/options.hpp"

namespace hurray {

/// A part of a file, where it starts, and who hears its fields.
struct FileSection {
  ByteSpan bytes;                ///< Borrowed, and only this part.
  std::uint64_t origin = 0;      ///< Its offset in the file, for errors and the listener.
  Listener* listener = nullptr;  ///< May be null.
};

// A parser with an output parameter fills in what it has read even when it then fails.

/// Fails only where the fields cannot be trusted: check_file_header() has the other rules.
Status parse_file_header(const FileSection& section, FileHeader& header);
/// The rules of a header that has been parsed from `bytes`, which a tool may go on without.
Status check_file_header(ByteSpan bytes, const FileHeader& header);

/// `section` has kFileTrailerSize bytes.
Status parse_file_trailer(const FileSection& section, FileTrailer& trailer);

/// Checks each entry alone, and neither the checksum nor the order. Names are views of the section.
Status parse_file_index(const FileSection& section, std::uint8_t version_minor,
                        const Limits& limits, std::vector<IndexEntry>& entries);

/// The one entry at the start of `section`.
Result<IndexEntry> parse_file_index_entry(const FileSection& section);

/// Checks every entry, and copies it into `kv`. `version_minor` is the file header's.
Status parse_file_kv(const FileSection& section, std::uint8_t version_minor, KvList& kv);

/// Where a tensor's buffers start, and where the last of them ends. An offset that would pass
/// 2^64 - 1 stays at that value.
struct Placement {
  SmallVector<std::uint64_t, 4> offsets;  ///< One for each buffer, from the start of the file.
  std::uint64_t end = 0;                  ///< Before any padding.
};

/// Data Buffer Placement: each buffer starts at the next multiple of `alignment`, or the first at
/// the `data_offset` that an index gives. A head has no buffers, and ends with its descriptor.
Placement place_buffers(const Descriptor& descriptor, std::uint64_t descriptor_end,
                        std::uint32_t alignment, std::optional<std::uint64_t> data_offset = {});

}  // namespace hurray
