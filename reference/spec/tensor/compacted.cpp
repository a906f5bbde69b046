// compacted(): a view without the bytes of the larger array that it was taken from.
#include <algorithm>
#include <utility>

#include "core/elements.hpp"
#include "core/polling.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/slice.hpp"
#include "tensor/parts.hpp"
#include "tensor/source.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

// The elements that a view addresses, with an extent of 1 along each zero stride.
struct Addressed {
  Shape shape;
  Strided layout;
  std::uint32_t width;
};

Tensor with_data(const Tensor& view, Buffer data, std::uint64_t byte_offset) {
  Tensor tensor{view.descriptor, view.buffers};
  tensor.descriptor.byte_offset = byte_offset;
  tensor.descriptor.buffers[0].byte_size = data.size();
  tensor.descriptor.buffers[0].alignment = kMinAlignment;
  tensor.buffers[0] = std::move(data);
  return tensor;
}

const std::uint8_t* first_element(const Tensor& view) {
  return view.buffers[0].bytes().data() + view.descriptor.byte_offset;
}

// The elements in row-major order.
Result<Tensor> gathered(const Tensor& view, const Addressed& own) {
  HURRAY_ASSIGN(Buffer data, row_major_copy(first_element(view), own.shape, own.layout, own.width));
  Tensor tensor = with_data(view, std::move(data), 0);
  Strided broadcast{RowMajor::strides(own.shape)};
  for (std::size_t k = 0; k < own.shape.size(); ++k) {
    if (own.shape[k] != view.descriptor.shape[k]) broadcast.strides[k] = 0;
  }
  tensor.descriptor.layout = own.shape == view.descriptor.shape ? Layout(RowMajor{}) : broadcast;
  return tensor;
}

// The extent along its block axis that a view's last block lacks.
std::uint64_t missing_from_block(const Descriptor& descriptor) {
  const Grouping groups = descriptor.grouping();
  if (groups.by != Grouping::By::Block) return 0;
  return (groups.block_size - descriptor.shape[groups.axis] % groups.block_size) %
         groups.block_size;
}

// The elements where they are, and zeros between them. Of a view with a partial block, only the
// bytes that its whole blocks reach are kept.
Result<Tensor> masked(const Tensor& view, const Addressed& own) {
  std::uint64_t before = view.descriptor.byte_offset;
  std::uint64_t after = view.buffers[0].size() - before;
  if (const std::uint64_t missing = missing_from_block(view.descriptor); missing > 0) {
    Shape whole_blocks = view.descriptor.shape;
    whole_blocks[view.descriptor.grouping().axis] += missing;
    HURRAY_ASSIGN(const Extent reach, own.layout.extent(whole_blocks));
    const auto bytes = [&](std::int64_t count) {
      return packed_size(static_cast<std::uint64_t>(count), own.width).size("the size of the data");
    };
    HURRAY_ASSIGN(const std::uint64_t in_front, bytes(-reach.begin));
    HURRAY_ASSIGN(const std::uint64_t behind, bytes(reach.end));
    before = std::min(before, in_front);
    after = std::min(after, behind);
  }
  HURRAY_ASSIGN(Buffer data, Buffer::allocate(before + after));
  const std::uint8_t* in = first_element(view);
  std::uint8_t* out = data.writable_bytes().data() + before;
  HURRAY_TRY(for_each_reached_offset(own.shape, own.layout, [&](std::int64_t offset) {
    copy_element({in, offset}, out, offset, own.width);
    return Status{};
  }));
  return with_data(view, std::move(data), before);
}

// The `size` bytes that the elements fill, from `before` bytes in front of the first.
Result<Tensor> trimmed(const Tensor& view, std::uint64_t before, std::uint64_t size) {
  HURRAY_ASSIGN(Buffer data, view.buffers[0].slice(view.descriptor.byte_offset - before, size));
  if (data.alignment() < kMinAlignment) {
    HURRAY_ASSIGN(data, Buffer::copy_of(data.bytes()));
  }
  return with_data(view, std::move(data), before);
}

Result<std::optional<Tensor>> compacted_view(const Tensor& view, const Strides& strides) {
  HURRAY_TRY(validate_for_view(view));
  if (view.buffers[0].size() == 0) return std::nullopt;
  if (is_empty(view.descriptor.shape)) return with_data(view, Buffer(), 0);

  Addressed own{view.descriptor.shape, {strides}, *element_width(view.descriptor)};
  for (std::size_t k = 0; k < strides.size(); ++k) {
    if (strides[k] == 0) own.shape[k] = 1;
  }
  HURRAY_ASSIGN(const Extent extent, own.layout.extent(own.shape));
  const bool apart = strides_nest(own.shape, strides);
  const auto span = static_cast<std::uint64_t>(extent.end - extent.begin);
  const std::uint64_t bits = span * own.width;
  const std::uint64_t bits_before = static_cast<std::uint64_t>(-extent.begin) * own.width;
  const bool fill_bytes =
      apart && span == *element_count(own.shape) && bits % 8 == 0 && bits_before % 8 == 0;
  if (fill_bytes && bits / 8 == view.buffers[0].size()) return std::nullopt;

  HURRAY_EXPECT(view.buffers[0].is_host(), Unsupported, "a view with bytes to leave out",
                "one in host memory: download it first", "on a device");
  // A copy of each aliased element could be huge, and a partial block needs its room (ruling
  // partial-block).
  const bool in_place = !apart || missing_from_block(view.descriptor) > 0;
  HURRAY_ASSIGN(Tensor tensor, in_place     ? masked(view, own)
                               : fill_bytes ? trimmed(view, bits_before / 8, bits / 8)
                                            : gathered(view, own));
  return tensor;
}

}  // namespace

Result<Buffer> row_major_copy(const std::uint8_t* first, const Shape& shape, const Strided& layout,
                              std::uint32_t width) {
  HURRAY_ASSIGN(const std::uint64_t size,
                packed_size(*element_count(shape), width).size("the size of the data"));
  HURRAY_ASSIGN(Buffer data, Buffer::allocate(size));
  std::uint8_t* out = data.writable_bytes().data();

  Shape rows = shape;
  const std::uint64_t length = rows.empty() ? 1 : std::exchange(rows.back(), 1);
  const std::int64_t step = rows.empty() ? 1 : layout.strides.back();
  std::int64_t written = 0;
  const auto copy_row = [&](const Index& row) -> Status {
    const std::int64_t from = layout.offset(rows, row);
    const std::int64_t to = std::exchange(written, written + static_cast<std::int64_t>(length));
    const std::int64_t bits = width;
    if (step == 1 && from * bits % 8 == 0 && to * bits % 8 == 0 && written * bits % 8 == 0) {
      const auto bytes = static_cast<std::size_t>((written - to) * bits / 8);
      return copy_until_stopped({first + from * bits / 8, bytes}, out + to * bits / 8);
    }
    for (std::int64_t i = 0; to + i < written; ++i) {
      HURRAY_TRY(poll_stop_at(static_cast<std::uint64_t>(to + i)));
      copy_element({first, from + i * step}, out, to + i, width);
    }
    return {};
  };
  HURRAY_TRY(for_each_index(rows, copy_row));
  return data;
}

Result<std::optional<Tensor>> compacted(const Tensor& tensor) {
  if (const auto strides = tensor.is_view ? strides_of(tensor.descriptor) : std::nullopt) {
    return compacted_view(tensor, *strides);
  }
  std::optional<Tensor> changed;
  for (std::size_t i = 0; i < tensor.members.size(); ++i) {
    HURRAY_ASSIGN(std::optional<Tensor> member, compacted(tensor.members[i]));
    if (!member) continue;
    if (!changed) changed = tensor;
    changed->members[i] = std::move(*member);
  }
  return changed;
}

}  // namespace hurray
