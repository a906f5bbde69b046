// The transcript in a network case's input (docs/network-suite.md).
#pragma once

#include <optional>
#include <vector>

#include "network/message.hpp"
#include "suite/suite.hpp"

namespace hurray::runner::network {

/// The feature that a server has by being connected to, and the start of its other features.
inline constexpr std::string_view kServer = "network.server";
inline constexpr std::string_view kClient = "network.client";

inline bool is_server_case(const Case& c) { return c.operation == "serve"; }
inline bool is_client_case(const Case& c) { return c.operation.starts_with("client_"); }
inline bool is_message_case(const Case& c) { return c.operation.ends_with("_message"); }

/// Whether a case, or a feature, is about the transport.
bool is_network(const Case& c);
inline bool is_network(std::string_view feature) { return feature.starts_with("network."); }

/// Such a value is the runner's, and is kept from the testee.
inline bool is_script_value(const Value& value) { return value.name.starts_with("script"); }

/// How the runner answers a peer's offer of RDMA, and how it makes its own.
enum class Answer : std::uint8_t { None, Decline, NoDestination, Unusable, Accept, Long };
enum class Manner : std::uint8_t { Foreign, Write, Abandon, Unwritten, Long };

struct Step {
  enum class Verb : std::uint8_t { Send, Oversize, Await, Offer, HangUp };

  Verb verb = Verb::HangUp;
  Message message = {};                      ///< To send. An offer has its data as the payload.
  Strings kinds = {};                        ///< To await: any one of them.
  std::optional<std::uint32_t> stream = {};  ///< On which to await or offer it.
  Manner manner = Manner::Foreign;

  std::string to_string() const;
};

struct Script {
  std::vector<Step> steps;
  std::size_t piece = SIZE_MAX;  ///< The most bytes in one write.
  Names demands;                 ///< What the text asks of a refusal: error, code, close.
  std::string code;              ///< The code of that refusal.
  Names binding;                 ///< The clauses that fail a peer even in an `either` case.
  std::string cause;             ///< A clause that the reference may cite in place of the case's.
  std::optional<Answer> answer;  ///< If given, the case needs an offer of RDMA.

  /// Throws CannotRun, naming the case.
  static Script of(const Case& c);
};

}  // namespace hurray::runner::network
