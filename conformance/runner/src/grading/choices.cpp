#include "grading/choices.hpp"

#include <algorithm>
#include <charconv>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/inspect/annotate.hpp"

namespace hurray::runner {
namespace {

constexpr const char* kOversized = "oversized buffer";

// A field that only one optional section has, and that section.
constexpr std::pair<std::string_view, std::string_view> kSections[] = {
    {"parent_shape[]", "shard section"},
    {"stats.computed_mask", "statistics section"},
    {"ext_type.bit_width", "extension type section"},
    {"member_role", "member section"}};

bool is_put_to_a_writer(const Case& c) {
  return c.encodes() || c.writes() || c.operation == "client_put";
}

// The choice that one field of a request stands for; empty if every writer must take it.
std::string choice_in(const std::string& field, std::uint64_t value) {
  for (const auto& [own, section] : kSections) {
    if (field == own) return std::string(section);
  }
  if (field == "layout_tag" && value != tag_byte(LayoutTag::RowMajor)) {
    return name(static_cast<LayoutTag>(value)) + " layout";
  }
  if (field == "type_tag") {
    const ElementTypeInfo* type = find_info(static_cast<ElementType>(value));
    return type != nullptr && type->tier() == 2 ? cat(type->name, " type") : "";
  }
  if (value == 0) return "";
  if (field == "scheme_tag") return name(static_cast<Scheme>(value)) + " quantization";
  if (field == "byte_offset") return "non-zero byte_offset";
  if (field == "buffer[].alignment" && value > kMinAlignment) return "wide alignment";
  if (field == "kv_count") return "KV section";
  if (field == "buffer[].device_tag") return name(static_cast<Device>(value)) + " device";
  if (field == "buffer[].sync_mode") return name(static_cast<SyncMode>(value)) + " sync mode";
  if (field == "buffer[].memory_class") return name(static_cast<MemoryClass>(value)) + " memory";
  return "";
}

// A writer may work out the size itself. The other layouts are choices whatever their sizes.
bool has_oversized_buffer(ByteSpan bytes) {
  const Result<Descriptor> descriptor = decode_descriptor(bytes);
  if (!descriptor || layout_tag(descriptor->layout) != LayoutTag::RowMajor) return false;
  const Result<BufferSizes> sizes = required_sizes(*descriptor);
  return sizes && descriptor->buffers[0].byte_size > (*sizes)[0];
}

void add_once(Strings& list, const std::string& item) {
  if (!item.empty() && std::ranges::count(list, item) == 0) list.push_back(item);
}

// A request's values, where a list that repeats itself is given once.
Values distinct_values(const Values& request) {
  Values all;
  for (Value value : request) {
    value.cycled_to.reset();
    std::ranges::move(value.spread(), std::back_inserter(all));
  }
  return all;
}

}  // namespace

Strings writer_choices(const Case& c) {
  Strings choices;
  if (!is_put_to_a_writer(c) || std::ranges::count(c.clauses, "compliance.test-suite") != 0) {
    return choices;
  }
  if (const Value* expected = find_value(c.expect, "bytes")) {
    if (has_oversized_buffer(expected->bytes())) choices.emplace_back(kOversized);
  }
  for (const Value& value : distinct_values(c.input)) {
    if (!value.name.ends_with(".descriptor")) {
      std::uint64_t number = 0;
      std::from_chars(value.text.data(), value.text.data() + value.text.size(), number);
      add_once(choices, choice_in(own_name(value.name), number));
      continue;
    }
    const Bytes descriptor = value.bytes();
    if (has_oversized_buffer(descriptor)) add_once(choices, kOversized);
    const inspect::Annotation fields = inspect::annotate(descriptor, inspect::Kind::Descriptor);
    for (const inspect::Row& row : fields.rows) {
      const auto* number = std::get_if<std::uint64_t>(&row.value);
      if (number != nullptr) add_once(choices, choice_in(own_name(row.name), *number));
    }
  }
  return choices;
}

Strings written_choices(const std::vector<CaseResult>& results) {
  Strings written;
  Names faulty;
  std::vector<Strings> declined;
  for (const CaseResult& result : results) {
    const Case& c = *result.vector;
    if (!is_put_to_a_writer(c) || c.grade != Grade::Accept || !result.status) continue;
    if (c.writes_segment()) continue;  // A device's tensor is staged, and not written as it is.
    Strings choices = writer_choices(c);
    if (choices.empty()) choices = {"row-major layout"};
    if (result.status == Reply::Status::Unsupported ? result.fault == Fault::None : result.moot) {
      declined.push_back(choices);
    } else if (result.fault != Fault::None) {
      faulty.insert(choices.begin(), choices.end());
    } else {
      for (const std::string& choice : choices) add_once(written, choice);
    }
  }
  std::erase_if(written, [&](const std::string& choice) { return faulty.contains(choice); });

  Names partial;
  const auto is_written = [&](const std::string& choice) {
    return std::ranges::count(written, choice) != 0;
  };
  for (const Strings& choices : declined) {
    if (std::ranges::all_of(choices, is_written)) partial.insert(choices.begin(), choices.end());
  }
  // Layouts come first, and the others by their last word.
  std::ranges::stable_sort(written, {}, [](const std::string& choice) {
    return choice.ends_with(" layout") ? std::string() : choice.substr(choice.rfind(' '));
  });
  for (std::string& choice : written) {
    if (partial.contains(choice)) choice += " (in part)";
  }
  return written;
}

}  // namespace hurray::runner
