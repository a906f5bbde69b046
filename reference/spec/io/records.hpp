// The wire form of a file's header, KV section, index and trailer (file-format.md). Readers and
// annotate_file() both parse with these.
#pragma once

#include <span>
#include <vector>

#include "hurray/core/listener.hpp"
#include "hurray/core/wire.hpp"
#include "hurray/io/file_format.hpp"
#include "hurray/io/kv.hpp"
#include "hurray/io/options.hpp"

namespace hurray::io {

/// Descriptors, the KV section and the index start at multiples of this.
inline constexpr std::uint32_t kSectionAlignment = 8;

/// Where fields lie in the header and the trailer, for faults that are found later.
inline constexpr std::uint64_t kAtMinorVersion = 9, kAtFileFlags = 12, kAtCountHint = 28;
inline constexpr std::uint64_t kAtIndexOffset = 0, kAtKvOffset = 16, kAtIndexCrc = 28;

/// Where an index entry's fields lie, counted from the end of its name.
inline constexpr std::size_t kAtDescriptorLength = 8, kAtDataOffset = 12, kAtDataLength = 20;
inline constexpr std::size_t kEntrySizeWithoutName = 34;

/// A part of a file, and who hears its fields.
struct Section {
  ByteSpan bytes;
  std::uint64_t origin = 0;
  Listener* listener = nullptr;
};

/// What to say in front of an error that a cut in the file would explain.
Error suggest_cut(const Error& error);

// A parser fills in what it has read even when it then fails.

/// Fails only where the fields cannot be trusted: check_header() has the other rules.
Status parse_header(const Section& section, FileHeader& header);
Status check_header(ByteSpan bytes, const FileHeader& header);
Status check_file_alignment(std::uint32_t alignment);

/// Whether the last bytes of `trailer` are its magic.
bool has_trailer_magic(ByteSpan trailer);
Status parse_trailer(const Section& section, FileTrailer& trailer);

/// Checks each entry alone, and gives where in the section each starts.
Status parse_index(const Section& section, std::uint8_t version_minor, const Limits& limits,
                   std::vector<std::size_t>& starts);

/// The entry at a `start` that parse_index() has given, with success. Its name is a view of
/// `index`.
inline IndexEntry entry_at(ByteSpan index, std::size_t start) {
  const std::uint8_t* name = index.data() + start + 2;
  const std::size_t length = load_le<std::uint16_t>(name - 2);
  const std::uint8_t* fields = name + length;
  return {.name = {reinterpret_cast<const char*>(name), length},
          .descriptor_offset = load_le<std::uint64_t>(fields),
          .descriptor_length = load_le<std::uint32_t>(fields + kAtDescriptorLength),
          .data_offset = load_le<std::uint64_t>(fields + kAtDataOffset),
          .data_length = load_le<std::uint64_t>(fields + kAtDataLength)};
}

Result<KvList> parse_kv(const Section& section, std::uint8_t version_minor);

/// After a section's last entry: only a newer minor version may have more (ruling kv-and-names).
Status parse_rest(WireReader& in, std::uint8_t version_minor, const char* label, Clause clause);

Status check_name(std::string_view name);

Bytes encode_header(const FileHeader& header);
Bytes encode_index(std::span<const IndexEntry> entries);
Bytes encode_trailer(const FileTrailer& trailer);

/// Empty for no entries.
Result<Bytes> encode_kv(const KvList& kv);

}  // namespace hurray::io
