// What became of one case.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "suite/suite.hpp"
#include "testee/protocol.hpp"

namespace hurray::runner {

enum class Outcome : std::uint8_t { Pass, Fail, Crash, Timeout, Skip, Known, Either };
inline constexpr std::array kOutcomes = {Outcome::Pass,    Outcome::Fail, Outcome::Crash,
                                         Outcome::Timeout, Outcome::Skip, Outcome::Known,
                                         Outcome::Either};
std::string_view name(Outcome outcome);

/// Why a case counts against the testee.
enum class Fault : std::uint8_t {
  None,
  WrongVerdict,
  WrongField,
  WrongClause,
  InvalidOutput,
  Crash,
  Timeout,
  Unsupported,
  NotRun,
};

/// "wrong verdict".
std::string_view name(Fault fault);

/// A writer's rule that some bytes break.
struct BrokenRule {
  std::string clause;
  std::optional<std::uint64_t> offset;
  std::string message;
  bool is_warning = false;  ///< The clause is a SHOULD, or the profile excuses it.

  std::string to_string() const;
};

/// The first rule that is more than a warning, or null.
const BrokenRule* first_fault(const std::vector<BrokenRule>& rules);

/// Of a large case, a report shows no more bytes than this as a table of fields.
inline constexpr std::uint64_t kMostAnnotatedBytes = 256 << 10;

struct CaseResult {
  const Case* vector = nullptr;
  Fault fault = Fault::None;

  bool known = false;                        ///< A known-failure entry covers the fault.
  std::optional<Reply::Status> status = {};  ///< Absent if it was not asked.
  std::string message = {};                  ///< The runner's words.
  std::string said = {};                     ///< The testee's.
  std::string log = {};
  std::optional<Difference> difference = {};
  std::vector<BrokenRule> broken_rules = {};
  std::optional<Bytes> output = {};  ///< What a writer wrote.
  Strings transcript = {};           ///< What was said in a network case that has a fault.

  /// The case turned out not to apply: a writer declined it, or a peer's choices put it out of
  /// reach.
  bool moot = false;
  bool lacks_equipment = false;  ///< It is moot for want of a device or a package on this machine.

  /// The testee did what the case's features are about, and did not pass by some way around it.
  bool shows_use = false;

  Outcome outcome() const;

  /// The message of a crash, and after a death, which says little, the first line of the log.
  std::string cause_of_crash() const;

  /// Whether it has a fault that no entry covers.
  bool fails_run() const { return fault != Fault::None && !known; }
};

}  // namespace hurray::runner
