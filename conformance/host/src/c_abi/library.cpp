// The built-in adapter for Hurray's standard C ABI.

#include <algorithm>
#include <vector>

#include "../pages.hpp"
#include "../testee.hpp"
#include "api.hpp"
#include "checks.hpp"

namespace hurray::host {
namespace c_abi {
namespace {

template <typename Value>
void put_field(Reply& reply, const char* name, const Function<const Descriptor*, Value*>& getter,
               const Descriptor* descriptor) {
  if (!getter) return;
  Value value = 0;
  getter.must(descriptor, &value);
  reply.put_integer(name, value);
}

void put_shape(Reply& reply, const Api& api, const Descriptor* descriptor, std::size_t input_size) {
  if (!api.descriptor_shape) return;
  // Room for every extent that the input could hold, so that a lax library is never made to look
  // as if it had rejected a rank above the limit.
  std::vector<std::uint64_t> shape(input_size / sizeof(std::uint64_t) + 1);
  std::uintptr_t rank = shape.size();
  if (api.descriptor_shape(descriptor, shape.data(), &rank) != kOk) return;
  shape.resize(std::min<std::size_t>(rank, shape.size()));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    reply.put_integer("shape[" + std::to_string(axis) + "]", shape[axis]);
  }
}

Reply decode(const Api& api, const Request& request) {
  const GuardedBytes input(request.bytes("bytes"));

  Descriptor* descriptor = nullptr;
  api.descriptor_decode.must(input.data(), input.size(), &descriptor);
  if (descriptor == nullptr) {
    throw Refusal{Status::kCrash, "hurray_descriptor_decode returned 0 and no handle"};
  }
  Reply reply;
  put_field(reply, "type_tag", api.descriptor_element_type_tag, descriptor);
  put_field(reply, "layout_tag", api.descriptor_layout_tag, descriptor);
  put_field(reply, "rank", api.descriptor_rank, descriptor);
  put_shape(reply, api, descriptor, input.size());
  put_field(reply, "byte_offset", api.descriptor_byte_offset, descriptor);
  put_field(reply, "buffer_count", api.descriptor_buffer_count, descriptor);
  if (api.descriptor_destroy) api.descriptor_destroy(descriptor);
  return reply;
}

class Library final : public Testee {
 public:
  explicit Library(const std::string& path) : api_{SharedLibrary(path)} {
    if (api_.c_abi_version != nullptr) return;
    const bool is_adapter = api_.library.find<void()>("hurray_adapter") != nullptr;
    throw Refusal{Status::kUnsupported,
                  path + " does not export hurray_c_abi_version" +
                      (is_adapter ? ", but it is an adapter: use --adapter" : "")};
  }

  Values hello() const override {
    const std::string& path = api_.library.path();
    Reply reply;
    reply.put("name", path.substr(path.rfind('/') + 1));
    reply.put("version", "C ABI " + std::to_string(api_.c_abi_version()));
    reply.put("abi", "c");
    reply.put("features", "c_abi");
    reply.put("visible", "");
    if (api_.descriptor_element_type_tag) reply.put("visible", "type_tag");
    if (api_.descriptor_layout_tag) reply.put("visible", "layout_tag");
    if (api_.descriptor_rank) reply.put("visible", "rank");
    if (api_.descriptor_shape) reply.put("visible", "shape[]");
    if (api_.descriptor_byte_offset) reply.put("visible", "byte_offset");
    if (api_.descriptor_buffer_count) reply.put("visible", "buffer_count");
    return reply.values;
  }

  Reply answer(const Request& request) override {
    if (request.operation == "decode") return decode(api_, request);
    if (request.operation == "c_abi") return run_check(api_, request);
    throw Refusal{Status::kUnsupported, "the standard C ABI has no " + request.operation};
  }

 private:
  Api api_;
};

}  // namespace
}  // namespace c_abi

std::unique_ptr<Testee> load_library(const std::string& path) {
  return std::make_unique<c_abi::Library>(path);
}

}  // namespace hurray::host
