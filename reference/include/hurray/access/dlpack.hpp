// Tensors to and from DLPack 1.1. Only the names of its two structs are declared here, so a program
// may include its own dlpack.h, of any version, before or after this header.
#pragma once

#include <cstdint>
#include <memory>

#include "hurray/access/array.hpp"

struct DLManagedTensorVersioned;
struct DLManagedTensor;

namespace hurray {

/// Calls a DLPack tensor's own deleter, if it has one.
struct DlpackDeleter {
  /// For the form of DLPack 1.0 and later.
  void operator()(DLManagedTensorVersioned* managed) const noexcept;
  /// For the legacy form.
  void operator()(DLManagedTensor* managed) const noexcept;
};

/// Owns a DLPack tensor. `release()` it to a consumer, which calls its deleter when it is done.
using Dlpack = std::unique_ptr<DLManagedTensorVersioned, DlpackDeleter>;

/// As Dlpack, in the form from before 1.0, which cannot say that memory is read-only.
using LegacyDlpack = std::unique_ptr<DLManagedTensor, DlpackDeleter>;

/// The result keeps the tensor's memory alive, and may be deleted on any thread. to_array() says
/// which tensors can go, and which need a copy. DLPack has no 2- or 4-bit integers and no float128.
Result<Dlpack> to_dlpack(const Tensor& tensor, Copy copy = Copy::IfNeeded,
                         std::int32_t device_id = 0);

/// As to_dlpack(). It fails rather than share memory that is read-only.
Result<LegacyDlpack> to_legacy_dlpack(const Tensor& tensor, Copy copy = Copy::IfNeeded,
                                      std::int32_t device_id = 0);

/// A tensor that shares the memory as from_array() does. The producer's deleter runs once: when
/// the last tensor that shares the memory is destroyed, or at once after a copy or an error. Memory
/// on a device must be ready, and pinned memory counts as the CPU's.
Result<Tensor> from_dlpack(Dlpack managed, Copy copy = Copy::IfNeeded);

/// As above. What it shares is read-only, since the producer cannot say otherwise.
Result<Tensor> from_dlpack(LegacyDlpack managed, Copy copy = Copy::IfNeeded);

// The steps of those four, for a caller that has more to say or to ask about the memory.

/// A DLPack tensor that holds the array's owner.
Result<Dlpack> to_dlpack(Array array);

/// As to_dlpack(), for an array that is writable.
Result<LegacyDlpack> to_legacy_dlpack(Array array);

/// What a DLPack tensor describes. The array has no owner, and `managed` stays the caller's.
Result<Array> described_by(const DLManagedTensorVersioned* managed);

/// As above, and never writable.
Result<Array> described_by(const DLManagedTensor* managed);

/// The DLDeviceType of a kind of memory. Fails with ErrorKind::InvalidDevice if it has none.
Result<std::int32_t> dlpack_device_type(Device device, MemoryClass memory_class);

}  // namespace hurray
