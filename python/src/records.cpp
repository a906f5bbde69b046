#include "records.hpp"

#include <unordered_map>

namespace hurray::python {

py::handle interned(const char* literal) {
  static auto& strings = *new std::unordered_map<const char*, PyObject*>;  // Guarded by the GIL.
  PyObject*& string = strings[literal];
  if (string == nullptr) string = PyUnicode_InternFromString(literal);
  if (string == nullptr) throw py::error_already_set();
  return string;
}

py::dict record_classes() {
  static const py::handle classes = py::dict().release();  // It outlives the interpreter.
  return py::reinterpret_borrow<py::dict>(classes);
}

RecordWriter::RecordWriter(py::handle name, const char* fallback) {
  const py::dict classes = record_classes();
  const py::object type = classes.contains(name) ? classes[name] : classes[fallback];
  record_ = type.attr(interned("__new__"))(type);
  attributes_ = record_.attr(interned("__dict__"));
}

// Through the dictionary, since the classes are frozen.
void RecordWriter::set(const char* name, const py::object& value) {
  attributes_[interned(name)] = value;
}

void bind_records(py::module_& module) {
  record_classes()["Record"] = py::module_::import("types").attr("SimpleNamespace");
  module.attr("RECORDS") = record_classes();
}

}  // namespace hurray::python
