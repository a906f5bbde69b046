// What each level and feature takes, against compliance.md.
#include <algorithm>

#include "grading/grade.hpp"
#include "grading/verdicts.hpp"
#include "harness.hpp"
#include "suite/selection.hpp"

namespace hurray::runner {
namespace {

const Suite& own_suite() {
  static const Suite suite = [] {
    Suite loaded = load_suite(test::source_path("vectors/data"), Profile::Standard);
    loaded.is_own = true;
    return loaded;
  }();
  return suite;
}

// Grades a testee that claims everything and is right throughout, except that it gives a bare
// `status` to the cases that `is_spoiled` picks.
template <typename Predicate>
std::vector<Verdict> verdicts_with(Reply::Status status, bool c_abi, Predicate is_spoiled) {
  Identity testee;
  testee.features = known_features(own_suite());
  testee.c_abi = c_abi;
  std::vector<CaseResult> results;
  for (const Case& c : own_suite().cases) {
    if (!exclusion(c, testee).empty()) continue;
    const auto right = c.reference_accepts ? Reply::Status::Accept : Reply::Status::Reject;
    results.push_back(
        is_spoiled(c)
            ? grade(c, {status}, {})
            : CaseResult{.vector = &c, .status = right, .shows_use = c.reference_accepts});
  }
  return verdicts(own_suite(), testee, results, false);
}

TEST(Earning, OneAnswerToEverythingEarnsNoLevelOrFeature) {
  for (const bool c_abi : {false, true}) {
    const auto none = [](const Case&) { return false; };
    for (const Verdict& verdict : verdicts_with(Reply::Status::Accept, c_abi, none)) {
      EXPECT_TRUE(verdict.earned) << verdict.name;
    }
    for (const auto status :
         {Reply::Status::Accept, Reply::Status::Reject, Reply::Status::Unsupported}) {
      for (const Verdict& verdict :
           verdicts_with(status, c_abi, [](const Case&) { return true; })) {
        EXPECT_FALSE(verdict.earned) << verdict.name << " by " << name(status);
      }
    }
  }
}

TEST(Earning, ALevelIsNotEarnedByRefusingWhatItAdds) {
  const auto highest = [](auto is_refused) {
    std::string level;
    for (const Verdict& verdict : verdicts_with(Reply::Status::Reject, false, is_refused)) {
      if (!verdict.is_feature && verdict.earned) level = verdict.name;
    }
    return level;
  };
  for (const auto& [feature, level] :
       std::map<std::string, std::string>{{"sizes", "Descriptors"},
                                          {"offsets", "Descriptors"},
                                          {"elements", "Descriptors"},
                                          {"layout.block_paged", "Descriptors"},
                                          {"layout.composite", "Descriptors"},
                                          {"writer", "Level 1"},
                                          {"network.server", "Level 2"},
                                          {"network.client", "Level 2"},
                                          {"values", "Level 3"},
                                          {"layout.hilbert", "Level 3"}}) {
    const std::string& refused = feature;
    EXPECT_EQ(highest([&](const Case& c) { return c.lists(refused); }), level) << feature;
  }
}

class Verdicts : public RunnerTest {
 protected:
  // The reference on the real vectors, claiming these features.
  Ran reference(const std::string& features, const std::string& more = "") {
    return shell("\"$R\" run --json report.json --features " + features + " " + more);
  }

  static std::string encoding(const std::string& id, int n, const std::string& fields) {
    return make_case(id, "encode", "accept",
                     cat(R"(, "features": ["writer"], "expect": {"bytes": {"hex": "0a0b"}},
                            "input": {"n": ")",
                         n, "\", ", fields, "}"));
  }
};

TEST_F(Verdicts, DecodingAloneEarnsDescriptorsAndNoLevel) {
  Ran ran = reference("writer");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_EQ(ran.json["/verdict"], "Descriptors");
  EXPECT_EQ(ran.json["/conforms"], "false");
  EXPECT_EQ(ran.json["/levels/0/earned"], "false");
  EXPECT_EQ(ran.json["/levels/1/earned"], "false");
  EXPECT_TRUE(
      has(ran.out, "still needs these features: elements, layout.descriptors, offsets, sizes."));
}

TEST_F(Verdicts, LevelOneNeedsPagedAndCompositeDescriptorsButNotTheirData) {
  Ran ran = reference("sizes,offsets,elements,layout.descriptors");
  EXPECT_TRUE(has(ran.out, "\nConforms at Level 1.\n"));
  EXPECT_EQ(ran.json["/descriptor/type/float32/block_paged/outcome"], "pass");
  EXPECT_EQ(ran.json["/descriptor/type/float32/composite/outcome"], "pass");
  EXPECT_EQ(ran.json["/descriptor/sections/member/outcome"], "skip");
}

TEST_F(Verdicts, ACustomPackEarnsNothing) {
  Ran ran = run(testee());
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(ran.out.find("Conforms") == std::string::npos) << ran.out;
  EXPECT_EQ(ran.json["/levels/0/earned"], "false");
  EXPECT_EQ(ran.json["/verdict"], "null");
  EXPECT_EQ(run_own(testee() + " --vectors pack/manifest.json").json["/verdict"], "Level 2");
}

TEST_F(Verdicts, AWriterChoosesAllButRowMajorAndTheRequiredRoundTrips) {
  std::string round_trip = encoding("w/empty-csr", 6, R"("layout_tag": "7")");
  round_trip.replace(round_trip.find("header.magic"), 12, "compliance.test-suite");
  write_pack({make_case("a/one", "decode", "accept", R"(, "input": {"n": "1"}, "expect": {})"),
              encoding("w/plain", 2, R"("layout_tag": "1", "buffer[0].device_tag": "0")"),
              encoding("w/tiled", 3, R"("layout_tag": "4")"),
              encoding("w/cuda", 4, R"("layout_tag": "1", "buffer[0].device_tag": "1")"),
              encoding("w/shard", 5, R"("layout_tag": "1", "parent_shape[0]": "9")"), round_trip});
  write("known", "w/tiled\n");
  Ran ran = run_own(testee(on(3, "unsupported") + on(4, "reject")) + " --known-failures known");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json["/verdict"], "Level 2");
  EXPECT_EQ(ran.json["/w/tiled/outcome"], "skip");
  EXPECT_TRUE(has(ran.out, "Writes    row-major layout, shard section\n"));
  for (const std::string& fault :
       {on(2, "unsupported"), on(6, "unsupported"), on(6, "reject"), on(3, "bytes=00\\naccept")}) {
    ran = run_own(testee(fault));
    EXPECT_EQ(ran.status, 1) << fault;
    EXPECT_EQ(ran.json["/levels/1/earned"], "false") << fault;
  }
}

TEST_F(Verdicts, AWriterRefusesOrWritesSomethingValid) {
  const auto given = [](const std::string& id, int n, const std::string& feature) {
    return make_case(id, "encode", "either",
                     cat(R"(, "features": ["writer"], "reference": {"status": "reject"},
                            "valid_output": ")",
                         feature, R"(", "input": {"n": ")", n, "\"}"));
  };
  write_pack({make_case("a/one", "decode", "accept", R"(, "input": {"n": "1"}, "expect": {})"),
              encoding("w/plain", 2, R"("layout_tag": "1")"), given("w/duty", 3, "writer"),
              given("w/other", 4, "writer.checks")});
  Bytes descriptor = load_bytes(test::source_path("vectors/data/descriptor/example/metadata.hrry"));
  const std::string valid = "bytes=" + to_hex(descriptor) + "\\naccept";
  descriptor[53] = 32;  // buffer[0].alignment
  const std::string invalid = "bytes=" + to_hex(descriptor) + "\\naccept";
  const std::string checks = "writer writer.checks";

  Ran ran = run_own(testee(on(3, valid) + on(4, "reject"), checks));
  EXPECT_TRUE(has(ran.out, "Earned    writer, writer.checks\n"));

  ran = run_own(testee(on(3, invalid) + on(4, "reject")));
  EXPECT_EQ(ran.json["/w/duty/broken_rules/0/clause"], "handle.alignment-minimum");
  EXPECT_EQ(ran.json["/levels/1/earned"], "false");
  EXPECT_TRUE(ran.out.find("2 of 2  not earned") == std::string::npos) << ran.out;

  const std::string careless = on(3, "unsupported") + on(4, invalid);
  ran = run_own(testee(careless));
  EXPECT_EQ(ran.json["/verdict"], "Level 2");
  EXPECT_TRUE(has(ran.out, "Warning, first in w/other"));

  ran = run_own(testee(careless, checks));
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json["/levels/1/earned"], "true");
  EXPECT_TRUE(has(ran.out, "Unearned  writer.checks\n"));
}

TEST_F(Verdicts, AFeatureThatIsNeverSeenInUseIsNotEarned) {
  write_pack(
      {make_case("a/one", "decode", "accept", R"(, "input": {"n": "1"}, "expect": {})"),
       make_case("a/bad", "decode", "reject",
                 R"(, "input": {"n": "3"}, "features": ["statistics"])"),
       make_case("a/way-out", "decode", "accept", R"(, "input": {"n": "2"}, "features": ["values"],
                        "expect": {"rank": "9"}, "alternatives": [{"rank": "2"}])")});
  const Ran ran = run_own(testee(":", "statistics values"));
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(has(ran.out, "Unearned  statistics, values\n"));
  EXPECT_TRUE(ran.out.find("1 of 1  not earned") == std::string::npos) << ran.out;
}

TEST_F(Verdicts, ASequentialReaderIsSparedWhatNeedsASeek) {
  const auto reading = [](const std::string& id, int n, const std::string& more) {
    return make_case(id, "read_file", "accept",
                     cat(R"(, "features": ["file"], "expect": {}, "input": {"bytes": {"hex": ""},
                            "n": ")",
                         n, "\"}", more));
  };
  write_pack({make_case("a/one", "decode", "accept", R"(, "input": {"n": "1"}, "expect": {})"),
              reading("f/padded", 2, ""), reading("f/tight", 3, R"(, "needs_seek": true)")});
  const std::string reader = on(2, "accept") + on(3, "reject");
  Ran ran = run_own(testee(reader, "file.sequential"));
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(has(ran.out, "Earned    file.sequential\n  Unclaimed file\n"));
  EXPECT_EQ(run_own(testee(reader, "file")).status, 1);
  EXPECT_EQ(run_own(testee(on(2, "reject"), "file.sequential")).status, 1);
}

}  // namespace
}  // namespace hurray::runner
