// The little that the checks need of a device. Each driver is loaded at run time and declared in
// its own file, so the host builds with no toolkit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "../system/system.hpp"

namespace hurray::host::handoff {

/// A call of a driver has failed.
class DriverError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One device. Nothing that it makes is ever freed: a testee may still hold it, and freeing can
/// wait for the whole device. A failure throws DriverError.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual std::uint8_t device_tag() const = 0;

  /// In order, and ordered with no other stream.
  virtual void* create_stream() = 0;

  /// On a page, if it has an address.
  virtual void* allocate(std::size_t size) = 0;

  // These give work to a stream, and need not wait for it.
  virtual void write(void* stream, std::span<const std::uint8_t> bytes, void* memory) = 0;
  virtual void read(void* stream, void* memory, std::span<std::uint8_t> bytes) = 0;
  virtual void copy(void* stream, void* source, void* target, std::size_t size) = 0;
  virtual void wait(void* stream, void* event) = 0;

  /// An event that follows the stream's work so far.
  virtual void* record(void* stream) = 0;
  virtual bool is_done(void* event) = 0;

  /// Holds the stream's later work back, until any thread calls the result.
  virtual std::function<void()> hold(void* stream) = 0;
};

std::unique_ptr<Driver> open_opencl();
std::unique_ptr<Driver> open_cuda();

/// A driver's library. The types of a call's arguments must be those of the function.
class DriverLibrary {
 public:
  explicit DriverLibrary(const char* name) {
    std::string why;
    library_ = os::load_library(name, why);
    if (library_ == nullptr) throw DriverError(std::string(name) + " cannot be loaded");
  }

  template <typename Result = std::int32_t, typename... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = os::find_symbol(library_, name);
    if (function == nullptr) throw DriverError(std::string("the driver lacks ") + name);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  /// For a function that returns a status.
  void must(const char* name, auto... arguments) const { check(name, call(name, arguments...)); }

  static void check(const char* name, std::int32_t status) {
    if (status != 0) throw DriverError(std::string(name) + " gave " + std::to_string(status));
  }

 private:
  void* library_;
};

}  // namespace hurray::host::handoff
