// Tensors to and from NumPy's arrays, and out by the buffer protocol.
#include "arrays.hpp"

#include <pybind11/numpy.h>

#include <algorithm>
#include <map>

#include "records.hpp"

namespace hurray::python {
namespace {

// Calls a function of hurray/_types.py, which knows what other libraries call each type.
py::object ask_types(const char* function, const py::object& argument) {
  return py::module_::import("hurray._types").attr(function)(argument);
}

ElementType element_type_of(const py::dtype& dtype) {
  static auto& known = *new std::map<int, ElementType>;  // By NumPy's number. Guarded by the GIL.
  if (const auto found = known.find(dtype.num()); found != known.end()) return found->second;
  const auto type = from_python<ElementType>(ask_types("from_ecosystem_name", dtype.attr("name")));
  if (dtype.num() >= 0) known.emplace(dtype.num(), type);  // The newest kind of dtype has none.
  return type;
}

py::dtype numpy_type_of(ElementType type) {
  static auto& known = *new std::map<ElementType, py::dtype>;  // Guarded by the GIL.
  if (const auto found = known.find(type); found != known.end()) return found->second;
  return known.emplace(type, ask_types("numpy_type", to_python(type))).first->second;
}

// An array whose memory Hurray can describe: `source`, or a copy of it.
py::array describable(const py::array& source, Copy copy) {
  const py::ssize_t item_size = source.itemsize();
  const bool is_contiguous = (source.flags() & py::array::c_style) != 0;
  const bool whole_steps =
      is_contiguous || std::all_of(source.strides(), source.strides() + source.ndim(),
                                   [&](py::ssize_t stride) { return stride % item_size == 0; });
  if (whole_steps && source.dtype().byteorder() != '>') return source;
  if (copy == Copy::Never) {
    const char* why = whole_steps ? "is big-endian" : "has strides that are not whole elements";
    throw Failure{Error(ErrorKind::Refused, cat("a copy is needed: the array ", why)),
                  Doing::Exchange};
  }
  return source.attr("astype")(source.dtype().attr("newbyteorder")("="), py::arg("order") = "C");
}

Tensor view_of_numpy(const py::array& given, Copy copy) {
  const ElementType type = element_type_of(given.dtype());
  const py::array source = describable(given, copy);
  Array array{.type = type,
              .data = const_cast<void*>(source.data()),
              .is_padded = true,
              .is_writable = source.writeable(),
              .owner = keep_alive(source)};
  const bool is_contiguous = (source.flags() & py::array::c_style) != 0;
  for (py::ssize_t k = 0; k < source.ndim(); ++k) {
    array.shape.push_back(static_cast<std::uint64_t>(source.shape()[k]));
    if (!is_contiguous) array.strides.push_back(source.strides()[k] / source.itemsize());
  }
  return borrowed(array, copy);
}

py::object shared_or_copied(Tensor&& view, Copy copy) {
  const ImportOptions options{copy, thread_count()};
  Result<Tensor> result =
      by_size(view.descriptor.shape, [&] { return aligned(std::move(view), options); });
  if (result) return tensor_object(std::move(*result));
  const bool is_refused = result.error().kind() == ErrorKind::Refused;
  throw Failure{
      result.error(), Doing::Exchange,
      is_refused ? ". Arrays that are made inside `with hurray.aligned_allocator():` are" : ""};
}

// An array's shape and strides as Python wants them.
struct InBytes {
  InBytes(const Array& array, py::ssize_t item_size)
      : shape(array.shape.begin(), array.shape.end()) {
    strides.reserve(shape.size());
    for (const std::int64_t stride : array.strides) {
      // Only the stride of an extent of 1 can overflow, and nothing follows it.
      const Result<std::int64_t> bytes = (Checked(stride) * item_size).get("a stride");
      strides.push_back(bytes ? static_cast<py::ssize_t>(*bytes) : 0);
    }
  }

  std::vector<py::ssize_t> shape;
  std::vector<py::ssize_t> strides;
};

// The Buffer that holds a row-major copy.
py::object memory_of(const Array& copy, py::ssize_t item_size) {
  const auto size = static_cast<std::size_t>(*(volume(copy.shape) * item_size).size("the size"));
  return py::cast(
      Buffer::borrow_writable({static_cast<std::uint8_t*>(copy.data), size}, copy.owner));
}

py::array to_numpy(py::handle source, py::handle copy) {
  const Tensor& tensor = tensor_in(source);
  std::string why = why_not_an_array(tensor);
  if (why.empty() && tensor.descriptor.buffers[0].device != Device::Cpu) {
    why = cat(
        "it is a ",
        names(Device{}).name_of(tag_byte(tensor.descriptor.buffers[0].device)).cast<std::string>(),
        " tensor");
  }
  if (!why.empty()) throw Failure{Error(ErrorKind::Unsupported, cat("no NumPy array: ", why))};

  const py::dtype dtype = numpy_type_of(tensor.descriptor.type);
  const Array array =
      exported(tensor, {.copy = copy_from(copy), .padded = true, .negative_strides = true});
  InBytes layout(array, dtype.itemsize());
  const py::object base = array.is_copy ? memory_of(array, dtype.itemsize())
                                        : py::reinterpret_borrow<py::object>(source);
  py::array result(dtype, std::move(layout.shape), std::move(layout.strides), array.data, base);
  if (!array.is_writable) result.attr(interned("setflags"))(false);
  return result;
}

// The buffer protocol's name for a type, if it has one.
const char* struct_format(ElementType type) {
  using enum ElementType;
  constexpr bool kLongHas64Bits = sizeof(long) == 8;
  constexpr std::pair<ElementType, const char*> kFormats[] = {{Float16, "e"},
                                                              {Float32, "f"},
                                                              {Float64, "d"},
                                                              {Int8, "b"},
                                                              {UInt8, "B"},
                                                              {Int16, "h"},
                                                              {UInt16, "H"},
                                                              {Int32, "i"},
                                                              {UInt32, "I"},
                                                              {Int64, kLongHas64Bits ? "l" : "q"},
                                                              {UInt64, kLongHas64Bits ? "L" : "Q"},
                                                              {Complex64, "Zf"},
                                                              {Complex128, "Zd"}};
  for (const auto& [candidate, format] : kFormats) {
    if (candidate == type) return format;
  }
  return nullptr;
}

// Whether a consumer that asked with `flags` can follow the view's strides.
bool suits(const Py_buffer& view, int flags) {
  const auto asked = [&](int request) { return (flags & request) == request; };
  if (asked(PyBUF_F_CONTIGUOUS)) return PyBuffer_IsContiguous(&view, 'F') != 0;
  if (asked(PyBUF_ANY_CONTIGUOUS)) return PyBuffer_IsContiguous(&view, 'A') != 0;
  const bool any_strides = asked(PyBUF_STRIDES) && !asked(PyBUF_C_CONTIGUOUS);
  return any_strides || PyBuffer_IsContiguous(&view, 'C') != 0;
}

}  // namespace

Copy copy_from(py::handle argument) {
  if (argument.is_none()) return Copy::IfNeeded;
  return from_python<bool>(argument) ? Copy::Always : Copy::Never;
}

std::string why_not_an_array(const Tensor& tensor) {
  const Descriptor& descriptor = tensor.descriptor;
  if (descriptor.quantization) {
    return "the tensor is quantized: call hurray.dequantize, or take the codes from buffer(0)";
  }
  if (addressing(descriptor.layout) != Addressing::Dense) {
    return cat("a ", to_python(descriptor.layout).attr("name").cast<std::string>(),
               " tensor is not dense: call hurray.to_layout(t, 'row_major'), or to_scipy or "
               "to_torch_sparse");
  }
  return is_dynamic(descriptor.shape) ? "the shape is dynamic" : "";
}

Tensor borrowed(const Array& array, Copy copy) {
  const ImportOptions options{copy, thread_count()};
  return unwrap(by_size(array.shape, [&] { return borrow_array(array, options); }),
                Doing::Exchange);
}

Array exported(const Tensor& tensor, ExportOptions options) {
  options.threads = thread_count();
  return unwrap(by_size(tensor.descriptor.shape, [&] { return to_array(tensor, options); }),
                Doing::Exchange);
}

void export_buffer(py::handle source, Py_buffer& view, int flags) {
  const Tensor& tensor = tensor_in(source);
  const Descriptor& descriptor = tensor.descriptor;
  const char* format = struct_format(descriptor.type);
  if (format == nullptr) throw py::buffer_error(cat("no format for ", name(descriptor.type)));
  const Result<Array> array = to_array(tensor, {.copy = Copy::Never, .negative_strides = true});
  if (!array) throw py::buffer_error(array.error().message());
  if (descriptor.buffers[0].device != Device::Cpu) {
    throw py::buffer_error("the tensor is not on the CPU");
  }
  if ((flags & PyBUF_WRITABLE) != 0 && !array->is_writable) {
    throw py::buffer_error("the tensor is read-only");
  }
  const py::ssize_t item_size = find_info(descriptor.type)->bits / 8;
  const auto bytes = (volume(descriptor.shape) * item_size).get("the size");
  if (!bytes || !std::in_range<py::ssize_t>(*bytes)) throw py::buffer_error("too many elements");

  auto layout = std::make_unique<InBytes>(*array, item_size);
  view = {};
  view.buf = array->data;
  view.len = static_cast<py::ssize_t>(*bytes);
  view.itemsize = item_size;
  view.readonly = array->is_writable ? 0 : 1;
  view.ndim = static_cast<int>(descriptor.rank());
  view.shape = layout->shape.data();
  view.strides = layout->strides.data();
  if (!suits(view, flags)) throw py::buffer_error("the tensor is not contiguous");
  if ((flags & PyBUF_FORMAT) != 0) view.format = const_cast<char*>(format);
  if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES) view.strides = nullptr;
  if ((flags & PyBUF_ND) == 0) {
    view.shape = nullptr;
    view.ndim = 1;
  }
  view.internal = layout.release();
  view.obj = source.inc_ref().ptr();
}

void release_buffer(PyObject* /*tensor*/, Py_buffer* view) {
  delete static_cast<InBytes*>(view->internal);
}

void bind_arrays(py::module_& module) {
  module.def("why_not_an_array", why_not_an_array);
  module.def("to_numpy", to_numpy);
  module.def("view_of_numpy", [](const py::array& array, py::handle copy) {
    return view_of_numpy(array, copy_from(copy));
  });
  module.def("from_numpy", [](const py::array& array, py::handle copy) {
    return shared_or_copied(view_of_numpy(array, copy_from(copy)), copy_from(copy));
  });
  module.def("shared_or_copied", [](const Tensor& view, py::handle copy) {
    return shared_or_copied(Tensor(view), copy_from(copy));
  });
}

}  // namespace hurray::python
