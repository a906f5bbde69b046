#include "core/length.hpp"
#include "hurray/descriptor/descriptor.hpp"

namespace hurray {
namespace {

constexpr std::size_t kLengthOffset = kDescriptorPrefixSize - 4;

void write_descriptor(WireWriter& out, const Descriptor& descriptor) {
  out.write(kDescriptorMagic);
  out.write(kVersionMajor);
  out.write(descriptor.version_minor);
  out.write(std::uint32_t{0});  // descriptor_length, which is known at the end.
  out.write(descriptor.flags());
  out.write(descriptor.type);
  out.write(layout_tag(descriptor.layout));
  out.write(static_cast<std::uint32_t>(descriptor.rank()));
  out.write_array(descriptor.shape);
  out.write(descriptor.byte_offset);
  std::visit([&](const auto& layout) { layout.write(out); }, descriptor.layout);
  if (std::holds_alternative<UnknownLayout>(descriptor.layout)) return;

  out.write(static_cast<std::uint8_t>(descriptor.buffers.size()));
  for (const BufferHandle& handle : descriptor.buffers) handle.write(out);
  if (descriptor.quantization) descriptor.quantization->write(out);
  if (descriptor.shard) descriptor.shard->write(out);
  if (descriptor.statistics) descriptor.statistics->write(out);
  if (descriptor.extension_type) descriptor.extension_type->write(out);
  if (descriptor.member_role) {
    out.write(*descriptor.member_role);
    out.write_zeros(15);
  }
  out.write_bytes(descriptor.trailing);
}

}  // namespace

std::size_t encoded_size(const Descriptor& descriptor) {
  WireWriter counter;
  write_descriptor(counter, descriptor);
  return counter.size();
}

Result<std::size_t> encode_into(MutableByteSpan output, const Descriptor& descriptor,
                                const DescriptorOptions& options) {
  HURRAY_TRY(validate(descriptor, options));
  WireWriter out(output);
  write_descriptor(out, descriptor);
  const std::size_t length = out.size();
  HURRAY_TRY(require_length_fits(length, "descriptor_length", "header.encoding"_clause));
  HURRAY_EXPECT(length <= output.size(), BufferTooSmall, "the room for the descriptor", length,
                output.size());
  out.write_at(kLengthOffset, static_cast<std::uint32_t>(length));
  return length;
}

Result<Bytes> encode(const Descriptor& descriptor, const DescriptorOptions& options) {
  Bytes bytes(encoded_size(descriptor));
  HURRAY_TRY(encode_into(bytes, descriptor, options));
  return bytes;
}

}  // namespace hurray
