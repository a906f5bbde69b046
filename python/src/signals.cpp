// Ctrl-C, and any other signal that has a handler in Python, during the library's long calls.
#include "binding.hpp"

namespace hurray::python {
namespace {

constexpr std::chrono::milliseconds kSignalInterval(100);

// Python runs handlers on this thread alone, so no other need take the GIL to look.
unsigned long& main_thread() {
  static unsigned long id = 0;
  return id;
}

}  // namespace

SignalWatch::SignalWatch() {
  if (PyThread_get_thread_ident() != main_thread()) return;
  scope_.emplace([this] { return run_handlers(); }, kSignalInterval);
}

bool SignalWatch::run_handlers() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) raised_.emplace();
  return raised_.has_value();
}

void SignalWatch::rethrow() const {
  if (raised_) throw py::error_already_set(*raised_);
}

void bind_signals() {
  const py::object main = py::module_::import("threading").attr("main_thread")();
  main_thread() = main.attr("ident").cast<unsigned long>();
  const py::cpp_function adopt([] { main_thread() = PyThread_get_thread_ident(); });
  py::module_::import("os").attr("register_at_fork")(py::arg("after_in_child") = adopt);
}

}  // namespace hurray::python
