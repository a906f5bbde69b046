// Streams. The Python classes above these keep two threads from using one at once.
#include <algorithm>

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
    auto* function = static_cast<PyObject*>(const_cast<void*>(callable.get()));
    py::object result;
    await_gil([&] {
      result = py::reinterpret_steal<py::object>(PyObject_CallOneArg(function, argument.ptr()));
    });
    if (!result) throw py::error_already_set();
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
        target = target.first(std::min(target.size(), kPieceSize));
        std::optional<py::gil_scoped_acquire> gil;
        await_gil([&] { gil.emplace(); });
        py::list views;
        views.append(py::memoryview::from_memory(target.data(), std::ssize(target), false));
        return from_python<std::size_t>(call_with_views(callable, views, views[0]));
      };
}

ByteSink python_sink(py::object write) {
  return [callable = keep_alive(std::move(write))](std::span<const ByteSpan> parts) -> Status {
    std::optional<py::gil_scoped_acquire> gil;
    await_gil([&] { gil.emplace(); });
    py::list views;
    std::size_t room = kPieceSize;
    for (ByteSpan part : parts) {
      while (!part.empty()) {
        const std::size_t size = std::min(part.size(), room);
        views.append(py::memoryview::from_memory(part.data(), static_cast<py::ssize_t>(size)));
        part = part.subspan(size);
        room -= size;
        if (room > 0) continue;
        call_with_views(callable, views, views);
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        views = py::list();
        room = kPieceSize;
      }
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
                  [](py::object read_into, const ReadOptions& options) {
                    return StreamReader(python_source(std::move(read_into)), options);
                  })
      .def_static("open",
                  [](const std::string& path, const ReadOptions& options) {
                    auto source = without_gil([&] { return path_source(path); });
                    return StreamReader(unwrap(std::move(source), Doing::File), options);
                  })
      .def_static("over",
                  [](const RandomAccess& input, const ReadOptions& options) {
                    return StreamReader(input.source(), options);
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
