// The two handles that are made from bytes: tensor contexts and descriptors.

#include <algorithm>
#include <vector>

#include "checks.hpp"
#include "probe.hpp"

namespace hurray::host::c_abi {
namespace {

void overwrite(std::vector<std::uint8_t>& bytes) {
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(~byte);
}

}  // namespace

Reply check_context(const Api& api, const Request& request) {
  api.tensor_context_destroy.require();
  std::vector<std::uint8_t> source = request.bytes("bytes");
  const std::size_t size = source.size();
  source.push_back(0);  // So that the pointer is not null when there are no bytes.
  Probe owner({.byte_size = 0});
  const auto version =
      static_cast<std::uint32_t>(bounded(request, "abi_version", api.c_abi_version(), UINT32_MAX));

  Context* context = nullptr;
  api.tensor_context_new.must(
      version, request.flag("null_data") ? nullptr : source.data(), size, owner.data(),
      request.flag("null_release") ? nullptr : Probe::release_owner, &context);
  overwrite(source);  // abi.context-lifetime: the context has its own copy.

  Reply reply;
  on_requested_thread(request, [&] {
    std::uint32_t recorded = ~version;
    api.tensor_context_abi_version.must(context, &recorded);
    reply.put_integer("same_abi_version", recorded == version);

    const std::uint8_t* bytes = source.data();
    std::uint64_t length = UINT64_MAX;
    api.tensor_context_descriptor.must(context, &bytes, &length);
    reply.put_integer("length", length);
    reply.put_integer("null_bytes", bytes == nullptr);
    if (bytes != nullptr && length == size) reply.put("bytes", to_hex({bytes, size}));

    reply.put_integer("early_release_calls", owner.releases().calls);
    reply.put_integer("destroy_status", api.tensor_context_destroy(&context));
    reply.put_integer("nulled", context == nullptr);
    context = nullptr;  // Or the next call would be a double free of our own making.
    reply.put_integer("second_destroy_status", api.tensor_context_destroy(&context));
  });
  reply.put_integer("release_calls", owner.releases().calls);
  return reply;
}

Reply check_descriptor(const Api& api, const Request& request) {
  constexpr std::size_t kRoom = 256;
  static constexpr std::uint64_t kUntouched = 0xA5A5A5A5A5A5A5A5;
  api.descriptor_destroy.require();
  const std::size_t capacity = bounded(request, "capacity", 64, kRoom);
  std::vector<std::uint8_t> source = request.bytes("bytes");

  Reply reply;
  Descriptor* descriptor = nullptr;
  const Code code = api.descriptor_decode(source.data(), source.size(), &descriptor);
  reply.put_integer("status", code);
  if (code != kOk) return reply;
  if (request.flag("overwrite_input")) overwrite(source);

  on_requested_thread(request, [&] {
    std::vector<std::uint64_t> shape(kRoom, kUntouched);
    std::uintptr_t rank = capacity;
    const Code shape_code = api.descriptor_shape(descriptor, shape.data(), &rank);
    reply.put_integer("shape_status", shape_code);
    reply.put_integer("rank", rank);
    reply.put_integer("overrun", std::ranges::any_of(std::span(shape).subspan(capacity),
                                                     [](auto word) { return word != kUntouched; }));
    if (shape_code == kOk) {
      shape.resize(std::min<std::size_t>(rank, capacity));
      for (const std::uint64_t extent : shape) reply.put_integer("shape", extent);
    }
    reply.put_integer("destroy_status", api.descriptor_destroy(descriptor));
  });
  return reply;
}

}  // namespace hurray::host::c_abi
