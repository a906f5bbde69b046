// --diff: pairs the tensors and the metadata of two inputs, and prints how they differ.
#include <algorithm>
#include <map>
#include <set>

#include "commands.hpp"
#include "compare.hpp"
#include "describe.hpp"
#include "json.hpp"
#include "metadata.hpp"

namespace hurray::inspect {
namespace {

constexpr std::size_t kMostFieldsShown = 12;

struct Side {
  const Input& input;
  std::unique_ptr<Contents> contents = {};

  // An error of this side says which side it is.
  template <typename T>
  Result<T> own(Result<T> result) const {
    if (result) return result;
    return explained(input, result.error()).error().within(input.label);
  }
};

// Prints each differing tensor or key as it is found.
class Report {
 public:
  Report(const Input& a, const Input& b, bool as_json) : a_(a), b_(b) {
    if (!as_json) return;
    print(R"({"differences": )");
    list_.emplace(json::Array::Style::ItemPerLine);
  }

  // `kind` is "tensor" or "key".
  void add(std::string_view kind, const std::string& name, const Comparison& comparison) {
    if (list_) {
      print_json(kind, name, comparison);
    } else {
      if (same_) print(cat("A: ", a_.label, "\nB: ", b_.label, "\n"));
      print_text(kind, name, comparison);
    }
    same_ = false;
  }

  void add_unpaired(std::string_view kind, const std::string& name, bool in_a) {
    const auto presence = [](bool present) {
      return present ? std::optional<std::string>("present") : std::nullopt;
    };
    add(kind, name, {{{std::string(kind), presence(in_a), presence(!in_a)}}});
  }

  Exit finish(const Status& status) const {
    if (list_) {
      list_->close();
      const char* same = !same_ ? "false" : status ? "true" : "null";
      print(cat(R"(, "same": )", same, R"(, "error": )", json::error(status), "}\n"));
    } else if (status && same_) {
      print("no differences in tensors or metadata\n");
    }
    if (!status) print_error(status.error().to_string());
    return !status ? Exit::Trouble : same_ ? Exit::Yes : Exit::No;
  }

 private:
  void print_json(std::string_view kind, const std::string& name, const Comparison& comparison) {
    const auto side = [](const std::optional<std::string>& text) {
      return text ? json::string(*text) : "null";
    };
    std::string fields;
    for (const Difference& difference : comparison.differences) {
      fields +=
          cat(fields.empty() ? "" : ", ", json::object({{"field", json::string(difference.field)},
                                                        {"a", side(difference.a)},
                                                        {"b", side(difference.b)}}));
    }
    const std::optional<bool> equal = comparison.values_equal;
    list_->add(json::object({{kind, json::string(name)},
                             {"fields", cat("[", fields, "]")},
                             {"values_equal", !equal   ? "null"
                                              : *equal ? "true"
                                                       : "false"},
                             {"summary", json::string(comparison.summary)}}));
  }

  static void print_text(std::string_view kind, const std::string& name,
                         const Comparison& comparison) {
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
  }

  const Input& a_;
  const Input& b_;
  std::optional<json::Array> list_;
  bool same_ = true;
};

Status diff_items(const Item& a, const Item& b, bool by_name, Report& report) {
  if (by_name && a.name != b.name) {
    report.add("tensor", a.name, {{{"name", in_quotes(a.name), in_quotes(b.name)}}});
  }
  if (a.has_data != b.has_data || !is_identical(a.tensor, b.tensor)) {
    const Result<Comparison> comparison = compare(a, b);
    if (!comparison) return comparison.error().within(cat("tensor ", in_quotes(a.name)));
    if (!comparison->differences.empty() || !comparison->summary.empty()) {
      report.add("tensor", a.name, *comparison);
    }
  }
  // Where the counts differ, the heads' fields have said so.
  for (std::size_t i = 0; i < std::min(a.members.size(), b.members.size()); ++i) {
    HURRAY_TRY(diff_items(a.members[i], b.members[i], by_name, report));
  }
  return {};
}

Status diff_by_position(const Side& a, const Side& b, Report& report) {
  while (true) {
    HURRAY_ASSIGN(const std::optional<Item> first, a.own(a.contents->next()));
    HURRAY_ASSIGN(const std::optional<Item> second, b.own(b.contents->next()));
    if (first && second) {
      HURRAY_TRY(diff_items(*first, *second, false, report));
    } else if (first) {
      report.add_unpaired("tensor", first->name, true);
    } else if (second) {
      report.add_unpaired("tensor", second->name, false);
    } else {
      return {};
    }
  }
}

Status diff_by_name(const Side& a, const Side& b, Report& report) {
  std::set<std::string> paired;
  while (true) {
    HURRAY_ASSIGN(const std::optional<Item> first, a.own(a.contents->next()));
    if (!first) break;
    const Result<Item> second = b.own(b.contents->find(first->name));
    if (!second && second.error().kind() == ErrorKind::NotFound) {
      report.add_unpaired("tensor", first->name, true);
      continue;
    }
    HURRAY_TRY(second);
    HURRAY_TRY(diff_items(*first, *second, true, report));
    paired.insert(first->name);
  }
  while (true) {
    HURRAY_ASSIGN(const std::optional<Item> second, b.own(b.contents->next()));
    if (!second) return {};
    if (!paired.contains(second->name)) report.add_unpaired("tensor", second->name, false);
  }
}

Status diff_metadata(const Side& a, const Side& b, Report& report) {
  HURRAY_ASSIGN(const KvList first, a.own(a.contents->metadata()));
  HURRAY_ASSIGN(const KvList second, b.own(b.contents->metadata()));
  std::map<std::string_view, const KvEntry*> unpaired;
  for (const KvEntry& entry : second) unpaired.emplace(entry.key, &entry);
  const auto text = [](const KvValue& value) {
    return cat(type_text(value), " ", value_text(value));
  };
  for (const KvEntry& entry : first) {
    const auto twin = unpaired.extract(entry.key);
    if (!twin) {
      report.add_unpaired("key", entry.key, true);
    } else if (entry_json(entry) != entry_json(*twin.mapped())) {  // So that NaN equals NaN.
      report.add("key", entry.key, {{{"value", text(entry.value), text(twin.mapped()->value)}}});
    }
  }
  for (const auto& [key, entry] : unpaired) report.add_unpaired("key", entry->key, false);
  return {};
}

// A descriptor that does not decode is best explained beside one that does, as far as it was read.
void diff_unreadable_descriptors(const Input& a, const Input& b, Report& report) {
  if (a.kind == Kind::File || b.kind == Kind::File) return;
  const Annotation first = annotate(a.bytes(), Kind::Descriptor);
  const Annotation second = annotate(b.bytes(), Kind::Descriptor);
  if (!first.error && !second.error) return;
  std::vector<Difference> differences = compare_rows(first.rows, second.rows);
  std::erase_if(differences, [](const Difference& one) { return !one.a || !one.b; });
  if (!differences.empty()) report.add("tensor", "0", {differences});
}

Status diff_inputs(Side a, Side b, Report& report) {
  diff_unreadable_descriptors(a.input, b.input, report);
  for (Side* side : {&a, &b}) {
    HURRAY_ASSIGN(side->contents, side->own(Contents::open(side->input, Mode::Permissive)));
  }
  const bool named = a.input.kind == Kind::File && b.input.kind == Kind::File;
  HURRAY_TRY(named ? diff_by_name(a, b, report) : diff_by_position(a, b, report));
  return diff_metadata(a, b, report);
}

}  // namespace

Exit show_diff(const Input& a, const Input& b, const Options& options) {
  Report report(a, b, options.json);
  return report.finish(diff_inputs({a}, {b}, report));
}

}  // namespace hurray::inspect
