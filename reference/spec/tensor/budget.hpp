// A caller's limits, spent before each allocation and each pass over the elements.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hurray/tensor/view.hpp"

namespace hurray {

class Budget {
 public:
  /// The limit is never more than the address space, so what is spent fits a size_t.
  explicit Budget(const ViewOptions& options)
      : limit_(std::min<std::uint64_t>(options.memory_limit, PTRDIFF_MAX)),
        work_limit_(options.work_limit) {}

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

  /// Spends for visits to `elements` that have no storage of their own.
  Status work(std::uint64_t elements) {
    HURRAY_REQUIRE(elements <= work_limit_ - worked_, "limits.resource"_clause, LimitExceeded,
                   "the number of elements to visit beyond those stored",
                   cat("at most the work limit of ", work_limit_),
                   cat("at least ", elements + worked_));
    worked_ += elements;
    return {};
  }

  std::uint64_t left() const { return limit_ - spent_; }

 private:
  std::uint64_t limit_;
  std::uint64_t spent_ = 0;
  std::uint64_t work_limit_;
  std::uint64_t worked_ = 0;
};

}  // namespace hurray
