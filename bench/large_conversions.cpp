// 256 MiB conversions against memset and memcpy, which write into the very same touched memory.
#include <algorithm>
#include <numeric>

#include "conversion_data.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"

namespace hurray::bench {
namespace {

const Shape kSquare{8192, 8192};
constexpr std::size_t kSquareBytes = std::size_t{8192} * 8192 * sizeof(float);

// Views always read by the plain path.
void require_same_values(const Tensor& source, const Tensor& result,
                         const ViewOptions& options = {}) {
  const View from = *View::open(source, options);
  const View to = *View::open(result);
  sample_indices(from.shape(), [&](const Index& index) {
    const bool same =
        source.descriptor.type == result.descriptor.type
            ? *from.bits(index) == *to.bits(index)
            : *encode_element(result.descriptor.type, *from.value(index)) == *to.bits(index);
    require(same, "the elements are the plain path's");
  });
}

// Random codes, with parameters as quantizing would choose them.
Tensor random_codes(ElementType storage, const Quantization& scheme) {
  const Tensor codes =
      random_bits(*DescriptorBuilder(storage, kSquare).quantization(scheme).build());
  if (const std::optional<ParameterArrays> arrays = parameter_arrays(scheme)) {
    const std::uint32_t width = find_info(arrays->scale_type)->bits;
    const std::uint64_t least = encode_element(arrays->scale_type, 0x1p-10)->low;
    for (std::size_t i = 0; i < codes.buffers[1].size() * 8 / width; ++i) {
      store_element(codes.buffers[1].writable_bytes().data(), static_cast<std::int64_t>(i), width,
                    {least + i % 13});
      if (arrays->zero_point_buffer)
        store_entry(codes.buffers[2].writable_bytes(), i, static_cast<std::uint32_t>(i % 3));
    }
  }
  return codes;
}

Comparison dequantize_large(ElementType storage, const Quantization& scheme) {
  const Tensor codes = random_codes(storage, scheme);
  const std::vector<Buffer> into = {touched(kSquareBytes)};
  const auto ours = [=] { return *dequantize_into(into, codes); };
  const auto fill = [=] { std::memset(into[0].writable_bytes().data(), 1, kSquareBytes); };
  return {Unit::GigabytesPerSecond,
          {"hurray", repeating(ours), kSquareBytes},
          {{"memset", repeating(fill), kSquareBytes}},
          [=] { require_same_values(codes, ours()); }};
}

bool add_dequantize_large() {
  using enum ElementType;
  const auto variant = [](ElementType storage, const Quantization& scheme) {
    const std::string axis =
        grouping(scheme).by == Grouping::By::Tensor ? "" : cat(".axis", grouping(scheme).axis);
    add(cat("dequantize.large/", name(scheme_of(scheme)), ".", name(storage), axis), 0.8,
        [=] { return dequantize_large(storage, scheme); });
  };
  // Unsigned codes have zero points. Blocks lie along the rows, and channels either way.
  for (const ElementType storage : {Int8, UInt8, Int4, UInt4, Int2, UInt2}) {
    const bool is_signed = find_info(storage)->category == TypeCategory::Signed;
    const auto zero_points = is_signed ? std::nullopt : std::optional(2U);
    variant(storage, PerTensorAffine{0.01F, is_signed ? 0 : 2});
    variant(storage, PerChannelAffine{0, 1, zero_points});
    variant(storage, PerChannelAffine{1, 1, zero_points});
    variant(storage, PerBlockAffine{1, 32, 1, zero_points});
  }
  variant(UInt4, Nf4{.axis = 1});
  for (const ElementType storage :
       {Float8E4M3, Float8E5M2, Float6E2M3, Float6E3M2, Float4E2M1, Int8, Int4}) {
    variant(storage, Mxfp{.axis = 1});
  }
  // And blocks down the columns, whose parameters are stored across the elements' order.
  variant(UInt8, PerBlockAffine{0, 32, 1, 2});
  variant(UInt4, Nf4{.axis = 0});
  variant(Float8E4M3, Mxfp{.axis = 0});
  return true;
}

Comparison relayout_large(const Tensor& tensor, const Layout& target,
                          const ViewOptions& options = {}) {
  const std::vector<Buffer> into = {touched(kSquareBytes)};
  const auto ours = [=] { return *relayout_into(into, tensor, target, options); };
  const auto copy = [=] {
    std::memcpy(into[0].writable_bytes().data(), tensor.buffers[0].address(), kSquareBytes);
  };
  return {Unit::GigabytesPerSecond,
          {"hurray", repeating(ours), kSquareBytes},
          {{"memcpy", repeating(copy), kSquareBytes}},
          [=] { require_same_values(tensor, ours(), options); }};
}

bool add_relayout(const char* row, double target, const Layout& from, const Layout& to) {
  return add(row, target, [=] {
    return relayout_large(
        random_bits(*DescriptorBuilder(ElementType::Float32, kSquare).layout(from).build()), to);
  });
}

// 64 sequences of 2,048 tokens, with 8 heads of 128 float16, in shuffled pages of 16 tokens.
Comparison gather_pages() {
  constexpr std::uint32_t kPages = 8192;
  constexpr std::uint32_t kSequences = 64;
  const BlockPaged layout{.page_size = 16, .num_pages = kPages, .num_seqs = kSequences};
  const Tensor paged = random_bits(
      *DescriptorBuilder(ElementType::Float16, {kPages * 16, 8, 128}).layout(layout).build());
  std::vector<std::uint32_t> pages(kPages);
  std::iota(pages.begin(), pages.end(), 0U);
  std::ranges::shuffle(pages, std::mt19937(1));
  for (std::size_t i = 0; i < kPages; ++i)
    store_entry(paged.buffers[1].writable_bytes(), i, pages[i]);
  for (std::uint32_t s = 0; s <= kSequences; ++s)
    store_entry(paged.buffers[2].writable_bytes(), s, s * (kPages / kSequences));
  return relayout_large(paged, RowMajor{});
}

// Against ourselves on one thread.
template <typename Convert>
Comparison on_all_threads(const Tensor& tensor, const Convert& convert) {
  const Tensor one = random_bits(convert(tensor, 1, nullptr).descriptor);
  const Tensor all = random_bits(one.descriptor);
  return {Unit::GigaElementsPerSecond,
          {"hurray", repeating([=] { convert(tensor, 0, &all); }), kSquareBytes / 4.0},
          {{"one thread", repeating([=] { convert(tensor, 1, &one); }), kSquareBytes / 4.0}},
          [=] {
            for (std::size_t i = 0; i < one.buffers.size(); ++i) {
              require(std::ranges::equal(one.buffers[i].bytes(), all.buffers[i].bytes()),
                      "the bits are the same");
            }
          }};
}

Comparison quantize_on_threads() {
  const QuantizeSpec spec{
      .scheme = Scheme::Nf4, .storage = ElementType::UInt4, .axis = 1, .block_size = 64};
  return on_all_threads(
      weights(kSquare), [=](const Tensor& tensor, std::uint32_t threads, const Tensor* into) {
        return into != nullptr ? *quantize_into(into->buffers, tensor, spec, {.threads = threads})
                               : *quantize(tensor, spec);
      });
}

const Tiled kTiles{{{{64, 64}}}};

const bool large_rows =
    add_dequantize_large() && add_relayout("relayout.transpose", 0.5, RowMajor{}, ColumnMajor{}) &&
    add_relayout("relayout.tile/to", 0.7, RowMajor{}, kTiles) &&
    add_relayout("relayout.tile/from", 0.7, kTiles, RowMajor{}) &&
    add("relayout.paged", 0.85, gather_pages) &&
    add_relayout("relayout.morton", 0.25, Morton::covering(kSquare), RowMajor{}) &&
    add_relayout("relayout.hilbert", 0.15, Hilbert::covering(kSquare), RowMajor{}) &&
    add("quantize.threads", 1, quantize_on_threads);

}  // namespace
}  // namespace hurray::bench
