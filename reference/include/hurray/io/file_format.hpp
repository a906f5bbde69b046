// The records of the file format (file-format.md), as plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// The first eight bytes of every file.
inline constexpr std::string_view kFileMagic = "HRRYFILE";
/// @{
/// The version of the file format that is written. Descriptors have a version of their own.
inline constexpr std::uint8_t kContainerVersionMajor = 1;
inline constexpr std::uint8_t kContainerVersionMinor = 0;
/// @}
/// @{
/// In bytes. The header starts a file and the trailer ends it.
inline constexpr std::size_t kFileHeaderSize = 64;
inline constexpr std::size_t kFileTrailerSize = 40;
/// @}
/// The least `data_buffer_alignment`, in bytes: a page, so that each buffer can be mapped.
inline constexpr std::uint32_t kMinFileAlignment = 4096;

/// Descriptors, the KV section and the index start at multiples of this.
inline constexpr std::uint32_t kSectionAlignment = 8;

/// @{
/// The bits of the header's `file_flags`: there is a KV section, the index is sorted by name, and
/// the trailer has the index's checksum.
inline constexpr std::uint32_t kHasKvMetadata = 1U << 0;
inline constexpr std::uint32_t kSortedIndex = 1U << 1;
inline constexpr std::uint32_t kHasIndexCrc32c = 1U << 2;
/// @}

/// The `tensor_count_hint` of a writer that did not know the count.
inline constexpr std::uint64_t kUnknownTensorCount = ~std::uint64_t{0};

/// The fields at the start of a file, without the magic, the major version and the reserved bytes.
struct FileHeader {
  std::uint8_t version_minor = kContainerVersionMinor;      ///< Of the file format.
  std::uint32_t flags = 0;                                  ///< kHasKvMetadata and the like.
  std::uint32_t data_buffer_alignment = kMinFileAlignment;  ///< Of each buffer's offset.
  std::uint64_t first_descriptor_offset = kFileHeaderSize;  ///< In bytes, from the start.
  std::uint64_t tensor_count_hint = kUnknownTensorCount;    ///< Only the index is trusted.
};

/// Where one tensor lies in a file. Offsets are in bytes from the start of the file.
struct IndexEntry {
  std::string_view name;  ///< Valid as long as the reader that gave it.
  /// @{
  /// The bytes of the encoded descriptor, without the padding after it.
  std::uint64_t descriptor_offset = 0;
  std::uint32_t descriptor_length = 0;
  /// @}
  /// @{
  /// The bytes from the start of the first buffer to the end of the last.
  std::uint64_t data_offset = 0;
  std::uint64_t data_length = 0;
  /// @}
};

/// The fields at the end of a file, which lead to the rest. Offsets are in bytes from its start.
struct FileTrailer {
  /// @{
  /// The bytes of the index section.
  std::uint64_t index_offset = 0;
  std::uint64_t index_length = 0;
  /// @}
  /// @{
  /// The bytes of the KV section. Both are 0 if there is none.
  std::uint64_t kv_offset = 0;
  std::uint32_t kv_length = 0;
  /// @}
  std::uint32_t index_crc32c = 0;  ///< Of the index section, if the header has kHasIndexCrc32c.
};

/// A tensor as a file holds it.
struct NamedTensor {
  std::string name;    ///< 1 to 65,535 bytes of UTF-8, and unique in the file.
  Tensor tensor = {};  ///< A composite comes with its members.

  /// The names of all the members below a composite's head, in pre-order. A writer that is given
  /// none derives them: "name.0", "name.1", and below those "name.1.0".
  std::vector<std::string> member_names = {};
};

/// CRC-32C (Castagnoli). Pass an earlier result as `crc` to go on from it.
std::uint32_t crc32c(ByteSpan bytes, std::uint32_t crc = 0);

}  // namespace hurray
