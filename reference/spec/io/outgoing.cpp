#include "io/outgoing.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/io/stream.hpp"
#include "io/common.hpp"

namespace hurray {
namespace {

// Whoever hands us a private layout knows it.
void admit_private_layout(const Descriptor& descriptor, DescriptorOptions& options) {
  if (const auto* layout = std::get_if<PrivateLayout>(&descriptor.layout)) {
    options.known_private_layouts.push_back(layout->id);
  }
}

Status check_host_memory(const Tensor& tensor) {
  for (std::size_t i = 0; i < tensor.buffers.size(); ++i) {
    HURRAY_EXPECT(tensor.buffers[i].is_host() || tensor.buffers[i].size() == 0, Unsupported,
                  cat("buffer ", i), "host memory (copy it there first)", "on a device");
  }
  return {};
}

bool has_opaque(const Tensor& tensor) {
  return io::is_opaque(tensor.descriptor) || std::ranges::any_of(tensor.members, has_opaque);
}

void derive_member_names(const Tensor& head, const std::string& name,
                         std::vector<std::string>& names) {
  for (std::size_t i = 0; i < head.members.size(); ++i) {
    const std::string member = cat(name, ".", i);
    names.push_back(member);
    derive_member_names(head.members[i], member, names);
  }
}

// The Full depth for every part of the tree that can be interpreted.
Status check_contents(const Tensor& tensor, const DescriptorOptions& options) {
  if (!has_opaque(tensor)) return validate(tensor, Depth::Full, options);
  HURRAY_TRY(validate(tensor, Depth::Parse, options));
  HURRAY_TRY(check_buffers(tensor));
  for (std::size_t i = 0; i < tensor.members.size(); ++i) {
    if (const Status status = check_contents(tensor.members[i], options); !status) {
      return status.error().within(cat("member ", i));
    }
  }
  return {};
}

}  // namespace

Status validate_for_writing(const Tensor& tensor, const DescriptorOptions& options) {
  DescriptorOptions admitting = options;
  for (const Tensor* part : flatten(tensor)) {
    HURRAY_TRY(check_host_memory(*part));
    // Its buffer table was out of reach, so it was read without its data.
    HURRAY_REQUIRE(!std::holds_alternative<UnknownLayout>(part->descriptor.layout),
                   "layout.unknown-tag"_clause, Unsupported, "layout_tag",
                   "a layout whose buffers can be found",
                   hex(tag_byte(layout_tag(part->descriptor.layout))));
    admit_private_layout(part->descriptor, admitting);
  }
  return check_contents(tensor, admitting);
}

namespace io {

bool is_opaque(const Descriptor& descriptor) {
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  return addressing(descriptor.layout) == Addressing::Opaque ||
         std::ranges::count(descriptor.shape, kDynamic) > 0 ||
         (head != nullptr && is_private(head->rule)) ||
         (descriptor.quantization && descriptor.scheme() == nullptr) ||
         (find_info(descriptor.type) == nullptr && !descriptor.extension_type);
}

Status validate_for_pieces(const Descriptor& descriptor, DescriptorOptions options) {
  admit_private_layout(descriptor, options);
  HURRAY_TRY(validate(descriptor, options));
  HURRAY_EXPECT(!descriptor.buffers.empty(), InvalidArgument, "the layout",
                "one with buffers, to be written in pieces", name(layout_tag(descriptor.layout)));
  Checked total = 0;
  for (const BufferHandle& handle : descriptor.buffers) total = total + handle.byte_size;
  HURRAY_TRY(total.size("the size of the buffers"));
  return is_opaque(descriptor) ? Status{} : validate_extents(descriptor);
}

Result<Bytes> encode_for_writing(const Descriptor& descriptor, const DescriptorOptions& options,
                                 std::uint32_t most_alignment) {
  const auto as_written = [&](BufferHandle handle) {
    handle.sync_mode = SyncMode::ProducerSynced;                  // Ruling handle-bytes.
    handle.alignment = wanted_alignment(handle, most_alignment);  // Ruling empty-alignment.
    return handle;
  };
  DescriptorOptions admitting = options;
  admit_private_layout(descriptor, admitting);
  if (std::ranges::equal(descriptor.buffers, descriptor.buffers, {}, as_written)) {
    return encode(descriptor, admitting);
  }
  Descriptor changed = descriptor;
  std::ranges::transform(descriptor.buffers, changed.buffers.begin(), as_written);
  return encode(changed, admitting);
}

Result<std::vector<std::string>> part_names(std::string_view name, const Tensor& tensor,
                                            std::span<const std::string> member_names) {
  std::vector<std::string> names{std::string(name)};
  derive_member_names(tensor, std::string(name), names);
  HURRAY_EXPECT(member_names.empty() || member_names.size() == names.size() - 1, InvalidArgument,
                "the number of member names", names.size() - 1, member_names.size());
  std::ranges::copy(member_names, names.begin() + 1);
  return names;
}

void Gather::add(ByteSpan bytes) {
  if (!bytes.empty()) parts_.push_back(bytes);
  offset_ += bytes.size();
}

void Gather::add_owned(Bytes bytes) { add(owned_.emplace_back(std::move(bytes))); }

void Gather::pad_to(std::uint32_t alignment) {
  static constexpr std::array<std::uint8_t, 4096> kZeros = {};
  for (const std::uint64_t end = round_up(offset_, alignment); offset_ < end;) {
    add(clip(kZeros, 0, end - offset_));
  }
}

}  // namespace io
}  // namespace hurray
