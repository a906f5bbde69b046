// Reading and writing a descriptor that may be a file, a pipe or a console. The calls go to the
// system's handle, past the C runtime, so a descriptor in text mode changes no byte.
#include "hurray/io/transfer.hpp"

#include <algorithm>
#include <future>

#include "hurray/core/stop.hpp"
#include "os/windows/calls.hpp"
#include "stream/common.hpp"

namespace hurray {
namespace {

struct Moved {
  DWORD count = 0;
  DWORD error = ERROR_SUCCESS;
};

class Channel {
 public:
  explicit Channel(int fd) : handle_(os::handle_of(fd)), can_block_(!os::is_on_disk(handle_)) {}

  Result<std::size_t> read(MutableByteSpan target) const {
    while (true) {
      HURRAY_ASSIGN(const Moved moved, transfer([&](DWORD* count) {
                      return ReadFile(handle_, target.data(), step(target.size()), count, nullptr);
                    }));
      if (moved.error == ERROR_BROKEN_PIPE || moved.error == ERROR_HANDLE_EOF) return 0;
      if (moved.count > 0) return moved.count;
      if (moved.error != ERROR_SUCCESS) return os::system_error("read", moved.error);
      // From a pipe that is still open, this was no end: its peer wrote nothing.
      if (!PeekNamedPipe(handle_, nullptr, 0, nullptr, nullptr, nullptr)) return 0;
    }
  }

  Status write(ByteSpan part) const {
    while (!part.empty()) {
      HURRAY_ASSIGN(const Moved moved, transfer([&](DWORD* count) {
                      return WriteFile(handle_, part.data(), step(part.size()), count, nullptr);
                    }));
      if (moved.error != ERROR_SUCCESS) return os::system_error("write", moved.error);
      if (moved.count == 0) Sleep(1);  // A pipe that does not block is full.
      part = part.subspan(moved.count);
    }
    return {};
  }

 private:
  static DWORD step(std::size_t size) { return static_cast<DWORD>(std::min(size, io::kStepSize)); }

  Result<Moved> transfer(FunctionRef<BOOL(DWORD*)> call) const {
    const auto make_call = [call] {
      Moved moved;
      if (!call(&moved.count)) moved.error = GetLastError();
      return moved;
    };
    HURRAY_ASSIGN(const Moved moved,
                  can_block_&& has_stop_scope() ? until_stopped(make_call) : make_call());
    HURRAY_TRY(poll_stop(moved.count / 64 + 1));
    return moved;
  }

  // Nothing can wait for a pipe to be ready, so the call blocks on another thread, and is cancelled
  // from this one. A call that has not begun is missed, hence the repetition.
  Result<Moved> until_stopped(FunctionRef<Moved()> call) const {
    using namespace std::chrono_literals;
    std::future<Moved> moved = std::async(std::launch::async, call);
    Status status;
    while (moved.wait_for(status ? 100ms : 1ms) != std::future_status::ready) {
      status = check_stop();
      if (!status) CancelIoEx(handle_, nullptr);
    }
    HURRAY_TRY(status);
    return moved.get();
  }

  HANDLE handle_;
  bool can_block_;
};

}  // namespace

ByteSource fd_source(int fd) {
  return [channel = Channel(fd)](MutableByteSpan target) { return channel.read(target); };
}

ByteSink fd_sink(int fd) {
  return [channel = Channel(fd)](std::span<const ByteSpan> parts) -> Status {
    for (const ByteSpan part : parts) HURRAY_TRY(channel.write(part));
    return {};
  };
}

}  // namespace hurray
