#include "names.hpp"

#include <cctype>

namespace hurray::python {
namespace {

template <auto First, auto Last>
const Names& names_between() {
  static const Names table([] {
    std::vector<Names::Entry> entries;
    for (int value = tag_byte(First); value <= tag_byte(Last); ++value) {
      entries.emplace_back(name(static_cast<decltype(First)>(value)), value);
    }
    return entries;
  }());
  return table;
}

template <const auto& Table, auto Tag>
const Names& names_in() {
  static const Names table([] {
    std::vector<Names::Entry> entries;
    for (const auto& row : Table) entries.emplace_back(std::string(row.name), row.*Tag);
    return entries;
  }());
  return table;
}

py::dict element_type_row(const ElementTypeInfo& info) {
  using enum TypeCategory;
  const TypeCategory category = info.category;
  py::dict row;
  row["tag"] = tag_byte(info.type);
  row["name"] = info.name;
  row["bit_width"] = info.bits;
  row["element_alignment"] = info.alignment;
  row["tier"] = info.tier();
  row["is_integer"] = category == Signed || category == Unsigned;
  row["is_float"] = category == Float || category == Complex;
  row["is_signed"] =
      category != Bool && category != Unsigned && info.type != ElementType::Float8E8M0;
  return row;
}

}  // namespace

// "column-major" is "col_major", "CSR" is "csr", and "per-block-affine" is "per_block".
Names::Names(std::vector<Entry> entries) : entries_(std::move(entries)) {
  for (auto& [text, value] : entries_) {
    for (char& c : text) c = c == '-' ? '_' : static_cast<char>(std::tolower(c));
    if (text == "column_major") text = "col_major";
    if (text.ends_with("_affine")) text.erase(text.rfind('_'));
  }
}

py::str Names::name_of(std::uint8_t value) const {
  for (const auto& [text, candidate] : entries_) {
    if (candidate == value) return text;
  }
  return is_private(value) ? "private" : "reserved";
}

std::uint8_t Names::value_of(py::handle text, const char* what) const {
  const std::string given = py::isinstance<py::str>(text) ? text.cast<std::string>() : "";
  for (const auto& [candidate, value] : entries_) {
    if (candidate == given) return value;
  }
  std::string known;
  for (const auto& entry : entries_) known += cat(known.empty() ? "'" : ", '", entry.text, "'");
  throw py::value_error(
      cat(what, " is ", std::string(py::repr(text)), ", expected one of ", known));
}

py::dict Names::as_dict() const {
  py::dict result;
  for (const auto& [text, value] : entries_) result[text.c_str()] = value;
  return result;
}

const Names& names(LayoutTag) { return names_in<kLayouts, &LayoutInfo::tag>(); }
const Names& names(Scheme) { return names_in<kSchemes, &SchemeInfo::scheme>(); }
const Names& names(Device) { return names_between<Device::Cpu, Device::OpenCl>(); }
const Names& names(MemoryClass) {
  return names_between<MemoryClass::Standard, MemoryClass::Peer>();
}
const Names& names(SyncMode) {
  return names_between<SyncMode::ProducerSynced, SyncMode::ConsumerStream>();
}
const Names& names(KvRole) { return names_between<KvRole::Key, KvRole::Fused>(); }
const Names& names(PageIndexType) {
  return names_between<PageIndexType::UInt32, PageIndexType::UInt64>();
}
const Names& names(CompositionRule) {
  return names_between<CompositionRule::Partition, CompositionRule::Group>();
}
const Names& names(CombineOp) { return names_between<CombineOp::Replace, CombineOp::Add>(); }
const Names& names(MemberRole) { return names_between<MemberRole::Correction, MemberRole::Base>(); }
const Names& names(KvTag) { return names_between<KvTag::String, KvTag::ByteSequence>(); }

const Names& names(Depth) {
  static const Names table({{"parse", Depth::Parse}, {"view", Depth::View}, {"full", Depth::Full}});
  return table;
}

const Names& names(FileAccess) {
  static const Names table({{"read", FileAccess::Read},
                            {"map", FileAccess::Map},
                            {"copy_on_write", FileAccess::CopyOnWrite}});
  return table;
}

void bind_names(py::module_& module) {
  py::list types;
  for (const ElementTypeInfo& info : kElementTypes) types.append(element_type_row(info));
  module.attr("ELEMENT_TYPES") = types;
  module.attr("LAYOUTS") = names(LayoutTag{}).as_dict();
  module.attr("SCHEMES") = names(Scheme{}).as_dict();
  module.attr("DEPTHS") = names(Depth{}).as_dict();
  module.attr("DEVICES") = names(Device{}).as_dict();
  module.attr("MEMORY_CLASSES") = names(MemoryClass{}).as_dict();
}

}  // namespace hurray::python
