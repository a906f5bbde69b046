// An address pattern along one dimension, or along several that are counted through as one.
//
// In every dense layout but Hilbert's, an element's offset is a sum of one term for each dimension,
// and so is the number of its scale. Each term is the index, written in a mixed radix, times a
// stride for each digit: one digit for strides, one more for each level of tiles or for a block,
// and one for each bit of a Morton code.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "hurray/core/small_vector.hpp"

namespace hurray::kernels {

/// The digit is what is left of the index, divided by `period`. The remainder goes on to the next.
struct Digit {
  std::size_t period;
  std::ptrdiff_t stride;
  const std::ptrdiff_t* table = nullptr;  ///< In place of a stride, for pages and uneven boxes.

  std::ptrdiff_t term(std::size_t value) const {
    return table != nullptr ? table[value] : stride * static_cast<std::ptrdiff_t>(value);
  }
};

/// The most significant digit comes first, and the last has a period of 1. Index 0 has offset 0.
class Offsets {
 public:
  Offsets() noexcept {}  // NOLINT(modernize-use-equals-default): that would clear the inline digits

  /// Leaves out a digit that is always zero, and makes one of two that continue each other.
  void append(std::size_t period, std::ptrdiff_t stride, const std::ptrdiff_t* table = nullptr) {
    if (digits_.empty()) return digits_.push_back({period, stride, table});
    Digit& outer = digits_.back();
    if (period >= outer.period) return;
    if (outer.table == nullptr && table == nullptr && outer.period % period == 0 &&
        outer.stride == stride * static_cast<std::ptrdiff_t>(outer.period / period)) {
      outer = {period, stride};
    } else {
      digits_.push_back({period, stride, table});
    }
  }

  std::span<const Digit> digits() const { return digits_; }

  std::ptrdiff_t operator[](std::size_t index) const {
    std::ptrdiff_t offset = 0;
    for (const Digit& digit : digits_) {
      if (digit.period == 1) return offset + digit.term(index);
      offset += digit.term(index / digit.period);
      index %= digit.period;
    }
    return offset;
  }

  /// The offsets of `count` indices from `first`, for more than one.
  void tabulate(std::size_t first, std::size_t count, std::ptrdiff_t* out) const;

  /// How many indices from `index` on are sure to be neighbours in memory. SIZE_MAX if all are.
  std::size_t run_from(std::size_t index) const {
    std::size_t run = SIZE_MAX;
    for (const Digit& digit : digits_) {
      if (digit.period == 1) return digit.table == nullptr && digit.stride == 1 ? run : 1;
      index %= digit.period;
      run = std::min(run, digit.period - index);
    }
    return run;
  }

  /// Indices that agree but for so many low bits have one offset. At most `most`.
  std::uint32_t shared_bits(std::uint32_t most) const;

  /// The offsets of every 2^`bits`th index, for at most shared_bits().
  Offsets coarser(std::uint32_t bits) const;

 private:
  SmallVector<Digit, 3> digits_;
};

}  // namespace hurray::kernels
