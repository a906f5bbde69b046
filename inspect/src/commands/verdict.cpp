// --validate: strict mode, to the Full depth.
#include <algorithm>
#include <array>

#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "tensor/check.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

// Strict mode must refuse what it does not know, which a private layout always is.
bool is_only_unknown(const Fault& fault) {
  constexpr std::array kClauses = {"layout.private-unknown"_clause, "layout.unknown-tag"_clause,
                                   "type.unknown-tag"_clause, "quant.unknown-scheme"_clause,
                                   "composite.rule-private"_clause};
  return std::ranges::find(kClauses, fault.error.clause()) != kClauses.end();
}

std::string verdict_text(const Input& input, const Findings& findings) {
  return cat(input.label, ": valid ", name(input.kind), ", ",
             input.kind == Kind::Descriptor ? "without data" : counted(findings.tensors, "tensor"),
             findings.digests > 0 ? cat(", ", counted(findings.digests, "digest"), " checked") : "",
             "\n");
}

}  // namespace

Exit show_verdict(const Input& input, const Options& options) {
  Findings findings = check_contents(Contents(input, options), options);
  // A refusal is no verdict, unless there is a fault as well.
  std::optional<bool> is_valid = findings.faults.empty();
  if (findings.faults.empty() && !findings.refusals.empty()) is_valid.reset();
  std::vector<Fault> faults = findings.faults;
  faults.insert(faults.end(), findings.refusals.begin(), findings.refusals.end());
  if (std::ranges::any_of(faults, is_only_unknown)) {
    findings.notes.emplace_back(
        "strict mode refuses a private or unknown tag, which need not mean damage; the other "
        "commands show what can be read");
  }
  if (options.json) {
    print(cat("{",
              json::members({{"valid", json::boolean(is_valid)},
                             {"kind", json::string(name(input.kind))},
                             {"digests", json::number(findings.digests)},
                             {"notes", json::strings(findings.notes)}}),
              ", ", errors_json(faults, Severity::Private), "}\n"));
  } else if (faults.empty()) {
    print(verdict_text(input, findings));
  }
  const Exit status = report(input, faults, Severity::Private);
  for (const std::string& note : findings.notes) print_note(note);
  return is_valid.has_value() ? status : Exit::Trouble;
}

}  // namespace hurray::inspect
