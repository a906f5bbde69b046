#include <algorithm>
#include <cstring>
#include <functional>

#include "fast/codes.hpp"
#include "fast/fast.hpp"
#include "fast/scratch.hpp"
#include "fast/spans.hpp"
#include "tensor/plain.hpp"

namespace hurray::kernels {
namespace {

// The stored parameters of some consecutive slots, as floats.
class ParameterWindow {
 public:
  ParameterWindow(const Simd& simd, const Tensor& tensor, const Groups& groups, std::size_t piece)
      : simd_(simd),
        tensor_(tensor),
        groups_(groups),
        arrays_(parameter_arrays(*tensor.descriptor.scheme())),
        has_zero_points_(arrays_ ? arrays_->zero_point_buffer.has_value() : only().zero_point != 0),
        capacity_(capacity_for(groups, piece)),
        scales_(capacity_),
        zero_points_(has_zero_points_ ? capacity_ : 0),
        gathered_(groups.is_transposed() ? capacity_ * sizeof(float) : 0) {}

  std::optional<Applied> operator()(const Segment& segment) {
    const bool held = segment.slot >= begin_ && segment.slot + segment.slots() <= end_;
    if (!held && !move_to(segment.slot)) return std::nullopt;
    const std::size_t at = segment.slot - begin_;
    return Applied{scales_.data() + at, has_zero_points_ ? zero_points_.data() + at : nullptr,
                   segment.shift, segment.phase};
  }

 private:
  static std::size_t capacity_for(const Groups& groups, std::size_t piece) {
    if (groups.are_runs()) return std::min(groups.count, (piece >> groups.block_shift) + 2);
    if (!groups.is_transposed()) return groups.count;
    // Enough rows of blocks to use most of each cache line of parameters.
    return std::min<std::size_t>(groups.blocks, 16) * groups.inner;
  }

  const PerTensorAffine& only() const {
    return std::get<PerTensorAffine>(*tensor_.descriptor.scheme());
  }

  ByteSpan stored_zero_points() const {
    const auto offset = static_cast<std::size_t>(arrays_->zero_point_offset(groups_.count));
    return tensor_.buffers[*arrays_->zero_point_buffer].bytes().subspan(offset);
  }

  bool move_to(std::size_t slot) {
    if (!arrays_) {
      scales_.data()[0] = only().scale;
      if (has_zero_points_) zero_points_.data()[0] = static_cast<float>(only().zero_point);
      end_ = 1;
      return true;
    }
    std::size_t limit = groups_.count;
    if (groups_.are_runs()) begin_ = slot;
    if (groups_.is_transposed()) {
      const std::size_t slab = groups_.blocks * groups_.inner;
      begin_ = slot - slot % groups_.inner;
      limit = (slot / slab + 1) * slab;
    }
    end_ = std::min(limit, begin_ + capacity_);
    return read(arrays_->scale_type, tensor_.buffers[arrays_->scale_buffer].bytes(),
                scales_.data()) &&
           (!has_zero_points_ ||
            read(ElementType::Int32, stored_zero_points(), zero_points_.data()));
  }

  bool read(ElementType type, ByteSpan stored, float* out) {
    const std::size_t size = find_info(type)->bits / 8;
    const std::size_t count = end_ - begin_;
    if (!groups_.is_transposed()) {
      const std::size_t ahead = std::min<std::size_t>(count * size, 4096);
      for (std::size_t at = 0; at < ahead; at += kCacheLine)
        prefetch(stored.data(), end_ * size + at);
      return simd_.widen(type, &stored[begin_ * size], count, out);
    }
    const std::size_t row = begin_ / groups_.inner;
    const std::size_t block = row % groups_.blocks;
    const std::size_t entry = (row - block) * groups_.inner + block;
    simd_.transpose({&stored[entry * size], static_cast<std::ptrdiff_t>(groups_.blocks * size),
                     gathered_.data(), static_cast<std::ptrdiff_t>(groups_.inner * size),
                     groups_.inner, count / groups_.inner},
                    size);
    return simd_.widen(type, gathered_.data(), count, out);
  }

  const Simd& simd_;
  const Tensor& tensor_;
  const Groups& groups_;
  std::optional<ParameterArrays> arrays_;
  bool has_zero_points_;
  std::size_t capacity_;
  Scratch<float> scales_;
  Scratch<float> zero_points_;
  Scratch<std::uint8_t> gathered_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

// Writes the values of spans of codes.
struct SpanDecoder {
  const Simd& simd;
  const Codes& codes;
  ByteSpan stored;
  ElementType type;
  std::size_t size;  // Of one value.
  std::uint8_t* values;
  bool stream;

  void operator()(std::size_t byte, std::size_t position, std::size_t length,
                  Applied applied) const {
    const std::size_t step_bytes = kStep * codes.width / 8;
    const std::size_t left = stored.size() - byte;
    const bool exact = codes.width == 4 || codes.width == 8;
    const std::size_t readable = exact || left >= length + kOverread
                                     ? length
                                     : (left - std::min(left, kOverread)) / step_bytes * kStep;
    const std::size_t whole = std::min(length, readable) / kStep * kStep;
    const std::uint8_t* in = stored.data() + byte;
    std::uint8_t* out = values + position * size;
    if (type == ElementType::Float32) {
      simd.decode(codes, in, applied, whole, out, stream);
    } else {
      for (std::size_t done = 0; done < whole; done += kPiece) {
        narrowed(in + done * codes.width / 8, std::min(kPiece, whole - done), applied, done, out);
      }
    }
    // What is left is short, or too near the buffer's end to read in place.
    for (std::size_t done = whole; done < length; done += kStep) {
      const std::size_t count = std::min(kStep, length - done);
      std::array<std::uint8_t, kStep + kOverread> padded{};
      std::memcpy(padded.data(), in + done * codes.width / 8,
                  static_cast<std::size_t>(ceil_div(count * codes.width, 8)));
      narrowed(padded.data(), count, applied, done, out);
    }
  }

  // Writes `count` values from `offset` in a span, by way of float32.
  void narrowed(const std::uint8_t* in, std::size_t count, Applied applied, std::size_t offset,
                std::uint8_t* out) const {
    alignas(kCacheLine) std::array<float, kPiece> floats;
    applied.phase += offset;
    simd.decode(codes, in, applied, static_cast<std::size_t>(ceil_div(count, kStep)) * kStep,
                reinterpret_cast<std::uint8_t*>(floats.data()), false);
    simd.narrow(type, floats.data(), count, out + offset * size);
  }
};

}  // namespace

std::optional<Tensor> fast_dequantize(const Tensor& tensor, ElementType type, const Layout& layout,
                                      const Execution& execution) {
  const Descriptor& like = tensor.descriptor;
  if (like.scheme() == nullptr || !holds_dequantized(type) || is_empty(like.shape) ||
      !std::holds_alternative<RowMajor>(layout) || !validate_for_view(tensor) ||
      addressing(layout_tag(like.layout)) != Addressing::Dense) {
    return std::nullopt;
  }
  const Codes* codes = codes_for(scheme_of(*like.scheme()), like.type);
  if (codes == nullptr) return std::nullopt;
  const Groups groups(like.grouping(), like.shape);
  const std::size_t most = execution.codes_at_once;
  const std::optional<Pieces> pieces = Pieces::of(like, groups, codes->width, most);
  if (!pieces || !std::ranges::all_of(tensor.buffers, &Buffer::is_host)) return std::nullopt;

  Budget budget(execution.options);
  Tensor result;
  if (!execution.place(result, retyped(like, type), nullptr, layout, tensor, budget))
    return std::nullopt;
  const MutableByteSpan values = result.buffers[0].writable_bytes();
  const SpanDecoder decode{
      execution.simd,
      *codes,
      tensor.buffers[0].bytes().subspan(static_cast<std::size_t>(like.byte_offset)),
      type,
      find_info(type)->bits / 8,
      values.data(),
      values.size() >= execution.stream_bytes};
  const auto work = [&](std::size_t begin, std::size_t end) {
    ParameterWindow window(execution.simd, tensor, groups, most);
    for (std::size_t i = begin; i < end; ++i) {
      const Piece piece = (*pieces)[i];
      const auto visit = [&](std::size_t offset, std::size_t length, Applied applied) {
        decode(piece.byte + offset * codes->width / 8, piece.position + offset, length, applied);
      };
      if (!for_each_span(groups, piece, std::ref(window), visit)) return false;
    }
    return true;
  };
  if (!execution.share(pieces->size(), values.size(), work)) return std::nullopt;
  return result;
}

}  // namespace hurray::kernels
