// What the quantization schemes share. Each is a struct with its wire fields, and these members:
//
//  - `scheme`, `known_flags`: its tag, and the flags that it may have
//  - `read`, `write`, `flags`: its payload after the four-byte header, and that header's flags
//  - `validate`: its rules that the descriptor alone decides
//  - `arrays`, `grouping`: where its parameters are, and which elements share one
//  - `check`: its rules for the value of one parameter
//  - `Formula`: a type with `dequantize` and `zero_code`, and with our way back, `choose` and
//    `quantize`. The specification leaves those two to writers.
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

/// The tag that starts a quantization payload. Private and unknown tags have no enumerator.
enum class Scheme : std::uint8_t {
#define HURRAY_SCHEME(type, name, tag) type = (tag),
#include "hurray/quant/schemes.def"
#undef HURRAY_SCHEME
};

/// A row of the table in quantization.md.
struct SchemeInfo {
  Scheme scheme;          ///< Its tag on the wire.
  std::string_view name;  ///< As messages print it, such as "per-block-affine".
};

/// Every public scheme, by ascending tag.
inline constexpr std::array kSchemes = {
#define HURRAY_SCHEME(type, name, tag) SchemeInfo{Scheme::type, name},
#include "hurray/quant/schemes.def"
#undef HURRAY_SCHEME
};

/// The name in kSchemes, or else "private-extension" or "unknown".
std::string name(Scheme scheme);

/// The one flag that any scheme has: there are no zero points.
inline constexpr std::uint16_t kSymmetricFlag = 0x0001;

/// What a scheme's rules need to know of its tensor.
struct QuantizedTensorInfo {
  ElementType storage;         ///< The type of the codes.
  const Shape& shape;          ///< Borrowed from the descriptor.
  std::size_t layout_buffers;  ///< The layout's own, at the start of the table.
  std::size_t buffers;         ///< All the entries of the table.
};

/// The parameters that apply to one element.
struct Parameters {
  float scale = 1;              ///< Widened to float32, if it is stored in fewer bits.
  std::int32_t zero_point = 0;  ///< The code for zero. It is 0 if the scheme has none.
  friend bool operator==(const Parameters&, const Parameters&) = default;
};

/// The buffers that hold a scheme's parameters.
struct ParameterArrays {
  std::uint32_t scale_buffer;                      ///< An index into the buffer table.
  ElementType scale_type;                          ///< Of each entry of that buffer.
  std::optional<std::uint32_t> zero_point_buffer;  ///< Of int32 entries. Absent when symmetric.

  /// Where the zero points start in their buffer. If it is also that of the `count` scales, they
  /// follow those with no padding (ruling shared-parameter-buffer).
  std::uint64_t zero_point_offset(std::uint64_t count) const {
    return zero_point_buffer == scale_buffer ? count * (find_info(scale_type)->bits / 8) : 0;
  }
};

/// Which elements share a parameter.
struct Grouping {
  /// Whether a parameter serves all elements, one index along `axis`, or a run along `axis`.
  enum class By : std::uint8_t { Tensor, Channel, Block };

  By by = By::Tensor;            ///< Decides which of the next two apply.
  std::uint32_t axis = 0;        ///< For Channel and Block.
  std::uint32_t block_size = 0;  ///< For Block, in elements. The last block may be shorter.

  /// The number of parameters.
  Checked count(const Shape& shape) const;

  /// The parameter of the element at `index`. For blocks, the block's coordinate varies fastest
  /// whatever the axis (ruling scale-order).
  std::uint64_t entry(const Shape& shape, const Index& index) const;
};

/// The finite values that share a parameter, and zero.
struct ValueRange {
  float lowest = 0;   ///< At most 0.
  float highest = 0;  ///< At least 0.

  /// The largest absolute value in the range.
  float magnitude() const { return -lowest > highest ? -lowest : highest; }
};

}  // namespace hurray
