#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "fast/codes.hpp"
#include "fast/fast.hpp"
#include "fast/scratch.hpp"
#include "fast/spans.hpp"
#include "tensor/plain.hpp"

namespace hurray::kernels {
namespace {

// The ranges and then the parameters of consecutive slots, from `first`.
struct Slots {
  explicit Slots(std::size_t capacity)
      : highs(capacity), lows(capacity), scales(capacity), zero_points(capacity) {}

  void reset(std::size_t first_slot, std::size_t slots) {
    first = first_slot;
    count = slots;
    std::fill_n(highs.data(), count + kLanes, 0);
    std::fill_n(lows.data(), count + kLanes, 0U);
    std::fill_n(scales.data() + count, kLanes, 1.0F);
    std::fill_n(zero_points.data() + count, kLanes, 0.0F);
  }

  Ranges ranges(std::size_t slot) const {
    return Ranges{highs.data(), lows.data()}.from(slot - first);
  }

  std::size_t first = 0;
  std::size_t count = 0;
  Scratch<std::int32_t> highs;
  Scratch<std::uint32_t> lows;
  Scratch<float> scales;
  Scratch<float> zero_points;
};

// The steps of one conversion. It is shared between threads, and does not change.
class Quantizer {
 public:
  Quantizer(const Execution& execution, const Tensor& tensor, const QuantizeSpec& spec,
            const Codes& codes, const Groups& groups)
      : execution_(execution),
        simd_(execution.simd),
        codes_(codes),
        groups_(groups),
        rule_(scale_rule(spec, codes)),
        type_(tensor.descriptor.type),
        values_(tensor.buffers[0].bytes().data() + tensor.descriptor.byte_offset) {}

  // Each piece is measured and encoded while it is in the cache.
  bool in_one_pass(const Pieces& pieces, const Tensor& result) const {
    return share(pieces.size(), [&](std::size_t begin, std::size_t end) {
      Slots slots(kPiece >> groups_.block_shift);
      Widened widened;
      for (std::size_t i = begin; i < end; ++i) {
        const Piece piece = pieces[i];
        const Segment blocks = groups_.segment(piece.position, piece.length);
        const std::uint8_t* in = floats(piece.position, piece.length, widened);
        if (in == nullptr) return false;
        slots.reset(blocks.slot, blocks.slots());
        measure(in, blocks, slots, true);
        if (!choose(slots)) return false;
        store(slots, result);
        encode(in, piece, slots, result);
      }
      return true;
    });
  }

  // The first of two passes: the parameters of every group.
  bool choose_all(Slots& all) const {
    all.reset(0, groups_.count);
    const bool measured =
        groups_.by == Grouping::By::Block ? measure_blocks(all) : measure_channels(all);
    return measured && choose(all);
  }

  bool encode_all(const Pieces& pieces, const Slots& all, const Tensor& result) const {
    store(all, result);
    return share(pieces.size(), [&](std::size_t begin, std::size_t end) {
      Widened widened;
      for (std::size_t i = begin; i < end; ++i) {
        const Piece piece = pieces[i];
        const std::uint8_t* in = floats(piece.position, piece.length, widened);
        if (in == nullptr) return false;
        encode(in, piece, all, result);
      }
      return true;
    });
  }

 private:
  using Widened = std::array<float, kPiece>;

  bool share(std::size_t count, FunctionRef<bool(std::size_t, std::size_t)> work) const {
    return execution_.share(count, groups_.elements * sizeof(float), work);
  }

  bool has_zero_points() const { return rule_.kind == ScaleRule::Kind::Asymmetric; }

  // At most kPiece values as float32. Null if a 16-bit one is not finite.
  const std::uint8_t* floats(std::size_t position, std::size_t length, Widened& widened) const {
    if (type_ == ElementType::Float32) return values_ + position * sizeof(float);
    if (!simd_.widen(type_, values_ + position * 2, length, widened.data())) return nullptr;
    return reinterpret_cast<const std::uint8_t*>(widened.data());
  }

  // `alone` says that the segment starts a block, and that no other touches `slots`.
  void measure(const std::uint8_t* in, const Segment& segment, const Slots& slots,
               bool alone) const {
    Ranges ranges = slots.ranges(segment.slot);
    if (segment.shift == 0) return simd_.extend_ranges(in, segment.length, ranges);
    const std::size_t block = std::size_t{1} << segment.shift;
    std::size_t done = 0;
    if (alone && block >= kLanes && segment.length >= block) {
      const std::size_t whole = segment.length >> segment.shift;
      simd_.block_ranges(in, whole, segment.shift, ranges);
      done = whole << segment.shift;
      ranges = ranges.from(whole);
      *ranges.highs = 0;
      *ranges.lows = 0;
    }
    for (; done < segment.length; ranges = ranges.from(1)) {
      const std::size_t length =
          std::min(segment.length - done, block - (segment.phase + done) % block);
      simd_.extend_range(in + done * sizeof(float), length, ranges);
      done += length;
    }
  }

  bool measure(std::size_t begin, std::size_t end, const Slots& slots) const {
    Widened widened;
    while (begin < end) {
      const Segment segment = groups_.segment(begin, std::min(kPiece, end - begin));
      const std::uint8_t* in = floats(begin, segment.length, widened);
      if (in == nullptr) return false;
      measure(in, segment, slots, false);
      begin += segment.length;
    }
    return true;
  }

  // Threads take whole rows of blocks, so no two meet in a slot.
  bool measure_blocks(const Slots& all) const {
    const auto start = [&](std::size_t row) {
      const std::size_t along = (row % groups_.blocks) << groups_.block_shift;
      return (row / groups_.blocks * groups_.extent + along) * groups_.inner;
    };
    return share(groups_.count / groups_.inner, [&](std::size_t begin, std::size_t end) {
      return measure(start(begin), start(end), all);
    });
  }

  // Any thread may meet any channel, so each measures apart. Maxima merge in any order.
  bool measure_channels(const Slots& all) const {
    std::mutex merging;
    return share(groups_.elements, [&](std::size_t begin, std::size_t end) {
      if (end - begin == groups_.elements) return measure(begin, end, all);
      Slots own(all.count);
      own.reset(0, all.count);
      if (!measure(begin, end, own)) return false;
      const std::lock_guard lock(merging);
      for (std::size_t slot = 0; slot < all.count; ++slot) {
        all.highs.data()[slot] = std::max(all.highs.data()[slot], own.highs.data()[slot]);
        all.lows.data()[slot] = std::max(all.lows.data()[slot], own.lows.data()[slot]);
      }
      return true;
    });
  }

  bool choose(const Slots& slots) const {
    return simd_.choose(rule_, slots.ranges(slots.first), slots.count, slots.scales.data(),
                        slots.zero_points.data());
  }

  void store(const Slots& slots, const Tensor& result) const {
    const std::optional<ParameterArrays> arrays = parameter_arrays(*result.descriptor.scheme());
    if (!arrays) return;
    store(slots, slots.scales.data(), arrays->scale_type, result.buffers[arrays->scale_buffer]);
    if (arrays->zero_point_buffer) {
      store(slots, slots.zero_points.data(), ElementType::Int32,
            result.buffers[*arrays->zero_point_buffer]);
    }
  }

  void store(const Slots& slots, const float* values, ElementType type,
             const Buffer& buffer) const {
    const std::size_t size = find_info(type)->bits / 8;
    std::uint8_t* out = buffer.writable_bytes().data();
    if (!groups_.is_transposed()) {
      return simd_.narrow(type, values, slots.count, out + slots.first * size);
    }
    const std::size_t slab = groups_.blocks * groups_.inner;
    const Scratch<std::uint8_t> narrowed(slab * size);
    for (std::size_t first = 0; first < slots.count; first += slab) {
      simd_.narrow(type, values + first, slab, narrowed.data());
      simd_.transpose(
          {narrowed.data(), static_cast<std::ptrdiff_t>(groups_.inner * size), out + first * size,
           static_cast<std::ptrdiff_t>(groups_.blocks * size), groups_.blocks, groups_.inner},
          size);
    }
  }

  void encode(const std::uint8_t* in, const Piece& piece, const Slots& slots,
              const Tensor& result) const {
    const auto parameters = [&](const Segment& segment) {
      const std::size_t at = segment.slot - slots.first;
      return std::optional(Applied{slots.scales.data() + at,
                                   has_zero_points() ? slots.zero_points.data() + at : nullptr,
                                   segment.shift, segment.phase});
    };
    std::uint8_t* out = result.buffers[0].writable_bytes().data() + piece.byte;
    for_each_span(groups_, piece, parameters,
                  [&](std::size_t offset, std::size_t length, Applied applied) {
                    encode_span(in + offset * sizeof(float), length, applied,
                                out + offset * codes_.width / 8);
                  });
  }

  void encode_span(const std::uint8_t* in, std::size_t length, Applied applied,
                   std::uint8_t* out) const {
    alignas(64) std::array<std::uint8_t, kPiece> bytes;
    const std::size_t whole = length / kStep * kStep;
    simd_.encode(codes_, in, applied, whole, codes_.width == 8 ? out : bytes.data());
    if (codes_.width != 8) simd_.pack(codes_.width, bytes.data(), whole, out);
    if (whole == length) return;

    const std::size_t rest = length - whole;
    std::array<std::uint8_t, kStep * sizeof(float)> last{};
    std::memcpy(last.data(), in + whole * sizeof(float), rest * sizeof(float));
    applied.phase += whole;
    simd_.encode(codes_, last.data(), applied, kStep, bytes.data());
    std::memset(bytes.data() + rest, 0, kStep - rest);  // Padding bits are zero.
    simd_.pack(codes_.width, bytes.data(), kStep, last.data());
    std::memcpy(out + whole * codes_.width / 8, last.data(),
                static_cast<std::size_t>(ceil_div(rest * codes_.width, 8)));
  }

  const Execution& execution_;
  const Simd& simd_;
  const Codes& codes_;
  const Groups& groups_;
  ScaleRule rule_;
  ElementType type_;
  const std::uint8_t* values_;
};

bool is_fast_source(const Tensor& tensor) {
  using enum ElementType;
  const Descriptor& like = tensor.descriptor;
  return (like.type == Float32 || like.type == Float16 || like.type == BFloat16) &&
         !is_empty(like.shape) && is_row_major(like.layout, like.shape) &&
         validate_for_view(tensor) && std::ranges::all_of(tensor.buffers, &Buffer::is_host);
}

}  // namespace

std::optional<Tensor> fast_quantize(const Tensor& tensor, const QuantizeSpec& spec,
                                    const Execution& execution) {
  if (!std::holds_alternative<RowMajor>(spec.layout) || !is_fast_source(tensor))
    return std::nullopt;
  const Descriptor& like = tensor.descriptor;
  Result<LogicalQuantization> logical = plan_quantization(spec, like.shape);
  const Codes* codes = codes_for(spec.scheme, spec.storage_type());
  if (!logical || codes == nullptr) return std::nullopt;
  const Groups groups(grouping(logical->scheme), like.shape);
  Budget budget(execution.options);
  if (!budget.spend_on(groups.count, kBytesToChoose)) return std::nullopt;

  const Quantizer quantizer(execution, tensor, spec, *codes, groups);
  std::optional<Slots> all;
  // The descriptor holds this scheme's parameters, so they come first.
  if (auto* whole = std::get_if<PerTensorAffine>(&logical->scheme)) {
    if (!quantizer.choose_all(all.emplace(1))) return std::nullopt;
    *whole = {*all->scales.data(),
              spec.symmetric ? 0 : static_cast<std::int32_t>(*all->zero_points.data())};
  }
  Tensor result;
  if (!execution.place(result, retyped(like, spec.storage_type()), &logical->scheme, spec.layout,
                       tensor, budget))
    return std::nullopt;
  const std::optional<Pieces> pieces = Pieces::of(result.descriptor, groups, codes->width);
  if (!pieces) return std::nullopt;
  const bool done = pieces->hold_whole(groups)
                        ? quantizer.in_one_pass(*pieces, result)
                        : (all || quantizer.choose_all(all.emplace(groups.count))) &&
                              quantizer.encode_all(*pieces, *all, result);
  if (!done) return std::nullopt;
  return result;
}

}  // namespace hurray::kernels
