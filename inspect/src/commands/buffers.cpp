// --buffers: what a tensor stores, as typed arrays.
#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "tensor/arrays.hpp"
#include "tensor/views.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

// Without --limit, so that a tensor's scales are on the same screen as its codes.
constexpr std::uint64_t kPreviewEntries = 256;

// The elements of a private type have no values, and are shown as their bytes.
Array with_values(Array array) {
  if (find_info(array.type) != nullptr) return array;
  array.type = ElementType::UInt8;
  array.width = 8;
  array.count = array.bytes.size();
  return array;
}

void print_array_text(const Array& array, const Descriptor& descriptor, std::uint64_t limit) {
  print(cat(array.name, ": ", name(array.type), "[", array.count, "], buffer ", array.buffer,
            ", at byte ", array.offset, "\n"));
  const std::uint64_t per_line = array.name == "indices" ? descriptor.rank() : 8;
  const std::uint64_t shown = std::min(array.count, limit);
  for (std::uint64_t i = 0; i < shown; ++i) {
    if (i % per_line == 0) print(cat("  [", i, "] "));
    print(" " + to_string(*array.cell(i).value));
    if ((i + 1) % per_line == 0 || i + 1 == shown) print("\n");
  }
  if (shown < array.count) {
    print(cat("  ... and ", array.count - shown, " more; --limit 0 prints all\n"));
  }
}

void print_array_json(const Item& item, const Array& array, std::uint64_t limit,
                      json::Array& list) {
  list.add(cat("{",
               json::members({{"tensor", json::string(item.name)},
                              {"name", json::string(array.name)},
                              {"buffer", cat(array.buffer)},
                              {"type", json::string(name(array.type))},
                              {"offset", json::number(array.offset)},
                              {"count", json::number(array.count)},
                              {"truncated", json::boolean(array.count > limit)}}),
               R"(, "values": )"));
  json::Array values(json::Array::Style::OneLine);
  for (std::uint64_t i = 0; i < std::min(array.count, limit); ++i) {
    values.add(json::number(*array.cell(i).value));
  }
  values.close();
  print("}");
}

Status print_buffers(const Item& item, const Options& options, std::optional<json::Array>& list) {
  if (!item.has_data) return about_values(item, open_view(item, options).error());
  const Descriptor& descriptor = item.tensor.descriptor;
  if (!list) {
    print(cat("tensor ", in_quotes(item.name), ": ", name(descriptor.type), " ",
              shape_text(descriptor.shape), ", ", layout_text(descriptor),
              descriptor.quantization ? ", " + quantization_text(descriptor) : "", "\n"));
    if (const auto* own = std::get_if<PerTensorAffine>(descriptor.scheme())) {
      print(cat("in the descriptor: scale ", decimal(own->scale), ", zero_point ", own->zero_point,
                "\n"));
    }
  }
  for (const Array& array : arrays_of(item)) {
    if (list) {
      print_array_json(item, with_values(array), options.limit.value_or(kMostJsonValues), *list);
    } else {
      print_array_text(with_values(array), descriptor, options.limit.value_or(kPreviewEntries));
    }
  }
  for (const Item& member : item.members) HURRAY_TRY(print_buffers(member, options, list));
  return {};
}

}  // namespace

Exit show_buffers(const Input& input, const Options& options) {
  const Contents contents(input, options);
  Targets targets = find_targets(contents, options);
  std::optional<json::Array> list;
  if (options.json) {
    print(R"({"buffers": )");
    list.emplace(json::Array::Style::ItemPerLine);
  }
  for_each_target(contents, targets,
                  [&](const Item& item) { return print_buffers(item, options, list); });
  if (list) {
    list->close();
    print(cat(", ", errors_json(targets.faults), "}\n"));
  }
  return report(input, targets.faults);
}

}  // namespace hurray::inspect
