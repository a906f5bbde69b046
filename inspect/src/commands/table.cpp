// The default command: every byte, with the field that it belongs to.
#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "survey/rows.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

// Prints each fault below the row that holds its offset.
void print_table(const Contents& contents, std::vector<Fault> faults) {
  // A descriptor alone that can be read has the table that the authors' inspector gives it.
  if (contents.input().kind == Kind::Descriptor) {
    std::erase_if(faults,
                  [](const Fault& fault) { return fault.severity != Severity::Unreadable; });
  }
  const auto offset_of = [](const Fault& fault) {
    return fault.error.offset().value_or(UINT64_MAX);
  };
  std::ranges::stable_sort(faults, {}, offset_of);
  auto next = faults.begin();
  const auto mark_before = [&](std::uint64_t end) {
    for (; next != faults.end() && offset_of(*next) < end; ++next) {
      print(table_error(error_text(next->error)));
    }
  };
  print(table_header());
  for_each_row(contents, [&](const Field& field) {
    mark_before(field.offset);
    print(table_row(field));
    mark_before(field.offset + field.size);
  });
  for (; next != faults.end(); ++next) print(table_error(error_text(next->error)));
}

void print_table_json(const Contents& contents, const std::vector<Fault>& faults) {
  const Input& input = contents.input();
  print(cat(R"({"kind": )", json::string(name(input.kind)), R"(, "size": )", input.bytes().size(),
            R"(, "fields": )"));
  json::Array rows(json::Array::Style::ItemPerLine);
  for_each_row(contents, [&](const Field& field) { rows.add(json::field(field)); });
  rows.close();
  print(cat(", ", errors_json(faults), "}\n"));
}

}  // namespace

Exit show_table(const Input& input, const Options& options) {
  const Contents contents(input, options);
  const std::vector<Fault> faults = contents.faults(Severity::Invalid);
  if (options.json) {
    print_table_json(contents, faults);
  } else {
    print_table(contents, faults);
  }
  return report(input, faults);
}

}  // namespace hurray::inspect
