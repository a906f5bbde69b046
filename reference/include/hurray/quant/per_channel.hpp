// A float32 scale and a zero point for each index along one axis
// (quantization/per-channel-affine.md).
#pragma once

#include "hurray/quant/affine.hpp"

namespace hurray {

/// value = scale * (code - zero_point), with parameters for each index along `axis`.
struct PerChannelAffine {
  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  static constexpr Scheme scheme = Scheme::PerChannelAffine;
  static constexpr std::uint16_t known_flags = kSymmetricFlag;
  using Formula = Affine;
  /// @}

  std::uint32_t axis = 0;                ///< The dimension whose indices are the channels.
  std::uint32_t scale_buffer_index = 1;  ///< Into the buffer table.
  std::optional<std::uint32_t> zero_point_buffer_index = {};  ///< Absent when symmetric.

  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::uint16_t flags);
  void write(WireWriter& out) const;
  std::uint16_t flags() const { return zero_point_buffer_index ? 0 : kSymmetricFlag; }
  Status validate(const QuantizedTensorInfo& tensor) const;

  ParameterArrays arrays() const {
    return {scale_buffer_index, ElementType::Float32, zero_point_buffer_index};
  }
  Grouping grouping() const { return {Grouping::By::Channel, axis}; }
  static Status check(ElementType storage, Parameters parameters, std::uint64_t entry);
  /// @}

  friend bool operator==(const PerChannelAffine&, const PerChannelAffine&) = default;
};

}  // namespace hurray
