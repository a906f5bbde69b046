// hurray._core.Buffer: memory, in and out by the buffer protocol.
#include "binding.hpp"

namespace hurray::python {
namespace {

// The view keeps its exporter alive, and stops a bytearray or an mmap from changing size.
Buffer borrow_exported(const py::object& exporter) {
  const py::memoryview view(exporter);
  const Py_buffer* exported = PyMemoryView_GET_BUFFER(view.ptr());
  if (PyBuffer_IsContiguous(exported, 'C') == 0) throw py::buffer_error("it is not contiguous");
  const MutableByteSpan bytes(static_cast<std::uint8_t*>(exported->buf),
                              static_cast<std::size_t>(exported->len));
  return exported->readonly != 0 ? Buffer::borrow(bytes, keep_alive(view))
                                 : Buffer::borrow_writable(bytes, keep_alive(view));
}

Buffer on_host(const Buffer& buffer) {
  if (!buffer.is_host()) throw py::buffer_error("the buffer is in a device's memory");
  return buffer;
}

}  // namespace

void bind_buffer(py::module_& module) {
  py::class_<Buffer>(module, "Buffer", py::buffer_protocol(), py::module_local())
      .def_static("zeros", [](std::uint64_t size) { return unwrap(Buffer::allocate(size)); })
      .def_static("borrow", borrow_exported)
      .def("copy",
           [](const Buffer& self) {
             const ByteSpan bytes = on_host(self).bytes();
             // A small copy takes less time than getting the GIL back can.
             if (bytes.size() < 65536) return unwrap(Buffer::copy_of(bytes));
             return unwrap(without_gil([&] { return Buffer::copy_of(bytes); }));
           })
      .def_property_readonly(
          "address",
          [](const Buffer& self) { return reinterpret_cast<std::uintptr_t>(self.address()); })
      .def_property_readonly("size", &Buffer::size)
      .def_property_readonly("is_host", &Buffer::is_host)
      .def_property_readonly("is_writable", &Buffer::is_writable)
      .def_buffer([](const Buffer& self) {
        alignas(kMinAlignment) static std::uint8_t nothing = 0;
        const ByteSpan bytes = on_host(self).bytes();
        auto* data = bytes.empty() ? &nothing : const_cast<std::uint8_t*>(bytes.data());
        return py::buffer_info(data, static_cast<py::ssize_t>(bytes.size()), !self.is_writable());
      });
}

}  // namespace hurray::python
