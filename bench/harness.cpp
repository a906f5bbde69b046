#include "harness.hpp"

#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <utility>

#include "report.hpp"

namespace hurray::bench {
namespace {

constexpr double kTurnSeconds = 0.003;
constexpr std::size_t kLeastRounds = 7;

struct Results {
  std::vector<Row> rows;
  bool failed = false;
};

Results& results() {
  static Results all;
  return all;
}

double seconds_for(const Side& side, std::uint64_t times) {
  if (side.before) side.before();
  const auto start = std::chrono::steady_clock::now();
  side.work(times);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The first turn is a warm-up.
std::uint64_t times_per_turn(const Side& side) {
  std::uint64_t times = 1;
  if (seconds_for(side, 1) > 10 * kTurnSeconds || side.before) return times;
  while (seconds_for(side, times) < kTurnSeconds) times *= 2;
  return times;
}

// Each side's median time for one unit of its amount. The sides take turns, and each round starts
// with the next one, so that drift and a neighbour's leftovers fall on all alike.
std::vector<double> median_seconds(const std::vector<const Side*>& sides, double row_seconds) {
  std::vector<std::uint64_t> times(sides.size());
  std::ranges::transform(sides, times.begin(), [](const Side* s) { return times_per_turn(*s); });

  std::vector<std::vector<double>> samples(sides.size());
  double spent = 0;
  for (std::size_t round = 0; round < kLeastRounds || spent < row_seconds; ++round) {
    for (std::size_t turn = 0; turn < sides.size(); ++turn) {
      const std::size_t i = (round + turn) % sides.size();
      const double seconds = seconds_for(*sides[i], times[i]);
      samples[i].push_back(seconds / static_cast<double>(times[i]) / sides[i]->amount);
      spent += std::max(seconds, kTurnSeconds);
    }
  }

  std::vector<double> medians;
  for (std::vector<double>& turns : samples) {
    std::ranges::sort(turns);
    medians.push_back(turns[turns.size() / 2]);
  }
  return medians;
}

std::pair<double, const char*> in_unit(double seconds, Unit unit) {
  switch (unit) {
    case Unit::Nanoseconds: return {seconds * 1e9, "ns"};
    case Unit::Milliseconds: return {seconds * 1e3, "ms"};
    case Unit::GigabytesPerSecond: return {1e-9 / seconds, "GB/s"};
    case Unit::GigaElementsPerSecond: break;
  }
  return {1e-9 / seconds, "G elements/s"};
}

Row compare(const Comparison& comparison) {
  std::vector<const Side*> sides = {&comparison.ours};
  for (const Side& side : comparison.baselines) sides.push_back(&side);
  const std::vector<double> seconds = median_seconds(sides, comparison.seconds);
  comparison.check();

  const auto fastest = std::min_element(seconds.begin() + 1, seconds.end());
  const auto [ours, unit] = in_unit(seconds[0], comparison.unit);
  return {.name = {},
          .ours = ours,
          .baseline = in_unit(*fastest, comparison.unit).first,
          .baseline_name = sides[static_cast<std::size_t>(fastest - seconds.begin())]->name,
          .unit = unit,
          .ratio = *fastest / seconds[0]};
}

// Google Benchmark selects, runs and prints the rows. Its own Time column is the whole row's.
bool add_row(const std::string& name, double target, std::function<Row()> measure) {
  const auto run = [name, target, measure = std::move(measure)](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        Row row = measure();
        row.name = name;
        row.target = target;
        state.counters.insert(
            {{"ours", row.ours}, {"baseline", row.baseline}, {"ratio", row.ratio}});
        state.SetLabel(row.unit + ", beside " + row.baseline_name +
                       (row.ratio < target ? ": UNDER TARGET" : ""));
        results().rows.push_back(row);
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
        results().failed = true;
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->Iterations(1)->Unit(benchmark::kSecond);
  return true;
}

double status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stod(line.substr(key.size())) * 1024;
  }
  throw std::runtime_error("/proc/self/status has no " + key);
}

}  // namespace

bool add(const std::string& name, double target, std::function<Comparison()> prepare) {
  return add_row(name, target, [prepare = std::move(prepare)] { return compare(prepare()); });
}

bool add_measurement(const std::string& name, double target, std::function<Measurement()> measure) {
  return add_row(name, target, [measure = std::move(measure)] {
    const Measurement m = measure();
    return Row{{}, m.ours, m.baseline, m.baseline_name, m.unit, m.baseline / m.ours};
  });
}

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("failed: " + what);
}

double peak_memory(const std::function<void()>& work) {
  malloc_trim(0);  // Or the work would reuse what is resident already.
  std::ofstream reset("/proc/self/clear_refs");
  require(static_cast<bool>(reset << "5" << std::flush), "resetting the peak of resident memory");
  const double before = status_bytes("VmRSS:");
  work();
  return status_bytes("VmHWM:") - before;
}

void* library_symbol(const char* variable, const char* symbol) {
  const char* path = std::getenv(variable);
  require(path != nullptr, std::string(variable) + " names a library, as `make bench` arranges");
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* address = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (address == nullptr) throw std::runtime_error(dlerror());
  return address;
}

}  // namespace hurray::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::cerr << "usage: hurray-bench [--benchmark_filter=REGEX] [REPORT.json]\n";
    return 2;
  }
  benchmark::RunSpecifiedBenchmarks();
  if (argc == 2) hurray::bench::write_report(argv[1], hurray::bench::results().rows);
  return hurray::bench::results().failed ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
