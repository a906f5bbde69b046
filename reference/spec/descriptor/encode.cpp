#include "core/length.hpp"
#include "descriptor/fast_write.hpp"
#include "hurray/descriptor/descriptor.hpp"

namespace hurray {
namespace {

void write_descriptor(WireWriter& out, const Descriptor& descriptor, std::size_t length) {
  out.write(kDescriptorMagic);
  out.write(kVersionMajor);
  out.write(descriptor.version_minor);
  out.write(static_cast<std::uint32_t>(length));
  out.write(descriptor.flags());
  out.write(descriptor.type);
  out.write(layout_tag(descriptor.layout));
  out.write(static_cast<std::uint32_t>(descriptor.rank()));
  out.write_array(descriptor.shape);
  out.write(descriptor.byte_offset);
  write_layout(out, descriptor.layout);
  if (std::holds_alternative<UnknownLayout>(descriptor.layout)) return;

  out.write(static_cast<std::uint8_t>(descriptor.buffers.size()));
  for (const BufferHandle& handle : descriptor.buffers) handle.write(out);
  if (descriptor.quantization) descriptor.quantization->write(out);
  if (descriptor.shard) descriptor.shard->write(out);
  if (descriptor.statistics) descriptor.statistics->write(out);
  if (descriptor.extension_type) descriptor.extension_type->write(out);
  if (descriptor.member_role) write_member_section(out, *descriptor.member_role);
  out.write_bytes(descriptor.trailing);
}

[[gnu::noinline]] Result<std::size_t> encode_plainly(MutableByteSpan output,
                                                     const Descriptor& descriptor,
                                                     const DescriptorOptions& options) {
  HURRAY_TRY(validate(descriptor, options));
  const std::size_t length = encoded_size(descriptor);
  HURRAY_TRY(require_length_fits(length, "descriptor_length", "header.encoding"_clause));
  HURRAY_EXPECT(length <= output.size(), BufferTooSmall, "the room for the descriptor", length,
                output.size());
  WireWriter out(output.data());
  write_descriptor(out, descriptor, length);
  return length;
}

}  // namespace

[[gnu::flatten]] std::size_t encoded_size(const Descriptor& descriptor) {
  WireWriter counter;
  write_descriptor(counter, descriptor, 0);
  return counter.size();
}

[[gnu::flatten]] Result<std::size_t> encode_into(MutableByteSpan output,
                                                 const Descriptor& descriptor,
                                                 const DescriptorOptions& options) {
  const std::size_t length = fast_size(descriptor);
  if (length == 0 || length > output.size()) return encode_plainly(output, descriptor, options);
  fast_write(output.first(length), descriptor);
  return length;
}

Result<Bytes> encode(const Descriptor& descriptor, const DescriptorOptions& options) {
  Bytes bytes(encoded_size(descriptor));
  HURRAY_TRY(encode_into(bytes, descriptor, options));
  return bytes;
}

}  // namespace hurray
