// The versions that reports and `--version` state. The build reads kVersion from this file.
#pragma once

#include <string_view>

namespace hurray {

inline constexpr std::string_view kVersion = "0.1.0";
inline constexpr std::string_view kSpecificationVersion = "0.1.0-draft";
inline constexpr std::string_view kSpecificationCommit = "2a2db9615b8e287f715b05885ae5ded56718e0cb";

}  // namespace hurray
