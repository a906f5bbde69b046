// With hurray::spec alone: the conversions, and a stream in memory.
#include <vector>

#include "hurray/io/stream.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"

int main() {
  using namespace hurray;
  const std::vector<Number> numbers = {0.0, 63.5, 0.0, -1.0};
  const Tensor dense = *from_values(ElementType::Float32, {2, 2}, numbers);
  const Tensor sparse = *relayout(*quantize(dense, {.scheme = Scheme::PerTensorAffine}), Csr{});
  const Tensor read = read_stream(*Buffer::copy_of(*encode_stream({&sparse, 1})))->at(0);
  const Tensor values = *dequantize_into(dense.buffers, read);
  const bool plain = fast_paths().empty() && !relayout(dense, Csr{}, {.path = CodePath::Avx2});
  return plain && *read_values(values) == numbers ? 0 : 1;
}
