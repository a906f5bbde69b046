// Files. The Python classes above these keep two threads from using one writer at once.
#include "hurray/descriptor/builder.hpp"
#include "hurray/io/atomic_file.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/input.hpp"
#include "hurray/io/stream.hpp"
#include "records.hpp"
#include "transfer.hpp"

namespace hurray::python {
namespace {

template <typename Work>
auto file_work(Work work) {
  return unwrap(without_gil(work), Doing::File);
}

// KvValue and KvArray list their alternatives in the order of the tags, which start at 1.
template <typename Variant, std::size_t Position = 0>
Variant tagged_value(std::size_t tag, py::handle value) {
  if constexpr (Position < std::variant_size_v<KvArray>) {
    if (tag != Position + 1) return tagged_value<Variant, Position + 1>(tag, value);
    return Variant(std::in_place_index<Position>,
                   from_python<std::variant_alternative_t<Position, Variant>>(value));
  } else {
    throw std::logic_error("a metadata record has a tag that no type has");
  }
}

FileOptions file_options(py::handle kv, py::handle alignment, py::handle tensor_count,
                         const DescriptorOptions& descriptor) {
  FileOptions options{.descriptor = descriptor};
  assign(options.alignment, alignment);
  assign(options.tensor_count, tensor_count);
  for (const py::handle item : kv) {
    const auto entry = py::reinterpret_borrow<py::tuple>(item);
    const auto tag = from_python<std::size_t>(entry[1]);
    options.kv.push_back(
        {from_python<std::string>(entry[0]), py::isinstance<py::list>(entry[2])
                                                 ? KvValue(tagged_value<KvArray>(tag, entry[2]))
                                                 : tagged_value<KvValue>(tag, entry[2])});
  }
  return options;
}

// Each key's tag, or that of its elements, and its value.
py::dict kv_dict(const KvList& kv) {
  py::dict result;
  const auto list = [](const auto& items) -> py::object { return py::list(to_python(items)); };
  const auto any = [&]<typename T>(const T& value) -> py::object {
    if constexpr (std::is_same_v<T, KvArray>) {
      return std::visit(list, value);
    } else {
      return to_python(value);
    }
  };
  for (const KvEntry& entry : kv) {
    const auto* array = std::get_if<KvArray>(&entry.value);
    const KvTag tag = array != nullptr ? element_tag(*array) : value_tag(entry.value);
    result[py::str(entry.key)] = py::make_tuple(to_python(tag), std::visit(any, entry.value));
  }
  return result;
}

ReadOptions file_read_options(const DescriptorOptions& descriptor, int access) {
  return {.descriptor = descriptor, .access = static_cast<FileAccess>(access)};
}

py::tuple named_tuple(NamedTensor named) {
  return py::make_tuple(named.name, std::move(named.tensor),
                        to_python(std::move(named.member_names)));
}

void bind_file_reader(py::module_& module) {
  py::class_<FileReader>(module, "FileReader", py::module_local())
      .def_static("open",
                  [](const std::string& path, const DescriptorOptions& options, int access) {
                    return file_work(
                        [&] { return FileReader::open(path, file_read_options(options, access)); });
                  })
      .def_static(
          "over",
          [](const Buffer& file, const DescriptorOptions& options) {
            return file_work([&] { return FileReader::open(file, file_read_options(options, 0)); });
          })
      .def(
          "names",
          [](const FileReader& self) { return to_python(file_work([&] { return self.names(); })); })
      .def("find",
           [](const FileReader& self, std::string_view name) { return to_python(self.find(name)); })
      .def("read",
           [](const FileReader& self, std::size_t position) {
             return named_tuple(file_work([&] { return self.read_named(position); }));
           })
      .def("read_all",
           [](const FileReader& self) {
             py::list tensors;
             for (NamedTensor& named : file_work([&] { return self.read_all(); })) {
               tensors.append(named_tuple(std::move(named)));
             }
             return tensors;
           })
      .def("descriptor",
           [](const FileReader& self, std::size_t position) {
             return file_work([&] { return self.descriptor(position); });
           })
      .def("kv",
           [](const FileReader& self) { return kv_dict(file_work([&] { return self.kv(); })); });
}

void bind_file_writer(py::module_& module) {
  py::class_<FileOptions>(module, "FileOptions", py::module_local()).def(py::init(&file_options));

  py::class_<FileWriter>(module, "FileWriter", py::module_local())
      .def_static("create",
                  [](const std::string& path, const FileOptions& options) {
                    return file_work([&] { return FileWriter::create(path, options); });
                  })
      .def_static("over",
                  [](py::object write, const FileOptions& options) {
                    return unwrap(FileWriter::open(python_sink(std::move(write)), options),
                                  Doing::File);
                  })
      .def("write",
           [](FileWriter& self, std::string_view name, const Tensor& tensor,
              py::handle member_names) {
             const auto members = from_python<std::vector<std::string>>(member_names);
             file_work([&] { return self.write(name, tensor, members); });
           })
      .def("begin",
           [](FileWriter& self, std::string_view name, std::uint8_t type, py::handle shape) {
             const Descriptor descriptor =
                 unwrap(DescriptorBuilder(ElementType{type}, from_python<Shape>(shape)).build());
             file_work([&] { return self.begin(name, descriptor); });
           })
      .def("append",
           [](FileWriter& self, const Buffer& piece) {
             file_work([&] { return self.append(piece.bytes()); });
           })
      .def("finish", [](FileWriter& self) { file_work([&] { return self.finish(); }); });
}

}  // namespace

void bind_files(py::module_& module) {
  bind_file_reader(module);
  bind_file_writer(module);
  module.def("replace_with_empty",
             [](const std::string& path) { file_work([&] { return save_bytes(path, {}); }); });
  module.def("load_input",
             [](const std::string& path) { return file_work([&] { return load_input(path); }); });
  module.def("detect_format", [](const Buffer& input) {
    const Format format = detect_format(input.bytes());
    return py::make_tuple(name(format), describe(format));
  });
}

}  // namespace hurray::python
