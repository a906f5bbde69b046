// What the exchanges with NumPy, DLPack and the buffer protocol share.
#pragma once

#include <string>

#include "binding.hpp"
#include "hurray/access/array.hpp"

namespace hurray::python {

/// From a `copy` argument: None, or something true or false.
Copy copy_from(py::handle argument);

/// What keeps a tensor from being a plain array of its values, and what to do. Empty if nothing.
std::string why_not_an_array(const Tensor& tensor);

/// The library's borrow_array() and to_array(), with the package's threads. They release the GIL
/// for an array that is large enough for a copy to take a while.
Tensor borrowed(const Array& array, Copy copy);
Array exported(const Tensor& tensor, ExportOptions options);

/// A DLPack capsule of `source`. `device` is a hurray.Device, or None for the CPU. The package has
/// decided that it is the truth.
py::object export_dlpack(py::handle source, bool versioned, py::handle copy, py::handle device,
                         bool is_copy);

/// The two halves of the buffer protocol, for a tensor's elements.
void export_buffer(py::handle source, Py_buffer& view, int flags);
void release_buffer(PyObject* tensor, Py_buffer* view);

}  // namespace hurray::python
