// The checks of the operation `c_abi`, which docs/c-abi-checks.md defines. Each reports what it
// observed and judges nothing: the expectations are in the vectors.
#pragma once

#include <future>

#include "../message.hpp"
#include "api.hpp"

namespace hurray::host::c_abi {

/// Runs the check that the request names.
Reply run_check(const Api& api, const Request& request);

Reply check_buffer(const Api& api, const Request& request);
Reply check_handoff(const Api& api, const Request& request);
Reply check_list(const Api& api, const Request& request);
Reply check_list_reentry(const Api& api, const Request& request);
Reply check_context(const Api& api, const Request& request);
Reply check_descriptor(const Api& api, const Request& request);
Reply check_null_argument(const Api& api, const Request& request);
Reply check_repetition(const Api& api, const Request& request);
Reply check_concurrency(const Api& api, const Request& request);
Reply check_symbols(const Api& api, const Request& request);
Reply check_huge_list(const Api& api, const Request& request);
Reply check_after_destroy(const Api& api, const Request& request);

/// Runs `step` to its end, on a new thread if the request sets `other_thread`.
void on_requested_thread(const Request& request, const auto& step) {
  std::async(request.flag("other_thread") ? std::launch::async : std::launch::deferred, step).get();
}

}  // namespace hurray::host::c_abi
