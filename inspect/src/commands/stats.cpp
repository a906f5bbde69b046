// --stats: the range, mean, zeros, NaNs and infinities of each tensor.
#include <fmt/format.h>

#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "tensor/summary.hpp"
#include "text/columns.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

std::string figure(const std::optional<Number>& value) {
  if (!value) return "-";
  const auto* real = std::get_if<double>(&*value);
  return real != nullptr ? fmt::format("{:.6g}", *real) : to_string(*value);
}

class StatsPrinter {
 public:
  StatsPrinter(const Options& options, std::vector<Fault>& faults)
      : options_(options), faults_(faults) {
    if (options.json) {
      print(R"({"tensors": )");
      list_.emplace(json::Array::Style::ItemPerLine);
    } else {
      columns_.add({"Name", "Count", "Min", "Max", "Mean", "Zeros", "NaNs", "Infinities"});
    }
  }

  void add(const Item& item) {
    if (is_group(item.tensor.descriptor) && item.has_data) {
      for (const Item& member : item.members) add(member);
      return;
    }
    const Result<Summary> summary = summarize(item, options_);
    if (!summary) {
      faults_.push_back({about_values(item, summary.error()), Severity::Unreadable, item.name});
    } else if (list_) {
      list_->add(json::object({{"name", json::string(item.name)},
                               {"count", json::number(summary->count)},
                               {"min", json::number_or_null(summary->lowest)},
                               {"max", json::number_or_null(summary->highest)},
                               {"mean", json::number_or_null(summary->mean)},
                               {"zeros", json::number(summary->zeros)},
                               {"nans", json::number(summary->nans)},
                               {"infinities", json::number(summary->infinities)}}));
    } else {
      columns_.add({printable(item.name), cat(summary->count), figure(summary->lowest),
                    figure(summary->highest), figure(summary->mean), cat(summary->zeros),
                    cat(summary->nans), cat(summary->infinities)});
    }
  }

  void finish() {
    columns_.flush();
    if (!list_) return;
    list_->close();
    print(cat(", ", errors_json(faults_), "}\n"));
  }

 private:
  const Options& options_;
  std::vector<Fault>& faults_;
  Columns columns_;
  std::optional<json::Array> list_;
};

}  // namespace

Exit show_stats(const Input& input, const Options& options) {
  const Contents contents(input, options);
  Targets targets = find_targets(contents, options);
  StatsPrinter printer(options, targets.faults);
  for_each_target(contents, targets, [&](const Item& item) {
    printer.add(item);
    return Status{};
  });
  printer.finish();
  return report(input, targets.faults);
}

}  // namespace hurray::inspect
