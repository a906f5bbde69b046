#include "harness.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

namespace hurray::device::test {
namespace {

constexpr int kSkippedStatus = 77;

struct Check {
  const char* name;
  void (*on_device)(const Context&);
  void (*on_host)();
};

std::vector<Check>& checks() {
  static std::vector<Check> all;
  return all;
}

int run_checks(const char* target, const std::optional<Context>& context, std::string_view filter) {
  int passed = 0;
  int failed = 0;
  int skipped = 0;
  for (const Check& check : checks()) {
    if ((check.on_device != nullptr) != context.has_value()) continue;
    if (!std::string_view(check.name).starts_with(filter)) continue;
    try {
      context ? check.on_device(*context) : check.on_host();
      std::printf("passed   %s\n", check.name);
      ++passed;
    } catch (const Failed& failure) {
      std::printf("FAILED   %s: %s\n", check.name, failure.why.c_str());
      ++failed;
    } catch (const Skipped& skip) {
      std::printf("skipped  %s: %s\n", check.name, skip.why.c_str());
      ++skipped;
    }
    std::fflush(stdout);
  }
  std::printf("%s (%s): %d passed, %d failed, %d skipped\n", target,
              context ? context->name().c_str() : "no device", passed, failed, skipped);
  return failed == 0 && passed > 0 ? 0 : 1;
}

int run(std::vector<std::string> arguments) {
  serialized = std::erase(arguments, "--serialized") != 0;
  const bool is_consumer = std::erase(arguments, "--consumer") != 0;
  const std::string target = arguments.empty() ? "" : arguments[0];
  const std::string filter = arguments.size() > 1 ? arguments[1] : "";
  if (target == "host") return run_checks("host", std::nullopt, filter);
  if (target != "cuda" && target != "opencl") {
    std::puts("usage: device_checks cuda|opencl|host [--serialized] [START_OF_NAME]");
    return 2;
  }
  // With few hardware queues, CUDA can put two streams in one, where a gate would hold both.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  const Device kind = target == "cuda" ? Device::Cuda : Device::OpenCl;
  if (const Result<int> count = device_count(kind); !count) {
    std::printf("skipped: %s\n", count.error().message().c_str());
    return kSkippedStatus;
  }
  const Context context = must(Context::open(kind));
  return is_consumer ? run_consumer(context, 0) : run_checks(target.c_str(), context, filter);
}

}  // namespace

bool add_check(const char* name, void (*on_device)(const Context&), void (*on_host)()) {
  checks().push_back({name, on_device, on_host});
  return true;
}

void fail(const Text& why, Where where) {
  const std::string_view file = where.file_name();
  throw Failed{cat(file.substr(file.rfind('/') + 1), ":", where.line(), ": ", why)};
}

void must(const Status& status, Where where) {
  if (!status) fail(status.error().to_string(), where);
}

Buffer random_bytes(std::size_t size, std::uint32_t seed) {
  Buffer buffer = must(Buffer::allocate_uninitialized(size));
  std::uint8_t* bytes = buffer.writable_bytes().data();
  std::mt19937_64 random(seed);
  for (std::size_t at = 0; at < size; at += 8) {
    const std::uint64_t word = random();
    std::memcpy(bytes + at, &word, size - at < 8 ? size - at : 8);
  }
  return buffer;
}

Tensor random_tensor(std::size_t size, std::uint32_t seed) {
  return must(make_tensor(ElementType::UInt8, {size}, random_bytes(size, seed)));
}

bool same_bytes(const Buffer& a, const Buffer& b) {
  return a.is_host() && b.is_host() && a.size() == b.size() &&
         (a.size() == 0 || std::memcmp(a.address(), b.address(), a.size()) == 0);
}

bool holds(const Tensor& on_device, const Tensor& expected) {
  if (on_device.buffers.empty()) {
    return expected.buffers.empty() &&
           std::ranges::equal(on_device.members, expected.members, holds);
  }
  const Stream stream = must(must(Context::of(on_device.buffers[0])).create_stream());
  return std::ranges::equal(must(download(stream, on_device)).buffers, expected.buffers,
                            same_bytes);
}

std::vector<MemoryClass> classes_of(const Context& context) {
  std::vector<MemoryClass> classes = {MemoryClass::Standard, MemoryClass::HostPinned};
  if (context.supports(MemoryClass::Unified)) classes.push_back(MemoryClass::Unified);
  return classes;
}

}  // namespace hurray::device::test

int main(int count, char** arguments) {
  try {
    return hurray::device::test::run({arguments + 1, arguments + count});
  } catch (const hurray::device::test::Failed& failure) {
    std::printf("FAILED   %s\n", failure.why.c_str());
    return 1;
  }
}
