// Usage: device_bandwidth cuda|opencl [SIDE]
//
// Times dequantization of a SIDE x SIDE matrix against the device's own copy, in the same run.
// Bandwidth counts the bytes read and the bytes written. Exits 77 with no device, and 1 if a
// result is wrong; a missed target is printed, and is no failure.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "hurray/descriptor/builder.hpp"
#include "hurray/device/tensors.hpp"
#include "hurray/tensor/view.hpp"

using namespace hurray;
using enum ElementType;

namespace {

constexpr double kTarget = 0.8;

// The median, over batches of launches that are waited for together, of one launch's seconds.
Result<double> seconds_for(const device::Stream& stream, FunctionRef<Status()> launch) {
  constexpr int kLaunches = 20;
  std::vector<double> times;
  for (int batch = 0; batch < 6; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kLaunches; ++i) HURRAY_TRY(launch());
    HURRAY_TRY(stream.synchronize());
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (batch > 0) times.push_back(taken.count() / kLaunches);  // The first warms up.
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// Random codes, finite as a model's are, and scales from 2^-7 to 1.
Result<Tensor> random_weights(const Descriptor& descriptor) {
  HURRAY_ASSIGN(Tensor tensor, allocate_tensor(descriptor));
  std::mt19937_64 random(1);
  const std::uint64_t keep = descriptor.type == Float8E4M3 ? 0xF7F7F7F7F7F7F7F7 : UINT64_MAX;
  const MutableByteSpan codes = tensor.buffers[0].writable_bytes();
  for (std::size_t i = 0; i < codes.size() / 8; ++i)
    store_entry<std::uint64_t>(codes, i, random() & keep);
  if (const std::optional<ParameterArrays> arrays = parameter_arrays(*descriptor.scheme())) {
    const MutableByteSpan scales = tensor.buffers[1].writable_bytes();
    const std::uint32_t width = find_info(arrays->scale_type)->bits;
    ElementBits choices[128];
    for (int i = 0; i < 128; ++i) {
      HURRAY_ASSIGN(choices[i], encode_element(arrays->scale_type, (i + 1) / 128.0));
    }
    for (std::size_t i = 0; i < scales.size() * 8 / width; ++i) {
      store_element(scales.data(), static_cast<std::int64_t>(i), width, choices[random() % 128]);
    }
  }
  return tensor;
}

Status check_samples(const Tensor& source, const Tensor& result) {
  HURRAY_ASSIGN(const View expected, View::open(source));
  HURRAY_ASSIGN(const View actual, View::open(result));
  std::mt19937_64 random(2);
  const std::uint64_t side = source.descriptor.shape[0];
  for (int n = 0; n < 20000; ++n) {
    const Index index =
        n == 0 ? Index{side - 1, side - 1} : Index{random() % side, random() % side};
    const ElementBits bits = *encode_element(result.descriptor.type, *expected.value(index));
    HURRAY_EXPECT(*actual.bits(index) == bits, InvalidValue, cat("element ", index), hex(bits.low),
                  hex(actual.bits(index)->low));
  }
  return {};
}

Result<double> copy_bandwidth(const device::Stream& stream, std::uint64_t side) {
  HURRAY_ASSIGN(const Descriptor descriptor,
                DescriptorBuilder(Int32, {side, side}).quantization(PerTensorAffine{}).build());
  HURRAY_ASSIGN(const Tensor host, random_weights(descriptor));
  HURRAY_ASSIGN(const Tensor source, device::upload(stream.context(), host));
  HURRAY_ASSIGN(const Buffer target, stream.context().allocate(source.buffers[0].size()));
  HURRAY_ASSIGN(const double seconds,
                seconds_for(stream, [&] { return stream.copy(source.buffers[0], target); }));
  return 2 * static_cast<double>(target.size()) / seconds;
}

Result<double> dequantize_bandwidth(const device::Stream& stream, const Tensor& host,
                                    ElementType type) {
  HURRAY_ASSIGN(const Tensor source, device::upload(stream.context(), host));
  HURRAY_ASSIGN(const Tensor result, device::dequantize(stream, source, type));
  HURRAY_ASSIGN(const Tensor downloaded, device::download(stream, result));
  HURRAY_TRY(check_samples(host, downloaded));
  // Permissive mode runs the same kernel, and does not wait after each launch.
  HURRAY_ASSIGN(const double seconds, seconds_for(stream, [&]() -> Status {
                  HURRAY_TRY(device::dequantize_into(stream, source, type, result.buffers[0],
                                                     Mode::Permissive));
                  return {};
                }));
  std::size_t bytes = result.buffers[0].size();
  for (const Buffer& buffer : source.buffers) bytes += buffer.size();
  return static_cast<double>(bytes) / seconds;
}

Status run(Device kind, std::uint64_t side) {
  HURRAY_ASSIGN(const device::Context context, device::Context::open(kind));
  HURRAY_ASSIGN(const device::Stream stream, context.create_stream());
  HURRAY_ASSIGN(const double copy, copy_bandwidth(stream, side));
  std::printf("%s: its copy moves %.1f GB/s\n", context.name().c_str(), copy / 1e9);

  const std::pair<ElementType, Quantization> cases[] = {
      {Int8, PerTensorAffine{0.25F, 3}},
      {Int8, PerChannelAffine{0, 1, 2}},
      {Int8, PerBlockAffine{1, 32, 1, {}, Float16}},
      {UInt4, PerBlockAffine{1, 128, 1, 2, Float16}},
      {UInt4, Nf4{1, 64}},
      {Float4E2M1, Mxfp{1}},
      {Float6E2M3, Mxfp{1}},
      {Float8E4M3, Mxfp{1}}};
  double lowest = 1e9;
  for (const auto& [storage, scheme] : cases) {
    HURRAY_ASSIGN(const Descriptor descriptor,
                  DescriptorBuilder(storage, {side, side}).quantization(scheme).build());
    HURRAY_ASSIGN(const Tensor host, random_weights(descriptor));
    for (const ElementType type : {Float32, BFloat16}) {
      HURRAY_ASSIGN(const double ours, dequantize_bandwidth(stream, host, type));
      std::printf("  %-20s %-12s to %-9s %8.1f GB/s  %.2f\n", name(scheme_of(scheme)).c_str(),
                  name(storage).c_str(), name(type).c_str(), ours / 1e9, ours / copy);
      lowest = std::min(lowest, ours / copy);
    }
  }
  std::printf(
      "ratio of dequantization to the device's copy, lowest: %.2f (an H100's target of %.2f is "
      "%s)\n",
      lowest, kTarget, lowest >= kTarget ? "met" : "MISSED");
  return {};
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view target = count > 1 ? arguments[1] : "";
  const std::uint64_t side = count > 2 ? std::strtoull(arguments[2], nullptr, 10) : 16384;
  if ((target != "cuda" && target != "opencl") || side == 0 || side % 128 != 0) {
    std::puts("usage: device_bandwidth cuda|opencl [SIDE, a multiple of 128]");
    return 2;
  }
  const Device kind = target == "cuda" ? Device::Cuda : Device::OpenCl;
  if (const Result<int> present = device::device_count(kind); !present) {
    std::printf("skipped: %s\n", present.error().message().c_str());
    return 77;
  }
  const Status status = run(kind, side);
  if (!status) std::printf("FAILED: %s\n", status.error().to_string().c_str());
  return status ? 0 : 1;
}
