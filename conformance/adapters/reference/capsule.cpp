// A consumer of somebody else's C ABI (c-ffi.md), whose functions the host gives by name.
#include "handoff.hpp"

namespace hurray::conformance {
namespace {

constexpr std::uint32_t kAbiVersion = 4;

template <typename... Arguments>
Status call_abi(const Request& request, const std::string& name, Arguments... arguments) {
  void* function = request.pointer("hurray_" + name);
  const std::int32_t status =
      reinterpret_cast<std::int32_t (*)(Arguments...)>(function)(arguments...);
  HURRAY_EXPECT(status == 0, InvalidArgument, "the status of hurray_" + name, 0, status);
  return {};
}

/// Destroys the two handles with the last buffer, since the context may be what keeps it alive.
struct Capsule {
  explicit Capsule(const Request& asked)
      : request(asked), list(asked.pointer("list")), context(asked.pointer("context")) {}
  Capsule(const Capsule&) = delete;
  Capsule& operator=(const Capsule&) = delete;
  ~Capsule() {
    static_cast<void>(call_abi(request, "buffer_list_destroy", &list));
    static_cast<void>(call_abi(request, "tensor_context_destroy", &context));
  }

  const Request& request;
  void* list;
  void* context;
};

Result<Descriptor> descriptor_in(const Capsule& capsule) {
  const void* context = capsule.context;
  std::uint32_t version = 0;
  HURRAY_TRY(call_abi(capsule.request, "tensor_context_abi_version", context, &version));
  HURRAY_REQUIRE(version == kAbiVersion, "abi.context-version"_clause, UnsupportedDescriptorVersion,
                 "the context's ABI version", kAbiVersion, version);
  const std::uint8_t* bytes = nullptr;
  std::uint64_t size = 0;
  HURRAY_TRY(call_abi(capsule.request, "tensor_context_descriptor", context, &bytes, &size));
  return decode_descriptor({bytes, static_cast<std::size_t>(size)});
}

}  // namespace

Result<NamedValues> answer_consume_capsule(const Request& request) {
  const auto version =
      reinterpret_cast<std::uint32_t (*)()>(request.pointer("hurray_c_abi_version"))();
  HURRAY_REQUIRE(version == kAbiVersion, "abi.version-check"_clause, UnsupportedDescriptorVersion,
                 "the library's ABI version", kAbiVersion, version);
  const auto capsule = std::make_shared<const Capsule>(request);
  Tensor tensor;
  HURRAY_ASSIGN(tensor.descriptor, descriptor_in(*capsule));
  const void* list = capsule->list;
  for (std::size_t j = 0; j < tensor.descriptor.buffers.size(); ++j) {
    void* lent = nullptr;
    HURRAY_TRY(call_abi(request, "buffer_list_get", list, std::uint64_t{j}, &lent));
    const void* buffer = lent;
    void* data = nullptr;
    BufferHandle handle = tensor.descriptor.buffers[j];
    HURRAY_TRY(call_abi(request, "buffer_data_ptr", buffer, &data));
    HURRAY_TRY(call_abi(request, "buffer_byte_size", buffer, &handle.byte_size));
    tensor.buffers.push_back(foreign_buffer(data, handle, capsule));
  }
  return asked_of(tensor, request);
}

}  // namespace hurray::conformance
