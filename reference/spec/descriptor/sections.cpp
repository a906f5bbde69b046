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
  WireWriter counter;
  write_payload(counter, *this);
  out.write(static_cast<std::uint32_t>(counter.size()));
  write_payload(out, *this);
}

Shard Shard::read(WireReader& in, std::size_t rank) {
  return {in.read_array<std::uint64_t>("parent_shape", rank),
          in.read_array<std::uint64_t>("shard_offset", rank)};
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

Statistics Statistics::read(WireReader& in) {
  const auto read_flag = [&](const char* field) {
    return in.read_bool(field, "statistics.boolean"_clause, ErrorKind::InvalidStatistics);
  };
  Statistics stats;
  stats.computed_mask = in.read<std::uint32_t>("stats.computed_mask", show_hex<8>);
  in.read_reserved("stats._reserved", 4, "statistics.reserved"_clause);
  stats.nnz = in.read<std::uint64_t>("stats.nnz");
  stats.sparsity_ratio = in.read<double>("stats.sparsity_ratio");
  stats.value_min = in.read<double>("stats.value_min");
  stats.value_max = in.read<double>("stats.value_max");
  stats.value_abs_max = in.read<double>("stats.value_abs_max");
  stats.value_mean = in.read<double>("stats.value_mean");
  stats.value_stddev = in.read<double>("stats.value_stddev");
  stats.nm_n = in.read<std::uint8_t>("stats.nm_n");
  stats.nm_m = in.read<std::uint8_t>("stats.nm_m");
  stats.has_nan = read_flag("stats.has_nan");
  stats.has_inf = read_flag("stats.has_inf");
  in.read_reserved("stats._reserved2", 4, "statistics.reserved"_clause);
  return stats;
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
  return {};
}

bool operator==(const Statistics& a, const Statistics& b) {
  return written_by([&](WireWriter& out) { a.write(out); }) ==
         written_by([&](WireWriter& out) { b.write(out); });
}

ExtensionType ExtensionType::read(WireReader& in) {
  const auto read_flag = [&](const char* field) {
    return in.read_bool(field, "extension.boolean"_clause, ErrorKind::InvalidExtensionType);
  };
  ExtensionType type;
  type.bit_width = in.read<std::uint32_t>("ext_type.bit_width");
  type.packing_factor = in.read<std::uint8_t>("ext_type.packing_factor");
  type.is_float = read_flag("ext_type.is_float");
  type.is_signed = read_flag("ext_type.is_signed");
  type.sign_bits = in.read<std::uint8_t>("ext_type.sign_bits");
  type.exponent_bits = in.read<std::uint8_t>("ext_type.exponent_bits");
  type.mantissa_bits = in.read<std::uint8_t>("ext_type.mantissa_bits");
  in.read_reserved("ext_type._reserved", 2, "extension.reserved"_clause);
  type.exponent_bias = in.read<std::uint32_t>("ext_type.exponent_bias");
  type.has_nan = read_flag("ext_type.has_nan");
  type.has_inf = read_flag("ext_type.has_inf");
  in.read_reserved("ext_type._reserved2", 2, "extension.reserved"_clause);
  return type;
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

MemberRole read_member_section(WireReader& in) {
  const auto role = in.read<MemberRole>("member_role", show_name<MemberRole>);
  in.read_reserved("composite_member._reserved", 15, "member.reserved"_clause);
  return role;
}

void write_member_section(WireWriter& out, MemberRole role) {
  out.write(role);
  out.write_zeros(15);
}

}  // namespace hurray
