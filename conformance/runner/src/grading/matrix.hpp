// Every producer's streams and files, read by every consumer.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "grading/known_failures.hpp"
#include "grading/run.hpp"

namespace hurray::runner {

struct Matrix {
  struct Producer {
    Identity testee;
    std::vector<CaseResult> written = {};  ///< Its output, held to the writer's clauses.

    /// For each consumer, a result for each of `written`. A case that gave no output is a skip.
    std::vector<std::vector<CaseResult>> read = {};
  };

  const Suite* suite = nullptr;
  const conformance::Registry* registry = nullptr;
  std::string replay_prefix = {};
  std::vector<Producer> testees = {};  ///< Also the consumers, in order. The reference is first.
  std::deque<Case> readings = {};      ///< What the results in `read` point to.
  Strings notes = {};
  Strings list_problems = {};

  /// Something that a report lists.
  struct Failure {
    const CaseResult* result;
    std::size_t producer;
    std::optional<std::size_t> consumer;  ///< Absent if it is in the writing.
    bool output_is_faulty;                ///< So the consumer may be blameless.
  };

  /// `unsupported` is none: the matrix gives no verdict that a skip could earn.
  std::vector<Failure> failures() const;

  /// An entry covers every exchange of its cases, and is out of date once none of them fails.
  void excuse(const KnownFailures& list);

  /// The exit status is 0.
  bool succeeded() const;

  /// "B wrote, A read".
  static std::string route(const Failure& failure);

  /// The letter by which reports tell testees apart, whatever names they give themselves.
  static std::string letter(std::size_t testee);

  std::string conclusion() const;
  std::string replay(const Case& c) const { return replay_prefix + " --case " + c.id; }
};

/// The case that asks a consumer to read what a producer wrote for `writing`.
Case reading_of(const Case& writing, const Bytes& output);

/// "31 of 40": the passes among the cases that were not skipped. "none ran" if all were.
std::string score(const std::vector<CaseResult>& results);

/// Fail if any case failed, else Pass if any passed, else Skip.
Outcome overall(const std::vector<CaseResult>& results);

}  // namespace hurray::runner
