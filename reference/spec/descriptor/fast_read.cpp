#include "descriptor/fast_read.hpp"

#include <bit>

namespace hurray {
namespace {

constexpr std::size_t kHandleSize = 16;
constexpr std::size_t kSparseFieldsSize = 16;

// The caller has checked the bounds.
template <typename T>
T field_at(ByteSpan bytes, std::size_t offset) {
  return std::bit_cast<T>(load_le<WireBits<T>>(bytes.data() + offset));
}

template <typename Affine>
bool fast_zero_point(Affine& scheme, std::uint16_t flags, std::uint32_t index) {
  if (flags == 0) scheme.zero_point_buffer_index = index;
  return flags == 0 || (flags == kSymmetricFlag && index == UINT32_MAX);
}

// `section` is the length, the four-byte header and then fields of four bytes each.
bool fast_scheme(ByteSpan section, Quantization& scheme) {
  if (section.size() < 20 || field_at<std::uint32_t>(section, 0) != section.size() - 4)
    return false;
  if (section[5] != kSchemeVersion) return false;
  const auto flags = field_at<std::uint16_t>(section, 6);
  const auto word = [&](std::size_t i) { return field_at<std::uint32_t>(section, 8 + 4 * i); };
  const auto has_words = [&](std::size_t count) { return section.size() == 8 + 4 * count; };

  switch (Scheme{section[4]}) {
    case Scheme::PerTensorAffine:
      scheme = PerTensorAffine{std::bit_cast<float>(word(0)), std::bit_cast<std::int32_t>(word(1))};
      return has_words(3) && flags == 0 && word(2) == 0;
    case Scheme::PerChannelAffine:
      scheme = PerChannelAffine{word(0), word(1)};
      return has_words(4) && word(3) == tag_byte(ElementType::Float32) &&
             fast_zero_point(std::get<PerChannelAffine>(scheme), flags, word(2));
    case Scheme::PerBlockAffine: {
      if (!has_words(5) || word(4) > 0xFF) return false;
      auto& blocks = scheme.emplace<PerBlockAffine>();
      blocks.axis = word(0);
      blocks.block_size = word(1);
      blocks.scale_buffer_index = word(2);
      blocks.scale_type = static_cast<ElementType>(word(4));
      return fast_zero_point(blocks, flags, word(3));
    }
    case Scheme::Nf4: scheme = Nf4{word(0), word(1), word(2)}; return has_words(3) && flags == 0;
    case Scheme::Mxfp: scheme = Mxfp{word(0), word(1), word(2)}; return has_words(3) && flags == 0;
  }
  return false;
}

// Takes the layout's fields off the front of `rest`.
bool fast_layout(LayoutTag tag, ByteSpan& rest, Layout& layout) {
  if (tag == LayoutTag::RowMajor) return true;
  if (tag == LayoutTag::ColumnMajor) {
    layout = ColumnMajor{};
    return true;
  }
  if (rest.size() < kSparseFieldsSize) return false;
  const auto nnz = field_at<std::uint64_t>(rest, 0);
  const auto last = field_at<std::uint64_t>(rest, 8);  // Reserved, but for COO's is_sorted.
  rest = rest.subspan(kSparseFieldsSize);
  switch (tag) {
    case LayoutTag::Coo: layout = Coo{nnz, last == 1}; return last <= 1;
    case LayoutTag::Csr: layout = Csr{nnz}; return last == 0;
    case LayoutTag::Csc: layout = Csc{nnz}; return last == 0;
    default: return false;
  }
}

// Takes the buffer table off the front of `rest`.
bool fast_buffers(ByteSpan& rest, BufferTable& buffers) {
  if (rest.empty() || rest.size() <= rest[0] * kHandleSize) return false;
  buffers.resize(rest[0]);
  rest = rest.subspan(1);
  for (BufferHandle& handle : buffers) {
    if (rest[15] != 0) return false;
    handle = {field_at<std::uint64_t>(rest, 0), field_at<std::uint32_t>(rest, 8), Device{rest[12]},
              SyncMode{rest[13]}, MemoryClass{rest[14]}};
    rest = rest.subspan(kHandleSize);
  }
  return true;
}

}  // namespace

bool fast_read(ByteSpan input, Descriptor& descriptor) {
  if (input.size() < kDescriptorHeaderSize) return false;
  const auto length = field_at<std::uint32_t>(input, 6);
  const auto flags = field_at<std::uint32_t>(input, 10);
  const auto rank = field_at<std::uint32_t>(input, 16);
  if (field_at<std::uint32_t>(input, 0) != kDescriptorMagic || input[4] != kVersionMajor ||
      input[5] != kVersionMinor || (flags & ~kHasQuantization) != 0 || rank > kMaxRank) {
    return false;
  }
  const std::size_t fields_start = kDescriptorHeaderSize + 8 * (std::size_t{rank} + 1);
  if (length < fields_start || length > input.size()) return false;

  descriptor.type = ElementType{input[14]};
  descriptor.shape.resize(rank);
  for (std::size_t k = 0; k < rank; ++k) {
    descriptor.shape[k] = field_at<std::uint64_t>(input, kDescriptorHeaderSize + 8 * k);
  }
  descriptor.byte_offset = field_at<std::uint64_t>(input, fields_start - 8);

  ByteSpan rest = input.first(length).subspan(fields_start);
  if (!fast_layout(LayoutTag{input[15]}, rest, descriptor.layout)) return false;
  if (!fast_buffers(rest, descriptor.buffers)) return false;
  if (flags == 0) return rest.empty();
  return fast_scheme(rest, descriptor.quantization.emplace().scheme.emplace());
}

}  // namespace hurray
