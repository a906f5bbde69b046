// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/output.hpp"
#include "hurray/inspect/annotate.hpp"

namespace hurray::inspect {

enum class Command : std::uint8_t {
  Table,
  Validate,
  List,
  Values,
  Buffers,
  Stats,
  Locate,
  At,
  Diff,
  Recover,
  Html
};

/// How many values of a tensor are printed as text, and allowed as JSON, without --limit.
inline constexpr std::uint64_t kPreviewValues = 10'000;
inline constexpr std::uint64_t kMostJsonValues = 100'000'000;

/// Broadcast strides give a few bytes any number of elements. Without --work-limit, no command goes
/// through more than this many beyond those that are stored.
inline constexpr std::uint64_t kMostRepeatedValues = std::uint64_t{1} << 24;

struct Options {
  Command command = Command::Table;
  std::vector<std::string> paths;  ///< Two for Diff, else one.
  std::optional<Kind> kind;
  bool json = false;
  bool hex = false;
  std::vector<std::string> patterns;  ///< Of --tensor.
  std::optional<std::string> name;    ///< With its subscript, if it has one.
  std::uint64_t offset = 0;           ///< Of --at.
  std::optional<double> tolerance;
  std::uint64_t work_limit = kMostRepeatedValues;
  std::string output;  ///< The path that Recover and Html write.
  std::optional<std::vector<std::uint64_t>> sequence_lengths;
  std::optional<std::uint64_t> limit;
};

/// The options, or the exit status once the help, the version or a usage error has been printed.
std::variant<Options, Exit> parse_options(int argc, const char* const* argv);

}  // namespace hurray::inspect
