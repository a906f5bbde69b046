// Any one scheme, and the payload of the quantization section (quantization.md).
#pragma once

#include <variant>

#include "hurray/quant/common.hpp"
#include "hurray/quant/mxfp.hpp"
#include "hurray/quant/nf4.hpp"
#include "hurray/quant/per_block.hpp"
#include "hurray/quant/per_channel.hpp"
#include "hurray/quant/per_tensor.hpp"

namespace hurray {

/// The `scheme_version` that is written, and the highest that is read, for every scheme.
inline constexpr std::uint8_t kSchemeVersion = 1;

/// @cond
template <typename Placeholder, typename... Schemes>
using SchemeVariant = std::variant<Schemes...>;
/// @endcond

/// One of the five schemes with its fields: a std::variant of the structs in schemes.def. The
/// `void` stands before the first row's comma, and is dropped.
using Quantization = SchemeVariant<void
#define HURRAY_SCHEME(type, name, tag) , type
#include "hurray/quant/schemes.def"
#undef HURRAY_SCHEME
                                   >;

/// The tag of the scheme that is held.
Scheme scheme_of(const Quantization& quantization);

/// Where the parameters are. Nothing for the per-tensor scheme, which holds its own.
std::optional<ParameterArrays> parameter_arrays(const Quantization& quantization);

/// Which elements share a scale and a zero point.
Grouping grouping(const Quantization& quantization);

/// Reads the header and the scheme's fields, and leaves any padding in `in`.
Status read_quantization(WireReader& in, Quantization& quantization);

/// Writes the four-byte header and the scheme's fields, without `quantization_length`.
void write_quantization(WireWriter& out, const Quantization& quantization);

/// The scheme's own rules.
Status validate_quantization(const Quantization& quantization, const QuantizedTensorInfo& tensor);

/// A scheme's arithmetic, chosen at run time. Each member is the scheme's function of that name.
struct SchemeFunctions {
  /// @{
  /// Never null. Affine describes the arithmetic, and quant/common.hpp the rest.
  Status (*check)(ElementType storage, Parameters parameters, std::uint64_t entry);
  float (*dequantize)(ElementType storage, ElementBits code, Parameters parameters);
  Result<Parameters> (*choose)(ElementType storage, ValueRange range, bool symmetric,
                               ElementType scale_type);
  Result<ElementBits> (*quantize)(ElementType storage, float value, Parameters parameters);
  std::optional<ElementBits> (*zero_code)(ElementType storage, Parameters parameters);
  /// @}
};

/// Chooses once, so that a loop over elements need not visit the variant.
SchemeFunctions scheme_functions(const Quantization& quantization);

}  // namespace hurray
