#include "report/troubles.hpp"

#include <algorithm>

#include "fuzz/specimen.hpp"
#include "grading/written.hpp"

namespace hurray::runner {
namespace {

constexpr std::string_view kAuthors = "the authors' packages";

// Whether it breaks no writer's rule, and the library writes these very bytes for its contents.
bool is_written_by_library(const Case& c, const conformance::Registry& registry) {
  const std::optional<fuzz::Input> input = fuzz::input_of(c);
  if (!input || !c.reference_accepts) return false;
  const Result<fuzz::Specimen> contents = fuzz::Specimen::read(*input);
  if (!contents) return false;
  const Result<fuzz::Input> written = contents->write();
  return written && written->bytes == input->bytes &&
         first_fault(broken_rules(input->bytes, input->kind(), registry, Profile::Standard)) ==
             nullptr;
}

}  // namespace

std::vector<Trouble> troubles(const Run& run) {
  std::vector<Trouble> all;
  for (const CaseResult& result : run.results) {
    const Case& c = *result.vector;
    if (result.outcome() != Outcome::Either || result.status != Reply::Status::Reject) continue;
    if (!c.is_written_by_authors && !is_written_by_library(c, *run.registry)) continue;
    const Trouble trouble{c.is_written_by_authors ? kAuthors : "our library",
                          c.rulings.empty() ? c.clauses[0] : c.rulings[0]};
    const auto same = std::ranges::find_if(all, [&](const Trouble& other) {
      return other.writer == trouble.writer && other.topic == trouble.topic;
    });
    (same != all.end() ? *same : all.emplace_back(trouble)).cases.push_back(&c);
  }
  std::ranges::stable_sort(all, std::greater(), [](const Trouble& trouble) {
    return std::pair(trouble.writer == kAuthors, trouble.cases.size());
  });
  return all;
}

}  // namespace hurray::runner
