#include "hurray/descriptor/builder.hpp"

#include <algorithm>
#include <utility>

#include "descriptor/rules.hpp"
#include "hurray/descriptor/sizes.hpp"

namespace hurray {
namespace {

// Sizes can be worked out only for a valid descriptor, so it is validated with handles that no
// rule can find too small.
Status size_buffer_table(Descriptor& descriptor, const DescriptorOptions& options) {
  std::uint64_t count = layout_buffer_count(descriptor.layout, descriptor.rank());
  const Quantization* scheme = descriptor.scheme();
  if (const auto arrays = scheme != nullptr ? parameter_arrays(*scheme) : std::nullopt;
      arrays && count > 0) {
    const std::uint64_t last =
        std::max(arrays->scale_buffer, arrays->zero_point_buffer.value_or(0));
    count = std::max(count, last + 1);
  }
  descriptor.buffers.resize(static_cast<std::size_t>(std::min<std::uint64_t>(count, kMaxBuffers)),
                            {.byte_size = UINT64_MAX});
  HURRAY_TRY(validate(descriptor, options));
  if (count == 0) return {};
  HURRAY_ASSIGN(const BufferSizes sizes, required_sizes(descriptor));
  for (std::size_t i = 0; i < sizes.size(); ++i) descriptor.buffers[i].byte_size = sizes[i];
  return {};
}

}  // namespace

DescriptorBuilder::DescriptorBuilder(ElementType type, Shape shape)
    : descriptor_{.type = type, .shape = std::move(shape)} {}

DescriptorBuilder& DescriptorBuilder::layout(Layout layout) {
  descriptor_.layout = std::move(layout);
  return *this;
}

DescriptorBuilder& DescriptorBuilder::byte_offset(std::uint64_t offset) {
  descriptor_.byte_offset = offset;
  return *this;
}

DescriptorBuilder& DescriptorBuilder::quantization(const Quantization& scheme) {
  descriptor_.quantization = QuantizationSection{scheme};
  return *this;
}

DescriptorBuilder& DescriptorBuilder::shard(Shard shard) {
  descriptor_.shard = std::move(shard);
  return *this;
}

DescriptorBuilder& DescriptorBuilder::statistics(const Statistics& statistics) {
  descriptor_.statistics = statistics;
  return *this;
}

DescriptorBuilder& DescriptorBuilder::extension_type(const ExtensionType& type) {
  descriptor_.extension_type = type;
  return *this;
}

DescriptorBuilder& DescriptorBuilder::member_role(MemberRole role) {
  descriptor_.member_role = role;
  return *this;
}

DescriptorBuilder& DescriptorBuilder::buffer(const BufferHandle& handle) {
  descriptor_.buffers.push_back(handle);
  return *this;
}

Result<Descriptor> DescriptorBuilder::build() const {
  Descriptor descriptor = descriptor_;
  HURRAY_TRY(finish_building(descriptor));
  return descriptor;
}

Status finish_building(Descriptor& descriptor) {
  DescriptorOptions options;
  const auto* own = std::get_if<PrivateLayout>(&descriptor.layout);
  if (own != nullptr) options.known_private_layouts = {own->id};

  const bool has_table = !descriptor.buffers.empty();
  HURRAY_TRY(has_table ? validate(descriptor, options) : size_buffer_table(descriptor, options));
  if (own != nullptr || is_dynamic(descriptor.shape)) return {};
  // A dense tensor has no rule of extents but to fit the sizes that it has just been given.
  if (has_table || addressing(descriptor.layout) != Addressing::Dense) {
    HURRAY_TRY(validate_extents(descriptor));
  }
  return check_writable(descriptor.layout, descriptor.shape);
}

Status check_writable(const Layout& layout, const Shape& shape) {
  return std::visit(
      [&](const auto& fields) {
        if constexpr (requires { fields.check_writable(shape); })
          return fields.check_writable(shape);
        return Status{};
      },
      layout);
}

}  // namespace hurray
