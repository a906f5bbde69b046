#include "hurray/conformance/registry.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <utility>

#include "hurray/core/element_type.hpp"
#include "hurray/core/text.hpp"
#include "hurray/core/version.hpp"
#include "text.hpp"

namespace hurray::conformance {
namespace {

namespace fs = std::filesystem;
using coverage::split;

constexpr std::string_view kClauseColumns = "id level binds scope feature sources exemption text";
constexpr std::string_view kTestColumns = "clause file test";

constexpr std::string_view kLevels = "MUST SHOULD DEFINITION RULING";
constexpr std::string_view kParties =
    "reader writer both producer consumer client server binding editor";
constexpr std::string_view kScopes =
    "descriptor data stream file buffer device network c-abi python project";

struct TsvRow {
  std::vector<std::string> cells;
  std::string origin;
};

[[noreturn]] void fail(const std::string& origin, const std::string& message) {
  throw std::runtime_error(origin + ": " + message);
}

std::vector<fs::path> tsv_files(const fs::path& directory) {
  std::vector<fs::path> files;
  if (fs::is_directory(directory)) {
    for (const auto& entry : fs::directory_iterator(directory)) {
      if (entry.path().extension() == ".tsv") {
        files.push_back(entry.path());
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<TsvRow> read_rows(const fs::path& file, std::string_view columns) {
  const std::vector<std::string> header = split(columns, ' ');
  const std::vector<std::string> lines = coverage::read_lines(file);
  if (lines.empty() || split(lines.front(), '\t') != header) {
    fail(coverage::file_line(file, 1),
         "expected the tab-separated header: " + std::string(columns));
  }
  std::vector<TsvRow> rows;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (lines[i].empty()) {
      continue;
    }
    TsvRow row{split(lines[i], '\t'), coverage::file_line(file, i + 1)};
    if (row.cells.size() != header.size()) {
      fail(row.origin, "expected " + std::to_string(header.size()) + " columns, found " +
                           std::to_string(row.cells.size()));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

void require_one_of(const std::string& origin, const std::string& column, const std::string& value,
                    std::string_view allowed) {
  const std::vector<std::string> words = split(allowed, ' ');
  if (std::ranges::find(words, value) == words.end()) {
    fail(origin, column + " '" + value + "' is not one of: " + std::string(allowed));
  }
}

bool is_clause_id(const std::string& id) {
  const std::vector<std::string> parts = split(id, '.');
  return parts.size() == 2 && std::ranges::all_of(parts, [](const std::string& part) {
           return !part.empty() &&
                  part.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") ==
                      std::string::npos;
         });
}

ClauseSource parse_source(const std::string& origin, const std::string& text) {
  const std::string complaint = "source '" + text + "' is not PATH[#SECTION]:LINE[,LINE...]";
  // A heading may hold a colon, so the lines start at the last one.
  const std::size_t colon = text.rfind(':');
  const std::size_t path_end = std::min(text.find('#'), colon);
  if (colon == std::string::npos || path_end == 0) {
    fail(origin, complaint);
  }
  ClauseSource source;
  source.path = text.substr(0, path_end);
  if (path_end < colon) {
    source.section = text.substr(path_end + 1, colon - path_end - 1);
  }
  for (const std::string& number : split(text.substr(colon + 1), ',')) {
    std::size_t line = 0;
    const char* end = number.data() + number.size();
    if (std::from_chars(number.data(), end, line).ptr != end || line == 0) {
      fail(origin, complaint);
    }
    source.lines.push_back(line);
  }
  return source;
}

RegisteredClause parse_clause(const TsvRow& row, const std::string& chapter) {
  RegisteredClause clause{.id = row.cells[0],
                          .level = row.cells[1],
                          .binds = row.cells[2],
                          .scope = row.cells[3],
                          .feature = row.cells[4],
                          .sources = {},
                          .exemption = row.cells[6],
                          .text = row.cells[7],
                          .chapter = chapter,
                          .origin = row.origin};
  if (!is_clause_id(clause.id)) {
    fail(row.origin, "id '" + clause.id + "' is not of the form area.rule-name");
  }
  require_one_of(row.origin, "level", clause.level, kLevels);
  require_one_of(row.origin, "binds", clause.binds, kParties);
  require_one_of(row.origin, "scope", clause.scope, kScopes);
  if (!clause.feature.empty()) {
    require_one_of(row.origin, "feature", clause.feature, cat(format_features(), " network"));
  }
  for (const std::string& source : split(row.cells[5], ';')) {
    clause.sources.push_back(parse_source(row.origin, source));
  }
  if (clause.text.empty()) {
    fail(row.origin, "the text is empty");
  }
  return clause;
}

}  // namespace

Registry Registry::load(const fs::path& directory) {
  Registry registry;
  for (const fs::path& file : tsv_files(directory)) {
    for (const TsvRow& row : read_rows(file, kClauseColumns)) {
      RegisteredClause clause = parse_clause(row, file.stem().string());
      if (const RegisteredClause* earlier = registry.find(clause.id)) {
        fail(row.origin, "id '" + clause.id + "' is already used at " + earlier->origin);
      }
      registry.positions_.emplace(clause.id, registry.clauses_.size());
      registry.clauses_.push_back(std::move(clause));
    }
  }
  if (registry.clauses_.empty()) {
    fail(directory.string(), "no clauses found; expected the registry's .tsv files here");
  }
  for (const fs::path& file : tsv_files(directory / "tests")) {
    for (const TsvRow& row : read_rows(file, kTestColumns)) {
      if (std::ranges::any_of(row.cells, [](const auto& cell) { return cell.empty(); })) {
        fail(row.origin, "a column is empty");
      }
      registry.tests_.push_back({row.cells[0], row.cells[1], row.cells[2], row.origin});
    }
  }
  return registry;
}

const RegisteredClause* Registry::find(std::string_view id) const {
  const auto found = positions_.find(id);
  return found == positions_.end() ? nullptr : &clauses_[found->second];
}

std::string clause_url(const RegisteredClause& clause) {
  const ClauseSource& home = clause.sources.front();
  // GitHub honours a line anchor in Markdown only in the plain view.
  return "https://github.com/pgillet/hurray/blob/" + std::string(kSpecificationCommit) + "/docs/" +
         home.path + "?plain=1#L" + std::to_string(home.lines.front());
}

std::string clause_location(const RegisteredClause& clause) {
  const ClauseSource& home = clause.sources.front();
  return home.section.empty() ? home.path : home.path + " § " + home.section;
}

std::string format_features() {
  std::string list =
      "writer sizes offsets elements values stream file statistics extension_type quantization "
      "quantization.nf4 quantization.mxfp layout.block_paged layout.composite layout.hilbert";
  for (const ElementTypeInfo& type : kElementTypes) {
    if (type.tier() == 2) list += cat(" type.", type.name);
  }
  return list;
}

}  // namespace hurray::conformance
