// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hurray/inspect/annotate.hpp"
#include "output.hpp"

namespace hurray::inspect {

enum class Command : std::uint8_t { Table, Validate, List, Values, Diff };

/// How many values of a tensor are printed as text, and allowed as JSON, without --limit.
inline constexpr std::uint64_t kPreviewValues = 10'000;
inline constexpr std::uint64_t kMostJsonValues = 100'000'000;

struct Options {
  Command command = Command::Table;
  std::vector<std::string> paths;  ///< Two for Diff, else one.
  std::optional<Kind> kind;
  bool json = false;
  bool hex = false;
  std::optional<std::string> name;
  std::optional<std::vector<std::uint64_t>> sequence_lengths;
  std::optional<std::uint64_t> limit;
};

/// The options, or the exit status once the help, the version or a usage error has been printed.
std::variant<Options, Exit> parse_options(int argc, const char* const* argv);

}  // namespace hurray::inspect
