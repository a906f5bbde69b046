#include "net/negotiation.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/slice.hpp"
#include "net/shards.hpp"

namespace hurray::net {
namespace {

constexpr std::uint64_t kTileSide = 16;

template <typename T>
bool contains(const std::vector<T>& list, T value) {
  return std::ranges::find(list, value) != list.end();
}

// A request names only a tag, so the other fields are ours to choose.
std::optional<Layout> transcoding_target(LayoutTag tag, const Shape& shape) {
  if (addressing(tag) == Addressing::Virtual) return std::nullopt;
  if (tag == LayoutTag::Tiled) {
    Shape tile(shape.size());
    for (std::size_t k = 0; k < shape.size(); ++k) {
      tile[k] = k + 2 < shape.size() ? 1 : std::clamp<std::uint64_t>(shape[k], 1, kTileSide);
    }
    return Tiled{{{tile}}};
  }
#define HURRAY_LAYOUT(type, name, value, addressing) \
  if (tag == LayoutTag::type) return type{};
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
  return std::nullopt;
}

// Runs `copy`, which gives the bytes that it keeps, with up to its memory_limit set aside for it.
void within_budget(ViewOptions limits, Lease& lease,
                   FunctionRef<std::uint64_t(const ViewOptions&)> copy) {
  const std::uint64_t before = lease.size();
  limits.memory_limit = std::min(limits.memory_limit, lease.room());
  if (limits.memory_limit > 0 && lease.grow(limits.memory_limit))
    lease.shrink_to(before + copy(limits));
}

// Shards that share the tensor's buffer.
std::vector<Tensor> slabs(const Tensor& tensor, std::uint64_t row_size, std::uint64_t parts) {
  const Descriptor& whole = tensor.descriptor;
  const std::uint64_t rows = whole.shape[0];
  std::vector<Tensor> shards;
  Index origin(whole.rank());
  for (std::uint64_t part = 0; part < parts; ++part) {
    const std::uint64_t count = rows / parts + (part < rows % parts ? 1 : 0);
    Descriptor shard{.type = whole.type,
                     .shape = whole.shape,
                     .buffers = whole.buffers,
                     .shard = Shard{whole.shape, origin}};
    shard.shape[0] = count;
    shard.buffers[0].byte_size = count * row_size;
    shards.push_back(
        {std::move(shard), {*tensor.buffers[0].slice(origin[0] * row_size, count * row_size)}});
    origin[0] += count;
  }
  return shards;
}

}  // namespace

bool can_place(const Devices& devices, Device device, std::uint64_t size) {
  return contains(devices.offered, device) && (!devices.has_room || devices.has_room(device, size));
}

Status place_as_declared(Tensor& tensor, const Devices& devices) {
  for (std::size_t i = 0; i < tensor.buffers.size(); ++i) {
    const BufferHandle& handle = tensor.descriptor.buffers[i];
    if (handle.device == Device::Cpu) continue;
    HURRAY_ASSIGN(tensor.buffers[i], devices.upload(tensor.buffers[i], handle));
  }
  for (Tensor& member : tensor.members) HURRAY_TRY(place_as_declared(member, devices));
  return {};
}

Result<Device> select_device(const Devices& devices, const Hello& client, Device preferred,
                             std::uint64_t size) {
  HURRAY_REQUIRE(
      client.memory_classes.empty() || contains(client.memory_classes, MemoryClass::Standard),
      "negotiation.memory-class"_clause, Unsupported, "supported_memory_classes",
      "STANDARD, the only class served", "without it");
  if (can_place(devices, preferred, size)) return preferred;
  HURRAY_REQUIRE(preferred != Device::Cpu, "negotiation.cpu-unavailable"_clause, Unsupported,
                 "preferred_device", "one that the server can serve", name(preferred));
  HURRAY_REQUIRE(contains(devices.offered, preferred) && contains(client.devices, Device::Cpu) &&
                     can_place(devices, Device::Cpu, size),
                 "negotiation.device-unavailable"_clause, Unsupported, "preferred_device",
                 "one that the server can serve", name(preferred));
  return Device::Cpu;
}

Tensor select_layout(const Tensor& stored, const TensorRequest& request, const ViewOptions& limits,
                     Lease& lease) {
  for (const LayoutEntry& entry : request.layouts) {
    if (entry.tag == layout_tag(stored.descriptor.layout)) break;
    if ((request.flags & kAllowTranscode) == 0) break;
    const std::optional<Layout> target = transcoding_target(entry.tag, stored.descriptor.shape);
    if (!target) continue;
    std::optional<Tensor> transcoded;
    within_budget(limits, lease, [&](const ViewOptions& options) -> std::uint64_t {
      Result<Tensor> copy = relayout(stored, *target, options);
      if (!copy || layout_tag(copy->descriptor.layout) != entry.tag) return 0;
      return data_size(transcoded.emplace(std::move(*copy)));
    });
    if (transcoded) return std::move(*transcoded);
  }
  return stored;
}

std::vector<Tensor> select_shards(const Tensor& tensor, std::uint32_t most,
                                  const ViewOptions& limits, Lease& lease) {
  const Descriptor& whole = tensor.descriptor;
  const auto is_row_major = [](const Tensor& t) {
    return std::holds_alternative<RowMajor>(t.descriptor.layout);
  };
  if (most < 2 || !is_row_major(tensor) || whole.shard || whole.rank() == 0 || whole.shape[0] < 2 ||
      is_empty(whole.shape)) {
    return {tensor};
  }
  if (const std::optional<std::uint64_t> row_size = plain_row_size(whole)) {
    return slabs(tensor, *row_size, std::min<std::uint64_t>(most, whole.shape[0]));
  }
  std::vector<Tensor> shards{tensor};
  within_budget(limits, lease, [&](const ViewOptions& options) -> std::uint64_t {
    Result<std::vector<Tensor>> parts = split(tensor, 0, most, options);
    if (!parts || parts->size() < 2 || !std::ranges::all_of(*parts, is_row_major)) return 0;
    shards = std::move(*parts);
    std::uint64_t size = 0;
    for (const Tensor& shard : shards) size += data_size(shard);
    return size;
  });
  return shards;
}

}  // namespace hurray::net
