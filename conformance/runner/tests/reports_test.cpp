// The reports lead to the cause, and say no more than the run has shown.
#include <algorithm>

#include "grading/elements.hpp"
#include "harness.hpp"
#include "hurray/descriptor/descriptor.hpp"
#include "support/files.hpp"

namespace hurray::runner {
namespace {

using Reports = RunnerTest;

TEST_F(Reports, OneMissingFieldIsOneCauseInAShortReport) {
  Ran ran = shell(R"sh(hurray="${R%/*}/../libexec/hurray"
    "$R" run --json report.json --html r.html --features 'writer,sizes,offsets,elements,stream,layout.*,type.*,quant*' \
      --command "'$hurray/hurray-host' --adapter '$hurray/reference-adapter.so' |
                 grep --line-buffered -v '^[^ ]*memory_class='")sh");
  EXPECT_EQ(ran.status, 1) << ran.err;
  EXPECT_GT(std::stoi(ran.json["/summary/fail"]), 500);
  EXPECT_EQ(ran.json["/causes/0/title"], "The reply lacks buffer[].memory_class");
  EXPECT_FALSE(ran.json.contains("/causes/1/title")) << ran.out;
  EXPECT_LT(std::ranges::count(ran.out, '\n'), 100) << ran.out;
  const std::string marked = ran.out.substr(ran.out.find("\n  > ") + 1);
  EXPECT_TRUE(has(marked.substr(0, marked.find('\n')), "buffer[0].memory_class"));
  EXPECT_TRUE(has(read("r.html"), "<b>The reply lacks buffer[].memory_class</b>"));
}

TEST_F(Reports, TheLargestCauseComesFirst) {
  Ran ran =
      run(testee(on(1, "reject extent 7") + on(2, "rank=2\\naccept") + on(5, "reject extent 8")));
  EXPECT_TRUE(has(ran.out, "Cause 1 of 2, 2 cases: It rejects valid input, saying: extent 7\n"));
  EXPECT_TRUE(has(ran.out, "Cause 2 of 2, 1 case: The reply lacks shape[]\n"));
  EXPECT_EQ(ran.out.find("b/write"), std::string::npos);
}

TEST(Elements, AreNamedByTheirIndex) {
  const auto case_of = [](const char* operation, const char* name, ElementType type,
                          Layout layout) {
    Descriptor descriptor;
    descriptor.type = type;
    descriptor.shape = {2, 3};
    descriptor.layout = std::move(layout);
    descriptor.buffers.push_back({.byte_size = 64});
    Case c;
    c.operation = operation;
    c.input = {{name, Value::Form::Hex, to_hex(*encode(descriptor))},
               {"values", Value::Form::Text, "0 1 2 3 4 5"},
               {"indices", Value::Form::Text, "0 0 1 2"}};
    return c;
  };
  const auto named = [](const Case& c, const char* list, std::size_t item) {
    return element_named(c, {.field = list, .item = item});
  };
  const Case listed = case_of("values", "tensor[0].descriptor", ElementType::Complex64, RowMajor{});
  EXPECT_EQ(named(listed, "elements", 4), "element [1, 1]");
  EXPECT_EQ(named(listed, "elements", 6), "");
  EXPECT_EQ(named(listed, "values", 7), "the imaginary part of element [1, 0]");
  const Case packed = case_of("pack", "bytes", ElementType::Int16, ColumnMajor{});
  EXPECT_EQ(named(packed, "offsets", 1), "the offset of element [1, 2]");
  EXPECT_EQ(named(packed, "data", 5), "byte 5 of data, which holds element [0, 1],");
  EXPECT_EQ(named(packed, "data", 12), "byte 12 of data, which holds no element,");
}

TEST_F(Reports, RefusingWhatOthersWriteIsListed) {
  Bytes descriptor = load_bytes(test::source_path("vectors/data/descriptor/example/metadata.hrry"));
  const auto either = [&](const std::string& id, const std::string& more) {
    return make_case(id, "decode", "either",
                     cat(R"(, "reference": {"status": "accept"}, "input": {"bytes": {"hex": ")",
                         to_hex(descriptor), "\"}}", more));
  };
  const std::string ours = either("e/ours", R"(, "rulings": ["buffer-extent"])");
  descriptor[45] = 1;  // buffer[0].byte_size, which no writer may make this small.
  write_pack({ours, either("e/nobodys", ""), either("e/theirs", R"(, "interop_grade": "accept")")});
  Ran ran = run(testee("[ $op = hello ] || { echo reject; continue; }"));
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(has(ran.out, "written by the authors' packages: 1 case, such as e/theirs\n"));
  EXPECT_TRUE(has(ran.out, "buffer-extent, written by our library: 1 case, such as e/ours\n"));
  EXPECT_FALSE(ran.json.contains("/troubles/2/topic"));
}

TEST_F(Reports, TheStatementAndTheBadgeSayWhatWasEarned) {
  const std::string files = " --markdown r.md --badge r.svg";
  run_own(testee("name='a|<b>*c*'") + files);
  for (const char* part :
       {"Conforms at Level 2.", "| Testee | a\\|\\<b\\>\\*c\\* 1 |", "| Earned | writer |",
        "suite 9.9, specification 0.1.0-draft (commit c0ffee)"}) {
    EXPECT_TRUE(has(read("r.md"), part));
  }
  EXPECT_TRUE(has(read("r.svg"), "<title>Hurray 0.1.0-draft: Level 2</title>"));

  write("known", "b/write\n");
  run_own(testee(on(5, "reject")) + " --known-failures known" + files);
  EXPECT_TRUE(has(read("r.svg"), ": does not conform</title>"));
  run_own(testee() + " --case a" + files);
  EXPECT_TRUE(has(read("r.svg"), ": no verdict</title>"));
  EXPECT_EQ(read("r.md").find("Level"), std::string::npos);
}

TEST_F(Reports, ARunThatCannotRunLeavesNoOldReport) {
  const std::string files = " --html r.html --junit r.xml --markdown r.md --badge r.svg";
  const std::string right = testee();
  for (const std::string& broken :
       Strings{"--command false", "--adapter gone.so", right + " --timeout 0", right + " --typo",
               right + " --case nothing", right + " --known-failures gone"}) {
    ASSERT_EQ(run(right + files).status, 0);
    EXPECT_EQ(run(broken + files).status, 2) << broken;
    EXPECT_EQ(shell("ls r.*").out, "") << broken;
  }
  write("known", "# Mine.\n");
  EXPECT_EQ(run(right + " --html known --known-failures known").status, 2);
  EXPECT_EQ(read("known"), "# Mine.\n");
}

TEST_F(Reports, AReportReplacesTheOldOneInOneStep) {
  write("r.html", "old");
  EXPECT_EQ(shell("ln r.html kept").status, 0);
  EXPECT_EQ(run(testee() + " --html r.html").status, 0);
  EXPECT_EQ(read("kept"), "old");
}

}  // namespace
}  // namespace hurray::runner
