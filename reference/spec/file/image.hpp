// What goes where in a new file (file-format.md, Writer Protocol). FileWriter sends the pieces to a
// sink, and a shared segment copies them into its memory.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "file/records.hpp"
#include "hurray/io/digests.hpp"
#include "hurray/io/file_writer.hpp"
#include "stream/outgoing.hpp"

namespace hurray::io {

/// Each call appends to `pieces`. One that fails leaves the image as it was.
class FileImage {
 public:
  /// The header.
  static Result<FileImage> start(const FileOptions& options, Pieces& pieces);

  /// A tensor that has been validated, and its members. Where one has no buffers yet, room is left
  /// for them. Gives the placement of the last.
  Result<Placement> add(std::string_view name, const Tensor& tensor,
                        std::span<const std::string> member_names, Pieces& pieces);

  /// The next bytes of the buffers that add() last left room for.
  void note_data(ByteSpan data);

  /// The KV section, the index and the trailer.
  Status finish(Pieces& pieces) const;

 private:
  Status check_names(std::span<const std::string> names) const;

  DescriptorOptions options_;
  FileHeader header_;
  KvList kv_;
  std::optional<std::vector<TensorDigest>> digests_;  // In write order.
  std::map<std::string, IndexEntry> entries_;         // In the order of SORTED_INDEX.
  std::uint64_t end_ = kFileHeaderSize;               // Of the tensors so far.
};

/// The `tensor_count` of a file of `tensors`.
std::uint64_t count_tensors(std::span<const NamedTensor> tensors);

/// Writes each of `tensors`, and finishes.
Status write_all(Result<FileWriter> writer, std::span<const NamedTensor> tensors);

}  // namespace hurray::io
