// The versions that reports and `--version` state. The build reads kVersion from this file.
#pragma once

#include <string_view>

namespace hurray {

/// The release of this library and its tools. It is not the version of any wire format.
inline constexpr std::string_view kVersion = "0.1.0";
/// @{
/// The text that this release implements. A draft changes under one version, so the commit pins it.
inline constexpr std::string_view kSpecificationVersion = "0.1.0-draft";
inline constexpr std::string_view kSpecificationCommit = "2a2db9615b8e287f715b05885ae5ded56718e0cb";
/// @}

}  // namespace hurray
