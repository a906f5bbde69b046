// What the library and its worker say to each other. Both come from one build, so a message is a
// struct. The library sends a Job, and a sender then gets one byte for each piece in its ring.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace hurray::net::ucx {

/// The worker's descriptors: a socket of packets, and the file that holds its region or its ring.
inline constexpr int kControlFd = 3;
inline constexpr int kMemoryFd = 4;

/// A sender never sees the tensor's own memory. Piece `n` is copied to slot `n % kRingSlots`.
inline constexpr std::size_t kPieceSize = std::size_t{1} << 20;
inline constexpr std::size_t kRingSlots = 4;
inline constexpr std::size_t kRingSize = kRingSlots * kPieceSize;

struct Blob {
  std::size_t size = 0;
  std::array<std::uint8_t, 2048> bytes = {};
};

/// All that UCX needs to write to a region.
struct Target {
  std::uint64_t address = 0;
  Blob packed_key = {};
  Blob worker_address = {};
};

struct Job {
  /// A probe only shows that UCX can be loaded, and that the worker can be confined.
  enum class Role : std::uint8_t { Probe, Receiver, Sender };

  Role role = Role::Probe;
  pid_t parent = 0;
  std::uint64_t length = 0;
  Blob local_ip = {};
  Blob peer_ip = {};

  /// For a sender.
  std::array<std::uint8_t, 16> token = {};
  Target target = {};
};

struct Report {
  enum class Kind : std::uint8_t {
    Failed,  ///< With `reason`.
    Ready,   ///< A receiver's comes with `target`.
    Moved,   ///< A receiver has had requests, or a sender has no more use for its oldest piece.
    Done,    ///< A sender's every byte is in the region.
  };

  Kind kind = Kind::Failed;
  Target target = {};
  std::array<char, 256> reason = {};
};

}  // namespace hurray::net::ucx
