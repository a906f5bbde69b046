#include "grading/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hurray::runner {
namespace {

bool is_failure(const CaseResult& result) {
  return result.fault != Fault::None && result.fault != Fault::Unsupported;
}

}  // namespace

std::vector<Matrix::Failure> Matrix::failures() const {
  std::vector<Failure> all;
  for (std::size_t p = 0; p < testees.size(); ++p) {
    const Producer& producer = testees[p];
    for (std::size_t i = 0; i < producer.written.size(); ++i) {
      const bool is_faulty = is_failure(producer.written[i]);
      if (is_faulty) all.push_back({&producer.written[i], p, std::nullopt, true});
      for (std::size_t c = 0; c < producer.read.size(); ++c) {
        if (is_failure(producer.read[c][i])) all.push_back({&producer.read[c][i], p, c, is_faulty});
      }
    }
  }
  return all;
}

void Matrix::excuse(const KnownFailures& list) {
  std::vector<std::vector<CaseResult>*> rows;
  for (Producer& producer : testees) {
    rows.push_back(&producer.written);
    for (std::vector<CaseResult>& results : producer.read) rows.push_back(&results);
  }
  std::vector<CaseResult> worst = testees.front().written;
  for (const auto* row : rows) {
    for (std::size_t i = 0; i < worst.size(); ++i) {
      if (is_failure((*row)[i])) worst[i] = (*row)[i];
    }
  }
  list_problems = list.apply(*suite, worst, notes);
  for (auto* row : rows) {
    for (std::size_t i = 0; i < worst.size(); ++i) {
      CaseResult& result = (*row)[i];
      result.known = worst[i].known && is_failure(result) && result.status;
    }
  }
}

bool Matrix::succeeded() const {
  return list_problems.empty() &&
         std::ranges::all_of(failures(), [](const Failure& each) { return each.result->known; });
}

std::string Matrix::route(const Failure& failure) {
  if (!failure.consumer) return letter(failure.producer) + " wrote";
  return fmt::format("{} wrote{}, {} read", letter(failure.producer),
                     failure.output_is_faulty ? " (with a fault)" : "", letter(*failure.consumer));
}

std::string Matrix::letter(std::size_t testee) {
  constexpr std::size_t kLetters = 26;
  return testee < kLetters ? std::string(1, static_cast<char>('A' + testee))
                           : fmt::format("T{}", testee + 1);
}

std::string Matrix::conclusion() const {
  std::size_t in_writing = 0;
  std::size_t in_reading = 0;
  std::size_t known = 0;
  for (const Failure& failure : failures()) {
    ++(failure.consumer ? in_reading : in_writing);
    if (failure.result->known) ++known;
  }
  std::string text = "No exchange failed.";
  if (in_writing + in_reading != 0) {
    text = fmt::format("{} in writing and {} in reading{}.", counted(in_writing, "failure"),
                       in_reading, known == 0 ? "" : fmt::format(", {} of them known", known));
  }
  return list_problems.empty() ? text : text + " The known-failure list is out of date.";
}

Case reading_of(const Case& writing, const Bytes& output) {
  Case reading = writing;
  reading.operation = writing.operation == "write_file" ? "read_file" : "read_stream";
  std::erase(reading.features, "writer");
  reading.hint.clear();
  reading.needs_seek = true;  // A writer need not pad as a sequential reader expects.
  reading.input = {{"bytes", Value::Form::Hex, to_hex(output)}};
  if (reading.operation == "read_stream") {
    reading.input.push_back({"chunks", Value::Form::Text, "65536"});
  }
  return reading;
}

std::string score(const std::vector<CaseResult>& results) {
  const Tally counts = tally(results);
  const std::size_t graded = results.size() - counts[Outcome::Skip] - counts[Outcome::Either];
  return graded == 0 ? "none ran" : fmt::format("{} of {}", counts[Outcome::Pass], graded);
}

Outcome overall(const std::vector<CaseResult>& results) {
  for (const CaseResult& result : results) {
    if (is_failure(result)) return Outcome::Fail;
  }
  return tally(results)[Outcome::Pass] != 0 ? Outcome::Pass : Outcome::Skip;
}

}  // namespace hurray::runner
