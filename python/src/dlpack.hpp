// The structures of DLPack 1.1 (dmlc.github.io/dlpack). Distributions still ship the header of 0.6.
#pragma once

#include <cstdint>

namespace hurray::python::dlpack {

inline constexpr std::uint32_t kMajor = 1;
inline constexpr std::uint32_t kMinor = 1;

inline constexpr std::uint64_t kReadOnly = 1U << 0;
inline constexpr std::uint64_t kIsCopied = 1U << 1;
inline constexpr std::uint64_t kIsPadded = 1U << 2;  // Each sub-byte element has a byte of its own.

struct Tensor {
  void* data;
  std::int32_t device_type;
  std::int32_t device_id;
  std::int32_t ndim;
  std::uint8_t type_code;
  std::uint8_t type_bits;
  std::uint16_t type_lanes;
  std::int64_t* shape;
  std::int64_t* strides;  ///< In elements. Null means row-major.
  std::uint64_t byte_offset;
};

/// DLManagedTensor, from before 1.0.
struct Legacy {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(Legacy* self);
};

/// DLManagedTensorVersioned.
struct Versioned {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";

  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Versioned* self);
  std::uint64_t flags;
  Tensor tensor;
};

}  // namespace hurray::python::dlpack
