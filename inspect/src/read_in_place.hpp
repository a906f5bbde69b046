// How an input that is already in memory is read.
#pragma once

#include "hurray/io/options.hpp"

namespace hurray::inspect {

/// Buffers are views and data is never touched, so a tensor's size needs no limit.
inline ReadOptions read_in_place(Mode mode) {
  return {.descriptor = {.mode = mode},
          .limits = {.stream_buffer_size = UINT64_MAX},
          .copy_unaligned = false};
}

}  // namespace hurray::inspect
