// hurray._core.Boxes: parts of a tensor that is in memory or in a file.
#include <variant>

#include "hurray/access/file_view.hpp"
#include "hurray/descriptor/builder.hpp"
#include "records.hpp"

namespace hurray::python {
namespace {

struct Boxes {
  // A new row-major tensor.
  Result<Tensor> read(const Box& box, const Shape& shape, ElementType type,
                      const ViewOptions& options) const {
    HURRAY_ASSIGN(Descriptor descriptor, DescriptorBuilder(type, shape).build());
    const std::uint64_t size = descriptor.buffers[0].byte_size;
    HURRAY_EXPECT(size <= options.memory_limit, LimitExceeded, "the size of the part",
                  cat("at most ", options.memory_limit), size);
    HURRAY_ASSIGN(Buffer data, Buffer::allocate_uninitialized(size));
    const auto fill = [&](const auto& view) {
      return read_box(data.writable_bytes(), view, box, type, options);
    };
    HURRAY_TRY(std::visit(fill, source));
    return Tensor{std::move(descriptor), {std::move(data)}};
  }

  std::variant<View, FileView> source;
};

// `ranges` has a range object for each dimension. A file's errors have their own kinds, and the
// others are the same as in memory.
Tensor read_ranges(const Boxes& self, py::handle ranges, py::handle dtype) {
  Box box;
  Shape shape;
  for (const py::handle range : ranges) {
    shape.push_back(py::len(range));
    box.push_back({.count = shape.back()});
    if (shape.back() > 0) assign(box.back().start, range.attr(interned("start")));
    if (shape.back() > 1) assign(box.back().step, range.attr(interned("step")));
  }
  const auto type = from_python<ElementType>(dtype);
  const ViewOptions options{.threads = thread_count()};
  return unwrap(without_gil([&] { return self.read(box, shape, type, options); }));
}

}  // namespace

void bind_boxes(py::module_& module) {
  py::class_<Boxes>(module, "Boxes", py::module_local())
      .def_static("of",
                  [](const Tensor& tensor, const ViewOptions& options) {
                    return Boxes{unwrap(without_gil([&] { return View::open(tensor, options); }))};
                  })
      .def_static("in_file",
                  [](const FileReader& file, std::string_view name, const ViewOptions& options) {
                    const auto open = [&] { return FileView::open(file, name, options); };
                    return Boxes{unwrap(without_gil(open))};
                  })
      .def("read", read_ranges);
}

}  // namespace hurray::python
