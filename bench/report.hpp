// The rows of bench.json.
#pragma once

#include <string>
#include <vector>

namespace hurray::bench {

struct Row {
  std::string name;  ///< "row" or "row/variant"
  double ours = 0;
  double baseline = 0;
  std::string baseline_name;
  std::string unit;
  double ratio = 0;  ///< Above 1 when we are ahead.
  double target = 0;
};

/// Writes each row's worst variant, with the others under `variants`.
void write_report(const std::string& path, const std::vector<Row>& rows);

}  // namespace hurray::bench
