// Python callables as the library's sources and sinks. Python's own I/O then does the waiting, so
// Ctrl-C and a socket's timeout work, and the exception comes out through the library.
#pragma once

#include "binding.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray::python {

/// `read_into(view)` gives the number of bytes that it filled. It must not keep the view.
ByteSource python_source(py::object read_into);

/// `write(views)` writes all of a list of views. It must not keep them.
ByteSink python_sink(py::object write);

}  // namespace hurray::python
