// Buffers that an adapter has given to the host.
#pragma once

#include <hurray_adapter.h>

#include <span>
#include <vector>

#include "../message.hpp"

namespace hurray::host::handoff {

using Loans = std::span<const HurrayLoan>;

/// Calls the release callbacks of the events and the buffers, on the request's `threads`.
void release(Loans loans, const Request& request);

/// Ends the check as a crash unless there are `count` of them: the rest would go unobserved.
void require_count(Loans loans, std::size_t count);

/// Puts the four counts of alignments.
void report_alignment(Loans loans, Reply& reply);

/// Buffers in host memory, with the bytes that each had when it was given.
class GivenMemory {
 public:
  void add(const HurrayLoan& loan);

  Loans loans() const { return loans_; }

  bool has_changed(std::size_t i) const;

  /// Reports on them as rounds of `count` buffers each.
  void report(std::size_t count, Reply& reply) const;

 private:
  std::vector<HurrayLoan> loans_;
  std::vector<std::vector<std::uint8_t>> contents_;
};

}  // namespace hurray::host::handoff
