// Streams. The Python classes above these keep two threads from using one at once.
#include "hurray/io/stream.hpp"
#include "records.hpp"
#include "transfer.hpp"

namespace hurray::python {
namespace {

// A traceback can keep a view after the call, so each is released before its memory goes.
py::object call_with_views(const Buffer::Owner& callable, const py::list& views,
                           py::handle argument) {
  const auto release = [&] {
    for (const py::handle view : views) view.attr("release")();
  };
  try {
    py::object result =
        py::handle(static_cast<PyObject*>(const_cast<void*>(callable.get())))(argument);
    release();
    return result;
  } catch (const py::error_already_set&) {
    release();
    throw;
  }
}

ReadOptions stream_options(const DescriptorOptions& descriptor, py::handle descriptor_size,
                           py::handle buffer_size) {
  ReadOptions options{.descriptor = descriptor};
  if (!descriptor_size.is_none()) assign(options.limits.descriptor_size, descriptor_size);
  if (!buffer_size.is_none()) assign(options.limits.stream_buffer_size, buffer_size);
  return options;
}

}  // namespace

ByteSource python_source(py::object read_into) {
  return
      [callable = keep_alive(std::move(read_into))](MutableByteSpan target) -> Result<std::size_t> {
        const py::gil_scoped_acquire gil;
        py::list views;
        views.append(py::memoryview::from_memory(target.data(), std::ssize(target), false));
        return from_python<std::size_t>(call_with_views(callable, views, views[0]));
      };
}

ByteSink python_sink(py::object write) {
  return [callable = keep_alive(std::move(write))](std::span<const ByteSpan> parts) -> Status {
    const py::gil_scoped_acquire gil;
    py::list views;
    for (const ByteSpan part : parts) {
      views.append(py::memoryview::from_memory(part.data(), std::ssize(part)));
    }
    call_with_views(callable, views, views);
    return {};
  };
}

void bind_streams(py::module_& module) {
  py::class_<ReadOptions>(module, "StreamOptions", py::module_local())
      .def(py::init(&stream_options));

  py::class_<StreamReader>(module, "StreamReader", py::module_local())
      .def_static("reading",
                  [](py::object read_into, ReadOptions options, bool read_ahead) {
                    if (!read_ahead) options.read_ahead = 0;
                    return StreamReader(python_source(std::move(read_into)), options);
                  })
      .def_static("copying",
                  [](const Buffer& stream, const ReadOptions& options) {
                    auto source = [stream, read = memory_source(stream.bytes())](
                                      MutableByteSpan target) { return read(target); };
                    return StreamReader(ByteSource(std::move(source)), options);
                  })
      .def("next", [](StreamReader& self) {
        return to_python(unwrap(without_gil([&] { return self.next(); }), Doing::Stream));
      });

  py::class_<StreamWriter>(module, "StreamWriter", py::module_local())
      .def(py::init([](py::object write, const DescriptorOptions& options) {
        return StreamWriter(python_sink(std::move(write)), options);
      }))
      .def("write", [](StreamWriter& self, const Tensor& tensor) {
        unwrap(without_gil([&] { return self.write(tensor); }), Doing::Stream);
      });
}

}  // namespace hurray::python
