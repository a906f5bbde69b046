// NumPy and DLPack give a whole byte to an element that Hurray packs (ruling python-bool). Any
// byte but zero is a true bool. The other types move as bits, so that no code changes.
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

}  // namespace

Result<Tensor> packed(const Tensor& bytes, ElementType type, const ViewOptions& options) {
  if (type == ElementType::Bool) return convert(bytes, type, RowMajor{}, options);
  HURRAY_ASSIGN(const Tensor source, relayout(bytes, RowMajor{}, options));
  HURRAY_ASSIGN(Tensor result, allocate_row_major(type, source.descriptor.shape));
  const std::uint32_t width = find_info(type)->bits;
  std::uint8_t* out = result.buffers[0].writable_bytes().data();
  std::uint64_t count = 0;
  for (const std::uint8_t byte : source.buffers[0].bytes()) {
    HURRAY_TRY(poll_stop_at(count));
    const std::uint64_t bit = count++ * width;
    const unsigned shifted = (byte & ((1U << width) - 1)) << (bit % 8);
    out[bit / 8] |= static_cast<std::uint8_t>(shifted);
    if (bit % 8 + width > 8) out[bit / 8 + 1] = static_cast<std::uint8_t>(shifted >> 8);
  }
  return result;
}

Result<Tensor> unpacked(const Tensor& tensor, const ViewOptions& options) {
  const ElementType type = tensor.descriptor.type;
  if (type == ElementType::Bool) return convert(tensor, ElementType::UInt8, RowMajor{}, options);
  HURRAY_ASSIGN(const Tensor source, relayout(tensor, RowMajor{}, options));
  HURRAY_ASSIGN(Tensor result, allocate_row_major(ElementType::UInt8, source.descriptor.shape));
  const std::uint32_t width = find_info(type)->bits;
  const std::uint8_t* in = source.buffers[0].bytes().data();
  std::uint64_t count = 0;
  for (std::uint8_t& byte : result.buffers[0].writable_bytes()) {
    HURRAY_TRY(poll_stop_at(count));
    const std::uint64_t bit = count++ * width;
    unsigned window = in[bit / 8];
    if (bit % 8 + width > 8) window |= unsigned{in[bit / 8 + 1]} << 8;
    byte = static_cast<std::uint8_t>((window >> (bit % 8)) & ((1U << width) - 1));
  }
  return result;
}

}  // namespace hurray
