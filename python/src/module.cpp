// hurray._core: the reference library as Python sees it. _core.pyi describes each name.
#include <new>

#include "binding.hpp"
#include "hurray/core/version.hpp"

namespace hurray::python {
namespace {

// A path in a message need not be UTF-8.
py::object message_text(const std::string& text) {
  return py::bytes(text).attr("decode")("utf-8", "backslashreplace");
}

void set_exception(const py::object& exception) {
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
}

void translate(std::exception_ptr thrown) {
  const auto errors = [](const char* name) {
    return py::module_::import("hurray._errors").attr(name);
  };
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Failure& failure) {
    const Error& error = failure.error;
    const py::object offset = error.offset() ? py::cast(*error.offset()) : py::none();
    set_exception(errors("translate")(name(error.kind()), message_text(error.to_string()),
                                      error.clause().id, offset, static_cast<int>(failure.doing)));
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    set_exception(errors("InternalError")(message_text(error.what())));
  }
}

}  // namespace

void release_object(void* object) {
  if (Py_IsInitialized() == 0) return;
  const PyGILState_STATE state = PyGILState_Ensure();
  {
    const py::error_scope pending;  // The object's finalizer must not see or clear it.
    Py_DECREF(static_cast<PyObject*>(object));
  }
  PyGILState_Release(state);
}

Buffer::Owner keep_alive(py::object object) {
  return std::shared_ptr<void>(object.release().ptr(), release_object);
}

}  // namespace hurray::python

PYBIND11_MODULE(_core, module) {
  using namespace hurray::python;
  py::register_local_exception_translator(translate);
  module.attr("VERSION") = hurray::kVersion;
  bind_buffer(module);
  bind_descriptor(module);
  bind_tensor(module);
  bind_files(module);
  bind_streams(module);
  bind_dlpack(module);
  bind_native(module);
  bind_allocator(module);
  bind_devices(module);
  bind_net(module);
}
