// A tensor's arrays as spans of C++ types, with no copy. Each call checks the tensor to the View
// depth, and fails for the wrong type, layout, alignment, byte order or device. A span lives as
// long as its tensor, so none can be taken of a temporary. Take it once, outside your loop.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "hurray/tensor/convert.hpp"

namespace hurray {

/// An element of a floating-point type of 8 or 16 bits, for which C++20 has no type.
template <ElementType Type, std::unsigned_integral Bits>
struct SmallFloat {
  Bits bits;  ///< As they are stored.

  /// The exact value. It suits scales and tests; read_into() converts many elements far faster.
  explicit operator float() const {
    return static_cast<float>(to_double(decode_element(Type, {bits})));
  }
};

/// IEEE 754's binary16.
using Half = SmallFloat<ElementType::Float16, std::uint16_t>;
/// The upper half of a float32.
using BrainFloat = SmallFloat<ElementType::BFloat16, std::uint16_t>;
/// OCP's 8-bit float with no infinity.
using FloatE4M3 = SmallFloat<ElementType::Float8E4M3, std::uint8_t>;
/// OCP's 8-bit float with infinities.
using FloatE5M2 = SmallFloat<ElementType::Float8E5M2, std::uint8_t>;
/// A power of two, as MXFP's scales are.
using FloatE8M0 = SmallFloat<ElementType::Float8E8M0, std::uint8_t>;

/// The element type that a C++ type holds. Specialise it for one of your own, such as `__half`.
template <typename T>
inline constexpr std::optional<ElementType> kElementTypeOf = [] {
  using enum ElementType;
  std::optional<ElementType> type;
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8) {
    constexpr std::array kSigned = {Int8, Int16, Int32, Int64};
    constexpr std::array kUnsigned = {UInt8, UInt16, UInt32, UInt64};
    type = (std::is_signed_v<T> ? kSigned : kUnsigned)[std::countr_zero(sizeof(T))];
  }
  if (std::is_same_v<T, float>) type = Float32;
  if (std::is_same_v<T, double>) type = Float64;
  if (std::is_same_v<T, std::complex<float>>) type = Complex64;
  if (std::is_same_v<T, std::complex<double>>) type = Complex128;
  return type;
}();

/// A SmallFloat holds the type that it names.
template <ElementType Type, typename Bits>
inline constexpr std::optional<ElementType> kElementTypeOf<SmallFloat<Type, Bits>> = Type;

/// A C++ type that holds one element. Bools and the other packed types have none.
template <typename T>
concept Element = kElementTypeOf<T>.has_value();

/// A tensor that is no temporary.
using LastingTensor = std::reference_wrapper<const Tensor>;

/// The arrays that a tensor can have. The functions of the same names describe them.
enum class Part : std::uint8_t {
  Elements,        ///< Of a row-major tensor.
  StoredElements,  ///< Of any layout.
  Scales,          ///< Of a quantized tensor.
  ZeroPoints,      ///< Of a quantized tensor.
  Indices,         ///< Of a sparse tensor.
  Pointers,        ///< Of CSR, CSC and CSF.
  BlockTable,      ///< Of a paged tensor.
  SeqPtr,          ///< Of a paged tensor.
};

/// One of a tensor's arrays, in host memory.
struct PartData {
  const void* data = nullptr;  ///< It may be null if there are no elements.
  std::size_t count = 0;       ///< Of elements, which for a sub-byte type are packed.
  bool is_writable = false;    ///< Whether its buffer is.
};

/// What the templates below call: a part whose elements are of `type`, and can be read in place.
/// `level` is that of a CSF tensor's tree, and otherwise 0.
Result<PartData> find_part(LastingTensor tensor, Part part, ElementType type,
                           std::size_t level = 0);

/// Any part as a span. With a `T` that is not const, it fails unless the memory is writable.
template <typename T>
  requires Element<std::remove_const_t<T>>
Result<std::span<T>> part_as(LastingTensor tensor, Part part, std::size_t level = 0) {
  constexpr ElementType kType = *kElementTypeOf<std::remove_const_t<T>>;
  HURRAY_ASSIGN(const PartData found, find_part(tensor, part, kType, level));
  HURRAY_EXPECT(std::is_const_v<T> || found.is_writable, InvalidArgument, "the tensor's memory",
                "writable", "read-only");
  return std::span<T>(static_cast<T*>(const_cast<void*>(found.data)), found.count);
}

/// The elements of a tensor that lies in row-major order; of a quantized one, the codes.
template <Element T>
Result<std::span<const T>> elements(LastingTensor tensor) {
  return part_as<const T>(tensor, Part::Elements);
}

/// As elements(), to fill. Every tensor that shares the buffer sees the change.
template <Element T>
Result<std::span<T>> writable_elements(Tensor& tensor) {
  return part_as<T>(tensor, Part::Elements);
}

/// As elements(), as bytes. It is for the sub-byte types, which are packed from bit 0 upwards.
Result<ByteSpan> packed_elements(LastingTensor tensor);

/// The elements in the layout's own order: a sparse tensor's values, a paged tensor's pool, or a
/// dense tensor's from `byte_offset` on, padding included.
template <Element T>
Result<std::span<const T>> stored_elements(LastingTensor tensor) {
  return part_as<const T>(tensor, Part::StoredElements);
}

/// The scales, numbered as by Grouping::entry(); in a paged tensor's blocks, by slot. The
/// per-tensor scheme has one.
template <Element T = float>
Result<std::span<const T>> scales(LastingTensor tensor) {
  return part_as<const T>(tensor, Part::Scales);
}

/// One for each scale, or none if the scheme is symmetric.
inline Result<std::span<const std::int32_t>> zero_points(LastingTensor tensor) {
  return part_as<const std::int32_t>(tensor, Part::ZeroPoints);
}

/// CSR's col_indices, CSC's row_indices, a CSF level's crd, or COO's coordinates, entry after
/// entry. This and the next three scan the index data, so that it is safe to follow.
inline Result<std::span<const std::uint64_t>> indices(LastingTensor tensor, std::size_t level = 0) {
  return part_as<const std::uint64_t>(tensor, Part::Indices, level);
}

/// CSR's row_ptr, CSC's col_ptr, or a CSF level's pos.
inline Result<std::span<const std::uint64_t>> pointers(LastingTensor tensor,
                                                       std::size_t level = 0) {
  return part_as<const std::uint64_t>(tensor, Part::Pointers, level);
}

/// The pages of a paged tensor's sequences, one sequence after another.
template <Element T = std::uint32_t>
Result<std::span<const T>> block_table(LastingTensor tensor) {
  return part_as<const T>(tensor, Part::BlockTable);
}

/// Where each sequence starts in block_table(), and where the last one ends.
template <Element T = std::uint32_t>
Result<std::span<const T>> seq_ptr(LastingTensor tensor) {
  return part_as<const T>(tensor, Part::SeqPtr);
}

/// Where the elements of a row-major, column-major or strided tensor lie.
struct StridedData {
  const void* first = nullptr;  ///< Element [0, ..., 0].
  Strides strides = {};         ///< In elements.
};

/// What StridedView calls. It checks as find_part() does.
Result<StridedData> find_strided(const Tensor& tensor, ElementType type);

/// The elements of a row-major, column-major or strided tensor by index; of a quantized one, the
/// codes. It keeps the memory alive. With a `T` that is not const, they can be written.
template <typename T>
  requires Element<std::remove_const_t<T>>
class StridedView {
 public:
  /// Fails as the spans above do.
  static Result<StridedView> open(const Tensor& tensor) {
    HURRAY_ASSIGN(StridedData found, find_strided(tensor, *kElementTypeOf<std::remove_const_t<T>>));
    HURRAY_EXPECT(std::is_const_v<T> || tensor.buffers[0].is_writable(), InvalidArgument,
                  "the tensor's memory", "writable", "read-only");
    return StridedView(tensor, std::move(found));
  }

  /// The tensor's.
  const Shape& shape() const { return shape_; }

  /// In elements. They may be zero or negative.
  const Strides& strides() const { return strides_; }

  /// Element [0, ..., 0], for a routine that takes a pointer and strides.
  T* data() const { return first_; }

  /// The element at an index for each dimension. As with a span, they are not checked.
  T& operator()(std::integral auto... index) const {
    std::int64_t offset = 0;
    [[maybe_unused]] const std::int64_t* stride = strides_.data();
    ((offset += static_cast<std::int64_t>(index) * *stride++), ...);
    return first_[offset];
  }

  /// The element's address, or an error if `index` is outside the shape.
  Result<T*> at(const Index& index) const {
    HURRAY_TRY(check_index(shape_, index));
    return first_ + Strided{strides_}.offset(shape_, index);
  }

 private:
  StridedView(const Tensor& tensor, StridedData found)
      : first_(static_cast<T*>(const_cast<void*>(found.first))),
        shape_(tensor.descriptor.shape),
        strides_(std::move(found.strides)),
        owner_(tensor.buffers[0].owner()) {}

  T* first_;
  Shape shape_;
  Strides strides_;
  Buffer::Owner owner_;
};

/// Fails on a host whose byte order is not the format's, unless `type` has no more than a byte.
Status check_byte_order(ElementType type);

/// read_box(), converting to the type of `out`. `source` is a Tensor, a View or a FileView.
template <Element T, std::size_t Size, typename Source>
Status read_into(std::span<T, Size> out, const Source& source, const Box& box,
                 const ViewOptions& options = {}) {
  HURRAY_TRY(check_byte_order(*kElementTypeOf<T>));
  const MutableByteSpan bytes(reinterpret_cast<std::uint8_t*>(out.data()), out.size_bytes());
  return read_box(bytes, source, box, *kElementTypeOf<T>, options);
}

}  // namespace hurray
