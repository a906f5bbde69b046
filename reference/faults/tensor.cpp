// The MUSTs that bind writers and that our readers let through (ruling writer-only-rules).
#include "hurray/tensor/tensor.hpp"
#include <algorithm>

#include "core/elements.hpp"
#include "hurray/descriptor/builder.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/statistics.hpp"

namespace hurray {
namespace {

// The clause that fixes buffer `i` at exactly its required size, if one does.
Clause exact_size_clause(const Descriptor& descriptor, std::size_t i) {
  const LayoutTag tag = layout_tag(descriptor.layout);
  if (i < layout_buffer_count(descriptor.layout, descriptor.rank())) {
    if (i == 0 && tag == LayoutTag::Hilbert) return "hilbert.size"_clause;
    return i != 1 && tag == LayoutTag::BlockPaged ? "paged.size"_clause : Clause{};
  }
  switch (scheme_of(*descriptor.scheme())) {
    case Scheme::PerChannelAffine: return "per-channel.parameter-size"_clause;
    case Scheme::Nf4: return "nf4.parameter-size"_clause;
    case Scheme::Mxfp: return "mxfp.parameter-size"_clause;
    case Scheme::PerBlockAffine: return "per-block.parameter-size"_clause;
    case Scheme::PerTensorAffine: break;
  }
  return {};
}

Status check_sizes(const Tensor& tensor) {
  const Descriptor& descriptor = tensor.descriptor;
  HURRAY_ASSIGN(const BufferSizes sizes, required_sizes(descriptor));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::uint64_t size = descriptor.buffers[i].byte_size;
    // Readers take less than this only for Morton tensors and short 6-bit groups. The
    // specification gives both forms of the latter (ruling float6-size).
    HURRAY_REQUIRE(size >= sizes[i] || layout_tag(descriptor.layout) != LayoutTag::Morton,
                   "morton.size"_clause, BufferTooSmall, indexed("buffer", i, "byte_size"),
                   cat("at least ", sizes[i]), size);
    const Clause exact = exact_size_clause(descriptor, i);
    HURRAY_REQUIRE(size <= sizes[i] || exact.id.empty(), exact, BufferMismatch,
                   indexed("buffer", i, "byte_size"), sizes[i], size);
  }
  return {};
}

// Only where the buffer ends with the tensor: a longer one may hold a neighbour's elements.
Status check_padding_bits(const Tensor& tensor) {
  const Descriptor& descriptor = tensor.descriptor;
  const LayoutTag tag = layout_tag(descriptor.layout);
  if (tag != LayoutTag::RowMajor && tag != LayoutTag::ColumnMajor) return {};
  HURRAY_ASSIGN(const std::uint32_t width, element_width(descriptor));
  HURRAY_ASSIGN(const std::uint64_t count, element_count(descriptor.shape));
  const ByteSpan data =
      tensor.buffers[0].bytes().subspan(static_cast<std::size_t>(descriptor.byte_offset));
  if (width >= 8 || data.size() > *packed_size(count, width).size("")) return {};
  for (std::uint64_t bit = count * width; bit < std::uint64_t{data.size()} * 8; ++bit) {
    HURRAY_REQUIRE(load_element({data.data(), static_cast<std::int64_t>(bit)}, 1).low == 0,
                   "packing.padding-bits"_clause, InvalidValue,
                   cat("bit ", bit % 8, " of data byte ", bit / 8), "0, as padding", 1);
  }
  return {};
}

// Only where the layout cannot change what the last block needs (ruling partial-block).
Status check_partial_block(const Tensor& tensor) {
  const Descriptor& descriptor = tensor.descriptor;
  const Grouping groups = descriptor.grouping();
  if (groups.by != Grouping::By::Block || groups.axis != 0 ||
      layout_tag(descriptor.layout) != LayoutTag::RowMajor) {
    return {};
  }
  HURRAY_ASSIGN(const auto elements,
                (groups.count(descriptor.shape) * groups.block_size).size("the blocks"));
  HURRAY_ASSIGN(const auto size,
                (touched_size(elements, find_info(descriptor.type)->bits) + descriptor.byte_offset)
                    .size("the size of the blocks"));
  HURRAY_REQUIRE(descriptor.buffers[0].byte_size >= size, "quant.partial-block-storage"_clause,
                 BufferTooSmall, "buffer[0].byte_size",
                 cat("at least ", size, ", for whole blocks"), descriptor.buffers[0].byte_size);
  return {};
}

// Statistics of elements that we cannot read are not known to be wrong.
Status check_statistics_values(const Tensor& tensor, std::uint64_t work_limit) {
  const Status status = check_statistics(tensor, {.work_limit = work_limit});
  if (status) return {};
  const ErrorKind kind = status.error().kind();
  const bool unfinished = kind == ErrorKind::LimitExceeded || kind == ErrorKind::Stopped;
  return unfinished || kind == ErrorKind::InvalidStatistics ? status : Status{};
}

}  // namespace

std::vector<Error> writer_faults(const Tensor& tensor, std::uint64_t work_limit) {
  const DescriptorOptions permissive{.mode = Mode::Permissive};
  const Status parsed = validate(tensor, Depth::Parse, permissive);
  const Status strict = validate(tensor, Depth::Full, {}, work_limit);
  // Private layouts and rules are allowed between peers that have agreed on them.
  const bool by_agreement =
      !strict && (strict.error().clause() == "layout.private-unknown"_clause ||
                  strict.error().clause() == "composite.rule-private"_clause);
  if (!parsed) return {parsed.error()};
  if (!strict && !by_agreement && !is_uninterpretable(strict.error())) return {strict.error()};

  std::vector<Error> faults;
  const std::vector<const Tensor*> parts = flatten(tensor);
  const auto measured = std::ranges::count_if(
      parts, [](const Tensor* part) { return part->descriptor.statistics.has_value(); });
  const std::uint64_t share = work_limit / std::max<std::uint64_t>(1, measured);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto note = [&](const Status& status) {
      if (!status)
        faults.push_back(i == 0 ? status.error() : status.error().within(cat("part ", i)));
    };
    const Descriptor& descriptor = parts[i]->descriptor;
    const std::vector<Error> broken = broken_writer_rules(descriptor);
    for (const Error& error : broken) note(error);
    // Statistics that contradict the descriptor have their fault, and need no pass over the data.
    if (std::ranges::count(broken, ErrorKind::InvalidStatistics, &Error::kind) == 0)
      note(check_statistics_values(*parts[i], share));
    if (std::holds_alternative<Composite>(descriptor.layout) || !validate_extents(descriptor))
      continue;
    note(check_sizes(*parts[i]));
    note(check_partial_block(*parts[i]));
    if (strict) note(check_padding_bits(*parts[i]));
  }
  return faults;
}

}  // namespace hurray
