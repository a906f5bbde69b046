#include "stream/read_ahead.hpp"

#include <algorithm>

#include "core/polling.hpp"
#include "hurray/io/file_format.hpp"
#include "stream/common.hpp"

namespace hurray::io {

Status check_input_size(std::uint64_t size, std::uint64_t limit) {
  HURRAY_REQUIRE(size <= limit, "limits.resource"_clause, LimitExceeded,
                 "the input that must be held in memory", cat("at most ", limit, " bytes"),
                 "longer");
  return {};
}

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

Result<Buffer> ReadAhead::read_to_end(ByteSpan start, std::uint64_t limit) {
  Buffer all = Buffer::borrow(start);
  while (true) {
    const std::size_t size = all.size();
    HURRAY_TRY(check_input_size(size, limit));
    if (ended_ && all.is_writable()) return all;
    // One byte past the limit is enough to see that it has been passed.
    const std::uint64_t doubled = std::max(std::uint64_t{size} * 2, std::uint64_t{64} << 10);
    HURRAY_ASSIGN(const Buffer room,
                  Buffer::allocate_uninitialized(std::min(doubled, limit) + 1, kMinFileAlignment));
    HURRAY_TRY(copy_until_stopped(all.bytes(), room.writable_bytes().data()));
    all = {};
    HURRAY_ASSIGN(const std::size_t count, fill(room.writable_bytes().subspan(size)));
    all = *room.slice(0, size + count);
  }
}

}  // namespace hurray::io
