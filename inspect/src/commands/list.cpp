// --list: one line for each tensor, then the key-value metadata.
#include <algorithm>

#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "survey/descriptors.hpp"
#include "text/columns.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"
#include "text/metadata.hpp"

namespace hurray::inspect {
namespace {

// The bytes that the handles declare. A descriptor alone can declare more than 64 bits hold.
std::uint64_t data_size(const Descriptor& descriptor) {
  std::uint64_t size = 0;
  for (const BufferHandle& handle : descriptor.buffers) {
    size += std::min(handle.byte_size, UINT64_MAX - size);
  }
  return size;
}

std::vector<Fault> marked_faults(const Contents& contents, std::size_t position) {
  std::vector<Fault> faults = contents.faults_of(position);
  std::erase_if(faults, [](const Fault& fault) { return fault.severity == Severity::Private; });
  return faults;
}

void add_lines(const Contents& contents, std::size_t position, Columns& columns) {
  const Entry& entry = contents.entries()[position];
  std::string indent;
  for (auto head = entry.head; head; head = contents.entries()[*head].head) indent += "  ";
  const std::string label = indent + printable(entry.name);
  if (const auto descriptor = decode_at(contents.input().bytes(), entry.descriptor.offset)) {
    columns.add({label, name(descriptor->type), shape_text(descriptor->shape),
                 layout_text(*descriptor), quantization_text(*descriptor),
                 cat(data_size(*descriptor))});
  } else {
    columns.add({label, "?", "?", "?", "?", "?"});
  }
  for (const Fault& fault : marked_faults(contents, position)) {
    columns.add({cat(indent, "  ERROR: ", fault.error.to_string())});
  }
  if (entry.readable && !entry.doubt.empty()) columns.add({cat(indent, "  DOUBT: ", entry.doubt)});
}

void print_list(const Contents& contents) {
  if (contents.entries().empty() && !contents.survey().faults.empty()) return;
  Columns tensors;
  tensors.add({"Name", "Type", "Shape", "Layout", "Quantization", "Bytes"});
  for (std::size_t i = 0; i < contents.entries().size(); ++i) {
    if (contents.is_selected(i)) add_lines(contents, i, tensors);
  }
  tensors.flush();

  const KvList& metadata = contents.survey().kv;
  if (metadata.empty() || contents.is_narrowed()) return;
  print("\n");
  Columns entries;
  entries.add({"Key", "Type", "Value"});
  for (const KvEntry& entry : metadata) {
    entries.add({printable(entry.key), type_text(entry.value), value_text(entry.value)});
  }
  entries.flush();
}

// Each is null for a descriptor that cannot be read.
std::string descriptor_members(const Result<Descriptor>& descriptor) {
  const auto* head = descriptor ? std::get_if<Composite>(&descriptor->layout) : nullptr;
  const Grouping groups = descriptor ? descriptor->grouping() : Grouping{};
  return json::members(
      {{"type", descriptor ? json::string(name(descriptor->type)) : "null"},
       {"shape", descriptor ? json::shape(descriptor->shape) : "null"},
       {"layout", descriptor ? json::string(name(layout_tag(descriptor->layout))) : "null"},
       {"quantization", descriptor ? json::string_or_null(scheme_name(*descriptor)) : "null"},
       {"axis", groups.by != Grouping::By::Tensor ? cat(groups.axis) : "null"},
       {"block_size", groups.by == Grouping::By::Block ? cat(groups.block_size) : "null"},
       {"size", descriptor ? json::number(data_size(*descriptor)) : "null"},
       {"composition", head != nullptr ? json::string(name(head->rule)) : "null"}});
}

std::string tensor_json(const Contents& contents, std::size_t position) {
  const Entry& entry = contents.entries()[position];
  const std::vector<Fault> faults = marked_faults(contents, position);
  return cat(
      R"({"name": )", json::string(entry.name), ", ",
      descriptor_members(decode_at(contents.input().bytes(), entry.descriptor.offset)), ", ",
      json::members(
          {{"member_of", entry.head ? json::string(contents.entries()[*entry.head].name) : "null"},
           {"offset", json::number(entry.descriptor.offset)},
           {"doubt", entry.doubt.empty() ? "null" : json::string(entry.doubt)},
           {"error", faults.empty() ? "null" : json::error(faults[0].error, entry.name)}}),
      "}");
}

void print_list_json(const Contents& contents, const std::vector<Fault>& faults) {
  print(cat(R"({"kind": )", json::string(name(contents.input().kind)), R"(, "tensors": )"));
  json::Array tensors(json::Array::Style::ItemPerLine);
  for (std::size_t i = 0; i < contents.entries().size(); ++i) {
    if (contents.is_selected(i)) tensors.add(tensor_json(contents, i));
  }
  tensors.close();

  print(R"(, "kv": )");
  json::Array entries(json::Array::Style::ItemPerLine);
  if (!contents.is_narrowed()) {
    for (const KvEntry& entry : contents.survey().kv) entries.add(entry_json(entry));
  }
  entries.close();
  print(cat(", ", errors_json(faults), "}\n"));
}

}  // namespace

Exit show_list(const Input& input, const Options& options) {
  const Contents contents(input, options);
  const std::vector<Fault> faults = contents.faults(Severity::Invalid);
  if (options.json) {
    print_list_json(contents, faults);
  } else {
    print_list(contents);
  }
  return report(input, faults);
}

}  // namespace hurray::inspect
