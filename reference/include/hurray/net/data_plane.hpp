// What a session needs of an RDMA library (interchange.md, RDMA Data Plane). Client and Server
// bring their own; a session that you drive yourself takes any other.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hurray/net/messages.hpp"
#include "hurray/tensor/buffer.hpp"

namespace hurray::net {

/// The sender's side of one transfer. Destroying it ends the write.
class RdmaSource {
 public:
  /// What one call of advance() did.
  struct Advance {
    std::uint64_t bytes = 0;  ///< Those written since the last call.
    bool is_waiting = false;  ///< Nothing more can be done until the library has an event.
    bool is_done = false;     ///< Every byte is in the receiver's memory.
  };

  virtual ~RdmaSource() = default;

  /// The RDMA_REGISTER that offers the transfer.
  virtual RdmaRegister registration() const = 0;

  /// Prepares the write. `destination` has the right length, and is otherwise the peer's word.
  virtual Status start(const RdmaRegister& destination) = 0;

  /// Does a small part of the write, without waiting. Only after start().
  virtual Result<Advance> advance() = 0;
};

/// The receiver's side of one transfer. Destroying it ends the peer's access.
class RdmaDestination {
 public:
  /// What one call of advance() did.
  struct Advance {
    bool has_moved = false;  ///< The write was seen to go on, which renews the receiver's timeout.
    bool is_waiting = true;  ///< Nothing more can be done until the library has an event.
  };

  virtual ~RdmaDestination() = default;

  /// The RDMA_REGISTER that says where to write.
  virtual RdmaRegister registration() const = 0;

  /// Does the receiver's share of the write, if it has one, without waiting. An error ends the
  /// transfer.
  virtual Result<Advance> advance() = 0;

  /// At TENSOR_DATA_END: ends the peer's access, and then gives the region.
  virtual Result<Buffer> close() = 0;
};

/// One connection's use of an RDMA library. After an error from either function, frames are used.
class DataPlane {
 public:
  virtual ~DataPlane() = default;

  /// For writing `buffers` end to end. A composite asks for all its members at once, so this should
  /// take no resources before start().
  virtual Result<std::unique_ptr<RdmaSource>> source(std::vector<Buffer> buffers) = 0;

  /// For the `length` bytes that `source` offers. The region must start on a page and hold only
  /// zeros, so that no earlier tensor shows where a sender has written nothing.
  virtual Result<std::unique_ptr<RdmaDestination>> destination(const RdmaRegister& source) = 0;
};

/// How one connection has used RDMA, in both directions.
struct RdmaReport {
  std::uint64_t bytes = 0;     ///< Those of the writes that were completed.
  std::uint64_t failures = 0;  ///< Writes that were agreed and failed. After one, frames are used.
  Status fallback = {};        ///< The latest reason for using frames although RDMA was wanted.
};

}  // namespace hurray::net
