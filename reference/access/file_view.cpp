// A box of a file that is not in memory is gathered into a small tensor, the excerpt, which has the
// same type and scheme. Converting that is the work of the library's own read_box().
#include "hurray/access/file_view.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "access/winding.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "quant/moved.hpp"
#include "stream/common.hpp"
#include "tensor/addressing.hpp"
#include "tensor/parts.hpp"
#include "tensor/strides.hpp"

namespace hurray {
namespace {

// A paged tensor's index arrays, which have been checked.
struct PageTables {
  static Result<PageTables> read(const Descriptor& descriptor,
                                 std::span<const RandomAccess> buffers,
                                 const std::optional<SequenceLengths>& given) {
    const auto& layout = std::get<BlockPaged>(descriptor.layout);
    HURRAY_ASSIGN(const Buffer block_table, buffers[1].read(0, buffers[1].size()));
    HURRAY_ASSIGN(const Buffer seq_ptr, buffers[2].read(0, buffers[2].size()));
    const std::array<ByteSpan, 3> spans = {{{}, block_table.bytes(), seq_ptr.bytes()}};
    HURRAY_TRY(layout.check(descriptor.shape, spans));
    HURRAY_ASSIGN(SequenceLengths lengths, layout.sequence_lengths(descriptor.shape, spans, given));
    return PageTables{{block_table, seq_ptr}, spans, {layout, std::move(lengths)}};
  }

  std::uint64_t slot(std::uint64_t token) const { return tokens.slot(spans, token); }

  std::array<Buffer, 2> owners;
  std::array<ByteSpan, 3> spans;
  PagedTokens tokens;
};

// A dense or paged tensor that has passed the View depth, and whose data is still in the file.
struct UnreadTensor {
  std::int64_t offset(const Index& index) const {
    if (!pages) return dense_offset(descriptor.layout, descriptor.shape, index);
    return BlockPaged::offset(descriptor.shape, pages->slot(index[0]), index[1], index[2]);
  }

  Spacing spacing() const {
    if (strides_of(descriptor)) return Spacing::Even;
    const LayoutTag tag = layout_tag(descriptor.layout);
    const bool is_sum = pages || tag == LayoutTag::Tiled || tag == LayoutTag::Morton;
    return is_sum ? Spacing::Separable : Spacing::Any;
  }

  // The per-block scales of a paged tensor belong to its slots (ruling paged-scales).
  bool has_slot_scales() const { return pages && descriptor.grouping().by == Grouping::By::Block; }

  Descriptor descriptor;
  std::vector<RandomAccess> buffers = {};
  std::optional<PageTables> pages = {};
};

// How a box's elements and parameters are arranged in its excerpt.
struct ExcerptPlan {
  Shape shape;
  Box box;     // The same elements, in the excerpt.
  Box groups;  // In the tensor: an element of each of the excerpt's groups.
  Grouping grouping;
};

// The excerpt has whole blocks along their axis, of which only the box's own codes are filled in.
void plan_blocks(const Range range, ExcerptPlan& plan) {
  const std::uint32_t axis = plan.grouping.axis;
  const std::int64_t block = plan.grouping.block_size;
  if (range.count > 1 && (range.step >= block || range.step <= -block)) {
    plan.box[axis].step = block;  // Each index has a block to itself.
  } else {
    const std::uint64_t last = index_in(range, range.count - 1);
    const std::uint64_t low = std::min(range.start, last) / plan.grouping.block_size;
    const std::uint64_t high = std::max(range.start, last) / plan.grouping.block_size;
    plan.groups[axis] = {low * plan.grouping.block_size, high - low + 1, block};
    plan.box[axis] = {range.start - plan.groups[axis].start, range.count,
                      range.count > 1 ? range.step : 1};
  }
  plan.shape[axis] = plan.groups[axis].count * plan.grouping.block_size;
}

ExcerptPlan plan_excerpt(const UnreadTensor& tensor, const Box& box, const Shape& counts) {
  ExcerptPlan plan{counts, {}, box, tensor.descriptor.grouping()};
  if (tensor.has_slot_scales()) plan.grouping = {Grouping::By::Channel, 0};
  for (std::size_t k = 0; k < box.size(); ++k) {
    plan.box.push_back({0, counts[k]});
    if (!parameters_vary_along(plan.grouping, k)) plan.groups[k].count = 1;
  }
  if (plan.grouping.by == Grouping::By::Block) plan_blocks(box[plan.grouping.axis], plan);
  return plan;
}

// Row-major, but that `inner` varies fastest. The shape's volume does not overflow.
Strides strides_with_inner(Shape shape, std::size_t inner) {
  const auto length = static_cast<std::int64_t>(std::exchange(shape[inner], 1));
  Strides strides = RowMajor::strides(shape);
  for (std::int64_t& stride : strides) stride *= length;
  strides[inner] = 1;
  return strides;
}

// Copies the elements of `box` in the way that suits their layout.
Status copy_elements(const UnreadTensor& tensor, const StoredArray& elements, const Box& box,
                     const Destination& destination) {
  const std::optional<kernels::Array> winding = winding_elements(tensor.descriptor, box);
  if (!winding) return gather(elements, box, destination);
  return gather_by_windows(elements, *winding, box, destination);
}

// The excerpt without its parameters. Its elements keep the order that they have in the file as far
// as they can, so that they are copied in long runs.
Result<Tensor> gather_elements(const UnreadTensor& tensor, const StoredArray& elements,
                               const Box& box, const ExcerptPlan& plan) {
  HURRAY_ASSIGN(const std::uint64_t count, element_count(plan.shape));
  HURRAY_ASSIGN(const auto size, packed_size(count, elements.width).size("the box's size"));
  HURRAY_ASSIGN(Buffer data, Buffer::allocate(size));
  Descriptor descriptor{.type = tensor.descriptor.type,
                        .shape = plan.shape,
                        .buffers = {{.byte_size = size}},
                        .extension_type = tensor.descriptor.extension_type};
  Destination destination{data.writable_bytes().data(), 0, {}};
  if (!box.empty()) {
    destination.steps = strides_with_inner(plan.shape, closest_axis(elements, box));
    descriptor.layout = Strided{destination.steps};
  }
  for (std::size_t k = 0; k < box.size(); ++k) {
    destination.first += destination.steps[k] * static_cast<std::int64_t>(plan.box[k].start);
    destination.steps[k] *= plan.box[k].step;
  }
  HURRAY_TRY(copy_elements(tensor, elements, box, destination));
  return Tensor{std::move(descriptor), {std::move(data)}};
}

// The excerpt's scales or zero points, from the array of `type` at `origin` in `bytes`.
Result<Buffer> gather_groups(const UnreadTensor& tensor, const ExcerptPlan& plan,
                             const RandomAccess& bytes, std::uint64_t origin, ElementType type) {
  const Grouping groups = tensor.descriptor.grouping();
  const bool by_slot = tensor.has_slot_scales();
  const auto entry = [&](const Index& index) {
    return static_cast<std::int64_t>(by_slot ? tensor.pages->slot(index[0])
                                             : groups.entry(tensor.descriptor.shape, index));
  };
  const bool uneven = by_slot || (groups.by == Grouping::By::Block &&
                                  plan.groups[groups.axis].step % groups.block_size != 0);
  const std::uint32_t width = find_info(type)->bits;
  HURRAY_ASSIGN(const auto size,
                (plan.grouping.count(plan.shape) * (width / 8)).size("the scales"));
  HURRAY_ASSIGN(Buffer data, Buffer::allocate_uninitialized(size));
  HURRAY_TRY(gather(
      {bytes, origin, width, entry, uneven ? Spacing::Separable : Spacing::Even}, plan.groups,
      {data.writable_bytes().data(), 0, parameter_strides(plan.grouping, plan.shape)}));
  return data;
}

Status add_parameters(const UnreadTensor& tensor, const ExcerptPlan& plan, Tensor& excerpt) {
  Quantization scheme = *tensor.descriptor.scheme();
  const auto add = [&](Buffer buffer) {
    excerpt.descriptor.buffers.push_back({.byte_size = buffer.size()});
    excerpt.buffers.push_back(std::move(buffer));
  };
  if (const std::optional<ParameterArrays> arrays = parameter_arrays(scheme)) {
    HURRAY_ASSIGN(Buffer scales, gather_groups(tensor, plan, tensor.buffers[arrays->scale_buffer],
                                               0, arrays->scale_type));
    if (tensor.has_slot_scales()) {
      // Outside a paged tensor they are those of its tokens' channels, which are float32.
      HURRAY_ASSIGN(const Tensor narrow, make_tensor(arrays->scale_type, {plan.shape[0]}, scales));
      HURRAY_ASSIGN(const Tensor wide, convert(narrow, ElementType::Float32));
      scales = wide.buffers[0];
      scheme = PerChannelAffine{0, 1, arrays->zero_point_buffer};
    }
    add(std::move(scales));
    if (arrays->zero_point_buffer) {
      HURRAY_ASSIGN(const auto count,
                    parameter_count(tensor.descriptor, *tensor.descriptor.scheme()));
      HURRAY_ASSIGN(Buffer zero_points,
                    gather_groups(tensor, plan, tensor.buffers[*arrays->zero_point_buffer],
                                  arrays->zero_point_offset(count), ElementType::Int32));
      add(std::move(zero_points));
    }
  }
  excerpt.descriptor.quantization = QuantizationSection{with_buffers(scheme, 1, 2)};
  return {};
}

// Before anything is read, so that the work is bounded by the caller's memory.
Status check_room(MutableByteSpan out, const Shape& counts, ElementType type, std::uint32_t own) {
  const std::uint32_t width = find_info(type) != nullptr ? find_info(type)->bits : own;
  HURRAY_ASSIGN(const std::uint64_t count, element_count(counts));
  HURRAY_ASSIGN(const std::uint64_t size, packed_size(count, width).size("the box's size"));
  HURRAY_EXPECT(out.size() >= size, BufferTooSmall, "the size of out", cat("at least ", size),
                out.size());
  return {};
}

Status read_unread_box(MutableByteSpan out, const UnreadTensor& tensor, Box box, ElementType type,
                       const ViewOptions& options) {
  const Descriptor& descriptor = tensor.descriptor;
  HURRAY_ASSIGN(const Shape counts, box_shape(descriptor.shape, box));
  HURRAY_ASSIGN(const std::uint32_t width, element_width(descriptor));
  HURRAY_TRY(check_room(out, counts, type, width));
  if (is_empty(counts)) return {};
  for (std::size_t k = box.size(); k < counts.size(); ++k) box.push_back({0, counts[k]});

  const auto offset = [&](const Index& index) { return tensor.offset(index); };
  const StoredArray elements{tensor.buffers[0], descriptor.byte_offset, width, offset,
                             tensor.spacing()};
  // Where the excerpt would be the result, it is gathered in the caller's memory.
  if (type == descriptor.type && !descriptor.quantization && width >= 8 &&
      (box.empty() || RowMajor::strides(counts)[closest_axis(elements, box)] == 1)) {
    return copy_elements(tensor, elements, box, {out.data(), 0, RowMajor::strides(counts)});
  }
  const ExcerptPlan plan = plan_excerpt(tensor, box, counts);
  HURRAY_ASSIGN(Tensor excerpt, gather_elements(tensor, elements, box, plan));
  if (descriptor.quantization) HURRAY_TRY(add_parameters(tensor, plan, excerpt));
  const Status status = read_box(out, excerpt, plan.box, type, options);
  return status ? status : status.error().within("counting from the box's first block");
}

Result<View> view_in_memory(const UnreadTensor& unread, const ViewOptions& options) {
  Tensor tensor{unread.descriptor};
  for (const RandomAccess& bytes : unread.buffers) {
    HURRAY_ASSIGN(tensor.buffers.emplace_back(), bytes.read(0, bytes.size()));
  }
  return View::open(tensor, options);
}

}  // namespace

struct FileView::State {
  Status prepare(const ViewOptions& options) {
    HURRAY_TRY(validate_extents(tensor.descriptor));
    const Addressing model = addressing(tensor.descriptor.layout);
    if (model == Addressing::Sparse || tensor.buffers[0].is_in_memory()) {
      HURRAY_ASSIGN(view, view_in_memory(tensor, options));
    } else if (model == Addressing::Indirect) {
      HURRAY_ASSIGN(tensor.pages,
                    PageTables::read(tensor.descriptor, tensor.buffers, options.sequence_lengths));
    }
    return {};
  }

  std::string label;
  Mode mode;
  UnreadTensor tensor = {};
  std::optional<View> view = {};  // If the whole tensor is in memory.
};

FileView::FileView(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const Descriptor& FileView::descriptor() const { return state_->tensor.descriptor; }

Result<FileView> FileView::open(const FileReader& file, std::string_view name,
                                const ViewOptions& options) {
  HURRAY_ASSIGN(const std::size_t position, file.position_of(name));
  auto state = std::make_shared<State>(State{file.label(position), options.mode});
  HURRAY_ASSIGN(state->tensor.descriptor, file.descriptor(position));
  if (addressing(state->tensor.descriptor.layout) == Addressing::Virtual) {
    HURRAY_ASSIGN(const Tensor composite, file.read(name));
    HURRAY_ASSIGN(state->view, io::within(state->label, View::open(composite, options)));
  } else {
    HURRAY_ASSIGN(state->tensor.buffers, file.buffers(position));
    HURRAY_TRY(io::within(state->label, state->prepare(options)));
  }
  return FileView(std::move(state));
}

Status read_box(MutableByteSpan out, const FileView& view, const Box& box, ElementType type,
                const ViewOptions& options) {
  const FileView::State& state = *view.state_;
  if (state.view) return io::within(state.label, read_box(out, *state.view, box, type, options));
  const ViewOptions own{.mode = state.mode, .path = options.path, .threads = options.threads};
  return io::within(state.label, read_unread_box(out, state.tensor, box, type, own));
}

}  // namespace hurray
