// A caller's memory limit, spent before each allocation.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hurray/core/checked.hpp"

namespace hurray {

class Budget {
 public:
  /// The limit is never more than the address space, so what is spent fits a size_t.
  explicit Budget(std::uint64_t limit) : limit_(std::min<std::uint64_t>(limit, PTRDIFF_MAX)) {}

  Status spend(Checked bytes) {
    HURRAY_ASSIGN(const std::uint64_t total, (bytes + spent_).size("the memory needed"));
    HURRAY_REQUIRE(total <= limit_, "limits.resource"_clause, LimitExceeded, "the memory needed",
                   cat("at most the limit of ", limit_), cat("at least ", total, " bytes"));
    spent_ = total;
    return {};
  }

  /// Spends for `count` items of `size` bytes, and gives the count.
  Result<std::size_t> spend_on(Checked count, std::size_t size) {
    HURRAY_TRY(spend(count * size));
    return static_cast<std::size_t>(*count.size("the count"));
  }

  std::uint64_t left() const { return limit_ - spent_; }

 private:
  std::uint64_t limit_;
  std::uint64_t spent_ = 0;
};

}  // namespace hurray
