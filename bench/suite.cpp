// The time that `hurray-conformance run` takes, from its start to its exit.
#include <chrono>
#include <cstdlib>
#include <string>

#include "harness.hpp"

namespace hurray::bench {
namespace {

constexpr double kSuiteSeconds = 20;

Measurement time_suite(const std::string& testee) {
  const std::string command = "'" HURRAY_RUNNER "' run " + testee + " >/dev/null";
  const auto start = std::chrono::steady_clock::now();
  const int status = std::system(command.c_str());
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  require(status == 0, "the testee conforms");
  return {taken.count(), kSuiteSeconds, "our budget", "s"};
}

// The C starter claims only Level 1. The reference is asked every case, the network's too.
const bool suite_registered =
    add_measurement("suite.run/c-starter", 1,
                    [] { return time_suite("--adapter '" HURRAY_STARTER "'"); }) &&
    add_measurement("suite.run/reference", 1, [] { return time_suite(""); });

}  // namespace
}  // namespace hurray::bench
