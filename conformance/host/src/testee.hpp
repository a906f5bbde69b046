#pragma once

#include <memory>
#include <string>

#include "message.hpp"

namespace hurray::host {

/// Something that answers operations. Each function here may throw a Refusal.
class Testee {
 public:
  virtual ~Testee() = default;

  /// The values of the reply to `hello`, other than `protocol`.
  virtual Values hello() const = 0;

  virtual Reply answer(const Request& request) = 0;
};

/// A library that exports hurray_adapter().
std::unique_ptr<Testee> load_adapter(const std::string& path);

/// A library that exports Hurray's standard C ABI.
std::unique_ptr<Testee> load_library(const std::string& path);

}  // namespace hurray::host
