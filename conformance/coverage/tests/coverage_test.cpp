#include "hurray/conformance/coverage.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "hurray/conformance/registry.hpp"

namespace hurray::conformance {
namespace {

namespace fs = std::filesystem;

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

/// A small source tree and specification that pass every check, until a test makes its one edit.
class Coverage : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "hurray-coverage-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root = name;
    append("clauses/pots.tsv",
           "id\tlevel\tbinds\tscope\tfeature\tsources\texemption\ttext\n"
           "pot.lid\tMUST\tboth\tdescriptor\t\tspec/pots.md#Pots: Lids:3;impl/oven.md:1\t\tLid.\n"
           "pot.handle\tSHOULD\twriter\tdescriptor\twriter\tspec/pots.md:4\t\tHandle.\n"
           "pot.size\tDEFINITION\tboth\tdata\t\tspec/pots.md:5\t\tSize is <w> * h | d.\n"
           "pot.glaze\tRULING\tboth\tdata\t\tspec/pots.md:5\truling:no-glaze\tGlaze.\n"
           "pot.colour\tDEFINITION\tboth\tdata\t\tspec/pots.md:5\t\tColour.\n");
    append("clauses/tests/pots.tsv", "clause\tfile\ttest\npot.size\tpot_test.cpp\tPot.Size\n");
    append("pot_test.cpp", "TEST(Pot,\n     Size) {}\n");
    append("pot.cpp", "require(\"pot.lid\"_clause);\nClause operator\"\"_clause();\n");
    append("docs/rulings.md", "# Rulings\n\n### no-glaze\n");
    append("upstream/docs/spec/pots.md",
           "> Key words: MUST, MUST NOT, REQUIRED,\n"
           "> SHOULD, SHOULD NOT, RECOMMENDED.\n"
           "A pot MUST have a lid.\n"
           "A handle is RECOMMENDED.\n"
           "Mustard, MUSTARD, `MUST` and \"SHOULD\" oblige nobody.\n");
    append("upstream/docs/impl/oven.md", "An oven SHALL refuse a pot with no lid.\n");
    ASSERT_EQ(regenerate(), 0);
  }

  void TearDown() override { fs::remove_all(root); }

  void append(const fs::path& file, const std::string& text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file, std::ios::app) << text;
  }

  [[nodiscard]] std::string read(const fs::path& file) const {
    std::ostringstream text;
    text << std::ifstream(root / file).rdbuf();
    return text.str();
  }

  void replace(const fs::path& file, const std::string& from, const std::string& to) const {
    std::string text = read(file);
    std::ofstream(root / file) << text.replace(text.find(from), from.size(), to);
  }

  int run(const CoverageOptions& options) {
    std::ostringstream out_stream;
    std::ostringstream err_stream;
    const int status =
        run_coverage(Registry::load(root / "clauses"), cases, options, out_stream, err_stream);
    out = out_stream.str();
    err = err_stream.str();
    return status;
  }

  int run_with(fs::path CoverageOptions::* flag, const fs::path& value) {
    CoverageOptions options;
    options.*flag = root / value;
    return run(options);
  }

  int regenerate() { return run_with(&CoverageOptions::markdown, "SPEC_COVERAGE.md"); }
  int check_spec() { return run_with(&CoverageOptions::spec, "upstream"); }
  int check_tree() { return run_with(&CoverageOptions::check, ""); }

  /// The tree check fails with this message, and not because the report is stale.
  void expect_tree_problem(const std::string& message) {
    ASSERT_EQ(regenerate(), 0);
    EXPECT_EQ(check_tree(), 1);
    EXPECT_TRUE(contains(err, message));
    EXPECT_FALSE(contains(err, "stale"));
  }

  [[nodiscard]] std::string load_error(const fs::path& directory = "clauses") const {
    try {
      Registry::load(root / directory);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "no error";
  }

  fs::path root;
  std::vector<CoverageCase> cases{{"pot/with-lid", "accept", {"pot.lid", "pot.glaze"}},
                                  {"pot/no-lid", "reject", {"pot.lid"}},
                                  {"pot/no-handle", "either", {"pot.handle", "pot.lid"}}};
  std::string out;
  std::string err;
};

TEST_F(Coverage, LoadsAClauseWithItsSourcesAndLink) {
  const Registry registry = Registry::load(root / "clauses");
  EXPECT_EQ(registry.find("pot.spout"), nullptr);
  const RegisteredClause* lid = registry.find("pot.lid");
  ASSERT_NE(lid, nullptr);
  EXPECT_EQ(lid->chapter, "pots");
  EXPECT_EQ(lid->sources.at(1).path, "impl/oven.md");
  EXPECT_EQ(clause_location(*lid), "spec/pots.md § Pots: Lids");
  EXPECT_EQ(clause_url(*lid),
            "https://github.com/pgillet/hurray/blob/2a2db9615b8e287f715b05885ae5ded56718e0cb"
            "/docs/spec/pots.md?plain=1#L3");
}

TEST_F(Coverage, NamesTheFileAndLineOfAMalformedRow) {
  struct Edit {
    std::string from;
    std::string to;
    std::string message;
  };
  const std::vector<Edit> edits{
      {"id\tlevel", "id level", "pots.tsv:1: expected the tab-separated header"},
      {"\t\tHandle.", "\tHandle.", "pots.tsv:3: expected 8 columns, found 7"},
      {"pot.handle", "Pot.handle", "pots.tsv:3: id 'Pot.handle' is not of the form"},
      {"pot.handle", "handle", "pots.tsv:3: id 'handle' is not of the form"},
      {"pot.handle", "pot.lid", "pots.tsv:3: id 'pot.lid' is already used at"},
      {"SHOULD", "MAY", "pots.tsv:3: level 'MAY' is not one of"},
      {"SHOULD\twriter", "SHOULD\tpotter", "pots.tsv:3: binds 'potter' is not one of"},
      {"\tdata\t", "\tclay\t", "pots.tsv:4: scope 'clay' is not one of"},
      {"writer\tspec", "kiln\tspec", "pots.tsv:3: feature 'kiln' is not one of"},
      {"pots.md:4", "pots.md", "pots.tsv:3: source 'spec/pots.md' is not"},
      {"pots.md:4", "pots.md:0", "pots.tsv:3: source 'spec/pots.md:0' is not"},
      {"pots.md:4", "pots.md:4,", "pots.tsv:3: source 'spec/pots.md:4,' is not"},
      {"pots.md:4", "pots.md:4-5", "pots.tsv:3: source 'spec/pots.md:4-5' is not"},
      {"spec/pots.md:4", ":4", "pots.tsv:3: source ':4' is not"},
      {"Handle.", "", "pots.tsv:3: the text is empty"}};
  const std::string original = read("clauses/pots.tsv");
  for (const Edit& edit : edits) {
    replace("clauses/pots.tsv", edit.from, edit.to);
    EXPECT_TRUE(contains(load_error(), edit.message));
    std::ofstream(root / "clauses/pots.tsv") << original;
  }
  append("clauses/tests/pots.tsv", "pot.lid\tpot_test.cpp\t\n");
  EXPECT_TRUE(contains(load_error(), "tests/pots.tsv:3: a column is empty"));
  EXPECT_TRUE(contains(load_error("nowhere"), "no clauses found"));
}

TEST_F(Coverage, JsonGivesEachClauseItsStatus) {
  CoverageOptions options;
  options.json = true;
  options.spec = root / "upstream";
  ASSERT_EQ(run(options), 0);
  const auto report = nlohmann::json::parse(out);
  EXPECT_EQ(report.at("summary").dump(),
            R"({"departure":1,"exempt":0,"graded":1,"open":1,"reference_only":2,"ruling":0})");
  std::vector<std::string> statuses;
  for (const auto& clause : report.at("clauses")) {
    statuses.push_back(clause.at("status").get<std::string>());
  }
  EXPECT_EQ(statuses, (std::vector<std::string>{"graded", "reference_only", "reference_only",
                                                "departure", "open"}));
  EXPECT_EQ(report.at("clauses").at(0).at("graded_cases").dump(),
            R"(["pot/with-lid","pot/no-lid"])");
}

TEST_F(Coverage, WhatCannotBeObservedIsNoDeparture) {
  append("clauses/pots.tsv",
         "pot.soul\tMUST\tboth\tdata\t\tspec/pots.md:5\truling:unobservable\tSoul.\n");
  ASSERT_EQ(run({}), 0);
  EXPECT_TRUE(
      contains(out, "all              1               2       0          1       1     1\n"));
}

TEST_F(Coverage, AnEitherCaseGradesOnlyWhatItSaysItGrades) {
  cases.push_back(
      {"pot/loose", "either", {"pot.handle", "pot.size"}, {"pot.handle", "pot.colour"}});
  ASSERT_EQ(run({}), 0);
  EXPECT_TRUE(
      contains(out, "all              3               1       0          1       0     0\n"));
}

TEST_F(Coverage, ARulingThatBindsOnlyUsIsCountedApart) {
  append("clauses/pots.tsv", "pot.warm\tRULING\tboth\tdata\t\tspec/pots.md:5\t\tWarm.\n");
  cases.push_back({"pot/warm", "either", {"pot.warm"}});
  ASSERT_EQ(run({}), 0);
  EXPECT_TRUE(
      contains(out, "all              1               2       1          1       0     1\n"));
}

TEST_F(Coverage, SummaryCountsByScope) {
  ASSERT_EQ(run({}), 0);
  EXPECT_TRUE(contains(out,
                       "scope       graded  reference_only  ruling  departure  exempt  open\n"
                       "data             0               1       0          1       0     1\n"
                       "descriptor       1               1       0          0       0     0\n"
                       "all              1               2       0          1       0     1\n"));
}

TEST_F(Coverage, MarkdownShowsTotalsAndEvidence) {
  const std::string page = read("SPEC_COVERAGE.md");
  EXPECT_TRUE(contains(page, "| [pots](#pots) | 5 | 1 | 2 | 0 | 1 | 0 | 1 |"));
  EXPECT_TRUE(contains(page, "| graded | `pot/with-lid`, `pot/no-lid` and 1 more |"));
  EXPECT_TRUE(contains(page, "| reference only | `pot/no-handle` (either) |"));
  EXPECT_TRUE(contains(page, R"(\<w\> \* h \| d. | reference only | [Pot.Size](pot_test.cpp) |)"));
  EXPECT_TRUE(contains(page, "departure: ruling [no-glaze](docs/rulings.md#no-glaze)"));
  EXPECT_TRUE(contains(page, "| Colour. | **open** |"));
}

TEST_F(Coverage, SpecPassesGivenTheCheckoutOrItsDocs) {
  EXPECT_EQ(check_spec(), 0) << err;
  EXPECT_TRUE(contains(out, "All 3 keyword lines are claimed."));
  EXPECT_EQ(run_with(&CoverageOptions::spec, "upstream/docs"), 0) << err;
}

TEST_F(Coverage, SpecNamesEveryUnclaimedLineAsPlainText) {
  append("upstream/docs/spec/pots.md", "A pot MUST NOT leak.\n");
  append("upstream/docs/spec/new/cups.md", "\nCups SHOULD\x1b[2J stack.\n");
  EXPECT_EQ(check_spec(), 1);
  EXPECT_EQ(err,
            "error: spec/new/cups.md:2: no clause claims this line: Cups SHOULD [2J stack.\n"
            "error: spec/pots.md:6: no clause claims this line: A pot MUST NOT leak.\n");
}

TEST_F(Coverage, SpecNamesAClauseWhoseKeywordIsGoneOrChanged) {
  replace("upstream/docs/spec/pots.md", "is RECOMMENDED", "is REQUIRED");
  EXPECT_EQ(check_spec(), 1);
  EXPECT_TRUE(contains(err, "pots.tsv:3: pot.handle cites no line with a SHOULD"));
  replace("upstream/docs/spec/pots.md", "pot MUST", "pot MAY");
  replace("upstream/docs/impl/oven.md", "SHALL", "MAY");
  EXPECT_EQ(check_spec(), 1);
  EXPECT_TRUE(contains(err, "pots.tsv:2: pot.lid cites no line with a MUST"));
}

TEST_F(Coverage, SpecNamesACitedLineThatDoesNotExist) {
  fs::remove(root / "upstream/docs/impl/oven.md");
  replace("clauses/pots.tsv", "pots.md:4", "pots.md:4,6");
  EXPECT_EQ(check_spec(), 1);
  EXPECT_TRUE(contains(err, "pot.lid cites impl/oven.md:1, which does not exist"));
  EXPECT_TRUE(contains(err, "pot.handle cites spec/pots.md:6, which does not exist"));
}

TEST_F(Coverage, APathThatCannotBeUsedIsExitTwo) {
  EXPECT_EQ(run_with(&CoverageOptions::spec, "clauses"), 2);
  EXPECT_TRUE(contains(err, "is not a checkout of the specification"));
  EXPECT_EQ(run_with(&CoverageOptions::check, "nowhere"), 2);
  EXPECT_TRUE(contains(err, "nowhere is not a directory"));
  EXPECT_EQ(run_with(&CoverageOptions::markdown, "nowhere/page.md"), 2);
  EXPECT_TRUE(contains(err, "cannot create a file"));
}

TEST_F(Coverage, TreeFailsOnAStaleOrMissingReport) {
  EXPECT_EQ(check_tree(), 0) << err;
  cases.push_back({"pot/red", "accept", {"pot.colour"}});
  EXPECT_EQ(check_tree(), 1);
  EXPECT_TRUE(contains(err, "SPEC_COVERAGE.md is missing or stale"));
  fs::remove(root / "SPEC_COVERAGE.md");
  EXPECT_EQ(check_tree(), 1);
}

TEST_F(Coverage, TreeFailsOnACaseWithAnUnknownClause) {
  cases.push_back({"pot/pours", "accept", {"pot.spout"}});
  expect_tree_problem("case pot/pours: unknown clause 'pot.spout'");
}

TEST_F(Coverage, TreeFailsOnABadTestsRow) {
  append("test_pot.py", "def test_lid_fits():\n    test_lid()\n");
  append("clauses/tests/pots.tsv",
         "pot.spout\tpot_test.cpp\tPot.Size\n"
         "pot.lid\tlid_test.cpp\tLid.Fits\n"
         "pot.lid\tpot_test.cpp\tPot.Siz\n"
         "pot.lid\ttest_pot.py\ttest_lid\n"
         "pot.lid\ttest_pot.py\ttest_lid_fits\n");
  expect_tree_problem("pots.tsv:3: unknown clause 'pot.spout'");
  EXPECT_TRUE(contains(err, "pots.tsv:4: there is no file lid_test.cpp"));
  EXPECT_TRUE(contains(err, "pots.tsv:5: pot_test.cpp has no test Pot.Siz"));
  EXPECT_TRUE(contains(err, "pots.tsv:6: test_pot.py has no test test_lid"));
  EXPECT_FALSE(contains(err, "pots.tsv:7"));
}

TEST_F(Coverage, TreeFailsOnAnExemptionOffTheList) {
  replace("clauses/pots.tsv", "ruling:no-glaze", "too-hard");
  expect_tree_problem("pots.tsv:5: exemption 'too-hard' is not editors");
}

TEST_F(Coverage, TreeFailsOnAnUnknownRuling) {
  replace("docs/rulings.md", "no-glaze", "some-glaze");
  expect_tree_problem("pots.tsv:5: exemption 'ruling:no-glaze' names no ruling");
}

TEST_F(Coverage, TreeFailsOnASourceThatCitesAnUnknownClause) {
  const std::string code = "\neither(\"pot.lid\"_clause, \"pot.spout\"_clause);\n";
  append("build/CMakeCache.txt", "");
  append("build/spout.hpp", code);
  append(".cache/spout.hpp", code);
  EXPECT_EQ(check_tree(), 0) << err;
  append("src/spout.hpp", code);
  expect_tree_problem("src/spout.hpp:2: unknown clause 'pot.spout'");
}

TEST(ProjectRegistry, Loads) {
  const Registry registry = Registry::load(HURRAY_CLAUSES_DIR);
  const RegisteredClause* magic = registry.find("header.magic");
  ASSERT_NE(magic, nullptr);
  EXPECT_EQ(clause_location(*magic), "spec/metadata.md § Fixed Header");
}

}  // namespace
}  // namespace hurray::conformance
