// The capsules of __hurray__ (python-bindings.md, Native Interchange Protocol). They hold nothing
// but handles of the standard C ABI, so that any language can make or take one.
#include "binding.hpp"
#include "hurray.h"

namespace hurray::python {
namespace {

constexpr const char* kCapsuleName = "hurray_tensor";
constexpr const char* kUsedCapsuleName = "used_hurray_tensor";

struct Handles {
  HurrayBufferList* list = nullptr;
  HurrayTensorContext* context = nullptr;

  Handles() = default;
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    hurray_buffer_list_destroy(&list);
    hurray_tensor_context_destroy(&context);
  }
};

[[noreturn]] void refuse_capsule(const Text& why) {
  throw Failure{Error(ErrorKind::BufferMismatch, why, "python.capsule-invalid"_clause)};
}

void require_ok(HurrayStatus status, const char* what) {
  if (status != HURRAY_OK) refuse_capsule(cat("the C ABI gave status ", status, " for ", what));
}

void destroy_unused_capsule(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kCapsuleName) == 0) return;
  Handles handles;
  handles.list = static_cast<HurrayBufferList*>(PyCapsule_GetPointer(capsule, kCapsuleName));
  handles.context = static_cast<HurrayTensorContext*>(PyCapsule_GetContext(capsule));
}

std::uint32_t capsule_alignment(const Buffer& buffer, const BufferHandle& declared) {
  if (buffer.size() == 0) return kMinAlignment;
  // On a device the pointer may be a driver's handle, whose bits say nothing of the memory.
  return buffer.is_host() ? std::min(declared.alignment, buffer.alignment()) : declared.alignment;
}

// Each handle shares its memory's ownership, so a consumer may destroy the context first.
void push_buffer(HurrayBufferList* list, const Buffer& buffer, const BufferHandle& declared) {
  auto share = std::make_unique<Buffer>(buffer);
  HurrayBuffer* handle = nullptr;
  require_ok(
      hurray_buffer_from_ptr(
          const_cast<void*>(buffer.address()), buffer.size(), capsule_alignment(buffer, declared),
          tag_byte(declared.device), tag_byte(declared.sync_mode), tag_byte(declared.memory_class),
          [](void*, void* held) { delete static_cast<Buffer*>(held); }, share.get(), &handle),
      "a buffer");
  static_cast<void>(share.release());
  const HurrayStatus pushed = hurray_buffer_list_push(list, handle);
  if (pushed != HURRAY_OK) hurray_buffer_destroy(handle);
  require_ok(pushed, "the buffer list");
}

py::object make_capsule(const py::object& source) {
  const Tensor& tensor = tensor_in(source);
  unwrap(check_buffers(tensor));
  const Bytes encoded = unwrap(encode(tensor.descriptor, {.mode = Mode::Permissive}));

  Handles handles;
  require_ok(hurray_buffer_list_new(tensor.buffers.size(), &handles.list), "the buffer list");
  for (std::size_t i = 0; i < tensor.buffers.size(); ++i) {
    push_buffer(handles.list, tensor.buffers[i], tensor.descriptor.buffers[i]);
  }
  require_ok(hurray_tensor_context_new(HURRAY_C_ABI_VERSION, encoded.data(), encoded.size(),
                                       source.ptr(), release_object, &handles.context),
             "the context");
  source.inc_ref();

  auto capsule = py::reinterpret_steal<py::object>(
      PyCapsule_New(handles.list, kCapsuleName, destroy_unused_capsule));
  if (!capsule) throw py::error_already_set();
  PyCapsule_SetContext(capsule.ptr(), std::exchange(handles.context, nullptr));
  handles.list = nullptr;
  return capsule;
}

Buffer borrow_handle(const std::shared_ptr<Handles>& handles, std::uint64_t index) {
  HurrayBuffer* handle = nullptr;
  void* data = nullptr;
  std::uint64_t size = 0;
  std::uint8_t device = 0;
  require_ok(hurray_buffer_list_get(handles->list, index, &handle), "a buffer");
  require_ok(hurray_buffer_data_ptr(handle, &data), "a buffer's address");
  require_ok(hurray_buffer_byte_size(handle, &size), "a buffer's size");
  require_ok(hurray_buffer_device_tag(handle, &device), "a buffer's device");
  const MutableByteSpan bytes(static_cast<std::uint8_t*>(data), static_cast<std::size_t>(size));
  if (Device{device} != Device::Cpu) return Buffer::on_device(data, bytes.size(), handles);
  return Buffer::borrow(bytes, handles);  // The C ABI cannot say that memory may be written.
}

Tensor take_capsule(const py::object& capsule, const DescriptorOptions& options) {
  if (PyCapsule_IsValid(capsule.ptr(), kUsedCapsuleName) != 0) {
    refuse_capsule("the capsule has been used");
  }
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName) == 0) {
    refuse_capsule("__hurray__ did not give a capsule named hurray_tensor");
  }
  auto* context = static_cast<HurrayTensorContext*>(PyCapsule_GetContext(capsule.ptr()));
  std::uint32_t version = 0;
  require_ok(hurray_tensor_context_abi_version(context, &version), "the capsule's context");
  if (version != HURRAY_C_ABI_VERSION) {
    throw Failure{Error(ErrorKind::Unsupported, "python.capsule-version"_clause,
                        "the capsule's C ABI version", HURRAY_C_ABI_VERSION, version)};
  }

  const auto handles = std::make_shared<Handles>();
  handles->list = static_cast<HurrayBufferList*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  handles->context = context;
  PyCapsule_SetName(capsule.ptr(), kUsedCapsuleName);
  PyCapsule_SetContext(capsule.ptr(), nullptr);

  const std::uint8_t* encoded = nullptr;
  std::uint64_t length = 0;
  std::uint64_t count = 0;
  require_ok(hurray_tensor_context_descriptor(context, &encoded, &length), "the descriptor");
  require_ok(hurray_buffer_list_len(handles->list, &count), "the buffer list");
  Tensor tensor{unwrap(decode_descriptor({encoded, static_cast<std::size_t>(length)}, options))};
  for (std::uint64_t i = 0; i < count; ++i) {
    tensor.buffers.push_back(borrow_handle(handles, i));
  }
  unwrap(check_buffers(tensor));
  unwrap(validate(tensor, Depth::Parse, options));
  // A capsule cannot say whether what lies between the strides is the tensor's own.
  tensor.is_view = std::holds_alternative<Strided>(tensor.descriptor.layout) &&
                   !is_dynamic(tensor.descriptor.shape);
  return tensor;
}

}  // namespace

void bind_native(py::module_& module) {
  module.def("to_capsule", make_capsule);
  module.def("from_capsule", take_capsule);
}

}  // namespace hurray::python
