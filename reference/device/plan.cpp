#include "device/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/float_format.hpp"
#include "hurray/descriptor/builder.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "tensor/strides.hpp"

namespace hurray::device {
namespace {

using kernel::Codes;
using kernel::Output;

static_assert(kernel::kMostDimensions == kMaxRank);
static_assert(sizeof(kernel::Job) <= 4096, "the limit of a CUDA kernel's parameters");

Result<Output> output_for(ElementType type) {
  switch (type) {
    case ElementType::Float16: return Output::Float16;
    case ElementType::BFloat16: return Output::BFloat16;
    case ElementType::Float32: return Output::Float32;
    case ElementType::Float64: return Output::Float64;
    default:
      return Error(ErrorKind::InvalidArgument, {}, "the result's type",
                   "float16, bfloat16, float32 or float64", name(type));
  }
}

Result<Strides> strides_for(const Descriptor& descriptor) {
  const std::optional<Strides> strides = strides_of(descriptor);
  HURRAY_EXPECT(strides.has_value(), Unsupported, "the layout",
                "row-major, column-major or strided on a device",
                name(layout_tag(descriptor.layout)));
  return *strides;
}

// Every scheme is named, so that the compiler points a new one to formula_for().
bool has_kernel(Scheme scheme) {
  switch (scheme) {
    case Scheme::PerTensorAffine:
    case Scheme::PerChannelAffine:
    case Scheme::PerBlockAffine:
    case Scheme::Nf4:
    case Scheme::Mxfp: return true;
  }
  return false;
}

kernel::FloatFields fields_for(ElementType type) {
  if (type == ElementType::Float8E8M0) return {23, 0, 0xFFU << 23, 1, 0x1p127F};
  const FloatFormat format = float_format(type);
  const auto exponent = static_cast<std::uint32_t>(format.exponent_bits);
  const auto mantissa = static_cast<std::uint32_t>(format.mantissa_bits);
  return {.left = 31 - exponent - mantissa,
          .right = 8 - exponent,
          .mask = 0x80000000 | (((1U << (exponent + mantissa)) - 1) << (23 - mantissa)),
          .rescale = std::ldexp(1.0F, 128 - (1 << (exponent - 1))),
          .largest = static_cast<float>(format.decode(format.largest_code()))};
}

kernel::Formula formula_for(const Descriptor& descriptor, Output output) {
  const Quantization& scheme = *descriptor.scheme();
  const ElementTypeInfo& storage = *find_info(descriptor.type);
  kernel::Formula f = {};
  f.output = output;
  f.width = storage.bits;
  if (std::holds_alternative<Nf4>(scheme)) {
    f.codes = Codes::Nf4;
    std::ranges::copy(kNf4Levels, f.levels);
  } else if (storage.category == TypeCategory::Float) {
    f.codes = Codes::Float;
    f.code_fields = fields_for(descriptor.type);
  } else {
    // MXFP's integer codes too: with a zero point of 0, the two formulas are one.
    f.codes = Codes::Integer;
    if (storage.category == TypeCategory::Signed) f.sign_bit = 1U << (storage.bits - 1);
  }

  if (const std::optional<ParameterArrays> arrays = parameter_arrays(scheme)) {
    f.scale_size = find_info(arrays->scale_type)->bits / 8;
    f.scale_fields = fields_for(arrays->scale_type);
    f.scale_is_e8m0 = arrays->scale_type == ElementType::Float8E8M0;
    f.has_zero_points = arrays->zero_point_buffer.has_value();
  } else {
    const auto& own = std::get<PerTensorAffine>(scheme);
    f.scale_bits = std::bit_cast<std::uint32_t>(own.scale);
    f.scale_fields = fields_for(ElementType::Float32);
    f.zero_point = own.zero_point;
  }

  // Ask the plain path: infinity times zero, and a positive NaN times a negative one.
  using Limits = std::numeric_limits<float>;
  constexpr ElementType kProbed = ElementType::Float8E4M3;
  f.invalid_is_negative = std::signbit(Mxfp::dequantize(kProbed, {0x00}, {Limits::infinity()}));
  f.nan_scale_wins = !std::signbit(Mxfp::dequantize(kProbed, {0xFF}, {Limits::quiet_NaN()}));
  return f;
}

kernel::Elements elements_for(const Descriptor& descriptor, const Strides& strides) {
  const Shape& shape = descriptor.shape;
  const Grouping groups = descriptor.grouping();
  kernel::Elements e = {};
  e.end = 1;
  e.rank = static_cast<std::int32_t>(shape.size());
  e.axis = static_cast<std::int32_t>(groups.axis);
  if (groups.by == Grouping::By::Block) {
    e.axis_shift = static_cast<std::uint32_t>(std::countr_zero(groups.block_size));
  }
  // The entry is linear in each coordinate, or in the block's, so one step of each tells it all.
  for (std::size_t k = 0; k < shape.size(); ++k) {
    Index step(shape.size());
    step[k] = k == groups.axis ? std::uint64_t{1} << e.axis_shift : 1;
    e.end *= shape[k];
    e.extents[k] = shape[k];
    e.strides[k] = strides[k];
    e.entry_steps[k] = groups.entry(shape, step);
  }
  return e;
}

kernel::Divisor divisor_for(std::uint64_t value) {
  const auto shift = static_cast<std::uint32_t>(std::bit_width(value - 1));
  const std::uint64_t multiplier = (((std::uint64_t{1} << shift) - value) << 32) / value + 1;
  return {static_cast<std::uint32_t>(value), static_cast<std::uint32_t>(multiplier), shift};
}

// Nothing unless every chunk of `size` elements lies in one row, and the numbers fit 31 bits.
std::optional<kernel::Chunks> chunks_for(const Descriptor& descriptor, std::uint64_t elements,
                                         std::uint32_t size) {
  constexpr std::uint64_t kLimit = (std::uint64_t{1} << 31) - 1;
  const Shape& shape = descriptor.shape;
  const Grouping groups = descriptor.grouping();
  const auto entries = static_cast<std::uint64_t>(*groups.count(shape).get("the parameters"));
  if (elements < size || elements / size > kLimit || entries > kLimit) return std::nullopt;
  kernel::Chunks c = {};
  c.count = static_cast<std::uint32_t>(elements / size);
  c.inner = c.axis = divisor_for(1);
  if (groups.by == Grouping::By::Tensor) return c;

  const bool blocks = groups.by == Grouping::By::Block;
  const std::uint64_t extent = shape[groups.axis];
  std::uint64_t inner = 1;
  for (std::size_t k = groups.axis + 1; k < shape.size(); ++k) inner *= shape[k];
  const auto row_entries =
      static_cast<std::uint32_t>(blocks ? ceil_div(extent, groups.block_size) : 0);
  c.outer_step = static_cast<std::uint32_t>(inner) * row_entries;
  c.axis_step = 1;
  if (inner % size == 0) {
    c.inner = divisor_for(inner / size);
    c.axis = divisor_for(extent);
    c.axis_shift = blocks ? static_cast<std::uint32_t>(std::countr_zero(groups.block_size)) : 0;
    c.inner_step = size * row_entries;
    c.element_step = row_entries;
    return c;
  }
  if (inner != 1 || extent % size != 0 || (blocks && groups.block_size < size)) return std::nullopt;
  c.axis = divisor_for(extent / size);
  if (blocks) {
    c.axis_shift = static_cast<std::uint32_t>(std::countr_zero(groups.block_size / size));
  } else {
    c.axis_step = size;
    c.element_step = 1;
  }
  return c;
}

std::optional<std::uint32_t> chunk_kernel_for(const kernel::Formula& f, bool is_stepped) {
  struct Key {
    Codes codes;
    std::uint32_t width;
    Output output;
    bool stepped;
    bool operator==(const Key&) const = default;
  };
#define HURRAY_KERNEL_KEY(codes, width, output, stepped) \
  {Codes::codes, width, Output::output, stepped},
  static constexpr Key kKeys[] = {HURRAY_CHUNK_KERNELS(HURRAY_KERNEL_KEY)};
#undef HURRAY_KERNEL_KEY
  const Key* found = std::ranges::find(kKeys, Key{f.codes, f.width, f.output, is_stepped});
  if (found == std::end(kKeys)) return std::nullopt;
  return static_cast<std::uint32_t>(found - kKeys);
}

// Gives the number of elements, from the first, that the job it adds will cover.
std::uint64_t add_chunk_job(DequantizePlan& plan, const Descriptor& descriptor,
                            const Strides& strides, kernel::Job job) {
  const Strides dense = RowMajor::strides(descriptor.shape);
  for (std::size_t k = 0; k < strides.size(); ++k) {
    if (descriptor.shape[k] > 1 && strides[k] != dense[k]) return 0;
  }
  for (const auto& input : plan.inputs) {
    if (input && input->offset % 16 != 0) return 0;
  }
  const std::uint32_t size = job.formula.output == Output::Float32
                                 ? kernel::kChunkElements<Output::Float32>
                                 : kernel::kChunkElements<Output::Float16>;
  const std::optional<kernel::Chunks> chunks = chunks_for(descriptor, job.elements.end, size);
  if (!chunks) return 0;
  const bool stepped = chunks->element_step != 0;
  const std::optional<std::uint32_t> chosen = chunk_kernel_for(job.formula, stepped);
  if (!chosen) return 0;

  const std::uint32_t each = stepped ? kernel::kThreadChunks<true> : kernel::kThreadChunks<false>;
  job.kernel = *chosen;
  job.chunks = *chunks;
  job.blocks = static_cast<std::uint32_t>(ceil_div(chunks->count, kernel::kBlockThreads * each));
  plan.jobs.push_back(job);
  return std::uint64_t{chunks->count} * size;
}

Status locate_inputs(DequantizePlan& plan, const Descriptor& descriptor) {
  plan.inputs[kernel::kCodes] = {0, static_cast<std::size_t>(descriptor.byte_offset)};
  const std::optional<ParameterArrays> arrays = parameter_arrays(*descriptor.scheme());
  if (!arrays) return {};
  plan.inputs[kernel::kScales] = {arrays->scale_buffer, 0};
  if (!arrays->zero_point_buffer) return {};
  HURRAY_ASSIGN(const std::uint64_t count, parameter_count(descriptor, *descriptor.scheme()));
  const std::uint64_t after = arrays->zero_point_offset(count);
  plan.inputs[kernel::kZeroPoints] = {*arrays->zero_point_buffer, static_cast<std::size_t>(after)};
  return {};
}

}  // namespace

Result<DequantizePlan> plan_dequantize(const Descriptor& descriptor, ElementType type) {
  HURRAY_EXPECT(std::endian::native == std::endian::little, Unsupported, "the host",
                "little-endian, for kernels", "big-endian");
  HURRAY_ASSIGN(const Output output, output_for(type));
  HURRAY_EXPECT(descriptor.scheme() != nullptr && has_kernel(scheme_of(*descriptor.scheme())),
                Unsupported, "the tensor", "quantized by one of the five schemes", "otherwise");
  HURRAY_ASSIGN(const Strides strides, strides_for(descriptor));
  DequantizePlan plan;
  HURRAY_ASSIGN(plan.result, DescriptorBuilder(type, descriptor.shape).build());
  plan.result.shard = descriptor.shard;
  plan.result.member_role = descriptor.member_role;
  if (is_empty(descriptor.shape)) return plan;
  HURRAY_TRY(locate_inputs(plan, descriptor));

  kernel::Job job = {};
  job.formula = formula_for(descriptor, output);
  job.elements = elements_for(descriptor, strides);
  job.elements.first = add_chunk_job(plan, descriptor, strides, job);
  const std::uint64_t blocks =
      ceil_div(job.elements.end - job.elements.first, kernel::kBlockThreads);
  HURRAY_EXPECT(blocks <= INT32_MAX, LimitExceeded, "the number of elements",
                "what one launch can cover", job.elements.end);
  job.kernel = kernel::kElementKernel;
  job.blocks = static_cast<std::uint32_t>(blocks);
  if (blocks != 0) plan.jobs.push_back(job);
  return plan;
}

}  // namespace hurray::device
