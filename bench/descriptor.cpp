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
          [job] { require(job->peer_agrees && job->output == job->bytes, "the bytes are equal"); }};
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
