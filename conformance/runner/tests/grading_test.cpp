// The real binary: outcomes, verdicts, filters, known failures and reports.
#include "harness.hpp"

namespace hurray::runner {
namespace {

using Grading = RunnerTest;

TEST_F(Grading, ARightTesteeEarnsBothLevelsAndEitherIsNoPass) {
  Ran ran = run_own(testee());
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json["/summary/pass"], "4");
  EXPECT_EQ(ran.json["/a/open/outcome"], "either");
  EXPECT_EQ(ran.json["/levels/0/required"], "3");
  EXPECT_EQ(ran.json["/levels/1/required"], "4");
  EXPECT_EQ(ran.json["/conforms"], "true");
  EXPECT_TRUE(has(ran.out, "Conforms at Level 2."));
}

TEST_F(Grading, WrongFieldAndWrongVerdictAreDistinct) {
  Ran ran = run(testee(on(1, "rank=9\\nshape[0]=8\\naccept") + on(2, "shape[0]=7\\naccept") +
                       on(3, "accept") + on(4, "rank=0\\naccept") + on(5, "bytes=0c\\naccept")));
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json["/a/one/fault"], "wrong_field");
  EXPECT_EQ(ran.json["/a/one/difference/field"], "shape[0]");  // First in the manifest.
  EXPECT_EQ(ran.json["/a/two/message"], "rank is missing, expected 2");
  EXPECT_EQ(ran.json["/a/bad/fault"], "wrong_verdict");
  EXPECT_EQ(ran.json["/a/open/outcome"], "fail");
  EXPECT_EQ(ran.json["/b/write/outcome"], "pass");  // By its alternative.
  for (const char* part : {"header.magic (MUST)", "docs/spec/metadata.md", "Look at the magic.",
                           "  >      0  42 41 41 44"}) {
    EXPECT_TRUE(has(ran.out, part));
  }
}

TEST_F(Grading, OnlyTheReferenceIsHeldToClausesAndToEitherCases) {
  const std::string lax = testee(on(3, "clause=header.truncated\\nreject") + on(4, "reject"));
  EXPECT_EQ(run(lax).status, 0);
  Ran ran = run(lax + " --as-reference");
  EXPECT_EQ(ran.json["/a/bad/fault"], "wrong_clause");
  EXPECT_EQ(ran.json["/a/open/fault"], "wrong_verdict");
  EXPECT_EQ(run(testee(on(4, "rank=4\\naccept")) + " --as-reference").json["/a/open/fault"],
            "wrong_field");
  EXPECT_EQ(run(testee() + " --as-reference").json["/a/open/outcome"], "either");
  EXPECT_EQ(run(lax + " --profile interop").json["/a/open/outcome"], "fail");
}

TEST_F(Grading, AFurtherOperationIsPutOnlyToATesteeThatNamesItsFeature) {
  write_pack(
      {make_case("a/one", "decode", "accept", R"(, "input": {"n": "1"}, "expect": {"rank": "1"})"),
       make_case("a/careless", "encode.guards", "reject",
                 R"(, "features": ["guards"], "input": {"n": "2"},
                           "reference_clause": "none")")});
  for (const char* claims : {"", " --features all"}) {
    Ran ran = run(testee() + claims);
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_EQ(ran.json["/summary/skip"], "0");
    EXPECT_FALSE(has(ran.out, "guards"));
  }
  EXPECT_EQ(run(testee() + " --features all,guards").json["/a/careless/fault"], "wrong_verdict");

  const auto as_reference = [&](const std::string& reply) {
    return run(testee(on(2, reply), "guards") + " --as-reference").json;
  };
  EXPECT_EQ(as_reference("reject")["/a/careless/outcome"], "pass");
  EXPECT_EQ(as_reference("clause=header.magic\\nreject")["/a/careless/fault"], "wrong_clause");
}

TEST_F(Grading, ASkipCostsOnlyWhatWasClaimed) {
  const std::string reader = testee(on(5, "unsupported") + on(4, "unsupported"), "writr");
  Ran ran = run_own(reader);
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json["/summary/skip"], "2");
  EXPECT_TRUE(has(ran.out, "Conforms at Level 1."));
  EXPECT_TRUE(has(ran.out, "did you mean writer?"));

  ran = run_own(reader + " --features writer");
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json["/b/write/outcome"], "skip");
  EXPECT_EQ(ran.json["/levels/0/earned"], "true");
  EXPECT_EQ(ran.json["/levels/1/earned"], "false");
  EXPECT_TRUE(has(ran.out, "not earned (1 unanswered)"));

  write("known", "b/write\n");
  ran = run(reader + " --features writer --known-failures known");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json["/b/write/outcome"], "skip");
  EXPECT_EQ(ran.json["/conforms"], "false");
}

TEST_F(Grading, TheCAbiIsGradedOnWhatItShowsAndEarnsNoLevel) {
  const std::string hello = "[ $op = hello ] && printf 'abi=c\\nvisible=shape[]\\n'\n";
  Ran ran = run(testee(hello + on(1, "shape[0]=7\\naccept")));
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json["/levels/0/name"], "C ABI");
  EXPECT_FALSE(ran.json.contains("/levels/1/name"));
  EXPECT_EQ(ran.json["/b/write/outcome"], "skip");
  EXPECT_EQ(run(testee(hello + on(1, "shape[0]=8\\naccept"))).status, 1);
}

TEST_F(Grading, AFilteredRunEarnsNothing) {
  const std::string wrong = testee(on(5, "reject"));
  Ran ran = run_own(wrong + " --case a");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json["/levels/0/earned"], "false");
  EXPECT_TRUE(has(ran.out, "filtered run earns no level"));
  EXPECT_EQ(run(wrong + " --feature writer --clause 'header.*'").status, 1);
}

TEST_F(Grading, WhatCannotRunIsExitTwoWithTheCause) {
  const std::string right = testee("touch started");
  for (const auto& [arguments, message] :
       std::map<std::string, std::string>{{"--case a/tow", "did you mean a/two?"},
                                          {"--clause header.magik", "did you mean header.magic?"},
                                          {"--features quantisation", "did you mean quantization?"},
                                          {"--case a --feature writer", "no case matches all"},
                                          {"--html missing/x.html", "cannot write missing/x.html"},
                                          {"--junit pack", "cannot write pack"},
                                          {"--html ./report.json", "another option names it"},
                                          {"--known-failures gone", "cannot read gone"},
                                          {"--timeout 0", "not a number from 1e-09"},
                                          {"--timeout 0x3C", "not a number"},
                                          {"--adapter x.so", "only one"},
                                          {"--frobnicate", "--frobnicate"}}) {
    const Ran ran = run(right + " " + arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_TRUE(has(ran.err, message));
    EXPECT_TRUE(ran.json.empty());
  }
  EXPECT_NE(shell("test -e started").status, 0);
  EXPECT_TRUE(has(run(right + " --features none --case b").err, "not claimed: writer"));
  EXPECT_TRUE(has(run("--adapter gone.so").err, "no such file"));
}

TEST_F(Grading, KnownFailuresExcuseButEarnNothing) {
  write("known", "\xEF\xBB\xBF# Ours.\r\n\r\n  a/t*\t# why\r\n? a/one\r\n");
  const std::string wrong = testee(on(2, "crash oops")) + " --known-failures known";
  Ran ran = run_own(wrong);
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_EQ(ran.json["/a/two/outcome"], "known");
  EXPECT_EQ(ran.json["/a/two/fault"], "crash");
  EXPECT_EQ(ran.json["/levels/0/earned"], "false");
  EXPECT_TRUE(has(ran.out, "Does not conform"));
  EXPECT_EQ(run(wrong + " --case b").status, 0);
}

TEST_F(Grading, AKnownFailureListCannotGoStale) {
  const std::string wrong = testee(on(2, "reject")) + " --known-failures known --junit r.xml";
  for (const auto& [entry, message] : std::map<std::string, std::string>{
           {"a/one", "known:2: unexpected pass: a/one"},
           {"a/*", "unexpected pass: a/bad and 1 other"},
           {"a/open", "stale entry: nothing that a/open matches fails"},
           {"?a/gone", "stale entry: a/gone matches no case"}}) {
    write("known", "a/two\n" + entry);
    const Ran ran = run(wrong);
    EXPECT_EQ(ran.status, 1) << entry;
    EXPECT_TRUE(has(ran.out, message));
    EXPECT_TRUE(has(read("r.xml"), "failures=\"1\""));
  }
  write("known", "a/two a/one\n");
  EXPECT_TRUE(has(run(wrong).err, "known:1: \"a/two a/one\" is not one id"));
}

TEST_F(Grading, AStoredListOutlivesARegrading) {
  const std::string expecting = R"(, "input": {"n": "1"}, "expect": {"rank": "1"})";
  write_pack({make_case("a/milder", "decode", "accept", expecting),
              make_case("a/same", "decode", "accept", expecting)},
             R"(, "regraded": ["a/milder", "a/gone"])");
  write("known", "a/milder\na/gone\n");
  const Ran ran = run(testee() + " --known-failures known");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_TRUE(has(ran.out, "entries of known can be deleted: a/milder, a/gone"));
  write("known", "a/*\n");
  EXPECT_TRUE(has(run(testee() + " --known-failures known").out, "unexpected pass: a/same\n"));
}

TEST_F(Grading, ANumberMayLieWithinItsOwnTolerance) {
  write_pack({make_case("a/near", "values", "accept", R"(, "input": {"n": "1"},
      "expect": {"values": {"numbers": "0 2", "type": "float32", "within": "0.25 0"}})")});
  EXPECT_EQ(run(testee(on(1, "values=-0.25 2\\naccept"))).status, 0);
  EXPECT_EQ(run(testee(on(1, "values=0.25 2\\naccept")) + " --as-reference").status, 1);
  EXPECT_EQ(run(testee(on(1, "values=0.26 2\\naccept"))).status, 1);
  EXPECT_EQ(run(testee(on(1, "values=0 2.1\\naccept"))).status, 1);
  EXPECT_EQ(run(testee(on(1, "values=nan 2\\naccept"))).status, 1);
}

TEST_F(Grading, AByteOrderMarkBeforeTheFirstReplyIsNoError) {
  const Ran ran = run(testee(R"([ $op = hello ] && printf '\357\273\277')"));
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json.at("/summary/pass"), "4");
}

TEST_F(Grading, TheReplayCommandRunsThatCaseAgain) {
  testee(on(2, "reject"));
  Ran ran = run("--features writer --command " + shell_word("X='a \"b\" $c'\tsh testee1.sh"));
  EXPECT_TRUE(has(ran.out, ran.json["/a/two/replay"]));
  Ran again = shell(ran.json["/a/two/replay"] + " --json report.json");
  EXPECT_EQ(again.status, 1) << again.err;
  EXPECT_EQ(again.json["/testee/path"], ran.json["/testee/path"]);
  EXPECT_EQ(again.json["/cases/0/id"], "a/two");
  EXPECT_FALSE(again.json.contains("/cases/1/id"));
}

TEST_F(Grading, FailFastStopsAtTheFirstFaultThatIsNotKnown) {
  const std::string wrong = testee("case $n in 1|3) echo crash; continue;; esac") + " --fail-fast";
  Ran ran = run(wrong);
  EXPECT_EQ(ran.status, 1);
  EXPECT_FALSE(ran.json.contains("/a/two/outcome"));
  write("known", "a/one\n");
  ran = run(wrong + " --known-failures known");
  EXPECT_EQ(ran.json["/a/bad/outcome"], "crash");
  EXPECT_FALSE(ran.json.contains("/a/open/outcome"));
  EXPECT_EQ(run(testee() + " --fail-fast").json["/conforms"], "true");
}

TEST_F(Grading, ATesteesTextStaysText) {
  const Ran ran = run(testee(R"sh(name=$(printf '<img src=x>"]]>&\033[2J\377\001')
    case $n in
      1) echo "reject $name"; continue;;
      2) printf 'shape[0]=%s\naccept\n' "$(echo "$name" | tr -d ' ')"; continue;;
      3) echo "$name" >&2; exit 1;;
      4) echo "$name"; continue;;
    esac)sh") + " --html r.html --junit r.xml");
  EXPECT_EQ(ran.status, 1);
  for (const std::string& report : {ran.out, read("r.html"), read("r.xml"), read("report.json")}) {
    EXPECT_TRUE(is_utf8(report));
    EXPECT_EQ(report.find_first_of("\x1b\x01"), std::string::npos);
  }
  for (const std::string& report : {read("r.html"), read("r.xml")}) {
    EXPECT_TRUE(has(report, "&lt;img src=x&gt;&quot;]]&gt;&amp;"));
    EXPECT_EQ(report.find("<img"), std::string::npos);
    for (const char* part : {"wrong verdict", "wrong field", "crash", "testee1.sh", "c0ffee"}) {
      EXPECT_TRUE(has(report, part));
    }
  }
  EXPECT_TRUE(has(read("r.xml"), R"(tests="5" failures="2" errors="2" skipped="0")"));
}

TEST_F(Grading, ListExplainAndCoverage) {
  EXPECT_EQ(shell("\"$R\" list --vectors pack --case 'a/o*'").out, "a/one\na/open\n");
  const Ran ran = shell("\"$R\" explain --vectors pack a/bad");
  EXPECT_TRUE(has(ran.out, "must reject"));
  EXPECT_TRUE(has(ran.out, "42 41 41 44"));
  EXPECT_EQ(shell("\"$R\" explain --vectors pack a").status, 2);
  EXPECT_EQ(shell("\"$R\" coverage --vectors pack --json >report.json").json["/summary/graded"],
            "1");
}

TEST_F(Grading, ACopiedTreeFindsItsOwnFilesThroughALink) {
  Ran ran = shell(R"(top=$(dirname "$R")/..
    mkdir -p 'my tree/bin' 'my tree/share/hurray' && cp "$R" 'my tree/bin' &&
    cp -R "$top/libexec" 'my tree' && cp -R "$top/share/hurray/clauses/." 'my tree/share/hurray/clauses' &&
    cp -R pack 'my tree/share/hurray/vectors' && ln -s 'my tree/bin/hurray-conformance' link &&
    ./link run --case a/bad --json report.json)");
  EXPECT_EQ(ran.json["/a/bad/outcome"], "pass") << ran.err;
  EXPECT_TRUE(has(ran.json["/testee/path"], "my tree/libexec/hurray/reference-adapter.so"));
}

}  // namespace
}  // namespace hurray::runner
