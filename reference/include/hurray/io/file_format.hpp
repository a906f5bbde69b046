// The records of the file format (file-format.md), as plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/tensor/tensor.hpp"

namespace hurray {

inline constexpr std::string_view kFileMagic = "HRRYFILE";
inline constexpr std::uint8_t kContainerVersionMajor = 1;
inline constexpr std::uint8_t kContainerVersionMinor = 0;
inline constexpr std::size_t kFileHeaderSize = 64;
inline constexpr std::size_t kFileTrailerSize = 40;
inline constexpr std::uint32_t kMinFileAlignment = 4096;

/// Descriptors, the KV section and the index start at multiples of this.
inline constexpr std::uint32_t kSectionAlignment = 8;

inline constexpr std::uint32_t kHasKvMetadata = 1U << 0;
inline constexpr std::uint32_t kSortedIndex = 1U << 1;
inline constexpr std::uint32_t kHasIndexCrc32c = 1U << 2;

/// The `tensor_count_hint` of a writer that did not know the count.
inline constexpr std::uint64_t kUnknownTensorCount = ~std::uint64_t{0};

struct FileHeader {
  std::uint8_t version_minor = kContainerVersionMinor;
  std::uint32_t flags = 0;
  std::uint32_t data_buffer_alignment = kMinFileAlignment;
  std::uint64_t first_descriptor_offset = kFileHeaderSize;
  std::uint64_t tensor_count_hint = kUnknownTensorCount;
};

struct IndexEntry {
  std::string_view name;  ///< Valid as long as the reader that gave it.
  std::uint64_t descriptor_offset = 0;
  std::uint32_t descriptor_length = 0;
  std::uint64_t data_offset = 0;
  std::uint64_t data_length = 0;
};

struct FileTrailer {
  std::uint64_t index_offset = 0;
  std::uint64_t index_length = 0;
  std::uint64_t kv_offset = 0;
  std::uint32_t kv_length = 0;
  std::uint32_t index_crc32c = 0;
};

/// A tensor as a file holds it.
struct NamedTensor {
  std::string name;
  Tensor tensor = {};

  /// The names of all the members below a composite's head, in pre-order. A writer that is given
  /// none derives them: "name.0", "name.1", and below those "name.1.0".
  std::vector<std::string> member_names = {};
};

/// CRC-32C (Castagnoli). Pass an earlier result as `crc` to go on from it.
std::uint32_t crc32c(ByteSpan bytes, std::uint32_t crc = 0);

}  // namespace hurray
