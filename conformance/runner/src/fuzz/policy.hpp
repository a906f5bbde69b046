// The grading policy, as the golden vectors show it. The generator alone decides what a reader must
// do, and the fuzzer asks no more than the vectors do, so a regrading changes both at once.
#pragma once

#include <map>
#include <string>

#include "fuzz/traits.hpp"

namespace hurray::runner::fuzz {

class Policy {
 public:
  explicit Policy(const Suite& golden);

  /// Whether a testee must accept a valid input with these traits, and give the reference's answer.
  /// Each must occur in an `accept` vector of the operation, and in no vector that leaves a choice.
  bool must_accept(const std::string& operation, const Traits& traits) const;

  /// Whether a reader must reject what breaks this clause: a vector says so, and none lets it pass.
  bool must_reject(const std::string& operation, const std::string& clause) const;

  /// How the vectors compare the value of a reply that has this name; null if they never do.
  const Value* sample(const std::string& operation, std::string_view name) const;

  /// Whether the vectors give this field to `encode`, and do not leave it to the writer.
  bool is_given_to_encode(std::string_view field) const;

 private:
  struct Lessons {
    Traits traits;
    Names duties;                          // Clauses.
    std::map<std::string, Value> samples;  // Under names with no indices.
  };

  void learn(const Case& c, const Input& input);

  std::map<std::string, Lessons> by_operation_;
  Traits open_traits_ = {kUnmeasured};
  Names open_clauses_;
  Names encoded_fields_;  // With no indices.
};

}  // namespace hurray::runner::fuzz
