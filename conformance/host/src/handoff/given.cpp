#include "given.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>

namespace hurray::host::handoff {
namespace {

void release_one(const HurrayLoan& loan) {
  if (loan.release_event != nullptr) loan.release_event(loan.sync_handle, loan.event_context);
  if (loan.release != nullptr) loan.release(loan.data, loan.release_context);
}

std::span<const std::uint8_t> bytes_of(const HurrayLoan& loan) {
  return {static_cast<const std::uint8_t*>(loan.data), static_cast<std::size_t>(loan.byte_size)};
}

}  // namespace

void release(Loans loans, const Request& request) {
  const std::size_t count = bounded(request, "threads", 0, 16);
  if (count == 0) {
    std::ranges::for_each(loans, release_one);
    return;
  }
  // The threads spin until all are running, since each would finish before the next had woken.
  using Clock = std::chrono::steady_clock;
  const Clock::time_point latest = Clock::now() + std::chrono::milliseconds(20);
  std::atomic<std::size_t> running = 0;
  const auto work = [&](std::size_t first) {
    ++running;
    while (running < count && Clock::now() < latest) {
    }
    for (std::size_t i = first; i < loans.size(); i += count) release_one(loans[i]);
  };
  std::vector<std::future<void>> threads(count);
  for (std::size_t i = 0; i < count; ++i) threads[i] = std::async(std::launch::async, work, i);
  for (std::future<void>& thread : threads) thread.get();
}

void require_count(Loans loans, std::size_t count) {
  if (loans.size() == count) return;
  throw Refusal{Status::kCrash, "the count of buffers that the adapter gave is " +
                                    std::to_string(loans.size()) + ", and not " +
                                    std::to_string(count)};
}

void report_alignment(Loans loans, Reply& reply) {
  constexpr std::uint32_t kPage = 4096;
  constexpr std::uint8_t kOpenCl = 8;
  const auto put = [&](const char* name, const auto& is_counted) {
    reply.put_integer(name, std::ranges::count_if(loans, [&](const HurrayLoan& loan) {
                        return loan.byte_size != 0 && is_counted(loan);
                      }));
  };
  const auto is_off = [](const HurrayLoan& loan, std::uint32_t alignment) {
    const auto address = reinterpret_cast<std::uintptr_t>(loan.data);
    return loan.device_tag != kOpenCl && (alignment == 0 || address % alignment != 0);
  };
  put("below_64", [&](const HurrayLoan& loan) { return is_off(loan, 64); });
  put("below_declared", [&](const HurrayLoan& loan) { return is_off(loan, loan.alignment); });
  put("off_page", [&](const HurrayLoan& loan) { return is_off(loan, kPage); });
  put("declared_below_page", [](const HurrayLoan& loan) { return loan.alignment < kPage; });
}

void GivenMemory::add(const HurrayLoan& loan) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 26;
  if (loan.byte_size > kMostBytes) {
    throw Refusal{Status::kCrash, "the adapter gave a buffer of " + std::to_string(loan.byte_size) +
                                      " bytes, far more than the case has"};
  }
  const std::span<const std::uint8_t> bytes = bytes_of(loan);
  contents_.emplace_back(bytes.begin(), bytes.end());
  loans_.push_back(loan);
}

bool GivenMemory::has_changed(std::size_t i) const {
  return !std::ranges::equal(bytes_of(loans_[i]), contents_[i]);
}

void GivenMemory::report(std::size_t count, Reply& reply) const {
  reply.put_integer("buffer_count", count);
  for (std::size_t i = 0; i < count; ++i) {
    bool changed = false;
    for (std::size_t at = i; at < loans_.size(); at += count) changed = changed || has_changed(at);
    const std::string index = "[" + std::to_string(i) + "]";
    reply.put("data" + index, to_hex(contents_[i]));
    reply.put_integer("changed" + index, changed);
  }
  report_alignment(loans_, reply);
}

}  // namespace hurray::host::handoff
