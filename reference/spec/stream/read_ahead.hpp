// Serves small reads from one large one. Large reads go straight to their target.
#pragma once

#include <cstdint>
#include <utility>

#include "hurray/io/transfer.hpp"

namespace hurray::io {

/// For an input that nobody else reads.
inline constexpr std::size_t kReadAheadSize = std::size_t{64} << 10;

/// Fails for an input of `size` bytes that is to be held in memory, if that is above `limit`.
Status check_input_size(std::uint64_t size, std::uint64_t limit);

class ReadAhead {
 public:
  ReadAhead(ByteSource source, std::size_t size) : source_(std::move(source)), block_(size) {}

  /// As a ByteSource.
  Result<std::size_t> read(MutableByteSpan target);

  /// Gives the number of bytes read, which is short only at the end of the input.
  Result<std::size_t> fill(MutableByteSpan target);

  /// `start`, which has been read already, and all that is left, in page-aligned memory.
  Result<Buffer> read_to_end(ByteSpan start, std::uint64_t limit);

  /// The bytes handed out so far.
  std::uint64_t offset() const { return offset_; }

 private:
  Result<std::size_t> ask(MutableByteSpan target);

  ByteSource source_;
  Bytes block_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t offset_ = 0;
  bool ended_ = false;
};

}  // namespace hurray::io
