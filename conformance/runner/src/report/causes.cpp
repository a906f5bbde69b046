#include "report/causes.hpp"

#include <algorithm>
#include <map>

#include "grading/written.hpp"
#include "suite/selection.hpp"

namespace hurray::runner {
namespace {

// Of the clauses that a case cites, finds the one whose cases fail most reliably. Wrong tiled
// addresses fail cases of every element type, but only the layout's clause fails throughout.
class Suspects {
 public:
  explicit Suspects(const std::vector<CaseResult>& results) {
    for (const CaseResult& result : results) {
      if (result.status != Reply::Status::Accept && result.fault == Fault::None) continue;
      for (const std::string& clause : result.vector->clauses) {
        Record& record = records_[clause];
        ++record.asked;
        if (result.fault != Fault::None) ++record.failed;
      }
    }
  }

  const std::string& likeliest(const Case& c) const {
    // Times the count, so that a clause with a single case does not outrank a common one.
    return *std::ranges::max_element(c.clauses, {}, [&](const std::string& clause) {
      const Record& record = records_.at(clause);
      return record.failed * record.failed / record.asked;
    });
  }

 private:
  struct Record {
    double asked = 0;
    double failed = 0;
  };

  std::map<std::string, Record> records_;
};

// Faults with one key have one cause.
struct Label {
  std::string title;
  std::string key = title;
};

Label quoting(std::string_view lead, const std::string& message) {
  return {cat(lead, shortened(message, 120)), cat(lead, gist(message))};
}

// The field of the expected descriptor in which a writer's first wrong byte lies.
std::string miswritten_field(const Case& c, std::uint64_t byte) {
  const Value* expected = find_value(c.expect, "bytes");
  if (expected == nullptr) return "bytes";
  for (const inspect::Row& row : inspect::annotate(expected->bytes(), kind_of(c)).rows) {
    if (byte - row.offset < row.size) return own_name(row.name);
  }
  return "the end of the descriptor";
}

Label label_of_difference(const CaseResult& result, const Suspects& suspects) {
  const Case& c = *result.vector;
  const Difference& difference = result.difference.value();
  std::string field = own_name(difference.field);
  while (field.starts_with("inner.")) field.erase(0, field.find('.') + 1);
  if (c.operation == kPython) return {"It breaks " + c.clauses[0]};
  if (!difference.actual) return {"The reply lacks " + field};
  if (c.encodes() && difference.byte) {
    return {"It writes a wrong " + miswritten_field(c, *difference.byte)};
  }
  const bool is_computed = field == c.base_operation() || field == "size[]" || field == "data";
  return {is_computed ? "Wrong results under " + suspects.likeliest(c) : "Wrong " + field};
}

Label label_of(const CaseResult& result, const Suspects& suspects) {
  const Case& c = *result.vector;
  switch (result.fault) {
    case Fault::WrongField: return label_of_difference(result, suspects);
    case Fault::WrongVerdict:
      if (result.status == Reply::Status::Accept) return {"It accepts what breaks " + c.clauses[0]};
      if (!result.said.empty()) return quoting("It rejects valid input, saying: ", result.said);
      return {"It rejects valid input under " + suspects.likeliest(c)};
    case Fault::WrongClause: return {"It cites another clause than " + c.clauses[0]};
    case Fault::InvalidOutput: {
      const BrokenRule* rule = first_fault(result.broken_rules);
      if (rule != nullptr && !rule->clause.empty()) return {"Its output breaks " + rule->clause};
      return quoting("Its output cannot be read: ", result.message);
    }
    case Fault::Crash: return quoting("It crashes: ", result.cause_of_crash());
    case Fault::Timeout: return {"It does not answer " + c.operation + " in time"};
    case Fault::Unsupported: return {"It answers unsupported to " + c.operation};
    case Fault::None:
    case Fault::NotRun: break;
  }
  return {};
}

}  // namespace

std::vector<Cause> causes(const std::vector<CaseResult>& results, bool known) {
  const Suspects suspects(results);
  std::vector<Cause> all;
  std::map<std::string, std::size_t> positions;
  for (const CaseResult& result : results) {
    if (result.fault == Fault::None || result.fault == Fault::NotRun || result.known != known) {
      continue;
    }
    Label label = label_of(result, suspects);
    const auto [entry, is_new] = positions.emplace(label.key, all.size());
    if (is_new) all.push_back({std::move(label.title), {}});
    all[entry->second].results.push_back(&result);
  }
  for (Cause& cause : all) {
    // A case that needs few features has the least in it that is beside the point.
    std::ranges::stable_sort(cause.results, {}, [](const CaseResult* result) {
      return std::pair(result->vector->grade == Grade::Either, result->vector->features.size());
    });
  }
  std::ranges::stable_sort(all, std::greater(),
                           [](const Cause& cause) { return cause.results.size(); });
  return all;
}

}  // namespace hurray::runner
