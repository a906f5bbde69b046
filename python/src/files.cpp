// Files. The Python classes above these keep two threads from using one writer at once.
#include <algorithm>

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
                         const DescriptorOptions& descriptor, bool digests) {
  FileOptions options{.descriptor = descriptor, .digests = digests, .write_behind = true};
  assign(options.alignment, alignment);
  assign(options.tensor_count, tensor_count);
  for (const py::handle entry : kv) {
    const std::size_t tag = tag_byte(from_python<KvTag>(entry.attr("type")));
    const py::object value = entry.attr("value");
    options.kv.push_back({from_python<std::string>(entry.attr("key")),
                          py::isinstance<py::list>(value)
                              ? KvValue(tagged_value<KvArray>(tag, value))
                              : tagged_value<KvValue>(tag, value)});
  }
  return options;
}

// The `type` of an array is that of its elements.
py::list kv_records(const KvList& kv) {
  py::list result;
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
    RecordWriter put("KvEntry");
    put("key", entry.key);
    put("type", array != nullptr ? element_tag(*array) : value_tag(entry.value));
    put.set("value", std::visit(any, entry.value));
    result.append(put.record());
  }
  return result;
}

// A composite remembers its names, so that it can be saved again under them.
py::object file_item(NamedTensor& named) {
  const bool is_head = std::holds_alternative<Composite>(named.tensor.descriptor.layout);
  py::object item = tensor_object(std::move(named.tensor));
  if (is_head) {
    item.attr("_names_in_file") = py::make_tuple(named.name) + to_python(named.member_names);
  }
  return item;
}

void bind_file_reader(py::module_& module) {
  py::class_<FileReader>(module, "FileReader", py::module_local())
      .def_static("open",
                  [](const std::string& path, const DescriptorOptions& options, py::handle access) {
                    const ReadOptions reading{.descriptor = options,
                                              .access = from_python<FileAccess>(access, "access")};
                    return file_work([&] { return FileReader::open(path, reading); });
                  })
      .def_static(
          "over",
          [](const RandomAccess& file, const DescriptorOptions& options) {
            return file_work([&] { return FileReader::open(file, {.descriptor = options}); });
          })
      .def(
          "names",
          [](const FileReader& self) { return to_python(file_work([&] { return self.names(); })); })
      .def("find",
           [](const FileReader& self, std::string_view name) { return to_python(self.find(name)); })
      .def("read",
           [](const FileReader& self, std::size_t position) {
             NamedTensor named = file_work([&] { return self.read_named(position); });
             return file_item(named);
           })
      .def("read_part",
           [](const FileReader& self, std::size_t position, std::size_t buffer,
              std::uint64_t offset, std::uint64_t size) {
             return file_work([&] { return self.read_part(position, buffer, offset, size); });
           })
      .def("read_all",
           [](const FileReader& self) {
             py::dict tensors;
             for (NamedTensor& named : file_work([&] { return self.read_all(); })) {
               tensors[py::str(named.name)] = file_item(named);
             }
             return tensors;
           })
      .def("descriptor",
           [](const FileReader& self, std::size_t position) {
             return file_work([&] { return self.descriptor(position); });
           })
      .def("kv",
           [](const FileReader& self) { return kv_records(file_work([&] { return self.kv(); })); });
}

Descriptor begin_tensor(FileWriter& writer, std::string_view name, py::handle type,
                        py::handle shape, py::handle scheme) {
  DescriptorBuilder builder(from_python<ElementType>(type), from_python<Shape>(shape));
  if (!scheme.is_none()) builder.quantization(from_python<Quantization>(scheme));
  Descriptor descriptor = unwrap(builder.build());
  file_work([&] { return writer.begin(name, descriptor); });
  return descriptor;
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
      .def("begin", begin_tensor)
      .def("append",
           [](FileWriter& self, const Buffer& piece) {
             file_work([&] { return self.append(piece.bytes()); });
           })
      .def("finish", [](FileWriter& self) { file_work([&] { return self.finish(); }); });
}

// As from a file on disk, each tensor gets memory of its own, which `data` cannot change.
RandomAccess copying_input(const Buffer& data) {
  return {data.size(), [data](std::uint64_t offset, MutableByteSpan target) -> Status {
            for (std::size_t at = 0; at < target.size(); at += kPieceSize) {
              const std::size_t size = std::min(kPieceSize, target.size() - at);
              HURRAY_TRY(poll_stop(size / 64));
              HURRAY_ASSIGN(const Buffer piece, data.slice(offset + at, size));
              std::ranges::copy(piece.bytes(), &target[at]);
            }
            return {};
          }};
}

void bind_input(py::module_& module) {
  py::class_<RandomAccess>(module, "Input", py::module_local())
      .def(py::init(&copying_input))
      .def_static(
          "open",
          [](const std::string& path) { return file_work([&] { return open_input(path); }); })
      .def("read",
           [](const RandomAccess& self) {
             return file_work([&] { return self.read(0, self.size()); });
           })
      .def("format", [](const RandomAccess& self, const std::string& path) {
        const Format format = file_work([&] { return detect_format(self, path); });
        return py::make_tuple(name(format), describe(format));
      });
}

void bind_atomic_file(py::module_& module) {
  py::class_<AtomicFile>(module, "AtomicFile", py::module_local())
      .def_static("create",
                  [](const std::string& path, bool replace_link) {
                    const Links links = replace_link ? Links::Replace : Links::Follow;
                    return file_work([&] { return AtomicFile::create(path, links); });
                  })
      .def("fd", &AtomicFile::fd)
      .def("sync", [](AtomicFile& self) { file_work([&] { return self.sync(); }); })
      .def("commit", [](AtomicFile& self) { file_work([&] { return self.commit(); }); });
}

}  // namespace

void bind_files(py::module_& module) {
  bind_input(module);
  bind_atomic_file(module);
  bind_file_reader(module);
  bind_file_writer(module);
  module.def("detect_format", [](const Buffer& input) {
    const Format format = detect_format(input.bytes());
    return py::make_tuple(name(format), describe(format));
  });
}

}  // namespace hurray::python
