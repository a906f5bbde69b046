// The library's work on tensors.
#include <algorithm>
#include <cstring>

#include "hurray/tensor/convert.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/slice.hpp"
#include "hurray/tensor/statistics.hpp"
#include "records.hpp"

namespace hurray::python {
namespace {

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
             ViewOptions options{.mode = permissive ? Mode::Permissive : Mode::Strict,
                                 .threads = thread_count()};
             assign(options.sequence_lengths, sequence_lengths);
             if (!memory_limit.is_none()) assign(options.memory_limit, memory_limit);
             if (!work_limit.is_none()) assign(options.work_limit, work_limit);
             return options;
           }),
           py::arg("permissive") = false, py::arg("sequence_lengths") = py::none(),
           py::arg("memory_limit") = py::none(), py::arg("work_limit") = py::none());

  module.def("thread_count", [] { return thread_count(); });
  module.def("set_thread_count", [](py::handle count) { assign(thread_count(), count); });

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
  module.def("convert", [](const Tensor& tensor, py::handle dtype, py::handle layout,
                           const ViewOptions& options) {
    const auto type = from_python<ElementType>(dtype);
    const auto target = from_python<Layout>(layout, "layout");
    return unwrap(without_gil([&] { return convert(tensor, type, target, options); }));
  });
  module.def("transpose", [](const Tensor& tensor, py::handle axes) {
    return unwrap(transpose(tensor, from_python<std::vector<std::uint32_t>>(axes)));
  });
  module.def("statistics", [](const Tensor& tensor, const ViewOptions& options) {
    return to_python(unwrap(without_gil([&] { return compute_statistics(tensor, options); })));
  });
}

}  // namespace

void bind_tensor(py::module_& module) {
  module.def("make_tensor",
             [](const Descriptor& descriptor, py::handle buffers, py::handle members) {
               return Tensor{descriptor, from_python<std::vector<Buffer>>(buffers),
                             from_python<std::vector<Tensor>>(members)};
             });
  module.def("alias", [](const Tensor& tensor) { return tensor; });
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
  module.def("buffers_of", [](const Tensor& tensor) { return to_python(tensor.buffers); });
  module.def("members_of", [](const Tensor& tensor) { return to_python(tensor.members); });
  module.def("same_contents", [](const Tensor& a, const Tensor& b) {
    return without_gil([&] { return same_contents(a, b); });
  });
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
