#pragma once

#include <atomic>
#include <memory>

#include "hurray/core/result.hpp"
#include "hurray/core/text.hpp"

namespace hurray::net::ucx {

/// Counts something of which the system has only so many, for the whole process.
class Quota {
 public:
  /// Its one is given back with the last copy.
  using Share = std::shared_ptr<void>;

  constexpr Quota(const char* things, int most) : things_(things), most_(most) {}

  Result<Share> take() {
    const int number = ++taken_;
    Share share(this, [](Quota* quota) { --quota->taken_; });
    if (number <= most_) return share;
    return Error(ErrorKind::LimitExceeded, cat("this process has its ", most_, " ", things_));
  }

 private:
  const char* things_;
  int most_;
  std::atomic<int> taken_ = 0;
};

}  // namespace hurray::net::ucx
