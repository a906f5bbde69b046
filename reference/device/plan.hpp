// Works out, from a descriptor alone, the kernel launches that dequantize a tensor.
#pragma once

#include <optional>
#include <vector>

#include "device/kernel_job.hpp"
#include "hurray/descriptor/descriptor.hpp"

namespace hurray::device {

struct DequantizePlan {
  struct Input {
    std::size_t buffer = 0;
    std::size_t offset = 0;
  };

  /// The codes, the scales and the zero points, of which a scheme may lack the last two.
  std::optional<Input> inputs[kernel::kValues] = {};

  /// Without operands. They assume that every buffer starts at a multiple of 16.
  std::vector<kernel::Job> jobs = {};

  Descriptor result = {};
};

/// `descriptor` has passed the View depth.
Result<DequantizePlan> plan_dequantize(const Descriptor& descriptor, ElementType type);

}  // namespace hurray::device
