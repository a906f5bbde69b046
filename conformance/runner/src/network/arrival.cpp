#include "network/arrival.hpp"

#include <fmt/core.h>

#include <map>

#include "hurray/tensor/view.hpp"
#include "network/message.hpp"
#include "support/text.hpp"

namespace hurray::runner::network {
namespace {

constexpr std::uint64_t kMemoryLimit = 16 << 20;

template <typename T>
T unwrapped(Result<T> result) {
  if (!result) throw Violation{std::string(result.error().clause().id), result.error().message()};
  return std::move(*result);
}

// Each logical element's bytes, in row-major order, so that any layout compares with any other.
Strings elements_of(const Arrival& arrival) {
  Tensor tensor{arrival.descriptor};
  ByteSpan rest = arrival.data;
  for (const BufferHandle& handle : arrival.descriptor.buffers) {
    require(handle.byte_size <= rest.size(), "transfer.frames-total"_clause,
            fmt::format("total_data_bytes is {}, too few for the buffers that the descriptor lists",
                        arrival.total_bytes));
    tensor.buffers.push_back(unwrapped(Buffer::copy_of(rest.first(handle.byte_size))));
    rest = rest.subspan(handle.byte_size);
  }
  const std::uint32_t width = unwrapped(View::open(tensor)).width();
  Strings elements;
  for (const ElementBits& bits : unwrapped(read_elements(tensor, {.memory_limit = kMemoryLimit}))) {
    Bytes bytes(2 * sizeof bits.low);
    store_entry(bytes, 0, bits.low);
    store_entry(bytes, 1, bits.high);
    bytes.resize((width + 7) / 8);
    elements.push_back(to_hex(bytes));
  }
  return elements;
}

std::string listed(const Shape& shape) {
  Strings extents;
  for (const std::uint64_t extent : shape) extents.push_back(std::to_string(extent));
  return joined(extents, " ");
}

void add_header(const Descriptor& descriptor, const Shape& shape, const std::string& prefix,
                ReplyValues& values) {
  values[prefix + "type_tag"] = std::to_string(static_cast<int>(descriptor.type));
  values[prefix + "layout_tag"] = std::to_string(static_cast<int>(layout_tag(descriptor.layout)));
  values[prefix + "shape"] = listed(shape);
}

}  // namespace

void add_values(const Arrival& tensor, const std::string& prefix, ReplyValues& values) {
  add_header(tensor.descriptor, tensor.descriptor.shape, prefix, values);
  if (tensor.descriptor.buffers.empty()) return;
  values[prefix + "alignment"] = std::to_string(tensor.descriptor.buffers[0].alignment);
  values[prefix + "data"] = to_hex(tensor.data);
  values[prefix + "elements"] = joined(elements_of(tensor), "");
}

void add_reassembled(const std::vector<Arrival>& shards, const std::string& prefix,
                     ReplyValues& values) {
  const Descriptor& first = shards.front().descriptor;
  const Shape& parent = first.shard.value().parent_shape;
  const std::uint64_t count = unwrapped(element_count(parent));
  std::map<std::uint64_t, std::string> placed;
  for (const Arrival& shard : shards) {
    const Descriptor& part = shard.descriptor;
    const Shard& box = part.shard.value();
    require(box.parent_shape == parent && part.type == first.type &&
                layout_tag(part.layout) == layout_tag(first.layout),
            "parallel.consistent"_clause,
            fmt::format("shards {} and {} differ in parent shape, type or layout",
                        shards.front().shard_index, shard.shard_index));
    const Strings elements = elements_of(shard);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      Index index = box.offset;
      std::uint64_t left = i;
      for (std::size_t axis = part.rank(); axis-- > 0; left /= part.shape[axis]) {
        index[axis] += left % part.shape[axis];
      }
      require(placed.emplace(row_major_position(parent, index), elements[i]).second,
              "parallel.cover"_clause, "two shards overlap");
    }
  }
  require(placed.size() == count, "parallel.cover"_clause,
          fmt::format("the shards hold {} of {} elements", placed.size(), count));
  add_header(first, parent, prefix, values);
  std::string& elements = values[prefix + "elements"];
  for (const auto& [position, element] : placed) elements += element;
}

}  // namespace hurray::runner::network
