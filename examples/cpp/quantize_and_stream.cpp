// Quantizes a tensor, passes it through a stream in memory, and reads an element back.
#include <hurray/io/stream.hpp>
#include <hurray/tensor/quantize.hpp>
#include <hurray/tensor/relayout.hpp>
#include <iostream>
#include <vector>

namespace {

hurray::Result<hurray::Number> round_trip() {
  using namespace hurray;
  const std::vector<Number> numbers = {127.0, -3.0, 63.5, 0.5};
  HURRAY_ASSIGN(const Tensor dense, from_values(ElementType::Float32, {2, 2}, numbers));
  HURRAY_ASSIGN(const Tensor codes, quantize(dense, {.scheme = Scheme::PerChannelAffine}));

  Bytes wire;
  HURRAY_TRY(StreamWriter(memory_sink(wire)).write(codes));
  HURRAY_ASSIGN(const std::vector<Tensor> received, StreamReader(memory_source(wire)).read_all());
  HURRAY_ASSIGN(const View view, View::open(received.front()));
  return view.value({1, 0});
}

}  // namespace

int main() {
  const hurray::Result<hurray::Number> value = round_trip();
  if (!value) {
    std::cerr << value.error().to_string() << "\n";
    return 1;
  }
  std::cout << "[1, 0] = " << hurray::to_string(*value) << "\n";
  return hurray::to_double(*value) == 63.5 ? 0 : 1;
}
