// Carries operations over the adapter ABI.

#include <hurray_adapter.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <exception>

#include "handoff/checks.hpp"
#include "pages.hpp"
#include "shared_library.hpp"
#include "testee.hpp"

namespace hurray::host {
namespace {

// Each guard takes two mappings, of which Linux gives a process about 65,000.
constexpr std::size_t kMostGuarded = 4096;

bool is_one_line(std::string_view text) {
  return text.find('\r') == std::string_view::npos && text.find('\n') == std::string_view::npos;
}

bool is_name(const char* name) {
  return name != nullptr && *name != '\0' &&
         std::ranges::all_of(std::string_view(name),
                             [](char c) { return c > ' ' && c <= '~' && c != '='; });
}

/// One request as the adapter sees it. Nothing may be thrown through the adapter's frames, so a
/// fault is remembered, and reported once it has returned.
class Call : public HurrayCall {
 public:
  Call(const Request& request, const handoff::Offer& offer)
      : HurrayCall{HURRAY_ADAPTER_ABI_VERSION,
                   sizeof(HurrayCall),
                   request.operation.c_str(),
                   on_get,
                   on_get_bytes,
                   on_put,
                   on_put_bytes,
                   on_message,
                   on_take,
                   on_give,
                   on_get_pointer},
        request_(request),
        offer_(offer) {}

  Reply finish(HurrayAnswer answer) {
    if (!misuse_.empty()) throw Refusal{Status::kCrash, "the adapter " + misuse_};
    if (thrown_) std::rethrow_exception(thrown_);
    switch (answer) {
      case HURRAY_ACCEPT: reply_.status = Status::kAccept; break;
      case HURRAY_REJECT: reply_.status = Status::kReject; break;
      case HURRAY_UNSUPPORTED: reply_.status = Status::kUnsupported; break;
      case HURRAY_CRASH: reply_.status = Status::kCrash; break;
      default:
        throw Refusal{Status::kCrash, "the adapter returned " + std::to_string(answer) +
                                          ", which is not a HurrayAnswer"};
    }
    return std::move(reply_);
  }

 private:
  static Call& self(HurrayCall* call) { return *static_cast<Call*>(call); }

  static const char* on_get(HurrayCall* call, const char* name) noexcept {
    const std::string* text = name == nullptr ? nullptr : self(call).request_.find(name);
    return text == nullptr ? nullptr : text->c_str();
  }

  static const std::uint8_t* on_get_bytes(HurrayCall* call, const char* name,
                                          std::size_t* size) noexcept {
    if (size == nullptr) {
      self(call).misuse_ = "passed a null size to get_bytes";
      return nullptr;
    }
    *size = 0;
    const char* text = on_get(call, name);
    if (text == nullptr) return nullptr;
    const auto [entry, is_new] = self(call).inputs_.try_emplace(text);
    if (is_new) entry->second = self(call).decoded(text);
    *size = entry->second.size();
    return entry->second.data();
  }

  // Bytes that last as long as the call. Their address is null unless `text` is hex.
  std::span<const std::uint8_t> decoded(std::string_view text) {
    std::optional<std::vector<std::uint8_t>> bytes = from_hex(text);
    if (!bytes) return {};
    if (guarded_.size() == kMostGuarded) {
      bytes->reserve(1);  // No bytes have an address too.
      return unguarded_.emplace_back(std::move(*bytes));
    }
    const GuardedBytes& guarded = guarded_.emplace_back(*bytes);
    return {guarded.data(), guarded.size()};
  }

  static void on_put(HurrayCall* call, const char* name, const char* text) noexcept {
    if (!is_name(name)) {
      self(call).misuse_ = "put a name that is not printable ASCII without spaces and '='";
    } else if (text == nullptr || !is_one_line(text)) {
      self(call).misuse_ = std::string("put a value for ") + name + " that is null or not one line";
    } else {
      self(call).reply_.put(name, text);
    }
  }

  static void on_put_bytes(HurrayCall* call, const char* name, const void* data,
                           std::size_t size) noexcept {
    if (data == nullptr && size != 0) {
      on_put(call, name, nullptr);
    } else {
      on_put(call, name, to_hex({static_cast<const std::uint8_t*>(data), size}).c_str());
    }
  }

  static void on_message(HurrayCall* call, const char* text) noexcept {
    self(call).reply_.message = text == nullptr ? "" : text;
  }

  static const HurrayLoan* on_take(HurrayCall* call, std::size_t index) noexcept {
    const std::vector<HurrayLoan>& lent = self(call).offer_.lent;
    return index < lent.size() ? &lent[index] : nullptr;
  }

  static void on_give(HurrayCall* call, const HurrayLoan* loan) noexcept {
    if (!self(call).offer_.receive) {
      self(call).misuse_ = "gave a buffer, and none was asked for";
    } else if (loan == nullptr || (loan->data == nullptr && loan->byte_size != 0)) {
      self(call).misuse_ = "gave a null buffer";
    } else {
      try {
        self(call).offer_.receive(*loan);
      } catch (...) {
        self(call).thrown_ = std::current_exception();
      }
    }
  }

  static void* on_get_pointer(HurrayCall* call, const char* name) noexcept {
    const auto& pointers = self(call).offer_.pointers;
    const auto found = name == nullptr ? pointers.end() : pointers.find(name);
    return found == pointers.end() ? nullptr : found->second;
  }

  const Request& request_;
  const handoff::Offer& offer_;
  std::map<const char*, std::span<const std::uint8_t>> inputs_;  // By their text in the request.
  std::deque<GuardedBytes> guarded_;
  std::deque<std::vector<std::uint8_t>> unguarded_;
  Reply reply_;
  std::string misuse_;
  std::exception_ptr thrown_;
};

const HurrayAdapter& open_adapter(const std::string& path) {
  const SharedLibrary library(path);
  const auto refusal = [&](const std::string& why) {
    return Refusal{Status::kUnsupported, path + why};
  };
  const auto entry = library.find<const HurrayAdapter*()>("hurray_adapter");
  if (entry == nullptr) {
    const bool is_standard = library.find<void()>("hurray_c_abi_version") != nullptr;
    throw refusal(is_standard ? " exports the standard C ABI, not hurray_adapter: use --library"
                              : " does not export hurray_adapter (is it extern \"C\"?)");
  }
  const HurrayAdapter* adapter = entry();
  if (adapter == nullptr) throw refusal(": hurray_adapter returned null");
  if (adapter->abi_version != HURRAY_ADAPTER_ABI_VERSION) {
    throw refusal(" has adapter ABI version " + std::to_string(adapter->abi_version) +
                  ", and this suite speaks version " + std::to_string(HURRAY_ADAPTER_ABI_VERSION));
  }
  // Not sizeof: adapters built before a member was added must keep loading.
  constexpr std::size_t kFirstSize = offsetof(HurrayAdapter, answer) + sizeof(adapter->answer);
  if (adapter->struct_size < kFirstSize) {
    throw refusal(" gives a struct_size of " + std::to_string(adapter->struct_size) +
                  ", below the " + std::to_string(kFirstSize) + " bytes of a HurrayAdapter");
  }
  if (adapter->answer == nullptr) throw refusal(" has no answer function");
  return *adapter;
}

std::string as_line(const char* text) {
  std::string line = text == nullptr ? "" : text;
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return line;
}

class Adapter final : public Testee {
 public:
  explicit Adapter(const std::string& path) : adapter_(open_adapter(path)) {}

  Values hello() const override {
    return {{"name", as_line(adapter_.name)},
            {"version", as_line(adapter_.version)},
            {"features", as_line(adapter_.features)}};
  }

  Reply answer(const Request& request) override {
    const auto ask = [&](const Request& asked, const handoff::Offer& offer) {
      Call call(asked, offer);
      return call.finish(adapter_.answer(&call));
    };
    return handoff::is_check(request) ? handoff::run_check(ask, request) : ask(request, {});
  }

 private:
  const HurrayAdapter& adapter_;
};

}  // namespace

std::unique_ptr<Testee> load_adapter(const std::string& path) {
  return std::make_unique<Adapter>(path);
}

}  // namespace hurray::host
