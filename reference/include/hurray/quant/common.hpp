// What the quantization schemes share. Each is a struct with its wire fields, and these members:
//
//   read, write, flags   its payload after the four-byte header, and that header's flags
//   validate             its rules that the descriptor alone decides
//   arrays, grouping     where its parameters are, and which elements share one
//   check                its rules for the value of one parameter
//   Formula              a type with `dequantize` and `zero_code`, and with our way back,
//                        `choose` and `quantize`. The specification leaves those two to
//                        writers.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hurray/core/element_type.hpp"
#include "hurray/core/packing.hpp"
#include "hurray/core/result.hpp"
#include "hurray/core/shape.hpp"
#include "hurray/core/wire.hpp"

namespace hurray {

enum class Scheme : std::uint8_t {
#define HURRAY_SCHEME(type, name, tag) type = (tag),
#include "hurray/quant/schemes.def"
#undef HURRAY_SCHEME
};

struct SchemeInfo {
  Scheme scheme;
  std::string_view name;
};

inline constexpr std::array kSchemes = {
#define HURRAY_SCHEME(type, name, tag) SchemeInfo{Scheme::type, name},
#include "hurray/quant/schemes.def"
#undef HURRAY_SCHEME
};

std::string name(Scheme scheme);

/// The one flag that any scheme has: there are no zero points.
inline constexpr std::uint16_t kSymmetricFlag = 0x0001;

/// What a scheme's rules need to know of its tensor.
struct QuantizedTensorInfo {
  ElementType storage;
  const Shape& shape;
  std::size_t layout_buffers;  ///< The layout's own, at the start of the table.
  std::size_t buffers;
};

/// The parameters that apply to one element.
struct Parameters {
  float scale = 1;
  std::int32_t zero_point = 0;
  friend bool operator==(const Parameters&, const Parameters&) = default;
};

/// The buffers that hold a scheme's parameters.
struct ParameterArrays {
  std::uint32_t scale_buffer;
  ElementType scale_type;
  std::optional<std::uint32_t> zero_point_buffer;

  /// Where the zero points start in their buffer. If it is also that of the `count` scales, they
  /// follow those with no padding (ruling shared-parameter-buffer).
  std::uint64_t zero_point_offset(std::uint64_t count) const {
    return zero_point_buffer == scale_buffer ? count * (find_info(scale_type)->bits / 8) : 0;
  }
};

/// Which elements share a parameter.
struct Grouping {
  enum class By : std::uint8_t { Tensor, Channel, Block };

  By by = By::Tensor;
  std::uint32_t axis = 0;
  std::uint32_t block_size = 0;

  /// The number of parameters.
  Checked count(const Shape& shape) const;

  /// The parameter of the element at `index`. For blocks, the block's coordinate varies fastest
  /// whatever the axis (ruling scale-order).
  std::uint64_t entry(const Shape& shape, const Index& index) const;
};

/// The finite values that share a parameter, and zero.
struct ValueRange {
  float lowest = 0;
  float highest = 0;

  float magnitude() const { return -lowest > highest ? -lowest : highest; }
};

}  // namespace hurray
