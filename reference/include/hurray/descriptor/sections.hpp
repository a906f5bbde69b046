// The descriptor's optional sections (metadata.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hurray/core/result.hpp"
#include "hurray/core/shape.hpp"
#include "hurray/core/wire.hpp"
#include "hurray/quant/quantization.hpp"

namespace hurray {

/// The quantization section. Together its two members reproduce the payload exactly.
struct QuantizationSection {
  /// Absent for a payload that only permissive mode lets through.
  std::optional<Quantization> scheme = {};

  /// The bytes after the scheme's fields, or without a scheme, the whole payload.
  Bytes raw = {};

  /// The bytes that follow `quantization_length`.
  Bytes payload() const;
  /// Writes the whole section: `quantization_length`, and then the payload.
  void write(WireWriter& out) const;

  friend bool operator==(const QuantizationSection&, const QuantizationSection&) = default;
};

/// Where the tensor lies in a larger one.
struct Shard {
  Shape parent_shape = {};  ///< It has the rank of the shard.
  Index offset = {};        ///< The parent's index of the shard's first element.

  /// @{
  /// The section's fields on the wire, and its rules: a shard of `shape` lies inside its parent.
  void read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;
  /// @}

  friend bool operator==(const Shard&, const Shard&) = default;
};

/// Advisory figures. A field means something only if its bit of `computed_mask` is set.
struct Statistics {
  /// @{
  /// A bit of `computed_mask`, which says that the fields it is named for hold a value.
  static constexpr std::uint32_t kNnzValid = 1U << 0;
  static constexpr std::uint32_t kSparsityValid = 1U << 1;
  static constexpr std::uint32_t kValueRangeValid = 1U << 2;  ///< min, max and abs_max
  static constexpr std::uint32_t kValueStatsValid = 1U << 3;  ///< mean and stddev
  static constexpr std::uint32_t kNmSparsityValid = 1U << 4;
  static constexpr std::uint32_t kNanInfValid = 1U << 5;
  /// @}

  std::uint32_t computed_mask = 0;  ///< kNnzValid and the like, or-ed together.
  std::uint64_t nnz = 0;            ///< The number of elements that are not zero.
  double sparsity_ratio = 0;        ///< The fraction of the elements that are zero, from 0 to 1.
  /// @{
  /// Taken over the tensor's values after dequantization.
  double value_min = 0;
  double value_max = 0;
  double value_abs_max = 0;
  double value_mean = 0;
  double value_stddev = 0;
  /// @}
  /// @{
  /// N:M sparsity: at most `nm_n` of each `nm_m` consecutive elements are not zero.
  std::uint8_t nm_n = 0;
  std::uint8_t nm_m = 0;
  /// @}
  /// @{
  /// 0 or 1, unless kNanInfValid is clear.
  std::uint8_t has_nan = 0;
  std::uint8_t has_inf = 0;
  /// @}

  /// Whether `computed_mask` has `bit`, which is one of the constants above.
  bool has(std::uint32_t bit) const { return (computed_mask & bit) != 0; }

  /// @{
  /// The section's fields on the wire, and the rules that need no data. check_statistics() compares
  /// them with the data.
  void read(WireReader& in);
  void write(WireWriter& out) const;
  Status validate() const;
  /// @}

  /// Bit for bit, so that a NaN equals itself.
  friend bool operator==(const Statistics& a, const Statistics& b);
};

/// What a private element type says of itself.
struct ExtensionType {
  std::uint32_t bit_width = 8;      ///< Of one element: 1, 2 or 4 if it is under a byte.
  std::uint8_t packing_factor = 1;  ///< The elements in a byte, or 1 for wider ones.
  bool is_float = false;            ///< Otherwise it is an integer type.
  bool is_signed = false;           ///< For integer types.
  /// @{
  /// The encoding of a float type. Zero for an integer type.
  std::uint8_t sign_bits = 0;
  std::uint8_t exponent_bits = 0;
  std::uint8_t mantissa_bits = 0;
  std::uint32_t exponent_bias = 0;
  /// @}
  /// @{
  /// Whether a float type has a code for this value.
  bool has_nan = false;
  bool has_inf = false;
  /// @}

  /// @{
  /// The section's fields on the wire, and the rules among them.
  void read(WireReader& in);
  void write(WireWriter& out) const;
  Status validate() const;
  /// @}

  friend bool operator==(const ExtensionType&, const ExtensionType&) = default;
};

/// The composite member section: the part that a tensor plays in an overlay.
enum class MemberRole : std::uint8_t { Correction = 0x00, Base = 0x01 };

/// The value as messages and the inspector print it.
std::string name(MemberRole role);

}  // namespace hurray
