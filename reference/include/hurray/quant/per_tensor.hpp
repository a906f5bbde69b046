// One scale and zero point, inside the descriptor (quantization/per-tensor-affine.md).
#pragma once

#include "hurray/quant/affine.hpp"

namespace hurray {

/// value = scale * (code - zero_point), with the same parameters for every element.
struct PerTensorAffine {
  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  static constexpr Scheme scheme = Scheme::PerTensorAffine;
  static constexpr std::uint16_t known_flags = 0;
  using Formula = Affine;
  /// @}

  float scale = 1;              ///< Finite, and not zero.
  std::int32_t zero_point = 0;  ///< The code for zero, within the range of the storage type.

  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::uint16_t flags);
  void write(WireWriter& out) const;
  static std::uint16_t flags() { return 0; }
  Status validate(const QuantizedTensorInfo& tensor) const;

  static std::optional<ParameterArrays> arrays() { return std::nullopt; }
  static Grouping grouping() { return {}; }
  static Status check(ElementType storage, Parameters parameters, std::uint64_t entry);
  /// @}

  friend bool operator==(const PerTensorAffine&, const PerTensorAffine&) = default;
};

}  // namespace hurray
