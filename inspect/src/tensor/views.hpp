// Opening a tensor's values, as every command that shows them does.
#pragma once

#include "hurray/tensor/view.hpp"
#include "survey/contents.hpp"

namespace hurray::inspect {

/// Permissive, and with the token counts of --sequence-lengths and the limit of --work-limit.
Result<View> open_view(const Item& item, const Options& options);

/// The most elements that a command may go through for `tensor`: one for each stored bit, and
/// --work-limit more.
std::uint64_t work_allowed(const Tensor& tensor, const Options& options);

/// Fails if View::for_each_stored() would visit more than that.
Status check_work(const Tensor& tensor, const Options& options);

/// Whether `error` says only that a paged tensor's token counts are missing.
bool lacks_sequence_lengths(const Error& error);

/// Why an item's values cannot be had, naming it, and at the value that is wrong if one is.
Error about_values(const Item& item, const Error& cause);

}  // namespace hurray::inspect
