// What a fuzz target is (docs/fuzzing.md).
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "hurray/core/bytes.hpp"

namespace hurray::fuzz {

/// An input is this many bytes of settings, then what the parser gets.
inline constexpr std::size_t kSettingsSize = 8;

/// A target's options, taken one after another from the settings. Zero gives the usual ones.
class Settings {
 public:
  explicit Settings(std::uint64_t digits) : digits_(digits) {}

  std::uint32_t below(std::uint32_t count) {
    const auto digit = static_cast<std::uint32_t>(digits_ % count);
    digits_ /= count;
    return digit;
  }

  bool flag() { return below(2) == 1; }

  template <typename T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[below(static_cast<std::uint32_t>(options.size()))];
  }

 private:
  std::uint64_t digits_;
};

/// Says which property does not hold, and aborts.
[[noreturn]] void fail(const char* file, int line, const char* property);

#define HURRAY_PROPERTY(...) \
  ((__VA_ARGS__) ? static_cast<void>(0) : ::hurray::fuzz::fail(__FILE__, __LINE__, #__VA_ARGS__))

inline std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

#define HURRAY_FUZZ_TARGET(name, syntax) void fuzz_##name(Settings settings, ByteSpan input);
#include "targets.def"
#undef HURRAY_FUZZ_TARGET

}  // namespace hurray::fuzz
