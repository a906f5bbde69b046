#include "hurray/descriptor/sections.hpp"

namespace hurray {
namespace {

void write_payload(WireWriter& out, const QuantizationSection& section) {
  if (section.scheme) write_quantization(out, *section.scheme);
  out.write_bytes(section.raw);
}

}  // namespace

Bytes QuantizationSection::payload() const {
  return written_by([&](WireWriter& out) { write_payload(out, *this); });
}

void QuantizationSection::write(WireWriter& out) const {
  const std::size_t start = out.size();
  out.write(std::uint32_t{0});  // quantization_length, which is known at the end.
  write_payload(out, *this);
  out.write_at(start, static_cast<std::uint32_t>(out.size() - start - 4));
}

void Shard::read(WireReader& in, std::size_t rank) {
  in.read_array("parent_shape", parent_shape, rank);
  in.read_array("shard_offset", offset, rank);
}

void Shard::write(WireWriter& out) const {
  out.write_array(parent_shape);
  out.write_array(offset);
}

Status Shard::validate(const Shape& shape) const {
  HURRAY_REQUIRE(parent_shape.size() == shape.size() && offset.size() == shape.size(),
                 "shard.encoding"_clause, InvalidShard, "the shard",
                 cat("one of rank ", shape.size()), cat(offset, " in ", parent_shape));
  for (std::size_t k = 0; k < shape.size(); ++k) {
    HURRAY_REQUIRE(shape[k] != kDynamic && parent_shape[k] != kDynamic, "shard.dynamic"_clause,
                   InvalidShard, indexed(shape[k] == kDynamic ? "shape" : "parent_shape", k),
                   "a known extent in a shard", "dynamic");
    HURRAY_REQUIRE(shape[k] <= parent_shape[k] && offset[k] <= parent_shape[k] - shape[k],
                   "shard.bounds"_clause, InvalidShard, indexed("shard_offset", k),
                   cat("room for ", shape[k], " elements in the parent's ", parent_shape[k]),
                   offset[k]);
  }
  return {};
}

void Statistics::read(WireReader& in) {
  computed_mask = in.read<std::uint32_t>("stats.computed_mask", show_hex<8>);
  in.read_reserved("stats._reserved", 4, "statistics.reserved"_clause);
  nnz = in.read<std::uint64_t>("stats.nnz");
  sparsity_ratio = in.read<double>("stats.sparsity_ratio");
  value_min = in.read<double>("stats.value_min");
  value_max = in.read<double>("stats.value_max");
  value_abs_max = in.read<double>("stats.value_abs_max");
  value_mean = in.read<double>("stats.value_mean");
  value_stddev = in.read<double>("stats.value_stddev");
  nm_n = in.read<std::uint8_t>("stats.nm_n");
  nm_m = in.read<std::uint8_t>("stats.nm_m");
  has_nan = in.read<std::uint8_t>("stats.has_nan");
  has_inf = in.read<std::uint8_t>("stats.has_inf");
  in.read_reserved("stats._reserved2", 4, "statistics.reserved"_clause);
}

void Statistics::write(WireWriter& out) const {
  out.write(computed_mask);
  out.write_zeros(4);
  out.write(nnz);
  for (const double value :
       {sparsity_ratio, value_min, value_max, value_abs_max, value_mean, value_stddev}) {
    out.write(value);
  }
  out.write(nm_n);
  out.write(nm_m);
  out.write(has_nan);
  out.write(has_inf);
  out.write_zeros(4);
}

Status Statistics::validate() const {
  HURRAY_REQUIRE(computed_mask < (kNanInfValid << 1), "statistics.mask-reserved"_clause,
                 InvalidStatistics, "stats.computed_mask", "no bit above bit 5",
                 hex(computed_mask, 8));
  if (!has(kNanInfValid)) return {};
  HURRAY_REQUIRE(has_nan <= 1, "statistics.boolean"_clause, InvalidStatistics, "stats.has_nan",
                 "0 or 1", has_nan);
  HURRAY_REQUIRE(has_inf <= 1, "statistics.boolean"_clause, InvalidStatistics, "stats.has_inf",
                 "0 or 1", has_inf);
  return {};
}

bool operator==(const Statistics& a, const Statistics& b) {
  return written_by([&](WireWriter& out) { a.write(out); }) ==
         written_by([&](WireWriter& out) { b.write(out); });
}

void ExtensionType::read(WireReader& in) {
  const auto read_flag = [&](const char* field) {
    return in.read_bool(field, "extension.boolean"_clause, ErrorKind::InvalidExtensionType);
  };
  bit_width = in.read<std::uint32_t>("ext_type.bit_width");
  packing_factor = in.read<std::uint8_t>("ext_type.packing_factor");
  is_float = read_flag("ext_type.is_float");
  is_signed = read_flag("ext_type.is_signed");
  sign_bits = in.read<std::uint8_t>("ext_type.sign_bits");
  exponent_bits = in.read<std::uint8_t>("ext_type.exponent_bits");
  mantissa_bits = in.read<std::uint8_t>("ext_type.mantissa_bits");
  in.read_reserved("ext_type._reserved", 2, "extension.reserved"_clause);
  exponent_bias = in.read<std::uint32_t>("ext_type.exponent_bias");
  has_nan = read_flag("ext_type.has_nan");
  has_inf = read_flag("ext_type.has_inf");
  in.read_reserved("ext_type._reserved2", 2, "extension.reserved"_clause);
}

void ExtensionType::write(WireWriter& out) const {
  out.write(bit_width);
  out.write(packing_factor);
  out.write(is_float);
  out.write(is_signed);
  out.write(sign_bits);
  out.write(exponent_bits);
  out.write(mantissa_bits);
  out.write_zeros(2);
  out.write(exponent_bias);
  out.write(has_nan);
  out.write(has_inf);
  out.write_zeros(2);
}

Status ExtensionType::validate() const {
  HURRAY_REQUIRE(bit_width > 0, "extension.bit-width"_clause, InvalidExtensionType,
                 "ext_type.bit_width", "at least 1", 0);
  HURRAY_REQUIRE(bit_width >= 8 || 8 % bit_width == 0, "extension.sub-byte-width"_clause,
                 InvalidExtensionType, "ext_type.bit_width", "1, 2, 4 or at least 8", bit_width);
  const std::uint32_t per_byte = bit_width >= 8 ? 1 : 8 / bit_width;
  HURRAY_REQUIRE(packing_factor == per_byte, "extension.packing-factor"_clause,
                 InvalidExtensionType, "ext_type.packing_factor", per_byte, packing_factor);
  return {};
}

std::string name(MemberRole role) {
  switch (role) {
    case MemberRole::Correction: return "correction";
    case MemberRole::Base: return "base";
  }
  return hex(tag_byte(role));
}

}  // namespace hurray
