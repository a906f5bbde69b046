// The real binary: writers, `check` and `matrix`. The testees "write" by copying a vector.
#include "harness.hpp"
#include "hurray/descriptor/descriptor.hpp"
#include "support/files.hpp"

namespace hurray::runner {
namespace {

std::string vector_path(const std::string& name) {
  return test::source_path("vectors/data/" + name);
}

class Writers : public RunnerTest {
 protected:
  Ran write_file(const std::string& vector, const std::string& expect,
                 const std::string& options = "") {
    write_pack(
        {make_case("w/x", "write_file", "accept", R"(, "input": {}, "expect": {)" + expect + "}")});
    return run(copier(vector) + " " + options);
  }

  std::string copier(const std::string& vector, const std::string& more = "") {
    return testee("[ $op = write_file ] && { cp " + shell_word(vector_path(vector)) +
                      " \"$path\"; echo accept; continue; }\n" + more,
                  "writer file");
  }

  Ran check(const std::string& vector, const std::string& options = "") {
    return shell("\"$R\" check --json " + shell_word(vector_path(vector)) + " " + options +
                 " >report.json");
  }
};

TEST_F(Writers, AFileIsReadBackAndCompared) {
  const std::string one = "file/structure/one-tensor.hrry";
  EXPECT_EQ(write_file(one, R"("tensor_count": "1")").json["/w/x/outcome"], "pass");
  EXPECT_EQ(write_file(one, R"("tensor_count": "2")").json["/w/x/fault"], "wrong_field");
  EXPECT_TRUE(has(write_file("absent", "").json["/w/x/message"], "left no file"));
}

TEST_F(Writers, TheMarkedRowIsThatOfTheNamedTensor) {
  write_pack({make_case("w/x", "write_file", "accept", R"(, "expect": {
      "tensor[0].name": {"hex": "61"}, "tensor[0].rank": "9"}, "input": {"tensor_count": "2",
      "tensor[0].name": {"hex": "62"}, "tensor[0].descriptor": {"file": "t", "length": 61},
      "tensor[1].name": {"hex": "61"}, "tensor[1].descriptor": {"file": "t", "length": 61},
      "tensor[0].data[0]": {"file": "t", "offset": 61},
      "tensor[1].data[0]": {"file": "t", "offset": 61}})")});
  Bytes tensor = load_bytes(vector_path("descriptor/example/metadata.hrry"));
  tensor.resize(61 + 192);
  save(directory_ / "pack/t", tensor);
  const Ran ran = run("");
  const std::string marked = ran.out.substr(ran.out.find("\n  > ") + 1);
  EXPECT_TRUE(has(marked.substr(0, marked.find('\n')), "tensor[1].rank = 2")) << ran.out;
}

TEST_F(Writers, WhatReadersTolerateStillFailsAWriter) {
  Ran ran = write_file("file/placement/dirty-padding.hrry", "", "--profile interop");
  EXPECT_EQ(ran.json["/w/x/fault"], "invalid_output");
  EXPECT_EQ(ran.json["/w/x/broken_rules/0/clause"], "file.padding-zero");
  EXPECT_TRUE(has(ran.out, "The testee's output"));
}

TEST_F(Writers, AShouldIsOnlyAWarning) {
  const Ran ran = write_file("file/crc/absent.hrry", "");
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(has(ran.out, "[file.crc-written]"));
}

TEST_F(Writers, TheInteropProfileExcusesTheAuthorsDepartures) {
  for (const char* vector : {"file/kv/without-flag.hrry", "file/composite/padded-head.hrry"}) {
    EXPECT_EQ(write_file(vector, "").status, 1) << vector;
    EXPECT_EQ(write_file(vector, "", "--profile interop").status, 0) << vector;
  }
  EXPECT_EQ(write_file("file/tensor/empty-alignment-1.hrry", "", "--profile interop").status, 0);
}

TEST_F(Writers, AWriterIsNotBlamedForTheTensorThatItWasGiven) {
  // A 53-byte descriptor, then data whose padding bits are set.
  const Bytes lax = load_bytes(vector_path("tensor/type/bool/padding-bits-set.hrrs"));
  save(directory_ / "pack/lax", lax);
  const auto outcome = [&](const std::string& input) {
    write_pack({make_case("w/x", "write_stream", "accept",
                          R"(, "expect": {"tensor_count": "1"}, "input": {)" + input + "}")});
    return run(testee("[ $op = hello ] || { printf 'bytes=" + to_hex(lax) +
                      "\\naccept\\n'; continue; }"))
        .json["/w/x/outcome"];
  };
  EXPECT_EQ(outcome(R"("tensor[0].descriptor": {"file": "lax", "length": 53},
                       "tensor[0].data[0]": {"file": "lax", "offset": 53})"),
            "pass");
  EXPECT_EQ(outcome(""), "fail");
}

TEST_F(Writers, CheckGivesEachFaultsClauseAndOffset) {
  for (const char* valid :
       {"descriptor/example/metadata.hrry", "stream/framing/one.hrrs", "stream/framing/empty.hrrs",
        "file/structure/one-tensor.hrry", "descriptor/encode/header/private-layout.hrry"}) {
    EXPECT_EQ(check(valid).status, 0) << valid;
  }
  Ran ran = check("file/kv/without-flag.hrry");
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json["/broken_rules/0/clause"], "file.kv-flag");
  EXPECT_EQ(ran.json["/broken_rules/0/offset"], "12");
  EXPECT_EQ(check("file/kv/without-flag.hrry", "--profile interop").status, 0);
  EXPECT_EQ(check("descriptor/statistics/n-above-m.hrry").json["/broken_rules/0/clause"],
            "statistics.nm-order");
  EXPECT_EQ(check("descriptor/size/under-row_major.hrry").json["/broken_rules/0/clause"],
            "view.buffer-extent");
  EXPECT_EQ(check("descriptor/example/metadata.hrry", "--as stream").status, 1);
  EXPECT_EQ(shell("echo '<html>' | \"$R\" check -").status, 1);
  EXPECT_EQ(shell("\"$R\" check absent").status, 2);
  EXPECT_EQ(shell("\"$R\" check pack").status, 2);
}

TEST_F(Writers, CheckDoesNotVisitEveryElementOfABroadcast) {
  Descriptor descriptor;
  descriptor.type = ElementType::Float32;
  descriptor.shape = {1 << 20, 1 << 20};
  descriptor.layout = Strided{{0, 0}};
  descriptor.buffers.push_back({.byte_size = 4});
  descriptor.statistics = {.computed_mask = Statistics::kNanInfValid, .has_nan = true};
  Bytes stream = *encode(descriptor);
  stream.resize(stream.size() + 4);
  save(directory_ / "wide.hrrs", stream);
  const Ran ran = shell("ulimit -t 20; \"$R\" check wide.hrrs");
  EXPECT_EQ(ran.status, 1) << ran.err;
  EXPECT_TRUE(has(ran.out, "has_nan"));
}

TEST_F(Writers, TheMatrixTellsProducersFromConsumers) {
  write_pack({make_case("w/empty", "write_file", "accept",
                        R"(, "features": ["file", "writer"], "input": {"tensor_count": "0"},
                           "expect": {"tensor_count": "0"})")});
  const std::string matrix = "\"$R\" matrix --vectors pack --json report.json --html m.html ";
  const std::string bad_writer = copier("file/structure/one-tensor.hrry");
  const std::string bad_reader = testee("[ $op = hello ] || { echo reject; continue; }", "file");
  Ran ran = shell(matrix + bad_writer + " " + bad_reader);
  EXPECT_EQ(ran.status, 1) << ran.err;
  Strings cells;
  for (int i = 0; i < 9; ++i) {
    cells.push_back(ran.json["/cells/" + std::to_string(i) + "/cases/0/outcome"]);
  }
  EXPECT_EQ(joined(cells, " "), "pass skip fail fail skip fail skip skip skip");
  EXPECT_EQ(ran.json["/writers/1/cases/0/fault"], "wrong_field");
  EXPECT_TRUE(has(ran.out, "A wrote, C read: FAIL (wrong verdict) w/empty"));
  EXPECT_TRUE(has(read("m.html"), "B wrote (with a fault), A read"));

  const std::string good_writer = copier("file/structure/no-tensors.hrry");
  EXPECT_EQ(shell(matrix + good_writer).status, 0);
  EXPECT_EQ(shell(matrix + testee()).status, 2);
  write("known", "w/empty\n");
  EXPECT_EQ(shell(matrix + bad_reader + " --known-failures known").status, 0);
  EXPECT_EQ(shell(matrix + good_writer + " --known-failures known").status, 1);
}

}  // namespace
}  // namespace hurray::runner
