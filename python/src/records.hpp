// The library's plain structs as Python tuples and back, so that none needs a class of its own.
//
//   integer, enumeration   int            optional           the value, or None
//   Bytes                  bytes          other sequences    tuple
//   struct                 tuple of fields(struct)
//   Layout, Quantization   (wire tag, struct)
#pragma once

#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <variant>

#include "binding.hpp"

namespace hurray::python {

inline auto fields(RowMajor&) { return std::tie(); }
inline auto fields(ColumnMajor&) { return std::tie(); }
inline auto fields(Strided& s) { return std::tie(s.strides); }
inline auto fields(TileLevel& s) {
  return std::tie(s.tile_shape, s.outer_layout, s.inner_layout, s.outer_strides, s.inner_strides);
}
inline auto fields(Tiled& s) { return std::tie(s.levels); }
inline auto fields(Morton& s) { return std::tie(s.bits); }
inline auto fields(Hilbert& s) { return std::tie(s.order, s.rank); }
inline auto fields(Coo& s) { return std::tie(s.nnz, s.is_sorted); }
inline auto fields(Csr& s) { return std::tie(s.nnz); }
inline auto fields(Csc& s) { return std::tie(s.nnz); }
inline auto fields(Csf& s) { return std::tie(s.nnz, s.mode_order); }
inline auto fields(BlockPaged& s) {
  return std::tie(s.page_size, s.num_pages, s.paged_axis, s.num_seqs, s.kv_role, s.layer_index,
                  s.index_type);
}
inline auto fields(Composite& s) { return std::tie(s.rule, s.member_count, s.combine_op); }
inline auto fields(PrivateLayout& s) { return std::tie(s.id, s.data); }
inline auto fields(UnknownLayout& s) { return std::tie(s.rest); }

inline auto fields(PerTensorAffine& s) { return std::tie(s.scale, s.zero_point); }
inline auto fields(PerChannelAffine& s) {
  return std::tie(s.axis, s.scale_buffer_index, s.zero_point_buffer_index);
}
inline auto fields(PerBlockAffine& s) {
  return std::tie(s.axis, s.block_size, s.scale_buffer_index, s.zero_point_buffer_index,
                  s.scale_type);
}
inline auto fields(Nf4& s) { return std::tie(s.axis, s.block_size, s.scale_buffer_index); }
inline auto fields(Mxfp& s) { return std::tie(s.axis, s.block_size, s.scale_buffer_index); }
inline auto fields(QuantizationSection& s) { return std::tie(s.scheme, s.raw); }

inline auto fields(BufferHandle& s) {
  return std::tie(s.byte_size, s.alignment, s.device, s.sync_mode, s.memory_class);
}
inline auto fields(Shard& s) { return std::tie(s.parent_shape, s.offset); }
inline auto fields(Statistics& s) {
  return std::tie(s.computed_mask, s.nnz, s.sparsity_ratio, s.value_min, s.value_max,
                  s.value_abs_max, s.value_mean, s.value_stddev, s.nm_n, s.nm_m, s.has_nan,
                  s.has_inf);
}
inline auto fields(ExtensionType& s) {
  return std::tie(s.bit_width, s.packing_factor, s.is_float, s.is_signed, s.sign_bits,
                  s.exponent_bits, s.mantissa_bits, s.exponent_bias, s.has_nan, s.has_inf);
}

template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept Sequence = requires(T value) { value.begin(); };

inline int wire_tag(const Layout& layout) { return tag_byte(layout_tag(layout)); }
inline int wire_tag(const Quantization& scheme) { return tag_byte(scheme_of(scheme)); }

/// Makes `layout` the alternative that `tag` stands for.
inline void choose(Layout& layout, std::uint8_t tag) {
#define HURRAY_LAYOUT(type, name, value, addressing) \
  if (tag == (value)) {                              \
    layout = type{};                                 \
    return;                                          \
  }
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
  if (is_private(tag)) {
    layout = PrivateLayout{.tag = LayoutTag{tag}};
  } else {
    layout = UnknownLayout{.tag = LayoutTag{tag}};
  }
}

inline void choose(Quantization& scheme, std::uint8_t tag) {
#define HURRAY_SCHEME(type, name, value) \
  if (tag == (value)) {                  \
    scheme = type{};                     \
    return;                              \
  }
#include "hurray/quant/schemes.def"
#undef HURRAY_SCHEME
  throw std::logic_error("a quantization record has a tag that no scheme has");
}

template <typename T>
py::object to_python(T value) {  // NOLINT(performance-unnecessary-value-param): parts are moved
  if constexpr (std::is_enum_v<T>) {
    return py::int_(static_cast<int>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return py::cast(value);
  } else if constexpr (std::is_same_v<T, Bytes>) {
    return py::bytes(reinterpret_cast<const char*>(value.data()), value.size());
  } else if constexpr (Optional<T>) {
    return value ? to_python(std::move(*value)) : py::none();
  } else if constexpr (Sequence<T>) {
    py::tuple items(value.size());
    for (std::size_t i = 0; i < value.size(); ++i) {
      items[i] = to_python<typename T::value_type>(std::move(value[i]));
    }
    return items;
  } else if constexpr (requires { value.index(); }) {
    const int tag = wire_tag(value);
    return py::make_tuple(tag, std::visit([](auto& one) { return to_python(one); }, value));
  } else if constexpr (requires { fields(value); }) {
    return std::apply(
        [](auto&... each) -> py::object { return py::make_tuple(to_python(each)...); },
        fields(value));
  } else {
    return py::cast(std::move(value));
  }
}

/// An int, or anything with __index__. Raises OverflowError outside T's range.
template <typename T>
T integer_from(py::handle source) {
  const auto number = py::reinterpret_steal<py::object>(PyNumber_Index(source.ptr()));
  if (!number) throw py::error_already_set();
  const auto wide = [&] {
    if constexpr (std::is_signed_v<T>) {
      return PyLong_AsLongLong(number.ptr());
    } else {
      return PyLong_AsUnsignedLongLong(number.ptr());
    }
  }();
  if (PyErr_Occurred() != nullptr || !std::in_range<T>(wide)) {
    PyErr_Clear();
    PyErr_Format(PyExc_OverflowError, "%S does not fit in %sint%d", number.ptr(),
                 std::is_signed_v<T> ? "" : "u", static_cast<int>(8 * sizeof(T)));
    throw py::error_already_set();
  }
  return static_cast<T>(wide);
}

template <typename T>
void assign(T& target, py::handle source) {
  const auto object = py::reinterpret_borrow<py::object>(source);
  if constexpr (std::is_enum_v<T>) {
    target = static_cast<T>(integer_from<std::underlying_type_t<T>>(source));
  } else if constexpr (std::is_same_v<T, bool>) {
    target = py::bool_(object);
  } else if constexpr (std::is_integral_v<T>) {
    target = integer_from<T>(source);
  } else if constexpr (std::is_floating_point_v<T>) {
    target = static_cast<T>(static_cast<double>(py::float_(object)));
  } else if constexpr (std::is_same_v<T, std::string>) {
    target = py::str(object);
  } else if constexpr (std::is_same_v<T, Bytes>) {
    const py::bytes held(object);
    const std::string_view bytes = held;
    target.assign(bytes.begin(), bytes.end());
  } else if constexpr (Optional<T>) {
    target.reset();
    if (!source.is_none()) assign(target.emplace(typename T::value_type{}), source);
  } else if constexpr (Sequence<T>) {
    target.clear();
    for (const py::handle item : source) {
      typename T::value_type element{};
      assign(element, item);
      target.push_back(std::move(element));
    }
  } else if constexpr (requires { target.index(); }) {
    const py::tuple pair(object);
    choose(target, integer_from<std::uint8_t>(pair[0]));
    std::visit([&](auto& one) { assign(one, pair[1]); }, target);
  } else if constexpr (requires { fields(target); }) {
    const py::tuple items(object);
    [[maybe_unused]] std::size_t next = 0;
    std::apply([&](auto&... each) { (assign(each, items[next++]), ...); }, fields(target));
  } else {
    target = source.cast<const T&>();
  }
}

template <typename T>
T from_python(py::handle source) {
  T value{};
  assign(value, source);
  return value;
}

}  // namespace hurray::python
