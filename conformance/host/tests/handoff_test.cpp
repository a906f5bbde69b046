// The hand-off cases, through the runner: each clause can fail, and for the right reason.

#include <gtest/gtest.h>

#include <future>

#include "runs.hpp"

namespace hurray::test {
namespace {

// The drivers keep memory that is not ours to free, and the faults leak on purpose.
constexpr const char* kNoLeakCheck = "ASAN_OPTIONS=detect_leaks=0 ";

Reports run_handoffs(const std::string& environment, const std::string& options) {
  return run_part("handoff.json", kNoLeakCheck + environment,
                  "--adapter faulty_adapter.so " + options);
}

struct Breach {
  std::string fault;
  std::string id;      // After "handoff/" and the group.
  std::string clause;  // That the case must grade.
  std::string field;   // The first that is wrong, or "crash".
};

// All at once, since they mostly wait.
void expect_found(const std::string& group, const std::vector<Breach>& breaches,
                  const std::string& environment = "") {
  std::vector<std::future<Reports>> runs;
  runs.reserve(breaches.size());
  for (const Breach& breach : breaches) {
    runs.push_back(
        std::async(std::launch::async, run_handoffs, environment + " HURRAY_FAULT=" + breach.fault,
                   "--case handoff/" + group + breach.id + " --clause " + breach.clause));
  }
  for (std::size_t i = 0; i < breaches.size(); ++i) {
    const nlohmann::json report = runs[i].get().at("handoff/" + group + breaches[i].id);
    const std::string seen =
        report.contains("difference") ? report["difference"]["field"] : report["outcome"];
    EXPECT_EQ(seen, breaches[i].field) << breaches[i].fault << ": " << report;
  }
}

bool can_run(const std::string& device, const std::string& environment = "") {
  const std::string id = "handoff/" + device + "/consume/producer-synced";
  return run_handoffs(environment, "--features 'handoff.*' --case " + id).at(id).at("outcome") ==
         "pass";
}

std::vector<Breach> device_breaches() {
  return {
      {"ignores-mode", "consume/event", "sync.event-wait", "data[0]"},
      {"ignores-mode", "consume/other-stream", "sync.consumer-stream", "data[0]"},
      {"ignores-mode", "consume/other-stream", "sync.consumer-inspects", "data[0]"},
      {"releases-event-twice", "consume/event", "sync.event-release", "event_release_calls"},
      {"releases-before-work", "consume/event", "sync.release-after-work", "released_early"},
      {"syncs-wrong-stream", "pass-on/producer-synced", "abi.host-wait", "data[0]"},
      {"syncs-wrong-stream", "pass-on/event", "abi.event-recorded", "data[0]"},
      {"syncs-wrong-stream", "pass-on/consumer-stream", "abi.stream-dependency", "data[0]"},
      {"always-says-synced", "pass-on/event", "sync.producer-ordering", "data[0]"},
      {"event-tied-to-thread", "produce/other-thread", "abi.event-release-thread", "crash"},
  };
}

TEST(HandoffCases, FindFaultsOfProducers) {
  expect_found(
      "",
      {
          {"aligns-to-16", "produce/odd-sizes", "buffer.base-alignment", "below_64"},
          {"aligns-to-64", "produce/stream/page", "buffer.declared-alignment", "below_declared"},
          {"reuses-buffer", "produce/stream/one-size", "buffer.immutable", "changed[0]"},
          {"reuses-scales", "produce/quantized", "buffer.parameters-immutable", "changed[1]"},
          {"tied-to-thread", "produce/other-thread", "buffer.release-any-thread", "crash"},
          {"copies", "pass-on/matrix", "buffer.no-copy", "same_addresses"},
          {"does-not-count", "pass-on/three-consumers", "buffer.shared-count",
           "early_release_calls"},
          {"serves-one-consumer", "pass-on/three-consumers", "buffer.shared-count", "crash"},
          {"counts-unsafely-and-slowly", "pass-on/racing-consumers", "abi.atomic-counts",
           "release_calls"},
      });
}

TEST(HandoffCases, FindFaultsOfConsumers) {
  expect_found("consume/",
               {
                   {"never-releases", "matrix", "buffer.release-once", "release_calls"},
                   {"releases-twice", "sparse", "buffer.release-once", "release_calls"},
                   {"reads-after-release", "matrix", "buffer.use-after-release", "crash"},
                   {"negates-scales", "quantized", "buffer.parameters-immutable", "changed[1]"},
                   {"reads-device-memory", "cuda-on-host", "device.no-host-access", "crash"},
               });
}

TEST(HandoffCases, FindFaultsOfCallersOfTheCAbi) {
  expect_found(
      "capsule/",
      {
          {"assumes-context-version", "matrix", "abi.context-version", "asked_context_version"},
          {"destroys-borrowed", "sparse", "abi.list-borrow", "destroyed_borrowed"},
          {"peeks", "matrix", "abi.opaque-handles", "crash"},
          {"keeps-descriptor", "matrix", "abi.context-borrow", "crash"},
          {"destroys-wrongly", "matrix", "abi.destroy", "wrong_handles"},
          {"leaks-context", "matrix", "abi.destroy", "undestroyed"},
      });
}

TEST(HandoffCases, FindFaultsInSharedMemory) {
  expect_found(
      "segment/",
      {
          {"unsealed", "send/two", "buffer.segment-lifetime", "sealed"},
          {"ignores-signal", "send/two", "buffer.segment-release", "returned_early"},
          {"declares-64", "send/page", "handle.page-alignment", "tensor[0].buffer[0].alignment"},
          {"copies", "receive/two", "buffer.no-copy", "copied"},
          {"keeps-segment", "receive/two", "buffer.segment-release", "signalled"},
          {"signals-at-first-release", "receive/two", "buffer.segment-release", "signalled_early"},
      });
}

TEST(HandoffCases, FindMissingWaitsOnOpenCl) {
  if (!can_run("opencl")) GTEST_SKIP() << "there is no OpenCL device";
  expect_found("opencl/", device_breaches());
  expect_found("segment/",
               {{"syncs-wrong-stream", "send/opencl", "sync.ipc-fallback", "tensor[0].data[0]"}});
}

// This shows that the host's CUDA calls fit our stand-in for the driver, and nothing about a GPU.
TEST(HandoffCases, FindMissingWaitsOnTheStandInForCuda) {
  const std::string environment = "CUDA_VISIBLE_DEVICES=0 LD_LIBRARY_PATH='" HURRAY_STAND_IN "'";
  if (!std::filesystem::exists(HURRAY_STAND_IN "/libcuda.so.1")) GTEST_SKIP() << "no CUDA toolkit";
  for (const auto& [id, report] : run_handoffs(environment, "--as-reference --case handoff/cuda")) {
    EXPECT_TRUE(report["outcome"] == "pass" || report["outcome"] == "either") << report;
  }
  expect_found("cuda/", device_breaches(), environment);
}

TEST(HandoffCases, ALateReleaseFromAnotherThreadIsRight) {
  const Reports reports = run_handoffs("HURRAY_FAULT=releases-later",
                                       "--case handoff/consume --case handoff/pass-on/m*");
  EXPECT_GE(reports.size(), 7U);
  for (const auto& [id, report] : reports) EXPECT_EQ(report["outcome"], "pass") << report;
}

TEST(HandoffCases, AMissingDeviceIsASkipWithNoFault) {
  const Reports reports =
      run_handoffs("CUDA_VISIBLE_DEVICES=", "--features 'handoff.*' --case handoff/cuda");
  EXPECT_FALSE(reports.empty());
  for (const auto& [id, report] : reports) {
    EXPECT_EQ(report["outcome"], "skip") << report;
    EXPECT_FALSE(report.contains("fault")) << report;
  }
}

}  // namespace
}  // namespace hurray::test
