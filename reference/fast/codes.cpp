#include "fast/codes.hpp"

#include <bit>

#include "core/elements.hpp"
#include "core/float_format.hpp"
#include "hurray/quant/nf4.hpp"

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
  const int bias = (1 << (format.exponent_bits - 1)) - 1;
  const auto nan = format.encode(std::numeric_limits<double>::quiet_NaN()).value_or(0);
  Codes codes{Codes::Kind::Float, type.bits, format.mantissa_bits, bias,
              static_cast<std::int32_t>(nan)};
  for (std::size_t entry = 0; entry < 16; ++entry) {
    const std::uint64_t code = type.bits == 4 ? entry : (entry - 4) & 0x7F;
    set_level(codes, entry, static_cast<float>(format.decode(code)));
  }
  return codes;
}

Codes integer_codes(const ElementTypeInfo& type) {
  using enum TypeCategory;
  if (type.category == Bool) return {Codes::Kind::Bool, type.bits};
  const bool is_signed = type.category == Signed;
  Codes codes{is_signed ? Codes::Kind::Signed : Codes::Kind::Unsigned, type.bits};
  for (std::size_t entry = 0; type.bits == 4 && entry < 16; ++entry) {
    set_level(codes, entry, static_cast<float>(entry) - (is_signed && entry >= 8 ? 16.0F : 0.0F));
  }
  return codes;
}

bool has_codes(const ElementTypeInfo& type) {
  return type.bits <= 8 && type.type != ElementType::Float8E8M0;
}

struct CodeTables {
  CodeTables() {
    for (std::size_t i = 0; i < kElementTypes.size(); ++i) {
      const ElementTypeInfo& type = kElementTypes[i];
      if (!has_codes(type)) continue;
      by_type[i] = type.category == TypeCategory::Float ? float_codes(type) : integer_codes(type);
    }
    for (std::size_t level = 0; level < kNf4Levels.size(); ++level) {
      set_level(nf4, level, kNf4Levels[level]);
    }
  }

  std::array<Codes, kElementTypes.size()> by_type{};
  Codes nf4{Codes::Kind::Nf4, 4};
};

const CodeTables& code_tables() {
  static const CodeTables tables;
  return tables;
}

}  // namespace

const Codes* codes_of(ElementType type) {
  const ElementTypeInfo* info = find_info(type);
  if (!has_codes(*info)) return nullptr;
  return &code_tables().by_type[static_cast<std::size_t>(info - kElementTypes.data())];
}

const Codes* codes_of(ElementType storage, Scheme scheme) {
  switch (scheme) {
    case Scheme::Nf4: return &code_tables().nf4;
    case Scheme::PerTensorAffine:
    case Scheme::PerChannelAffine:
    case Scheme::PerBlockAffine:
    case Scheme::Mxfp: break;
  }
  return codes_of(storage);
}

Bounds bounds_of(ElementType type) {
  const ElementTypeInfo& info = *find_info(type);
  if (info.category != TypeCategory::Float) {
    const IntegerRange range = integer_range(info);
    return {static_cast<double>(range.lowest), static_cast<double>(range.highest)};
  }
  const FloatFormat format = float_format(type);
  const double largest = format.decode(format.largest_code());
  return {-largest, largest};
}

}  // namespace hurray::kernels
