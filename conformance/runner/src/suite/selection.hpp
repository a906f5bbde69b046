// Choosing cases, and the names of features.
#pragma once

#include <vector>

#include "suite/suite.hpp"

namespace hurray::runner {

/// The feature, and the operation, of the cases that only the standard C ABI can be asked.
inline constexpr std::string_view kCAbi = "c_abi";

/// The same for the Python API.
inline constexpr std::string_view kPython = "python";

/// The operation of the cases in which the host passes memory to and from an adapter.
inline constexpr std::string_view kHandoff = "handoff";

/// Whether `feature` is `family`, or `family` with more after a dot.
bool is_in_family(std::string_view feature, std::string_view family);

inline constexpr std::string_view kWriter = "writer";
inline constexpr std::string_view kWriterChecks = "writer.checks";
inline constexpr std::string_view kLayoutDescriptors = "layout.descriptors";
inline constexpr std::string_view kSequentialFile = "file.sequential";

/// The least that a testee can claim to be asked a case that lists `feature`: a lesser feature that
/// stands in for it in this case, or else the feature itself.
std::string_view least_claim(const Case& c, std::string_view feature);

/// Whether it is one of the features of the further operations, which a testee has to name.
bool is_further(std::string_view feature);

/// Whether the case lists such a feature that is not among those `claimed`.
bool is_unasked(const Case& c, const Names& claimed);

/// A case is chosen if it matches some entry of each list that is not empty, and none of
/// `excluded`.
struct Filter {
  Strings cases;
  Strings clauses;
  Strings features;
  Strings operations;
  Strings excluded = {};  ///< Ids, groups and globs, as in `cases`.
};

using Selection = std::vector<const Case*>;

/// Throws CannotRun, with suggestions, if an entry or the whole filter matches no case.
Selection select(const Suite& suite, const Filter& filter);

/// The features of docs/operations.md, and any others that the suite's cases list.
Names known_features(const Suite& suite);

/// The names in a list that commas or spaces separate; "all" is every feature but the further ones,
/// and "none" is none. Throws CannotRun, with suggestions, for an unknown name.
Names parse_features(const Suite& suite, std::string_view list);

/// The features that the case needs and `claimed` lacks.
Strings unclaimed(const Case& c, const Names& claimed);

Names case_ids(const Suite& suite);

}  // namespace hurray::runner
