// The handles of hurray.h.
#pragma once

#include <utility>
#include <vector>

#include "handle.hpp"
#include "hurray/descriptor/descriptor.hpp"

namespace hurray::capi {

/// Calls a caller's release function once, when it is destroyed (abi.release-once).
class Release {
 public:
  Release() = default;
  Release(Release&& other) noexcept { *this = std::move(other); }
  Release& operator=(Release&& other) noexcept;
  ~Release();

  /// These come last in a function, after whatever can fail: a failed call releases nothing.
  void arm(HurrayReleaseCallback release, void* data, void* context) noexcept;
  void arm(HurrayOwnerReleaseFn release, void* owner) noexcept;

 private:
  HurrayReleaseCallback with_context_ = nullptr;
  HurrayOwnerReleaseFn without_context_ = nullptr;
  void* pointer_ = nullptr;
  void* context_ = nullptr;
};

struct BufferState {
  void* data = nullptr;
  BufferHandle declared = {};
  Release release = {};
  std::shared_ptr<const void> owner = {};  ///< For memory that came from a tensor.
  bool in_list = false;
};

/// Holds its buffers in order, and destroys them in order.
struct BufferListState {
  BufferListState() = default;
  BufferListState(BufferListState&&) = default;
  ~BufferListState();

  /// Takes `buffer` over, unless it throws.
  void push(HurrayBuffer* buffer);

  std::vector<HurrayBuffer*> buffers;
};

struct ContextState {
  std::uint32_t abi_version = HURRAY_C_ABI_VERSION;
  Bytes descriptor = {};
  Release release = {};
};

struct LentFields;

struct DescriptorState {
  Descriptor descriptor = {};
  DescriptorOptions options = {};  ///< Those that let it through, and so will let it be encoded.
  bool on_loan = false;            ///< From a tensor.

  /// Made when they are first lent.
  mutable Bytes encoded = {};
  mutable std::shared_ptr<const LentFields> fields = {};
};

/// Whether the host can read memory of this device and class.
bool is_host_memory(const BufferHandle& handle);

/// Fails if `data` is an address that lacks the alignment that `handle` declares.
Status check_address(const void* data, const BufferHandle& handle);

}  // namespace hurray::capi

struct HurrayDescriptor
    : hurray::capi::Handle<hurray::capi::HandleTag::Descriptor, hurray::capi::DescriptorState> {};
struct HurrayBuffer
    : hurray::capi::Handle<hurray::capi::HandleTag::Buffer, hurray::capi::BufferState> {};
struct HurrayBufferList
    : hurray::capi::Handle<hurray::capi::HandleTag::BufferList, hurray::capi::BufferListState> {};
struct HurrayTensorContext
    : hurray::capi::Handle<hurray::capi::HandleTag::TensorContext, hurray::capi::ContextState> {};
