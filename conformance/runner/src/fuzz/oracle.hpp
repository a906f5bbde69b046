// Making a case of any input: the reference's answer, graded no more strictly than the vectors.
#pragma once

#include <optional>
#include <string>

#include "fuzz/policy.hpp"
#include "hurray/conformance/contents.hpp"

namespace hurray::runner::fuzz {

/// The valid input from which one edit made another.
struct Twin {
  Input input;
  std::string field;  ///< The one that was edited.
};

class Oracle {
 public:
  explicit Oracle(const Suite& golden) : policy_(golden) {}

  /// A case with no id. It is `accept` only if the policy says so, and `reject` only if its twin is
  /// `accept` and the clause that the edit broke binds readers. Nothing for a tensor list that an
  /// adapter cannot fairly be given, or for a trusted request that would not be `accept`.
  std::optional<Case> judge(const Input& input, const std::optional<Twin>& twin = {});

 private:
  std::optional<Case> judge_trusted(const Input& input);

  /// Gives `c` the clause, the request and the answer of a trusted input.
  Status pose(const Input& input, Case& c);

  Result<conformance::NamedValues> ask_reference(const Input& input, const Tensor& listed);
  Values graded_values(const std::string& operation, const conformance::NamedValues& reply) const;

  /// Makes `c`, which breaks a reader's duty, a `reject` case if its twin allows.
  void reject_beside(const Twin& twin, Case& c);

  Policy policy_;
  ScratchDirectory scratch_;
};

}  // namespace hurray::runner::fuzz
