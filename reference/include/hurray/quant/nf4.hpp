// Sixteen fixed levels and a float32 scale for each block (quantization/nf4.md).
#pragma once

#include <array>

#include "hurray/quant/common.hpp"

namespace hurray {

/// The number that each 4-bit code stands for, before it is scaled.
inline constexpr std::array<float, 16> kNf4Levels = {
    -1.0F,
    -0.6961928009986877F,
    -0.5250730514526367F,
    -0.39491748809814453F,
    -0.28444138169288635F,
    -0.18477343022823334F,
    -0.09105003625154495F,
    0.0F,
    0.07958029955625534F,
    0.16093020141124725F,
    0.24611230194568634F,
    0.33791524171829224F,
    0.44070982933044434F,
    0.5626170039176941F,
    0.7229568362236023F,
    1.0F,
};

/// value = scale * kNf4Levels[code], with codes of type uint4.
struct Nf4 {
  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  static constexpr Scheme scheme = Scheme::Nf4;
  static constexpr std::uint16_t known_flags = 0;
  using Formula = Nf4;
  /// @}

  std::uint32_t axis = 0;                ///< The dimension along which blocks run.
  std::uint32_t block_size = 64;         ///< In elements: a power of two, and at least 8.
  std::uint32_t scale_buffer_index = 1;  ///< Into the buffer table.

  /// @name What every scheme has
  /// quant/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::uint16_t flags);
  void write(WireWriter& out) const;
  static std::uint16_t flags() { return 0; }
  Status validate(const QuantizedTensorInfo& tensor) const;

  ParameterArrays arrays() const { return {scale_buffer_index, ElementType::Float32, {}}; }
  Grouping grouping() const { return {Grouping::By::Block, axis, block_size}; }
  static Status check(ElementType storage, Parameters parameters, std::uint64_t entry);

  static float dequantize(ElementType storage, ElementBits code, Parameters parameters);
  /// @}

  /// The scale is the block's largest magnitude.
  static Result<Parameters> choose(ElementType storage, ValueRange range, bool symmetric,
                                   ElementType scale_type);

  /// The nearest level. Fails for NaN and infinity.
  static Result<ElementBits> quantize(ElementType storage, float value, Parameters parameters);
  /// The code that stands for zero, which a sparse layout need not store.
  static std::optional<ElementBits> zero_code(ElementType storage, Parameters parameters);

  friend bool operator==(const Nf4&, const Nf4&) = default;
};

}  // namespace hurray
