#include "grading/result.hpp"

#include <fmt/core.h>

namespace hurray::runner {

std::string_view name(Outcome outcome) {
  constexpr std::string_view kNames[] = {"pass", "fail",  "crash", "timeout",
                                         "skip", "known", "either"};
  return kNames[static_cast<int>(outcome)];
}

std::string_view name(Fault fault) {
  constexpr std::string_view kNames[] = {"none",         "wrong verdict",  "wrong field",
                                         "wrong clause", "invalid output", "crash",
                                         "timeout",      "unsupported",    "not run"};
  return kNames[static_cast<int>(fault)];
}

std::string BrokenRule::to_string() const {
  return fmt::format("{}{}{}", offset ? fmt::format("offset {}: ", *offset) : "", message,
                     clause.empty() ? "" : " [" + clause + "]");
}

const BrokenRule* first_fault(const std::vector<BrokenRule>& rules) {
  for (const BrokenRule& rule : rules) {
    if (!rule.is_warning) return &rule;
  }
  return nullptr;
}

std::string CaseResult::cause_of_crash() const {
  std::string cause = message.substr(0, message.find(';'));
  if (cause.starts_with("died") || cause.starts_with("exited")) {
    cause += " " + log.substr(0, log.find('\n'));
  }
  return cause;
}

Outcome CaseResult::outcome() const {
  // What a testee cannot be asked is no failure of it, also when a list excuses it.
  if (known && fault != Fault::Unsupported) return Outcome::Known;
  switch (fault) {
    case Fault::None: break;
    case Fault::Crash: return Outcome::Crash;
    case Fault::Timeout: return Outcome::Timeout;
    case Fault::Unsupported:
    case Fault::NotRun: return Outcome::Skip;
    default: return Outcome::Fail;
  }
  if (moot || !status || status == Reply::Status::Unsupported) return Outcome::Skip;
  return vector->grade == Grade::Either ? Outcome::Either : Outcome::Pass;
}

}  // namespace hurray::runner
