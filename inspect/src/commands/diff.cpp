// --diff: pairs the tensors and the metadata of two inputs, and prints how they differ.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "hurray/io/digests.hpp"
#include "tensor/compare.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"
#include "text/metadata.hpp"

namespace hurray::inspect {
namespace {

constexpr std::size_t kMostFieldsShown = 12;

// Prints each differing tensor or key as it is found.
class Report {
 public:
  Report(const Input& a, const Input& b, const Options& options) : a_(a), b_(b), options_(options) {
    if (!options.json) return;
    print(R"({"differences": )");
    list_.emplace(json::Array::Style::ItemPerLine);
  }

  // `kind` is "tensor" or "key".
  void add(std::string_view kind, const std::string& name, const Comparison& comparison) {
    if (list_) {
      print_json(kind, name, comparison);
    } else {
      if (identical_) print(cat("A: ", a_.label, "\nB: ", b_.label, "\n"));
      print_text(kind, name, comparison);
    }
    identical_ = false;
    if (!is_tolerated(comparison).value_or(false)) same_ = false;
  }

  void add_unpaired(std::string_view kind, const std::string& name, bool in_a) {
    const auto presence = [](bool present) {
      return present ? std::optional<std::string>("present") : std::nullopt;
    };
    add(kind, name, {{{std::string(kind), presence(in_a), presence(!in_a)}}});
  }

  void add_fault(Fault fault) { faults_.push_back(std::move(fault)); }

  Exit finish() const {
    if (list_) {
      list_->close();
      const auto same = same_ && !faults_.empty() ? std::nullopt : std::optional(same_);
      print(cat(R"(, "same": )", json::boolean(same), ", ", errors_json(faults_), "}\n"));
    } else if (faults_.empty() && same_) {
      print(identical_ ? "no differences in tensors or metadata\n"
                       : "all values are within the tolerance\n");
    }
    for (const Fault& fault : faults_) print_error(fault.error.to_string());
    return !faults_.empty() ? Exit::Trouble : same_ ? Exit::Yes : Exit::No;
  }

 private:
  // With a tolerance, only the values count, and not how they are stored.
  std::optional<bool> is_tolerated(const Comparison& comparison) const {
    if (!options_.tolerance || !comparison.deviation) return std::nullopt;
    return comparison.deviation->beyond_tolerance == 0;
  }

  void print_json(std::string_view kind, const std::string& name, const Comparison& comparison) {
    std::vector<std::string> fields;
    for (const Difference& difference : comparison.differences) {
      fields.push_back(json::object({{"field", json::string(difference.field)},
                                     {"a", json::string_or_null(difference.a)},
                                     {"b", json::string_or_null(difference.b)}}));
    }
    const std::optional<Deviation>& deviation = comparison.deviation;
    list_->add(json::object(
        {{kind, json::string(name)},
         {"fields", json::list(fields)},
         {"values_equal", json::boolean(comparison.values_equal)},
         {"summary", json::string(comparison.summary)},
         {"max_error", deviation ? json::number(deviation->largest) : "null"},
         {"rms_error", deviation ? json::number(deviation->rms) : "null"},
         {"relative_rms_error", deviation ? json::number_or_null(deviation->relative_rms) : "null"},
         {"within_tolerance", json::boolean(is_tolerated(comparison))}}));
  }

  void print_deviation(const Deviation& deviation) const {
    print(fmt::format("  largest error {:.6g} at {}, root-mean-square error {:.6g}",
                      deviation.largest, cat(deviation.largest_at), deviation.rms));
    if (deviation.relative_rms)
      print(fmt::format(" ({:.3g}% of A's)", *deviation.relative_rms * 100));
    print("\n");
    if (!options_.tolerance) return;
    print(deviation.beyond_tolerance == 0
              ? "  within the tolerance\n"
              : cat("  beyond the tolerance at ", counted(deviation.beyond_tolerance, "element"),
                    "\n"));
  }

  void print_text(std::string_view kind, const std::string& name,
                  const Comparison& comparison) const {
    print(cat(kind, " ", in_quotes(name), "\n"));
    const std::vector<Difference>& all = comparison.differences;
    for (std::size_t i = 0; i < all.size(); ++i) {
      // The last is always shown, since it is the first differing value if there is one.
      if (i < kMostFieldsShown || i + 1 == all.size()) {
        print(cat("  ", all[i].field, ": ", all[i].a.value_or("absent"), " in A, ",
                  all[i].b.value_or("absent"), " in B\n"));
      } else if (i == kMostFieldsShown) {
        print(cat("  ... and ", counted(all.size() - 1 - i, "more field"), "\n"));
      }
    }
    if (!comparison.summary.empty()) print(cat("  ", comparison.summary, "\n"));
    if (comparison.values_equal == false) print_deviation(*comparison.deviation);
  }

  const Input& a_;
  const Input& b_;
  const Options& options_;
  std::optional<json::Array> list_;
  std::vector<Fault> faults_;
  bool identical_ = true;
  bool same_ = true;  // Within the tolerance.
};

class Pairing {
 public:
  Pairing(const Input& a, const Input& b, const Options& options, Report& report)
      : a_(a, options), b_(b, options), options_(options), report_(report) {}

  void run() {
    for (const Contents* side : {&a_, &b_}) {
      for (Fault& fault : side->faults(Severity::Unreadable)) {
        // That one side has no match shows as its missing tensors.
        if (fault.error.kind() == ErrorKind::NotFound && (has_any(a_) || has_any(b_))) continue;
        fault.error = fault.error.within(side->input().label);
        report_.add_fault(std::move(fault));
      }
    }
    pair_tensors();
    if (!a_.is_narrowed() && a_.survey().kv_is_whole && b_.survey().kv_is_whole) pair_metadata();
  }

 private:
  static bool has_any(const Contents& side) { return !side.items().empty(); }

  bool by_name() const { return a_.input().kind == Kind::File && b_.input().kind == Kind::File; }

  // The selected tensors that are no member of a selected one, each under what it is paired by.
  std::vector<std::pair<std::string, std::size_t>> keyed(const Contents& side) const {
    std::vector<std::pair<std::string, std::size_t>> tops;
    for (std::size_t i = 0; i < side.entries().size();) {
      const Entry& entry = side.entries()[i];
      if (side.is_selected(i)) tops.emplace_back(by_name() ? entry.name : cat(tops.size()), i);
      i += side.is_selected(i) ? entry.parts : 1;
    }
    return tops;
  }

  void pair_tensors() {
    const auto second = keyed(b_);
    std::map<std::string, std::size_t> unpaired(second.begin(), second.end());
    for (const auto& [key, position] : keyed(a_)) {
      const auto twin = unpaired.extract(key);
      if (!twin) {
        add_unpaired(a_.entries()[position], true);
        continue;
      }
      // What cannot be read is among the faults.
      const Result<Item> a = a_.item(position);
      const Result<Item> b = b_.item(twin.mapped());
      if (a && b) compare_items(*a, *b);
    }
    for (const auto& [key, position] : second) {
      if (unpaired.contains(key)) add_unpaired(b_.entries()[position], false);
    }
  }

  // A tensor is not known to be absent from an input whose tensors were not all found.
  void add_unpaired(const Entry& entry, bool in_a) {
    const Contents& other = in_a ? b_ : a_;
    if (other.survey().may_lack_tensors) return;
    if (other.entries().empty() && !other.survey().faults.empty()) return;
    report_.add_unpaired("tensor", entry.name, in_a);
  }

  void compare_items(const Item& a, const Item& b) {
    if (by_name() && a.name != b.name) {
      report_.add("tensor", a.name, {{{"name", in_quotes(a.name), in_quotes(b.name)}}});
    }
    if (a.has_data != b.has_data || !is_identical(a.tensor, b.tensor)) {
      const Result<Comparison> comparison = compare(a, b, options_);
      if (!comparison) {
        report_.add_fault({comparison.error().within(cat("tensor ", in_quotes(a.name)))});
      } else if (!comparison->differences.empty() || !comparison->summary.empty()) {
        report_.add("tensor", a.name, *comparison);
      }
    }
    // Where the counts differ, the heads' fields have said so.
    for (std::size_t i = 0; i < std::min(a.members.size(), b.members.size()); ++i) {
      compare_items(a.members[i], b.members[i]);
    }
  }

  // Digests follow from the tensors, which have been compared themselves.
  void pair_metadata() {
    std::map<std::string_view, const KvEntry*> unpaired;
    for (const KvEntry& entry : b_.survey().kv) unpaired.emplace(entry.key, &entry);
    unpaired.erase(kDigestsKey);
    const auto text = [](const KvValue& value) {
      return cat(type_text(value), " ", value_text(value));
    };
    for (const KvEntry& entry : a_.survey().kv) {
      if (entry.key == kDigestsKey) continue;
      const auto twin = unpaired.extract(entry.key);
      if (!twin) {
        report_.add_unpaired("key", entry.key, true);
      } else if (entry_json(entry) != entry_json(*twin.mapped())) {  // So that NaN equals NaN.
        report_.add("key", entry.key, {{{"value", text(entry.value), text(twin.mapped()->value)}}});
      }
    }
    for (const auto& [key, entry] : unpaired) report_.add_unpaired("key", entry->key, false);
  }

  Contents a_;
  Contents b_;
  const Options& options_;
  Report& report_;
};

// A descriptor that does not decode is best explained beside one that does, as far as it was read.
void diff_unreadable_descriptors(const Input& a, const Input& b, Report& report) {
  const auto starts_with_one = [](const Input& input) {
    return input.kind == Kind::Descriptor || input.kind == Kind::Stream;
  };
  if (!starts_with_one(a) || !starts_with_one(b)) return;
  const Annotation first = annotate(a.bytes(), Kind::Descriptor);
  const Annotation second = annotate(b.bytes(), Kind::Descriptor);
  if (!first.error && !second.error) return;
  std::vector<Difference> differences = compare_rows(first.rows, second.rows);
  std::erase_if(differences, [](const Difference& one) { return !one.a || !one.b; });
  if (!differences.empty()) report.add("tensor", "0", {differences});
}

}  // namespace

Exit show_diff(const Input& a, const Input& b, const Options& options) {
  Report report(a, b, options);
  diff_unreadable_descriptors(a, b, report);
  Pairing(a, b, options, report).run();
  return report.finish();
}

}  // namespace hurray::inspect
