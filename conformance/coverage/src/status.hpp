// What covers each clause, and the totals.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/conformance/coverage.hpp"

namespace hurray::conformance::coverage {

enum class Status : std::uint8_t { graded, reference_only, ruling, departure, exempt, open };

/// How an exemption that names a ruling starts.
inline constexpr std::string_view kRulingPrefix = "ruling:";

/// Indexed by `Status`.
inline constexpr std::array<std::string_view, 6> kStatusNames{
    "graded", "reference_only", "ruling", "departure", "exempt", "open"};

/// The number of clauses in each status, indexed by `Status`.
using Counts = std::array<std::size_t, kStatusNames.size()>;

/// A clause and its evidence. It points into the registry.
struct Entry {
  const RegisteredClause* clause = nullptr;
  std::vector<std::string> graded_cases;
  std::vector<std::string> either_cases;
  std::vector<const ClauseTest*> tests;

  [[nodiscard]] Status status() const;
};

/// One entry per clause, in the registry's order. Names of unknown clauses count for nothing.
std::vector<Entry> assess(const Registry& registry, const std::vector<CoverageCase>& cases);

/// The totals of all entries.
Counts count(const std::vector<Entry>& entries);

/// The totals for each value of a column, such as `&RegisteredClause::scope`.
std::map<std::string, Counts> count_by(const std::vector<Entry>& entries,
                                       std::string RegisteredClause::* column);

}  // namespace hurray::conformance::coverage
