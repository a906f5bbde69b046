// Running the real hurray-conformance on small packs, against testees written in sh.
#pragma once

#include <map>
#include <string>

#include "support/support.hpp"
#include "support/text.hpp"

namespace hurray::runner {

/// Passes if `text` holds `part`.
testing::AssertionResult has(const std::string& text, const std::string& part);

struct Ran {
  int status = -1;
  std::string out;
  std::string err;

  /// The JSON report, flat: "/summary/pass" gives "3". Cases are under their ids: "/a/one/outcome".
  std::map<std::string, std::string> json;
};

/// For RunnerTest::testee(): gives `reply`, a format for printf, to the request numbered `n`.
std::string on(int n, const std::string& reply);

/// A case for a manifest. `more` is further members, each after a comma.
std::string make_case(const std::string& id, const std::string& operation, const std::string& grade,
                      const std::string& more);

class RunnerTest : public testing::Test {
 protected:
  /// Writes a pack of these cases. Until then it has, with `n` the number that each sends:
  ///   1 a/one, 2 a/two   decode, accept, expecting rank=n and shape[0]=7
  ///   3 a/bad            decode, reject, for header.magic
  ///   4 a/open           decode, either, expecting rank=n; the reference accepts
  ///   5 b/write          encode, accept, feature writer, expecting bytes=0a0b
  /// `more` is further members of the manifest, each after a comma.
  void write_pack(const Strings& cases, const std::string& more = "");
  void SetUp() override;

  /// Writes a testee that is right on those five, and gives its option. `fault` is sh that runs
  /// first for each request, with its name in $op and its number in $n; it may `continue`.
  std::string testee(const std::string& fault = ":", const std::string& features = "writer");

  /// Runs sh in the scratch directory, with the runner in $R. Reads report.json if it is there.
  Ran shell(const std::string& script);

  /// `run` on the pack, with a JSON report.
  Ran run(const std::string& arguments);

  /// The same, by a copy of the runner whose own pack this is, so that it can earn verdicts.
  Ran run_own(const std::string& arguments);

  void write(const std::string& name, const std::string& text);
  std::string read(const std::string& name);

  test::ScratchDirectory directory_;
  int testees_ = 0;
};

}  // namespace hurray::runner
