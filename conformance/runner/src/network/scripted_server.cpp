#include "network/scripted_server.hpp"

namespace hurray::runner::network {
namespace {

// The testee's own timeout ends these waits, also if it has first to be started again.
constexpr double kUntilStopped = 1e9;

}  // namespace

ScriptedServer::ScriptedServer(const Case& c, double seconds)
    : case_(c), script_(Script::of(c)), seconds_(seconds) {
  restart();
}

ScriptedServer::~ScriptedServer() { stop(); }

void ScriptedServer::stop() {
  stopping_ = true;
  if (played_.valid()) played_.wait();
}

void ScriptedServer::restart() {
  stop();
  stopping_ = false;
  played_ = std::async(std::launch::async, [this] { return serve(); });
}

Played ScriptedServer::serve() {
  const auto connection = listener_.accept(Deadline(kUntilStopped, &stopping_));
  if (!connection) return {.end = Played::End::Silent, .awaited = "hello"};
  // A client with another profile may be waiting for us as we wait for it. Closing early lets it
  // reply in time.
  const double seconds = case_.grade == Grade::Either ? seconds_ / 2 : seconds_;
  return play(script_, Role::Client, *connection, Deadline(seconds, &stopping_));
}

CaseResult ScriptedServer::grade(Reply reply, const GradingRules& rules) {
  stop();
  return judge(case_, script_, played_.get(), std::move(reply), rules);
}

}  // namespace hurray::runner::network
