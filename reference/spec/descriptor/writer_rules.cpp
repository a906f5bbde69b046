// The MUSTs on a descriptor that bind writers, and that our readers let through (ruling
// writer-only-rules).
#include "hurray/descriptor/builder.hpp"

namespace hurray {
namespace {

Status check_scalar(const Descriptor& descriptor) {
  HURRAY_REQUIRE(descriptor.rank() > 0 || layout_tag(descriptor.layout) != LayoutTag::ColumnMajor,
                 "shape.scalar-layout"_clause, InvalidLayout, "layout_tag",
                 "row-major for a scalar", "column-major");
  return {};
}

// With any element, it is working out the extent that finds this.
Status check_empty_morton(const Descriptor& descriptor) {
  const auto* morton = std::get_if<Morton>(&descriptor.layout);
  if (morton == nullptr || !is_empty(descriptor.shape) || is_dynamic(descriptor.shape)) return {};
  return morton->check_covers(descriptor.shape);
}

Status check_device(const Descriptor& descriptor) {
  if (descriptor.buffers.empty()) return {};
  const Device device = descriptor.buffers[0].device;
  HURRAY_REQUIRE(device <= Device::OpenCl || is_private(device), "handle.device-reserved"_clause,
                 InvalidDevice, "buffer[0].device_tag", "an assigned or private tag",
                 hex(tag_byte(device)));
  return {};
}

Status check_statistics_fields(const Descriptor& descriptor) {
  if (!descriptor.statistics) return {};
  const Statistics& stats = *descriptor.statistics;
  HURRAY_REQUIRE(!stats.has(Statistics::kValueStatsValid) || !(stats.value_stddev < 0),
                 "statistics.stddev"_clause, InvalidStatistics, "stats.value_stddev", "at least 0",
                 stats.value_stddev);
  HURRAY_REQUIRE(!stats.has(Statistics::kNmSparsityValid) || stats.nm_n <= stats.nm_m,
                 "statistics.nm-order"_clause, InvalidStatistics, "stats.nm_n",
                 cat("at most nm_m, ", stats.nm_m), stats.nm_n);
  HURRAY_REQUIRE(!stats.has(Statistics::kSparsityValid) ||
                     (stats.sparsity_ratio >= 0 && stats.sparsity_ratio <= 1),
                 "statistics.sparsity-range"_clause, InvalidStatistics, "stats.sparsity_ratio",
                 "from 0 to 1", stats.sparsity_ratio);
  const std::uint64_t stored = layout_nnz(descriptor.layout).value_or(stats.nnz);
  HURRAY_REQUIRE(!stats.has(Statistics::kNnzValid) || stats.nnz == stored,
                 "statistics.sparse-nnz"_clause, InvalidStatistics, "stats.nnz", stored, stats.nnz);
  return {};
}

Status check_extension_fields(const Descriptor& descriptor) {
  if (!descriptor.extension_type) return {};
  const ExtensionType& type = *descriptor.extension_type;
  const bool has_float_fields =
      (type.sign_bits | type.exponent_bits | type.mantissa_bits | type.exponent_bias) != 0;
  HURRAY_REQUIRE(type.is_float || !has_float_fields, "extension.integer-fields"_clause,
                 InvalidExtensionType, "an integer type's sign, exponent, mantissa or bias field",
                 0, "set");
  HURRAY_REQUIRE(!type.is_float || !type.is_signed, "extension.float-unsigned"_clause,
                 InvalidExtensionType, "ext_type.is_signed", "0 for a float", 1);
  HURRAY_REQUIRE(type.sign_bits <= 1, "extension.sign-bits"_clause, InvalidExtensionType,
                 "ext_type.sign_bits", "0 or 1", type.sign_bits);
  return {};
}

Status check_surplus_buffers(const Descriptor& descriptor) {
  const bool is_known = addressing(descriptor.layout) != Addressing::Opaque &&
                        (!descriptor.quantization || descriptor.scheme() != nullptr);
  if (!is_known) return {};
  std::size_t used = layout_buffer_count(descriptor.layout, descriptor.rank());
  if (const auto arrays =
          descriptor.scheme() ? parameter_arrays(*descriptor.scheme()) : std::nullopt) {
    used +=
        arrays->zero_point_buffer.value_or(arrays->scale_buffer) == arrays->scale_buffer ? 1 : 2;
  }
  HURRAY_REQUIRE(descriptor.buffers.size() == used, "buffers.surplus"_clause, BufferMismatch,
                 "buffer_count", used, descriptor.buffers.size());
  return {};
}

}  // namespace

std::vector<Error> broken_writer_rules(const Descriptor& descriptor) {
  std::vector<Error> broken;
  for (const auto check : {check_scalar, check_empty_morton, check_device, check_statistics_fields,
                           check_extension_fields, check_surplus_buffers}) {
    if (const Status status = check(descriptor); !status) broken.push_back(status.error());
  }
  return broken;
}

Status check_writer_rules(const Descriptor& descriptor) {
  const std::vector<Error> broken = broken_writer_rules(descriptor);
  return broken.empty() ? Status{} : broken.front();
}

}  // namespace hurray
