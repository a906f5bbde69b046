#include "fast/codes.hpp"

#include <bit>

#include "core/elements.hpp"
#include "core/float_format.hpp"

namespace hurray::kernels {
namespace {

void set_level(Codes& codes, std::size_t entry, float level) {
  for (std::size_t byte = 0; byte < 4; ++byte) {
    codes.level_bytes[byte][entry] =
        static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(level) >> (8 * byte));
  }
}

Codes float_codes(const ElementTypeInfo& type) {
  const FloatFormat format = float_format(type.type);
  const auto largest = static_cast<float>(format.decode(format.largest_code()));
  const int bias = (1 << (format.exponent_bits - 1)) - 1;
  Codes codes{Codes::Kind::Float, type.bits, -largest, largest, format.mantissa_bits, bias};
  for (std::size_t entry = 0; entry < 16; ++entry) {
    const std::uint64_t code = type.bits == 4 ? entry : (entry - 4) & 0x7F;
    set_level(codes, entry, static_cast<float>(format.decode(code)));
  }
  return codes;
}

Codes integer_codes(const ElementTypeInfo& type, bool mxfp) {
  const IntegerRange range = integer_range(type);
  const auto highest = static_cast<float>(range.highest);
  Codes codes{range.lowest < 0 ? Codes::Kind::Signed : Codes::Kind::Unsigned, type.bits,
              mxfp ? -highest : static_cast<float>(range.lowest), highest};
  for (std::size_t code = 0; code < 16; ++code) {
    set_level(codes, code, static_cast<float>(to_double(decode_element(type.type, {code}))));
  }
  return codes;
}

struct CodeTables {
  CodeTables() {
    for (std::size_t i = 0; i < kElementTypes.size(); ++i) {
      const ElementTypeInfo& type = kElementTypes[i];
      if (type.bits > 8 || type.type == ElementType::Float8E8M0) continue;
      const bool is_float = type.category == TypeCategory::Float;
      mxfp[i] = is_float ? float_codes(type) : integer_codes(type, true);
      if (!is_float) affine[i] = integer_codes(type, false);
    }
    for (std::size_t level = 0; level < kNf4Levels.size(); ++level) {
      set_level(nf4, level, kNf4Levels[level]);
    }
  }

  std::array<Codes, kElementTypes.size()> affine{};
  std::array<Codes, kElementTypes.size()> mxfp{};
  Codes nf4{Codes::Kind::Nf4, 4};
};

ScaleRule::Kind rule_kind(const QuantizeSpec& spec) {
  using enum ScaleRule::Kind;
  if (spec.scheme == Scheme::Nf4) return Magnitude;
  if (spec.scheme == Scheme::Mxfp) return PowerOfTwo;
  if (spec.full_range) return FullRange;
  return spec.symmetric ? Symmetric : Asymmetric;
}

}  // namespace

const Codes* codes_for(Scheme scheme, ElementType storage) {
  static const CodeTables tables;
  const ElementTypeInfo* type = find_info(storage);
  if (type == nullptr || type->bits > 8) return nullptr;
  const auto row = static_cast<std::size_t>(type - kElementTypes.data());
  switch (scheme) {
    case Scheme::PerTensorAffine:
    case Scheme::PerChannelAffine:
    case Scheme::PerBlockAffine: return &tables.affine[row];
    case Scheme::Nf4: return &tables.nf4;
    case Scheme::Mxfp: return &tables.mxfp[row];
  }
  return nullptr;
}

ScaleRule scale_rule(const QuantizeSpec& spec, const Codes& codes) {
  const FloatFormat format =
      float_format(spec.scheme == Scheme::PerBlockAffine ? spec.scale_type : ElementType::Float32);
  return {rule_kind(spec),
          codes.lowest,
          codes.highest,
          format.mantissa_bits,
          format.decode(std::uint64_t{1} << format.mantissa_bits),
          format.decode(format.largest_code())};
}

}  // namespace hurray::kernels
