// `hurray-conformance matrix`.
#include "grading/matrix.hpp"

#include <algorithm>

#include "commands/commands.hpp"
#include "grading/grade.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/terminal.hpp"
#include "testee/interrupt.hpp"

namespace hurray::runner {
namespace {

// A case to ask, or to pass over for the reason given.
struct Question {
  const Case* vector;
  std::string reason = {};
};

std::vector<CaseResult> ask_all(const Options& options, Testee& testee,
                                const std::vector<Question>& questions, Matrix& matrix) {
  Examiner examiner(
      &testee, {.registry = matrix.registry, .profile = options.profile, .caps = options.caps});
  Progress progress;
  for (const auto& [c, given_reason] : questions) {
    progress.step(examiner.results(), questions.size(), c->id);
    const std::string reason =
        given_reason.empty() ? exclusion(*c, testee.identity()) : given_reason;
    if (reason.empty()) {
      examiner.ask(*c);
    } else {
      examiner.pass_over(*c, reason);
    }
  }
  Strings notes;
  std::vector<CaseResult> results = examiner.finish(notes);
  for (const std::string& note : notes) {
    const std::string line = label(testee.identity()) + ": " + note;
    if (std::ranges::find(matrix.notes, line) == matrix.notes.end()) matrix.notes.push_back(line);
  }
  return results;
}

void fill(const Options& options, const Selection& selection, Matrix& matrix) {
  std::vector<TesteeSpec> specs = {{}};
  specs.insert(specs.end(), options.testees.begin(), options.testees.end());
  std::vector<Question> writings;
  for (const Case* c : selection) writings.push_back({c});

  const InterruptScope interrupts;
  std::deque<Testee> testees;
  for (const TesteeSpec& spec : specs) {
    Testee& testee = testees.emplace_back(spec, options.caps);
    matrix.testees.push_back({testee.identity(), ask_all(options, testee, writings, matrix)});
  }
  for (Matrix::Producer& producer : matrix.testees) {
    std::vector<Question> readings;
    for (const CaseResult& written : producer.written) {
      if (written.output) {
        matrix.readings.push_back(reading_of(*written.vector, *written.output));
        readings.push_back({&matrix.readings.back()});
      } else {
        readings.push_back({written.vector, "the producer wrote nothing that was kept"});
      }
    }
    for (Testee& consumer : testees) {
      producer.read.push_back(ask_all(options, consumer, readings, matrix));
    }
  }
}

// Else a testee that skips everything would leave a matrix with no failure.
void require_participation(const Matrix& matrix) {
  for (std::size_t i = 0; i < matrix.testees.size(); ++i) {
    const auto reads = [&](const Matrix::Producer& producer) {
      return overall(producer.read[i]) != Outcome::Skip;
    };
    if (overall(matrix.testees[i].written) == Outcome::Skip &&
        std::ranges::none_of(matrix.testees, reads)) {
      throw CannotRun("the testee (" + describe(matrix.testees[i].testee.spec) +
                      ") wrote and read none of the cases; does it claim stream or file?");
    }
  }
}

}  // namespace

int matrix_command(const Options& options) {
  prepare_reports(options);
  const KnownFailures known = open_known_failures(options);
  const Suite suite = open_suite(options);
  const conformance::Registry registry = open_registry();
  Selection selection = select(suite, options.filter);
  std::erase_if(selection, [](const Case* c) {
    return !c->writes() || c->grade != Grade::Accept || c->is_large || is_unasked(*c, {});
  });
  if (selection.empty()) throw CannotRun("none of the chosen cases writes a stream or a file");

  Matrix matrix{&suite, &registry, command_line(options, "matrix")};
  fill(options, selection, matrix);
  require_participation(matrix);
  matrix.excuse(known);

  if (!options.json.empty()) save(options.json, json_report(matrix));
  if (!options.html.empty()) save(options.html, html_report(matrix));
  print(terminal_report(matrix, options.verbose, wants_colour()));
  print_report_paths(options);
  return matrix.succeeded() ? 0 : 1;
}

}  // namespace hurray::runner
