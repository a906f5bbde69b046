// A file's metadata, to and from its C structs.
#include <type_traits>

#include "ext_io.hpp"

namespace hurray::capi {
namespace {

template <typename T>
constexpr bool kIsString = std::is_same_v<T, std::string> || std::is_same_v<T, Bytes>;

// The C type that stands for a value of type T.
template <typename T>
using CValue = std::conditional_t<kIsString<T>, HurrayExtString,
                                  std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>;

template <typename T>
Result<T> to_string_value(const HurrayExtString& given) {
  HURRAY_ASSIGN(const auto text, array_of(given.data, given.size, "a KV string's data"));
  return T(text.begin(), text.end());
}

template <typename T>
Result<KvValue> to_value(const HurrayExtKv& entry) {
  HURRAY_ASSIGN(const auto given,
                array_of(static_cast<const CValue<T>*>(entry.values), entry.count, "values"));
  std::vector<T> values;
  for (const CValue<T>& value : given) {
    if constexpr (kIsString<T>) {
      HURRAY_ASSIGN(T text, to_string_value<T>(value));
      values.push_back(std::move(text));
    } else {
      values.push_back(static_cast<T>(value));
    }
  }
  if (entry.is_array != 0) return KvValue(KvArray(std::move(values)));
  HURRAY_EXPECT(values.size() == 1, InvalidArgument, "count", "1 for what is no array",
                entry.count);
  return KvValue(T(std::move(values.front())));
}

Result<KvValue> to_any_value(const HurrayExtKv& entry) {
  switch (entry.type) {
    case HURRAY_EXT_KV_STRING: return to_value<std::string>(entry);
    case HURRAY_EXT_KV_INT64: return to_value<std::int64_t>(entry);
    case HURRAY_EXT_KV_UINT64: return to_value<std::uint64_t>(entry);
    case HURRAY_EXT_KV_FLOAT64: return to_value<double>(entry);
    case HURRAY_EXT_KV_BOOL: return to_value<bool>(entry);
    case HURRAY_EXT_KV_BYTES: return to_value<Bytes>(entry);
    default:
      return Error(ErrorKind::InvalidArgument, {}, "type", "a HURRAY_EXT_KV_ constant",
                   hex(entry.type));
  }
}

}  // namespace

Result<KvList> to_kv(const HurrayExtKv* entries, std::size_t count) {
  HURRAY_ASSIGN(const auto given, array_of(entries, count, "kv"));
  KvList list;
  for (const HurrayExtKv& entry : given) {
    HURRAY_ASSIGN(std::string key, to_string_value<std::string>(entry.key));
    Result<KvValue> value = to_any_value(entry);
    if (!value) return value.error().within(indexed("kv", list.size()));
    list.push_back({std::move(key), std::move(*value)});
  }
  return list;
}

template <typename Range>
HurrayExtString LentKv::keep_string(const Range& bytes) {
  const std::string& kept = strings_.emplace_back(bytes.begin(), bytes.end());
  return {kept.c_str(), kept.size()};
}

template <typename T>
void LentKv::keep_values(HurrayExtKv& entry, const std::vector<T>& values) {
  const auto array = std::make_shared<std::vector<CValue<T>>>();
  for (const T& value : values) {
    if constexpr (kIsString<T>) {
      array->push_back(keep_string(value));
    } else {
      array->push_back(static_cast<CValue<T>>(value));
    }
  }
  arrays_.push_back(array);
  entry.count = array->size();
  entry.values = array->data();
}

LentKv::LentKv(const KvList& kv) {
  for (const KvEntry& source : kv) {
    HurrayExtKv& entry = entries_.emplace_back();
    entry.key = keep_string(source.key);
    entry.type = tag_byte(value_tag(source.value));
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::is_same_v<T, KvArray>) {
            entry.type = tag_byte(element_tag(value));
            entry.is_array = 1;
            std::visit([&](const auto& values) { keep_values(entry, values); }, value);
          } else {
            keep_values(entry, std::vector<T>(1, value));
          }
        },
        source.value);
  }
}

}  // namespace hurray::capi
