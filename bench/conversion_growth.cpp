// Ten times the job against the usual one, for each element. The results are in new memory. A ratio
// of 1 is growth in step with the job; the target allows for the caches, which hold less of the
// larger.
#include <algorithm>
#include <cmath>

#include "conversion_data.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"

namespace hurray::bench {
namespace {

struct GrowingJob {
  Tensor (*make)(std::uint64_t elements);
  Tensor (*convert)(const Tensor&);
  std::uint64_t usual;
  double tolerance;  // Of a converted value.
};

// CSR with 100 entries in each row, spread over as many columns as there are rows.
Tensor sparse_rows(std::uint64_t entries) {
  const std::uint64_t side = entries / 100;
  Tensor tensor = random_bits(
      *DescriptorBuilder(ElementType::Float32, {side, side}).layout(Csr{entries}).build());
  for (std::uint64_t i = 0; i < entries; ++i) {
    floats_in(tensor.buffers[0])[i] = static_cast<float>(1 + i % 1000);
    const std::uint64_t random = load_entry<std::uint64_t>(tensor.buffers[1].bytes(), i);
    store_entry(tensor.buffers[1].writable_bytes(), i,
                i % 100 * (side / 100) + random % (side / 100));
  }
  for (std::uint64_t row = 0; row <= side; ++row)
    store_entry(tensor.buffers[2].writable_bytes(), row, row * 100);
  return tensor;
}

const GrowingJob kSparseJob{
    sparse_rows, [](const Tensor& tensor) { return *relayout(tensor, Csc{}); }, 1'000'000, 0};

// 256 MiB against 2.5 GiB, through each kind of conversion.
const GrowingJob kDenseJob{[](std::uint64_t elements) { return weights({elements / 8192, 8192}); },
                           [](const Tensor& tensor) {
                             return *relayout(*dequantize(*quantize(tensor, {.axis = 1})),
                                              ColumnMajor{});
                           },
                           std::uint64_t{8192} * 8192, 0.001};

void require_converted(const GrowingJob& job, const Tensor& tensor) {
  const View from = *View::open(tensor);
  const View to = *View::open(job.convert(tensor));
  sample_indices(from.shape(), [&](const Index& index) {
    require(std::abs(to_double(*from.value(index)) - to_double(*to.value(index))) <= job.tolerance,
            "the values are kept");
  });
}

Comparison time_growth(const GrowingJob& job) {
  const Tensor usual = job.make(job.usual);
  const Tensor large = job.make(job.usual * 10);
  const auto amount = static_cast<double>(job.usual);
  return {Unit::Nanoseconds,
          {"hurray", repeating([=] { job.convert(large); }), amount * 10},
          {{"a tenth of the job", repeating([=] { job.convert(usual); }), amount}},
          [=] { require_converted(job, large); }};
}

Measurement memory_growth(const GrowingJob& job) {
  const auto per_element = [&](std::uint64_t elements) {
    const Tensor tensor = job.make(elements);
    return peak_memory([&] { job.convert(tensor); }) / static_cast<double>(elements);
  };
  return {per_element(job.usual * 10), per_element(job.usual), "a tenth of the job",
          "bytes/element"};
}

const bool conversion_growth_rows =
    add("growth.sparse.time", 0.8, [] { return time_growth(kSparseJob); }) &&
    add_measurement("growth.sparse.memory", 0.9, [] { return memory_growth(kSparseJob); }) &&
    add("growth.dense.time", 0.8, [] { return time_growth(kDenseJob); }) &&
    add_measurement("growth.dense.memory", 0.9, [] { return memory_growth(kDenseJob); });

}  // namespace
}  // namespace hurray::bench
