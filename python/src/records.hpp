// The library's plain data as Python's, and back. A struct is a record: an object with the
// attributes that fields.hpp names, of the class that the package has put in _core.RECORDS.
//
//   ElementType            a Dtype        optional          the value, or None
//   Device, MemoryClass    the wire tag   Bytes             bytes
//   other enumerations     a name         other sequences   a tuple
#pragma once

#include <stdexcept>
#include <type_traits>
#include <variant>

#include "binding.hpp"
#include "fields.hpp"
#include "names.hpp"

namespace hurray::python {

template <typename T>
py::object to_python(T value);

/// `what` names the source, for an error.
template <typename T>
void assign(T& target, py::handle source, const char* what = "the value");

/// Python's string for a literal, made once: a lookup by a new string costs several times as much.
py::handle interned(const char* literal);

/// _core.RECORDS: a class for each record's name.
py::dict record_classes();

/// Makes a record without running its constructor: the library has accepted the fields.
class RecordWriter {
 public:
  /// An instance of the class called `name`, or if the package has none, of `fallback`.
  RecordWriter(py::handle name, const char* fallback);
  explicit RecordWriter(const char* name) : RecordWriter(interned(name), "Record") {}

  const py::object& record() const { return record_; }

  void operator()(const char* name, const auto& member) { set(name, to_python(member)); }
  void or_none(const char* name, const auto& member, const auto& absent) {
    set(name, member == absent ? py::none() : to_python(member));
  }
  void masked(const char* name, const auto& member, std::uint32_t mask, std::uint32_t bit) {
    set(name, (mask & bit) == 0 ? py::none() : to_python(member));
  }
  void set(const char* name, const py::object& value);

 private:
  py::object record_;
  py::dict attributes_;
};

struct RecordReader {
  py::handle record;

  void operator()(const char* name, auto& member) const {
    assign(member, record.attr(interned(name)), name);
  }
  void or_none(const char* name, auto& member, const auto& absent) const {
    member = absent;
    if (!record.attr(interned(name)).is_none()) (*this)(name, member);
  }
  void masked(const char* name, auto& member, std::uint32_t& mask, std::uint32_t bit) const {
    if (record.attr(interned(name)).is_none()) return;
    (*this)(name, member);
    mask |= bit;
  }
};

template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept Sequence = requires(T value) { value.begin(); };
template <typename T>
concept Record = requires(T value, RecordReader reader) { fields(value, reader); };
template <typename T>
concept WireTag = std::is_same_v<T, Device> || std::is_same_v<T, MemoryClass>;
template <typename T>
concept Tagged = std::is_same_v<T, Layout> || std::is_same_v<T, Quantization>;

inline LayoutTag tag_of(const Layout& layout) { return layout_tag(layout); }
inline Scheme tag_of(const Quantization& scheme) { return scheme_of(scheme); }

inline const char* record_name(const Layout&) { return "Layout"; }
inline const char* record_name(const Quantization&) { return "Scheme"; }
inline const char* record_name(const Shard&) { return "Shard"; }
inline const char* record_name(const Statistics&) { return "Statistics"; }
inline const char* record_name(const ExtensionType&) { return "ExtensionType"; }
const char* record_name(const auto&) { return "Record"; }

/// Makes `layout` the alternative that `tag` stands for.
inline void choose(Layout& layout, std::uint8_t tag) {
#define HURRAY_LAYOUT(type, ...)          \
  if (tag == tag_byte(LayoutTag::type)) { \
    layout = type{};                      \
    return;                               \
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
#define HURRAY_SCHEME(type, ...)       \
  if (tag == tag_byte(Scheme::type)) { \
    scheme = type{};                   \
    return;                            \
  }
#include "hurray/quant/schemes.def"
#undef HURRAY_SCHEME
  throw std::logic_error("a quantization record has a tag that no scheme has");
}

template <typename T>
py::object to_python(T value) {  // NOLINT(performance-unnecessary-value-param): parts are moved
  if constexpr (std::is_same_v<T, ElementType>) {
    return record_classes()[interned("Dtype")].attr(interned("from_tag"))(tag_byte(value));
  } else if constexpr (WireTag<T>) {
    return py::int_(tag_byte(value));
  } else if constexpr (std::is_enum_v<T>) {
    return names(value).name_of(tag_byte(value));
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
  } else if constexpr (Tagged<T>) {
    const auto tag = tag_of(value);
    RecordWriter writer(names(tag).name_of(tag_byte(tag)), record_name(value));
    writer("_tag", tag_byte(tag));
    std::visit([&](auto& one) { fields(one, writer); }, value);
    return writer.record();
  } else if constexpr (Record<T>) {
    RecordWriter writer(record_name(value));
    fields(value, writer);
    return writer.record();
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
void assign(T& target, py::handle source, const char* what) {
  const auto object = py::reinterpret_borrow<py::object>(source);
  if constexpr (std::is_same_v<T, ElementType>) {
    target = T{integer_from<std::uint8_t>(source.attr(interned("tag")))};
  } else if constexpr (WireTag<T>) {
    target = T{integer_from<std::uint8_t>(source)};
  } else if constexpr (std::is_enum_v<T>) {
    target = T{names(T{}).value_of(source, what)};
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
    if (!source.is_none()) assign(target.emplace(typename T::value_type{}), source, what);
  } else if constexpr (Sequence<T>) {
    target.clear();
    for (const py::handle item : source) {
      typename T::value_type element{};
      assign(element, item, what);
      target.push_back(std::move(element));
    }
  } else if constexpr (Tagged<T>) {
    // A name alone leaves the fields at their defaults, for the library to work out.
    if (py::isinstance<py::str>(source)) {
      choose(target, names(tag_of(target)).value_of(source, what));
      return;
    }
    choose(target, integer_from<std::uint8_t>(source.attr(interned("_tag"))));
    const RecordReader reader{source};
    std::visit([&](auto& one) { fields(one, reader); }, target);
  } else if constexpr (Record<T>) {
    const RecordReader reader{source};
    fields(target, reader);
  } else if constexpr (std::is_same_v<T, Tensor>) {
    target = tensor_in(source);
  } else {
    target = source.cast<const T&>();
  }
}

template <typename T>
T from_python(py::handle source, const char* what = "the value") {
  T value{};
  assign(value, source, what);
  return value;
}

}  // namespace hurray::python
