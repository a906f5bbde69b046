#include "network/server_examiner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hurray/layout/layout.hpp"

namespace hurray::runner::network {
namespace {

using End = Played::End;
using Status = Reply::Status;

constexpr std::uint64_t kBothRdmaFlags = kRdmaDataPlane | kRdmaGpuDirect;

Step sending(Type type, const std::string& hex) {
  Bytes payload;
  from_hex(hex, payload);
  return {Step::Verb::Send, Message::of(type, 1, std::move(payload))};
}

// Version 1, messages of up to 16 MiB, the capabilities; row-major, the CPU, standard memory.
Script greeting(std::uint64_t capabilities = 0) {
  const std::string hello = fmt::format(
      "01000000"
      "00000001"
      "{:02x}00000000000000"
      "010001"
      "010000"
      "010000",
      capabilities);
  Script script;
  script.steps = {sending(Type::ClientHello, hello), {Step::Verb::Await, {}, {"hello"}}};
  return script;
}

// Asks for `large` in no particular layout, on the CPU, with an alignment of 64 and no flags.
Script asking_for_an_offer() {
  Script script = greeting(kBothRdmaFlags);
  script.steps.push_back(sending(Type::Request,
                                 "050000006c61726765"
                                 "0000"
                                 "00"
                                 "40000000"
                                 "00000000"));
  script.steps.push_back({Step::Verb::Await, {}, {"offer", "tensor"}});
  return script;
}

bool is_loopback(const Address& address) {
  return address.host == "localhost" || address.host == "::1" || address.host.starts_with("127.");
}

Names features_in(const Hello& hello) {
  const std::string server(kServer);
  Names features = {server};
  if ((hello.capabilities & kTranscoding) != 0) features.insert(server + ".transcoding");
  if ((hello.capabilities & kParallelStreams) != 0) features.insert(server + ".parallel");
  if ((hello.capabilities & kRdmaDataPlane) != 0) features.insert(server + ".rdma");
  if (std::count(hello.layouts.begin(), hello.layouts.end(),
                 static_cast<std::uint8_t>(LayoutTag::Composite)) != 0) {
    features.insert(server + ".composite");
  }
  return features;
}

// `is_free`: the specification does not say that the server must answer at all.
Reply reply_of(const Played& played, bool is_free) {
  if (played.end == End::Complete) return {Status::Accept};
  if (played.end == End::Silent && !is_free) return {Status::Timeout, "did not answer in time"};
  if (!played.error) return {Status::Reject};
  return {Status::Reject, fmt::format("ERROR {}: {}", played.error->values.at("error_code"),
                                      shortened(played.error->values.at("error_message"), 400))};
}

}  // namespace

ServerExaminer::ServerExaminer(const std::string& address, const GradingRules& rules)
    : address_(Address::parse(address)), rules_(rules) {
  std::string why;
  const std::optional<Played> greeted = converse(greeting(), why);
  if (!greeted) throw CannotRun(fmt::format("cannot connect to {}: {}", address, why));
  const Hello hello = greeted->hello.value_or(Hello{});
  features_ = features_in(hello);
  if ((hello.capabilities & kBothRdmaFlags) == kBothRdmaFlags && is_loopback(address_)) {
    const std::optional<Played> asked = converse(asking_for_an_offer(), why);
    if (asked && asked->offered_our_profile)
      features_.insert(std::string(kServer) + ".rdma.profile");
  }
}

std::optional<Played> ServerExaminer::converse(const Script& script, std::string& why) const {
  const Deadline deadline(rules_.caps.seconds);
  const auto connection = Connection::open(address_, deadline, why);
  if (!connection) return std::nullopt;
  return play(script, Role::Server, *connection, deadline);
}

std::optional<Reply> ServerExaminer::probe() const {
  std::string why = "it hung up";
  const std::optional<Played> probed = converse(greeting(), why);
  if (!probed || probed->end == End::HungUp) {
    return Reply{Status::Crash, "afterwards the server took no new session: " + why};
  }
  if (probed->end != End::Silent) return std::nullopt;
  return Reply{Status::Timeout, "afterwards the server did not answer a hello in time"};
}

CaseResult ServerExaminer::ask(const Case& c) {
  const Script script = Script::of(c);
  std::string why;
  const std::optional<Played> played = given_up_.empty() ? converse(script, why) : std::nullopt;
  if (!played) {
    if (given_up_.empty()) given_up_ = "the server took no connection: " + why;
    return {.vector = &c, .fault = Fault::NotRun, .message = given_up_};
  }
  if (const std::optional<Reply> death = probe()) {
    given_up_ = "the server stopped answering after " + c.id;
    CaseResult result = grade(c, *death, rules_);
    result.transcript = played->transcript;
    return result;
  }
  const bool is_free = (c.grade == Grade::Either || played->gave_up) && !rules_.as_reference;
  const Reply reply = reply_of(*played, is_free);
  silent_in_a_row_ = reply.status == Status::Timeout ? silent_in_a_row_ + 1 : 0;
  if (silent_in_a_row_ != 0 && silent_in_a_row_ == rules_.caps.give_up_after) {
    given_up_ = fmt::format("the server left {} in a row unanswered (--give-up-after)",
                            counted(silent_in_a_row_, "case"));
  }
  return judge(c, script, *played, reply, rules_);
}

}  // namespace hurray::runner::network
