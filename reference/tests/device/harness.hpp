// The device contract, as one suite that takes its back end from the command line. It has a harness
// of its own because a machine with a GPU often has no GoogleTest and no network to fetch it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <source_location>
#include <string>

#include "hurray/device/handoff.hpp"
#include "hurray/device/tensors.hpp"

namespace hurray::device::test {

using Where = std::source_location;

/// These end a check.
struct Failed {
  std::string why;
};
struct Skipped {
  std::string why;
};

/// Where a check runs: on each back end, or on the host's loop over the kernels' threads.
bool add_check(const char* name, void (*on_device)(const Context&), void (*on_host)());

#define DEVICE_TEST(suite, name)                                                            \
  void suite##_##name(const Context& context);                                              \
  const bool suite##_##name##_added = add_check(#suite "." #name, suite##_##name, nullptr); \
  void suite##_##name(const Context& context)

#define HOST_TEST(suite, name)                                                              \
  void suite##_##name();                                                                    \
  const bool suite##_##name##_added = add_check(#suite "." #name, nullptr, suite##_##name); \
  void suite##_##name()

[[noreturn]] void fail(const Text& why, Where where = Where::current());

#define CHECK(...) ((__VA_ARGS__) ? void() : fail(#__VA_ARGS__))

void must(const Status& status, Where where = Where::current());

template <typename T>
T must(Result<T> result, Where where = Where::current()) {
  if (!result) fail(result.error().to_string(), where);
  return std::move(*result);
}

/// Fails unless the result is an error whose text, with its clause, has `words` in it.
void must_fail(const auto& result, std::string_view words, Where where = Where::current()) {
  if (result) fail(cat("it succeeded, expected an error with '", words, "'"), where);
  const std::string text = result.error().to_string();
  if (text.find(words) == std::string::npos) fail(cat(text, ", expected '", words, "'"), where);
}

/// The same bytes for the same arguments.
Buffer random_bytes(std::size_t size, std::uint32_t seed);

/// A uint8 vector of those bytes, in host memory.
Tensor random_tensor(std::size_t size, std::uint32_t seed);

bool same_bytes(const Buffer& a, const Buffer& b);

/// Whether a device's tensor, once downloaded, has the buffers and members of a host's.
bool holds(const Tensor& on_device, const Tensor& expected);

/// The classes that the device can allocate.
std::vector<MemoryClass> classes_of(const Context& context);

/// All the device memory that a process which holds `buffer` can reach through it.
Buffer whole_block(const Context& context, const Buffer& buffer);

/// A slow producer: holds a stream's later work back, through the driver's own calls, until it is
/// opened or `delay` has passed.
class Gate {
 public:
  /// For a check that needs no more than that the work is late.
  static constexpr std::chrono::milliseconds kBriefly{60};

  /// With no delay, it opens by itself only to end a check that would hang.
  explicit Gate(const Stream& stream, std::optional<std::chrono::milliseconds> delay = {});
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  /// Fails if it has opened by itself: something waited on the host that should not have.
  void open(Where where = Where::current());

 private:
  std::promise<void> asked_;
  std::future<bool> timed_out_;
};

/// Set by --serialized, for a tool under which a device may run one thing at a time.
inline bool serialized = false;

/// The other process of the IPC checks.
int run_consumer(const Context& context, int socket);

}  // namespace hurray::device::test
