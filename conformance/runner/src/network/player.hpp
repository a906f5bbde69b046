// Playing a script over one connection, and grading what came of it.
#pragma once

#include <optional>
#include <string>

#include "grading/grade.hpp"
#include "network/monitor.hpp"
#include "network/script.hpp"
#include "network/socket.hpp"

namespace hurray::runner::network {

struct Played {
  enum class End : std::uint8_t {
    Complete,
    Refused,   ///< The peer sent an ERROR that the script did not await.
    HungUp,    ///< The peer closed the connection.
    Silent,    ///< The peer did not say what was awaited in time.
    Violated,  ///< The peer broke a rule.
    Moot,      ///< The peer's hello puts the case out of reach.
  };

  End end = End::Complete;
  std::string awaited = {};  ///< The kind of event at which it ended.
  Violation violation = {};  ///< When Moot, only a message.
  std::optional<Hello> hello = {};
  std::optional<Event> error = {};  ///< The peer's first ERROR.
  bool gave_up = false;             ///< We sent ERROR or hung up.
  bool closed = false;              ///< The peer closed the connection before we did.
  bool was_reset = false;
  bool offered = false;  ///< The peer offered RDMA.
  bool offered_our_profile = false;
  bool wrote = false;  ///< One side wrote a whole tensor into the other's segment.
  ReplyValues values = {};
  Strings transcript = {};
};

/// Against a client, the script's stream ids count from that of the last thing awaited.
Played play(const Script& script, Role peer, Connection& connection, const Deadline& deadline);

/// Grades a peer's conduct, and its `reply`: a client's own, or the one that a server's implies.
CaseResult judge(const Case& c, const Script& script, Played played, Reply reply,
                 const GradingRules& rules);

}  // namespace hurray::runner::network
