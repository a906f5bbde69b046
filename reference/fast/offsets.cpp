#include "fast/offsets.hpp"

#include <algorithm>
#include <bit>

namespace hurray::kernels {
namespace {

void tabulate_digits(std::span<const Digit> digits, std::ptrdiff_t base, std::size_t first,
                     std::size_t count, std::ptrdiff_t* out) {
  const Digit digit = digits.front();
  if (digits.size() == 1) {
    for (std::size_t i = 0; i < count; ++i) out[i] = base + digit.term(first + i);
    return;
  }
  // With a stride, each period repeats the one before.
  const std::size_t worked_out = digit.table != nullptr ? count : std::min(count, digit.period);
  std::size_t value = first / digit.period;
  std::size_t rest = first % digit.period;
  for (std::size_t done = 0; done < worked_out; ++value, rest = 0) {
    const std::size_t length = std::min(worked_out - done, digit.period - rest);
    tabulate_digits(digits.subspan(1), base + digit.term(value), rest, length, out + done);
    done += length;
  }
  for (std::size_t i = worked_out; i < count; ++i) out[i] = out[i - digit.period] + digit.stride;
}

}  // namespace

void Offsets::tabulate(std::size_t first, std::size_t count, std::ptrdiff_t* out) const {
  tabulate_digits(digits_, 0, first, count, out);
}

std::uint32_t Offsets::shared_bits(std::uint32_t most) const {
  for (const Digit& digit : digits_) {
    if (digit.period > 1 || digit.stride != 0 || digit.table != nullptr) {
      most = std::min(most, static_cast<std::uint32_t>(std::countr_zero(digit.period)));
    }
  }
  return most;
}

Offsets Offsets::coarser(std::uint32_t bits) const {
  Offsets result;
  for (const Digit& digit : digits_) {
    result.append(std::max<std::size_t>(1, digit.period >> bits), digit.stride, digit.table);
  }
  return result;
}

}  // namespace hurray::kernels
