// Making and taking DLPack capsules. The package decides what may cross, and as which type.
#include "dlpack.hpp"

#include "records.hpp"

namespace hurray::python {
namespace {

template <typename Managed>
struct Exported {
  Managed managed = {};
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  PyObject* owner = nullptr;

  // A consumer may call this on any thread, and after the interpreter has gone.
  static void destroy(Managed* managed) {
    auto* self = static_cast<Exported*>(managed->context);
    PyObject* owner = self->owner;
    delete self;
    release_object(owner);
  }

  static void destroy_unused(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, Managed::kName) == 0) return;
    destroy(static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::kName)));
  }
};

template <typename Managed>
py::object make_dlpack(const py::object& source, std::uint8_t type_code, std::uint8_t type_bits,
                       std::int32_t device_type, std::int32_t device_id, bool copied) {
  const auto& tensor = source.cast<const Tensor&>();
  const StridedView view = strided_view(tensor);
  auto exported = std::make_unique<Exported<Managed>>();
  exported->shape.assign(tensor.descriptor.shape.begin(), tensor.descriptor.shape.end());
  exported->strides.assign(view.strides.begin(), view.strides.end());

  Managed& managed = exported->managed;
  // PyTorch refuses a byte offset, so it goes into the pointer.
  managed.tensor = {.data = view.first,
                    .device_type = device_type,
                    .device_id = device_id,
                    .ndim = static_cast<std::int32_t>(exported->shape.size()),
                    .type_code = type_code,
                    .type_bits = type_bits,
                    .type_lanes = 1,
                    .shape = exported->shape.data(),
                    .strides = exported->strides.data(),
                    .byte_offset = 0};
  const Buffer& data = tensor.buffers[0];
  if (!data.is_host() && is_empty(tensor.descriptor.shape)) {
    managed.tensor.data = nullptr;
  } else if (tensor.descriptor.buffers[0].device == Device::OpenCl) {  // A cl_mem is no address.
    managed.tensor.data = const_cast<void*>(data.address());
    managed.tensor.byte_offset = tensor.descriptor.byte_offset;
  }
  managed.context = exported.get();
  managed.deleter = Exported<Managed>::destroy;
  if constexpr (std::is_same_v<Managed, dlpack::Versioned>) {
    managed.major = dlpack::kMajor;
    managed.minor = dlpack::kMinor;
    managed.flags = (data.is_host() && !data.is_writable() ? dlpack::kReadOnly : 0) |
                    (copied ? dlpack::kIsCopied : 0);
  }

  auto capsule = py::reinterpret_steal<py::object>(
      PyCapsule_New(&managed, Managed::kName, Exported<Managed>::destroy_unused));
  if (!capsule) throw py::error_already_set();
  exported.release()->owner = source.inc_ref().ptr();
  return capsule;
}

template <typename Managed>
py::object take_dlpack(const py::object& capsule) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::kName));
  std::uint64_t flags = dlpack::kReadOnly;  // A legacy producer may be immutable, as JAX is.
  if constexpr (std::is_same_v<Managed, dlpack::Versioned>) {
    if (managed->major != dlpack::kMajor) {
      throw py::buffer_error(cat("the capsule is of DLPack ", managed->major, ", expected 1"));
    }
    flags = managed->flags;
  }
  const dlpack::Tensor& tensor = managed->tensor;
  if (tensor.ndim < 0 || std::cmp_greater(tensor.ndim, kMaxRank) ||
      (tensor.ndim > 0 && tensor.shape == nullptr)) {
    throw py::buffer_error(cat("the capsule has no usable shape: ndim is ", tensor.ndim));
  }

  const py::capsule owner(managed, [](void* pointer) {
    auto* self = static_cast<Managed*>(pointer);
    if (self->deleter != nullptr) self->deleter(self);
  });
  PyCapsule_SetName(capsule.ptr(), Managed::kUsedName);
  const auto per_dimension = [&](const std::int64_t* values) -> py::object {
    if (values == nullptr && tensor.ndim > 0) return py::none();
    return to_python(std::vector<std::int64_t>(values, values + tensor.ndim));
  };
  RecordWriter put("Record");
  put.set("owner", owner);
  put("data", reinterpret_cast<std::uintptr_t>(tensor.data));
  put("byte_offset", tensor.byte_offset);
  put("device_type", tensor.device_type);
  put("device_id", tensor.device_id);
  put("type_code", tensor.type_code);
  put("type_bits", tensor.type_bits);
  put("type_lanes", tensor.type_lanes);
  put.set("shape", per_dimension(tensor.shape));
  put.set("strides", per_dimension(tensor.strides));
  put("is_writable", (flags & dlpack::kReadOnly) == 0);
  put("is_padded", (flags & dlpack::kIsPadded) != 0);
  return put.record();
}

}  // namespace

void bind_dlpack(py::module_& module) {
  module.def("to_dlpack", make_dlpack<dlpack::Versioned>);
  module.def("to_legacy_dlpack", make_dlpack<dlpack::Legacy>);
  module.def("from_dlpack", [](const py::object& capsule) {
    if (PyCapsule_IsValid(capsule.ptr(), dlpack::Versioned::kName) != 0) {
      return take_dlpack<dlpack::Versioned>(capsule);
    }
    if (PyCapsule_IsValid(capsule.ptr(), dlpack::Legacy::kName) != 0) {
      return take_dlpack<dlpack::Legacy>(capsule);
    }
    throw py::buffer_error("expected a DLPack capsule that has not been used");
  });
}

}  // namespace hurray::python
