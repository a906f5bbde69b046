// Knowing a file that does not start as one.
#pragma once

#include "hurray/core/bytes.hpp"

namespace hurray::inspect {

/// Whether `input` is a file with other bytes before it, or one whose start is damaged or lost.
bool is_file_with_another_start(ByteSpan input);

}  // namespace hurray::inspect
