// The tensors of an open file: where each lies, and whether it may (file-format.md, Tensor Region).
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "io/footer.hpp"

namespace hurray::io {

/// Where a tensor's buffers start, by ruling file-padding, and where the last one ends.
struct Placement {
  SmallVector<std::uint64_t, 19> offsets;
  std::uint64_t end = 0;
};

/// Bytes of a remote file that were fetched ahead of need. Each read has a window of its own.
struct Window {
  std::uint64_t offset = 0;
  Buffer bytes;
};

/// Safe to use from many threads. A `position` is an entry's place in the index.
class TensorRegion {
 public:
  TensorRegion(Storage storage, const FileHeader& header, Footer footer, ReadOptions options)
      : storage_(std::move(storage)),
        header_(header),
        footer_(std::move(footer)),
        options_(std::move(options)) {}

  const Storage& storage() const { return storage_; }
  const FileHeader& header() const { return header_; }
  const Footer& footer() const { return footer_; }
  const ReadOptions& options() const { return options_; }

  std::size_t size() const { return footer_.size(); }
  IndexEntry entry(std::size_t position) const { return footer_.entry(position); }

  /// Every entry. Listed on first use.
  std::span<const IndexEntry> entries() const;

  /// The positions in write order. Sorted on first use, so that opening does not pay for it.
  std::span<const std::size_t> order() const;

  /// The first position in write order, and the one that follows `position`; size() if none does.
  std::size_t first() const { return size() > 0 ? order()[0] : 0; }
  std::size_t after(std::size_t position) const;

  /// In a remote file, makes `window` hold the tensor at `position`, and with `ahead`, as many of
  /// those that follow as make one large read.
  Status prefetch(std::size_t position, bool ahead, Window& window) const;

  Result<Descriptor> descriptor(const IndexEntry& entry, const Window& window = {}) const;

  /// Checks that the buffers lie inside the file, aligned, and within `data_length`.
  Result<Placement> place(const IndexEntry& entry, const Descriptor& descriptor) const;

  /// The tensor at `position`, without members.
  Result<Tensor> read(std::size_t position, const Window& window) const;

 private:
  Result<Buffer> fetch(std::uint64_t offset, std::uint64_t size, std::uint32_t alignment,
                       const Window& window) const;
  Status check_overlap(std::size_t position, const Placement& placement) const;
  void find_overlaps() const;

  Storage storage_;
  FileHeader header_;
  Footer footer_;
  ReadOptions options_;

  mutable std::once_flag listed_;
  mutable std::vector<IndexEntry> entries_;
  mutable std::once_flag ordered_;
  mutable std::vector<std::size_t> order_;
  mutable std::vector<std::size_t> following_;  // By position.
  mutable std::atomic<unsigned> searches_ = 0;
  mutable std::once_flag searched_;
  mutable std::vector<Status> overlaps_;  // By position.
};

/// `error` as a fault of the tensor that `entry` names.
Error in_tensor(const Error& error, const IndexEntry& entry);

}  // namespace hurray::io
