#pragma once

#include <utility>

#include "os/system.hpp"

namespace hurray::os {

/// A pipe or a device, which has nothing to replace.
class Direct final : public Replacement {
 public:
  explicit Direct(Fd file) : file_(std::move(file)), write_(fd_sink(file_.get())) {}

  int fd() const override { return file_.get(); }
  Status append(std::span<const ByteSpan> parts) override { return write_(parts); }
  Status sync() override { return {}; }
  Status commit() override { return {}; }

 private:
  Fd file_;
  ByteSink write_;
};

}  // namespace hurray::os
