// The server that a client is asked to talk to.
#pragma once

#include <atomic>
#include <future>

#include "network/player.hpp"

namespace hurray::runner::network {

/// Plays one case's script, on a thread of its own, to the first client that connects.
class ScriptedServer {
 public:
  /// `seconds` is the time that the client has for its request.
  ScriptedServer(const Case& c, double seconds);
  ~ScriptedServer();
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;

  const Address& address() const { return listener_.address(); }

  /// Forgets the client so far, and waits for another.
  void restart();

  /// Call once the client has replied.
  CaseResult grade(Reply reply, const GradingRules& rules);

 private:
  Played serve();
  void stop();

  const Case& case_;
  Script script_;
  double seconds_;
  Listener listener_;
  std::atomic<bool> stopping_ = false;
  std::future<Played> played_;
};

}  // namespace hurray::runner::network
