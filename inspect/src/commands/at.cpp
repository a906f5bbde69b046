// --at: from a byte to its field, and inside a buffer, to the elements that it serves.
#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "survey/rows.hpp"
#include "tensor/reverse.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"
#include "text/location.hpp"

namespace hurray::inspect {
namespace {

// What one byte is. It may hold several entries of a narrow type.
struct Finding {
  std::optional<Row> row;
  std::optional<std::string> tensor;
  std::vector<Cell> cells;
  std::vector<Location> elements;
  std::vector<std::string> remarks;
};

Status find_elements(const Item& item, const Options& options, Finding& finding) {
  HURRAY_ASSIGN(const Locator locator, Locator::open(item, options));
  for (const Cell& cell : finding.cells) {
    HURRAY_ASSIGN(const std::optional<Index> index, index_of_entry(locator, cell.entry));
    if (!index) {
      finding.remarks.push_back("no index leads to " + cell.name());
      continue;
    }
    HURRAY_ASSIGN(Location location, locator.locate(*index));
    finding.elements.push_back(std::move(location));
  }
  return {};
}

void look_inside(const Item& item, const Options& options, Finding& finding) {
  const Descriptor& descriptor = item.tensor.descriptor;
  for (const Array& array : arrays_of(item)) {
    if (!Region{array.offset, array.bytes.size()}.holds(options.offset)) continue;
    const std::uint64_t bit = (options.offset - array.offset) * 8;
    const std::uint64_t end = std::min((bit + 7) / array.width + 1, array.count);
    for (std::uint64_t entry = bit / array.width; entry < end; ++entry) {
      finding.cells.push_back(array.cell(entry));
    }
    if (finding.cells.empty()) return;
    if (array.name == kScales || array.name == kZeroPoints) {
      const std::string served = elements_of_parameter(descriptor, finding.cells[0].entry);
      if (!served.empty()) finding.remarks.push_back("it applies to " + served);
    } else if (array.buffer == 0) {
      const Status status = find_elements(item, options, finding);
      if (!status) finding.remarks.push_back(about_values(item, status.error()).to_string());
    }
    return;
  }
}

Result<Finding> look_at(const Contents& contents, const Options& options) {
  const std::uint64_t offset = options.offset;
  const std::uint64_t size = contents.input().bytes().size();
  HURRAY_EXPECT(offset < size, IndexOutOfBounds, "the offset",
                cat("one inside the input's ", counted(size, "byte")), offset);
  const std::optional<std::size_t> position = contents.holder_of(offset);
  if (position && !contents.is_selected(*position)) {
    return Error(ErrorKind::NotFound,
                 cat("byte ", offset, " is in tensor ",
                     in_quotes(contents.entries()[*position].name), ", which --tensor leaves out"));
  }
  Finding finding;
  for_each_row(contents, [&](const Field& field) {
    if (Region{field.offset, field.size}.holds(offset)) finding.row = Row::copy_of(field);
  });
  if (!finding.row) {
    return Error(ErrorKind::NotFound, cat("byte ", offset, " is in no field that was read"));
  }
  if (position) {
    finding.tensor = contents.entries()[*position].name;
    if (const Result<Item> item = contents.item(*position)) look_inside(*item, options, finding);
  }
  return finding;
}

void print_finding(const Finding& finding, std::uint64_t offset) {
  print(cat("byte ", offset, " is byte ", offset - finding.row->offset, " of this field",
            finding.tensor ? ", in tensor " + in_quotes(*finding.tensor) : "", ":\n",
            table_row(finding.row->field())));
  if (finding.elements.size() < finding.cells.size()) {
    for (const Cell& cell : finding.cells) print(cell_text(cell) + "\n");
  }
  for (const std::string& remark : finding.remarks) print(remark + "\n");
  for (const Location& element : finding.elements) print(location_text(element));
}

std::string finding_members(const Finding& finding, std::uint64_t offset) {
  std::vector<std::string> elements;
  for (const Location& element : finding.elements) {
    elements.push_back(cat("{", location_members(element), "}"));
  }
  const Cell* cell = finding.cells.empty() ? nullptr : finding.cells.data();
  const Location* first = finding.elements.empty() ? nullptr : finding.elements.data();
  return json::members({{"offset", json::number(offset)},
                        {"field", json::field(finding.row->field())},
                        {"tensor", json::string_or_null(finding.tensor)},
                        {"array", cell ? json::string(cell->array) : "null"},
                        {"entry", cell ? json::number(cell->entry) : "null"},
                        {"stored", cell ? json::number_or_null(cell->value) : "null"},
                        {"index", first ? json::shape(first->index) : "null"},
                        {"value", first ? json::number_or_null(first->value) : "null"},
                        {"elements", json::list(elements)},
                        {"notes", json::strings(finding.remarks)}});
}

}  // namespace

Exit show_offset(const Input& input, const Options& options) {
  const Contents contents(input, options);
  std::vector<Fault> faults = contents.general_faults();
  if (const std::optional<std::size_t> position = contents.holder_of(options.offset)) {
    std::ranges::move(contents.faults_of(*position), std::back_inserter(faults));
  }
  const Result<Finding> finding = look_at(contents, options);
  if (!finding) faults.push_back({finding.error()});
  if (options.json) {
    print(cat("{", finding ? finding_members(*finding, options.offset) + ", " : "",
              errors_json(faults), "}\n"));
  } else if (finding) {
    print_finding(*finding, options.offset);
  }
  return report(input, faults);
}

}  // namespace hurray::inspect
