// NumPy and DLPack give a whole byte to an element that Hurray packs (ruling python-bool). Any
// byte but zero is a true bool. The other types move as bits, so that no code changes.
#include <algorithm>
#include <array>
#include <cstring>

#include "access/exchange.hpp"
#include "core/polling.hpp"
#include "hurray/descriptor/builder.hpp"
#include "hurray/tensor/convert.hpp"
#include "hurray/tensor/relayout.hpp"

namespace hurray {
namespace {

Result<Tensor> allocate_row_major(ElementType type, const Shape& shape) {
  HURRAY_ASSIGN(Descriptor descriptor, DescriptorBuilder(type, shape).build());
  return allocate_tensor(std::move(descriptor));
}

// Eight elements are moved at once, in a word. They are packed by joining neighbours into pairs,
// those into fours, and those into one.
class Eights {
 public:
  explicit Eights(std::uint32_t width) : width_(width) {}

  std::uint64_t pack(std::uint64_t word) const {
    word &= low_bits(1, 0x0101010101010101);
    return join(join(join(word, 1, 0x0001000100010001), 2, 0x0000000100000001), 4, 1);
  }

  std::uint64_t unpack(std::uint64_t word) const {
    return part(part(part(word, 4, 1), 2, 0x0000000100000001), 1, 0x0001000100010001);
  }

 private:
  // The bits of so many packed `elements`, from each bit that is set in `starts`.
  std::uint64_t low_bits(std::uint32_t elements, std::uint64_t starts) const {
    return (starts << (elements * width_)) - starts;
  }

  std::uint64_t join(std::uint64_t word, std::uint32_t elements, std::uint64_t starts) const {
    const std::uint64_t low = word & low_bits(elements, starts);
    return low | (word ^ low) >> (elements * (8 - width_));
  }

  std::uint64_t part(std::uint64_t word, std::uint32_t elements, std::uint64_t starts) const {
    const std::uint64_t mask = low_bits(elements, starts);
    return (word & mask) | ((word >> (elements * width_)) & mask) << (elements * 8);
  }

  std::uint32_t width_;
};

// Makes each `out_size` bytes of `out` from `in_size` bytes of `in`. Either may end early.
template <typename Change>
Status map_words(ByteSpan in, std::size_t in_size, MutableByteSpan out, std::size_t out_size,
                 const Change change) {
  std::uint64_t step = 0;
  for (; in.size() >= 8 && out.size() >= 8; in = in.subspan(in_size), out = out.subspan(out_size)) {
    HURRAY_TRY(poll_stop_at(step++));
    store_le(out.data(), change(load_le<std::uint64_t>(in.data())));
  }
  while (!in.empty() && !out.empty()) {
    std::array<std::uint8_t, 8> word{};
    const std::size_t taken = std::min(in_size, in.size());
    const std::size_t given = std::min(out_size, out.size());
    std::memcpy(word.data(), in.data(), taken);
    store_le(word.data(), change(load_le<std::uint64_t>(word.data())));
    std::memcpy(out.data(), word.data(), given);
    in = in.subspan(taken);
    out = out.subspan(given);
  }
  return {};
}

}  // namespace

Result<Tensor> packed(const Tensor& bytes, ElementType type, const ViewOptions& options) {
  if (type == ElementType::Bool) return convert(bytes, type, RowMajor{}, options);
  HURRAY_ASSIGN(const Tensor source, relayout(bytes, RowMajor{}, options));
  HURRAY_ASSIGN(Tensor result, allocate_row_major(type, source.descriptor.shape));
  const std::uint32_t width = find_info(type)->bits;
  HURRAY_TRY(map_words(source.buffers[0].bytes(), 8, result.buffers[0].writable_bytes(), width,
                       [eights = Eights(width)](std::uint64_t word) { return eights.pack(word); }));
  return result;
}

Result<Tensor> unpacked(const Tensor& tensor, const ViewOptions& options) {
  const ElementType type = tensor.descriptor.type;
  if (type == ElementType::Bool) return convert(tensor, ElementType::UInt8, RowMajor{}, options);
  HURRAY_ASSIGN(const Tensor source, relayout(tensor, RowMajor{}, options));
  HURRAY_ASSIGN(Tensor result, allocate_row_major(ElementType::UInt8, source.descriptor.shape));
  const std::uint32_t width = find_info(type)->bits;
  HURRAY_TRY(
      map_words(source.buffers[0].bytes(), width, result.buffers[0].writable_bytes(), 8,
                [eights = Eights(width)](std::uint64_t word) { return eights.unpack(word); }));
  return result;
}

}  // namespace hurray
