#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "checks.hpp"
#include "text.hpp"

namespace hurray::conformance::coverage {
namespace {

namespace fs = std::filesystem;

/// The lines of each file, by its path below docs/.
using Specification = std::map<std::string, std::vector<std::string>>;

Specification read_specification(const fs::path& checkout) {
  const fs::path docs = fs::is_directory(checkout / "spec") ? checkout : checkout / "docs";
  if (!fs::is_directory(docs / "spec") || !fs::is_directory(docs / "impl")) {
    throw std::runtime_error(checkout.string() +
                             " is not a checkout of the specification: expected spec/ and "
                             "impl/ in it or in its docs/");
  }
  Specification files;
  for (const char* part : {"spec", "impl"}) {
    for (const auto& entry : fs::recursive_directory_iterator(docs / part)) {
      if (entry.path().extension() == ".md") {
        files[entry.path().lexically_relative(docs).generic_string()] = read_lines(entry.path());
      }
    }
  }
  return files;
}

/// Whether the line uses the keyword, as opposed to listing or quoting it.
bool uses(std::string_view line, std::string_view keyword) {
  // The two lines of the notice that opens each chapter.
  if (line.find("MUST, MUST NOT,") != std::string_view::npos ||
      line.find("SHOULD, SHOULD NOT,") != std::string_view::npos) {
    return false;
  }
  return std::ranges::any_of(find_word(line, keyword), [line](std::size_t at) {
    return at == 0 || (line[at - 1] != '"' && line[at - 1] != '`');
  });
}

/// Whether the line has the keyword `level`, MUST or SHOULD, or one of RFC 2119's synonyms for it.
bool states(std::string_view line, std::string_view level) {
  if (level == "MUST") {
    return uses(line, "MUST") || uses(line, "SHALL") || uses(line, "REQUIRED");
  }
  return uses(line, "SHOULD") || uses(line, "RECOMMENDED");
}

void check_clause(const RegisteredClause& clause, const Specification& files, Problems& problems) {
  const std::string subject = clause.origin + ": " + clause.id;
  bool has_keyword = false;
  for (const ClauseSource& source : clause.sources) {
    const auto file = files.find(source.path);
    for (const std::size_t line : source.lines) {
      if (file == files.end() || line > file->second.size()) {
        problems.push_back(subject + " cites " + file_line(source.path, line) +
                           ", which does not exist");
      } else if (states(file->second[line - 1], clause.level)) {
        has_keyword = true;
      }
    }
  }
  if (!has_keyword && (clause.level == "MUST" || clause.level == "SHOULD")) {
    problems.push_back(subject + " cites no line with a " + clause.level);
  }
}

}  // namespace

SpecCheck check_spec(const Registry& registry, const fs::path& checkout) {
  const Specification files = read_specification(checkout);
  SpecCheck result;
  std::set<std::pair<std::string, std::size_t>> claimed;
  for (const RegisteredClause& clause : registry.clauses()) {
    check_clause(clause, files, result.problems);
    for (const ClauseSource& source : clause.sources) {
      for (const std::size_t line : source.lines) {
        claimed.emplace(source.path, line);
      }
    }
  }
  for (const auto& [path, lines] : files) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (!states(lines[i], "MUST") && !states(lines[i], "SHOULD")) {
        continue;
      }
      ++result.keyword_lines;
      if (!claimed.contains({path, i + 1})) {
        result.problems.push_back(file_line(path, i + 1) +
                                  ": no clause claims this line: " + lines[i]);
      }
    }
  }
  return result;
}

}  // namespace hurray::conformance::coverage
