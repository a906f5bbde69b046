// Any bytes: decoding never overruns, the fast decoder equals the one that a listener hears, and
// what is accepted encodes to the bytes that it came from.
#include "hurray/descriptor/descriptor.hpp"

#include "checks.hpp"
#include "hurray/descriptor/sizes.hpp"

namespace hurray::fuzz {
namespace {

// Whatever passes validate_extents() has its corners inside its buffer.
void check_addresses(const Descriptor& descriptor) {
  static_cast<void>(required_sizes(descriptor));
  if (!validate_extents(descriptor) || addressing(descriptor.layout) != Addressing::Dense ||
      is_empty(descriptor.shape)) {
    return;
  }
  const std::uint32_t width = *element_width(descriptor);
  Index corner(descriptor.rank());
  for (std::size_t k = 0; k < corner.size(); ++k) {
    corner[k] = descriptor.shape[k] - 1;
    const Result<std::int64_t> offset = element_offset(descriptor, corner);
    HURRAY_PROPERTY(offset.ok());
    __extension__ using Wide = __int128;
    const Wide bit = Wide{descriptor.byte_offset} * 8 + Wide{*offset} * width;
    HURRAY_PROPERTY(bit >= 0 && bit + width <= Wide{descriptor.buffers[0].byte_size} * 8);
  }
}

bool accepts(ByteSpan input, const DescriptorOptions& options) {
  Contiguous listener;
  const Result<Descriptor> heard = decode_descriptor(input, options, &listener);
  const Result<Descriptor> descriptor = decode_descriptor(input, options);
  HURRAY_PROPERTY(heard.ok() == descriptor.ok());
  if (!descriptor) {
    check_rejection(descriptor.error(), input);
    HURRAY_PROPERTY(heard.error().to_string() == descriptor.error().to_string());
    return false;
  }
  HURRAY_PROPERTY(*heard == *descriptor && *peek_descriptor_length(input) == listener.end);
  const Bytes bytes = *encode(*descriptor, options);
  HURRAY_PROPERTY(std::ranges::equal(bytes, input.first(listener.end)));
  Bytes placed(encoded_size(*descriptor));
  HURRAY_PROPERTY(encode_into(placed, *descriptor, options) && placed == bytes);
  HURRAY_PROPERTY(*decode_descriptor(bytes, options) == *descriptor);
  HURRAY_PROPERTY(!decode_descriptor(ByteSpan(bytes).first(bytes.size() - 1), options));

  Shape extents = descriptor->shape;
  std::ranges::replace(extents, kDynamic, std::uint64_t{3});
  const Result<Descriptor> resolved = with_extents(*descriptor, extents);
  check_addresses(resolved ? *resolved : *descriptor);
  return true;
}

}  // namespace

void fuzz_descriptor(Settings settings, ByteSpan input) {
  DescriptorOptions options = descriptor_options(settings);
  options.mode = Mode::Strict;
  const bool strict = accepts(input, options);
  options.mode = Mode::Permissive;
  HURRAY_PROPERTY(accepts(input, options) || !strict);
}

}  // namespace hurray::fuzz
