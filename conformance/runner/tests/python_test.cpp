// How the runner starts and grades a --python testee. The testee here is a stand-in for ours.
#include "harness.hpp"

namespace hurray::runner {
namespace {

class PythonTestee : public RunnerTest {
 protected:
  void SetUp() override {
    RunnerTest::SetUp();
    const auto check = [](const std::string& id, const std::string& features) {
      return make_case(id, "python", "accept", R"(, "features": [)" + features + R"(],
                       "input": {"n": "7"}, "expect": {"same": "1"})");
    };
    write_pack({make_case("a/one", "decode", "accept",
                          R"(, "input": {"n": "1"}, "expect": {"shape[0]": "7", "rank": "1"})"),
                check("python/plain", R"("python")"),
                check("python/torch", R"("python", "python.torch")")});
    std::filesystem::create_directories(directory_ / "python/hurray_python_testee");
    write("python/hurray_python_testee/__main__.py", "");
  }

  // Makes ./py, which notes its arguments and then answers as testee() does.
  void make_interpreter(const std::string& fault, const std::string& features) {
    testee(fault, features);
    write("py", cat("#!/bin/sh\necho \"$@\" >arguments\nexec sh testee", testees_, ".sh\n"));
    shell("chmod +x py");
  }
};

TEST_F(PythonTestee, EarnsThePythonApiWhicheverOptionComesFirst) {
  make_interpreter(on(7, "same=1\\naccept"), "python");
  for (const char* options : {"--python pkg --interpreter ./py", "--interpreter ./py --python pkg",
                              "--python pkg --interpreter ./py --features none"}) {
    Ran ran = run_own(options);
    EXPECT_EQ(ran.json["/verdict"], "Python API") << ran.out << ran.err;
    EXPECT_EQ(ran.json["/python/torch/outcome"], "skip");
    EXPECT_TRUE(has(read("arguments"), "/hurray_python_testee/__main__.py pkg\n"));
  }
}

TEST_F(PythonTestee, AFailureReplaysInTheSameInterpreter) {
  make_interpreter(on(7, "same=0\\naccept"), "python");
  Ran ran = run_own("--python pkg --interpreter ./py");
  EXPECT_EQ(ran.status, 1);
  EXPECT_TRUE(has(ran.json["/python/plain/replay"], "--python pkg --interpreter ./py"));
}

TEST_F(PythonTestee, WhatTheMachineLacksIsNeitherPassedNorFailed) {
  make_interpreter(R"(if [ $op = python ] && [ -n "$asked" ]; then
                        printf 'absent=GPU\nunsupported\n'; continue
                      elif [ $op = python ]; then
                        asked=1; printf 'same=1\naccept\n'; continue
                      fi)",
                   "python python.torch");
  Ran ran = run_own("--python pkg --interpreter ./py");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_EQ(ran.json["/python/torch/outcome"], "skip");
  EXPECT_TRUE(has(ran.out, "Untested  python.torch"));
}

TEST_F(PythonTestee, WhatTheApiCannotShowIsNoFault) {
  const std::string right = on(7, "same=1\\naccept");
  const auto outcome_after = [&](const std::string& reply) {
    make_interpreter(right + on(1, reply), "python");
    return run_own("--python pkg --interpreter ./py").json["/a/one/outcome"];
  };
  EXPECT_EQ(outcome_after("hidden=shape[*]\\nrank=1\\naccept"), "pass");
  EXPECT_EQ(outcome_after("hidden=shape[*]\\nrank=2\\naccept"), "fail");
  EXPECT_EQ(outcome_after("unsupported"), "skip");
  write("known", "a/one\n");
  Ran ran = run_own("--python pkg --interpreter ./py --known-failures known");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_EQ(ran.json["/verdict"], "Python API");
  EXPECT_EQ(run(testee(on(1, "hidden=*\\naccept"))).json["/a/one/outcome"], "fail");
}

TEST_F(PythonTestee, AnUnsupportedCheckWithholdsTheVerdict) {
  make_interpreter(":", "python");
  Ran ran = run_own("--python pkg --interpreter ./py");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_EQ(ran.json["/verdict"], "null");
}

TEST_F(PythonTestee, SaysWhatIsMissing) {
  make_interpreter("[ $op = hello ] && echo 'reject No module named pkg' && continue", "");
  const std::pair<const char*, const char*> mistakes[] = {
      {"--python pkg --interpreter ./py", "--python pkg: No module named pkg"},
      {"--python pkg --interpreter ./none", "--interpreter ./none: there is no such program"},
      {"--python pkg --interpreter python0", "there is no python0 on PATH"},
      {"--interpreter ./py", "--interpreter requires --python"},
      {"--python pkg --interpreter ./py --interpreter ./py", "it is given twice"}};
  for (const auto& [options, complaint] : mistakes) {
    const Ran ran = run_own(options);
    EXPECT_EQ(ran.status, 2) << options;
    EXPECT_TRUE(has(ran.err, complaint));
  }
}

TEST_F(PythonTestee, OtherTesteesAreNotAskedItsCases) {
  Ran ran = run_own(testee() + " --features all");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_FALSE(ran.json.contains("/python/plain/outcome"));
  EXPECT_FALSE(has(ran.out, "python.torch"));
}

TEST_F(RunnerTest, ExcludeLeavesCasesOut) {
  Ran ran = run(testee() + " --case a --exclude a/two --exclude '*/bad'");
  EXPECT_EQ(ran.json["/a/one/outcome"], "pass");
  EXPECT_EQ(ran.json["/summary/pass"], "1");
  EXPECT_TRUE(has(run(testee() + " --exclude a/tow").err, "did you mean a/two"));
}

}  // namespace
}  // namespace hurray::runner
