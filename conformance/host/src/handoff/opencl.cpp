// The first OpenCL device, through calls of version 1.2.

#include <array>
#include <vector>

#include "driver.hpp"

namespace hurray::host::handoff {
namespace {

#if defined(_WIN32)
constexpr const char* kOpenClLoader = "OpenCL.dll";
#elif defined(__APPLE__)
constexpr const char* kOpenClLoader = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
constexpr const char* kOpenClLoader = "libOpenCL.so.1";
#endif

class OpenCl final : public Driver {
 public:
  OpenCl() : device_(first_device()) {
    context_ = create("clCreateContext", nullptr, 1U, &device_, nullptr, nullptr);
  }

  std::uint8_t device_tag() const override { return 0x08; }

  void* create_stream() override {
    return create("clCreateCommandQueue", context_, device_, std::uint64_t{0});
  }

  void* allocate(std::size_t size) override {
    constexpr std::uint64_t kReadWrite = 1;
    return create("clCreateBuffer", context_, kReadWrite, size, nullptr);
  }

  void write(void* stream, std::span<const std::uint8_t> bytes, void* memory) override {
    enqueue("clEnqueueWriteBuffer", stream, memory, kBlocking, kStart, bytes.size(), bytes.data());
  }

  void read(void* stream, void* memory, std::span<std::uint8_t> bytes) override {
    enqueue("clEnqueueReadBuffer", stream, memory, kBlocking, kStart, bytes.size(), bytes.data());
  }

  void copy(void* stream, void* source, void* target, std::size_t size) override {
    enqueue("clEnqueueCopyBuffer", stream, source, target, kStart, kStart, size);
  }

  void wait(void* stream, void* event) override {
    cl_.must("clEnqueueBarrierWithWaitList", stream, 1U, &event, nullptr);
  }

  void* record(void* stream) override {
    void* event = nullptr;
    cl_.must("clEnqueueMarkerWithWaitList", stream, 0U, nullptr, &event);
    cl_.must("clFlush", stream);
    return made_.emplace_back(event);
  }

  bool is_done(void* event) override {
    constexpr std::uint32_t kExecutionStatus = 0x11D3;
    std::int32_t state = 0;
    cl_.must("clGetEventInfo", event, kExecutionStatus, sizeof state, &state, nullptr);
    if (state < 0) DriverLibrary::check("a stream's work", state);
    return state == kComplete;
  }

  std::function<void()> hold(void* stream) override {
    void* event = create("clCreateUserEvent", context_);
    wait(stream, event);
    return [this, event] { cl_.call("clSetUserEventStatus", event, kComplete); };
  }

 private:
  static constexpr std::uint32_t kBlocking = 1;
  static constexpr std::size_t kStart = 0;
  static constexpr std::int32_t kComplete = 0;

  void* first_device() const {
    constexpr std::uint64_t kAnyType = 0xFFFFFFFF;
    std::array<void*, 16> platforms{};
    cl_.must("clGetPlatformIDs", std::uint32_t{platforms.size()}, platforms.data(), nullptr);
    for (void* platform : platforms) {
      if (platform == nullptr) break;
      void* device = nullptr;
      if (cl_.call("clGetDeviceIDs", platform, kAnyType, 1U, &device, nullptr) == 0) return device;
    }
    throw DriverError("no platform has one");
  }

  // For a function that gives an object, and its status through a last argument.
  template <typename... Arguments>
  void* create(const char* name, Arguments... arguments) {
    std::int32_t status = 0;
    void* object = cl_.call<void*>(name, arguments..., &status);
    DriverLibrary::check(name, status);
    return made_.emplace_back(object);
  }

  // For a command that waits for no event and gives none.
  template <typename... Arguments>
  void enqueue(const char* name, Arguments... arguments) const {
    cl_.must(name, arguments..., 0U, nullptr, nullptr);
  }

  DriverLibrary cl_{kOpenClLoader};
  void* device_;
  void* context_ = nullptr;
  std::vector<void*> made_;  // So that a leak checker finds only what the testee has lost.
};

}  // namespace

std::unique_ptr<Driver> open_opencl() { return std::make_unique<OpenCl>(); }

}  // namespace hurray::host::handoff
