#include "report.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace hurray::bench {
namespace {

nlohmann::ordered_json as_json(const Row& row) {
  return {{"name", row.name},         {"ours", row.ours},
          {"baseline", row.baseline}, {"baseline_name", row.baseline_name},
          {"unit", row.unit},         {"ratio", row.ratio},
          {"target", row.target}};
}

}  // namespace

void write_report(const std::string& path, const std::vector<Row>& rows) {
  std::map<std::string, std::vector<Row>> by_name;
  for (const Row& row : rows) by_name[row.name.substr(0, row.name.find('/'))].push_back(row);

  auto report = nlohmann::ordered_json::array();
  for (const auto& [name, variants] : by_name) {
    auto entry = as_json(*std::ranges::min_element(variants, {}, &Row::ratio));
    entry["name"] = name;
    for (const Row& variant : variants) {
      if (variant.name != name) entry["variants"].push_back(as_json(variant));
    }
    report.push_back(entry);
  }
  std::ofstream file(path);
  file << report.dump(1) << '\n' << std::flush;
  if (!file) throw std::runtime_error("cannot write " + path);
}

}  // namespace hurray::bench
