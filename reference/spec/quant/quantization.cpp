#include "hurray/quant/quantization.hpp"

#include "quant/moved.hpp"

namespace hurray {
namespace {

template <typename Q>
Status read_scheme(WireReader& in, std::uint8_t version, std::uint16_t flags, Q& fields) {
  HURRAY_REQUIRE(version <= kSchemeVersion, "quant.scheme-version"_clause, InvalidQuantization,
                 "scheme_version", kSchemeVersion, version);
  HURRAY_REQUIRE(version != 0, "quant.scheme-version-zero"_clause, InvalidQuantization,
                 "scheme_version", kSchemeVersion, version);
  HURRAY_REQUIRE((flags & ~Q::known_flags) == 0, "quant.reserved-flags"_clause, InvalidQuantization,
                 "quant.flags", cat("no bit outside ", hex(Q::known_flags, 4)), hex(flags, 4));
  return fields.read(in, flags);
}

}  // namespace

Scheme scheme_of(const Quantization& quantization) {
  return std::visit([](const auto& q) { return q.scheme; }, quantization);
}

std::optional<ParameterArrays> parameter_arrays(const Quantization& quantization) {
  return std::visit([](const auto& q) -> std::optional<ParameterArrays> { return q.arrays(); },
                    quantization);
}

Grouping grouping(const Quantization& quantization) {
  return std::visit([](const auto& q) { return q.grouping(); }, quantization);
}

Quantization with_buffers(Quantization quantization, std::uint32_t scale_buffer,
                          std::uint32_t zero_point_buffer) {
  std::visit(
      [&](auto& q) {
        if constexpr (requires { q.scale_buffer_index; }) q.scale_buffer_index = scale_buffer;
        if constexpr (requires { q.zero_point_buffer_index; }) {
          if (q.zero_point_buffer_index) q.zero_point_buffer_index = zero_point_buffer;
        }
      },
      quantization);
  return quantization;
}

Quantization with_axis(Quantization quantization, std::uint32_t axis) {
  std::visit(
      [&](auto& q) {
        if constexpr (requires { q.axis; }) q.axis = axis;
      },
      quantization);
  return quantization;
}

Status read_quantization(WireReader& in, Quantization& quantization) {
  const auto scheme = in.read<Scheme>("scheme_tag", show_tag<Scheme>);
  const auto version = in.read<std::uint8_t>("scheme_version", show_nothing);
  const auto flags = in.read<std::uint16_t>("quant.flags", show_nothing);
  HURRAY_TRY(in.status());
#define HURRAY_SCHEME(type, name, tag) \
  if (scheme == Scheme::type) return read_scheme(in, version, flags, quantization.emplace<type>());
#include "hurray/quant/schemes.def"
#undef HURRAY_SCHEME
  return Error(ErrorKind::InvalidQuantization,
               is_invalid(scheme) ? "quant.invalid-scheme"_clause : "quant.unknown-scheme"_clause,
               "scheme_tag", cat("0x01 to ", hex(tag_byte(kSchemes.back().scheme))),
               hex(tag_byte(scheme)));
}

void write_quantization(WireWriter& out, const Quantization& quantization) {
  std::visit(
      [&](const auto& q) {
        out.write(q.scheme);
        out.write(kSchemeVersion);
        out.write(q.flags());
        q.write(out);
      },
      quantization);
}

Status validate_quantization(const Quantization& quantization, const QuantizedTensorInfo& tensor) {
  return std::visit([&](const auto& q) { return q.validate(tensor); }, quantization);
}

SchemeFunctions scheme_functions(const Quantization& quantization) {
  return std::visit(
      []<typename Q>(const Q& /*fields*/) {
        using F = typename Q::Formula;
        return SchemeFunctions{Q::check, F::dequantize, F::choose, F::quantize, F::zero_code};
      },
      quantization);
}

}  // namespace hurray
