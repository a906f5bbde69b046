// --validate: strict mode, to the Full depth.
#include <algorithm>
#include <array>

#include "commands.hpp"
#include "contents.hpp"
#include "describe.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "json.hpp"

namespace hurray::inspect {
namespace {

struct Findings {
  std::uint64_t tensors = 0;
  std::vector<std::string> notes;  // What could not be checked.
};

// The reader has checked the Parse depth. What lies beyond the library is noted and is no fault.
Status check_item(const Item& item, bool bare, Findings& findings) {
  const Descriptor& descriptor = item.tensor.descriptor;
  const Status status = bare ? validate_extents(descriptor) : validate(item.tensor, Depth::Full);
  if (status && is_private(descriptor.type)) {
    findings.notes.push_back(
        cat("tensor ", in_quotes(item.name),
            " has a private element type, so its size was checked and not its values"));
  }
  if (status) return {};
  // The members first: to name the one at fault, and so that one that cannot be interpreted does
  // not hide another's fault.
  const std::size_t notes_before = findings.notes.size();
  for (const Item& member : item.members) HURRAY_TRY(check_item(member, bare, findings));
  const std::string subject = cat("tensor ", in_quotes(item.name));
  if (!is_beyond_library(status.error())) {
    return bare ? status.error() : status.error().within(subject);
  }
  if (findings.notes.size() == notes_before) {
    findings.notes.push_back(
        cat(bare ? "the buffer sizes" : "the sizes and data of " + subject,
            " were not checked: ", why_uninterpreted(descriptor, status.error())));
  }
  return {};
}

Status check_input(const Input& input, Findings& findings) {
  HURRAY_ASSIGN(const auto contents, Contents::open(input, Mode::Strict));
  HURRAY_TRY(contents->for_each([&](const Item& item) {
    findings.tensors += flatten(item.tensor).size();
    return check_item(item, input.kind == Kind::Descriptor, findings);
  }));
  HURRAY_TRY(contents->metadata());
  return {};
}

// Strict mode must refuse what it does not know, which a private layout always is.
bool is_only_unknown(const Error& error) {
  constexpr std::array kClauses = {"layout.private-unknown"_clause, "layout.unknown-tag"_clause,
                                   "type.unknown-tag"_clause, "quant.unknown-scheme"_clause,
                                   "composite.rule-private"_clause};
  return std::ranges::find(kClauses, error.clause()) != kClauses.end();
}

}  // namespace

Exit show_verdict(const Input& input, const Options& options) {
  Findings findings;
  const Status status = explained(input, check_input(input, findings));
  if (!status && is_only_unknown(status.error())) {
    findings.notes.emplace_back(
        "strict mode refuses a private or unknown tag, which need not mean damage; the other "
        "commands show what can be read");
  }
  if (options.json) {
    print(cat(R"({"valid": )", status ? "true" : "false", R"(, "kind": )",
              json::string(name(input.kind)), R"(, "notes": )"));
    json::Array notes(json::Array::Style::OneLine);
    for (const std::string& note : findings.notes) notes.add(json::string(note));
    notes.close();
    print(cat(R"(, "error": )", json::error(status), "}\n"));
  } else if (status) {
    print(cat(input.label, ": valid ", name(input.kind), ", ",
              input.kind == Kind::Descriptor ? "without data" : counted(findings.tensors, "tensor"),
              "\n"));
  }
  if (!status) print_failure(input, status.error());
  for (const std::string& note : findings.notes) print_note(note);
  return status ? Exit::Yes : Exit::No;
}

}  // namespace hurray::inspect
