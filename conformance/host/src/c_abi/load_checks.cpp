// Many handles: one after another, to find leaks, and on several threads at once.

#include <atomic>
#include <vector>

#include "../system/system.hpp"
#include "checks.hpp"
#include "probe.hpp"

namespace hurray::host::c_abi {
namespace {

/// Makes and destroys one kind of handle, as often as it is asked, from any number of threads.
class Rounds {
 public:
  Rounds(const Api& api, const Request& request) : api_(api), kind_(request.text("handle")) {
    if (kind_ == "descriptor" || kind_ == "context") {
      bytes_ = request.bytes("bytes");
    } else if (kind_ == "buffer" || kind_ == "list") {
      require_buffers(api);
    } else {
      throw Refusal{Status::kUnsupported, "there is no handle named " + kind_};
    }
    outstanding_ = 0;
  }

  void run(std::size_t count) const {
    for (std::size_t i = 0; i < count; ++i) {
      if (kind_ == "descriptor") use_descriptor();
      if (kind_ == "buffer") api_.buffer_destroy.must(new_buffer());
      if (kind_ == "list") use_list();
      if (kind_ == "context") use_context();
    }
  }

  /// Callbacks handed over, less calls of them.
  static std::int64_t outstanding() { return outstanding_; }

 private:
  void use_descriptor() const {
    Descriptor* descriptor = nullptr;
    if (api_.descriptor_decode(bytes_.data(), bytes_.size(), &descriptor) == kOk) {
      api_.descriptor_destroy.must(descriptor);
    }
  }

  Buffer* new_buffer() const {
    Buffer* buffer = nullptr;
    ++outstanding_;
    api_.buffer_from_ptr.must(
        memory_, sizeof(memory_), 64, 0, 0, 0, [](void*, void*) { --outstanding_; }, memory_,
        &buffer);
    return buffer;
  }

  void use_list() const {
    List* list = nullptr;
    api_.buffer_list_new.must(1, &list);
    api_.buffer_list_push.must(list, new_buffer());
    api_.buffer_list_push.must(list, new_buffer());
    api_.buffer_list_destroy.must(&list);
  }

  void use_context() const {
    Context* context = nullptr;
    ++outstanding_;
    api_.tensor_context_new.must(
        api_.c_abi_version(), bytes_.data(), bytes_.size(), memory_, [](void*) { --outstanding_; },
        &context);
    api_.tensor_context_destroy.must(&context);
  }

  // Static, so that a library that calls back late finds them still there.
  static inline std::atomic<std::int64_t> outstanding_;
  alignas(64) static inline std::uint8_t memory_[64];

  const Api& api_;
  std::string kind_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace

// A cache, a pool or a quarantine stops growing, and a leak does not. So one quiet batch clears a
// library, and only growth in every single batch counts against it.
Reply check_repetition(const Api& api, const Request& request) {
  constexpr int kBatches = 64;
  constexpr std::int64_t kBatchSize = 250;
  const Rounds rounds(api, request);
  const auto allowance = static_cast<std::int64_t>(bounded(request, "allowance", 0, INT32_MAX));
  if (!os::heap_in_use())
    throw Refusal{Status::kUnsupported, "this platform cannot measure its heap"};

  std::int64_t growth = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    const std::int64_t before = os::heap_in_use().value_or(0);
    rounds.run(kBatchSize);
    growth = (os::heap_in_use().value_or(0) - before) / kBatchSize;
    if (growth <= allowance) {
      Reply reply;
      reply.put_integer("unreleased", Rounds::outstanding());
      return reply;
    }
  }
  throw Refusal{Status::kReject, "the heap still grows by " + std::to_string(growth) +
                                     " bytes a round after " +
                                     std::to_string(kBatches * kBatchSize) + " rounds"};
}

Reply check_concurrency(const Api& api, const Request& request) {
  constexpr std::size_t kThreads = 4;
  constexpr std::size_t kRounds = 2000;
  const Rounds rounds(api, request);
  std::vector<std::future<void>> threads(kThreads);
  for (auto& thread : threads)
    thread = std::async(std::launch::async, [&] { rounds.run(kRounds); });
  for (auto& thread : threads) thread.get();
  Reply reply;
  reply.put_integer("unreleased", Rounds::outstanding());
  return reply;
}

}  // namespace hurray::host::c_abi
