// Which valid inputs a reader may still refuse, or read otherwise (docs/rulings.md). Where the
// rulings draw a fine line this errs towards doubt, which fails nobody.
#pragma once

#include <optional>
#include <string_view>

#include "hurray/tensor/tensor.hpp"

namespace hurray::runner::fuzz {

/// The name of a ruling that leaves the reader a choice.
using Doubt = std::optional<std::string_view>;

/// About the fields of a valid descriptor, other than its buffers' sizes.
Doubt doubt_about_fields(const Descriptor& descriptor, bool is_member);

/// About a valid descriptor that stands alone.
Doubt doubt_about_descriptor(const Descriptor& descriptor);

/// About a tensor with its data and members, as a stream or a file carries it.
Doubt doubt_about_tensor(const Tensor& tensor);

/// About the elements or values of a tensor for which doubt_about_tensor() has none.
Doubt doubt_about_reading(const Tensor& tensor, bool as_values);

}  // namespace hurray::runner::fuzz
