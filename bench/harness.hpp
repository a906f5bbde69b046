// Times us beside our baselines, in turns, and collects the rows of bench.json
// (docs/performance.md).
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace hurray::bench {

/// How a time is reported. The rates divide a Side's `amount` by it; the times divide it by that.
enum class Unit : std::uint8_t {
  Nanoseconds,
  Milliseconds,
  GigabytesPerSecond,
  GigaElementsPerSecond
};

/// One contestant.
struct Side {
  std::string name;

  /// Does the work `times` times. Short work is repeated until a turn takes a few milliseconds.
  std::function<void(std::uint64_t times)> work;

  /// The bytes, elements or items in one piece of work.
  double amount = 1;

  /// Runs before each turn, untimed. With it, `times` is always 1.
  std::function<void()> before = {};
};

/// A `work` that repeats `once`.
template <typename Once>
auto repeating(Once once) {
  return [once = std::move(once)](std::uint64_t times) mutable {
    for (std::uint64_t i = 0; i < times; ++i) once();
  };
}

/// Whatever the sides use must live as long as they do: capture it in a shared_ptr.
struct Comparison {
  Unit unit;
  Side ours;
  std::vector<Side> baselines;  ///< The fastest is reported.

  /// Runs after the timing, and calls require() to check that the results agree.
  std::function<void()> check;

  /// The sides take turns for at least this long.
  double seconds = 0.6;
};

/// Figures that are not times, such as peak memory. Less is better.
struct Measurement {
  double ours;
  double baseline;
  std::string baseline_name;
  std::string unit;
};

/// Registers a row, at namespace scope: `const bool registered = add("file.open", 10, prepare);`.
/// Names of the form "row/variant" make one row, which reports its worst variant. `target` is the
/// ratio that we aim for, or 0. `prepare` runs only if the row is selected.
bool add(const std::string& name, double target, std::function<Comparison()> prepare);
bool add_measurement(const std::string& name, double target, std::function<Measurement()> measure);

/// Unless `holds`, fails the row, and so the run.
void require(bool holds, const std::string& what);

/// The most that `work` adds to this process's resident memory, in bytes.
double peak_memory(const std::function<void()>& work);

/// How often `work` calls operator new on this thread.
std::uint64_t allocations(const std::function<void()>& work);

/// A symbol of the shared library whose path is in the environment variable `variable`. Baselines
/// are loaded in this way, so that the benchmarks compile without them. Fails the row if absent.
void* library_symbol(const char* variable, const char* symbol);

/// A function of bench/peer, which wraps the authors' Rust crates.
template <typename Function>
Function* peer_function(const char* symbol) {
  return reinterpret_cast<Function*>(library_symbol("HURRAY_BENCH_PEER", symbol));
}

}  // namespace hurray::bench
