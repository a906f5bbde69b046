// The real binary against testees that hang, flood, fork, die and eat memory.
#include <array>
#include <csignal>

#include "harness.hpp"
#include "support/files.hpp"

namespace hurray::runner {
namespace {

// Leaves a process that is in another session and has lost its parent, and waits until it runs.
constexpr const char* kEscape =
    "(setsid sh -c 'echo $$ >>pids; touch up; exec sleep 60' &); "
    "until [ -e up ]; do sleep 0.01; done; rm up";

class Survival : public RunnerTest {
 protected:
  // Runs a testee that does `action` on a/two, and expects that to be the only fault.
  Ran misbehave(const std::string& action, const std::string& outcome, const std::string& message,
                const std::string& options = "") {
    Ran ran = run(testee("if [ \"$n\" = 2 ]; then " + action + "\nfi") + " " + options);
    EXPECT_EQ(ran.status, 1) << ran.err;
    EXPECT_EQ(ran.json["/a/two/outcome"], outcome);
    EXPECT_TRUE(has(ran.json["/a/two/message"], message));
    EXPECT_EQ(ran.json["/summary/pass"], "3") << ran.out;
    return ran;
  }

  void expect_nothing_left() {
    const std::string pids = read("pids");
    EXPECT_FALSE(pids.empty());
    for (const std::string_view id : split(pids, "\n")) {
      EXPECT_NE(kill(std::stoi(std::string(id)), 0), 0) << "process " << id << " lives";
    }
    EXPECT_EQ(shell("ls -A tmp").out, "");
  }
};

constexpr const char* kRightReply = "printf 'rank=2\\nshape[0]=7\\naccept\\n'; ";

TEST_F(Survival, AHang) {
  misbehave("echo $$ >>pids; exec sleep 60", "timeout", "no complete reply", "--timeout 1");
  expect_nothing_left();
}

TEST_F(Survival, ADripOfOutputOrLogsDoesNotPutOffTheDeadline) {
  misbehave("yes log >&2 & while :; do echo a=1; sleep 0.05; done", "timeout", "in 1 s",
            "--timeout 1");
}

TEST_F(Survival, ATesteeThatDoesNotReadALargeRequest) {
  write("pack/big", std::string(1 << 17, 'x'));
  write_pack({make_case("a/big", "decode", "reject", R"(, "input": {"bytes": {"file": "big"}})")});
  const std::string hello = "[ $op = hello ] && printf 'protocol=1\\naccept\\n' && ";
  EXPECT_EQ(run(testee(hello + "sleep 60") + " --timeout 0.3").json["/a/big/outcome"], "timeout");
  EXPECT_EQ(run(testee(hello + "exit")).json["/a/big/outcome"], "crash");  // With SIGPIPE.
  const std::string hasty = "read op; echo reject; cat >/dev/null; exit";
  EXPECT_EQ(run(testee(hello + "{ " + hasty + "; }")).json["/a/big/outcome"], "pass");
}

TEST_F(Survival, AFlood) {
  misbehave("yes a=1", "crash", "more than 1 MiB", "--max-reply 1");
  misbehave("cat /dev/zero", "crash", "more than 1 MiB", "--max-reply 1");
}

TEST_F(Survival, NoiseOnStandardOutput) {
  misbehave("echo 'loading weights'", "crash", "\"loading weights\"");
  misbehave("printf 'accept\\naccept\\n'; continue", "crash", "after the status");
}

TEST_F(Survival, ADeathShowsItsSignalAndTheEndOfItsLog) {
  Ran ran = misbehave("seq 100000 >&2; echo last words >&2; kill -SEGV $$", "crash", "signal 11");
  EXPECT_TRUE(ran.json["/a/two/stderr"].ends_with("100000\nlast words"));
  EXPECT_TRUE(has(ran.out, "last words"));
  misbehave("exit 0", "crash", "exited with status 0");
  misbehave("exec >&-; sleep 60", "crash", "closed its standard");
}

TEST_F(Survival, ACrashIsNoRejectionUnderAnyGrade) {
  for (const std::string action : {"exit 1", "echo crash panic; continue"}) {
    Ran ran = run(testee("case $n in 3|4) " + action + ";; esac"));
    EXPECT_EQ(ran.json["/a/bad/outcome"], "crash");
    EXPECT_EQ(ran.json["/a/open/outcome"], "crash");
  }
  Ran ran = run(testee("[ \"$n\" = 4 ] && exit 1"));
  EXPECT_EQ(ran.json["/levels/0/passed"], ran.json["/levels/0/required"]);
  EXPECT_EQ(ran.json["/levels/0/earned"], "false");
}

TEST_F(Survival, WhatFollowsAReplyIsPinnedOnThatCase) {
  const std::string reply = kRightReply;
  misbehave(reply + "kill -ABRT $$", "crash", "replied, and then died");
  misbehave(reply + "sleep 0.1; exit 3", "crash", "replied, and then exited with status 3");
  misbehave(reply + "sleep 60", "timeout", "replied, and then", "--timeout 1");
  EXPECT_EQ(run(testee("[ \"$n\" = 2 ] && { " + reply + "kill -ABRT $$; }") + " --case a/two")
                .json["/a/two/outcome"],
            "crash");
}

TEST_F(Survival, LateOutputIsPinnedOnTheCaseBefore) {
  for (const std::string late : {"done", "reject"}) {
    misbehave(kRightReply + ("sleep 0.1; echo " + late + "; sleep 60"), "crash", "protocol");
  }
}

TEST_F(Survival, ACrashThatNeedsEarlierCasesStillCounts) {
  Ran ran = run(testee("[ \"$n$seen\" = 21 ] && exit 1; [ \"$n\" = 1 ] && seen=1"));
  EXPECT_EQ(ran.json["/a/two/outcome"], "crash");
  EXPECT_TRUE(has(ran.json["/a/two/message"], "earlier cases"));
}

TEST_F(Survival, WrongOutputsAreKeptOnlyUpToALimit) {
  Strings cases;
  for (int i = 0; i < 4; ++i) {
    cases.push_back(
        make_case(cat("w/", i), "write_file", "accept", R"(, "input": {}, "expect": {})"));
  }
  write_pack(cases);
  const Ran ran = run(
      testee(
          R"([ $op = hello ] || { head -c 400000 /dev/zero >"$path"; echo accept; continue; })") +
      " --max-reply 1 -v");
  EXPECT_EQ(ran.json.at("/summary/fail"), "4");
  const std::size_t third = ran.out.find("FAIL (invalid output) w/2");
  EXPECT_TRUE(has(ran.out.substr(0, third), "The testee's output"));
  EXPECT_FALSE(has(ran.out.substr(third), "The testee's output"));
}

TEST_F(Survival, ALogCannotPassForTheRunnersOwnLines) {
  const Ran ran = run(testee("trap 'echo Conforms at Level 3. >&2; exit 3' EXIT"));
  EXPECT_TRUE(has(ran.out, "exited with status 3.\n      Conforms at Level 3.\n"));
}

TEST_F(Survival, CrlfIsFine) {
  EXPECT_EQ(
      run(testee(R"([ "$n" = 2 ] && printf 'rank=2\r\nshape[0]=7\r\naccept\r\n' && continue)"))
          .status,
      0);
}

TEST_F(Survival, DyingAtHelloIsExitTwo) {
  for (const auto& [options, message] : std::map<std::string, std::string>{
           {"--command 'echo no module >&2; exit 3'", "3 times: it exited with status 3"},
           {"--command ./no-such-program", "no-such-program"},
           {"--command 'sleep 60' --start-timeout 0.2", "flush"},
           {testee("printf 'protocol=2\\naccept\\n'; continue"), "protocol \"2\""},
           {testee("[ -e died ] && exit; [ \"$n\" = 2 ] && touch died && exit"), "at hello"},
           {"--adapter pack/part.json", "part.json"}}) {
    const Ran ran = run(options);
    EXPECT_EQ(ran.status, 2) << options;
    EXPECT_TRUE(has(ran.err, message));
  }
}

TEST_F(Survival, ItGivesUpOnATesteeThatAlwaysHangs) {
  write("known", "*\n");
  Ran ran = run(testee("[ $op = hello ] || sleep 60") +
                " --timeout 0.1 --give-up-after 2 --known-failures known");
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json["/a/two/fault"], "timeout");
  EXPECT_EQ(ran.json["/a/bad/fault"], "not_run");
}

#ifdef __linux__

TEST_F(Survival, ForksAreKilledWhereverTheyGo) {
  const std::string forks = std::string("sleep 60 & echo $! >>pids; ") + kEscape;
  misbehave(forks + "; exit 1", "crash", "exited with status 1");  // They hold its pipes open.
  EXPECT_EQ(run(testee("if [ \"$n\" = 2 ]; then " + forks + "; fi")).status, 0);
  expect_nothing_left();
}

TEST_F(Survival, MemoryIsCountedOverTheWholeTree) {
  // Each holds about 12 MiB, and only together do they pass the cap.
  write("hog.sh", "echo $$ >>pids; dd if=/dev/zero bs=12288k count=1 | sleep 60\n");
  misbehave("for i in 1 2 3 4 5 6 7 8; do (setsid sh hog.sh &); done; sleep 60", "crash",
            "more than 80 MiB of memory", "--max-memory 80");
  expect_nothing_left();
}

// The other subcommands that start a testee, with one that does the same on every request.
class EverySubcommand : public Survival, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    Survival::SetUp();
    save(directory_ / "pack/valid",
         load_bytes(test::source_path("vectors/data/descriptor/example/metadata.hrry")));
    write_pack({make_case("a/read", "decode", "accept",
                          R"(, "input": {"bytes": {"file": "valid"}}, "expect": {})"),
                make_case("a/write", "write_stream", "accept",
                          R"(, "input": {"tensor_count": "0"}, "expect": {})")});
  }

  Ran always(const std::string& action, const std::string& options = "") {
    const std::string mock = testee(R"sh(name=$(printf '<img>\033[2J\377'); echo $$ >>pids
                                         if [ $op != hello ]; then )sh" +
                                    action + "\nfi");
    return shell(cat("rm -rf fuzz-pack; \"$R\" ", GetParam(), " --vectors pack --give-up-after 1 ",
                     mock, " ", options));
  }
};

INSTANTIATE_TEST_SUITE_P(Survival, EverySubcommand,
                         testing::Values("matrix --html r.html", "fuzz --count 1 --case a/read"));

// The memory cap also binds the reference, which `matrix` starts, and which may be sanitized.
TEST_P(EverySubcommand, ReportsABadTesteeAndLeavesNothing) {
  for (const auto& [action, options, message] : std::vector<std::array<std::string, 3>>{
           {"exec sleep 60", "--timeout 0.1", "no complete reply"},
           {"yes a=1", "--max-reply 1", "more than 1 MiB (--max-reply)"},
           {"echo loading weights", "", "\"loading weights\""},
           {"exit 0", "", "exited with status 0"},
           {cat(kEscape, "; exit 3"), "", "exited with status 3"},
           {"dd if=/dev/zero bs=76800k count=1 | sleep 60", "--max-memory 64", "MiB of memory"}}) {
    const Ran ran = always(action, options);
    EXPECT_EQ(ran.status, 1) << action << "\n" << ran.err;
    EXPECT_TRUE(has(ran.out, message));
    expect_nothing_left();
  }
}

TEST_P(EverySubcommand, KeepsATesteesTextAsText) {
  const Ran ran = always(R"(echo "$name" >&2; echo "crash ../../$name"; continue)");
  EXPECT_TRUE(has(ran.out, "../../<img>\\x1B[2J\\xFF"));
  const std::string saved = shell("cat r.html fuzz-pack/fuzz.json").out;
  EXPECT_TRUE(has(saved, "crash"));
  EXPECT_EQ(saved.find("<img"), std::string::npos);
  EXPECT_EQ((ran.out + saved).find_first_of("\x1b\xff"), std::string::npos);
}

TEST_P(EverySubcommand, LeavesNothingAfterASignal) {
  EXPECT_EQ(always(cat(kEscape, "; kill -TERM $PPID; sleep 60"), "; echo $? >status").status, 0);
  EXPECT_EQ(read("status"), "143\n");
  expect_nothing_left();
}

TEST_F(Survival, ASignalToTheRunnerLeavesNothingBehind) {
  for (const auto& [signal, status] : {std::pair{"INT", "130\n"}, {"TERM", "143\n"}}) {
    const std::string options = testee(std::string("if [ \"$n\" = 2 ]; then echo $$ >>pids; ") +
                                       kEscape + "; kill -" + signal + " $PPID; sleep 60; fi");
    // A test run in the background inherits SIGINT as ignored.
    const auto inherited = std::signal(SIGINT, SIG_DFL);
    const Ran ran = shell("trap : INT; \"$R\" run --vectors pack " + options + " >log; echo $?");
    std::signal(SIGINT, inherited);
    EXPECT_EQ(ran.out, status);
    expect_nothing_left();
  }
}

TEST_F(Survival, AProcessThatTheRunnerInheritedIsSpared) {
  write("start.sh", "sleep 60 & echo $! >bystander; exec \"$R\" run --vectors pack " + testee());
  EXPECT_EQ(shell("sh start.sh && kill $(cat bystander)").status, 0);
}

#endif

}  // namespace
}  // namespace hurray::runner
