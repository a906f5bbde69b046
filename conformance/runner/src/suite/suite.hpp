// A pack of vectors, as its manifest describes it (docs/vectors.md).
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "suite/value.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace hurray::runner {

enum class Grade : std::uint8_t { Accept, Reject, Either };
std::string_view name(Grade grade);

/// Interop excuses the known departures of the authors' writers.
enum class Profile : std::uint8_t { Standard, Interop };
std::string_view name(Profile profile);

struct Case {
  std::string id;
  std::string description;
  std::string operation;
  Grade grade = Grade::Accept;  ///< Under the profile with which the suite was loaded.
  Strings clauses;
  Strings also_grades = {};  ///< Clauses that it can fail a testee for, and need not be cited.
  Strings features;
  Strings rulings;
  Values input;
  Values expect;
  std::vector<Values> alternatives;
  bool reference_accepts = false;  ///< For an `either` case.
  Values reference_expect;
  std::string twin;
  std::string edit;
  std::string hint;
  bool is_refused_without_clause = false;  ///< By the reference, as a caller's mistake.
  bool is_written_by_authors = false;      ///< The interop profile requires readers to accept it.
  bool needs_seek = false;                 ///< A sequential file reader cannot be held to it.
  bool is_large = false;                   ///< One of its values is.
  bool has_member_section = false;         ///< It decodes a descriptor with that section's flag.

  /// If not empty, a writer must refuse the request or write something valid. Invalid output fails
  /// a testee that claims this feature, and is a warning for any other.
  std::string valid_output;

  /// The operation `X` of which this is `X.Y`, or else the operation itself.
  std::string_view base_operation() const {
    return std::string_view(operation).substr(0, operation.find('.'));
  }

  bool lists(std::string_view feature) const { return std::ranges::count(features, feature) != 0; }

  bool encodes() const { return base_operation() == "encode"; }
  bool reads_file() const { return base_operation() == "read_file"; }
  bool writes_file() const { return base_operation() == "write_file"; }
  bool writes_segment() const { return operation == "write_file.shared"; }
  bool writes() const { return base_operation() == "write_stream" || writes_file(); }
};

/// Whether these bytes of a descriptor, valid or not, set the Composite Member section's flag.
bool sets_member_flag(ByteSpan descriptor);

struct Suite {
  Path directory;
  bool is_own = false;  ///< It is the runner's own pack, the only one that earns anything.
  std::string version;
  std::string note;  ///< What the pack says of itself; may be empty.
  Path ranges;       ///< Its section of SPEC_COVERAGE.md; may be empty.
  std::string specification_version;
  std::string specification_commit;
  Profile profile = Profile::Standard;
  std::vector<Case> cases;
  Names regraded;  ///< The ids that have changed, come or gone since the first release.
};

/// Reads the pack in a directory, or around a manifest. Throws CannotRun, naming the file and the
/// case, if it is malformed or refers to a file outside its directory.
Suite load_suite(const Path& location, Profile profile);

}  // namespace hurray::runner
