// From what a peer did to the result of a case.
#include <fmt/core.h>

#include "network/player.hpp"

namespace hurray::runner::network {
namespace {

using End = Played::End;

// The clause by which the peer owed us what we were waiting for.
std::string clause_of_wait(const Case& c, const std::string& awaited) {
  Clause clause;
  if (awaited == "hello") {
    clause = is_server_case(c) ? "hello.server-first"_clause : "hello.client-first"_clause;
  } else if (awaited == "pong") {
    clause = "net.ping"_clause;
  } else if (awaited == "tensor" && c.reference_accepts) {
    clause = "transfer.order"_clause;
  }
  return clause.id.empty() ? c.clauses.front() : std::string(clause.id);
}

// What is amiss in the way that the peer refused. The reference keeps to our profile in all of it.
void check_refusal(const Case& c, const Script& script, const Played& played, bool as_reference,
                   std::vector<BrokenRule>& broken) {
  const auto add = [&](std::string message, bool binds) {
    broken.push_back({c.clauses.front(), {}, std::move(message), !binds});
  };
  if (!played.error) {
    if (script.demands.contains("error") || (as_reference && !played.gave_up)) {
      add(played.was_reset ? "it reset the connection, and no ERROR arrived" : "it sent no ERROR",
          as_reference || !played.was_reset);
    }
    return;
  }
  const std::string& code = played.error->values.at("error_code");
  if (!script.code.empty() && code != script.code &&
      (as_reference || script.demands.contains("code"))) {
    add(fmt::format("error_code is {}, expected {}", code, script.code), true);
  }
  if (script.demands.contains("close") && !played.closed) {
    add("it kept the connection open after its ERROR", true);
  }
}

std::vector<BrokenRule> conduct(const Case& c, const Script& script, const Played& played,
                                const Reply& reply, const GradingRules& rules) {
  std::vector<BrokenRule> broken;
  const bool rejected = reply.status == Reply::Status::Reject;
  // A client that gives up before it has asked has not met the case's fault.
  const bool never_asked =
      !played.hello || (played.awaited == "request" && c.grade == Grade::Reject);
  if (played.end == End::Violated) {
    broken.push_back({played.violation.clause, {}, played.violation.message});
  } else if (played.end == End::Silent && (!rejected || c.reference_accepts || !played.hello)) {
    broken.push_back({clause_of_wait(c, played.awaited), {}, "no " + played.awaited + " came"});
  } else if (played.end == End::HungUp &&
             (c.reference_accepts || (is_client_case(c) && never_asked))) {
    broken.push_back(
        {clause_of_wait(c, played.awaited), {}, "it hung up with no " + played.awaited + " sent"});
  } else if (rejected && !c.reference_accepts) {
    check_refusal(c, script, played, rules.as_reference, broken);
  } else if (rejected && script.demands.contains("error")) {
    check_refusal(c, script, played, false, broken);
  }
  for (BrokenRule& rule : broken) {
    // The specification gives TENSOR_PUT two forms (ruling network-profile).
    const bool is_ours = c.grade == Grade::Either ? !script.binding.contains(rule.clause)
                                                  : rule.clause == ("put.encoding"_clause).id;
    if (is_ours && !rules.as_reference) {
      rule.is_warning = true;
      rule.message = "departs from our profile, at no cost: " + rule.message;
    }
  }
  return broken;
}

}  // namespace

CaseResult judge(const Case& c, const Script& script, Played played, Reply reply,
                 const GradingRules& rules) {
  if (played.end == End::Moot && !reply.broke()) {
    return {.vector = &c, .message = played.violation.message, .moot = true};
  }
  if (c.lists("network.client.rdma") && played.hello &&
      (played.hello->capabilities & kRdmaDataPlane) == 0 && !reply.broke()) {
    return {.vector = &c, .message = "its hello does not offer RDMA", .moot = true};
  }
  if (reply.status == Reply::Status::Unsupported) return grade(c, reply, rules);

  std::vector<BrokenRule> broken = conduct(c, script, played, reply, rules);
  // The script cannot go on with a client that takes the text's other form of TENSOR_PUT.
  if (c.grade == Grade::Accept && played.end == End::Violated && first_fault(broken) == nullptr &&
      !reply.broke()) {
    return {.vector = &c,
            .status = reply.status,
            .message = broken.front().message,
            .broken_rules = broken,
            .moot = true};
  }
  std::erase_if(reply.values, [](const auto& value) { return value.first.starts_with("sent."); });
  reply.values.merge(played.values);
  CaseResult result = grade(c, reply, rules);
  // The protocol carries no clause, and to give up on a peer breaks none.
  const bool has_no_clause = is_server_case(c) || played.gave_up;
  const bool cites_cause = !script.cause.empty() && reply.value("clause") == script.cause;
  if (result.fault == Fault::WrongClause && (has_no_clause || cites_cause)) {
    result = {.vector = &c, .status = reply.status, .said = reply.message};
  }
  if (const BrokenRule* fault = first_fault(broken);
      fault != nullptr && result.fault != Fault::Crash) {
    if (result.fault != Fault::Timeout) result.fault = Fault::InvalidOutput;
    result.message = fault->to_string();
    result.difference.reset();
  }
  // A server may decline to cut any tensor, so only shards show that it can.
  if (c.lists("network.server.parallel")) {
    const std::string_view shards = reply.value("sent.total_shards");
    result.shows_use = parse_number(shards).value_or(0) > 1;
  }
  if (c.lists("network.server.rdma.profile") || c.lists("network.client.rdma.profile")) {
    result.shows_use = result.shows_use && played.wrote;
  }
  result.broken_rules = std::move(broken);
  if (result.fault != Fault::None) result.transcript = std::move(played.transcript);
  return result;
}

}  // namespace hurray::runner::network
