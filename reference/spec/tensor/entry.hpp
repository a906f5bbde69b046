// What the public conversions do before and after their work, whichever path does it.
#pragma once

#include <span>

#include "hurray/tensor/code_path.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// Fails unless `path` is one that every build has.
Status require_portable(CodePath path);

/// Whether two ranges of memory have a byte in common.
bool overlap(ByteSpan x, ByteSpan y);

/// Fails unless a result can be written into `buffers`.
Status check_destination(std::span<const Buffer> buffers);

/// `result` in `buffers`. Copies whatever is not there yet.
Result<Tensor> settle_in(std::span<const Buffer> buffers, Result<Tensor> result);

}  // namespace hurray
