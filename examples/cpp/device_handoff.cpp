// Dequantizes a tensor on one stream of a device, and reads it on another (docs/devices.md).
// It uses CUDA if it is present, and otherwise OpenCL. Exits 77 if neither is.
#include <cstdio>
#include <hurray/device/handoff.hpp>
#include <hurray/device/tensors.hpp>
#include <hurray/tensor/quantize.hpp>
#include <hurray/tensor/relayout.hpp>

using namespace hurray;

namespace {

Result<std::vector<Number>> through_a_device(Device kind, const Tensor& quantized) {
  HURRAY_ASSIGN(const device::Context context, device::Context::open(kind));
  HURRAY_ASSIGN(const device::Stream producer, context.create_stream());
  HURRAY_ASSIGN(const device::Stream consumer, context.create_stream());

  HURRAY_ASSIGN(const Tensor codes, device::upload(context, quantized));
  HURRAY_ASSIGN(const Tensor values, device::dequantize(producer, codes));
  HURRAY_ASSIGN(const Tensor handed, device::hand_off_with_event(producer, values));
  HURRAY_ASSIGN(const Tensor result, device::download(consumer, handed));
  return read_values(result);
}

}  // namespace

int main() {
  const std::vector<Number> weights = {-1.0, -0.5, 0.25, 2.0};
  const Tensor quantized = *quantize(*from_values(ElementType::Float32, {4}, weights),
                                     {.scheme = Scheme::PerTensorAffine});
  const Device kind = device::device_count(Device::Cuda) ? Device::Cuda : Device::OpenCl;
  const Result<std::vector<Number>> values = through_a_device(kind, quantized);
  if (!values) {
    std::puts(values.error().to_string().c_str());
    return values.error().kind() == ErrorKind::Unsupported ? 77 : 1;
  }
  for (const Number& value : *values) std::puts(to_string(value).c_str());
  return *values == *read_values(quantized) ? 0 : 1;
}
