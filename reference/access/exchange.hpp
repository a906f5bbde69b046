// What taking arrays and giving them have in common.
#pragma once

#include "hurray/access/array.hpp"
#include "hurray/access/typed.hpp"
#include "hurray/tensor/view.hpp"

namespace hurray {

/// Whether the device's memory is named by a handle, to which no offset can be added.
inline bool has_handles(Device device) {
  using enum Device;
  return device == OpenCl || device == Vulkan || device == Metal || device == WebGpu;
}

/// Call before making a copy that the caller may have forbidden.
inline Status allow_copy(Copy copy, const Text& why) {
  if (copy != Copy::Never) return {};
  return Error(ErrorKind::Refused, cat("a copy is needed: ", why));
}

/// For a copy of bits as they are, reserved codes too, of whatever size the source has.
inline ViewOptions copy_options(std::uint32_t threads) {
  return {.mode = Mode::Permissive, .memory_limit = INT64_MAX, .threads = threads};
}

/// The row of the table for a type that an array can have. Its elements are in the host's order.
inline Result<const ElementTypeInfo*> array_type(ElementType type) {
  const ElementTypeInfo* info = find_info(type);
  HURRAY_EXPECT(info != nullptr, Unsupported, "the element type", "one of the 26 public types",
                name(type));
  HURRAY_TRY(check_byte_order(type));
  return info;
}

/// Whether the strides are row-major wherever they matter. No strides at all are.
bool is_row_major(const Shape& shape, const Strides& strides);

/// A row-major tensor of a sub-byte `type`, from a uint8 tensor with one element in each byte.
Result<Tensor> packed(const Tensor& bytes, ElementType type, const ViewOptions& options);

/// The reverse of packed().
Result<Tensor> unpacked(const Tensor& tensor, const ViewOptions& options);

}  // namespace hurray
