// Decoding and encoding descriptors, beside hurray-core.
#include <benchmark/benchmark.h>

#include <functional>
#include <memory>
#include <mutex>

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
            static std::once_flag checked;
            std::call_once(checked, require_no_heap_at_rank_8);
          }};
}

// Every layout, every scheme and every section.
std::vector<std::pair<std::string, DescriptorBuilder>> descriptor_variants() {
  using enum ElementType;
  const Shape square = {4096, 4096};
  const auto matrix = [&](ElementType type = Float32) { return DescriptorBuilder(type, square); };
  const auto cube = [] { return DescriptorBuilder(Float16, {4096, 8, 128}); };
  const Tiled nested{{{{128, 128}, LayoutTag::RowMajor, LayoutTag::Tiled}, {{16, 16}}}};
  return {
      {"row-major", matrix()},
      {"column-major", matrix().layout(ColumnMajor{})},
      {"strided", matrix().layout(Strided{{8192, 1}})},
      {"tiled", matrix().layout(Tiled{{{{32, 32}}}})},
      {"tiled-twice", matrix().layout(nested)},
      {"morton", matrix().layout(Morton::covering(square))},
      {"hilbert", matrix().layout(Hilbert::covering(square))},
      {"coo", matrix().layout(Coo{100000})},
      {"csr", matrix().layout(Csr{100000})},
      {"csc", matrix().layout(Csc{100000})},
      {"csf", cube().layout(Csf{100000, {0, 1, 2}})},
      {"block-paged", cube().layout(BlockPaged{.num_pages = 256, .num_seqs = 4})},
      {"composite", matrix().layout(Composite{CompositionRule::Partition, {}, 4})},
      {"per-tensor", matrix(Int8).quantization(PerTensorAffine{0.5F, 3})},
      {"per-channel", matrix(Int8).quantization(PerChannelAffine{0, 1, 2})},
      {"per-block", matrix(Int4).quantization(PerBlockAffine{.axis = 1})},
      {"nf4", matrix(UInt4).quantization(Nf4{.axis = 1})},
      {"mxfp", matrix(Float4E2M1).quantization(Mxfp{.axis = 1})},
      {"shard", matrix().shard({{8192, 4096}, {4096, 0}})},
      {"statistics", matrix().statistics({.computed_mask = Statistics::kNnzValid, .nnz = 7})},
      {"extension-type", matrix(ElementType{0xF0}).extension_type({.bit_width = 24})},
      {"member", matrix().shard({square, {0, 0}}).member_role(MemberRole::Base)},
  };
}

const bool descriptor_rows = [] {
  for (const auto& [variant, builder] : descriptor_variants()) {
    add("descriptor.decode/" + variant, 1.5, std::bind_front(decoding, builder));
    add("descriptor.encode/" + variant, 1, std::bind_front(encoding, builder));
  }
  return true;
}();

}  // namespace
}  // namespace hurray::bench
