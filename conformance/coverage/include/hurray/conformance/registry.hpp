// The clause registry: each requirement of the specification, once (docs/clauses.md).
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hurray::conformance {

/// The lines of one file of the specification that state a clause.
struct ClauseSource {
  std::string path;                ///< Below docs/, such as "spec/metadata.md".
  std::string section;             ///< The heading; only a clause's first source needs one.
  std::vector<std::size_t> lines;  ///< From 1, the main line first. Never empty.
};

/// One row of the registry. docs/clauses.md lists the values of each column.
struct RegisteredClause {
  std::string id;
  std::string level;
  std::string binds;
  std::string scope;
  std::string feature;                ///< Empty if mandatory.
  std::vector<ClauseSource> sources;  ///< Its home, then the repeats. Never empty.
  std::string exemption;              ///< Empty if it is to be covered.
  std::string text;
  std::string chapter;  ///< The name of its TSV file, without the extension.
  std::string origin;   ///< "file:line" of its row, for messages.
};

/// A row of tests/*.tsv: a test of the reference that exercises a clause.
struct ClauseTest {
  std::string clause;
  std::string file;    ///< From the root of the source tree.
  std::string test;    ///< "Suite.Name" for GoogleTest, else the name of a function or target.
  std::string origin;  ///< "file:line" of its row, for messages.
};

class Registry {
 public:
  /// Reads `directory`/*.tsv and `directory`/tests/*.tsv. Throws std::runtime_error, naming
  /// the file and line, if a row is malformed, an id repeats, or there is no clause at all.
  static Registry load(const std::filesystem::path& directory);

  /// The clause with this id, or null.
  [[nodiscard]] const RegisteredClause* find(std::string_view id) const;

  /// Every clause, by chapter name and then in file order.
  [[nodiscard]] const std::vector<RegisteredClause>& clauses() const { return clauses_; }

  /// Every declared test.
  [[nodiscard]] const std::vector<ClauseTest>& tests() const { return tests_; }

 private:
  std::vector<RegisteredClause> clauses_;
  std::vector<ClauseTest> tests_;
  std::map<std::string, std::size_t, std::less<>> positions_;
};

/// The address of the clause's main line in the specification, at `kSpecificationCommit`.
std::string clause_url(const RegisteredClause& clause);

/// Where the clause lives, for people: "spec/metadata.md § Fixed Header".
std::string clause_location(const RegisteredClause& clause);

/// The features of docs/operations.md other than the network's and the C ABI's, between spaces.
std::string format_features();

}  // namespace hurray::conformance
