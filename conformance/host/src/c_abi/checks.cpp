#include "checks.hpp"

#include <string_view>
#include <utility>

namespace hurray::host::c_abi {
namespace {

Reply check_version(const Api& api, const Request& /*request*/) {
  const std::uint32_t version = api.c_abi_version();
  if (version > kVersion) {
    throw Refusal{Status::kUnsupported, "C ABI version " + std::to_string(version) +
                                            " is newer than the specification that we grade"};
  }
  Reply reply;
  reply.put_integer("abi_version", version);
  return reply;
}

constexpr std::pair<std::string_view, Reply (*)(const Api&, const Request&)> kChecks[] = {
    {"version", check_version},
    {"descriptor", check_descriptor},
    {"buffer", check_buffer},
    {"handoff", check_handoff},
    {"list", check_list},
    {"list_reentry", check_list_reentry},
    {"context", check_context},
    {"null_argument", check_null_argument},
    {"repetition", check_repetition},
    {"concurrency", check_concurrency},
    {"symbols", check_symbols},
    {"huge_list", check_huge_list},
    {"after_destroy", check_after_destroy},
};

}  // namespace

Reply run_check(const Api& api, const Request& request) {
  const std::string& wanted = request.text("check");
  for (const auto& [name, check] : kChecks) {
    if (name == wanted) return check(api, request);
  }
  throw Refusal{Status::kUnsupported, "this host has no check named " + wanted};
}

}  // namespace hurray::host::c_abi
