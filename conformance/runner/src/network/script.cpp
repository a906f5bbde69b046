#include "network/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace hurray::runner::network {
namespace {

// In the order of their enums.
constexpr std::array kAnswers = {"none", "decline", "no-destination", "unusable", "accept", "long"};
constexpr std::array kManners = {"foreign", "write", "abandon", "unwritten", "long"};

template <typename Enum, typename List>
bool choose(const List& names, const Value& value, Enum& chosen) {
  const auto found = std::find(names.begin(), names.end(), value.text);
  if (found != names.end()) chosen = static_cast<Enum>(found - names.begin());
  return found != names.end();
}

Names words(const Value& value) {
  const auto found = split(value.text);
  return {found.begin(), found.end()};
}

std::uint32_t number(const Value& value) {
  return static_cast<std::uint32_t>(std::strtoul(value.text.c_str(), nullptr, 10));
}

// False if the value is no part of a script that this runner knows.
bool add(Script& script, const Value& value) {
  const std::string key = value.name.substr(value.name.rfind('.') + 1);
  if (key == "send" || key == "oversize") {
    const Bytes bytes = value.bytes();
    if (bytes.size() < kHeaderSize) return false;
    script.steps.push_back(
        {key == "send" ? Step::Verb::Send : Step::Verb::Oversize, Message::parse(bytes)});
  } else if (key == "await") {
    const Names kinds = words(value);
    script.steps.push_back({Step::Verb::Await, {}, {kinds.begin(), kinds.end()}});
    return !kinds.empty();
  } else if (key == "stream" && !script.steps.empty()) {
    script.steps.back().stream = number(value);
  } else if (key == "offer") {
    script.steps.push_back({Step::Verb::Offer, {.payload = value.bytes()}});
  } else if (key == "manner" && !script.steps.empty()) {
    return choose(kManners, value, script.steps.back().manner);
  } else if (key == "answer") {
    return choose(kAnswers, value, script.answer.emplace());
  } else if (key == "hang_up") {
    script.steps.push_back({Step::Verb::HangUp});
  } else if (key == "piece" && number(value) != 0) {
    script.piece = number(value);
  } else if (key == "demands") {
    script.demands = words(value);
  } else if (key == "code") {
    script.code = value.text;
  } else if (key == "cause") {
    script.cause = value.text;
  } else if (key == "binding") {
    script.binding = words(value);
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool is_network(const Case& c) {
  return is_server_case(c) || is_client_case(c) || is_message_case(c);
}

std::string Step::to_string() const {
  switch (verb) {
    case Verb::Send:
      return "send " + message.to_string() +
             (message.payload.size() < message.length ? ", cut" : "");
    case Verb::Oversize: return "send " + name(message.type) + ", one byte over the peer's limit";
    case Verb::Await:
      return "await " + joined(kinds, " or ") + (stream ? fmt::format(", stream {}", *stream) : "");
    case Verb::Offer:
      return fmt::format("offer {} by RDMA, stream {}: {}", counted(message.payload.size(), "byte"),
                         stream.value_or(0), kManners.at(static_cast<std::size_t>(manner)));
    default: return "hang up";
  }
}

Script Script::of(const Case& c) {
  Script script;
  for (const Value& value : c.input) {
    if (is_script_value(value) && !add(script, value)) {
      throw CannotRun(
          fmt::format("case {}: \"{}\" is no valid part of a script", c.id, value.name));
    }
  }
  if (script.steps.empty()) throw CannotRun(fmt::format("case {} has no script", c.id));
  return script;
}

}  // namespace hurray::runner::network
