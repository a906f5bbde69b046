// The server of a run: the one that --connect names, or the reference's own.
#pragma once

#include <optional>

#include "network/reference_server.hpp"
#include "network/server_examiner.hpp"
#include "suite/selection.hpp"

namespace hurray::runner::network {

/// Make it before the Testee, as ReferenceServer says.
class Served {
 public:
  /// With no `address`, it starts the reference's server if `wants_reference`, that was built, and
  /// some case needs it.
  Served(std::string address, bool wants_reference, const Selection& selection,
         const GradingRules& rules);

  /// Replaces what a testee claims about a server with what the server says.
  void settle_claims(Names& features) const;

  /// Only for a case whose features the server has.
  CaseResult ask(const Case& c) { return examiner_.value().ask(c); }

  /// Stops the reference's server, and adds to `notes` whatever was odd about that.
  void finish(Strings& notes);

 private:
  double stop_seconds_;
  std::optional<ReferenceServer> reference_;
  std::optional<ServerExaminer> examiner_;
};

}  // namespace hurray::runner::network
