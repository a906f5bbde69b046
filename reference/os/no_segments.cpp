// Only Linux can seal shared memory (posix/segments.cpp).
#include "os/system.hpp"

#ifndef __linux__

namespace hurray::os {
namespace {
Error unsupported() { return {ErrorKind::Unsupported, "sealed shared memory needs Linux"}; }
}  // namespace

Result<Segment> create_segment(std::uint64_t) { return unsupported(); }
Result<Fd> send_segment(int, const Fd&, std::chrono::milliseconds) { return unsupported(); }
Status wait_for_release(const Fd&, std::chrono::milliseconds) { return unsupported(); }
Result<Buffer> receive_segment(int, std::chrono::milliseconds) { return unsupported(); }

}  // namespace hurray::os

#endif
