// Tensors, and the library's work on them. hurray.Tensor derives from the class bound here, so its
// accessors are free functions that add no names to it.
#include <algorithm>
#include <cstring>

#include "hurray/descriptor/builder.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/slice.hpp"
#include "hurray/tensor/statistics.hpp"
#include "records.hpp"

namespace hurray::python {
namespace {

// The buffer protocol's name for a type, if it has one.
const char* struct_format(ElementType type) {
  using enum ElementType;
  constexpr bool kLongHas64Bits = sizeof(long) == 8;
  constexpr std::pair<ElementType, const char*> kFormats[] = {{Float16, "e"},
                                                              {Float32, "f"},
                                                              {Float64, "d"},
                                                              {Int8, "b"},
                                                              {UInt8, "B"},
                                                              {Int16, "h"},
                                                              {UInt16, "H"},
                                                              {Int32, "i"},
                                                              {UInt32, "I"},
                                                              {Int64, kLongHas64Bits ? "l" : "q"},
                                                              {UInt64, kLongHas64Bits ? "L" : "Q"},
                                                              {Complex64, "Zf"},
                                                              {Complex128, "Zd"}};
  for (const auto& [candidate, format] : kFormats) {
    if (candidate == type) return format;
  }
  return nullptr;
}

// Only a tensor of no elements can have strides that overflow here, and nothing follows them.
py::ssize_t in_bytes(std::int64_t stride, py::ssize_t item_size) {
  py::ssize_t bytes = 0;
  return __builtin_mul_overflow(stride, item_size, &bytes) ? 0 : bytes;
}

py::buffer_info export_elements(const Tensor& tensor) {
  const Descriptor& descriptor = tensor.descriptor;
  const char* format = struct_format(descriptor.type);
  if (format == nullptr) throw py::buffer_error(cat("no format for ", name(descriptor.type)));
  if (descriptor.quantization) throw py::buffer_error("the tensor is quantized");
  const StridedView view = strided_view(tensor);
  if (!tensor.buffers[0].is_host() || descriptor.buffers[0].device != Device::Cpu) {
    throw py::buffer_error("the tensor is not on the CPU");
  }
  const py::ssize_t item_size = find_info(descriptor.type)->bits / 8;
  const auto bytes = (volume(descriptor.shape) * item_size).get("the size");
  if (!bytes || !std::in_range<py::ssize_t>(*bytes)) throw py::buffer_error("too many elements");
  std::vector<py::ssize_t> strides;
  for (const std::int64_t stride : view.strides) strides.push_back(in_bytes(stride, item_size));
  const std::vector<py::ssize_t> shape(descriptor.shape.begin(), descriptor.shape.end());
  return {view.first,
          item_size,
          format,
          static_cast<py::ssize_t>(shape.size()),
          shape,
          strides,
          !tensor.buffers[0].is_writable()};
}

Result<Tensor> allocate_like(const Shape& shape, ElementType type) {
  HURRAY_ASSIGN(Descriptor descriptor, DescriptorBuilder(type, shape).build());
  return allocate_tensor(std::move(descriptor));
}

// NumPy and DLPack give a whole byte to an element that Hurray packs (ruling python-bool).
Result<Tensor> unpack(const Tensor& tensor, const ViewOptions& options) {
  HURRAY_ASSIGN(const Tensor packed, relayout(tensor, RowMajor{}, options));
  HURRAY_ASSIGN(const std::uint32_t width, element_width(packed.descriptor));
  HURRAY_ASSIGN(Tensor result, allocate_like(packed.descriptor.shape, ElementType::UInt8));
  const std::uint8_t* base = packed.buffers[0].bytes().data();
  std::int64_t offset = 0;
  for (std::uint8_t& byte : result.buffers[0].writable_bytes()) {
    HURRAY_TRY(poll_stop());
    byte = static_cast<std::uint8_t>(load_element({base, offset++}, width).low);
  }
  return result;
}

Result<Tensor> pack(const Buffer& bytes, ElementType type, const Shape& shape) {
  HURRAY_ASSIGN(Tensor result, allocate_like(shape, type));
  HURRAY_ASSIGN(const std::uint32_t width, element_width(result.descriptor));
  HURRAY_ASSIGN(const std::uint64_t count, element_count(shape));
  HURRAY_EXPECT(width < 8 && bytes.size() == count, InvalidArgument, "the bytes to pack", count,
                bytes.size());
  std::uint8_t* base = result.buffers[0].writable_bytes().data();
  std::int64_t offset = 0;
  for (const std::uint8_t byte : bytes.bytes()) {
    HURRAY_TRY(poll_stop());
    const unsigned code = type == ElementType::Bool ? byte != 0 : byte & ((1U << width) - 1);
    store_element(base, offset++, width, {code});
  }
  return result;
}

// Each value as encode_element() rounds it.
Result<Tensor> convert(const Tensor& tensor, ElementType type) {
  HURRAY_ASSIGN(const View view, View::open(tensor));
  HURRAY_ASSIGN(Tensor result, allocate_like(view.shape(), type));
  HURRAY_ASSIGN(const std::uint32_t width, element_width(result.descriptor));
  std::uint8_t* base = result.buffers[0].writable_bytes().data();
  std::int64_t offset = 0;
  const auto store = [&](const Index& index) -> Status {
    HURRAY_TRY(poll_stop());
    HURRAY_ASSIGN(const Number value, view.value(index));
    const Result<ElementBits> bits = encode_element(type, value);
    if (!bits) return bits.error().within(cat("element ", index));
    store_element(base, offset++, width, *bits);
    return {};
  };
  HURRAY_TRY(for_each_index(view.shape(), store));
  return result;
}

// What it gives once it has been stopped does not matter.
bool same_bytes(const Buffer& a, const Buffer& b) {
  if (a.bytes().size() != b.bytes().size()) return false;
  for (std::size_t at = 0; at < a.bytes().size(); at += kPieceSize) {
    const std::size_t size = std::min(kPieceSize, a.size() - at);
    if (!check_stop() || std::memcmp(&a.bytes()[at], &b.bytes()[at], size) != 0) return false;
  }
  return true;
}

bool same_contents(const Tensor& a, const Tensor& b) {
  return a.descriptor == b.descriptor && std::ranges::equal(a.buffers, b.buffers, same_bytes) &&
         std::ranges::equal(a.members, b.members, same_contents);
}

Status validate_to(const Tensor& tensor, Depth depth, const DescriptorOptions& options,
                   std::uint64_t work_limit) {
  HURRAY_TRY(validate(tensor, Depth::Parse, options));
  if (depth == Depth::Parse) return {};
  const Status status = validate(tensor, depth, options, work_limit);
  return !status && is_uninterpretable(status.error()) ? Status{} : status;
}

void check(const Tensor& tensor, py::handle depth_name, const DescriptorOptions& options,
           py::handle work_limit) {
  const auto depth = from_python<Depth>(depth_name, "depth");
  const auto limit = from_python<std::optional<std::uint64_t>>(work_limit);
  const auto work = [&] {
    return validate_to(tensor, depth, options, limit.value_or(kDefaultWorkLimit));
  };
  // One descriptor takes less time than getting the GIL back can.
  unwrap(depth == Depth::Full || !tensor.members.empty() ? without_gil(work) : work());
}

void bind_operations(py::module_& module) {
  py::class_<ViewOptions>(module, "ViewOptions", py::module_local())
      .def(py::init([](bool permissive, py::handle sequence_lengths, py::handle memory_limit,
                       py::handle work_limit) {
             ViewOptions options{.mode = permissive ? Mode::Permissive : Mode::Strict};
             assign(options.sequence_lengths, sequence_lengths);
             if (!memory_limit.is_none()) assign(options.memory_limit, memory_limit);
             if (!work_limit.is_none()) assign(options.work_limit, work_limit);
             return options;
           }),
           py::arg("permissive") = false, py::arg("sequence_lengths") = py::none(),
           py::arg("memory_limit") = py::none(), py::arg("work_limit") = py::none());

  module.def("relayout", [](const Tensor& tensor, py::handle layout, const ViewOptions& options) {
    const auto target = from_python<Layout>(layout, "layout");
    return unwrap(without_gil([&] { return relayout(tensor, target, options); }));
  });
  module.def("quantize", [](const Tensor& tensor, py::handle request, const ViewOptions& options) {
    QuantizeSpec spec;
    const RecordReader take{request};
    take("scheme", spec.scheme);
    take("storage", spec.storage);
    take("axis", spec.axis);
    take("block_size", spec.block_size);
    take("symmetric", spec.symmetric);
    take("scale_type", spec.scale_type);
    take("full_range", spec.full_range);
    take("layout", spec.layout);
    return unwrap(without_gil([&] { return quantize(tensor, spec, options); }));
  });
  module.def("dequantize", [](const Tensor& tensor, py::handle dtype, const ViewOptions& options) {
    const auto type = from_python<ElementType>(dtype);
    return unwrap(without_gil([&] { return dequantize(tensor, type, RowMajor{}, options); }));
  });
  module.def("convert", [](const Tensor& tensor, py::handle dtype) {
    const auto type = from_python<ElementType>(dtype);
    return unwrap(without_gil([&] { return convert(tensor, type); }));
  });
  module.def("unpack", [](const Tensor& tensor, const ViewOptions& options) {
    return unwrap(without_gil([&] { return unpack(tensor, options); }));
  });
  module.def("pack", [](const Buffer& bytes, py::handle dtype, py::handle shape) {
    const auto type = from_python<ElementType>(dtype);
    const auto extents = from_python<Shape>(shape);
    return unwrap(without_gil([&] { return pack(bytes, type, extents); }));
  });
  module.def("transpose", [](const Tensor& tensor, py::handle axes) {
    return unwrap(transpose(tensor, from_python<std::vector<std::uint32_t>>(axes)));
  });
  module.def("statistics", [](const Tensor& tensor, const ViewOptions& options) {
    return to_python(unwrap(without_gil([&] { return compute_statistics(tensor, options); })));
  });
}

}  // namespace

StridedView strided_view(const Tensor& tensor) {
  const Descriptor& descriptor = tensor.descriptor;
  const LayoutTag tag = layout_tag(descriptor.layout);
  if (tag != LayoutTag::RowMajor && tag != LayoutTag::ColumnMajor && tag != LayoutTag::Strided) {
    throw py::buffer_error(cat("the ", name(tag), " layout has no strides"));
  }
  unwrap(validate(tensor, Depth::View, {.mode = Mode::Permissive}));

  const Shape& shape = descriptor.shape;
  if (is_empty(shape)) {
    for (const std::uint64_t extent : shape) {
      if (!std::in_range<py::ssize_t>(extent)) throw py::buffer_error("an extent is too large");
    }
    alignas(kMinAlignment) static std::uint8_t nothing = 0;
    return {&nothing, Strides(shape.size(), 1)};
  }
  auto* base = static_cast<std::uint8_t*>(const_cast<void*>(tensor.buffers[0].address()));
  return {base + descriptor.byte_offset, tag == LayoutTag::RowMajor ? RowMajor::strides(shape)
                                         : tag == LayoutTag::ColumnMajor
                                             ? ColumnMajor::strides(shape)
                                             : std::get<Strided>(descriptor.layout).strides};
}

void bind_tensor(py::module_& module) {
  py::class_<Tensor>(module, "Tensor", py::buffer_protocol(), py::module_local())
      .def(py::init<const Tensor&>())
      .def(py::init([](const Descriptor& descriptor, py::handle buffers, py::handle members) {
        return Tensor{descriptor, from_python<std::vector<Buffer>>(buffers),
                      from_python<std::vector<Tensor>>(members)};
      }))
      .def_buffer(export_elements);

  module.def("make_view", [](const Descriptor& descriptor, const Buffer& data) {
    return Tensor{.descriptor = descriptor, .buffers = {data}, .is_view = true};
  });
  module.def("compacted", [](const Tensor& tensor) {
    return to_python(unwrap(without_gil([&] { return compacted(tensor); })));
  });
  module.def("with_role", [](Tensor tensor, py::handle role) {
    assign(tensor.descriptor.member_role, role);
    return tensor;
  });
  module.def("declared_on", [](Tensor tensor, std::uint8_t device, std::uint8_t memory_class) {
    for (BufferHandle& handle : tensor.descriptor.buffers) {
      handle.device = Device{device};
      handle.memory_class = MemoryClass{memory_class};
    }
    unwrap(validate(tensor.descriptor, {.mode = Mode::Permissive}));
    return tensor;
  });
  module.def("descriptor_of", [](const Tensor& tensor) { return tensor.descriptor; });
  module.def("buffers_of", [](const Tensor& tensor) { return to_python(tensor.buffers); });
  module.def("members_of", [](const Tensor& tensor) { return to_python(tensor.members); });
  module.def("is_head", [](const Tensor& tensor) {
    return addressing(tensor.descriptor.layout) == Addressing::Virtual;
  });
  module.def("same_contents", [](const Tensor& a, const Tensor& b) {
    return without_gil([&] { return same_contents(a, b); });
  });
  module.def("strides_of",
             [](const Tensor& tensor) { return to_python(strided_view(tensor).strides); });
  module.def("check", check, py::arg("tensor"), py::arg("depth"), py::arg("options"),
             py::arg("work_limit") = py::none());
  module.def("check_pages", [](py::handle layout, const Buffer& table, const Buffer& pointers) {
    const auto paged = std::get<BlockPaged>(from_python<Layout>(layout));
    const Shape no_tokens = {0, 1, 1};
    unwrap(paged.validate(no_tokens));
    const std::uint64_t needed = unwrap(paged.index_sizes(no_tokens))[1];
    if (pointers.size() != needed) {
      throw Failure{
          Error(ErrorKind::InvalidIndexData, {}, "the size of seq_ptr", needed, pointers.size())};
    }
    const ByteSpan spans[] = {{}, table.bytes(), pointers.bytes()};
    unwrap(paged.check(no_tokens, spans));
  });
  bind_operations(module);
}

}  // namespace hurray::python
