// Writing files, in one pass with no seek. Equal input gives equal bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "hurray/io/file_format.hpp"
#include "hurray/io/kv.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray {

/// What must be settled before the first byte of a file is written.
struct FileOptions {
  /// Given at the start, since the header says whether there is any (ruling file-kv-flag).
  KvList kv = {};

  /// `data_buffer_alignment`: a power of two from 4096 to 2 MiB.
  std::uint32_t alignment = kMinFileAlignment;

  /// The number of tensors, heads and members alike, if it is known. finish() holds you to it.
  std::optional<std::uint64_t> tensor_count = {};

  /// Whether the index is sorted by name, or left in write order.
  bool sorted_index = true;

  /// What the writer lets through. In strict mode it also applies check_writer_rules().
  DescriptorOptions descriptor = {};

  /// Whether the KV section gets a digest of each tensor (hurray/io/digests.hpp). Digests that `kv`
  /// already has are those of another file, so they are always made anew.
  bool digests = false;

  /// Whether small tensors may be held back, to share a write of up to 256 KiB with those that
  /// follow. A failure of the sink can then show a few calls later. Files at a path always are.
  bool write_behind = false;
};

/// A tensor or name that is refused writes nothing, and the writer can go on. After a failure of
/// the sink, every later call gives that error again. Handles are written with `sync_mode` 0, and
/// with no more alignment than the file has.
class FileWriter {
 public:
  /// Writes to `sink`, starting with the header. finish() calls `commit` after the last byte.
  static Result<FileWriter> open(ByteSink sink, const FileOptions& options = {},
                                 std::function<Status()> commit = {});

  /// Writes to an AtomicFile: `path` changes only when finish() succeeds.
  static Result<FileWriter> create(const std::string& path, const FileOptions& options = {});

  FileWriter(FileWriter&&) noexcept;
  FileWriter& operator=(FileWriter&&) noexcept;
  ~FileWriter();

  /// Writes a tensor that passes validate_for_writing(), and its members. A name is 1 to 65,535
  /// bytes of UTF-8, and new to the file. `member_names` is as in NamedTensor.
  Status write(std::string_view name, const Tensor& tensor,
               std::span<const std::string> member_names = {});

  /// Starts a tensor, other than a composite, whose data will come through append().
  Status begin(std::string_view name, const Descriptor& descriptor);

  /// The next bytes of the tensor that was begun: its buffers one after another, with no padding,
  /// cut anywhere. The last byte ends the tensor. Indices and scales are kept until then and
  /// validated; since they have been written, a fault in them ends the writer.
  Status append(ByteSpan piece);

  /// Writes the KV section, the index and the trailer. Without it the output is no valid file.
  Status finish();

  /// The bytes written so far.
  std::uint64_t offset() const;

 private:
  struct State;
  explicit FileWriter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Writes a whole file to `sink`, with the true `tensor_count_hint`.
Status write_file(ByteSink sink, std::span<const NamedTensor> tensors, FileOptions options = {});

/// As write_file(), into memory.
Result<Bytes> encode_file(std::span<const NamedTensor> tensors, FileOptions options = {});

/// As write_file(), through an AtomicFile. The tensors may be views of the file at `path`.
Status save_file(const std::string& path, std::span<const NamedTensor> tensors,
                 FileOptions options = {});

}  // namespace hurray
