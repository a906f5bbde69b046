#include "report/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "grading/written.hpp"
#include "hurray/inspect/annotate.hpp"
#include "network/script.hpp"
#include "suite/recipe.hpp"
#include "suite/selection.hpp"

namespace hurray::runner {
namespace {

using inspect::Kind;
using Lines = std::vector<Exhibit::Line>;

constexpr std::size_t kMostRules = 10;
constexpr std::size_t kMostDescriptors = 3;
constexpr std::size_t kMostBytesInRow = 40;
constexpr std::size_t kLongestValue = 160;

// The row to mark: the one with this name, or with this byte. With neither, that of the error.
struct Focus {
  std::string field = {};
  std::optional<std::uint64_t> offset = {};
  std::optional<Bytes> owner = {};  // The name of the field's tensor in a file, or its KV key.
};

Lines cut(Lines lines, std::size_t header, std::size_t max_lines) {
  if (lines.size() <= header + max_lines) return lines;
  const auto marked = std::find_if(lines.begin(), lines.end(),
                                   [](const Exhibit::Line& line) { return line.marked; });
  const auto centre = static_cast<std::size_t>(marked == lines.end() ? 0 : marked - lines.begin());
  const std::size_t first =
      std::clamp(centre - std::min(centre, max_lines * 2 / 3), header, lines.size() - max_lines);
  const std::size_t end = first + max_lines;
  Lines kept;
  for (std::size_t i = 0; i < header; ++i) kept.push_back(lines[i]);
  if (first > header) kept.push_back({"   ...  " + counted(first - header, "line")});
  for (std::size_t i = first; i < end; ++i) kept.push_back(lines[i]);
  if (end < lines.size()) kept.push_back({"   ...  " + counted(lines.size() - end, "line")});
  return kept;
}

// A file's contents count tensors and KV entries by name, and its table counts them as they lie.
std::string row_name(const std::vector<inspect::Row>& rows, const Focus& focus) {
  if (!focus.owner) return focus.field;
  const auto entry_of = [](const std::string& name) { return name.substr(0, name.find('.')); };
  const bool is_kv = focus.field.starts_with("kv[");
  auto row = std::ranges::find_if(rows, [&](const inspect::Row& each) {
    return without_indices(each.name) == (is_kv ? "kv[].key" : "index[].name") &&
           each.bytes == *focus.owner;
  });
  if (row != rows.end() && !is_kv) {
    row = std::ranges::find(rows, entry_of(row->name) + ".descriptor_offset", &inspect::Row::name);
    const auto* offset = row == rows.end() ? nullptr : std::get_if<std::uint64_t>(&row->value);
    if (offset == nullptr) return {};
    row = std::ranges::find_if(
        rows, [&](const inspect::Row& each) { return each.offset == *offset && each.size != 0; });
  }
  return row == rows.end() ? "" : entry_of(row->name) + focus.field.substr(focus.field.find('.'));
}

Exhibit table(std::string_view title, ByteSpan bytes, Kind kind, Focus focus,
              std::size_t max_lines) {
  const inspect::Annotation annotation = inspect::annotate(bytes, kind, Mode::Strict);
  const bool marks_error = focus.field.empty() && !focus.offset && annotation.error;
  if (marks_error) focus.offset = annotation.error->offset();

  const std::string marked_name = row_name(annotation.rows, focus);

  Lines lines;
  const auto add = [&](std::string_view text, bool marked) {
    for (const std::string_view line : split(text, "\n")) {
      lines.push_back({std::string(line), marked});
    }
  };
  add(inspect::table_header(), false);
  const std::size_t header = lines.size();
  for (const inspect::Row& row : annotation.rows) {
    Field field = row.field();
    if (field.bytes.size() > kMostBytesInRow) field.bytes = {};
    add(inspect::table_row(field),
        focus.offset ? *focus.offset >= row.offset && *focus.offset - row.offset < row.size
                     : row.name == marked_name);
  }
  if (annotation.error) add(inspect::table_error(annotation.error->to_string()), marks_error);
  return {fmt::format("{} ({}, {})", title, inspect::name(kind), counted(bytes.size(), "byte")),
          cut(std::move(lines), header, max_lines)};
}

// Whether it is one run of bytes, and few enough of them to annotate.
bool is_bytes(const Value& value) {
  if (value.cycled_to || value.has_many_names()) return false;
  if (value.recipe)
    return value.recipe->item_size == 0 && value.recipe->size() <= kMostAnnotatedBytes;
  return value.form == Value::Form::File ||
         (value.form == Value::Form::Hex && value.text.find_first_of(" _") == std::string::npos);
}

Focus focus_of(const CaseResult& result) {
  if (result.difference) {
    if (result.difference->field == "bytes") return {"", result.difference->byte};
    const std::string& field = result.difference->field;
    const std::size_t dot = field.find('.');
    if (dot == std::string::npos) return {field};
    const Value* owner =
        find_value(result.vector->expect,
                   field.substr(0, dot) + (field.starts_with("kv[") ? ".key" : ".name"));
    if (owner == nullptr || !is_bytes(*owner)) return {field};
    return {field, std::nullopt, owner->bytes()};
  }
  if (const BrokenRule* rule = first_fault(result.broken_rules)) return {"", rule->offset};
  return {};
}

// What was said, with its last line marked; or if nothing was kept, what was to be said.
std::vector<Exhibit> network_exhibits(const CaseResult& result, std::size_t max_lines) {
  const Case& c = *result.vector;
  std::vector<Exhibit> all;
  Lines request;
  for (const Value& value : c.input) {
    if (value.name.starts_with("script[")) continue;
    const bool is_path = value.name == "fixture";
    request.push_back({value.name + " = " + (is_path ? value.text : value.summary(kLongestValue))});
  }
  all.push_back({"The request", cut(std::move(request), 0, max_lines)});
  if (network::is_message_case(c)) return all;

  Lines lines;
  for (const std::string& line : result.transcript) lines.push_back({line});
  if (!lines.empty()) {
    lines.back().marked = true;
    all.push_back({"The transcript", cut(std::move(lines), 0, max_lines)});
    return all;
  }
  for (const network::Step& step : network::Script::of(c).steps)
    lines.push_back({step.to_string()});
  all.push_back({"The runner's script", cut(std::move(lines), 0, max_lines)});
  return all;
}

}  // namespace

Citation cite(const conformance::Registry& registry, const std::string& id) {
  const conformance::RegisteredClause* clause = registry.find(id);
  if (clause == nullptr) return {id};
  return {id, clause->text, clause->level, conformance::clause_url(*clause)};
}

std::vector<Citation> citations(const conformance::Registry& registry, const CaseResult& result) {
  Strings ids;
  for (const BrokenRule& rule : result.broken_rules) {
    if (rule.is_warning || rule.clause.empty()) continue;
    if (std::find(ids.begin(), ids.end(), rule.clause) == ids.end()) ids.push_back(rule.clause);
  }
  std::vector<Citation> list;
  for (const std::string& id : ids.empty() ? result.vector->clauses : ids) {
    list.push_back(cite(registry, id));
  }
  return list;
}

Facts findings(const CaseResult& result) {
  Facts facts = {{"case", result.vector->description}, {"fault", result.message}};
  for (std::size_t i = 0; i < result.broken_rules.size() && i < kMostRules; ++i) {
    const BrokenRule& rule = result.broken_rules[i];
    if (rule.to_string() == result.message) continue;
    facts.emplace_back(rule.is_warning ? "warning" : "also", rule.to_string());
  }
  facts.emplace_back("it said", result.said);
  facts.emplace_back("stderr", result.log);
  return facts;
}

Facts background(const Case& c) {
  return {{"ruling", joined(c.rulings, ", ")},
          {"made by", c.twin.empty() ? "" : c.edit + ", from " + c.twin},
          {"hint", c.hint}};
}

Strings warnings(const std::vector<CaseResult>& results, std::size_t most) {
  Strings lines;
  Names told;
  for (const CaseResult& result : results) {
    for (const BrokenRule& rule : result.broken_rules) {
      if (!rule.is_warning || !told.insert(rule.clause).second || told.size() > most) continue;
      lines.push_back(fmt::format("Warning, first in {}: {}", result.vector->id, rule.to_string()));
    }
  }
  if (told.size() > most) {
    lines.push_back(fmt::format("... and {}, which --verbose shows.",
                                counted(told.size() - most, "more warning")));
  }
  return lines;
}

std::string group_of(const Case& c) {
  return c.id.substr(0, std::min(c.id.find('/', c.id.find('/') + 1), c.id.rfind('/')));
}

std::vector<Exhibit> exhibits(const CaseResult& result, std::size_t max_lines) {
  const Case& c = *result.vector;
  const Focus focus = focus_of(result);
  std::vector<Exhibit> all;
  if (result.fault == Fault::Unsupported || result.fault == Fault::NotRun) return all;
  if (network::is_network(c)) return network_exhibits(result, max_lines);
  if (result.output) {
    all.push_back(table("The testee's output", *result.output, kind_of(c), focus, max_lines));
  }
  if (const Value* expected = find_value(c.expect, "bytes"); expected && is_bytes(*expected)) {
    all.push_back(table("The expected output", expected->bytes(), kind_of(c), focus, max_lines));
  }
  if (result.output) return all;

  const bool knows_kind = c.operation != kPython && c.operation != kHandoff;
  Lines others;
  for (const Value& value : c.input) {
    if (value.name == "bytes" && is_bytes(value) && knows_kind) {
      all.push_back(table("The input", value.bytes(), kind_of(c), focus, max_lines));
    } else if (value.name.ends_with(".descriptor") && is_bytes(value) &&
               all.size() < kMostDescriptors) {
      all.push_back(table(value.name, value.bytes(), Kind::Descriptor, {}, max_lines));
    } else if (others.size() <= max_lines) {
      others.push_back({value.name + " = " + value.summary(kLongestValue)});
    }
  }
  if (others.size() > max_lines) others.back() = {"..."};
  if (!others.empty()) {
    all.push_back({others.size() == c.input.size() ? "The request" : "The rest of the request",
                   std::move(others)});
  }
  return all;
}

std::string describe(const TesteeSpec& spec) {
  return fmt::format("{} {}{}", name(spec.kind), spec.target,
                     spec.interpreter.empty() ? "" : ", in " + spec.interpreter);
}

std::string label(const Identity& testee) {
  return testee.version.empty() ? testee.name : testee.name + " " + testee.version;
}

std::string describe(const Suite& suite) {
  return fmt::format("suite {}, specification {} (commit {}), {} profile", suite.version,
                     suite.specification_version, suite.specification_commit, name(suite.profile));
}

}  // namespace hurray::runner
