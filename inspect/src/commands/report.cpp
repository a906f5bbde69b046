#include "commands/report.hpp"

#include <algorithm>

#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

const Fault* first_fatal(std::span<const Fault> faults, Severity fatal) {
  const auto first =
      std::ranges::find_if(faults, [fatal](const Fault& fault) { return fault.severity <= fatal; });
  return first != faults.end() ? &*first : nullptr;
}

// A name may itself end in brackets, and is then meant as it stands.
Result<std::size_t> find_named(const Contents& contents, const std::string& text,
                               std::optional<std::string>& subscript) {
  Result<std::size_t> whole = contents.find(text);
  const std::size_t open = text.rfind('[');
  if (whole || open == std::string::npos || !text.ends_with(']')) return whole;
  subscript = text.substr(open + 1, text.size() - open - 2);
  return contents.find(text.substr(0, open));
}

}  // namespace

Targets find_targets(const Contents& contents, const Options& options) {
  if (!options.name) return {contents.items(), {}, contents.faults(Severity::Unreadable)};
  Targets targets{{}, {}, contents.general_faults()};
  const bool takes_subscript =
      options.command == Command::Values || options.command == Command::Locate;
  const Result<std::size_t> position = takes_subscript
                                           ? find_named(contents, *options.name, targets.subscript)
                                           : contents.find(*options.name);
  if (position && contents.is_selected(*position)) {
    targets.positions = {*position};
  } else if (position) {
    targets.faults.push_back({Error(ErrorKind::NotFound, "--tensor leaves out the tensor named")});
  } else {
    // The tensor may be lost in the damage.
    targets.faults = contents.faults(Severity::Unreadable);
    targets.faults.push_back({position.error()});
  }
  return targets;
}

void for_each_target(const Contents& contents, Targets& targets,
                     FunctionRef<Status(const Item&)> visit) {
  for (const std::size_t position : targets.positions) {
    const Entry& entry = contents.entries()[position];
    const Result<Item> item = contents.item(position);
    for (const Entry& part : std::span(&entry, item ? entry.parts : 0)) {
      if (part.doubt.empty()) continue;
      targets.faults.push_back(
          contents.fault_in(part,
                            Error(ErrorKind::InvalidFile, "its data is in doubt: " + part.doubt)
                                .at(part.descriptor.offset),
                            Severity::Unreadable));
    }
    const Status status = item ? visit(*item) : item.error();
    if (!status) targets.faults.push_back({status.error(), Severity::Unreadable, entry.name});
  }
}

std::string fault_json(const Fault& fault) {
  return json::error(fault.error, fault.tensor, fault.symptom);
}

std::string errors_json(std::span<const Fault> faults, Severity fatal) {
  std::vector<std::string> errors;
  for (const Fault& fault : faults) errors.push_back(fault_json(fault));
  const Fault* first = first_fatal(faults, fatal);
  return json::members(
      {{"error", first ? fault_json(*first) : "null"}, {"errors", json::list(errors)}});
}

Exit report(const Input& input, std::span<const Fault> faults, Severity fatal) {
  for (const Fault& fault : faults) {
    if (fault.severity <= fatal) {
      print_failure(input, fault.error);
    } else {
      print_note(cat("it can be read, but is not valid: ", fault.error.to_string()));
    }
  }
  const Fault* first = first_fatal(faults, fatal);
  if (first == nullptr) return Exit::Yes;
  print_advice(input, first->error);
  return Exit::No;
}

Exit report_trouble(const Error& error, const Options& options) {
  if (options.json) print(json::object({{"error", json::error(error)}}) + "\n");
  print_error(error.message());
  return Exit::Trouble;
}

}  // namespace hurray::inspect
