// --list: one line for each tensor, then the key-value metadata.
#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "contents.hpp"
#include "describe.hpp"
#include "json.hpp"
#include "metadata.hpp"

namespace hurray::inspect {
namespace {

// Prints left-aligned columns. Widths come from the lines that it holds back, which are bounded.
class Columns {
 public:
  void add(std::vector<std::string> cells) {
    widths_.resize(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::size_t width = display_width(cells[i]);
      if (width <= kWidestColumn) widths_[i] = std::max(widths_[i], width);
    }
    lines_.push_back(std::move(cells));
    if (lines_.size() == kLinesHeldBack) flush();
  }

  void flush() {
    for (const std::vector<std::string>& cells : lines_) {
      for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
        print(fmt::format("{:<{}}  ", cells[i], widths_[i]));
      }
      print(cells.back() + "\n");
    }
    lines_.clear();
  }

 private:
  static constexpr std::size_t kLinesHeldBack = 10'000;
  static constexpr std::size_t kWidestColumn = 72;

  // fmt pads by the columns that a terminal gives each character.
  static std::size_t display_width(const std::string& text) {
    constexpr std::size_t kRoom = kWidestColumn + 1;
    return kRoom - (fmt::formatted_size("{:<{}}", text, kRoom) - text.size());
  }

  std::vector<std::vector<std::string>> lines_;
  std::vector<std::size_t> widths_;
};

// The bytes that the handles declare. A descriptor alone can declare more than 64 bits hold.
std::uint64_t data_size(const Descriptor& descriptor) {
  std::uint64_t size = 0;
  for (const BufferHandle& handle : descriptor.buffers) {
    size += std::min(handle.byte_size, UINT64_MAX - size);
  }
  return size;
}

std::optional<std::string> quantization_name(const Descriptor& descriptor) {
  if (!descriptor.quantization) return std::nullopt;
  return descriptor.scheme() != nullptr ? name(scheme_of(*descriptor.scheme())) : "unknown";
}

std::optional<std::string> composition_name(const Descriptor& descriptor) {
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  return head != nullptr ? std::optional(name(head->rule)) : std::nullopt;
}

void add_lines(const Item& item, std::size_t depth, Columns& columns) {
  const Descriptor& descriptor = item.tensor.descriptor;
  const std::optional<std::string> rule = composition_name(descriptor);
  columns.add({std::string(2 * depth, ' ') + printable(item.name), name(descriptor.type),
               shape_text(descriptor.shape),
               cat(name(layout_tag(descriptor.layout)), rule ? cat(" (", *rule, ")") : ""),
               quantization_name(descriptor).value_or("-"), cat(data_size(descriptor))});
  for (const Item& member : item.members) add_lines(member, depth + 1, columns);
}

Status print_text(Contents& contents) {
  Columns tensors;
  tensors.add({"Name", "Type", "Shape", "Layout", "Quantization", "Bytes"});
  const Status status = contents.for_each([&](const Item& item) {
    add_lines(item, 0, tensors);
    return Status{};
  });
  tensors.flush();
  HURRAY_TRY(status);

  HURRAY_ASSIGN(const KvList metadata, contents.metadata());
  if (metadata.empty()) return {};
  print("\n");
  Columns entries;
  entries.add({"Key", "Type", "Value"});
  for (const KvEntry& entry : metadata) {
    entries.add({printable(entry.key), type_text(entry.value), value_text(entry.value)});
  }
  entries.flush();
  return {};
}

std::string string_or_null(const std::optional<std::string>& text) {
  return text ? json::string(*text) : "null";
}

void add_objects(const Item& item, const std::optional<std::string>& head, json::Array& list) {
  const Descriptor& descriptor = item.tensor.descriptor;
  list.add(json::object({{"name", json::string(item.name)},
                         {"type", json::string(name(descriptor.type))},
                         {"shape", json::shape(descriptor.shape)},
                         {"layout", json::string(name(layout_tag(descriptor.layout)))},
                         {"quantization", string_or_null(quantization_name(descriptor))},
                         {"size", json::number(data_size(descriptor))},
                         {"composition", string_or_null(composition_name(descriptor))},
                         {"member_of", string_or_null(head)}}));
  for (const Item& member : item.members) add_objects(member, item.name, list);
}

Status print_json(const Input& input, const Result<std::unique_ptr<Contents>>& contents) {
  print(cat(R"({"kind": )", json::string(name(input.kind)), R"(, "tensors": )"));
  json::Array tensors(json::Array::Style::ItemPerLine);
  const auto read = [&]() -> Result<KvList> {
    HURRAY_TRY(contents);
    HURRAY_TRY((*contents)->for_each([&](const Item& item) {
      add_objects(item, std::nullopt, tensors);
      return Status{};
    }));
    return (*contents)->metadata();
  };
  const Result<KvList> metadata = read();
  tensors.close();

  print(R"(, "kv": )");
  json::Array entries(json::Array::Style::ItemPerLine);
  if (metadata) {
    for (const KvEntry& entry : *metadata) entries.add(entry_json(entry));
  }
  entries.close();
  Status status = metadata ? Status{} : explained(input, metadata.error());
  print(cat(R"(, "error": )", json::error(status), "}\n"));
  return status;
}

}  // namespace

Exit show_list(const Input& input, const Options& options) {
  const Result<std::unique_ptr<Contents>> contents = Contents::open(input, Mode::Permissive);
  const Status status =
      options.json ? print_json(input, contents)
                   : explained(input, contents ? print_text(**contents) : contents.error());
  if (!status) print_failure(input, status.error());
  return status ? Exit::Yes : Exit::No;
}

}  // namespace hurray::inspect
