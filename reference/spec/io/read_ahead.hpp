// Serves small reads from one large one. Large reads go straight to their target.
#pragma once

#include <cstdint>
#include <utility>

#include "hurray/io/transfer.hpp"

namespace hurray::io {

class ReadAhead {
 public:
  ReadAhead(ByteSource source, std::size_t size) : source_(std::move(source)), block_(size) {}

  /// As a ByteSource.
  Result<std::size_t> read(MutableByteSpan target);

  /// Gives the number of bytes read, which is short only at the end of the input.
  Result<std::size_t> fill(MutableByteSpan target);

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
