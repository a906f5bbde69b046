// Finding the trailer, the index and the KV section of a file that does not open.
#pragma once

#include <optional>
#include <vector>

#include "survey/survey.hpp"

namespace hurray::inspect {

/// How far from the end of the input a trailer is looked for.
inline constexpr std::size_t kFooterSearch = std::size_t{8} << 20;

struct Footer {
  FileTrailer trailer = {};
  Region trailer_region = {};

  /// Whether an index was found that has the trailer's checksum. The rest needs that.
  bool verified = false;
  Region index_region = {};
  std::vector<IndexEntry> entries = {};
  std::int64_t shift = 0;  ///< From where the trailer says that the index is, to where it is.
};

/// The footer whose trailer starts at `offset`, if there is one. The file starts at `start`.
std::optional<Footer> footer_at(ByteSpan input, std::uint64_t start, const FileHeader& header,
                                std::uint64_t offset);

/// The last verified footer near the end of the input, or else a trailer at its very end.
std::optional<Footer> find_footer(ByteSpan input, std::uint64_t start, const FileHeader& header);

/// Where an index entry lies, whose name is a view of `input`.
Region region_of(const IndexEntry& entry, ByteSpan input);

/// A KV section, as far as it can be read.
struct KvReading {
  Region region;
  KvList kv = {};
  Status status = {};
};

/// Reads the KV section at `region`. If that is open-ended, the section ends with its last entry.
KvReading read_kv(ByteSpan input, Region region, const FileHeader& header);

/// Puts what can be trusted of a KV section into a survey. Unless it `is_whole`, that is without
/// the last entry read: the damage that stopped the parser may lie in it.
void keep_kv(KvReading reading, bool is_whole, Survey& survey);

/// The last container version, under which a section may have bytes after its last entry.
inline constexpr std::uint8_t kAnyLaterVersion = 0xFF;

}  // namespace hurray::inspect
