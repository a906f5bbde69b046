#include "stream/outgoing.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "hurray/descriptor/builder.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/io/stream.hpp"
#include "hurray/tensor/slice.hpp"

namespace hurray {
namespace {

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

// Also adds the private layouts of `tensor` and its members to `options`.
Status check_reachable(const Tensor& tensor, DescriptorOptions& options) {
  HURRAY_TRY(check_host_memory(tensor));
  // Its buffer table was out of reach, so it was read without its data.
  HURRAY_REQUIRE(!std::holds_alternative<UnknownLayout>(tensor.descriptor.layout),
                 "layout.unknown-tag"_clause, Unsupported, "layout_tag",
                 "a layout whose buffers can be found",
                 hex(tag_byte(layout_tag(tensor.descriptor.layout))));
  options = io::admitting(std::move(options), tensor.descriptor);
  for (const Tensor& member : tensor.members) HURRAY_TRY(check_reachable(member, options));
  return {};
}

// The Full depth for every part of the tree that can be interpreted.
Status check_contents(const Tensor& tensor, const DescriptorOptions& options,
                      std::uint64_t work_limit) {
  if (!has_opaque(tensor)) return validate(tensor, Depth::Full, options, work_limit);
  HURRAY_TRY(validate(tensor, Depth::Parse, options));
  HURRAY_TRY(check_buffers(tensor));
  for (std::size_t i = 0; i < tensor.members.size(); ++i) {
    if (const Status status = check_contents(tensor.members[i], options, work_limit); !status) {
      return status.error().within(cat("member ", i));
    }
  }
  return {};
}

Status check_writer_rules_of_tree(const Tensor& tensor) {
  HURRAY_TRY(check_writer_rules(tensor.descriptor));
  for (const Tensor& member : tensor.members) HURRAY_TRY(check_writer_rules_of_tree(member));
  return {};
}

}  // namespace

Status validate_for_writing(const Tensor& tensor, const DescriptorOptions& options,
                            std::uint64_t work_limit) {
  DescriptorOptions admitting = options;
  HURRAY_TRY(check_reachable(tensor, admitting));
  HURRAY_TRY(check_contents(tensor, admitting, work_limit));
  return options.mode == Mode::Strict ? check_writer_rules_of_tree(tensor) : Status{};
}

namespace io {

bool is_opaque(const Descriptor& descriptor) {
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  return addressing(descriptor.layout) == Addressing::Opaque || is_dynamic(descriptor.shape) ||
         (head != nullptr && is_private(head->rule)) ||
         (descriptor.quantization && descriptor.scheme() == nullptr) ||
         (find_info(descriptor.type) == nullptr && !descriptor.extension_type);
}

Result<std::optional<Tensor>> prepare_to_write(const Tensor& tensor,
                                               const DescriptorOptions& options) {
  HURRAY_TRY(validate_for_writing(tensor, options));
  return compacted(tensor);
}

DescriptorOptions admitting(DescriptorOptions options, const Descriptor& descriptor) {
  if (const auto* layout = std::get_if<PrivateLayout>(&descriptor.layout)) {
    options.known_private_layouts.push_back(layout->id);
  }
  return options;
}

Status validate_for_pieces(const Descriptor& descriptor, const DescriptorOptions& options) {
  HURRAY_TRY(validate(descriptor, admitting(options, descriptor)));
  if (options.mode == Mode::Strict) HURRAY_TRY(check_writer_rules(descriptor));
  HURRAY_EXPECT(!descriptor.buffers.empty(), InvalidArgument, "the layout",
                "one with buffers, to be written in pieces", name(layout_tag(descriptor.layout)));
  Checked total = 0;
  for (const BufferHandle& handle : descriptor.buffers) total = total + handle.byte_size;
  HURRAY_TRY(total.size("the size of the buffers"));
  return is_opaque(descriptor) ? Status{} : validate_extents(descriptor);
}

Result<Bytes> encode_for_writing(const Descriptor& descriptor, const DescriptorOptions& options,
                                 std::uint32_t most_alignment) {
  Descriptor written = descriptor;
  for (BufferHandle& handle : written.buffers) {
    handle.sync_mode = SyncMode::ProducerSynced;                  // Ruling handle-bytes.
    handle.alignment = wanted_alignment(handle, most_alignment);  // Ruling empty-alignment.
  }
  return encode(written, admitting(options, written));
}

void Pieces::add(std::uint64_t offset, ByteSpan bytes) {
  pieces_.push_back({offset, bytes});
  end_ = offset + bytes.size();
}

void Pieces::add_owned(std::uint64_t offset, Bytes bytes) {
  add(offset, owned_.emplace_back(std::move(bytes)));
}

Status Output::send(const Pieces& pieces, bool may_wait) {
  constexpr std::uint64_t kSmallStretch = 32 << 10;
  constexpr std::uint64_t kMostHeld = 256 << 10;
  static constexpr std::array<std::uint8_t, 4096> kZeros = {};
  return failure_.run([&]() -> Status {
    parts_.clear();
    std::uint64_t end = offset_;
    for (const auto& [offset, bytes] : pieces.all()) {
      while (end < offset) end += parts_.emplace_back(clip(kZeros, 0, offset - end)).size();
      if (!bytes.empty()) end += parts_.emplace_back(bytes).size();
    }
    const std::uint64_t size = end - offset_;
    if (may_wait && size <= kSmallStretch && held_.size() + size <= kMostHeld) {
      for (const ByteSpan part : parts_) held_.insert(held_.end(), part.begin(), part.end());
    } else {
      if (!held_.empty()) parts_.emplace(parts_.begin(), held_);
      if (!parts_.empty()) HURRAY_TRY(sink_(parts_));
      held_.clear();
    }
    offset_ = end;
    return {};
  });
}

}  // namespace io
}  // namespace hurray
