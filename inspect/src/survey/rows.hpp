// The rows of a surveyed input.
#pragma once

#include "survey/contents.hpp"

namespace hurray::inspect {

/// Visits the input's fields in offset order, with each part where the survey found it. Under
/// --tensor, only those of the selected tensors and of their entries in the index.
void for_each_row(const Contents& contents, FunctionRef<void(const Field&)> visit);

}  // namespace hurray::inspect
