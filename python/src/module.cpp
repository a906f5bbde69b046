// hurray._core: the reference library as Python sees it. _core.pyi describes each name.
#include <chrono>
#include <thread>

#include "binding.hpp"
#include "hurray/core/version.hpp"

namespace hurray::python {

// Inlined into a destructor, it would lose the clean-up that stops the unwinding.
PYBIND11_NOINLINE void await_gil(FunctionRef<void()> wait) {
  bool returned = false;
  const auto sleep_if_unwound = [](const bool* done) {
    while (!*done) std::this_thread::sleep_for(std::chrono::hours(1));
  };
  const std::unique_ptr<bool, decltype(sleep_if_unwound)> guard(&returned);
  wait();
  *guard = true;
}

void release_object(void* object) {
  if (Py_IsInitialized() == 0) return;
  PyGILState_STATE state{};
  await_gil([&] { state = PyGILState_Ensure(); });
  {
    const py::error_scope pending;  // The object's finalizer must not see or clear it.
    Py_DECREF(static_cast<PyObject*>(object));
  }
  PyGILState_Release(state);
}

std::uint32_t& thread_count() {
  static std::uint32_t count = 1;
  return count;
}

Buffer::Owner keep_alive(py::object object) {
  return std::shared_ptr<void>(object.release().ptr(), release_object);
}

}  // namespace hurray::python

PYBIND11_MODULE(_core, module) {
  using namespace hurray::python;
  py::register_local_exception_translator(translate);
  module.attr("VERSION") = hurray::kVersion;
  bind_signals();
  bind_names(module);
  bind_records(module);
  bind_buffer(module);
  bind_descriptor(module);
  bind_tensor_object(module);
  bind_tensor(module);
  bind_arrays(module);
  bind_files(module);
  bind_boxes(module);
  bind_streams(module);
  bind_dlpack(module);
  bind_native(module);
  bind_allocator(module);
  bind_devices(module);
  bind_net(module);
}
