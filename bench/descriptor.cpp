// Decoding and encoding descriptors, beside hurray-core.
#include <benchmark/benchmark.h>

#include <memory>

#include "harness.hpp"
#include "hurray/descriptor/builder.hpp"

namespace hurray::bench {
namespace {

struct DescriptorJob {
  explicit DescriptorJob(const DescriptorBuilder& builder)
      : descriptor(*builder.build()), bytes(*encode(descriptor)), output(bytes.size()) {}

  Descriptor descriptor;
  Bytes bytes;
  Bytes output;
  bool peer_agrees = false;
};

void require_no_heap(const DescriptorBuilder& builder) {
  DescriptorJob job(builder);
  require(allocations([&] { static_cast<void>(encode(job.descriptor)); }) > 0,
          "allocations are counted");
  require(allocations([&] {
            static_cast<void>(encode_into(job.output, *decode_descriptor(job.bytes)));
          }) == 0,
          "decoding and encoding allocate nothing up to rank 8");
}

void require_no_heap_at_rank_8() {
  const DescriptorBuilder dense(ElementType::Int8, Shape(8, 32));
  require_no_heap(dense);
  require_no_heap(DescriptorBuilder(dense).layout(Strided{Strides(8, 1)}).statistics({}));
  require_no_heap(DescriptorBuilder(dense).layout(Coo{100}).shard({Shape(8, 64), Index(8, 0)}));
  DescriptorBuilder largest(dense);
  largest.layout(Csf{0, {0, 1, 2, 3, 4, 5, 6, 7}}).quantization(PerChannelAffine{0, 17, 18});
  for (int i = 0; i < 19; ++i) largest.buffer({128});
  require_no_heap(largest);
}

Comparison decoding(const DescriptorBuilder& builder) {
  auto* peer = peer_function<std::int64_t(const void*, std::size_t, std::uint64_t)>("peer_decode");
  const auto job = std::make_shared<DescriptorJob>(builder);
  return {Unit::Nanoseconds,
          {"ours", repeating([job] {
             auto decoded = decode_descriptor(job->bytes);
             benchmark::DoNotOptimize(decoded);
           })},
          {{"hurray-core",
            [job, peer](std::uint64_t times) {
              job->peer_agrees = std::cmp_equal(peer(job->bytes.data(), job->bytes.size(), times),
                                                job->descriptor.rank());
            }}},
          [job] {
            require(job->peer_agrees && *decode_descriptor(job->bytes) == job->descriptor,
                    "both decode the descriptor");
          }};
}

Comparison encoding(const DescriptorBuilder& builder) {
  auto* peer = peer_function<bool(const void*, std::size_t, std::uint64_t)>("peer_encode");
  const auto job = std::make_shared<DescriptorJob>(builder);
  return {Unit::Nanoseconds,
          {"ours", repeating([job] {
             auto size = encode_into(job->output, job->descriptor);
             benchmark::DoNotOptimize(size);
           })},
          {{"hurray-core",
            [job, peer](std::uint64_t times) {
              job->peer_agrees = peer(job->bytes.data(), job->bytes.size(), times);
            }}},
          [job] {
            require(job->peer_agrees && job->output == job->bytes, "the bytes are equal");
            require_no_heap_at_rank_8();
          }};
}

bool add_descriptor(const std::string& variant, const DescriptorBuilder& builder) {
  return add("descriptor.decode/" + variant, 3, [builder] { return decoding(builder); }) &&
         add("descriptor.encode/" + variant, 2, [builder] { return encoding(builder); });
}

const bool descriptor_rows =
    add_descriptor("plain", DescriptorBuilder(ElementType::Float32, {4096, 4096})) &&
    add_descriptor("sparse",
                   DescriptorBuilder(ElementType::Float32, {4096, 4096}).layout(Csr{100000})) &&
    add_descriptor(
        "quantized",
        DescriptorBuilder(ElementType::Int4, {4096, 4096}).quantization(PerBlockAffine{.axis = 1}));

}  // namespace
}  // namespace hurray::bench
