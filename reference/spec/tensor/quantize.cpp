#include <algorithm>
#include <cmath>
#include <utility>

#include "hurray/core/stop.hpp"
#include "hurray/descriptor/builder.hpp"
#include "quant/moved.hpp"
#include "tensor/plain.hpp"

namespace hurray {
namespace {

Result<float> as_float32(const Number& value) {
  const double wide = to_double(value);
  // The midpoint between the largest float32 and 2^128.
  HURRAY_EXPECT(!std::isfinite(wide) || std::fabs(wide) < 0x1.FFFFFFp127, InvalidValue, "the value",
                "one that float32 holds", wide);
  return static_cast<float>(wide);
}

Result<Quantization> scheme_for(const QuantizeSpec& spec) {
  const std::optional<std::uint32_t> zero_points =
      spec.symmetric ? std::nullopt : std::optional(2U);
  switch (spec.scheme) {
    case Scheme::PerTensorAffine: return PerTensorAffine{};
    case Scheme::PerChannelAffine: return PerChannelAffine{spec.axis, 1, zero_points};
    case Scheme::PerBlockAffine:
      return PerBlockAffine{spec.axis, spec.block_size, 1, zero_points, spec.scale_type};
    case Scheme::Nf4: return Nf4{spec.axis, spec.block_size, 1};
    case Scheme::Mxfp: return Mxfp{spec.axis, spec.block_size, 1};
  }
  return Error(ErrorKind::InvalidQuantization, "quant.unknown-scheme"_clause, "the scheme",
               "one of the five", hex(tag_byte(spec.scheme)));
}

Status choose_parameters(LogicalQuantization& logical, const View::Source& source,
                         const QuantizeSpec& spec, Budget& budget) {
  const Shape& shape = source.data().descriptor().shape;
  const Grouping groups = grouping(logical.scheme);
  HURRAY_ASSIGN(const std::size_t count, budget.spend_on(groups.count(shape), kBytesToChoose));
  if (!source.is_complete() || is_empty(shape)) HURRAY_TRY(budget.work(count));
  std::vector<ValueRange> ranges(count);
  HURRAY_TRY(source.for_each_value([&](const Index& index, const Number& number) -> Status {
    HURRAY_ASSIGN(const float value, as_float32(number));
    ValueRange& range = ranges[static_cast<std::size_t>(groups.entry(shape, index))];
    if (std::isfinite(value))
      range = {std::min(range.lowest, value), std::max(range.highest, value)};
    return {};
  }));

  const ElementType scale_type =
      spec.scheme == Scheme::PerBlockAffine ? spec.scale_type : ElementType::Float32;
  const auto choose = scheme_functions(logical.scheme).choose;
  logical.parameters.reserve(ranges.size());
  for (const ValueRange& range : ranges) {
    HURRAY_TRY(poll_stop());
    HURRAY_ASSIGN(const Parameters chosen,
                  spec.full_range
                      ? Affine::choose_full_range(spec.storage_type(), range, scale_type)
                      : choose(spec.storage_type(), range, spec.symmetric, scale_type));
    logical.parameters.push_back(chosen);
  }
  if (auto* whole = std::get_if<PerTensorAffine>(&logical.scheme)) {
    *whole = {logical.parameters[0].scale, logical.parameters[0].zero_point};
  }
  return {};
}

}  // namespace

Status require_real(const Tensor& tensor) {
  const ElementTypeInfo* info = find_info(tensor.descriptor.type);
  HURRAY_EXPECT(info != nullptr && info->category != TypeCategory::Complex, Unsupported,
                "the element type", "a real one", name(tensor.descriptor.type));
  return {};
}

ElementType usual_storage(Scheme scheme) {
  return scheme == Scheme::Nf4 ? ElementType::UInt4 : ElementType::Int8;
}

Result<LogicalQuantization> plan_quantization(const QuantizeSpec& spec, const Shape& shape) {
  HURRAY_ASSIGN(const Quantization scheme, scheme_for(spec));
  HURRAY_TRY(validate_quantization(scheme, {spec.storage_type(), shape, 1, 3}));
  const bool affine = spec.scheme != Scheme::Nf4 && spec.scheme != Scheme::Mxfp;
  const bool is_signed = find_info(spec.storage_type())->category == TypeCategory::Signed;
  HURRAY_EXPECT(!spec.full_range || (affine && spec.symmetric && is_signed), InvalidArgument,
                "full_range", "it only for a symmetric affine scheme with signed storage", "set");
  const auto* paged = std::get_if<BlockPaged>(&spec.layout);
  const auto* blocks = std::get_if<PerBlockAffine>(&scheme);
  if (paged == nullptr || blocks == nullptr) return LogicalQuantization{scheme};
  // In a paged tensor, per-block means one scale for each token (ruling paged-scales).
  HURRAY_TRY(DescriptorBuilder(spec.storage_type(), shape)
                 .layout(*paged)
                 .quantization(with_buffers(scheme, 3, 4))
                 .build());
  return LogicalQuantization{
      PerChannelAffine{0, 1, blocks->zero_point_buffer_index}, {}, spec.scale_type};
}

Result<Tensor> plain_quantize(const Tensor& tensor, const QuantizeSpec& spec,
                              const ViewOptions& options) {
  HURRAY_TRY(require_real(tensor));
  Budget budget(options);
  HURRAY_ASSIGN(const SourcePtr source, open_for_visiting(tensor, options, budget));
  const Shape& shape = tensor.descriptor.shape;
  HURRAY_ASSIGN(LogicalQuantization logical, plan_quantization(spec, shape));
  HURRAY_TRY(choose_parameters(logical, *source, spec, budget));

  const Grouping groups = grouping(logical.scheme);
  const ElementType storage = spec.storage_type();
  const auto to_code = scheme_functions(logical.scheme).quantize;
  // The table keeps its address when `logical` is moved.
  const std::span<const Parameters> parameters = logical.parameters;
  const auto for_each = [&](ElementVisitor visit) {
    return source->for_each_value([&](const Index& index, const Number& number) -> Status {
      HURRAY_ASSIGN(const float value, as_float32(number));
      const auto entry = static_cast<std::size_t>(groups.entry(shape, index));
      HURRAY_ASSIGN(const ElementBits code, to_code(storage, value, parameters[entry]));
      ElementScratch scratch{};
      return visit(index, in_scratch(scratch, find_info(storage)->bits, code));
    });
  };
  const Elements codes{retyped(tensor.descriptor, storage), std::move(logical),
                       source->is_complete(), for_each};
  return write_as(codes, spec.layout, *source, options, budget);
}

Status check_dequantize(const Tensor& tensor, ElementType type) {
  HURRAY_EXPECT(holds_dequantized(type), InvalidArgument, "the result's type",
                "float16, bfloat16, float32 or float64", name(type));
  return require_real(tensor);
}

}  // namespace hurray
