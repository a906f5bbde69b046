// Running the real runner on a testee that has one deliberate fault.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "shell.hpp"
#include "support/support.hpp"

namespace hurray::test {

/// The report on each case, by its id.
using Reports = std::map<std::string, nlohmann::json>;

/// Runs `run ARGUMENTS` after the shell's assignments `environment`. It uses only one `part` of
/// the vectors unless that is empty: loading them all takes far longer than a check.
inline Reports run_part(const std::string& part, const std::string& environment,
                        std::string arguments) {
  const ScratchDirectory scratch;
  if (!part.empty()) {
    auto manifest = nlohmann::json::parse(std::ifstream(source_path("vectors/data/manifest.json")));
    manifest["parts"] = nlohmann::json::array({part});
    manifest.erase("ranges");
    std::ofstream(scratch / "manifest.json") << manifest;
    write_bytes(scratch / part, read_bytes(source_path("vectors/data/" + part)));
    const std::string files = std::filesystem::path(part).stem();
    std::error_code has_none;
    std::filesystem::copy(source_path("vectors/data/" + files), scratch / files,
                          std::filesystem::copy_options::recursive, has_none);
    arguments += " --vectors '" + std::string(scratch.path()) + "'";
  }
  const std::string report = scratch / "report.json";
  output_of(environment + " '" HURRAY_RUNNER "' run --json '" + report + "' " + arguments +
            " 2>&1");
  const auto json = nlohmann::json::parse(std::ifstream(report));
  Reports reports;
  for (const auto& entry : json.at("cases")) reports[entry.at("id")] = entry;
  return reports;
}

}  // namespace hurray::test
