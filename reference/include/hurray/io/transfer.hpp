// Where the bytes of streams and files come from and go to. Any callable will do; an exception
// that it throws passes through the reader or writer, which fails from then on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "hurray/core/bytes.hpp"
#include "hurray/core/result.hpp"
#include "hurray/tensor/buffer.hpp"

namespace hurray {

/// Fills the start of `target`, which is not empty, and gives the count: at least 1, or 0 at the
/// end of the input. It waits for the first byte only.
using ByteSource = std::function<Result<std::size_t>(MutableByteSpan target)>;

/// Writes all of every part, in order. No part is empty, and none is valid after the call.
using ByteSink = std::function<Status(std::span<const ByteSpan> parts)>;

/// Reads a file, pipe or socket that the caller keeps open. It retries after a signal, and waits
/// on a descriptor that does not block; a socket's own timeout is an error.
ByteSource fd_source(int fd);

/// Opens `path`, or for "-" takes standard input. A file that changes in place gives an error. It
/// is closed with the source's last copy.
Result<ByteSource> path_source(const std::string& path);

/// Reads `bytes`, which the caller keeps alive.
ByteSource memory_source(ByteSpan bytes);

/// Gathered writes to a file, pipe or socket that the caller keeps open, with fd_source()'s
/// patience. A closed pipe is an Io error: no SIGPIPE is delivered and no handler is changed.
ByteSink fd_sink(int fd);

/// Appends to `output`, which the caller keeps alive.
ByteSink memory_sink(Bytes& output);

/// Bytes that can be read in any order, and from several threads. Copies share them.
class RandomAccess {
 public:
  /// Fills all of `target`, which is not empty, with the bytes at `offset`.
  using ReadAt = std::function<Status(std::uint64_t offset, MutableByteSpan target)>;

  /// Bytes in host memory, which are shared and not copied.
  explicit RandomAccess(Buffer memory);
  /// `size` bytes that `read_at` fetches on demand. It may be called from several threads at once.
  RandomAccess(std::uint64_t size, ReadAt read_at);

  /// In bytes. It is fixed when the object is made.
  std::uint64_t size() const { return size_; }

  /// Whether read() can give views.
  bool is_in_memory() const { return !read_at_; }

  /// A view, if the bytes are in memory at an address that has `alignment`; otherwise a copy that
  /// has it.
  Result<Buffer> read(std::uint64_t offset, std::uint64_t size, std::uint32_t alignment = 1) const;

  /// `size` of these bytes from `offset`, which must lie inside. Nothing is read.
  Result<RandomAccess> part(std::uint64_t offset, std::uint64_t size) const;

  /// All the bytes, from the first to the last.
  ByteSource source() const;

 private:
  Status check_inside(std::uint64_t offset, std::uint64_t size) const;
  Status fill(std::uint64_t offset, MutableByteSpan target) const;

  std::uint64_t size_;
  Buffer memory_;
  ReadAt read_at_;
};

}  // namespace hurray
