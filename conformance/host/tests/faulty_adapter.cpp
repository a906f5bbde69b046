// The reference adapter with one deliberate fault in its hand-offs, which HURRAY_FAULT names. It
// stands between the host and the reference, and spoils what passes between them.

#include <dlfcn.h>
#include <hurray_adapter.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "faulty_segments.hpp"
#include "hurray/device/context.hpp"

namespace hurray::test {
namespace {

bool fault(std::string_view name) {
  const char* chosen = std::getenv("HURRAY_FAULT");
  return chosen != nullptr && name == chosen;
}

void touch(const void* address) { static_cast<void>(*static_cast<const volatile char*>(address)); }

void release(const HurrayLoan& loan) { loan.release(loan.data, loan.release_context); }
void release_event(const HurrayLoan& loan) {
  loan.release_event(loan.sync_handle, loan.event_context);
}

// Makes `action` the whole of a callback.
void replace(void (*&callback)(void*, void*), void*& context, std::function<void()> action) {
  context = new std::function<void()>(std::move(action));
  callback = [](void*, void* stored) {
    const std::unique_ptr<std::function<void()>> once(static_cast<std::function<void()>*>(stored));
    (*once)();
  };
}

void on_release(HurrayLoan& loan, std::function<void()> action) {
  replace(loan.release, loan.release_context, std::move(action));
}

// As an object that belongs to one thread does.
std::function<void()> tied_to_this_thread(std::function<void()> action) {
  return [action = std::move(action), owner = std::this_thread::get_id()] {
    if (std::this_thread::get_id() != owner) std::abort();
    action();
  };
}

/// The call that the reference sees.
struct Spoiled : HurrayCall {
  explicit Spoiled(HurrayCall* call) : HurrayCall(*call), host(call) {}

  HurrayCall* host;
  std::deque<HurrayLoan> taken;
  std::vector<HurrayLoan> given;
  std::vector<std::uint8_t> descriptor;
  std::optional<device::Stream> own_stream;
  std::string socket;
};

Spoiled* current = nullptr;

// ---- As a consumer

bool ignores_mode() { return fault("ignores-mode") || fault("syncs-wrong-stream"); }

const HurrayLoan* take(HurrayCall* /*call*/, std::size_t index) {
  if (index < current->taken.size()) return &current->taken[index];
  const HurrayLoan* lent = current->host->take(current->host, index);
  if (lent == nullptr) return nullptr;
  const HurrayLoan real = *lent;
  HurrayLoan& loan = current->taken.emplace_back(real);
  if (fault("never-releases")) on_release(loan, [] {});
  if (fault("releases-twice")) on_release(loan, [real] { release(real), release(real); });
  if (fault("reads-after-release")) on_release(loan, [real] { release(real), touch(real.data); });
  if (fault("releases-later")) {
    on_release(loan, [real] {
      std::thread([real] {
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        release(real);
      }).detach();
    });
  }
  if (fault("negates-scales") && index == 1) {
    on_release(loan, [real] { static_cast<std::uint8_t*>(real.data)[3] ^= 0x80, release(real); });
  }
  if (fault("reads-device-memory")) touch(loan.data);
  if (fault("releases-before-work")) {
    release(real);
    on_release(loan, [] {});
  }
  if (loan.sync_mode == 1 && (fault("releases-event-twice") || ignores_mode())) release_event(real);
  if (ignores_mode()) loan.sync_mode = 0;
  return &loan;
}

// A descriptor of one buffer and no section ends with that buffer's handle.
const std::uint8_t* get_bytes(HurrayCall* /*call*/, const char* name, std::size_t* size) {
  constexpr std::size_t kSyncModeFromEnd = 3;
  const std::uint8_t* bytes = current->host->get_bytes(current->host, name, size);
  if (!ignores_mode() || !std::string_view(name).ends_with(".descriptor")) return bytes;
  current->descriptor.assign(bytes, bytes + *size);
  current->descriptor[*size - kSyncModeFromEnd] = 0;
  return current->descriptor.data();
}

// ---- As a producer

// Moves the bytes to `offset` on a page that is never freed.
void move_to_copy(HurrayLoan& loan, std::size_t offset) {
  static auto& copies = *new std::vector<Buffer>;
  const Buffer& copy = copies.emplace_back(*Buffer::allocate(offset + loan.byte_size, 4096));
  const HurrayLoan real = loan;
  loan.data = std::memcpy(copy.writable_bytes().data() + offset, loan.data, loan.byte_size);
  release(real);
  on_release(loan, [] {});
}

// The first consumer's loan stands for all of them, under a count of our own.
void share_first(HurrayLoan& loan, bool is_counted) {
  static HurrayLoan first;
  static volatile int count = 0;
  if (current->given.empty()) {
    first = loan;
    count = 0;
  } else {
    release(loan);
  }
  if (is_counted || count == 0) count = count + 1;
  on_release(loan, [] {
    const int left = count - 1;
    if (fault("counts-unsafely-and-slowly")) std::this_thread::yield();
    count = left;
    if (left == 0) release(first);
  });
}

void release_all_with_first(HurrayLoan& loan) {
  static std::vector<HurrayLoan> held;
  held.push_back(loan);
  on_release(loan, [] {
    std::ranges::for_each(held, release);
    held.clear();
  });
}

void give(HurrayCall* /*call*/, const HurrayLoan* given) {
  const HurrayLoan real = *given;
  HurrayLoan loan = real;
  if (fault("aligns-to-16")) move_to_copy(loan, 16);
  if (fault("aligns-to-64")) move_to_copy(loan, 64);
  if (fault("copies")) move_to_copy(loan, 0);
  if (fault("reuses-buffer") && !current->given.empty()) {
    std::memcpy(current->given[0].data, loan.data, loan.byte_size);
  }
  if (fault("reuses-scales") && current->given.size() == 3) {
    std::memcpy(current->given[1].data, loan.data,
                std::min(loan.byte_size, current->given[1].byte_size));
  }
  if (fault("tied-to-thread")) on_release(loan, tied_to_this_thread([real] { release(real); }));
  if (fault("event-tied-to-thread")) {
    replace(loan.release_event, loan.event_context,
            tied_to_this_thread([real] { release_event(real); }));
  }
  if (fault("always-says-synced")) {
    if (loan.sync_mode == 1) release_event(real);
    loan.sync_mode = 0;
    loan.sync_handle = nullptr;
    loan.release_event = nullptr;
  }
  if (fault("does-not-count")) share_first(loan, false);
  if (fault("counts-unsafely-and-slowly")) share_first(loan, true);
  if (fault("keeps-segment")) loan.release = nullptr;
  if (fault("signals-at-first-release")) release_all_with_first(loan);
  if (fault("serves-one-consumer") && !current->given.empty()) return release(real);
  current->given.push_back(loan);
  current->host->give(current->host, &loan);
}

void* own_stream() {
  HurrayCall* host = current->host;
  const device::Context context =
      std::string_view(host->get(host, "device")) == "cuda"
          ? *device::Context::open(Device::Cuda)
          : *device::Context::of_opencl_queue(host->get_pointer(host, "stream"));
  return current->own_stream.emplace(*context.create_stream()).native();
}

// ---- As a caller of the C ABI

template <typename... Arguments>
std::int32_t call_host(const char* name, Arguments... arguments) {
  void* function = current->host->get_pointer(current->host, name);
  return reinterpret_cast<std::int32_t (*)(Arguments...)>(function)(arguments...);
}

std::int32_t assume_version(const void* /*context*/, std::uint32_t* out) {
  *out = 4;
  return 0;
}

std::int32_t get_and_destroy(const void* list, std::uint64_t index, void** out) {
  call_host("hurray_buffer_list_get", list, index, out);
  return call_host("hurray_buffer_destroy", *out);
}

std::int32_t peek_behind(const void* buffer, void** out) {
  touch(buffer);
  return call_host("hurray_buffer_data_ptr", buffer, out);
}

std::int32_t destroy_and_read(void** context) {
  const std::uint8_t* bytes = nullptr;
  std::uint64_t size = 0;
  call_host("hurray_tensor_context_descriptor", static_cast<const void*>(*context), &bytes, &size);
  call_host("hurray_tensor_context_destroy", context);
  touch(bytes);
  return 0;
}

std::int32_t destroy_as_list(void** context) {
  return call_host("hurray_buffer_list_destroy", context);
}

std::int32_t forget(void** /*context*/) { return 0; }

void* get_pointer(HurrayCall* /*call*/, const char* name) {
  void* pointer = current->host->get_pointer(current->host, name);
  const auto swap = [&](const char* when, std::string_view which, auto* function) {
    if (fault(when) && which == name) pointer = reinterpret_cast<void*>(function);
  };
  swap("assumes-context-version", "hurray_tensor_context_abi_version", assume_version);
  swap("destroys-borrowed", "hurray_buffer_list_get", get_and_destroy);
  swap("peeks", "hurray_buffer_data_ptr", peek_behind);
  swap("keeps-descriptor", "hurray_tensor_context_destroy", destroy_and_read);
  swap("destroys-wrongly", "hurray_tensor_context_destroy", destroy_as_list);
  swap("leaks-context", "hurray_tensor_context_destroy", forget);
  if (fault("syncs-wrong-stream") && std::string_view(name) == "stream") return own_stream();
  return pointer;
}

const HurrayAdapter& reference() {
  static const HurrayAdapter* adapter = reinterpret_cast<const HurrayAdapter* (*)()>(
      dlsym(dlopen(HURRAY_REFERENCE_ADAPTER, RTLD_NOW), "hurray_adapter"))();
  return *adapter;
}

HurrayAnswer answer(HurrayCall* host) {
  Spoiled call(host);
  current = &call;
  call.get = [](HurrayCall*, const char* name) {
    const bool is_relayed = !current->socket.empty() && std::string_view(name) == "socket";
    return is_relayed ? current->socket.c_str() : current->host->get(current->host, name);
  };
  call.put = [](HurrayCall*, const char* name, const char* text) {
    current->host->put(current->host, name, text);
  };
  call.message = [](HurrayCall*, const char* text) { current->host->message(current->host, text); };
  call.get_bytes = get_bytes;
  call.take = take;
  call.give = give;
  call.get_pointer = get_pointer;

  const SegmentFaults faults{fault("unsealed"), fault("ignores-signal"), fault("declares-64")};
  std::optional<SegmentRelay> relay;
  if (faults.is_unsealed || faults.ignores_signal || faults.declares_64) {
    relay.emplace(static_cast<int>(hurray_get_int(host, "socket")), faults);
    call.socket = std::to_string(relay->socket());
  }
  return reference().answer(&call);
}

}  // namespace
}  // namespace hurray::test

const HurrayAdapter* hurray_adapter() {
  static HurrayAdapter adapter = hurray::test::reference();
  adapter.answer = hurray::test::answer;
  return &adapter;
}
