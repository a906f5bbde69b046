// Putting cases to a server that serves the fixture.
#pragma once

#include <optional>
#include <string>

#include "network/player.hpp"

namespace hurray::runner::network {

class ServerExaminer {
 public:
  /// Says hello, to learn the server's features. Throws CannotRun if it cannot connect.
  ServerExaminer(const std::string& address, const GradingRules& rules);

  const Names& features() const { return features_; }

  /// Plays the case on a new connection, and then sees on another whether the server lives.
  CaseResult ask(const Case& c);

 private:
  /// Nothing if it cannot connect, with the reason in `why`.
  std::optional<Played> converse(const Script& script, std::string& why) const;

  /// A crash or a timeout, unless the server still answers a hello with something.
  std::optional<Reply> probe() const;

  Address address_;
  GradingRules rules_;
  unsigned silent_in_a_row_ = 0;
  Names features_;
  std::string given_up_;  // Why no more cases are asked.
};

}  // namespace hurray::runner::network
