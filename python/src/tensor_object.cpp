// hurray._core.Tensor, from which hurray.Tensor and hurray.Composite derive. It is written against
// Python's own API and holds its tensor inline: a model makes thousands of these, and pybind11's
// registry of instances would cost more than reading a small tensor does.
#include <array>
#include <new>

#include "arrays.hpp"
#include "records.hpp"

namespace hurray::python {
namespace {

struct TensorState {
  std::optional<Tensor> tensor;  // It is set once, so it can be read without the GIL.
  py::object fields;             // Its descriptor, made when first asked for.
  std::int32_t device_id = 0;
};

struct TensorObject {
  PyObject head;
  TensorState state;
};

TensorState& state_of(PyObject* self) { return reinterpret_cast<TensorObject*>(self)->state; }

PyTypeObject* base_type = nullptr;

// Runs one of the type's slots, which must not throw. Gives `failed` with the exception set.
template <typename R, typename Body>
R guarded(R failed, Body body) {
  try {
    return body();
  } catch (...) {
    translate(std::current_exception());
    return failed;
  }
}

PyObject* allocate_object(PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  PyObject* self = type->tp_alloc(type, 0);
  if (self != nullptr) new (&state_of(self)) TensorState;
  return self;
}

int initialise_object(PyObject* self, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* other = nullptr;
  if (PyArg_UnpackTuple(arguments, "Tensor", 1, 1, &other) == 0) return -1;
  return guarded(-1, [&] {
    if (state_of(self).tensor) throw py::type_error("a tensor cannot be initialised twice");
    state_of(self).tensor = tensor_in(other);
    return 0;
  });
}

void destroy_object(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  state_of(self).~TensorState();
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* get_fields(PyObject* self, void* /*closure*/) {
  return guarded<PyObject*>(nullptr, [&] {
    py::object& fields = state_of(self).fields;
    if (!fields) fields = py::cast(tensor_in(self).descriptor, py::return_value_policy::copy);
    return fields.inc_ref().ptr();
  });
}

PyObject* get_layout_tag(PyObject* self, void* /*closure*/) {
  return guarded<PyObject*>(nullptr, [&] {
    return PyLong_FromLong(tag_byte(layout_tag(tensor_in(self).descriptor.layout)));
  });
}

bool is_on_cpu(PyObject* self) {
  const BufferTable& handles = tensor_in(self).descriptor.buffers;
  const BufferHandle first = handles.empty() ? BufferHandle{} : handles[0];
  return first.device == Device::Cpu && first.memory_class == MemoryClass::Standard;
}

PyObject* get_is_on_cpu(PyObject* self, void* /*closure*/) {
  return guarded<PyObject*>(nullptr, [&] { return PyBool_FromLong(is_on_cpu(self)); });
}

PyObject* get_device_id(PyObject* self, void* /*closure*/) {
  return PyLong_FromLong(state_of(self).device_id);
}

int set_device_id(PyObject* self, PyObject* value, void* /*closure*/) {
  return guarded(-1, [&] {
    if (value == nullptr) throw py::attribute_error("_device_id cannot be deleted");
    state_of(self).device_id = integer_from<std::int32_t>(value);
    return 0;
  });
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  return guarded(-1, [&] {
    export_buffer(self, *view, flags);
    return 0;
  });
}

// Whether a call of __dlpack__ asks for version 1 or later, and for nothing else.
bool asks_only_for_version(PyObject* const* values, PyObject* keywords) {
  bool versioned = false;
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
    const auto is = [&](const char* name) {
      return PyTuple_GET_ITEM(keywords, i) == interned(name).ptr();
    };
    if (is("max_version") && PyTuple_Check(values[i]) && PyTuple_GET_SIZE(values[i]) == 2) {
      versioned = py::handle(PyTuple_GET_ITEM(values[i], 0)) >= py::int_(1);
    } else if (values[i] != Py_None || !(is("dl_device") || is("copy") || is("stream"))) {
      return false;
    }
  }
  return versioned;
}

// The usual request is answered here, since a function in Python would take as long again.
PyObject* give_dlpack(PyObject* self, PyObject* const* values, Py_ssize_t positional,
                      PyObject* keywords) {
  return guarded<PyObject*>(nullptr, [&] {
    if (positional == 0 && asks_only_for_version(values, keywords) && is_on_cpu(self) &&
        state_of(self).device_id == 0) {
      return export_dlpack(self, true, py::none(), py::none(), false).release().ptr();
    }
    return PyObject_Vectorcall(py::handle(self).attr(interned("_to_dlpack")).ptr(), values,
                               static_cast<std::size_t>(positional), keywords);
  });
}

template <typename Function>
PyType_Slot type_slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

}  // namespace

const Tensor* find_tensor(py::handle object) {
  if (PyObject_TypeCheck(object.ptr(), base_type) == 0) return nullptr;
  const std::optional<Tensor>& tensor = state_of(object.ptr()).tensor;
  return tensor ? &*tensor : nullptr;
}

const Tensor& tensor_in(py::handle object) {
  const Tensor* tensor = find_tensor(object);
  if (tensor == nullptr) throw py::type_error("expected a hurray.Tensor that has been initialised");
  return *tensor;
}

py::object tensor_object(Tensor&& tensor) {
  const bool is_head = std::holds_alternative<Composite>(tensor.descriptor.layout);
  const py::object type = record_classes()[interned(is_head ? "Composite" : "Tensor")];
  auto object = py::reinterpret_steal<py::object>(
      allocate_object(reinterpret_cast<PyTypeObject*>(type.ptr()), nullptr, nullptr));
  if (!object) throw py::error_already_set();
  state_of(object.ptr()).tensor.emplace(std::move(tensor));
  return object;
}

void bind_tensor_object(py::module_& module) {
  static auto attributes = std::to_array<PyGetSetDef>({
      {"_fields", get_fields, nullptr, nullptr, nullptr},
      {"_layout_tag", get_layout_tag, nullptr, nullptr, nullptr},
      {"_is_on_cpu", get_is_on_cpu, nullptr, nullptr, nullptr},
      {"_device_id", get_device_id, set_device_id, nullptr, nullptr},
      {},
  });
  auto slots = std::to_array<PyType_Slot>({
      type_slot(Py_tp_new, allocate_object),
      type_slot(Py_tp_init, initialise_object),
      type_slot(Py_tp_dealloc, destroy_object),
      type_slot(Py_tp_getset, attributes.data()),
      type_slot(Py_bf_getbuffer, get_buffer),
      type_slot(Py_bf_releasebuffer, release_buffer),
      {},
  });
  PyType_Spec spec{"hurray._core.Tensor", sizeof(TensorObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  PyObject* type = PyType_FromSpec(&spec);  // It outlives the interpreter.
  if (type == nullptr) throw py::error_already_set();
  base_type = reinterpret_cast<PyTypeObject*>(type);
  module.attr("Tensor") = py::handle(type);

  // It is not the base's own, since a composite has none.
  static PyMethodDef dlpack{
      "__dlpack__", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(give_dlpack)),
      METH_FASTCALL | METH_KEYWORDS,
      "__dlpack__($self, /, *, stream=None, max_version=None, dl_device=None, copy=None)\n--\n\n"
      "A DLPack capsule. The data is ready on every `stream`, so that is not used."};
  const auto method = py::reinterpret_steal<py::object>(PyDescr_NewMethod(base_type, &dlpack));
  if (!method) throw py::error_already_set();
  module.attr("dlpack_method") = method;
}

}  // namespace hurray::python
