#include "grading/grade.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "grading/choices.hpp"
#include "grading/elements.hpp"
#include "grading/written.hpp"
#include "network/scripted_server.hpp"
#include "suite/recipe.hpp"
#include "suite/selection.hpp"
#include "testee/fifo.hpp"

namespace hurray::runner {
namespace {

// A sound testee in a slow language needs this many times the usual caps for a large case.
constexpr unsigned kLargeAllowance = 8;

unsigned allowance(const Case& c) { return c.is_large ? kLargeAllowance : 1; }

std::uint64_t most_output(const Case& c, const Caps& caps) {
  return caps.reply_mib * allowance(c) << 20;
}

// A reply's `hidden` as patterns for fnmatch(). Only * is special in it.
Strings hidden_patterns(const Reply& reply) {
  Strings patterns;
  for (const std::string_view glob : split(reply.value("hidden"))) {
    std::string& pattern = patterns.emplace_back();
    for (const char letter : glob) pattern += letter == '*' ? "*" : std::string{'\\', letter};
  }
  return patterns;
}

std::optional<Difference> first_difference(const Values& expect, const ReplyValues& reply,
                                           const Names* visible, const Strings& hidden,
                                           bool is_exact) {
  for (const Value& listed : expect) {
    if (visible != nullptr && !visible->contains(without_indices(listed.name))) continue;
    for (Value& value : listed.spread()) {
      const auto hides = [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), value.name.c_str(), 0) == 0;
      };
      if (std::ranges::any_of(hidden, hides)) continue;
      const auto given = reply.find(value.name);
      if (given == reply.end()) {
        const std::string summary = value.summary(64);
        return Difference{value.name, summary.empty() ? "an empty value" : summary};
      }
      if (is_exact) value.within.clear();
      if (auto difference = compare(value, given->second)) return difference;
    }
  }
  return std::nullopt;
}

Request request_of(const Case& c, const Path& path) {
  Request request{.operation = c.operation, .allowance = allowance(c)};
  if (!path.empty()) request.values.emplace_back("path", path);
  for (const Value& listed : c.input) {
    if (network::is_client_case(c) && network::is_script_value(listed)) continue;
    if (c.reads_file() && listed.name == "bytes") continue;
    for (const Value& value : listed.spread()) {
      request.values.emplace_back(value.name, value.line());
    }
  }
  return request;
}

void grade_values(const Case& c, const Reply& reply, const GradingRules& rules,
                  CaseResult& result) {
  const Names* visible = c.operation == "decode" ? rules.visible : nullptr;
  const Strings hidden = rules.is_python ? hidden_patterns(reply) : Strings{};
  const auto difference_from = [&](const Values& expect) {
    return first_difference(expect, reply.values, visible, hidden, rules.as_reference);
  };
  result.difference = difference_from(c.expect);
  result.shows_use = c.grade == Grade::Accept && !result.difference;
  for (const Values& alternative : c.alternatives) {
    if (result.difference && !difference_from(alternative)) result.difference.reset();
  }
  if (!result.difference && rules.as_reference) {
    result.difference = difference_from(c.reference_expect);
  }
  if (!result.difference) return;
  result.fault = Fault::WrongField;
  if (rules.is_python) result.log = reply.log;
  result.difference->element = element_named(c, *result.difference);
  result.message = result.difference->to_string();
}

void grade_clause(const Case& c, const Reply& reply, CaseResult& result) {
  const std::string_view cited = trimmed(reply.value("clause"));
  const bool is_listed = std::find(c.clauses.begin(), c.clauses.end(), cited) != c.clauses.end();
  if (c.is_refused_without_clause ? cited.empty() : is_listed) return;
  result.fault = Fault::WrongClause;
  result.message =
      fmt::format("cited {}, expected {}", cited.empty() ? "no clause" : shortened(cited, 100),
                  c.is_refused_without_clause ? "no clause" : joined(c.clauses, " or "));
}

CaseResult invalid_output(const Case& c, std::string message) {
  return {.vector = &c,
          .fault = Fault::InvalidOutput,
          .status = Reply::Status::Accept,
          .message = std::move(message)};
}

// Our own host or Python testee answers it, so what it says of the machine can be believed.
bool is_check(const Case& c) {
  return c.operation == kHandoff || c.operation == kPython || c.operation == kCAbi ||
         c.writes_segment();
}

// What a writer has chosen not to write, if that is all that its reply says (memory-layout.md:83).
Strings declined(const Case& c, Reply::Status status) {
  if (c.encodes() && c.grade == Grade::Reject && status == Reply::Status::Unsupported) {
    return {"an invalid descriptor"};  // Its API cannot even be asked to.
  }
  const bool declines = status == Reply::Status::Unsupported ||
                        (status == Reply::Status::Reject && c.grade == Grade::Accept);
  return declines ? writer_choices(c) : Strings{};
}

}  // namespace

CaseResult grade(const Case& c, const Reply& reply, const GradingRules& rules) {
  CaseResult result{.vector = &c, .status = reply.status};
  if (reply.broke()) {
    result.fault = reply.status == Reply::Status::Crash ? Fault::Crash : Fault::Timeout;
    result.message = reply.message.empty() ? "reported a crash" : reply.message;
    result.log = reply.log;
    return result;
  }
  result.said = reply.message;
  if (is_check(c) && reply.status == Reply::Status::Unsupported &&
      reply.values.contains("absent")) {
    result.moot = result.lacks_equipment = true;
    result.message = "this machine has no " + shortened(reply.value("absent"), 200);
    return result;
  }
  if (const Strings choices = declined(c, reply.status); !choices.empty() && !rules.as_reference) {
    result.moot = true;
    result.message = "declined to write: " + joined(choices, ", ");
    return result;
  }
  const bool is_free = c.grade == Grade::Either && !rules.as_reference;
  if (reply.status == Reply::Status::Unsupported) {
    // No verdict needs an `either` case, so declining one cannot cost a verdict.
    result.fault = is_free || rules.is_python ? Fault::None : Fault::Unsupported;
    result.message = "answered unsupported";
    return result;
  }

  const bool accepted = reply.status == Reply::Status::Accept;
  const bool must_accept =
      c.grade == Grade::Either ? c.reference_accepts : c.grade == Grade::Accept;
  if (!is_free && accepted != must_accept) {
    result.fault = Fault::WrongVerdict;
    result.message = fmt::format("{} what {} must {}", accepted ? "accepted" : "rejected",
                                 c.grade == Grade::Either ? "the reference" : "it",
                                 accepted ? "reject" : "accept");
  } else if (accepted) {
    grade_values(c, reply, rules, result);
  } else if (rules.as_reference && rules.visible == nullptr) {  // The C ABI shows no clause.
    grade_clause(c, reply, result);
  }
  return result;
}

void Examiner::write_ahead(const Case& c) {
  constexpr std::uint64_t kMostBytes = 256 << 10;
  if (!c.reads_file()) return;
  const Value& bytes = *find_value(c.input, "bytes");
  if (bytes.recipe || bytes.length > kMostBytes) return;
  const Path path = scratch_.path() / cat("ahead-", written_ahead_.size(), ".hrry");
  write_scratch(path, bytes.bytes());
  written_ahead_.emplace(&c, path);
}

// It holds the case's input, if the case reads it.
Path Examiner::file_for(const Case& c) {
  if (const auto found = written_ahead_.find(&c); found != written_ahead_.end()) {
    return found->second;
  }
  Path path = scratch_.next_file();
  if (!c.reads_file()) return path;
  const Value& bytes = *find_value(c.input, "bytes");
  if (bytes.recipe) {
    bytes.recipe->write(path);
  } else {
    write_scratch(path, bytes.bytes());
  }
  return path;
}

void Examiner::ask(const Case& c) {
  if (has_given_up()) {
    results_.push_back({.vector = &c,
                        .fault = Fault::NotRun,
                        .message = fmt::format("the testee had to be killed on {} in a row "
                                               "(--give-up-after)",
                                               counted(killed_in_a_row_, "case"))});
    return;
  }

  const Path path = c.reads_file() || c.writes_file() ? file_for(c) : Path();
  Request request = request_of(c, path);
  std::optional<network::ScriptedServer> server;
  if (network::is_client_case(c)) {
    const network::Address& address = server.emplace(c, rules_.caps.seconds).address();
    request.values.insert(request.values.begin(), {{"host", address.host}, {"port", address.port}});
  }
  std::optional<Fifo> fifo;
  if (c.operation == "write_file.unseekable") fifo.emplace(path, most_output(c, rules_.caps));

  Answer answer = testee_->ask(request, [&] {
    std::error_code ignored;
    if (c.writes_file()) std::filesystem::remove_all(path, ignored);
    if (fifo) fifo.emplace(path, most_output(c, rules_.caps));
    if (server) server->restart();
  });
  if (fifo) fifo->become_file();
  if (answer.aftermath) blame_previous(*answer.aftermath);
  killed_in_a_row_ = answer.capped ? killed_in_a_row_ + 1 : 0;
  previous_ = results_.size();
  if (server) return record(server->grade(std::move(answer.reply), rules_));
  const bool has_output = c.writes() || (c.encodes() && !c.valid_output.empty());
  if (has_output && c.grade != Grade::Reject && answer.reply.status == Reply::Status::Accept) {
    results_.push_back(grade_writer(c, std::move(answer.reply), path));
    return;
  }
  CaseResult& result = results_.emplace_back(grade(c, answer.reply, rules_));
  if (Bytes bytes; c.encodes() && result.fault != Fault::None &&
                   from_hex(trimmed(answer.reply.value("bytes")), bytes) && !bytes.empty()) {
    keep_output(std::move(bytes), result);
  }
}

// Gives the result of the case if there is no output to grade.
std::optional<CaseResult> Examiner::fetch_output(const Case& c, const Reply& reply,
                                                 const Path& path, Bytes& output) const {
  if (c.writes_file()) {
    std::error_code error;
    const std::uint64_t size = std::filesystem::file_size(path, error);
    if (error) return invalid_output(c, "accepted, but left no file at path");
    if (size > most_output(c, rules_.caps)) {
      return invalid_output(c,
                            fmt::format("wrote a file of {} bytes, more than --max-reply", size));
    }
    try {
      output = load_bytes(path);
    } catch (const CannotRun& failure) {
      return invalid_output(c, failure.what());
    }
  } else if (!reply.values.contains("bytes")) {
    CaseResult result = invalid_output(c, "bytes is missing");
    result.fault = Fault::WrongField;
    result.difference = Difference{"bytes", "what was written"};
    return result;
  } else if (!from_hex(trimmed(reply.value("bytes")), output)) {
    return invalid_output(c, "bytes is not pairs of hex digits");
  }
  return std::nullopt;
}

CaseResult Examiner::grade_writer(const Case& c, Reply reply, const Path& path) {
  const bool binds = c.valid_output.empty() || rules_.claims.contains(c.valid_output);
  Bytes output;
  if (std::optional<CaseResult> failure = fetch_output(c, reply, path, output)) {
    return binds ? std::move(*failure) : grade(c, reply, rules_);
  }

  WrittenOutput written = read_back(c, output, path, *rules_.registry, rules_.profile);
  if (!binds) {
    for (BrokenRule& rule : written.broken_rules) rule.is_warning = true;
  }
  const BrokenRule* fault = first_fault(written.broken_rules);
  if (!c.writes_segment()) reply.values.clear();  // The host's observations are graded too.
  written.contents.merge(reply.values);
  reply.values = std::move(written.contents);
  CaseResult result =
      fault != nullptr ? invalid_output(c, fault->to_string()) : grade(c, reply, rules_);
  result.broken_rules = std::move(written.broken_rules);
  keep_output(std::move(output), result);
  return result;
}

// Else a testee that floods each of a hundred cases would fill the runner's memory.
void Examiner::keep_output(Bytes output, CaseResult& result) {
  if (result.vector->is_large && output.size() > kMostAnnotatedBytes) return;
  if (result.fault != Fault::None) {
    if (output.size() > (rules_.caps.reply_mib << 20) - wrong_output_bytes_) return;
    wrong_output_bytes_ += output.size();
  }
  result.output = std::move(output);
}

void Examiner::pass_over(const Case& c, std::string reason) {
  results_.push_back({.vector = &c, .message = std::move(reason)});
}

void Examiner::blame_previous(const Reply& aftermath) {
  results_[previous_] = grade(*results_[previous_].vector, aftermath, rules_);
}

std::vector<CaseResult> Examiner::finish(Strings& notes) {
  const Farewell farewell = testee_ != nullptr ? testee_->stop() : Farewell{};
  if (farewell.aftermath) blame_previous(*farewell.aftermath);
  if (!farewell.note.empty()) notes.push_back(farewell.note);
  return std::move(results_);
}

}  // namespace hurray::runner
