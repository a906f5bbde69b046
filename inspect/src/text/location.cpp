#include "text/location.hpp"

#include "text/json.hpp"

namespace hurray::inspect {
namespace {

std::string parameter_text(const std::optional<Cell>& cell, const Text& value, bool is_stored) {
  if (cell) return cell_text(*cell);
  return cat(value, is_stored ? ", in the descriptor" : ", as the scheme stores none");
}

std::string offset_json(const std::optional<Cell>& cell) {
  return cell ? json::number(cell->offset) : "null";
}

}  // namespace

std::string cell_text(const Cell& cell) {
  std::string place = cat(cell.width / 8, " bytes at byte ", cell.offset);
  if (cell.width == 8) place = cat("at byte ", cell.offset);
  if (cell.width < 8) {
    place = cat(cell.width, cell.width == 1 ? " bit" : " bits", " from bit ", cell.bit, " of byte ",
                cell.offset);
  }
  return cat(cell.name(), cell.value ? " = " + to_string(*cell.value) : "", ", ", place);
}

std::string location_text(const Location& location, const std::string& indent) {
  std::string text = cat(indent, printable(location.tensor), location.index, "\n");
  const auto add = [&](std::string_view label, const std::string& line) {
    text += cat(indent, "  ", label, line, "\n");
  };
  for (const std::string& step : location.steps) add("", step);
  for (const Location& member : location.members) text += location_text(member, indent + "  ");
  if (location.members.empty()) {
    add(location.parameters ? "code        " : "element     ",
        location.element ? cell_text(*location.element) : "not stored");
  }
  if (const std::optional<Parameters>& parameters = location.parameters) {
    add("scale       ", parameter_text(location.scale, decimal(parameters->scale), true));
    add("zero point  ",
        parameter_text(location.zero_point, parameters->zero_point, !location.scale));
  }
  if (location.value) add("value       ", to_string(*location.value));
  return text;
}

std::string location_members(const Location& location) {
  const std::optional<Cell>& element = location.element;
  const std::optional<Parameters>& parameters = location.parameters;
  std::vector<std::string> members;
  for (const Location& member : location.members) {
    members.push_back(cat("{", location_members(member), "}"));
  }
  return json::members(
      {{"tensor", json::string(location.tensor)},
       {"index", json::shape(location.index)},
       {"steps", json::strings(location.steps)},
       {"offset", offset_json(element)},
       {"bit", element ? cat(element->bit) : "null"},
       {"width", element ? cat(element->width) : "null"},
       {"code", element && parameters ? json::number_or_null(element->value) : "null"},
       {"scale", parameters ? json::number(double{parameters->scale}) : "null"},
       {"scale_offset", offset_json(location.scale)},
       {"zero_point", parameters ? cat(parameters->zero_point) : "null"},
       {"zero_point_offset", offset_json(location.zero_point)},
       {"value", json::number_or_null(location.value)},
       {"members", json::list(members)}});
}

}  // namespace hurray::inspect
