#include "fuzz/policy.hpp"

#include <algorithm>

namespace hurray::runner::fuzz {
namespace {

bool has_one_answer(const Case& c) {
  // Those of `encode` differ in their padding, and the fuzzer allows them too.
  return (c.alternatives.empty() || c.encodes()) &&
         std::ranges::all_of(c.expect, [](const Value& value) {
           const std::vector<std::string_view> items = split(value.text);
           return value.ulp == 0 && value.within.empty() && std::ranges::count(items, "_") == 0;
         });
}

// "inner.tile_shape[1]" as "tile_shape[]".
std::string outermost_name(std::string_view field) {
  while (field.starts_with("inner.")) field.remove_prefix(field.find('.') + 1);
  return without_indices(field);
}

}  // namespace

Policy::Policy(const Suite& golden) {
  for (const Case& c : golden.cases) {
    if (const std::optional<Input> input = input_of(c)) learn(c, *input);
  }
  const auto inherit = [&](const char* heir, const char* from) {
    const Names& duties = by_operation_[from].duties;
    by_operation_[heir].duties.insert(duties.begin(), duties.end());
  };
  inherit("read_stream", "decode");
  inherit("read_file", "decode");
  inherit("values", "elements");
}

void Policy::learn(const Case& c, const Input& input) {
  Lessons& lessons = by_operation_[c.operation];
  const bool is_settled = c.grade == Grade::Accept && has_one_answer(c);
  // What is left open to a writer, or of a size, says nothing of what a reader must do.
  if (input.is_trusted() && !is_settled) return;
  if (!c.reference_accepts) {
    (c.grade == Grade::Reject ? lessons.duties : open_clauses_).insert(c.clauses[0]);
    return;
  }
  (is_settled ? lessons.traits : open_traits_).merge(traits_of(input));
  if (c.grade != Grade::Accept) return;
  for (const Value& value : c.input) {
    if (c.encodes()) encoded_fields_.insert(outermost_name(value.name));
  }
  for (const Value& value : c.expect) {
    const Value::Form form = value.form == Value::Form::File ? Value::Form::Hex : value.form;
    lessons.samples.try_emplace(without_indices(value.name),
                                Value{.name = {}, .form = form, .format = value.format});
  }
}

bool Policy::must_accept(const std::string& operation, const Traits& traits) const {
  return std::ranges::all_of(traits, [&](std::string_view trait) {
    return by_operation_.at(operation).traits.contains(trait) && !open_traits_.contains(trait);
  });
}

bool Policy::must_reject(const std::string& operation, const std::string& clause) const {
  return by_operation_.at(operation).duties.contains(clause) && !open_clauses_.contains(clause);
}

bool Policy::is_given_to_encode(std::string_view field) const {
  return encoded_fields_.contains(outermost_name(field));
}

const Value* Policy::sample(const std::string& operation, std::string_view name) const {
  const std::map<std::string, Value>& samples = by_operation_.at(operation).samples;
  const auto found = samples.find(without_indices(name));
  return found == samples.end() ? nullptr : &found->second;
}

}  // namespace hurray::runner::fuzz
