#include "redesign.hpp"

#include <algorithm>
#include <bit>

#include "hurray/descriptor/sizes.hpp"

namespace hurray::fuzz {
namespace {

constexpr std::uint64_t kLargestBuffer = 4096;

// Mostly tiny. Some pass a vector register's width, and a few come near to overflow.
std::uint64_t any_extent(Random& random) {
  if (random.one_in(24)) return (std::uint64_t{1} << random.below(64)) - random.below(2);
  return random.below(random.one_in(6) ? 140 : 7);
}

Strides any_strides(std::size_t rank, Random& random) {
  Strides strides(rank);
  for (std::int64_t& stride : strides) {
    const auto size = static_cast<std::int64_t>(any_extent(random) & INT64_MAX);
    stride = random.one_in(5) ? -size : size;
  }
  return strides;
}

Tiled any_tiling(std::size_t rank, Random& random) {
  const auto order = [&](Strides& strides) {
    if (!random.one_in(4)) return random.one_in(2) ? LayoutTag::RowMajor : LayoutTag::ColumnMajor;
    strides = any_strides(rank, random);
    return LayoutTag::Strided;
  };
  Tiled tiled;
  for (bool more = true; more;) {
    more = random.one_in(4);
    TileLevel level{Shape(rank)};
    for (std::uint64_t& side : level.tile_shape) side = 1 + random.below(4);
    level.outer_layout = order(level.outer_strides);
    level.inner_layout = more ? LayoutTag::Tiled : order(level.inner_strides);
    tiled.levels.push_back(level);
  }
  return tiled;
}

// Sparse and paged layouts need index data to match, so those come from the seeds.
Layout any_dense_layout(const Shape& shape, Random& random) {
  switch (random.below(5)) {
    case 0: return RowMajor{};
    case 1: return ColumnMajor{};
    case 2: return Strided{any_strides(shape.size(), random)};
    case 3: return any_tiling(shape.size(), random);
    default:
      Morton morton;
      for (const std::uint64_t extent : shape) {
        morton.bits.push_back(static_cast<std::uint32_t>(std::bit_width(extent)));
      }
      return morton;
  }
}

void add_scheme(Descriptor& descriptor, Random& random) {
  const auto axis = static_cast<std::uint32_t>(random.below(descriptor.rank() + 1));
  const std::uint32_t block = 1U << random.below(8);
  if (descriptor.quantization) descriptor.buffers.resize(1);
  const auto scales = static_cast<std::uint32_t>(descriptor.buffers.size());
  const auto zero_points = random.one_in(2) ? std::optional(scales + 1) : std::nullopt;
  const std::array<Quantization, 5> schemes = {
      PerTensorAffine{0.5F, 1}, PerChannelAffine{axis, scales, zero_points},
      PerBlockAffine{axis, block, scales, zero_points, kElementTypes[random.below(3)].type},
      Nf4{axis, block, scales}, Mxfp{axis, block, scales}};
  descriptor.quantization = {schemes[random.below(schemes.size())]};
  descriptor.buffers.resize(scales + (zero_points ? 2 : 1));
  constexpr std::array kStorage = {ElementType::Int8, ElementType::UInt4, ElementType::Float4E2M1};
  if (random.one_in(2)) descriptor.type = kStorage[random.below(kStorage.size())];
}

void edit(Descriptor& descriptor, Random& random) {
  Shape& shape = descriptor.shape;
  switch (random.below(10)) {
    case 0:
    case 1: descriptor.type = kElementTypes[random.below(kElementTypes.size())].type; break;
    case 2:
    case 3:
      if (!shape.empty()) shape[random.below(shape.size())] = any_extent(random);
      break;
    case 4: shape.resize(random.below(random.one_in(8) ? 11 : 5), 2); [[fallthrough]];
    case 5: descriptor.layout = any_dense_layout(shape, random); break;
    case 6: add_scheme(descriptor, random); break;
    case 7: descriptor.byte_offset = any_extent(random) * 4; break;
    case 8:
      descriptor.shard =
          random.one_in(2) ? std::optional(Shard{shape, Index(shape.size())}) : std::nullopt;
      break;
    default: descriptor.statistics = Statistics{static_cast<std::uint32_t>(random.below(64))};
  }
}

}  // namespace

std::optional<Descriptor> redesigned(ByteSpan bytes, Random& random) {
  const DescriptorOptions permissive{Mode::Permissive};
  const Result<Descriptor> old = decode_descriptor(bytes, permissive);
  for (int attempt = 0; old && attempt < 4; ++attempt) {
    Descriptor descriptor = *old;
    edit(descriptor, random);
    if (!validate(descriptor, permissive)) continue;
    const Result<BufferSizes> sizes = required_sizes(descriptor);
    for (std::size_t i = 0; i < descriptor.buffers.size(); ++i) {
      std::uint64_t& size = descriptor.buffers[i].byte_size;
      // Where the data decides a size, the required one is only a lower bound.
      if (sizes && i < sizes->size() && ((*sizes)[i] > size || i == 0)) size = (*sizes)[i];
      size = std::min(size, kLargestBuffer);
    }
    if (encode(descriptor, permissive)) return descriptor;
  }
  return std::nullopt;
}

}  // namespace hurray::fuzz
