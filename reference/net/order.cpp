#include "net/order.hpp"

#include <algorithm>
#include <utility>

#include "hurray/core/stop.hpp"
#include "hurray/tensor/slice.hpp"
#include "net/negotiation.hpp"
#include "net/shards.hpp"

namespace hurray::net {
namespace {

// What takes a few milliseconds at most: to read, and to transcode.
constexpr std::uint64_t kSmallBytes = std::uint64_t{1} << 20;
constexpr std::uint64_t kSmallElements = std::uint64_t{1} << 14;

// An empty dimension counts as one, since a compressed layout has a pointer for each empty row.
bool has_at_most(std::uint64_t elements, const Shape& shape) {
  Checked count = 1;
  for (const std::uint64_t extent : shape) count = count * std::max<std::uint64_t>(extent, 1);
  const Result<std::uint64_t> size = count.size("the number of elements");
  return size && *size <= elements;
}

// A list may repeat a tag 65,535 times. No private layout's metadata is understood, so entries that
// have any are skipped.
std::vector<LayoutEntry> usable_layouts(const std::vector<LayoutEntry>& listed) {
  std::vector<LayoutEntry> usable;
  for (const LayoutEntry& entry : listed) {
    if (entry.metadata.empty() && std::ranges::count(usable, entry) == 0) usable.push_back(entry);
  }
  return usable;
}

}  // namespace

Order::Order(Offer offer, const TensorRequest& request, Device device, std::uint32_t most_shards,
             const ServerOptions& options, std::shared_ptr<MemoryBudget> budget)
    : offer_(std::move(offer)),
      request_{.layouts = usable_layouts(request.layouts),
               .min_alignment = request.min_alignment,
               .flags = request.flags},
      device_(device),
      most_shards_(most_shards),
      limits_{.memory_limit = options.transcode_limit, .work_limit = options.work_limit},
      download_(options.devices.download),
      lease_(std::make_shared<Lease>(std::move(budget))),
      work_(classify()) {}

std::optional<Work> Order::classify() const {
  const Descriptor& stored = offer_.descriptor;
  // A few bytes can stand for many elements, and a head's shape says nothing of its members' work.
  const auto is_small = [&](std::uint64_t elements) {
    return offer_.size <= kSmallBytes && offer_.tensors == 1 && has_at_most(elements, stored.shape);
  };
  const bool transcodes = (request_.flags & kAllowTranscode) != 0 && !request_.layouts.empty() &&
                          request_.layouts[0].tag != layout_tag(stored.layout);
  if (transcodes) return is_small(kSmallElements) ? std::nullopt : std::optional(Work::Transcoding);
  const bool copies_shards = most_shards_ > 1 && !plain_row_size(stored);
  if (offer_.is_ready && !copies_shards) return std::nullopt;
  return is_small(kSmallBytes) ? std::nullopt : std::optional(Work::Reading);
}

Result<Tensor> Order::load() {
  Result<Tensor> stored = offer_.load(limits_.work_limit);
  // The client's request was in order, whatever is wrong with the tensor.
  if (!stored) return Error(ErrorKind::Refused, stored.error().message());
  if (download_ && is_on_a_device(*stored)) {
    HURRAY_TRY(lease_->grow(data_size(*stored)));
    HURRAY_ASSIGN(*stored, download_(*stored));
  }
  HURRAY_ASSIGN(std::optional<Tensor> compact, compacted(*stored));
  if (!compact) return stored;
  HURRAY_TRY(lease_->grow(data_size(*compact)));
  return std::move(*compact);
}

void Order::fill() {
  const StopScope whole([this] { return cancelled_.load(); });
  answer_ = [&]() -> Result<Answer> {
    HURRAY_TRY(check_stop());
    HURRAY_ASSIGN(const Tensor stored, load());
    const StopScope conversions([this] { return skips_transcoding_.load(); });
    Tensor tensor = select_layout(stored, request_, limits_, *lease_);
    std::vector<Tensor> shards = select_shards(tensor, most_shards_, limits_, *lease_);
    return Answer{std::move(tensor), std::move(shards)};
  }();
}

}  // namespace hurray::net
