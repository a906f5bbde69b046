#include "hurray/io/kv.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <type_traits>
#include <utility>

#include "core/length.hpp"
#include "file/records.hpp"
#include "stream/common.hpp"

namespace hurray {

std::string name(KvTag tag) {
  constexpr std::array kNames = {"invalid", "string", "int64", "uint64",
                                 "float64", "bool",   "bytes", "array"};
  const auto byte = static_cast<std::uint8_t>(tag);
  if (byte < kNames.size()) return kNames[byte];
  if (byte < 0xF0) return "reserved";
  return byte < 0xFF ? "private" : "invalid";
}

const KvValue* find_value(const KvList& kv, std::string_view key) {
  const auto found = std::ranges::find(kv, key, &KvEntry::key);
  return found != kv.end() ? &found->value : nullptr;
}

namespace io {
namespace {

constexpr WireReader::Overrun kPastKv{ErrorKind::InvalidFile, "kv.truncated"_clause};

// The rules for keys, on the way in and on the way out.
class Keys {
 public:
  Status add(std::string_view key) {
    HURRAY_REQUIRE(!key.empty(), "kv.key-empty"_clause, InvalidFile, "a key", "at least one byte",
                   "empty");
    HURRAY_REQUIRE(key.size() <= UINT16_MAX, "kv.encoding"_clause, InvalidFile, "a key's length",
                   "at most 65535", key.size());
    HURRAY_REQUIRE(is_utf8(key), "kv.key-utf8"_clause, InvalidFile, "a key", "UTF-8",
                   in_quotes(key));
    HURRAY_REQUIRE(seen_.insert(key).second, "kv.key-unique"_clause, InvalidFile,
                   cat("the key ", in_quotes(key)), "each key once", "repeated");
    return {};
  }

 private:
  std::set<std::string_view> seen_;
};

Status check_string(std::string_view text) {
  HURRAY_REQUIRE(is_utf8(text), "kv.string-utf8"_clause, InvalidFile, "a string value", "UTF-8",
                 in_quotes(text.substr(0, 64)));
  return {};
}

std::string show_bool(std::uint64_t value) {
  return value > 1 ? cat(value) : value == 1 ? "true" : "false";
}

template <typename T>
Result<T> parse_payload(WireReader& in, const Label& label, const Label& length_label) {
  T value{};
  if constexpr (std::is_same_v<T, bool>) {
    value = in.read_bool(label, "kv.bool"_clause, ErrorKind::InvalidFile, show_bool);
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = in.read<T>(label);
  } else {
    constexpr bool kIsText = std::is_same_v<T, std::string>;
    const auto length = in.read<std::uint32_t>(length_label);
    const std::uint64_t start = in.offset();
    const ByteSpan bytes = in.read_bytes(label, length, kIsText ? show_quoted : nullptr);
    if (const Status status = kIsText ? check_string(text_of(bytes)) : Status{}; !status) {
      return status.error().at(start);
    }
    value.assign(bytes.begin(), bytes.end());
  }
  HURRAY_TRY(in.status());
  return value;
}

// Calls `parse` with a value of the type that a tag from 0x01 to 0x06 stands for.
template <typename Parse>
Result<KvValue> with_type(KvTag tag, const Parse& parse) {
  switch (tag) {
    case KvTag::String: return parse(std::string{});
    case KvTag::Int64: return parse(std::int64_t{});
    case KvTag::UInt64: return parse(std::uint64_t{});
    case KvTag::Float64: return parse(double{});
    case KvTag::Bool: return parse(bool{});
    default: return parse(Bytes{});
  }
}

Result<KvValue> parse_array(WireReader& in, std::uint32_t i) {
  const auto tag = in.read<KvTag>({"kv", i, "element_tag"}, show_tag<KvTag>);
  HURRAY_TRY(in.status());
  HURRAY_REQUIRE_AT(in.offset() - 1, tag >= KvTag::String && tag < KvTag::Array,
                    "kv.array-type"_clause, InvalidFile, indexed("kv", i, "element_tag"),
                    "0x01 to 0x06", hex(static_cast<std::uint8_t>(tag)));
  const auto count = in.read<std::uint32_t>({"kv", i, "count"});
  HURRAY_TRY(in.status());
  const std::string name = indexed("kv", i, "value");
  return with_type(tag, [&]<typename T>(const T& /*type*/) -> Result<KvValue> {
    std::vector<T> values;
    for (std::uint32_t j = 0; j < count; ++j) {
      HURRAY_ASSIGN(T value, parse_payload<T>(in, {name.c_str(), j}, {name.c_str(), j, "length"}));
      values.push_back(std::move(value));
    }
    return KvValue(KvArray(std::move(values)));
  });
}

Result<KvValue> parse_value(WireReader& in, std::uint32_t i) {
  const std::uint64_t at = in.offset();
  const auto tag = in.read<KvTag>({"kv", i, "tag"}, show_tag<KvTag>);
  HURRAY_TRY(in.status());
  if (tag == KvTag::Array) return parse_array(in, i);

  const auto byte = static_cast<std::uint8_t>(tag);
  const Clause clause = byte == 0x00 || byte == 0xFF ? "kv.invalid-tag"_clause
                        : byte >= 0xF0               ? "kv.private-tag"_clause
                                                     : "kv.reserved-tag"_clause;
  HURRAY_REQUIRE_AT(at, tag >= KvTag::String && tag < KvTag::Array, clause, InvalidFile,
                    indexed("kv", i, "tag"), "0x01 to 0x07", show_tag<KvTag>(byte));
  return with_type(tag, [&]<typename T>(const T& /*type*/) -> Result<KvValue> {
    HURRAY_ASSIGN(T value, parse_payload<T>(in, {"kv", i, "value"}, {"kv", i, "value_length"}));
    return KvValue(std::in_place_type<T>, std::move(value));
  });
}

// A length that passes 32 bits makes the whole section too long, which encode_kv() refuses.
template <typename T>
void write_payload(WireWriter& out, const T& value) {
  if constexpr (std::is_same_v<T, KvArray>) {
    out.write(element_tag(value));
    std::visit(
        [&]<typename E>(const std::vector<E>& elements) {
          out.write(static_cast<std::uint32_t>(elements.size()));
          for (const auto& element : elements) write_payload<E>(out, element);
        },
        value);
  } else if constexpr (std::is_same_v<T, bool>) {
    out.write(static_cast<std::uint8_t>(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    out.write(value);
  } else {
    out.write(static_cast<std::uint32_t>(value.size()));
    out.write_bytes({reinterpret_cast<const std::uint8_t*>(value.data()), value.size()});
  }
}

Status check_strings(const KvValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return check_string(*text);
  if (const auto* texts = std::get_if<std::vector<std::string>>(std::get_if<KvArray>(&value))) {
    for (const std::string& text : *texts) HURRAY_TRY(check_string(text));
  }
  return {};
}

}  // namespace

Result<Bytes> encode_kv(const KvList& kv) {
  if (kv.empty()) return Bytes{};
  Keys keys;
  for (const KvEntry& entry : kv) {
    HURRAY_TRY(keys.add(entry.key));
    if (const Status status = check_strings(entry.value); !status) {
      return status.error().within(cat("key ", in_quotes(entry.key)));
    }
  }
  const auto write = [&](WireWriter& out) {
    out.write(static_cast<std::uint32_t>(kv.size()));
    for (const KvEntry& entry : kv) {
      out.write(static_cast<std::uint16_t>(entry.key.size()));
      out.write_bytes(bytes_of(entry.key));
      out.write(value_tag(entry.value));
      std::visit([&](const auto& value) { write_payload(out, value); }, entry.value);
    }
  };
  WireWriter counter;
  write(counter);
  HURRAY_TRY(require_length_fits(counter.size(), "kv_length", "kv.encoding"_clause));
  return written_by(write);
}

}  // namespace io

Status parse_file_kv(const FileSection& section, std::uint8_t version_minor, KvList& kv) {
  WireReader in(section.bytes, io::kPastKv, section.listener, section.origin);
  const auto count = in.read<std::uint32_t>("kv_count");
  HURRAY_TRY(in.status());
  io::Keys keys;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint64_t start = in.offset();
    const auto length = in.read<std::uint16_t>({"kv", i, "key_length"});
    const std::string_view key =
        io::text_of(in.read_bytes({"kv", i, "key"}, length, io::show_quoted));
    HURRAY_TRY(in.status());
    if (const Status status = keys.add(key); !status) return status.error().at(start);
    Result<KvValue> value = io::parse_value(in, i);
    if (!value) return value.error().within(cat("key ", io::in_quotes(key)));
    kv.push_back({std::string(key), std::move(*value)});
  }
  return io::parse_rest(in, version_minor, "kv._unknown", "kv.length-exact"_clause);
}

}  // namespace hurray
