// Handing tensors to another process with no copy (docs/network.md). A segment holds a file image,
// and its file descriptor travels over a Unix socket. Linux only: elsewhere, Unsupported.
#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "hurray/io/file_reader.hpp"

namespace hurray {

namespace os {
class Fd;
}

/// How long each step of a handover waits for the other process, unless the caller says otherwise.
inline constexpr std::chrono::milliseconds kHandoverTimeout = std::chrono::seconds(60);

/// One consumer's hold on a segment.
class SegmentLoan {
 public:
  /// Returns once the consumer has dropped its last buffer of the segment, or has died. The
  /// producer may then write to it again. TimedOut if that has not happened.
  Status wait(std::chrono::milliseconds timeout = kHandoverTimeout) const;

 private:
  friend class SharedSegment;
  explicit SegmentLoan(std::shared_ptr<os::Fd> signal) : signal_(std::move(signal)) {}

  std::shared_ptr<os::Fd> signal_;
};

/// The producer's side. A segment has no name, so the system frees it with its last user, however
/// that ends. It is sealed: nobody can shrink it or grow it.
class SharedSegment {
 public:
  /// Lays out `tensors`. One that has buffers is copied in. One that has only a descriptor is
  /// allocated, filled with zeros and in time independent of its size, to be written in place.
  static Result<SharedSegment> create(std::span<const NamedTensor> tensors,
                                      const DescriptorOptions& options = {});

  /// The tensors, with writable, page-aligned buffers inside the segment.
  const FileReader& contents() const { return contents_; }

  /// Hands the segment to the peer of a connected Unix socket. Consumers see later writes, so write
  /// nothing until every loan has ended.
  Result<SegmentLoan> send(int socket, std::chrono::milliseconds timeout = kHandoverTimeout) const;

 private:
  SharedSegment(std::shared_ptr<os::Fd> memory, FileReader contents)
      : memory_(std::move(memory)), contents_(std::move(contents)) {}

  std::shared_ptr<os::Fd> memory_;
  FileReader contents_;
};

/// The consumer's side: maps the next segment from `socket`, read-only and in time independent of
/// its size. Refuses one that could still shrink. The loan ends with the last of the reader and its
/// tensors.
Result<FileReader> receive_segment(int socket, std::chrono::milliseconds timeout = kHandoverTimeout,
                                   const ReadOptions& options = {});

}  // namespace hurray
