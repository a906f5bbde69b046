// Blocks of 32 in the cache, against ggml. Both sides write into memory that they were given, on
// one thread. Each of our calls also validates its tensor and builds the result's descriptor.
#include <algorithm>
#include <cmath>
#include <memory>

#include "conversion_data.hpp"
#include "hurray/tensor/quantize.hpp"

namespace hurray::bench {
namespace {

constexpr std::size_t kRows = 16;
constexpr std::size_t kColumns = 4096;
constexpr std::size_t kValues = kRows * kColumns;  // 256 KiB as float32.

struct GgmlFormat {
  const char* name;
  QuantizeSpec spec;
  std::size_t scale_size;
  std::size_t code_size;  // Of a block.
};

// With float16 scales, as ggml has. Q4_0 uses all sixteen codes; Q8_0 leaves out -128, but chooses
// its codes before it rounds the scale.
const GgmlFormat kQ8{
    "q8_0", {.axis = 1, .scale_type = ElementType::Float16, .full_range = true}, 2, 32};
const GgmlFormat kQ4{"q4_0",
                     {.storage = ElementType::Int4,
                      .axis = 1,
                      .scale_type = ElementType::Float16,
                      .full_range = true},
                     2,
                     16};
const GgmlFormat kMxfp4{
    "mxfp4", {.scheme = Scheme::Mxfp, .storage = ElementType::Float4E2M1, .axis = 1}, 1, 16};

// What ggml's type traits call from_float and to_float.
struct GgmlBuild {
  GgmlBuild(const char* label, const char* variable, const GgmlFormat& format)
      : name(cat("ggml ", format.name, " (", label, ")")),
        from_float(reinterpret_cast<decltype(from_float)>(
            library_symbol(variable, cat("quantize_row_", format.name).c_str()))),
        to_float(reinterpret_cast<decltype(to_float)>(
            library_symbol(variable, cat("dequantize_row_", format.name).c_str()))),
        blocks(touched(kValues / 32 * (format.scale_size + format.code_size))) {
    reinterpret_cast<void (*)()>(library_symbol(variable, "ggml_cpu_init"))();
  }

  void quantize(const Tensor& real) const {
    from_float(floats_in(real.buffers[0]), blocks.writable_bytes().data(), kValues);
  }
  void dequantize(const Buffer& values) const {
    to_float(blocks.address(), floats_in(values), kValues);
  }

  std::string name;
  void (*from_float)(const float*, void*, std::int64_t);
  void (*to_float)(const void*, float*, std::int64_t);
  Buffer blocks;
};

std::vector<GgmlBuild> ggml_builds(const GgmlFormat& format) {
  return {{"conda-forge", "HURRAY_BENCH_GGML_CONDA", format},
          {"native", "HURRAY_BENCH_GGML_NATIVE", format}};
}

// The same scales and codes in a tensor. ggml's byte j holds 4-bit codes j and j + 16.
void copy_blocks(ByteSpan blocks, const GgmlFormat& format, const Tensor& codes) {
  std::uint8_t* out = codes.buffers[0].writable_bytes().data();
  const unsigned bias = format.spec.storage == ElementType::Int4 ? 8 : 0;
  for (std::size_t b = 0; b < kValues / 32; ++b) {
    const std::uint8_t* block = &blocks[b * (format.scale_size + format.code_size)];
    std::memcpy(&codes.buffers[1].writable_bytes()[b * format.scale_size], block,
                format.scale_size);
    const std::uint8_t* in = block + format.scale_size;
    for (std::size_t j = 0; j < 32; ++j) {
      const unsigned code =
          format.code_size == 32 ? in[j] : ((in[j % 16] >> (j / 16 * 4)) & 15U) ^ bias;
      store_element(out, static_cast<std::int64_t>(b * 32 + j),
                    static_cast<std::uint32_t>(format.code_size / 4), {code});
    }
  }
}

Comparison dequantize_in_cache(const GgmlFormat& format) {
  const Tensor real = weights({kRows, kColumns});
  const Tensor codes = *quantize(real, format.spec);
  const std::vector<GgmlBuild> builds = ggml_builds(format);
  builds[0].quantize(real);
  std::ranges::copy(builds[0].blocks.bytes(), builds[1].blocks.writable_bytes().begin());
  copy_blocks(builds[0].blocks.bytes(), format, codes);

  const std::vector<Buffer> into = {touched(kValues * sizeof(float))};
  const auto ours = [=] { dequantize_into(into, codes).value(); };
  Comparison comparison{
      Unit::GigaElementsPerSecond, {"hurray", repeating(ours), kValues}, {}, [=] {
        const Buffer theirs = touched(into[0].size());
        ours();
        for (const GgmlBuild& build : builds) {
          build.dequantize(theirs);
          require(std::equal(floats_in(theirs), floats_in(theirs) + kValues, floats_in(into[0])),
                  "the values are those of " + build.name);
        }
      }};
  for (const GgmlBuild& build : builds) {
    comparison.baselines.push_back(
        {build.name, repeating([=] { build.dequantize(into[0]); }), kValues});
  }
  return comparison;
}

double squared_error(const Tensor& real, const Buffer& values) {
  double sum = 0;
  for (std::size_t i = 0; i < kValues; ++i) {
    sum += std::pow(double{floats_in(real.buffers[0])[i]} - floats_in(values)[i], 2);
  }
  return sum;
}

Comparison quantize_in_cache(const GgmlFormat& format) {
  const Tensor real = weights({kRows, kColumns});
  const Tensor codes = random_bits(quantize(real, format.spec)->descriptor);
  const std::vector<GgmlBuild> builds = ggml_builds(format);
  const auto ours = [=] { quantize_into(codes.buffers, real, format.spec).value(); };
  Comparison comparison{Unit::GigaElementsPerSecond, {"hurray", repeating(ours), kValues}, {}, [=] {
                          const Buffer values = dequantize(codes)->buffers[0];
                          const double our_error = squared_error(real, values);
                          for (const GgmlBuild& build : builds) {
                            build.dequantize(values);
                            const double their_error = squared_error(real, values);
                            require(our_error <= their_error, cat("our squared error, ", our_error,
                                                                  ", is no greater than that of ",
                                                                  build.name, ", ", their_error));
                          }
                        }};
  for (const GgmlBuild& build : builds) {
    comparison.baselines.push_back({build.name, repeating([=] { build.quantize(real); }), kValues});
  }
  return comparison;
}

const bool ggml_rows = add("dequantize.int8", 1.3, [] { return dequantize_in_cache(kQ8); }) &&
                       add("dequantize.int4", 2, [] { return dequantize_in_cache(kQ4); }) &&
                       add("dequantize.mxfp4", 6, [] { return dequantize_in_cache(kMxfp4); }) &&
                       add("quantize.int8", 1.2, [] { return quantize_in_cache(kQ8); }) &&
                       add("quantize.int4", 4, [] { return quantize_in_cache(kQ4); }) &&
                       add("quantize.mxfp4", 8, [] { return quantize_in_cache(kMxfp4); });

}  // namespace
}  // namespace hurray::bench
