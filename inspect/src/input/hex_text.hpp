// The bytes that a piece of hex text stands for, in the forms that logs and dump tools print.
#pragma once

#include <string_view>

#include "hurray/core/result.hpp"

namespace hurray::inspect {

/// Fails, naming the line and the character, for anything that could be read in two ways.
Result<Bytes> parse_hex_text(std::string_view text);

}  // namespace hurray::inspect
