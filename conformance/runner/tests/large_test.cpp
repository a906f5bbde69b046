// The real binary: values that a pack describes and does not store, and the operations that need
// a sparse file, withheld input or a pipe.
#include "harness.hpp"
#include "support/files.hpp"

namespace hurray::runner {
namespace {

// A uint8 scalar, without its one byte of data.
constexpr const char* kScalar =
    "4852525901002d0000000000000011010000000000000000000000000101000000000000004000000000000000";

class Large : public RunnerTest {
 protected:
  void write_case(const std::string& operation, const std::string& input,
                  const std::string& expect) {
    write_pack({make_case("l/x", operation, "accept",
                          cat(", \"input\": {", input, "}, \"expect\": {", expect, "}"))});
  }

  // The runner's words for a testee that gives `reply` where the case has `expect`.
  std::string complaint(const std::string& expect, const std::string& reply) {
    write_case("decode", R"("n": "1")", expect);
    const Ran ran = run(testee(on(1, reply + "\\naccept")));
    return ran.err + (ran.status == 1 ? ran.json.at("/l/x/message") : "");
  }
};

TEST_F(Large, TheTesteeIsGivenPlainText) {
  write("pack/noise", "ABC");
  write_case("decode", R"(
      "a": {"recipe": [{"hex": "01"}, {"file": "noise", "offset": 1, "fill": 5},
                       {"hex": "0a0b0c", "fill": 2}, {"hex": "", "fill": 0}]},
      "b": {"recipe": [{"hex": "010203", "fill": 6}], "split": 2},
      "c": {"cycle": "7 8 9", "count": 4},
      "d[*].e[0]": {"cycle": {"hex": "0a 0b"}, "count": 3})",
             "");
  run(R"(--command 'read a; read a; read a; printf "protocol=1\naccept\n"; sed "/^$/q" >request')");
  EXPECT_EQ(read("request"),
            "decode\na=0142434243420a0b\nb=0102 0301 0203\nc=7 8 9 7\n"
            "d[0].e[0]=0a\nd[1].e[0]=0b\nd[2].e[0]=0a\n\n");
}

TEST_F(Large, TheFirstDifferenceIsNamed) {
  const std::string bytes = R"("a": {"recipe": [{"hex": "0a0b", "fill": 5}]})";
  EXPECT_EQ(complaint(bytes, "a=0A0B0a0b0a"), "");
  EXPECT_EQ(complaint(bytes, "a=0a0b0a0b0c"), "a at byte 4 is 0c, expected 0a");

  const std::string list = R"("a": {"cycle": {"numbers": "0.5 _", "type": "float32"}, "count": 3})";
  EXPECT_EQ(complaint(list, "a=5e-1 9 0.50"), "");
  EXPECT_EQ(complaint(list, "a=0.5 9 1"), "item 2 of a is 1, expected 0.5");

  const std::string names = R"("a[*]": {"numbers": "1 _ 3", "type": "float32", "within": "0 0 1"})";
  EXPECT_EQ(complaint(names, "a[0]=1.0\\na[2]=3.5"), "");
  EXPECT_EQ(complaint(names, "a[0]=1.5\\na[2]=3"), "a[0] is 1.5, expected 1");
  EXPECT_EQ(complaint(names, "a[0]=1"), "a[2] is missing, expected 3");
}

TEST_F(Large, ABadValueIsRefusedAsThePackLoads) {
  for (const auto& [value, message] : std::map<std::string, std::string>{
           {R"("a": {"recipe": [{"hex": "", "fill": 1}]})", "has no bytes to repeat"},
           {R"("a": {"recipe": [{"hex": "01 02"}]})", "single hex items"},
           {R"("a": {"recipe": [{"hex": "010203"}], "split": 2})", "must divide"},
           {R"("a": {"recipe": [{"hex": "01"}], "split": 0})", "must divide"},
           {R"("a": {"recipe": [{"hex": "00", "fill": 268435457}]})", "256 MiB"},
           {R"("a": {"recipe": [{"hex": "00", "fill": 18446744073709551615}]})", "can hold"},
           {R"("a": {"recipe": [{"file": "../out"}]})", "outside the pack"},
           {R"("a": {"cycle": "", "count": 1})", "an item to repeat"},
           {R"("a": {"cycle": "1"})", "\"count\" is missing"},
           {R"("a": {"cycle": "1", "count": 18446744073709551615})", "256 MiB"},
           {R"("a[*]": {"cycle": "1", "count": 3000000})", "256 MiB"},
           {R"("a[*].b[*]": "1")", "cannot be the name"}}) {
    EXPECT_TRUE(has(complaint(value, ""), message)) << value;
  }
}

TEST_F(Large, AFileIsSparseAndItsReportIsShort) {
  write_case("read_file.large", R"("n": "1", "bytes": {"recipe": [
      {"hex": "00", "fill": 4294967296}, {"hex": "4142"}, {"hex": "00", "fill": 1}]})",
             R"("size": "4294967299", "end": "AB", "is_sparse": "1", "absent": "1")");
  const Ran ran = run(testee(R"sh(if [ "$n" = 1 ]; then
      echo size=$(wc -c <"$path"); echo end=$(tail -c 3 "$path" | head -c 2)
      echo is_sparse=$(($(du -k "$path" | cut -f 1) < 1024)); echo accept; continue; fi)sh"));
  EXPECT_EQ(ran.json.at("/l/x/message"), "absent is missing, expected 1");
  const std::string summary = "4294967299 bytes: 00 repeated to 4294967296 bytes, then 4142";
  EXPECT_TRUE(has(ran.out, summary));
  EXPECT_TRUE(has(shell("\"$R\" explain --vectors pack l/x").out, summary));
}

// More than the host gives guard pages to.
TEST_F(Large, AWriterIsGivenThousandsOfValues) {
  const std::string data = R"("tensor_count": "2100",
      "tensor[*].data[0]": {"cycle": {"hex": "01 02 03"}, "count": 2100})";
  write_case(
      "write_stream",
      cat(data, R"(, "tensor[*].descriptor": {"count": 2100, "cycle": {"hex": ")", kScalar, "\"}}"),
      data);
  EXPECT_EQ(run("").json["/l/x/outcome"], "pass");
}

TEST_F(Large, TheReferenceReadsOnlyWhatItIsAskedToTake) {
  const auto outcome = [&](const std::string& take) {
    write_case("read_stream.incremental",
               cat(R"("chunks": "65536", "take": ")", take, R"(", "bytes": {"hex": ")", kScalar,
                   "074852\"}"),
               R"("tensor_count": "1", "tensor[0].data[0]": {"hex": "07"})");
    return run("").json;
  };
  EXPECT_EQ(outcome("1")["/l/x/outcome"], "pass");
  EXPECT_TRUE(has(outcome("2")["/l/x/testee_message"], "would block"));
}

TEST_F(Large, WhatArrivesThroughThePipeIsGraded) {
  write_case("write_file.unseekable",
             cat(R"("n": "1", "tensor_count": "1", "tensor[0].name": {"hex": "61"},
                    "tensor[0].data[0]": {"hex": "07"}, "tensor[0].descriptor": {"hex": ")",
                 kScalar, "\"}"),
             R"("tensor_count": "1")");
  EXPECT_EQ(run("").json["/l/x/outcome"], "pass");

  const std::string file =
      shell_word(test::source_path("vectors/data/file/structure/one-tensor.hrry"));
  const auto result = [&](const std::string& action, const std::string& options = "") {
    return run(testee("if [ \"$n\" = 1 ]; then " + action + "; echo accept; continue; fi") +
               options)
        .json;
  };
  EXPECT_EQ(result("[ -p \"$path\" ] && cat " + file + " >\"$path\"")["/l/x/outcome"], "pass");
  EXPECT_EQ(result(":")["/l/x/fault"], "invalid_output");
  EXPECT_EQ(result("rm \"$path\"; cp " + file + " \"$path\"")["/l/x/fault"], "invalid_output");
  EXPECT_TRUE(has(result("head -c 3000000 /dev/zero >\"$path\"", " --max-reply 1")["/l/x/message"],
                  "--max-reply"));
}

TEST_F(Large, APacksRangesEndTheCoverageReport) {
  write("pack/ranges.md", "## Ranges\n");
  write_pack({make_case("l/x", "decode", "reject", R"(, "input": {})")},
             R"(, "ranges": "ranges.md")");
  EXPECT_EQ(shell("\"$R\" coverage --vectors pack --markdown coverage.md").status, 0);
  EXPECT_TRUE(read("coverage.md").ends_with("|\n\n## Ranges\n"));
}

}  // namespace
}  // namespace hurray::runner
