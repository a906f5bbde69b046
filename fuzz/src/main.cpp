// hurray-fuzz --target=NAME [libFuzzer's flags and directories]. The targets share one program,
// since that compiles and links in a third of the time.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>

#include "mutator.hpp"
#include "target.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace hurray::fuzz {
namespace {

struct Target {
  std::string_view name;
  Syntax syntax;
  void (*run)(Settings, ByteSpan);
};

constexpr std::array kTargets = {
#define HURRAY_FUZZ_TARGET(name, syntax) Target{#name, Syntax::syntax, fuzz_##name},
#include "targets.def"
#undef HURRAY_FUZZ_TARGET
};

const Target* chosen = nullptr;

ByteSpan body_of(const std::uint8_t* data, std::size_t size) {
  return ByteSpan(data, size).subspan(std::min(size, kSettingsSize));
}

// Puts `body` after the settings that `out` starts with. What does not fit is cut off.
std::size_t put_body(const Bytes& body, std::uint8_t* out, std::size_t most) {
  const std::size_t size = std::min(body.size(), most - kSettingsSize);
  std::copy_n(body.begin(), size, out + kSettingsSize);
  return kSettingsSize + size;
}

}  // namespace

void fail(const char* file, int line, const char* property) {
  static_cast<void>(std::fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, property));
  std::abort();
}

void mutate_blindly(Bytes& bytes, std::size_t growth) {
  const std::size_t size = bytes.size();
  bytes.resize(std::max<std::size_t>(size + growth, 1));
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
}

extern "C" {

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  std::string names;
  for (const Target& target : kTargets) {
    const std::string flag = std::string("--target=").append(target.name);
    if (std::count(*argv, *argv + *argc, flag) > 0) chosen = &target;
    names.append(" ").append(target.name);
  }
  if (chosen != nullptr) return 0;
  static_cast<void>(std::fprintf(stderr, "error: give --target=NAME, one of:%s\n", names.c_str()));
  std::_Exit(2);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < kSettingsSize) return -1;
  chosen->run(Settings(load_le<std::uint64_t>(data)), body_of(data, size));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed) {
  if (most < kSettingsSize) return size;
  Random random(seed);
  if (size < kSettingsSize || random.one_in(10)) {
    store_le(data, random.one_in(4) ? std::uint64_t{random.below(4)} : random.bits());
    return std::max(size, kSettingsSize);
  }
  return put_body(mutated(chosen->syntax, body_of(data, size), random), data, most);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size,
                                      const std::uint8_t* other, std::size_t other_size,
                                      std::uint8_t* out, std::size_t most, unsigned seed) {
  if (size < kSettingsSize || most < kSettingsSize) return 0;
  Random random(seed);
  std::copy_n(data, kSettingsSize, out);
  const Bytes body =
      crossed(chosen->syntax, body_of(data, size), body_of(other, other_size), random);
  return body.empty() ? 0 : put_body(body, out, most);
}

// A reader may reserve a declared size that it never touches, and must survive being refused.
const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "allocator_may_return_null=1:malloc_context_size=2:quarantine_size_mb=16";
}
}

}  // namespace hurray::fuzz
