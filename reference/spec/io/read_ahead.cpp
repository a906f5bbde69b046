#include "io/read_ahead.hpp"

#include <algorithm>

namespace hurray::io {

Result<std::size_t> ReadAhead::ask(MutableByteSpan target) {
  if (ended_) return std::size_t{0};
  HURRAY_ASSIGN(const std::size_t count, source_(target));
  HURRAY_EXPECT(count <= target.size(), Io, "the count that the source gave",
                cat("at most ", target.size()), count);
  ended_ = count == 0;
  return count;
}

Result<std::size_t> ReadAhead::read(MutableByteSpan target) {
  std::size_t count = 0;
  if (begin_ == end_ && target.size() >= block_.size()) {
    HURRAY_ASSIGN(count, ask(target));
  } else {
    if (begin_ == end_) {
      HURRAY_ASSIGN(end_, ask(block_));
      begin_ = 0;
    }
    count = std::min(target.size(), end_ - begin_);
    std::copy_n(block_.data() + begin_, count, target.begin());
    begin_ += count;
  }
  offset_ += count;
  return count;
}

Result<std::size_t> ReadAhead::fill(MutableByteSpan target) {
  std::size_t filled = 0;
  while (filled < target.size()) {
    HURRAY_ASSIGN(const std::size_t count, read(target.subspan(filled)));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

}  // namespace hurray::io
