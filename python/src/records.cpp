#include "records.hpp"

namespace hurray::python {

py::dict record_classes() {
  static const py::handle classes = py::dict().release();  // It outlives the interpreter.
  return py::reinterpret_borrow<py::dict>(classes);
}

RecordWriter::RecordWriter(const py::str& name, const char* fallback) {
  const py::dict classes = record_classes();
  const py::object type = classes.contains(name) ? classes[name] : classes[fallback];
  record_ = type.attr("__new__")(type);
  attributes_ = record_.attr("__dict__");
}

// Through the dictionary, since the classes are frozen.
void RecordWriter::set(const char* name, const py::object& value) { attributes_[name] = value; }

void bind_records(py::module_& module) {
  record_classes()["Record"] = py::module_::import("types").attr("SimpleNamespace");
  module.attr("RECORDS") = record_classes();
}

}  // namespace hurray::python
