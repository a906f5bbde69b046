// What several targets ask of tensors, errors and listeners.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "hurray/io/options.hpp"
#include "hurray/io/stream.hpp"
#include "target.hpp"

namespace hurray::fuzz {

/// The most that a target lets one conversion allocate.
inline constexpr std::uint64_t kMemoryLimit = std::uint64_t{1} << 17;

/// Checks that each field starts where the last one ended.
struct Contiguous final : Listener {
  void on_field(const Field& field) override {
    HURRAY_PROPERTY(field.offset == end);
    end += field.size;
  }

  std::uint64_t end = 0;
};

/// A rejection says where the fault is and, unless it is about a limit of ours, cites a clause.
inline void check_rejection(const Error& error, ByteSpan input) {
  HURRAY_PROPERTY(!error.clause().id.empty() || error.kind() == ErrorKind::LimitExceeded);
  HURRAY_PROPERTY(error.offset().value_or(UINT64_MAX) <= input.size());
}

inline DescriptorOptions descriptor_options(Settings& settings) {
  DescriptorOptions options{settings.one_of({Mode::Strict, Mode::Permissive})};
  if (settings.flag()) options.known_private_layouts = {0, 1};
  return options;
}

/// Limits under which a size that is a lie reserves little, and sometimes ones that inputs reach.
inline ReadOptions read_options(Settings& settings) {
  ReadOptions options{descriptor_options(settings),
                      {.descriptor_size = 1 << 16, .stream_buffer_size = 1 << 20}};
  options.read_ahead = settings.one_of<std::size_t>({4096, 0, 7, 100});
  if (settings.below(8) == 7) options.limits = {128, 3, 128, 64, 256};
  return options;
}

/// The sizes of the chunks in which an input arrives.
class Chunking {
 public:
  explicit Chunking(Settings& settings)
      : most_(settings.one_of<std::uint32_t>({256, 1, 13, 5000})), state_(settings.below(256)) {}

  /// At least 1 and at most `room`, unless that is 0.
  std::size_t next(std::size_t room) {
    state_ = state_ * 1103515245 + 12345;
    // Padding a byte at a time would be all that a run did.
    const std::uint32_t most = ++count_ > 400 ? 5000 : most_;
    return std::min<std::size_t>(room, 1 + (state_ >> 8) % most);
  }

 private:
  std::uint32_t most_;
  std::uint32_t state_;
  std::uint32_t count_ = 0;
};

inline ByteSource chunked(ByteSpan input, Chunking chunking) {
  return [source = memory_source(input), chunking](MutableByteSpan target) mutable {
    return source(target.first(chunking.next(target.size())));
  };
}

/// Gives a part of `input` and then fails, which no reader may take for the end.
inline ByteSource breaking(ByteSpan input, Settings& settings) {
  const ByteSpan part = input.first(settings.below(1 << 14) % (input.size() + 1));
  return [source = memory_source(part)](MutableByteSpan target) -> Result<std::size_t> {
    const std::size_t count = *source(target);
    if (count == 0) return Error(ErrorKind::Io, "the source broke");
    return count;
  };
}

inline bool same_data(const Tensor& a, const Tensor& b) {
  const auto same_bytes = [](const Buffer& x, const Buffer& y) {
    return as_text(x.bytes()) == as_text(y.bytes());
  };
  return std::ranges::equal(a.buffers, b.buffers, same_bytes) &&
         std::ranges::equal(a.members, b.members, same_data);
}

inline bool same(const Tensor& a, const Tensor& b) {
  return same_data(a, b) && std::ranges::equal(flatten(a), flatten(b), [](auto* x, auto* y) {
           return x->descriptor == y->descriptor;
         });
}

/// Whether what visits every element will be quick with `tensor`.
inline bool is_small(const Tensor& tensor) {
  const Result<std::uint64_t> count = element_count(tensor.descriptor.shape);
  return (!count || *count <= 1024) && std::ranges::all_of(tensor.members, is_small);
}

/// Gives each buffer an allocation of its exact size, so that AddressSanitizer sees any overrun.
inline void isolate(Tensor& tensor) {
  for (Buffer& buffer : tensor.buffers) {
    const auto exact = std::make_shared<const Bytes>(buffer.bytes().begin(), buffer.bytes().end());
    buffer = Buffer::borrow(*exact, exact);
  }
  for (Tensor& member : tensor.members) isolate(member);
}

/// The first few tensors of a stream, isolated.
inline std::vector<Tensor> leading_tensors(ByteSpan stream) {
  StreamReader reader(Buffer::borrow(stream), {.copy_unaligned = false});
  std::vector<Tensor> tensors;
  for (auto next = reader.next(); next && *next && tensors.size() < 4; next = reader.next()) {
    isolate(tensors.emplace_back(std::move(**next)));
  }
  return tensors;
}

}  // namespace hurray::fuzz
