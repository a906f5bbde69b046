// The checks in which memory passes between the host and an adapter (docs/handoffs.md). Each
// reports what it observed and judges nothing: the expectations are in the vectors.
#pragma once

#include <hurray_adapter.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "../message.hpp"

namespace hurray::host::handoff {

/// What an adapter's call has besides the request's text.
struct Offer {
  std::vector<HurrayLoan> lent = {};
  std::map<std::string, void*, std::less<>> pointers = {};

  /// Runs inside the adapter's call of `give`. Empty if nothing is to be given.
  std::function<void(const HurrayLoan&)> receive = {};
};

/// Puts one request to the adapter.
using Ask = std::function<Reply(const Request&, const Offer&)>;

/// Whether the request is one of these checks, and not for the adapter as it stands.
bool is_check(const Request& request);

Reply run_check(const Ask& ask, const Request& request);

// Each of these gets the adapter's operation in `request`. Its `ask` ends the check with any answer
// but an acceptance, or a rejection that the case allows.
Reply check_consume(const Ask& ask, const Request& request);
Reply check_produce(const Ask& ask, const Request& request);
Reply check_pass_on(const Ask& ask, const Request& request);
Reply check_consume_on_device(const Ask& ask, const Request& request);
Reply check_give_on_device(const Ask& ask, const Request& request);
Reply check_send_segment(const Ask& ask, const Request& request);
Reply check_receive_segment(const Ask& ask, const Request& request);
Reply check_consume_capsule(const Ask& ask, const Request& request);

}  // namespace hurray::host::handoff
