#include "containers.hpp"

#include <algorithm>
#include <map>

namespace hurray::conformance {
namespace {

std::string hex_of(std::string_view text) { return to_hex(Bytes(text.begin(), text.end())); }
std::string text_of(ByteSpan bytes) { return {bytes.begin(), bytes.end()}; }

struct Listed {
  const Tensor* tensor;
  std::optional<std::string> name;
};

Result<NamedValues> listed_contents(const std::vector<Listed>& list) {
  std::map<const Tensor*, std::size_t> positions;
  for (const Listed& item : list) positions.emplace(item.tensor, positions.size());
  NamedValues values = {{"tensor_count", cat(list.size())}};
  for (const auto& [tensor, name] : list) {
    const std::string prefix = cat(indexed("tensor", positions[tensor]), ".");
    if (name) values.emplace_back(prefix + "name", hex_of(*name));
    HURRAY_TRY(append_fields(values, tensor->descriptor, prefix));
    for (std::size_t j = 0; j < tensor->buffers.size(); ++j) {
      values.emplace_back(prefix + indexed("data", j), to_hex(tensor->buffers[j].bytes()));
    }
    if (!std::holds_alternative<Composite>(tensor->descriptor.layout)) continue;
    std::string members;
    for (const Tensor& member : tensor->members) append_item(members, cat(positions[&member]));
    values.emplace_back(prefix + "members", members);
  }
  return values;
}

std::string kv_text(const std::string& value) { return hex_of(value); }
std::string kv_text(const Bytes& value) { return to_hex(value); }
std::string kv_text(double value) { return to_text(value); }
std::string kv_text(std::integral auto value) { return cat(value); }

void append_kv(NamedValues& values, std::size_t i, const KvEntry& entry) {
  const auto put = [&](std::string_view member, std::string text) {
    values.emplace_back(indexed("kv", i, member), std::move(text));
  };
  const auto put_array = [&]<typename T>(const std::vector<T>& items) {
    put("count", cat(items.size()));
    for (std::size_t j = 0; j < items.size(); ++j) put(indexed("value", j), kv_text(T(items[j])));
  };
  put("key", hex_of(entry.key));
  put("tag", cat(tag_byte(value_tag(entry.value))));
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, KvArray>) {
          put("element_tag", cat(tag_byte(element_tag(value))));
          std::visit(put_array, value);
        } else {
          put("value", kv_text(value));
        }
      },
      entry.value);
}

// The value `name`, or with a `count`, the array `name[0]`, `name[1]`, …
template <typename T>
KvValue kv_from(const Request& request, const std::string& name, std::optional<std::size_t> count) {
  const auto item = [&](const std::string& at) -> T {
    if constexpr (std::is_arithmetic_v<T>) {
      return request.get<T>(at);
    } else {
      const ByteSpan bytes = request.bytes(at);
      return T(bytes.begin(), bytes.end());
    }
  };
  if (!count) return item(name);
  std::vector<T> items;
  for (std::size_t j = 0; j < *count; ++j) items.push_back(item(indexed(name, j)));
  return KvArray(std::move(items));
}

KvValue kv_value_from(const Request& request, std::size_t i) {
  auto tag = request.get<KvTag>(indexed("kv", i, "tag"));
  std::optional<std::size_t> count;
  if (tag == KvTag::Array) {
    tag = request.get<KvTag>(indexed("kv", i, "element_tag"));
    count = request.get<std::size_t>(indexed("kv", i, "count"));
  }
  const std::string name = indexed("kv", i, "value");
  switch (tag) {
    case KvTag::String: return kv_from<std::string>(request, name, count);
    case KvTag::Int64: return kv_from<std::int64_t>(request, name, count);
    case KvTag::UInt64: return kv_from<std::uint64_t>(request, name, count);
    case KvTag::Float64: return kv_from<double>(request, name, count);
    case KvTag::Bool: return kv_from<bool>(request, name, count);
    default: return kv_from<Bytes>(request, name, count);
  }
}

}  // namespace

Result<NamedValues> contents_of(const std::vector<Tensor>& tensors) {
  std::vector<Listed> list;
  for (const Tensor& tensor : tensors) {
    for (const Tensor* part : flatten(tensor)) list.push_back({part, {}});
  }
  return listed_contents(list);
}

Result<NamedValues> contents_of(const FileReader& reader, const std::vector<NamedTensor>& tensors) {
  HURRAY_ASSIGN(KvList kv, reader.kv());
  std::vector<Listed> list;
  for (const NamedTensor& named : tensors) {
    const std::vector<const Tensor*> parts = flatten(named.tensor);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      list.push_back({parts[i], i == 0 ? named.name : named.member_names[i - 1]});
    }
  }
  std::sort(list.begin(), list.end(),
            [](const Listed& a, const Listed& b) { return a.name < b.name; });
  std::map<std::string_view, const KvEntry*> sorted;
  for (const KvEntry& entry : kv) sorted.emplace(entry.key, &entry);

  HURRAY_ASSIGN(NamedValues values, listed_contents(list));
  values.emplace_back("kv_count", cat(kv.size()));
  std::size_t i = 0;
  for (const auto& [key, entry] : sorted) append_kv(values, i++, *entry);
  return values;
}

Result<std::vector<NamedTensor>> named_tensors_from(const Request& request) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, request.tensors());
  const std::vector<std::size_t> order = request.pre_order();
  std::size_t next = 0;
  const auto next_name = [&] {
    return text_of(request.bytes(indexed("tensor", order.at(next++), "name")));
  };
  std::vector<NamedTensor> named;
  named.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    named.push_back({next_name(), tensor});
    named.back().member_names.resize(flatten(tensor).size() - 1);
    for (std::string& name : named.back().member_names) name = next_name();
  }
  return named;
}

KvList kv_list_from(const Request& request) {
  KvList kv;
  for (std::size_t i = 0; i < request.get("kv_count"); ++i) {
    kv.push_back({text_of(request.bytes(indexed("kv", i, "key"))), kv_value_from(request, i)});
  }
  return kv;
}

}  // namespace hurray::conformance
