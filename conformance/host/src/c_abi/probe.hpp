// Memory lent to a library, and a record of how it came back.
#pragma once

#include <cstdint>
#include <functional>
#include <thread>

#include "../pages.hpp"
#include "api.hpp"

namespace hurray::host::c_abi {

/// The arguments of hurray_buffer_from_ptr.
struct BufferSpec {
  std::uint64_t byte_size = 64;
  std::uint32_t alignment = 64;
  std::uint8_t device_tag = 0;
  std::uint8_t sync_mode = 0;
  std::uint8_t memory_class = 0;
  std::size_t page_offset = 0;  ///< Of the first byte.
  bool null_data = false;
  bool null_release = false;

  static BufferSpec of(const Request& request);
};

/// Skips the request unless hurray_buffer_from_ptr has the nine parameters that we would pass.
void require_buffers(const Api& api);

/// Touching a probe's memory is a crash once it has been released, and at all times if it is empty
/// or stands for a GPU's own memory.
class Probe {
 public:
  struct Releases {
    int calls = 0;
    bool same_arguments = true;  ///< Every call had the pointer and the context that went in.
    std::thread::id thread;      ///< Of the last call.
  };

  explicit Probe(const BufferSpec& spec = {});
  ~Probe();
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;

  /// Null if the spec says so.
  void* data() const { return spec_.null_data ? nullptr : pages_.data() + spec_.page_offset; }
  void* context() { return this; }

  /// Calls hurray_buffer_from_ptr.
  Code wrap(const Api& api, Buffer** out);

  /// As wrap(), where a failure is a rejection.
  Buffer* must_wrap(const Api& api);

  Releases releases() const;

  /// Callbacks to give to a library. They follow no pointer that they are given, so that a wrong or
  /// late call is an observation and not a crash of our own making.
  static void release(void* data, void* context);
  static void release_owner(void* data);

  /// Runs inside the first release.
  std::function<void()> during_release;

 private:
  static void record(void* data, void* context, bool has_context);

  BufferSpec spec_;
  Pages pages_;
  Releases releases_;
};

}  // namespace hurray::host::c_abi
