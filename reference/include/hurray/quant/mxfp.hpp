// OCP microscaling: a power-of-two scale for each block (quantization/mxfp.md).
#pragma once

#include "hurray/quant/common.hpp"

namespace hurray {

/// value = 2^(scale - 127) * code, with a scale of one byte for each block.
struct Mxfp {
  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  static constexpr Scheme scheme = Scheme::Mxfp;
  static constexpr std::uint16_t known_flags = 0;
  using Formula = Mxfp;
  /// @}

  std::uint32_t axis = 0;  ///< The dimension along which blocks run.
  std::uint32_t block_size =
      32;  ///< In elements: a power of two from 16 to 2048 that divides the axis.
  std::uint32_t scale_buffer_index = 1;  ///< Into the buffer table.

  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::uint16_t flags);
  void write(WireWriter& out) const;
  static std::uint16_t flags() { return 0; }
  Status validate(const QuantizedTensorInfo& tensor) const;

  ParameterArrays arrays() const { return {scale_buffer_index, ElementType::Float8E8M0, {}}; }
  Grouping grouping() const { return {Grouping::By::Block, axis, block_size}; }
  /// @}

  /// Fails for the scale bytes 0x00 and 0xFF (ruling e8m0-zero).
  static Status check(ElementType storage, Parameters parameters, std::uint64_t entry);

  /// Integer codes count as plain integers, with no implicit 2^-6 (ruling mxint8).
  static float dequantize(ElementType storage, ElementBits code, Parameters parameters);

  /// OCP's rule: the scale puts the largest magnitude in the storage type's highest binade.
  static Result<Parameters> choose(ElementType storage, ValueRange range, bool symmetric,
                                   ElementType scale_type);

  /// The nearest code, ties to even, saturating. Fails for a NaN or an infinity that the storage
  /// type lacks.
  static Result<ElementBits> quantize(ElementType storage, float value, Parameters parameters);
  /// The code that stands for zero, which a sparse layout need not store.
  static std::optional<ElementBits> zero_code(ElementType storage, Parameters parameters);

  friend bool operator==(const Mxfp&, const Mxfp&) = default;
};

}  // namespace hurray
