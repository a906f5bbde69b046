// The kernels against the plain path, bit for bit: on a device, and thread by thread on the host.
#include <algorithm>
#include <random>
#include <set>

#include "device/kernel_threads.hpp"
#include "device/plan.hpp"
#include "harness.hpp"
#include "hurray/descriptor/builder.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/relayout.hpp"

namespace hurray::device::test {
namespace {

using enum ElementType;

constexpr ElementType kResults[] = {Float16, BFloat16, Float32, Float64};

struct Scheming {
  ElementType storage;
  Quantization scheme;
};

// Every scheme with every storage type, scale type and way to hold zero points.
std::vector<Scheming> schemes_along(std::uint32_t axis, std::uint32_t block) {
  std::vector<Scheming> all;
  for (const ElementType type :
       {Int2, UInt2, Int4, UInt4, Int8, UInt8, Int16, UInt16, Int32, UInt32}) {
    all.push_back({type, PerTensorAffine{0.3F, 1}});
    all.push_back({type, PerChannelAffine{axis, 1, {}}});
    all.push_back({type, PerChannelAffine{axis, 1, 2}});
  }
  for (const ElementType type : {Int2, UInt2, Int4, UInt4, Int8, UInt8}) {
    all.push_back({type, PerBlockAffine{axis, block, 1, {}, Float16}});
    all.push_back({type, PerBlockAffine{axis, block, 1, 2, BFloat16}});
    all.push_back({type, PerBlockAffine{axis, block, 1, 1, type == Int4 ? Float16 : Float32}});
  }
  all.push_back({UInt4, Nf4{axis, block, 1}});
  for (const ElementType type :
       {Float8E4M3, Float8E5M2, Float4E2M1, Float6E2M3, Float6E3M2, Int8, Int4}) {
    all.push_back({type, Mxfp{axis, block, 1}});
  }
  return all;
}

struct Geometry {
  Shape shape;
  std::uint32_t axis;
  std::uint32_t block;
  Layout layout = RowMajor{};
  std::uint64_t byte_offset = 0;
};

std::vector<Geometry> geometries() {
  return {{{3, 2752}, 1, 32},                        // More than one block of threads.
          {{2, 48, 24}, 1, 16},                      // A parameter for each element of a chunk.
          {{16, 40}, 0, 16},                         // Those, side by side.
          {{3, 72}, 1, 16},                          // A short last block.
          {{5, 12}, 1, 4},                           // Chunks for float32 alone.
          {{3, 7, 5}, 1, 2},                         // No chunks, or a tail after them.
          {{3, 32}, 1, 16, RowMajor{}, 16},          // An offset that keeps the alignment,
          {{3, 32}, 1, 16, RowMajor{}, 4},           // and one that does not.
          {{16, 6}, 0, 16, ColumnMajor{}},           //
          {{3, 16}, 1, 16, Strided{{-37, 2}}, 512},  //
          {{2, 16}, 1, 16, Strided{{0, -1}}, 64},    //
          {{0, 16}, 1, 16},                          //
          {{}, 0, 16}};
}

// Ordinary scales run from what float16 rounds to zero to what overflows it. Wild ones are any
// bits at all, with NaNs, infinities, zeros and subnormals of both signs made common.
ElementBits random_scale(ElementType type, bool wild, std::mt19937& random) {
  if (!wild) {
    const double value = std::ldexp(1 + static_cast<int>(random() % 2048) / 2048.0,
                                    static_cast<int>(random() % 42) - 28);
    return must(encode_element(type, type != Float8E8M0 && random() % 4 == 0 ? -value : value));
  }
  const std::uint32_t width = find_info(type)->bits;
  const std::uint32_t mantissa = type == Float32 ? 23 : (type == Float16 ? 10 : 7);
  const std::uint32_t exponent =
      type == Float8E8M0 ? 0xFF : (~0U >> (33 - width)) >> mantissa << mantissa;
  auto bits = static_cast<std::uint32_t>(random()) & (~0U >> (32 - width));
  if (random() % 2 == 0) bits = random() % 2 == 0 ? bits | exponent : bits & ~exponent;
  if (random() % 3 == 0 && type != Float8E8M0) bits = bits >> mantissa << mantissa;
  return {bits};
}

Tensor random_quantized(const Descriptor& descriptor, bool wild, std::mt19937& random) {
  Tensor tensor = must(allocate_tensor(descriptor));
  tensor.buffers[0] = random_bytes(tensor.buffers[0].size(), static_cast<std::uint32_t>(random()));
  // A single NaN code would send all of its thread's chunks down the slow path.
  if (!wild && (descriptor.type == Float8E4M3 || descriptor.type == Float8E5M2)) {
    for (std::uint8_t& code : tensor.buffers[0].writable_bytes())
      code ^= (code & 0x7C) == 0x7C ? 4 : 0;
  }
  const std::optional<ParameterArrays> arrays = parameter_arrays(*descriptor.scheme());
  if (!arrays) return tensor;
  const std::uint64_t count = must(parameter_count(descriptor, *descriptor.scheme()));
  const std::uint32_t width = find_info(arrays->scale_type)->bits;
  for (std::uint64_t i = 0; i < count; ++i) {
    store_element(tensor.buffers[1].writable_bytes().data(), static_cast<std::int64_t>(i), width,
                  random_scale(arrays->scale_type, wild, random));
    if (!arrays->zero_point_buffer) continue;
    const std::uint64_t start = *arrays->zero_point_buffer == 1 ? count * width / 8 : 0;
    auto zero_point = static_cast<std::uint32_t>(random() % 9 - 4);
    if (wild && random() % 2 == 0) zero_point += static_cast<std::uint32_t>(random() % 4) << 30;
    store_le(tensor.buffers[*arrays->zero_point_buffer].writable_bytes().data() + start + 4 * i,
             zero_point);
  }
  return tensor;
}

// A View gives each value by the plain path, whatever fast paths the build has.
std::vector<Number> plain_values(const Tensor& tensor) {
  const View view = must(View::open(tensor, {.mode = Mode::Permissive}));
  std::vector<Number> values;
  must(for_each_index(view.shape(), [&](const Index& index) {
    values.push_back(must(view.value(index)));
    return Status{};
  }));
  return values;
}

void compare(const Buffer& result, const std::vector<Number>& values, ElementType type,
             const Descriptor& source) {
  const std::uint32_t width = find_info(type)->bits;
  CHECK(result.size() == values.size() * width / 8);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const ElementBits expected = must(encode_element(type, values[i]));
    const ElementBits actual =
        load_element({result.bytes().data(), static_cast<std::int64_t>(i)}, width);
    if (actual == expected) continue;
    fail(cat(name(scheme_of(*source.scheme())), " ", name(source.type), " ", source.shape, " to ",
             name(type), ": element ", i, " is ", hex(actual.low), ", expected ",
             hex(expected.low)));
  }
}

// Gives a tensor's values in each type of kResults.
using Convert = FunctionRef<std::vector<Buffer>(const Tensor&)>;

void compare_every_case(Scheme wanted, Convert convert) {
  std::mt19937 random(20260101);
  int cases = 0;
  for (const Geometry& g : geometries()) {
    for (const auto& [storage, scheme] : schemes_along(g.axis, g.block)) {
      const Result<Descriptor> descriptor = DescriptorBuilder(storage, g.shape)
                                                .layout(g.layout)
                                                .byte_offset(g.byte_offset)
                                                .quantization(scheme)
                                                .build();
      // Not every scheme allows every shape and block.
      if (!descriptor || scheme_of(scheme) != wanted) continue;
      ++cases;
      for (const bool wild : {false, true}) {
        const Tensor tensor = random_quantized(*descriptor, wild, random);
        const std::vector<Number> values = plain_values(tensor);
        const std::vector<Buffer> results = convert(tensor);
        for (std::size_t i = 0; i < std::size(kResults); ++i) {
          compare(results[i], values, kResults[i], *descriptor);
        }
      }
    }
  }
  CHECK(cases >= 10);
}

Buffer run_every_thread(const Tensor& tensor, const DequantizePlan& plan) {
  // Blocks of the exact size, so that AddressSanitizer sees a thread that strays by one byte.
  std::vector<Bytes> exact;
  for (const Buffer& buffer : tensor.buffers)
    exact.emplace_back(buffer.bytes().begin(), buffer.bytes().end());
  Bytes result(static_cast<std::size_t>(plan.result.buffers[0].byte_size), 0xA5);
  for (kernel::Job job : plan.jobs) {
    for (std::size_t i = 0; i < std::size(plan.inputs); ++i) {
      if (const auto& input = plan.inputs[i])
        job.operands[i] = exact[input->buffer].data() + input->offset;
    }
    job.operands[kernel::kValues] = result.data();
    kernel::run_on_host(job);
  }
  return must(Buffer::copy_of(result));
}

HOST_TEST(Kernels, EveryThreadOfEveryKernelGivesThePlainPathsBits) {
  std::set<std::uint32_t> kernels;
  for (const Scheme scheme : {Scheme::PerTensorAffine, Scheme::PerChannelAffine,
                              Scheme::PerBlockAffine, Scheme::Nf4, Scheme::Mxfp}) {
    compare_every_case(scheme, [&](const Tensor& tensor) {
      std::vector<Buffer> results;
      for (const ElementType type : kResults) {
        const DequantizePlan plan = must(plan_dequantize(tensor.descriptor, type));
        for (const kernel::Job& job : plan.jobs) kernels.insert(job.kernel);
        results.push_back(run_every_thread(tensor, plan));
      }
      return results;
    });
  }
  CHECK(kernels.size() == kernel::kElementKernel + 1);
}

// Tensors too large to make: only the arithmetic that finds a chunk's parameters is run.
HOST_TEST(Kernels, ChunksFindTheirParametersInBillionsOfElements) {
  std::mt19937_64 random(3);
  const Shape shape = {1021, 2016, 8168};
  for (const std::uint32_t axis : {0, 1, 2}) {
    for (const Quantization& scheme :
         {Quantization(PerChannelAffine{axis}), Quantization(Nf4{axis})}) {
      const Descriptor descriptor =
          must(DescriptorBuilder(UInt4, shape).quantization(scheme).build());
      const kernel::Job job = must(plan_dequantize(descriptor, BFloat16)).jobs.at(0);
      CHECK(job.kernel != kernel::kElementKernel && job.chunks.count > 2'000'000'000);
      for (int n = 0; n < 2000; ++n) {
        const std::uint64_t i = n == 0 ? job.elements.end - 1 : random() % job.elements.end;
        const Index index = {i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]};
        const std::uint32_t first =
            kernel::first_entry(job.chunks, static_cast<std::uint32_t>(i / 8));
        CHECK(first + i % 8 * job.chunks.element_step == grouping(scheme).entry(shape, index));
      }
    }
  }
}

void require_kernels(const Context& context) {
  const Descriptor tiny =
      must(DescriptorBuilder(Int8, {1}).quantization(PerTensorAffine{}).build());
  const Result<Tensor> tried =
      dequantize(must(context.create_stream()), must(upload(context, must(allocate_tensor(tiny)))));
  if (!tried && context.kind() == Device::OpenCl &&
      tried.error().kind() == ErrorKind::Unsupported) {
    throw Skipped{tried.error().message()};
  }
}

Tensor mxfp_sample() {
  std::mt19937 random(1);
  const auto descriptor = DescriptorBuilder(Float4E2M1, {4, 64}).quantization(Mxfp{1}).build();
  return random_quantized(must(descriptor), false, random);
}

void compare_on_device(const Context& context, Scheme scheme) {
  require_kernels(context);
  const Stream stream = must(context.create_stream());
  const Buffer poison = random_bytes(1 << 17, 1);
  const Buffer arena = must(context.allocate(poison.size()));
  compare_every_case(scheme, [&](const Tensor& host) {
    const Tensor tensor = must(upload(context, host));
    const std::size_t count = must(volume(host.descriptor.shape).size("the elements"));
    std::vector<Buffer> results;
    for (const ElementType type : kResults) {
      // What lies past the end must stay as it is.
      const std::size_t size = count * find_info(type)->bits / 8;
      const Buffer seen = must(Buffer::allocate(size + 64));
      must(stream.copy(must(poison.slice(0, seen.size())), arena));
      must(dequantize_into(stream, tensor, type, must(slice(arena, 0, size)), Mode::Permissive));
      must(stream.copy(must(slice(arena, 0, seen.size())), seen));
      CHECK(same_bytes(must(seen.slice(size, 64)), must(poison.slice(size, 64))));
      results.push_back(must(seen.slice(0, size)));
    }
    return results;
  });
}

DEVICE_TEST(Dequantize, PerTensorGivesThePlainPathsBits) {
  compare_on_device(context, Scheme::PerTensorAffine);
}

DEVICE_TEST(Dequantize, PerChannelGivesThePlainPathsBits) {
  compare_on_device(context, Scheme::PerChannelAffine);
}

DEVICE_TEST(Dequantize, PerBlockGivesThePlainPathsBits) {
  compare_on_device(context, Scheme::PerBlockAffine);
}

DEVICE_TEST(Dequantize, Nf4GivesThePlainPathsBits) { compare_on_device(context, Scheme::Nf4); }

DEVICE_TEST(Dequantize, MxfpGivesThePlainPathsBits) { compare_on_device(context, Scheme::Mxfp); }

DEVICE_TEST(Dequantize, ItReadsEveryClassAndASlice) {
  require_kernels(context);
  const Stream stream = must(context.create_stream());
  const Tensor host = mxfp_sample();
  std::vector<Tensor> sources;
  for (const MemoryClass memory_class : classes_of(context)) {
    sources.push_back(must(upload(context, host, {memory_class})));
  }
  const Buffer arena = must(context.allocate(3 * 4096));
  must(stream.copy(host.buffers[0], arena, 4096));
  must(stream.copy(host.buffers[1], arena, 8192));
  sources.push_back(must(
      assemble(host.descriptor, {must(slice(arena, 4096, 128)), must(slice(arena, 8192, 8))})));
  for (const Tensor& source : sources) {
    const Tensor result = must(dequantize(stream, source, BFloat16));
    CHECK(result.descriptor.buffers[0].sync_mode == SyncMode::ConsumerStream);
    compare(must(download(stream, result)).buffers[0], plain_values(host), BFloat16,
            host.descriptor);
  }
}

DEVICE_TEST(Dequantize, ItWaitsForASlowProducer) {
  require_kernels(context);
  const Stream producer = must(context.create_stream());
  const Stream consumer = must(context.create_stream());
  const Tensor host = mxfp_sample();
  const Tensor source = must(upload(context, host));
  const Tensor tensor = must(upload(context, host));
  must(producer.copy(random_bytes(128, 2), tensor.buffers[0]));
  const Gate gate(producer, Gate::kBriefly);
  must(producer.copy(source.buffers[0], tensor.buffers[0]));
  const Tensor result = must(dequantize(consumer, must(hand_off_with_event(producer, tensor))));
  compare(must(download(consumer, result)).buffers[0], plain_values(host), Float32,
          host.descriptor);
}

DEVICE_TEST(Dequantize, StrictModeReportsAReservedMxfpScale) {
  require_kernels(context);
  const Stream stream = must(context.create_stream());
  for (const std::uint8_t reserved : {0x00, 0xFF}) {
    const Tensor host = mxfp_sample();
    host.buffers[1].writable_bytes()[5] = reserved;
    for (const ElementType type : kResults) {
      must_fail(dequantize(stream, must(upload(context, host)), type), "scale[5]");
    }
  }
  must(dequantize(stream, must(upload(context, mxfp_sample()))));
}

DEVICE_TEST(Dequantize, WhatItCannotDoIsAnError) {
  const Stream stream = must(context.create_stream());
  const Tensor host = mxfp_sample();
  const Tensor tensor = must(upload(context, host));
  must_fail(dequantize(stream, host), "in host memory");
  must_fail(dequantize(stream, tensor, Int8), "the result's type");
  must_fail(dequantize(stream, must(upload(context, random_tensor(8, 1)))), "quantized");
  must_fail(dequantize(stream, must(upload(context, must(relayout(host, Morton{}))))), "layout");
  must_fail(dequantize_into(stream, tensor, Float32, must(context.allocate(1000))), "too small");
  Tensor larger = tensor;
  larger.descriptor.shape[0] = 5;
  must_fail(dequantize(stream, larger), "too small");
}

}  // namespace
}  // namespace hurray::device::test
