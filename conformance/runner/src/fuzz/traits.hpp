// What is unusual about a valid input. A trait is a fact and carries no grade: whether a reader
// must cope with it is for the golden vectors to say (policy.hpp).
#pragma once

#include <set>
#include <string_view>

#include "fuzz/specimen.hpp"

namespace hurray::runner::fuzz {

using Traits = std::set<std::string_view>;

/// The input is too unusual to be described, so no vector can vouch for it.
inline constexpr std::string_view kUnmeasured = "unmeasured";

/// Of an input that the reference accepts.
Traits traits_of(const Input& input);

/// Of the fields of a valid descriptor, other than its buffers' sizes.
Traits traits_of_fields(const Descriptor& descriptor, bool is_member);

}  // namespace hurray::runner::fuzz
