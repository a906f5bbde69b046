// The reference library as a testee. It is graded through the same ABI as anybody else's.
#include <array>
#include <exception>
#include <string_view>

#include "handoff.hpp"
#include "hurray/core/version.hpp"
#include "network.hpp"
#include "request.hpp"

namespace hurray::conformance {
namespace {

constexpr auto kOperations = std::to_array<std::pair<std::string_view, Operation*>>({
    {"decode", answer_decode},
    {"encode", answer_encode},
    {"sizes", answer_sizes},
    {"offsets", answer_offsets},
    {"elements", answer_elements},
    {"values", answer_values},
    {"read_stream", answer_read_stream},
    {"write_stream", answer_write_stream},
    {"read_file", answer_read_file},
    {"write_file", answer_write_file},
    {"pack", answer_pack},
    {"decode.permissive", answer_decode},
    {"elements.permissive", answer_elements},
    {"values.permissive", answer_values},
    {"relay.permissive", answer_relay},
    {"encode.guards", answer_encode},
    {"offsets.guards", answer_offsets},
    {"elements.guards", answer_elements},
    {"values.guards", answer_values},
    {"write_stream.guards", answer_write_stream},
    {"write_file.guards", answer_write_file},
    {"read_stream.limits", answer_read_stream},
    {"read_file.limits", answer_read_file},
    {"read_file.by_name", answer_read_by_name},
    {"read_file.large", answer_read_file},
    {"read_stream.incremental", answer_read_incrementally},
    {"write_file.unseekable", answer_write_file},
#ifdef HURRAY_HAS_HANDOFF
    {"consume", answer_consume},
    {"produce", answer_produce},
    {"pass_on", answer_pass_on},
    {"send_segment", answer_send_segment},
    {"receive_segment", answer_receive_segment},
    {"consume_capsule", answer_consume_capsule},
#endif
#ifdef HURRAY_HAS_NET
    {"client_get", answer_client_get},
    {"client_put", answer_client_put},
    {"decode_message", answer_decode_message},
    {"encode_message", answer_encode_message},
#endif
});

std::string features() {
  std::string list =
      "writer sizes offsets elements values stream file statistics extension_type quantization "
      "quantization.nf4 quantization.mxfp layout.block_paged layout.composite layout.hilbert "
      "writer.checks pack permissive guards limits by_name large incremental unseekable";
  for (const ElementTypeInfo& type : kElementTypes) {
    if (type.tier() == 2) list += cat(" type.", type.name);
  }
#ifdef HURRAY_HAS_NET
  list += " " + network_features();
#endif
#ifdef HURRAY_HAS_HANDOFF
  list += handoff_features();
#endif
  return list;
}

HurrayAnswer reply(HurrayCall* call, const Result<NamedValues>& result) {
  if (!result) {
    call->put(call, "clause", std::string(result.error().clause().id).c_str());
    call->message(call, result.error().to_string().c_str());
    return HURRAY_REJECT;
  }
  for (const auto& [name, value] : *result) call->put(call, name.c_str(), value.c_str());
  return HURRAY_ACCEPT;
}

HurrayAnswer answer(HurrayCall* call) {
  try {
    for (const auto& [name, operation] : kOperations) {
      if (name == call->operation) return reply(call, operation(Request(call)));
    }
    return HURRAY_UNSUPPORTED;
  } catch (const std::exception& exception) {
    call->message(call, exception.what());
    return HURRAY_CRASH;
  }
}

}  // namespace
}  // namespace hurray::conformance

const HurrayAdapter* hurray_adapter() {
  static const std::string version(hurray::kVersion);
  static const std::string features = hurray::conformance::features();
  static const HurrayAdapter adapter = {HURRAY_ADAPTER_ABI_VERSION, sizeof(HurrayAdapter),
                                        "hurray-cpp reference",     version.c_str(),
                                        features.c_str(),           hurray::conformance::answer};
  return &adapter;
}
