// The primary context of the first CUDA device, through the driver API.

#include "driver.hpp"

namespace hurray::host::handoff {
namespace {

#ifdef _WIN32
constexpr const char* kCudaDriver = "nvcuda.dll";
#else
constexpr const char* kCudaDriver = "libcuda.so.1";
#endif

class Cuda final : public Driver {
 public:
  Cuda() {
    int device = 0;
    cu_.must("cuInit", 0U);
    cu_.must("cuDeviceGet", &device, 0);
    cu_.must("cuDevicePrimaryCtxRetain", &context_, device);
  }

  std::uint8_t device_tag() const override { return 0x01; }

  void* create_stream() override {
    constexpr unsigned kNonBlocking = 1;
    void* stream = nullptr;
    must("cuStreamCreate", &stream, kNonBlocking);
    return stream;
  }

  void* allocate(std::size_t size) override {
    constexpr std::size_t kPage = 4096;
    std::uint8_t* start = nullptr;
    must("cuMemAlloc_v2", &start, size + kPage);
    return start + (0 - reinterpret_cast<std::uintptr_t>(start)) % kPage;
  }

  // With unified addressing, one function copies in every direction.
  void write(void* stream, std::span<const std::uint8_t> bytes, void* memory) override {
    must("cuMemcpyAsync", memory, bytes.data(), bytes.size(), stream);
  }

  void read(void* stream, void* memory, std::span<std::uint8_t> bytes) override {
    copy(stream, memory, bytes.data(), bytes.size());
  }

  void copy(void* stream, void* source, void* target, std::size_t size) override {
    must("cuMemcpyAsync", target, source, size, stream);
  }

  void wait(void* stream, void* event) override { must("cuStreamWaitEvent", stream, event, 0U); }

  void* record(void* stream) override {
    constexpr unsigned kNoTiming = 2;
    void* event = nullptr;
    must("cuEventCreate", &event, kNoTiming);
    must("cuEventRecord", event, stream);
    return event;
  }

  bool is_done(void* event) override {
    constexpr std::int32_t kNotReady = 600;
    const std::int32_t status = call("cuEventQuery", event);
    if (status != kNotReady) DriverLibrary::check("cuEventQuery", status);
    return status == 0;
  }

  // The stream waits for a word of pinned memory: a host function on a stream may not block.
  std::function<void()> hold(void* stream) override {
    constexpr unsigned kMappedForDevice = 2;
    constexpr unsigned kAtLeast = 0;
    volatile std::uint32_t* word = nullptr;
    must("cuMemHostAlloc", &word, sizeof *word, kMappedForDevice);
    *word = 0;
    must("cuStreamWaitValue32_v2", stream, word, std::uint32_t{1}, kAtLeast);
    return [word] { *word = 1; };
  }

 private:
  // The context is current only during a call, so the testee's own is left as it was.
  template <typename... Arguments>
  std::int32_t call(const char* name, Arguments... arguments) const {
    cu_.must("cuCtxPushCurrent_v2", context_);
    const std::int32_t status = cu_.call(name, arguments...);
    void* popped = nullptr;
    cu_.call("cuCtxPopCurrent_v2", &popped);
    return status;
  }

  template <typename... Arguments>
  void must(const char* name, Arguments... arguments) const {
    DriverLibrary::check(name, call(name, arguments...));
  }

  DriverLibrary cu_{kCudaDriver};
  void* context_ = nullptr;
};

}  // namespace

std::unique_ptr<Driver> open_cuda() { return std::make_unique<Cuda>(); }

}  // namespace hurray::host::handoff
