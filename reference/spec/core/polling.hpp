// poll_stop(), for loops whose steps cost less than it does.
#pragma once

#include <algorithm>

#include "core/copy.hpp"
#include "hurray/core/stop.hpp"

namespace hurray {

/// To be called at each `step` of a loop that counts upwards.
inline Status poll_stop_at(std::uint64_t step) {
  constexpr std::uint64_t kPeriod = 1024;
  return step % kPeriod == kPeriod - 1 ? poll_stop(kPeriod) : Status{};
}

/// Hands what may be gigabytes to `take` a piece at a time, until it is told to stop.
template <typename Take>
Status in_pieces(ByteSpan bytes, Take take) {
  constexpr std::size_t kPiece = std::size_t{64} << 20;
  for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
    const ByteSpan piece = bytes.subspan(at, std::min(kPiece, bytes.size() - at));
    HURRAY_TRY(poll_stop(piece.size() / 64));
    take(piece);
  }
  return {};
}

/// copy_bytes(), for what may be gigabytes.
inline Status copy_until_stopped(ByteSpan from, std::uint8_t* to) {
  return in_pieces(from,
                   [&](ByteSpan piece) { copy_bytes(piece, to + (piece.data() - from.data())); });
}

}  // namespace hurray
