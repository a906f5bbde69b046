// What the stream and file fuzzers share.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "hurray/io/options.hpp"
#include "hurray/io/transfer.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::fuzz {

inline void expect(bool property) {
  if (!property) std::abort();
}

/// Small limits, so that a source's reader does not reserve gigabytes for a size that is a lie.
inline ReadOptions options_for(std::size_t size) {
  return {.descriptor = {size % 2 == 0 ? Mode::Strict : Mode::Permissive},
          .limits = {.descriptor_size = 1 << 16, .stream_buffer_size = 1 << 20},
          .read_ahead = size % 3 * 50};
}

/// Checks that each field starts where the last one ended.
struct Contiguous final : Listener {
  void on_field(const Field& field) override {
    expect(field.offset == end);
    end += field.size;
  }

  std::uint64_t end = 0;
};

/// Gives `input` in chunks whose sizes come from its own bytes.
inline ByteSource chunked(ByteSpan input) {
  return [input, source = memory_source(input), turn = std::size_t{0}](MutableByteSpan to) mutable {
    const std::size_t size = input.empty() ? 1 : input[turn++ % input.size()] + 1U;
    return source(to.first(std::min(size, to.size())));
  };
}

inline bool same_data(const Tensor& a, const Tensor& b) {
  const auto same_bytes = [](const Buffer& x, const Buffer& y) {
    return std::ranges::equal(x.bytes(), y.bytes());
  };
  return std::ranges::equal(a.buffers, b.buffers, same_bytes) &&
         std::ranges::equal(a.members, b.members, same_data);
}

inline bool same(const Tensor& a, const Tensor& b) {
  return same_data(a, b) && std::ranges::equal(flatten(a), flatten(b), [](auto* x, auto* y) {
           return x->descriptor == y->descriptor;
         });
}

/// Whether writers and graders, which scan every element, will be quick with `tensor`.
inline bool is_small(const Tensor& tensor) {
  const Result<std::uint64_t> count = element_count(tensor.descriptor.shape);
  return (!count || *count <= 4096) && std::ranges::all_of(tensor.members, is_small);
}

}  // namespace hurray::fuzz
