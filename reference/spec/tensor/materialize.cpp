#include "tensor/materialize.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/elements.hpp"
#include "descriptor/rules.hpp"
#include "hurray/core/stop.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "quant/moved.hpp"

namespace hurray {
namespace {

// The scheme as `layout` stores it.
Result<Quantization> stored_scheme(const LogicalQuantization& logical, const Layout& layout,
                                   std::size_t rank) {
  Quantization scheme = logical.scheme;
  if (const auto* paged = std::get_if<BlockPaged>(&layout)) {
    HURRAY_REQUIRE(grouping(scheme).by != Grouping::By::Block, "paged.slot-scales"_clause,
                   Unsupported, "the scheme",
                   "per-tensor or per-channel, since a paged tensor's scales go by token",
                   name(scheme_of(scheme)));
    if (const auto* channels = std::get_if<PerChannelAffine>(&logical.scheme);
        channels != nullptr && channels->axis == 0) {
      scheme = PerBlockAffine{0, paged->page_size, 1, channels->zero_point_buffer_index,
                              logical.slot_scale_type};
    }
  }
  const auto first = static_cast<std::uint32_t>(layout_buffer_count(layout, rank));
  return with_buffers(scheme, first, first + 1);
}

ElementBits scale_bits(float scale, ElementType type) {
  // A float8_e8m0 is a float32's exponent field, its reserved codes included.
  if (type == ElementType::Float8E8M0) return {(std::bit_cast<std::uint32_t>(scale) >> 23) & 0xFF};
  return *encode_element(type, double{scale});
}

}  // namespace

Result<Descriptor> describe(const Elements& elements, const Layout& layout,
                            std::uint64_t byte_offset) {
  const Descriptor& like = elements.like;
  Descriptor descriptor{.type = like.type,
                        .shape = like.shape,
                        .layout = layout,
                        .byte_offset = byte_offset,
                        .shard = like.shard,
                        .statistics = like.statistics,
                        .extension_type = like.extension_type,
                        .member_role = like.member_role};
  if (elements.quantization) {
    HURRAY_ASSIGN(const auto scheme, stored_scheme(*elements.quantization, layout, like.rank()));
    descriptor.quantization = QuantizationSection{scheme};
  }
  // A sparse layout counts what it stores, and a dense one what is not zero.
  if (descriptor.statistics && (!elements.complete || addressing(layout) == Addressing::Sparse)) {
    descriptor.statistics->computed_mask &= ~(Statistics::kNnzValid | Statistics::kSparsityValid);
  }
  HURRAY_TRY(finish_building(descriptor));
  return descriptor;
}

Result<Tensor> allocate_within(Descriptor descriptor, const Elements& elements, Budget& budget) {
  for (const BufferHandle& handle : descriptor.buffers) HURRAY_TRY(budget.spend(handle.byte_size));
  HURRAY_ASSIGN(Tensor tensor, allocate_tensor(std::move(descriptor)));
  const std::optional<LogicalQuantization>& logical = elements.quantization;
  if (logical && scheme_of(logical->scheme) == scheme_of(*tensor.descriptor.scheme())) {
    for (std::size_t entry = 0; entry < logical->parameters.size(); ++entry) {
      HURRAY_TRY(poll_stop());
      store_parameters(tensor, entry, logical->parameters[entry]);
    }
  }
  return tensor;
}

void store_parameters(const Tensor& tensor, std::uint64_t entry, Parameters parameters) {
  const std::optional<ParameterArrays> arrays = parameter_arrays(*tensor.descriptor.scheme());
  if (!arrays) return;
  store_element(tensor.buffers[arrays->scale_buffer].writable_bytes().data(),
                static_cast<std::int64_t>(entry), find_info(arrays->scale_type)->bits,
                scale_bits(parameters.scale, arrays->scale_type));
  if (arrays->zero_point_buffer) {
    store_entry(tensor.buffers[*arrays->zero_point_buffer].writable_bytes(), entry,
                static_cast<std::uint32_t>(parameters.zero_point));
  }
}

bool zero_bits_mean_zero(const Elements& elements) {
  if (!elements.quantization) return true;
  const auto zero_code = scheme_functions(elements.quantization->scheme).zero_code;
  return std::ranges::all_of(elements.quantization->parameters, [&](Parameters parameters) {
    return zero_code(elements.like.type, parameters) == ElementBits{};
  });
}

std::optional<ElementBits> zero_code_at(const Elements& elements, const Index& index) {
  if (!elements.quantization) return ElementBits{};
  const LogicalQuantization& logical = *elements.quantization;
  const std::uint64_t entry = grouping(logical.scheme).entry(elements.like.shape, index);
  return scheme_functions(logical.scheme)
      .zero_code(elements.like.type, logical.parameters[static_cast<std::size_t>(entry)]);
}

Status scatter(const Elements& elements, const Tensor& tensor, Budget& budget,
               FunctionRef<std::int64_t(const Index&)> offset_of) {
  HURRAY_ASSIGN(const std::uint32_t width, element_width(tensor.descriptor));
  std::uint8_t* base = tensor.buffers[0].writable_bytes().data() + tensor.descriptor.byte_offset;
  if (!elements.complete && !zero_bits_mean_zero(elements)) {
    HURRAY_TRY(budget.work(*element_count(elements.like.shape)));
    HURRAY_TRY(for_each_index(elements.like.shape, [&](const Index& index) -> Status {
      const std::optional<ElementBits> zero = zero_code_at(elements, index);
      HURRAY_EXPECT(zero.has_value(), InvalidQuantization, cat("the zero point of element ", index),
                    "a code, to stand for what is not stored", "outside the storage type");
      store_element(base, offset_of(index), width, zero.value_or(ElementBits{}));
      return {};
    }));
  }
  return elements.for_each([&](const Index& index, ElementRef element) {
    copy_element(element, base, offset_of(index), width);
    return Status{};
  });
}

Result<Tensor> materialize(const Elements& elements, const Layout& target,
                           const std::optional<SequenceLengths>& lengths, Budget& budget) {
  const Shape& shape = elements.like.shape;
  switch (addressing(target)) {
    case Addressing::Dense: return materialize_dense(elements, target, budget);
    case Addressing::Sparse: return materialize_sparse(elements, target, budget);
    case Addressing::Indirect:
      return materialize_paged(elements, std::get<BlockPaged>(target),
                               lengths.value_or(SequenceLengths{shape.empty() ? 0 : shape[0]}),
                               budget);
    case Addressing::Virtual:
    case Addressing::Opaque: break;
  }
  return Error(ErrorKind::Unsupported, {}, "the target layout", "one that stores elements",
               name(layout_tag(target)));
}

Result<std::optional<SequenceLengths>> sequences_of(const View::Source& source,
                                                    const ViewOptions& options) {
  const Descriptor& descriptor = source.data().descriptor();
  const auto* paged = std::get_if<BlockPaged>(&descriptor.layout);
  if (paged == nullptr) return options.sequence_lengths;
  HURRAY_ASSIGN(
      SequenceLengths lengths,
      paged->sequence_lengths(descriptor.shape, source.data().spans(), options.sequence_lengths));
  return lengths;
}

}  // namespace hurray
