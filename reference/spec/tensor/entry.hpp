// What the public conversions do before and after their work, whichever path does it.
#pragma once

#include <span>

#include "hurray/core/function_ref.hpp"
#include "hurray/tensor/code_path.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// Fails unless `path` is one that every build has.
Status require_portable(CodePath path);

/// Whether two ranges of memory have a byte in common.
bool overlap(ByteSpan x, ByteSpan y);

/// The tensor that `make` gives, in `buffers`. Copies whatever it has not written there itself.
/// `make` is called only if a result can be written into them.
Result<Tensor> make_in(std::span<const Buffer> buffers, FunctionRef<Result<Tensor>()> make);

}  // namespace hurray
