#include "descriptor/fast_write.hpp"

namespace hurray {
namespace {

// The layouts and the schemes bring their own rules and fields, which inline into straight code.
template <typename Use>
std::size_t with_common_layout(const Layout& layout, Use use) {
  if (const auto* fields = std::get_if<RowMajor>(&layout)) return use(*fields);
  if (const auto* fields = std::get_if<Csr>(&layout)) return use(*fields);
  if (const auto* fields = std::get_if<Csc>(&layout)) return use(*fields);
  if (const auto* fields = std::get_if<Coo>(&layout)) return use(*fields);
  if (const auto* fields = std::get_if<ColumnMajor>(&layout)) return use(*fields);
  return 0;
}

template <typename Fields>
std::size_t size_of_fields(const Fields& fields) {
  WireWriter counter;
  fields.write(counter);
  return counter.size();
}

bool is_common(const BufferHandle& handle) {
  return handle.alignment >= kMinAlignment && is_power_of_two(handle.alignment) &&
         handle.device == Device::Cpu && handle.sync_mode == SyncMode::ProducerSynced &&
         handle.memory_class == MemoryClass::Standard;
}

bool is_common(const Descriptor& descriptor) {
  if (descriptor.rank() > kFastRank || descriptor.buffers.empty() ||
      descriptor.buffers.size() > kFastBuffers || descriptor.byte_offset != 0 || descriptor.shard ||
      descriptor.statistics || descriptor.extension_type || descriptor.member_role ||
      descriptor.version_minor != kVersionMinor || !descriptor.trailing.empty() ||
      find_info(descriptor.type) == nullptr) {
    return false;
  }
  // NOLINTNEXTLINE(readability-use-anyofallof): std::all_of is unrolled for long ranges
  for (const BufferHandle& handle : descriptor.buffers) {
    if (!is_common(handle)) return false;
  }
  return true;
}

template <typename Q>
bool is_valid(const Q& scheme, const Descriptor& descriptor, std::size_t layout_buffers) {
  return scheme
      .validate({descriptor.type, descriptor.shape, layout_buffers, descriptor.buffers.size()})
      .ok();
}

// This scheme has the most rules, and getting ready to word their errors costs more than they do.
bool is_valid(const PerBlockAffine& scheme, const Descriptor& descriptor,
              std::size_t layout_buffers) {
  using enum ElementType;
  const auto is_parameter = [&](std::size_t index) {
    return index >= layout_buffers && index < descriptor.buffers.size();
  };
  const ElementType type = descriptor.type;
  const ElementType scale = scheme.scale_type;
  return (type == Int8 || type == UInt8 || type == Int4 || type == UInt4) &&
         (scale == Float16 || scale == BFloat16 || scale == Float32) &&
         scheme.axis < descriptor.rank() && descriptor.shape[scheme.axis] != kDynamic &&
         scheme.block_size >= 2 && is_power_of_two(scheme.block_size) &&
         scheme.block_size <= descriptor.shape[scheme.axis] &&
         is_parameter(scheme.scale_buffer_index) &&
         (!scheme.zero_point_buffer_index || is_parameter(*scheme.zero_point_buffer_index));
}

std::size_t valid_section_size(const Descriptor& descriptor) {
  constexpr std::size_t kLengthAndHeader = 8;
  const QuantizationSection& section = *descriptor.quantization;
  if (!section.scheme || !section.raw.empty()) return 0;
  const std::size_t own = layout_buffer_count(descriptor.layout, descriptor.rank());
  return std::visit(
      [&](const auto& scheme) {
        return is_valid(scheme, descriptor, own) ? kLengthAndHeader + size_of_fields(scheme) : 0;
      },
      *section.scheme);
}

}  // namespace

[[gnu::flatten]] std::size_t fast_size(const Descriptor& descriptor) {
  if (!is_common(descriptor)) return 0;
  const std::size_t size = with_common_layout(descriptor.layout, [&](const auto& layout) {
    const std::size_t core = kDescriptorHeaderSize + 8 * (descriptor.rank() + 1);
    const std::size_t table = 1 + size_of_fields(BufferHandle{}) * descriptor.buffers.size();
    return layout.validate(descriptor.shape) ? core + size_of_fields(layout) + table : 0;
  });
  if (size == 0 || !descriptor.quantization) return size;
  const std::size_t section = valid_section_size(descriptor);
  return section == 0 ? 0 : size + section;
}

// A store of bytes may change anything, for all that the compiler knows, so fields are read first.
[[gnu::flatten]] void fast_write(MutableByteSpan output, const Descriptor& descriptor) {
  const std::span<const std::uint64_t> shape = descriptor.shape;
  const std::span<const BufferHandle> handles = descriptor.buffers;
  const Quantization* quantization = descriptor.scheme();
  if (output.data() == nullptr) return;  // Tells the compiler that `out` does more than count.
  WireWriter out(output.data());
  out.write(kDescriptorMagic);
  out.write(kVersionMajor);
  out.write(kVersionMinor);
  out.write(static_cast<std::uint32_t>(output.size()));
  out.write(quantization != nullptr ? kHasQuantization : 0);
  out.write(descriptor.type);
  with_common_layout(descriptor.layout, [&](const auto layout) {
    out.write(layout.tag);
    out.write(static_cast<std::uint32_t>(shape.size()));
    for (std::size_t k = 0; k < kFastRank && k != shape.size(); ++k) out.write(shape[k]);
    out.write(std::uint64_t{0});
    layout.write(out);
    return out.size();
  });
  out.write(static_cast<std::uint8_t>(handles.size()));
  for (const BufferHandle& handle : handles) {
    BufferHandle{handle.byte_size, handle.alignment}.write(out);
  }
  if (quantization == nullptr) return;
  out.write(static_cast<std::uint32_t>(output.size() - out.size() - 4));
  std::visit(
      [&](const auto scheme) {
        out.write(scheme.scheme);
        out.write(kSchemeVersion);
        out.write(scheme.flags());
        scheme.write(out);
      },
      *quantization);
}

}  // namespace hurray
