// Element access.
#include "extension.hpp"

using namespace hurray;
using namespace hurray::capi;

struct HurrayExtView : Handle<HandleTag::View, View> {};

namespace {

HurrayExtNumber from_number(const Number& number) {
  HurrayExtNumber out = {};
  out.real = to_double(number);
  out.kind = HURRAY_EXT_NUMBER_REAL;
  if (const auto* integer = std::get_if<std::int64_t>(&number)) {
    out.kind = HURRAY_EXT_NUMBER_SIGNED;
    out.as_signed = *integer;
  } else if (const auto* natural = std::get_if<std::uint64_t>(&number)) {
    out.kind = HURRAY_EXT_NUMBER_UNSIGNED;
    out.as_unsigned = *natural;
  } else if (const auto* complex = std::get_if<Complex>(&number)) {
    out.kind = HURRAY_EXT_NUMBER_COMPLEX;
    out.imag = complex->imag;
  }
  return out;
}

Result<Index> to_index(const View& view, const uint64_t* index, uint32_t rank) {
  HURRAY_EXPECT(rank == view.shape().size(), InvalidArgument, "the index's rank",
                view.shape().size(), rank);
  return per_dimension(index, rank, "index");
}

}  // namespace

HurrayStatus hurray_ext_view_open(const HurrayExtTensor* tensor,
                                  const HurrayExtViewOptions* options, HurrayExtView** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, tensor);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const ViewOptions given, to_options(options));
    return give_result(out, View::open(state.tensor, given));
  });
}

HurrayStatus hurray_ext_view_destroy(HurrayExtView** view) { return destroy(Api::Extension, view); }

HurrayStatus hurray_ext_view_value(const HurrayExtView* view, const uint64_t* index, uint32_t rank,
                                   HurrayExtNumber* out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, view);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const Index at, to_index(state, index, rank));
    HURRAY_ASSIGN(const Number value, state.value(at));
    *out = from_number(value);
    return {};
  });
}

HurrayStatus hurray_ext_view_bits(const HurrayExtView* view, const uint64_t* index, uint32_t rank,
                                  uint64_t* out_low, uint64_t* out_high) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, view);
    HURRAY_NOT_NULL(out_low);
    HURRAY_NOT_NULL(out_high);
    HURRAY_ASSIGN(const Index at, to_index(state, index, rank));
    HURRAY_ASSIGN(const ElementBits bits, state.bits(at));
    *out_low = bits.low;
    *out_high = bits.high;
    return {};
  });
}

HurrayStatus hurray_ext_view_doubles(const HurrayExtView* view, double* out_values,
                                     size_t capacity) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, view);
    if (capacity != 0) HURRAY_NOT_NULL(out_values);
    const ElementTypeInfo* type = find_info(state.descriptor().type);
    const bool is_complex = type != nullptr && type->category == TypeCategory::Complex;
    HURRAY_ASSIGN(const std::uint64_t count, element_count(state.shape()));
    if (count == 0) return {};
    HURRAY_TRY(require_room(out_values, capacity, is_complex ? 2 * count : count));
    double* next = out_values;
    return for_each_index(state.shape(), [&](const Index& index) -> Status {
      HURRAY_ASSIGN(const Number value, state.value(index));
      *next++ = to_double(value);
      if (is_complex) *next++ = from_number(value).imag;
      return {};
    });
  });
}

HurrayStatus hurray_ext_view_read_box(const HurrayExtView* view, const HurrayExtRange* ranges,
                                      uint32_t range_count, uint8_t type,
                                      const HurrayExtViewOptions* options, void* out,
                                      size_t capacity) {
  return read_box_of(view, ranges, range_count, type, options, out, capacity);
}
