#include "checks.hpp"

#include <string_view>

namespace hurray::host::handoff {
namespace {

constexpr std::string_view kSharedFile = "write_file.shared";

struct Check {
  std::string_view name;
  Reply (*on_host)(const Ask&, const Request&);
  Reply (*on_device)(const Ask&, const Request&);
};

constexpr Check kChecks[] = {
    {"consume", check_consume, check_consume_on_device},
    {"produce", check_produce, check_give_on_device},
    {"pass_on", check_pass_on, check_give_on_device},
    {"send_segment", check_send_segment, check_send_segment},
    {"receive_segment", check_receive_segment, nullptr},
    {"consume_capsule", check_consume_capsule, nullptr},
};

Reply ask_to_accept(const Ask& ask, Request request, const Offer& offer) {
  // Else an adapter could be right without reading what it is lent, or sending what it writes.
  std::erase_if(request.values, [&](const auto& value) {
    const std::string& name = value.first;
    if (name == "bytes") return request.operation != "produce";
    const bool is_lent = !offer.lent.empty() || offer.pointers.contains("list");
    return name == "path" || (is_lent && name.starts_with("tensor[0].data["));
  });
  Reply reply = ask(request, offer);
  const bool is_refused = reply.status == Status::kReject && request.flag("may_refuse");
  if (reply.status != Status::kAccept && !is_refused) throw Refusal{reply.status, reply.message};

  // The other names are the host's to report.
  std::erase_if(reply.values, [](const auto& value) {
    return value.first != "elements" && value.first != "values";
  });
  reply.status = Status::kAccept;
  reply.put_integer("refused", is_refused);
  return reply;
}

}  // namespace

bool is_check(const Request& request) {
  return request.operation == "handoff" || request.operation == kSharedFile;
}

Reply run_check(const Ask& ask, const Request& request) {
  const Request asked{request.operation == kSharedFile ? "send_segment" : request.text("check"),
                      request.values};
  const Ask strictly = [&](const Request& each, const Offer& offer) {
    return ask_to_accept(ask, each, offer);
  };
  for (const Check& check : kChecks) {
    const auto run = request.find("device") != nullptr ? check.on_device : check.on_host;
    if (check.name == asked.operation && run != nullptr) return run(strictly, asked);
  }
  throw Refusal{Status::kUnsupported, "this host has no such check as " + asked.operation};
}

}  // namespace hurray::host::handoff
