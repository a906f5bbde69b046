// The capsules in which Python passes the library's DLPack tensors.
#include "hurray/access/dlpack.hpp"

#include "arrays.hpp"
#include "records.hpp"

namespace hurray::python {
namespace {

template <typename Owned>
constexpr const char* kFreshName =
    std::is_same_v<Owned, Dlpack> ? "dltensor_versioned" : "dltensor";

template <typename Owned>
constexpr const char* kUsedName =
    std::is_same_v<Owned, Dlpack> ? "used_dltensor_versioned" : "used_dltensor";

// What a capsule holds, which is then the caller's. Null if it is used, or of another kind.
template <typename Owned>
Owned take_managed(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kFreshName<Owned>) == 0) return nullptr;
  void* managed = PyCapsule_GetPointer(capsule, kFreshName<Owned>);
  PyCapsule_SetName(capsule, kUsedName<Owned>);
  return Owned(static_cast<typename Owned::pointer>(managed));
}

template <typename Owned>
py::object capsule_of(Result<Owned> result) {
  Owned managed = unwrap(std::move(result), Doing::Exchange);
  const auto delete_if_unused = [](PyObject* capsule) { take_managed<Owned>(capsule); };
  auto capsule = py::reinterpret_steal<py::object>(
      PyCapsule_New(managed.get(), kFreshName<Owned>, delete_if_unused));
  if (!capsule) throw py::error_already_set();
  static_cast<void>(managed.release());
  return capsule;
}

template <typename Owned>
Array array_owning(Owned managed) {
  Array array = unwrap(described_by(managed.get()), Doing::Exchange);
  array.owner = std::move(managed);
  return array;
}

Array array_in(py::handle capsule) {
  if (auto managed = take_managed<Dlpack>(capsule.ptr())) return array_owning(std::move(managed));
  if (auto managed = take_managed<LegacyDlpack>(capsule.ptr()))
    return array_owning(std::move(managed));
  throw py::buffer_error("expected a DLPack capsule that has not been used");
}

py::object view_of_dlpack(py::handle capsule, py::handle copy, bool known_to_be_writable) {
  Array array = array_in(capsule);
  array.is_writable = array.is_writable || known_to_be_writable;
  py::object view = tensor_object(borrowed(array, copy_from(copy)));
  view.attr(interned("_device_id")) = array.device_id;
  return view;
}

}  // namespace

py::object export_dlpack(py::handle source, bool versioned, py::handle copy, py::handle device,
                         bool is_copy) {
  const Tensor& tensor = tensor_in(source);
  if (const std::string why = why_not_an_array(tensor); !why.empty()) {
    throw py::buffer_error(cat("cannot export by DLPack: ", why));
  }
  Array array = exported(tensor, {.copy = copy_from(copy)});
  // python-bindings.md has the capsule count as a reference to the tensor.
  if (!array.is_copy) array.owner = keep_alive(py::reinterpret_borrow<py::object>(source));
  array.is_copy = array.is_copy || is_copy;
  if (!device.is_none()) {
    const RecordReader take{device};
    take("tag", array.device);
    take("memory_class_tag", array.memory_class);
    take("device_id", array.device_id);
  }
  return versioned ? capsule_of(to_dlpack(std::move(array)))
                   : capsule_of(to_legacy_dlpack(std::move(array)));
}

void bind_dlpack(py::module_& module) {
  module.def("to_dlpack", export_dlpack);
  module.def("view_of_dlpack", view_of_dlpack);
  module.def("dlpack_device_type", [](std::uint8_t device, std::uint8_t memory_class) {
    return unwrap(dlpack_device_type(Device{device}, MemoryClass{memory_class}), Doing::Exchange);
  });
}

}  // namespace hurray::python
