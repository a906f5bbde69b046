// Reading files: by name through the index, or front to back from a pipe. Both readers validate
// tensors to the Parse depth.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/io/file_format.hpp"
#include "hurray/io/kv.hpp"
#include "hurray/io/options.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray {

/// Opening reads the header, the trailer and the index. A fault in a tensor or in the KV section
/// shows when that part is read, and leaves the others readable.
///
/// Copies share the open file, and any number of threads may use one. Tensors outlive it. A
/// `position` is an entry's place in entries().
class FileReader {
 public:
  /// Reads each tensor when it is asked for, unless `options.access` says to map the file. Every
  /// error, now or later, names `path`. A pipe is read to its end first; "-" is no special name
  /// here.
  static Result<FileReader> open(const std::string& path, const ReadOptions& options = {});

  /// A whole file in host memory. A buffer is a view that shares the file's owner where its address
  /// is aligned, and otherwise a copy.
  static Result<FileReader> open(Buffer file, const ReadOptions& options = {});

  /// A file anywhere else. Every error starts with `name`, if there is one.
  static Result<FileReader> open(RandomAccess file, const ReadOptions& options = {},
                                 std::string_view name = {});

  /// @{
  /// As it was read and checked when the file was opened.
  const FileHeader& header() const;
  const FileTrailer& trailer() const;
  /// @}

  /// The index, in its own order: an entry for each tensor, heads and members alike.
  std::span<const IndexEntry> entries() const;

  /// Every position, by ascending `descriptor_offset`: a head comes just before its members.
  std::span<const std::size_t> write_order() const;

  /// The position of `name`, by binary search.
  std::optional<std::size_t> find(std::string_view name) const;

  /// As find(), with a NotFound error if there is none.
  Result<std::size_t> position_of(std::string_view name) const;

  /// What this reader's errors about an entry start with: the file's name and the tensor's.
  std::string label(std::size_t position) const;

  /// The tensor called `name`; for a head, with all its members. NotFound if there is none.
  Result<Tensor> read(std::string_view name) const;

  /// As read(), by position and with the names.
  Result<NamedTensor> read_named(std::size_t position) const;

  /// Every tensor that is no member of another, in write order. Small neighbours share a read.
  Result<std::vector<NamedTensor>> read_all() const;

  /// The one tensor that is no member of another, whatever its name. Fails unless there is just
  /// one.
  Result<Tensor> read_single() const;

  /// One entry alone: a head comes without members, and no rule of composites is checked.
  Result<Tensor> read_entry(std::size_t position) const;

  /// An entry's descriptor. Reads no data.
  Result<Descriptor> descriptor(std::size_t position) const;

  /// An entry's buffers, to be read in any order. Reads no data. They outlive the reader.
  Result<std::vector<RandomAccess>> buffers(std::size_t position) const;

  /// `size` bytes at `offset` in one of an entry's buffers, and no others.
  Result<Buffer> read_part(std::size_t position, std::size_t buffer, std::uint64_t offset,
                           std::uint64_t size) const;

  /// The positions of the tensors that are no members, in write order. Reads every descriptor.
  Result<std::vector<std::size_t>> top_level() const;

  /// The names of top_level().
  Result<std::vector<std::string>> names() const;

  /// Reads the KV section. Empty if there is none.
  Result<KvList> kv() const;

 private:
  struct State;
  explicit FileReader(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

/// Reads a file that cannot be sought, holding one top-level tensor at a time (ruling
/// file-sequential). Names come last in a file, so they are known only after the last tensor.
class SequentialFileReader {
 public:
  /// Reads the header.
  static Result<SequentialFileReader> open(ByteSource source, const ReadOptions& options = {});

  SequentialFileReader(SequentialFileReader&&) noexcept;
  SequentialFileReader& operator=(SequentialFileReader&&) noexcept;
  ~SequentialFileReader();

  /// As open() read and checked it.
  const FileHeader& header() const;

  /// The next top-level tensor, or nothing once the footer has been read and agrees with the
  /// tensors. After an error, gives that error again.
  Result<std::optional<Tensor>> next();

  /// Once next() has given nothing: every tensor's name, heads and members alike, in write order.
  const std::vector<std::string>& names() const;

  /// Once next() has given nothing: the KV section.
  const KvList& kv() const;

 private:
  struct State;
  explicit SequentialFileReader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace hurray
