// Descriptors, and the rules of their parts.
#include <algorithm>

#include "hurray/core/packing.hpp"
#include "records.hpp"

namespace hurray::python {
namespace {

template <auto Member>
py::object field_of(const Descriptor& descriptor) {
  return to_python(descriptor.*Member);
}

// It declares a handle for each of `buffers`.
Descriptor make_descriptor(py::handle type, py::handle shape, py::handle layout, py::handle buffers,
                           std::uint8_t device, std::uint8_t memory_class, py::handle byte_offset,
                           py::handle scheme, py::handle shard, py::handle statistics,
                           py::handle extension_type) {
  Descriptor descriptor;
  assign(descriptor.type, type);
  assign(descriptor.shape, shape);
  assign(descriptor.layout, layout);
  for (const py::handle buffer : buffers) {
    descriptor.buffers.push_back({.byte_size = buffer.cast<const Buffer&>().size(),
                                  .device = Device{device},
                                  .memory_class = MemoryClass{memory_class}});
  }
  assign(descriptor.byte_offset, byte_offset);
  if (!scheme.is_none()) {
    descriptor.quantization = QuantizationSection{from_python<Quantization>(scheme)};
  }
  assign(descriptor.shard, shard);
  assign(descriptor.statistics, statistics);
  assign(descriptor.extension_type, extension_type);
  return descriptor;
}

// That of buffer 0, or for a head, the CPU's.
template <auto Member>
int placement_of(const Descriptor& descriptor) {
  return tag_byte((descriptor.buffers.empty() ? BufferHandle{} : descriptor.buffers[0]).*Member);
}

py::object scheme_in(const Descriptor& descriptor) {
  return descriptor.scheme() != nullptr ? to_python(*descriptor.scheme()) : py::none();
}

std::uint64_t total_size(const Descriptor& descriptor) {
  Checked size = 0;
  for (const BufferHandle& handle : descriptor.buffers) size = size + handle.byte_size;
  return unwrap(size.get("the size"));
}

bool is_producer_synced(const Descriptor& descriptor) {
  return std::ranges::all_of(descriptor.buffers, [](const BufferHandle& handle) {
    return handle.sync_mode == SyncMode::ProducerSynced;
  });
}

// The trip through the library checks each field's range, and turns lists into tuples.
template <typename T>
py::object normalised(py::handle record) {
  return to_python(from_python<T>(record));
}

void bind_vocabulary(py::module_& module) {
  module.attr("MIN_ALIGNMENT") = kMinAlignment;
  module.attr("DYNAMIC") = kDynamic;
  module.def("tag_kind", [](py::handle tag) {
    const auto byte = integer_from<std::uint8_t>(tag);
    return is_invalid(byte) ? "invalid" : is_private(byte) ? "private" : "public";
  });
  module.def("packed_size", [](py::handle count, std::uint32_t width) {
    return unwrap(packed_size(integer_from<std::uint64_t>(count), width).size("the size"));
  });
}

void bind_layout_rules(py::module_& module) {
  module.def("is_dense",
             [](std::uint8_t tag) { return addressing(LayoutTag{tag}) == Addressing::Dense; });
  module.def("is_virtual",
             [](std::uint8_t tag) { return addressing(LayoutTag{tag}) == Addressing::Virtual; });
  module.def("layout_buffer_count", [](py::handle layout, std::size_t rank) {
    return layout_buffer_count(from_python<Layout>(layout), rank);
  });
  module.def("normal_layout", normalised<Layout>);
  module.def("validate_layout", [](py::handle layout, py::handle shape) {
    unwrap(validate_layout(from_python<Layout>(layout), from_python<Shape>(shape)));
  });
}

void bind_section_rules(py::module_& module) {
  module.def("validate_quantization", [](py::handle scheme, py::handle type, py::handle shape) {
    const auto extents = from_python<Shape>(shape);
    unwrap(validate_quantization(from_python<Quantization>(scheme),
                                 {from_python<ElementType>(type), extents, 1, 3}));
  });
  module.def("encode_quantization", [](py::handle scheme) {
    return to_python(QuantizationSection{from_python<Quantization>(scheme)}.payload());
  });
  module.def("decode_quantization", [](const Buffer& input) {
    WireReader in(input.bytes(), {ErrorKind::InvalidQuantization, {}});
    Quantization scheme;
    unwrap(read_quantization(in, scheme));
    return to_python(scheme);
  });
  module.def("normal_statistics", normalised<Statistics>);
  module.def("computed_mask",
             [](py::handle section) { return from_python<Statistics>(section).computed_mask; });
  module.def("validate_extension_type",
             [](py::handle type) { unwrap(from_python<ExtensionType>(type).validate()); });
}

}  // namespace

void bind_descriptor(py::module_& module) {
  py::class_<DescriptorOptions>(module, "Options", py::module_local())
      .def(py::init([](bool permissive, py::handle private_layouts) {
        return DescriptorOptions{permissive ? Mode::Permissive : Mode::Strict,
                                 from_python<std::vector<std::uint64_t>>(private_layouts)};
      }));

  using py::arg;
  py::class_<Descriptor>(module, "Descriptor", py::module_local())
      .def(py::init(&make_descriptor), arg("type"), arg("shape"), arg("layout"), arg("buffers"),
           arg("device") = 0, arg("memory_class") = 0, arg("byte_offset") = 0,
           arg("scheme") = py::none(), arg("shard") = py::none(), arg("statistics") = py::none(),
           arg("extension_type") = py::none())
      .def_static("decode",
                  [](const Buffer& input, const DescriptorOptions& options) {
                    return unwrap(decode_descriptor(input.bytes(), options));
                  })
      .def("encode",
           [](const Descriptor& self, const DescriptorOptions& options) {
             return to_python(unwrap(encode(self, options)));
           })
      .def("equals", [](const Descriptor& self, const Descriptor& other) { return self == other; })
      .def_property_readonly("encoded_size", &encoded_size)
      .def_property_readonly("type_tag", [](const Descriptor& self) { return tag_byte(self.type); })
      .def_property_readonly("layout_tag",
                             [](const Descriptor& self) { return tag_byte(tag_of(self.layout)); })
      .def_property_readonly(
          "nnz", [](const Descriptor& self) { return to_python(layout_nnz(self.layout)); })
      .def_property_readonly("byte_size", total_size)
      .def_property_readonly("device", placement_of<&BufferHandle::device>)
      .def_property_readonly("memory_class", placement_of<&BufferHandle::memory_class>)
      .def_property_readonly("is_producer_synced", is_producer_synced)
      .def_property_readonly("buffer_count",
                             [](const Descriptor& self) { return self.buffers.size(); })
      .def_property_readonly("shape", field_of<&Descriptor::shape>)
      .def_property_readonly("layout", field_of<&Descriptor::layout>)
      .def_property_readonly("byte_offset", field_of<&Descriptor::byte_offset>)
      .def_property_readonly("buffers", field_of<&Descriptor::buffers>)
      .def_property_readonly("is_quantized",
                             [](const Descriptor& self) { return self.quantization.has_value(); })
      .def_property_readonly("scheme", scheme_in)
      .def_property_readonly("shard", field_of<&Descriptor::shard>)
      .def_property_readonly("statistics", field_of<&Descriptor::statistics>)
      .def_property_readonly("extension_type", field_of<&Descriptor::extension_type>)
      .def_property_readonly("member_role", field_of<&Descriptor::member_role>)
      .def_property_readonly("version", [](const Descriptor& self) {
        return py::make_tuple(kVersionMajor, self.version_minor);
      });

  bind_vocabulary(module);
  bind_layout_rules(module);
  bind_section_rules(module);
}

}  // namespace hurray::python
