// The C ABI cases, through the runner: each kind can fail, and none fails a defensible library.

#include <gtest/gtest.h>

#include <map>

#include "runs.hpp"

namespace hurray::test {
namespace {

using Outcomes = std::map<std::string, std::string>;

Outcomes run(const std::string& fault, const std::string& options,
             const std::string& library = "faulty_library.so") {
  const bool decodes = options.find("--case descriptor/") != std::string::npos;
  Outcomes outcomes;
  for (const auto& [id, report] : run_part(decodes ? "" : "c-abi.json", "HURRAY_FAULT=" + fault,
                                           "--library " + library + " " + options)) {
    outcomes[id] = report.at("outcome");
  }
  return outcomes;
}

struct Fault {
  const char* name;
  const char* id;
  const char* outcome = "fail";
};

void expect_outcomes(std::initializer_list<Fault> faults, const std::string& options = "") {
  for (const Fault& fault : faults) {
    EXPECT_EQ(run(fault.name, options + " --case " + fault.id)[fault.id], fault.outcome)
        << fault.name << " on " << fault.id;
  }
}

void expect_no_failure(const Outcomes& outcomes, const std::string& what, bool may_skip) {
  EXPECT_GT(outcomes.size(), 100U) << what;
  for (const auto& [id, outcome] : outcomes) {
    EXPECT_TRUE(outcome == "pass" || outcome == "either" || (may_skip && outcome == "skip"))
        << what << ": " << id << " is " << outcome;
  }
}

TEST(CAbiCases, OurLibraryDoesAllThatTheyPin) {
  expect_no_failure(run("none", "--operation c_abi --as-reference"), "no fault", false);
}

TEST(CAbiCases, FindFaultsInBuffers) {
  expect_outcomes({
      {"never-releases", "c-abi/buffer/plain"},
      {"releases-twice", "c-abi/buffer/plain"},
      {"releases-early", "c-abi/buffer/plain"},
      {"wrong-context", "c-abi/buffer/plain"},
      {"foreign-thread", "c-abi/buffer/plain"},
      {"copies", "c-abi/buffer/plain"},
      {"reads-after-release", "c-abi/buffer/plain", "crash"},
      {"reads-data", "c-abi/buffer/empty", "crash"},
      {"reads-data", "c-abi/buffer/device/cuda/standard", "crash"},
      {"tied-to-thread", "c-abi/buffer/other-thread"},
      {"wants-128", "c-abi/buffer/alignment/exactly-64"},
      {"truncates-size", "c-abi/buffer/device/above-4-gib"},
      {"drops-class", "c-abi/buffer/device/cuda/unified"},
  });
}

TEST(CAbiCases, FindFaultsInHandoffs) {
  expect_outcomes({
      {"any-handoff", "c-abi/handoff/event/with-none"},
      {"any-handoff", "c-abi/handoff/event/null-release"},
      {"any-handoff", "c-abi/handoff/consumer-stream/other-device"},
      {"any-sync-mode", "c-abi/handoff/mode-03"},
      {"refusal-releases-twice", "c-abi/handoff/mode-03"},
  });
}

TEST(CAbiCases, FindFaultsInListsAndContexts) {
  expect_outcomes({
      {"not-reentrant", "c-abi/list/reentry"},
      {"swaps-order", "c-abi/list/three"},
      {"list-not-nulled", "c-abi/list/three"},
      {"never-releases", "c-abi/list/three"},
      {"truncates-index", "c-abi/list/index-wraps-32-bits"},
      {"capacity-aborts", "c-abi/list/capacity-maximum", "crash"},
      {"context-borrows", "c-abi/context/plain"},
      {"keeps-owner", "c-abi/context/plain"},
      {"leaks-copy", "c-abi/leak/context-copy"},
      {"never-releases", "c-abi/threads/buffer"},
  });
}

TEST(CAbiCases, FindFaultsInDescriptorsAndArguments) {
  expect_outcomes({
      {"old-version", "c-abi/version"},
      {"panics", "descriptor/header/bad-magic", "crash"},
      {"reads-past-input", "descriptor/example/metadata", "crash"},
      {"wrong-extent", "descriptor/example/metadata"},
      {"wrong-extent", "c-abi/descriptor/other-thread"},
      {"ignores-capacity", "c-abi/descriptor/short-capacity"},
      {"null-unchecked", "c-abi/null/buffer_byte_size/out", "crash"},
      {"null-wrong-status", "c-abi/null/buffer_byte_size/out"},
      {"failed-push-releases", "c-abi/null/buffer_list_push/list"},
      {"refusal-releases-twice", "c-abi/null/buffer_from_ptr/out"},
  });
}

TEST(CAbiCases, WhatAToolchainExportsIsNoFault) {
  EXPECT_EQ(run("none", "--case c-abi/symbols", "bare_library.so")["c-abi/symbols"], "pass");
}

TEST(CAbiCases, FindFaultsInPackaging) {
  for (const char* id : {"c-abi/symbols", "c-abi/unwinding/capacity-maximum"}) {
    EXPECT_EQ(run("none", std::string("--case ") + id, "throwing_library.so")[id], "fail") << id;
  }
  expect_outcomes({
      {"capacity-aborts", "c-abi/unwinding/capacity-2-61", "crash"},
      {"capacity-half-builds", "c-abi/unwinding/capacity-2-61"},
      {"capacity-panics", "c-abi/unwinding/capacity-2-61", "pass"},
  });
}

TEST(CAbiCases, HoldADebugBuildToNoticingDeadHandles) {
  const Outcomes ours =
      run("none", "--features c_abi.debug --case c-abi/debug", "debug_library.so");
  EXPECT_EQ(ours.size(), 8U);
  for (const auto& [id, outcome] : ours) EXPECT_EQ(outcome, "pass") << id;
  expect_outcomes({{"never-frees", "c-abi/debug/descriptor/read"},
                   {"never-frees", "c-abi/debug/descriptor/destroy"}},
                  "--features c_abi.debug");
}

TEST(CAbiCases, HoldOnlyTheReferenceToWhatTheTextLeavesOpen) {
  const std::initializer_list<Fault> liberties = {
      {"leaks-descriptor", "c-abi/leak/descriptor"},
      {"refusal-releases", "c-abi/handoff/refusal-keeps-buffer"},
      {"releases-event", "c-abi/handoff/event/not-released"},
      {"any-alignment", "c-abi/buffer/alignment/32"},
      {"capacity-panics", "c-abi/list/capacity-maximum"},
  };
  expect_outcomes(liberties, "--as-reference");
  for (const Fault& liberty : liberties) {
    EXPECT_EQ(run(liberty.name, std::string("--case ") + liberty.id)[liberty.id], "either")
        << liberty.name;
  }
}

TEST(CAbiCases, AccuseNoDefensibleLibrary) {
  for (const char* liberty : {"quarantines", "refusal-releases", "no-devices", "new-version"}) {
    expect_no_failure(run(liberty, "--operation c_abi"), liberty, true);
  }
  expect_no_failure(run("none", "--operation c_abi", "bare_library.so"), "bare", true);
}

}  // namespace
}  // namespace hurray::test
