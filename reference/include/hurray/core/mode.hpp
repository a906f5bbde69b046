// How much of what it cannot interpret a reader lets through.
#pragma once

#include <cstdint>

namespace hurray {

/// Permissive mode lets through what the specification lets it: unknown type, layout and scheme
/// tags, private layouts and composition rules, a quantization payload that does not validate, and
/// bytes after the last section. What it lets through can be listed and copied but not interpreted.
enum class Mode : std::uint8_t { Strict, Permissive };

}  // namespace hurray
