// Where an element lies, for people and as JSON.
#pragma once

#include <string>

#include "tensor/locate.hpp"

namespace hurray::inspect {

/// "codes[7] = -3, bits 4 to 7 of byte 4099".
std::string cell_text(const Cell& cell);

/// Whole lines, each after `indent`.
std::string location_text(const Location& location, const std::string& indent = "");

/// The members of a JSON object.
std::string location_members(const Location& location);

}  // namespace hurray::inspect
