#include <algorithm>
#include <cctype>
#include <set>
#include <stdexcept>

#include "checks.hpp"
#include "text.hpp"

namespace hurray::conformance::coverage {
namespace {

namespace fs = std::filesystem;

void check_name(const Registry& registry, const std::string& origin, const std::string& id,
                Problems& problems) {
  if (registry.find(id) == nullptr) {
    problems.push_back(origin + ": unknown clause '" + id + "'");
  }
}

bool defines_test(const fs::path& file, const std::string& test) {
  std::string text = read_text(file);
  if (file.extension() == ".py") {
    return !find_word(text, "def " + test).empty();
  }
  if (file.extension() != ".cpp") {
    return !find_word(text, test).empty();
  }
  // Suite.Name stands as the first two arguments of a macro, however the line is wrapped.
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  std::string arguments = test;
  std::ranges::replace(arguments, '.', ',');
  const auto has = [&text](const std::string& call) {
    return text.find(call) != std::string::npos;
  };
  return has("TEST(" + arguments + ")") || has("TEST_F(" + arguments + ")") ||
         has("TEST_P(" + arguments + ")") || has("RC_GTEST_PROP(" + arguments + ",(");
}

void check_tests(const Registry& registry, const fs::path& root, Problems& problems) {
  for (const ClauseTest& test : registry.tests()) {
    check_name(registry, test.origin, test.clause, problems);
    if (!fs::is_regular_file(root / test.file)) {
      problems.push_back(test.origin + ": there is no file " + test.file);
    } else if (!defines_test(root / test.file, test.test)) {
      problems.push_back(test.origin + ": " + test.file + " has no test " + test.test);
    }
  }
}

void check_exemptions(const Registry& registry, const fs::path& root, Problems& problems) {
  constexpr std::string_view kHeading = "### ";
  std::set<std::string> allowed{"", "editors", "rust-only", "hardware"};
  for (const std::string& line : read_lines(root / "docs" / "rulings.md")) {
    if (line.starts_with(kHeading)) {
      allowed.insert("ruling:" + line.substr(kHeading.size()));
    }
  }
  for (const RegisteredClause& clause : registry.clauses()) {
    if (!allowed.contains(clause.exemption)) {
      problems.push_back(clause.origin + ": exemption '" + clause.exemption + "' " +
                         (clause.exemption.starts_with("ruling:")
                              ? "names no ruling in docs/rulings.md"
                              : "is not editors, rust-only, hardware or ruling:NAME"));
    }
  }
}

/// The C++ files of the tree, leaving out hidden directories, build trees and Python environments.
std::set<fs::path> cpp_sources(const fs::path& root) {
  const std::set<fs::path> extensions{".cpp", ".hpp", ".h", ".cu", ".def"};
  std::set<fs::path> files;
  for (fs::recursive_directory_iterator it(root), end; it != end; ++it) {
    const fs::path& path = it->path();
    if (!it->is_directory()) {
      if (extensions.contains(path.extension())) {
        files.insert(path);
      }
    } else if (path.filename().string().starts_with('.') || fs::exists(path / "CMakeCache.txt") ||
               fs::exists(path / "pyvenv.cfg")) {
      it.disable_recursion_pending();
    }
  }
  return files;
}

/// The ids of the line's clause literals.
std::vector<std::string> cited_ids(const std::string& line) {
  std::vector<std::string> ids;
  for (const std::size_t suffix : find_word(line, "_clause")) {
    if (suffix < 3 || line[suffix - 1] != '"') {
      continue;
    }
    // An empty literal declares the operator, and an escaped quote is inside another string.
    const std::size_t open = line.find_last_of("\"\\", suffix - 2);
    if (open < suffix - 2 && line[open] == '"') {
      ids.push_back(line.substr(open + 1, suffix - open - 2));
    }
  }
  return ids;
}

void check_sources(const Registry& registry, const fs::path& root, Problems& problems) {
  for (const fs::path& file : cpp_sources(root)) {
    const std::vector<std::string> lines = read_lines(file);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      for (const std::string& id : cited_ids(lines[i])) {
        check_name(registry, file_line(file.lexically_relative(root), i + 1), id, problems);
      }
    }
  }
}

}  // namespace

Problems check_tree(const Registry& registry, const std::vector<CoverageCase>& cases,
                    const std::string& markdown, const fs::path& root) {
  if (!fs::is_directory(root)) {
    throw std::runtime_error(root.string() + " is not a directory");
  }
  Problems problems;
  for (const CoverageCase& vector : cases) {
    for (const std::vector<std::string>* ids : {&vector.clauses, &vector.grades}) {
      for (const std::string& id : *ids) check_name(registry, "case " + vector.id, id, problems);
    }
  }
  check_tests(registry, root, problems);
  check_exemptions(registry, root, problems);
  check_sources(registry, root, problems);
  const fs::path committed = root / "SPEC_COVERAGE.md";
  if (!fs::exists(committed) || read_text(committed) != markdown) {
    problems.push_back(
        "SPEC_COVERAGE.md is missing or stale; run: hurray-conformance coverage "
        "--markdown " +
        committed.string());
  }
  return problems;
}

}  // namespace hurray::conformance::coverage
