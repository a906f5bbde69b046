// The structures and numbers of DLPack 1.1 (dmlc.github.io/dlpack), under names of our own.
// Distributions still ship the header of 0.6.
#pragma once

#include <array>
#include <cstdint>

#include "hurray/access/dlpack.hpp"

namespace hurray::dlpack {

inline constexpr std::uint32_t kMajor = 1;
inline constexpr std::uint32_t kMinor = 1;

inline constexpr std::uint64_t kReadOnly = 1U << 0;
inline constexpr std::uint64_t kIsCopied = 1U << 1;
inline constexpr std::uint64_t kIsPadded = 1U << 2;  // Each sub-byte element has a byte of its own.

/// DLTensor.
struct Fields {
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
  Fields tensor;
  void* context;
  void (*deleter)(::DLManagedTensor* self);
};

/// DLManagedTensorVersioned.
struct Versioned {
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(::DLManagedTensorVersioned* self);
  std::uint64_t flags;
  Fields tensor;
};

struct TypeRow {
  ElementType type;
  std::uint8_t code;  ///< DLDataTypeCode.
  std::uint8_t bits;
};

/// Where python-bindings.md differs from DLPack, DLPack wins (ruling python-dlpack).
inline constexpr auto kTypes = [] {
  using enum ElementType;
  return std::to_array<TypeRow>({{Float16, 2, 16},    {Float32, 2, 32},     {Float64, 2, 64},
                                 {BFloat16, 4, 16},   {Int8, 0, 8},         {Int16, 0, 16},
                                 {Int32, 0, 32},      {Int64, 0, 64},       {UInt8, 1, 8},
                                 {UInt16, 1, 16},     {UInt32, 1, 32},      {UInt64, 1, 64},
                                 {Complex64, 5, 64},  {Complex128, 5, 128}, {Bool, 6, 8},
                                 {Float8E4M3, 10, 8}, {Float8E5M2, 12, 8},  {Float8E8M0, 14, 8},
                                 {Float6E2M3, 15, 6}, {Float6E3M2, 16, 6},  {Float4E2M1, 17, 4}});
}();

struct DeviceRow {
  Device device;
  std::array<std::int32_t, 3> types;  ///< DLDeviceType by memory class, or 0 where there is none.
};

/// python-bindings.md, Device and Memory Class Mapping: standard, host-pinned and unified memory.
inline constexpr auto kDevices = [] {
  using enum Device;
  return std::to_array<DeviceRow>({{Cpu, {1, 1, 1}},
                                   {Cuda, {2, 3, 13}},
                                   {Rocm, {10, 11, 0}},
                                   {Metal, {8, 8, 8}},
                                   {Vulkan, {7, 7, 7}},
                                   {WebGpu, {15, 0, 0}},
                                   {Hexagon, {16, 16, 16}},
                                   {LevelZero, {14, 14, 14}},
                                   {OpenCl, {4, 4, 4}}});
}();

}  // namespace hurray::dlpack
