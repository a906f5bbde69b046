// Tensors to and from strided memory, as NumPy, PyTorch and DLPack describe it.
#pragma once

#include <cstdint>

#include "hurray/tensor/tensor.hpp"

namespace hurray {

/// Elements in memory, described as array libraries do. It is plain data, and nothing checks that
/// the memory is there.
struct Array {
  ElementType type = ElementType::Float32;  ///< One of the 26 public types.
  Shape shape = {};                         ///< Every extent is known.
  Strides strides = {};                     ///< In elements. Empty for row-major.
  void* data = nullptr;                     ///< An address, or a handle such as a cl_mem.
  std::uint64_t byte_offset = 0;            ///< From `data` to element [0, ..., 0].

  /// Whether each element of a sub-byte type has a byte of its own, and is in its low bits.
  bool is_padded = false;
  bool is_writable = false;  ///< Whether its user may change the elements.
  bool is_copy = false;      ///< Whether the memory was made for this array alone.

  Device device = Device::Cpu;                       ///< Where the memory really is.
  MemoryClass memory_class = MemoryClass::Standard;  ///< Of the memory on that device.
  std::int32_t device_id = 0;  ///< Which device of its kind. A Tensor does not hold this.
  Buffer::Owner owner = {};    ///< Keeps the memory alive. Without one, the caller does.
};

/// Whether an exchange with another library shares memory. Only host memory can be copied.
enum class Copy : std::uint8_t {
  IfNeeded,  ///< Shares where that can be done.
  Never,     ///< Fails with ErrorKind::Refused, and says why, where a copy is needed.
  Always,    ///< Gives memory of its own.
};

/// How a tensor is made from another library's memory.
struct ImportOptions {
  Copy copy = Copy::IfNeeded;  ///< Unaligned memory and padded elements need one.
  std::uint32_t threads = 1;   ///< For a copy, as in ViewOptions.
};

/// A tensor that shares the array's memory, strides and all, if that is aligned to 64 bytes as the
/// format requires. Otherwise it is a copy: row-major, but for a broadcast's zero strides.
Result<Tensor> from_array(const Array& array, const ImportOptions& options = {});

/// The first half of from_array(): a tensor at whatever alignment the array has, to convert or to
/// write to a file with no copy. It copies only to pack padded elements.
Result<Tensor> borrow_array(const Array& array, const ImportOptions& options = {});

/// The second half: a result of borrow_array() as a tensor that may be handed to others.
Result<Tensor> aligned(Tensor borrowed, const ImportOptions& options = {});

/// What the library that gets an array can take. What it cannot take is copied to row-major.
struct ExportOptions {
  Copy copy = Copy::IfNeeded;     ///< Tiles, curves and padded elements need one.
  bool padded = false;            ///< Whether it pads every sub-byte type, and not only bool.
  bool negative_strides = false;  ///< Whether it takes them. PyTorch aborts the process on one.
  std::uint32_t threads = 1;      ///< For a copy, as in ViewOptions.
};

/// The elements of a dense tensor that is not quantized, with a stride for every dimension. Host
/// memory is the CPU's, whatever device a descriptor from a file declares. A tensor on a device
/// must be producer-synced.
Result<Array> to_array(const Tensor& tensor, const ExportOptions& options = {});

}  // namespace hurray
