#include "lent.hpp"

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>

#include "../pages.hpp"
#include "waiting.hpp"

namespace hurray::host::handoff {
namespace {

/// The calls of one callback. Its address is the callback's context.
struct Record {
  void* handle;
  LentTensor::Witness witness;
  int calls = 0;
  bool same_arguments = true;
  bool was_amiss = false;
};

struct Ledger {
  std::mutex mutex;
  std::deque<Record> records;
};

// It outlives main(), as a testee's threads may.
Ledger& ledger() {
  static Ledger& instance = *new Ledger;
  return instance;
}

void* new_record(void* handle, LentTensor::Witness witness) {
  const std::lock_guard lock(ledger().mutex);
  return &ledger().records.emplace_back(Record{handle, std::move(witness)});
}

Record record_at(const void* context) {
  const std::lock_guard lock(ledger().mutex);
  return *static_cast<const Record*>(context);
}

// It follows neither pointer, since either may be wrong.
void note_release(void* handle, void* context) {
  const std::lock_guard lock(ledger().mutex);
  std::deque<Record>& records = ledger().records;
  const auto found = std::ranges::find_if(
      records, [&](const Record& each) { return &each == context || each.handle == handle; });
  if (found == records.end()) return;
  if (&*found != context || found->handle != handle) found->same_arguments = false;
  if (++found->calls == 1 && found->witness) found->was_amiss = found->witness();
}

bool is_returned(const HurrayLoan& loan) {
  return record_at(loan.release_context).calls != 0 &&
         (loan.release_event == nullptr || record_at(loan.event_context).calls != 0);
}

}  // namespace

std::string data_name(std::size_t j) { return "tensor[0].data[" + std::to_string(j) + "]"; }

LentTensor LentTensor::in_host_memory(const Request& request) {
  constexpr std::size_t kPage = 4096;
  const auto byte = [&](const char* name) {
    return static_cast<std::uint8_t>(bounded(request, name, 0, UINT8_MAX));
  };
  HurrayLoan loan{};
  loan.alignment = static_cast<std::uint32_t>(bounded(request, "alignment", 64, kPage));
  loan.device_tag = byte("device_tag");
  loan.sync_mode = byte("sync_mode");
  loan.memory_class = byte("memory_class");
  const bool is_devices_own = loan.device_tag != 0 && loan.memory_class == 0;

  LentTensor lent;
  for (std::size_t j = 0; request.find(data_name(j)) != nullptr; ++j) {
    const std::vector<std::uint8_t> bytes = request.bytes(data_name(j));
    const auto pages = std::make_shared<Pages>(kPage + bytes.size());
    std::uint8_t* data = pages->data() + loan.alignment % kPage;
    const bool is_readable = !is_devices_own && !bytes.empty();
    if (is_readable) {
      pages->allow_access();
      std::ranges::copy(bytes, data);
    }
    loan.data = data;
    loan.byte_size = bytes.size();
    lent.add(loan, [=] {
      const bool has_changed = is_readable && !std::equal(bytes.begin(), bytes.end(), data);
      pages->forbid_access();
      return has_changed;
    });
  }
  return lent;
}

void LentTensor::add(HurrayLoan loan, Witness witness) {
  loan.release = note_release;
  loan.release_context = new_record(loan.data, std::move(witness));
  if (loan.sync_mode == 1) {
    loan.release_event = note_release;
    loan.event_context = new_record(loan.sync_handle, {});
  }
  loans_.push_back(loan);
}

int LentTensor::release_calls() const {
  int calls = 0;
  for (const HurrayLoan& loan : loans_) calls += record_at(loan.release_context).calls;
  return calls;
}

bool LentTensor::was_amiss(std::size_t j) const {
  return record_at(loans_[j].release_context).was_amiss;
}

bool LentTensor::report_releases(Reply& reply) const {
  comes_true(kPatience, [&] { return std::ranges::all_of(loans_, is_returned); });
  bool is_each_once = true;
  bool same_arguments = true;
  int event_calls = 0;
  for (const HurrayLoan& loan : loans_) {
    const Record buffer = record_at(loan.release_context);
    reply.put_integer("release_calls", buffer.calls);
    is_each_once = is_each_once && buffer.calls == 1;
    same_arguments = same_arguments && buffer.same_arguments;
    if (loan.release_event == nullptr) continue;
    const Record event = record_at(loan.event_context);
    event_calls += event.calls;
    same_arguments = same_arguments && event.same_arguments;
  }
  reply.put_integer("same_release_arguments", same_arguments);
  reply.put_integer("event_release_calls", event_calls);
  return is_each_once;
}

bool LentTensor::report_host_memory(Reply& reply) const {
  const bool is_each_once = report_releases(reply);
  for (std::size_t j = 0; j < loans_.size(); ++j) {
    reply.put_integer("changed[" + std::to_string(j) + "]", was_amiss(j));
  }
  return is_each_once;
}

}  // namespace hurray::host::handoff
