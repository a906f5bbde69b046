// What every reader of streams and files can be told (docs/streams-and-files.md).
#pragma once

#include <cstddef>
#include <cstdint>

#include "hurray/descriptor/descriptor.hpp"

namespace hurray {

/// Each is checked before anything is allocated for it, and gives a LimitExceeded error.
struct Limits {
  /// The bytes in one descriptor.
  std::uint64_t descriptor_size = std::uint64_t{16} << 20;
  /// The tensors in a file, or in one composite of a stream.
  std::uint64_t tensor_count = std::uint64_t{1} << 24;
  /// The bytes in a file's index.
  std::uint64_t index_size = std::uint64_t{1} << 30;
  /// The bytes in a file's KV section.
  std::uint64_t kv_size = std::uint64_t{1} << 30;
  /// The bytes in the buffers of one tensor, its members included, that is read from a stream or by
  /// a SequentialFileReader.
  std::uint64_t stream_buffer_size = std::uint64_t{256} << 30;
};

/// How a reader gets at the bytes of a file on disk.
enum class FileAccess : std::uint8_t {
  /// Maps the file and gives read-only views, with no copy. Nobody may write to the file or
  /// truncate it while a view lives. Reads instead where the file cannot be mapped.
  Map,
  /// As Map, with writable views. Writes show in this reader's other views, never in the file.
  CopyOnWrite,
  /// Reads each buffer straight into writable memory of its own. Fails if the file has changed in
  /// place since it was opened.
  Read,
};

/// The defaults read strictly, copy the data, and bound what a damaged length can allocate.
struct ReadOptions {
  DescriptorOptions descriptor = {};     ///< Applies to every descriptor that is read.
  Limits limits = {};                    ///< Raise these only for input that you trust.
  FileAccess access = FileAccess::Read;  ///< For a reader that is given a path.

  /// How many bytes a StreamReader may ask of its source beyond those that it needs, so that small
  /// tensors share a read. With 0, no byte past the tensor just returned has been taken.
  std::size_t read_ahead = 0;

  /// Whether a buffer in memory whose address lacks the declared alignment is copied to one that
  /// has it. With false, every buffer is a view and reading touches no data.
  bool copy_unaligned = true;
};

/// The most alignment that a reader provides, whatever a handle declares, and that a file may have.
inline constexpr std::uint32_t kMaxAlignment = std::uint32_t{2} << 20;

}  // namespace hurray
