// The run-time switch of the proof's builds (docs/proof.md). It is only ever compiled into a copy
// of the sources. HURRAY_PROOF names the one change that is on, by number or by clause, and
// HURRAY_PROOF_TRACE a file that gets a line for each place that the program comes to.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <type_traits>

namespace hurray_proof {

inline const char* const kChosen = std::getenv("HURRAY_PROOF") ? std::getenv("HURRAY_PROOF") : "";
inline const int kChosenNumber = std::atoi(kChosen);
inline const char* const kTrace = std::getenv("HURRAY_PROOF_TRACE");

inline void trace(int number) {
  if (kTrace == nullptr) return;
  if (std::FILE* file = std::fopen(kTrace, "a")) {
    std::fprintf(file, "%d\n", number);
    std::fclose(file);
  }
}

// The linker keeps this symbol only if something can call the code around change `Number`.
template <int Number>
[[gnu::noinline, gnu::no_sanitize("address")]] bool reached() {
  static bool traced = false;
  if (kTrace != nullptr && !__atomic_exchange_n(&traced, true, __ATOMIC_RELAXED)) trace(Number);
  return kChosenNumber == Number;
}

/// Whether check `number`, which has just failed, is to be ignored.
inline bool is_off(int number, std::string_view clause) {
  if (clause.empty()) return false;
  trace(number);
  return kChosenNumber == number || clause == kChosen;
}

/// `value`, as if it had been held in half its bits. CMake's test of the compiler reads this as
/// C++17.
template <typename T, typename = std::enable_if_t<std::is_integral_v<T> && sizeof(T) != 1>>
constexpr T halved(T value) {
  constexpr int kLost = sizeof(T) * 4;
  return static_cast<T>(static_cast<T>(value << kLost) >> kLost);
}

}  // namespace hurray_proof

#define HURRAY_PROOF_ON(number) \
  (!__builtin_is_constant_evaluated() && ::hurray_proof::reached<number>())
