// A descriptor with its data, and the three depths to which it can be validated.
#pragma once

#include <cstdint>
#include <vector>

#include "hurray/descriptor/descriptor.hpp"
#include "hurray/tensor/buffer.hpp"

namespace hurray {

/// Plain data. Copying a tensor shares its buffers.
struct Tensor {
  Descriptor descriptor = {};        ///< Nothing keeps it true to the buffers: see validate().
  std::vector<Buffer> buffers = {};  ///< One for each handle.
  std::vector<Tensor> members = {};  ///< A composite head's, in order.

  /// Whether this is a row-major, column-major or strided view of a larger array, whose other
  /// elements may lie in buffer 0. Writers then leave those out, by way of compacted().
  bool is_view = false;
};

/// Zero or aliasing strides and shared pages let a few bytes describe 2^40 elements. A call that
/// would visit more elements than are stored, by more than its work limit, fails at once.
inline constexpr std::uint64_t kDefaultWorkLimit = std::uint64_t{1} << 28;

/// Each depth includes those before it (docs/rulings.md).
enum class Depth : std::uint8_t {
  /// The descriptors alone, those of a composite's members included.
  Parse,
  /// Every addressed byte lies inside a buffer of the size that its handle declares.
  View,
  /// Scans the data: sparse indices, page tables, scales, reserved codes and overlay sums.
  Full,
};

/// Gives the first fault of a tensor or its members that shows at `depth`. `work_limit` bounds the
/// scans of the Full depth.
Status validate(const Tensor& tensor, Depth depth, const DescriptorOptions& options = {},
                std::uint64_t work_limit = kDefaultWorkLimit);

/// Whether an error from validate() or a View says only that the tensor cannot be interpreted here,
/// not that it is wrong: a private layout, a dynamic shape, device memory. It can still be copied.
bool is_uninterpretable(const Error& error);

/// Fails unless there is one buffer for each handle, of the size that it declares. Members are not
/// looked at.
Status check_buffers(const Tensor& tensor);

/// Every writer's rule that `tensor` or a member breaks although it passes the Full depth: non-zero
/// padding bits, oversized or surplus buffers, statistics that the data contradicts, and so on.
/// Readers let these through. A tensor that fails validation gives that one error. An error of the
/// kind LimitExceeded or Stopped is no fault: it says that the checks were not finished.
/// This is in hurray::reference, and not in hurray::spec.
std::vector<Error> writer_faults(const Tensor& tensor,
                                 std::uint64_t work_limit = kDefaultWorkLimit);

/// A tensor with zero-filled host buffers of the sizes that a valid descriptor declares.
Result<Tensor> allocate_tensor(Descriptor descriptor);

/// A row-major tensor of `data`, which must be large enough. It is shared if it is aligned to 64
/// bytes, as the format requires. Otherwise host memory is copied, and device memory is refused.
Result<Tensor> make_tensor(ElementType type, Shape shape, Buffer data);

/// `tensor` and all the members below it, in the pre-order in which they are written.
std::vector<const Tensor*> flatten(const Tensor& tensor);

}  // namespace hurray
