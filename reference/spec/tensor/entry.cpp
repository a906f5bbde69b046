#include "tensor/entry.hpp"

#include <functional>

#include "core/polling.hpp"

namespace hurray {

std::string name(CodePath path) {
  switch (path) {
    case CodePath::Fastest: return "fastest";
    case CodePath::Plain: return "plain";
    case CodePath::Sse4: return "SSE4";
    case CodePath::Avx2: return "AVX2";
    case CodePath::Neon: return "NEON";
  }
  return "unknown";
}

Status require_portable(CodePath path) {
  HURRAY_EXPECT(path == CodePath::Fastest || path == CodePath::Plain, Unsupported, "the code path",
                "one that this build and this processor have", name(path));
  return {};
}

bool overlap(ByteSpan x, ByteSpan y) {
  const std::less<> before;
  return !x.empty() && !y.empty() && before(x.data(), y.data() + y.size()) &&
         before(y.data(), x.data() + x.size());
}

namespace {

Status check_destination(std::span<const Buffer> buffers) {
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    HURRAY_EXPECT(buffers[i].is_writable(), InvalidArgument, indexed("buffers", i),
                  "host memory that may be written",
                  buffers[i].is_host() ? "read-only" : "on a device");
    for (std::size_t j = 0; j < i; ++j) {
      HURRAY_EXPECT(!overlap(buffers[i].bytes(), buffers[j].bytes()), InvalidArgument,
                    indexed("buffers", i), "memory of its own",
                    cat("overlapping ", indexed("buffers", j)));
    }
  }
  return {};
}

Status settle_in(std::span<const Buffer> buffers, Tensor& result) {
  HURRAY_EXPECT(!std::holds_alternative<Composite>(result.descriptor.layout), Unsupported,
                "the target layout", "one with buffers of its own", "a composite");
  HURRAY_EXPECT(buffers.size() == result.buffers.size(), BufferMismatch, "the number of buffers",
                result.buffers.size(), buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const ByteSpan made = result.buffers[i].bytes();
    HURRAY_EXPECT(buffers[i].size() >= made.size(), BufferTooSmall,
                  cat("the size of ", indexed("buffers", i)), cat("at least ", made.size()),
                  buffers[i].size());
    if (made.data() != buffers[i].address()) {
      HURRAY_TRY(copy_until_stopped(made, buffers[i].writable_bytes().data()));
    }
    // The result's handles promise an alignment, which the caller's memory may lack.
    const bool is_aligned = made.empty() || buffers[i].alignment() >= kMinAlignment;
    HURRAY_ASSIGN(result.buffers[i],
                  is_aligned ? buffers[i].slice(0, made.size()) : Buffer::copy_of(made));
  }
  return {};
}

}  // namespace

// With one return, the tensor is never moved.
Result<Tensor> make_in(std::span<const Buffer> buffers, FunctionRef<Result<Tensor>()> make) {
  const Status usable = check_destination(buffers);
  Result<Tensor> result = usable ? make() : usable.error();
  if (const Status settled = result ? settle_in(buffers, *result) : Status{}; !settled) {
    result = settled.error();
  }
  return result;
}

}  // namespace hurray
