// The statistics section, worked out from a tensor's values (metadata.md, Statistics Section).
#pragma once

#include "hurray/tensor/view.hpp"

namespace hurray {

/// Everything but the N:M pattern, which is a promise and not a measurement. The range, mean and
/// deviation are left out of the mask if there are no elements, a NaN, or complex ones, and the
/// last two also if there is an infinity. A sparse tensor's nnz is its layout's.
Result<Statistics> compute_statistics(const Tensor& tensor, const ViewOptions& options = {});

/// Compares each declared statistic with the data; sums may differ by a millionth of the largest
/// magnitude. An N:M pattern is checked along the last axis. Statistics are advisory, so no depth
/// of validation includes this.
Status check_statistics(const Tensor& tensor, const ViewOptions& options = {});

}  // namespace hurray
