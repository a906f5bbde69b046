// Buffer lists: order, bounds, ownership and destruction.

#include <algorithm>
#include <deque>

#include "../system/system.hpp"
#include "checks.hpp"
#include "probe.hpp"

namespace hurray::host::c_abi {
namespace {

using Probes = std::deque<Probe>;

Probes probes_for(const Request& request) { return Probes(bounded(request, "count", 0, 1024)); }

List* filled_list(const Api& api, std::uint64_t capacity, Probes& probes) {
  api.buffer_list_destroy.require();
  List* list = nullptr;
  // A capacity that nobody can allocate may be refused by any status, a caught panic included:
  // that is what abi.no-unwinding asks for.
  const Code code = api.buffer_list_new.call_tolerating_panic(capacity, &list);
  if (code != kOk) {
    throw Refusal{
        code == kInternalPanic && capacity <= UINT32_MAX ? Status::kCrash : Status::kReject,
        "hurray_buffer_list_new returned " + std::to_string(code)};
  }
  for (Probe& probe : probes) api.buffer_list_push.must(list, probe.must_wrap(api));
  return list;
}

/// Which push gave the buffer that the list lends at `index`; the count of pushes if none did.
std::ptrdiff_t origin_of(const Api& api, const List* list, std::uint64_t index,
                         const Probes& probes) {
  Buffer* buffer = nullptr;
  api.buffer_list_get.must(list, index, &buffer);
  void* data = nullptr;
  api.buffer_data_ptr.must(buffer, &data);
  return std::ranges::find(probes, data, &Probe::data) - probes.begin();
}

bool survives_reentry(const Api& api, Probes& probes) {
  List* list = filled_list(api, probes.size(), probes);
  for (Probe& probe : probes) {
    probe.during_release = [&] { api.buffer_list_destroy.call_tolerating_panic(&list); };
  }
  api.buffer_list_destroy.must(&list);
  return std::ranges::all_of(probes, [](const Probe& p) { return p.releases().calls == 1; });
}

}  // namespace

Reply check_list(const Api& api, const Request& request) {
  Probes probes = probes_for(request);
  List* list = filled_list(api, request.integer("capacity"), probes);
  Reply reply;
  on_requested_thread(request, [&] {
    std::uint64_t length = UINT64_MAX;
    api.buffer_list_len.must(list, &length);
    reply.put_integer("length", length);
    reply.put("order", "");
    for (std::size_t i = 0; i < probes.size(); ++i) {
      reply.put_integer("order", origin_of(api, list, i, probes));
    }
    Buffer* beyond = nullptr;
    reply.put_integer("get_status",
                      api.buffer_list_get(list, request.integer("index", probes.size()), &beyond));

    int early_calls = 0;
    for (const Probe& probe : probes) early_calls += probe.releases().calls;
    reply.put_integer("early_release_calls", early_calls);
    reply.put_integer("destroy_status", api.buffer_list_destroy(&list));
    reply.put_integer("nulled", list == nullptr);
    list = nullptr;  // Or the next call would be a double free of our own making.
    reply.put_integer("second_destroy_status", api.buffer_list_destroy(&list));
  });
  reply.put("release_calls", "");
  for (const Probe& probe : probes) reply.put_integer("release_calls", probe.releases().calls);
  return reply;
}

// No argument but this capacity can make a sound library fail within itself (abi.no-unwinding).
Reply check_huge_list(const Api& api, const Request& request) {
  api.buffer_list_new.require();
  const std::uint64_t capacity = request.integer("capacity");
  List* list = nullptr;
  std::optional<Code> code;
  try {
    code = api.buffer_list_new.call_tolerating_panic(capacity, &list);
  } catch (...) {
    code.reset();
  }
  Reply reply;
  reply.put_integer("exception", !code);
  reply.put_integer("half_built", code != kOk && list != nullptr);
  if (code != kOk) return reply;
  Probe probe;
  api.buffer_list_push.must(list, probe.must_wrap(api));
  api.buffer_list_destroy.must(&list);
  return reply;
}

// The text wants a list to survive a callback that comes back in, but the released header forbids
// such a callback. A library that trusts the header must not be blamed for a crash or a deadlock,
// so this runs in a process of its own, and any bad end is only a rejection.
Reply check_list_reentry(const Api& api, const Request& request) {
  constexpr std::chrono::seconds kPatience(2);
  require_buffers(api);
  api.buffer_list_new.require();
  api.buffer_list_push.require();
  api.buffer_list_destroy.require();
  Probes probes = probes_for(request);
  if (!os::succeeds_apart(request, kPatience, [&] { return survives_reentry(api, probes); })) {
    throw Refusal{Status::kReject,
                  "a callback that destroys the list again causes a crash, a hang "
                  "or a wrong count of releases"};
  }
  return {};
}

}  // namespace hurray::host::c_abi
