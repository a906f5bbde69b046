#include "text/metadata.hpp"

#include <algorithm>

#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

constexpr std::size_t kShownText = 200;
constexpr std::size_t kShownItems = 16;

std::string more(std::size_t size, std::size_t shown, std::string_view noun) {
  return size > shown ? cat(" ... (", counted(size, noun), ")") : "";
}

struct AsText {
  std::string operator()(const std::string& text) const {
    const std::string_view start = first_characters(text, kShownText);
    return in_quotes(start) + more(text.size(), start.size(), "byte");
  }
  std::string operator()(const Bytes& bytes) const {
    const ByteSpan shown = ByteSpan(bytes).first(std::min(bytes.size(), kShownItems));
    return cat("<", hex_bytes(shown), ">", more(bytes.size(), kShownItems, "byte"));
  }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) const { return cat(value); }
  std::string operator()(std::uint64_t value) const { return cat(value); }
  std::string operator()(double value) const { return to_string(value); }
  std::string operator()(const KvArray& array) const {
    return std::visit(
        [this](const auto& items) {
          std::string list;
          for (std::size_t i = 0; i < std::min(items.size(), kShownItems); ++i) {
            list += cat(i > 0 ? ", " : "", (*this)(items[i]));
          }
          return cat("[", list, items.size() > kShownItems ? ", ...]" : "]");
        },
        array);
  }
};

struct AsJson {
  std::string operator()(const std::string& text) const { return json::string(text); }
  std::string operator()(const Bytes& bytes) const { return json::bytes(bytes); }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) const { return json::number(value); }
  std::string operator()(std::uint64_t value) const { return json::number(value); }
  std::string operator()(double value) const { return json::number(value); }
  std::string operator()(const KvArray& array) const {
    return std::visit(
        [this](const auto& items) {
          std::string list;
          for (std::size_t i = 0; i < items.size(); ++i) {
            list += cat(i > 0 ? ", " : "", (*this)(items[i]));
          }
          return cat("[", list, "]");
        },
        array);
  }
};

}  // namespace

std::string type_text(const KvValue& value) {
  const auto* array = std::get_if<KvArray>(&value);
  if (array == nullptr) return name(value_tag(value));
  return indexed(name(element_tag(*array)),
                 std::visit([](const auto& items) { return items.size(); }, *array));
}

std::string value_text(const KvValue& value) { return std::visit(AsText{}, value); }

std::string entry_json(const KvEntry& entry) {
  const std::string key = json::string(entry.key);
  const std::string type = json::string(name(value_tag(entry.value)));
  const std::string value = std::visit(AsJson{}, entry.value);
  const auto* array = std::get_if<KvArray>(&entry.value);
  if (array == nullptr) return json::object({{"key", key}, {"type", type}, {"value", value}});
  return json::object({{"key", key},
                       {"type", type},
                       {"element_type", json::string(name(element_tag(*array)))},
                       {"value", value}});
}

}  // namespace hurray::inspect
