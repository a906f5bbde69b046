// The host as the C ABI's library, which notes how a consumer calls it (c-ffi.md).

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "../pages.hpp"
#include "checks.hpp"
#include "lent.hpp"
#include "waiting.hpp"

namespace hurray::host::handoff {
namespace {

using Code = std::int32_t;
constexpr Code kOk = 0;
constexpr Code kNullPointer = -6;
constexpr Code kSyncModeMismatch = -9;
constexpr Code kInternal = -10;
constexpr Code kIndexOutOfBounds = -11;

/// A list and a context. Their handles point into pages that cannot be read (abi.opaque-handles).
struct Capsule {
  explicit Capsule(const Request& request)
      : lent(LentTensor::in_host_memory(request)),
        version(static_cast<std::uint32_t>(bounded(request, "context_version", 4, UINT32_MAX))),
        descriptor(request.bytes("tensor[0].descriptor")),
        handles((lent.loans().size() + 2) * kHandleSize),
        borrowed(descriptor.size()) {
    borrowed.allow_access();
    std::ranges::copy(descriptor, borrowed.data());
  }

  void* list() const { return handles.data(); }
  void* context() const { return handles.data() + kHandleSize; }
  void* buffer(std::size_t j) const { return handles.data() + (j + 2) * kHandleSize; }

  static constexpr std::size_t kHandleSize = 64;

  LentTensor lent;
  std::uint32_t version;
  std::vector<std::uint8_t> descriptor;
  Pages handles;
  Pages borrowed;  // The descriptor, until the context is destroyed (abi.context-borrow).

  bool has_list = true;
  bool has_context = true;
  bool knows_context_version = false;
  bool skipped_abi_version = false;
  bool skipped_context_version = false;
  int destroyed_borrowed = 0;
  int wrong_handles = 0;
};

struct Library {
  std::mutex mutex;
  bool knows_abi_version = false;  // A consumer may ask once, for the whole process.
  std::vector<std::unique_ptr<Capsule>> capsules;  // All are kept, for calls that come late.
};

Library& library() {
  static Library& instance = *new Library;
  return instance;
}

/// Runs `body` on the capsule for which `is_its` is true. If there is none, the handle is wrong.
Code with_capsule(bool has_pointers, const auto& is_its, const auto& body) {
  const std::lock_guard lock(library().mutex);
  Capsule& latest = *library().capsules.back();
  if (!library().knows_abi_version) latest.skipped_abi_version = true;
  if (!has_pointers) return kNullPointer;
  for (const std::unique_ptr<Capsule>& capsule : library().capsules) {
    if (is_its(*capsule)) return body(*capsule);
  }
  ++latest.wrong_handles;
  return kInternal;
}

Code with_list(const void* list, bool has_outputs, const auto& body) {
  return with_capsule(
      list != nullptr && has_outputs,
      [&](const Capsule& capsule) { return capsule.has_list && capsule.list() == list; }, body);
}

Code with_context(const void* context, bool has_outputs, const auto& body) {
  return with_capsule(
      context != nullptr && has_outputs,
      [&](const Capsule& capsule) { return capsule.has_context && capsule.context() == context; },
      body);
}

Code with_buffer(const void* buffer, bool has_outputs, const auto& body) {
  std::size_t j = 0;
  const auto is_its = [&](const Capsule& capsule) {
    for (j = 0; capsule.has_list && j < capsule.lent.loans().size(); ++j) {
      if (capsule.buffer(j) == buffer) return true;
    }
    return false;
  };
  return with_capsule(buffer != nullptr && has_outputs, is_its,
                      [&](Capsule& capsule) { return body(capsule, capsule.lent.loans()[j]); });
}

std::uint32_t c_abi_version() {
  const std::lock_guard lock(library().mutex);
  library().knows_abi_version = true;
  return 4;
}

template <typename Value, Value HurrayLoan::* kField>
Code buffer_get(const void* buffer, Value* out) {
  return with_buffer(buffer, out != nullptr, [&](Capsule&, const HurrayLoan& loan) {
    *out = loan.*kField;
    return kOk;
  });
}

Code buffer_handoff_synced(const void* buffer) {
  return with_buffer(buffer, true, [](Capsule&, const HurrayLoan&) { return kOk; });
}

// A capsule's buffers are producer-synced.
Code buffer_handoff_other(const void* buffer, const void* payload) {
  return with_buffer(buffer, payload != nullptr,
                     [](Capsule&, const HurrayLoan&) { return kSyncModeMismatch; });
}

Code buffer_destroy(void* buffer) {
  return with_buffer(buffer, true, [](Capsule& capsule, const HurrayLoan&) {
    ++capsule.destroyed_borrowed;
    return kOk;
  });
}

Code list_len(const void* list, std::uint64_t* out) {
  return with_list(list, out != nullptr, [&](const Capsule& capsule) {
    *out = capsule.lent.loans().size();
    return kOk;
  });
}

Code list_get(const void* list, std::uint64_t index, void** out) {
  return with_list(list, out != nullptr, [&](const Capsule& capsule) {
    if (index >= capsule.lent.loans().size()) return kIndexOutOfBounds;
    *out = capsule.buffer(static_cast<std::size_t>(index));
    return kOk;
  });
}

Code list_destroy(void** list) {
  if (list == nullptr) return kNullPointer;
  if (*list == nullptr) return kOk;
  return with_list(std::exchange(*list, nullptr), true, [](Capsule& capsule) {
    capsule.has_list = false;
    for (const HurrayLoan& loan : capsule.lent.loans()) {
      loan.release(loan.data, loan.release_context);
    }
    return kOk;
  });
}

Code context_abi_version(const void* context, std::uint32_t* out) {
  return with_context(context, out != nullptr, [&](Capsule& capsule) {
    capsule.knows_context_version = true;
    *out = capsule.version;
    return kOk;
  });
}

Code context_descriptor(const void* context, const std::uint8_t** bytes, std::uint64_t* size) {
  return with_context(context, bytes != nullptr && size != nullptr, [&](Capsule& capsule) {
    if (!capsule.knows_context_version) capsule.skipped_context_version = true;
    *bytes = capsule.borrowed.data();
    *size = capsule.descriptor.size();
    return kOk;
  });
}

Code context_destroy(void** context) {
  if (context == nullptr) return kNullPointer;
  if (*context == nullptr) return kOk;
  return with_context(std::exchange(*context, nullptr), true, [](Capsule& capsule) {
    capsule.has_context = false;
    capsule.borrowed.forbid_access();
    return kOk;
  });
}

Offer offer_of(const Capsule& capsule) {
  Offer offer{.pointers = {{"list", capsule.list()}, {"context", capsule.context()}}};
  const auto add = [&](const std::string& name, auto* function) {
    offer.pointers["hurray_" + name] = reinterpret_cast<void*>(function);
  };
  add("c_abi_version", c_abi_version);
  add("buffer_data_ptr", buffer_get<void*, &HurrayLoan::data>);
  add("buffer_byte_size", buffer_get<std::uint64_t, &HurrayLoan::byte_size>);
  add("buffer_alignment", buffer_get<std::uint32_t, &HurrayLoan::alignment>);
  add("buffer_device_tag", buffer_get<std::uint8_t, &HurrayLoan::device_tag>);
  add("buffer_sync_mode", buffer_get<std::uint8_t, &HurrayLoan::sync_mode>);
  add("buffer_memory_class", buffer_get<std::uint8_t, &HurrayLoan::memory_class>);
  add("buffer_handoff_producer_synced", buffer_handoff_synced);
  add("buffer_handoff_event", buffer_handoff_other);
  add("buffer_handoff_consumer_stream", buffer_handoff_other);
  add("buffer_destroy", buffer_destroy);
  add("buffer_list_len", list_len);
  add("buffer_list_get", list_get);
  add("buffer_list_destroy", list_destroy);
  add("tensor_context_abi_version", context_abi_version);
  add("tensor_context_descriptor", context_descriptor);
  add("tensor_context_destroy", context_destroy);
  return offer;
}

const Capsule& new_capsule(const Request& request) {
  const std::lock_guard lock(library().mutex);
  return *library().capsules.emplace_back(std::make_unique<Capsule>(request));
}

}  // namespace

Reply check_consume_capsule(const Ask& ask, const Request& request) {
  const Capsule& capsule = new_capsule(request);
  Request asked = request;
  asked.values.erase("tensor[0].descriptor");  // It is in the context.
  Reply reply = ask(asked, offer_of(capsule));

  // This also waits for the list, whose destruction is what releases the buffers.
  capsule.lent.report_host_memory(reply);
  comes_true(kPatience, [&] {
    const std::lock_guard lock(library().mutex);
    return capsule.has_list || !capsule.has_context;
  });
  const std::lock_guard lock(library().mutex);
  reply.put_integer("asked_abi_version", !capsule.skipped_abi_version);
  reply.put_integer("asked_context_version", !capsule.skipped_context_version);
  reply.put_integer("destroyed_borrowed", capsule.destroyed_borrowed);
  reply.put_integer("wrong_handles", capsule.wrong_handles);
  reply.put_integer("undestroyed", (capsule.has_list ? 1 : 0) + (capsule.has_context ? 1 : 0));
  return reply;
}

}  // namespace hurray::host::handoff
