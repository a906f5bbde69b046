// A tensor that the host lends, and a record of how it came back.
#pragma once

#include <hurray_adapter.h>

#include <functional>
#include <string>
#include <vector>

#include "../message.hpp"

namespace hurray::host::handoff {

/// The name of buffer `j` of the first tensor in a tensor list.
std::string data_name(std::size_t j);

/// What is lent is never freed, so a late or wrong release is an observation, and not a crash of
/// our own making.
class LentTensor {
 public:
  /// Runs within a buffer's first release, and says whether it found something amiss.
  using Witness = std::function<bool()>;

  /// The request's tensor. Its witnesses tell whether the bytes have changed.
  static LentTensor in_host_memory(const Request& request);

  /// Lends one more buffer, and sets its callbacks.
  void add(HurrayLoan loan, Witness witness);

  const std::vector<HurrayLoan>& loans() const { return loans_; }

  /// The releases so far, of all the buffers.
  int release_calls() const;

  /// What the witness of buffer `j` said.
  bool was_amiss(std::size_t j) const;

  /// Waits for the releases that are due, and then reports them. True if each came once.
  bool report_releases(Reply& reply) const;

  /// The same, with `changed[j]`.
  bool report_host_memory(Reply& reply) const;

 private:
  std::vector<HurrayLoan> loans_;
};

}  // namespace hurray::host::handoff
