// Making a case of any input: the reference's answer, graded no more strictly than the rulings.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "fuzz/specimen.hpp"
#include "hurray/conformance/contents.hpp"

namespace hurray::runner::fuzz {

/// The valid input from which one edit made another.
struct Twin {
  Input input;
  std::string field;  ///< The one that was edited.
};

class Oracle {
 public:
  /// Learns from the golden vectors which rejections are a reader's duty, and which values of a
  /// reply are graded.
  explicit Oracle(const Suite& golden);

  /// A case with no id. It is `accept` only if no ruling casts doubt on the input, and `reject`
  /// only if its twin is `accept` and the clause that the edit broke binds readers. Nothing for a
  /// tensor list that an adapter cannot fairly be given.
  std::optional<Case> judge(const Input& input, const std::optional<Twin>& twin = {});

 private:
  struct Lessons {
    Names duties;                         // Clauses.
    std::map<std::string, Value> graded;  // A sample of each value, under a name with no indices.
  };

  Result<conformance::NamedValues> ask_reference(const Input& input, const Tensor& listed);
  Values graded_values(const std::string& operation, const conformance::NamedValues& reply);

  /// Makes `c`, which breaks a reader's duty, a `reject` case if its twin allows.
  void reject_beside(const Twin& twin, Case& c);

  std::map<std::string, Lessons> by_operation_;
  ScratchDirectory scratch_;
};

}  // namespace hurray::runner::fuzz
