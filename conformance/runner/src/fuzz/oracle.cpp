#include "fuzz/oracle.hpp"

#include <algorithm>

#include "fuzz/requests.hpp"
#include "grading/written.hpp"
#include "hurray/tensor/composite.hpp"
#include "testee/protocol.hpp"

namespace hurray::runner::fuzz {
namespace {

using conformance::NamedValues;
using Rows = std::vector<inspect::Row>;

std::uint64_t integer_in(const inspect::Row& row) {
  const auto* value = std::get_if<std::uint64_t>(&row.value);
  return value != nullptr ? *value : 0;
}

// From the fields and not from a Descriptor, since an invalid input has none.
void add_features(const inspect::Row& row, Names& features) {
  const std::string field = own_name(row.name);
  const std::uint64_t value = integer_in(row);
  const auto add_if = [&](bool needed, std::string feature) {
    if (needed) features.insert(std::move(feature));
  };
  if (field == "type_tag") {
    const auto type = static_cast<ElementType>(value);
    add_if(is_private(type), "extension_type");
    add_if(find_info(type) != nullptr && find_info(type)->tier() == 2, "type." + name(type));
  } else if (field == "layout_tag") {
    add_if(value == tag_byte(LayoutTag::BlockPaged), "layout.block_paged");
    add_if(value == tag_byte(LayoutTag::Composite), "layout.composite");
    add_if(value == tag_byte(LayoutTag::Hilbert), "layout.hilbert");
  } else if (field == "flags") {
    add_if((value & kHasQuantization) != 0, "quantization");
    add_if((value & kHasExtensionType) != 0, "extension_type");
    add_if((value & kHasStatistics) != 0, "statistics");
    add_if((value & kHasCompositeMember) != 0, "layout.composite");
  } else if (field == "scheme_tag") {
    add_if(value == tag_byte(Scheme::Nf4), "quantization.nf4");
    add_if(value == tag_byte(Scheme::Mxfp), "quantization.mxfp");
  }
}

Strings features_of(const Input& input, const Rows& rows) {
  Names features;
  // `read_file` needs `file`, and `sizes` needs `sizes`.
  if (input.operation != "decode" && input.operation != "encode") {
    features.insert(input.operation.substr(input.operation.find('_') + 1));
  }
  if (input.is_written()) features.emplace("writer");
  for (const inspect::Row& row : rows) add_features(row, features);
  return {features.begin(), features.end()};
}

// An adapter may trust that a list is one small tensor with all its members, and that a paged one
// comes with its token counts.
bool is_fair(const std::vector<Tensor>& flat) {
  std::uint64_t awaited = 1;
  for (const Tensor& part : flat) {
    if (awaited-- == 0 || layout_tag(part.descriptor.layout) == LayoutTag::BlockPaged) return false;
    if (const auto* head = std::get_if<Composite>(&part.descriptor.layout)) {
      awaited += head->member_count;
    }
  }
  return awaited == 0 && is_small({.members = flat});
}

Result<Tensor> assembled(const std::vector<Tensor>& flat) {
  CompositeAssembler assembler;
  std::optional<Tensor> whole;
  for (const Tensor& part : flat) {
    HURRAY_ASSIGN(whole, assembler.push(part));
  }
  HURRAY_TRY(assembler.finish());
  HURRAY_TRY(validate(whole.value(), Depth::Full));
  return whole.value();
}

// The narrowest form in which every correct list of this tensor's values is the same.
void set_form_of_values(const Tensor& tensor, Value& values) {
  const Descriptor& leaf = flatten(tensor).back()->descriptor;
  const ElementTypeInfo& type = *find_info(leaf.quantization ? ElementType::Float32 : leaf.type);
  values.form = Value::Form::Text;
  if (type.category != TypeCategory::Float && type.category != TypeCategory::Complex) return;
  values.form = Value::Form::Numbers;
  values.format = find_float_format(type.name);
  if (values.format == nullptr) {
    values.format = find_float_format(type.bits > 64 ? "float64" : "float32");
  }
}

// The values that the reference gives and docs/operations.md leaves ungraded, given the others.
bool is_ungraded(const std::string& name, const ReplyValues& reply) {
  const std::string field = own_name(name);
  const auto sibling = [&](std::string_view other) {
    const std::size_t start = name.starts_with("tensor[") || name.starts_with("kv[")
                                  ? name.find('.') + 1
                                  : std::size_t{0};
    return std::stoull(reply.at(cat(name.substr(0, start), other)));
  };
  if (field == "descriptor_length") return sibling("version_minor") != 0;
  if (field == "kv[].element_tag") return sibling("count") == 0;
  if (!field.starts_with("stats.") || field == "stats.computed_mask") return false;
  std::uint32_t bit = Statistics::kValueRangeValid;
  if (field == "stats.nnz") bit = Statistics::kNnzValid;
  if (field == "stats.sparsity_ratio") bit = Statistics::kSparsityValid;
  if (field == "stats.value_mean" || field == "stats.value_stddev") {
    bit = Statistics::kValueStatsValid;
  }
  if (field.starts_with("stats.nm_")) bit = Statistics::kNmSparsityValid;
  if (field.starts_with("stats.has_")) bit = Statistics::kNanInfValid;
  return (sibling("stats.computed_mask") & bit) == 0;
}

// A KV value's form follows from its tag.
void set_form_of_kv(const ReplyValues& reply, Value& value) {
  const std::string entry = value.name.substr(0, value.name.find('.'));
  const std::string& text = reply.at(entry + (value.name.ends_with(']') ? ".element_tag" : ".tag"));
  const auto tag = static_cast<KvTag>(std::stoi(text));
  value.form = Value::Form::Text;
  if (tag == KvTag::String || tag == KvTag::ByteSequence) value.form = Value::Form::Hex;
  if (tag == KvTag::Float64) value.form = Value::Form::Numbers;
  value.format = tag == KvTag::Float64 ? find_float_format("float64") : nullptr;
}

// A newer version may give a meaning to what is reserved, and a reader may put off the rules that
// involve a dynamic extent.
bool excuses_a_fault(const inspect::Row& row, const std::string& clause) {
  const std::string field = own_name(row.name);
  if (field.ends_with("version_minor")) return integer_in(row) != 0;
  return field.ends_with("shape[]") && integer_in(row) == kDynamic &&
         clause != "quant.dynamic-axis";
}

// Faults that the reference finds through one reading of a damaged index, where there are others.
bool depends_on_placement(const std::string& clause, const Twin& twin) {
  Specimen specimen = *Specimen::read(twin.input);
  const std::vector<Tensor*> parts = specimen.parts();
  if (twin.field.ends_with(".descriptor_offset") || twin.field == "index_entry_count") {
    return parts.size() > specimen.tensors.size();  // Membership follows the offsets.
  }
  return clause == "file.buffer-bounds" && std::ranges::any_of(parts, [&](const Tensor* part) {
           const bool has_empty = std::ranges::count(part->buffers, 0U, &Buffer::size) > 0;
           return has_empty || (part->buffers.size() > 1 && !twin.field.ends_with(".byte_size"));
         });
}

// The clause under which a valid input is filed.
std::string home_clause(const Input& input, const std::vector<Tensor>& flat) {
  if (input.operation == "decode" || input.operation == "encode") return "header.encoding";
  if (input.operation == "sizes") return "type.buffer-size";
  if (input.kind() == inspect::Kind::File) return "file.structure";
  if (input.operation.ends_with("_stream")) return "stream.framing";
  const Descriptor& first = flat[0].descriptor;
  if (first.quantization && input.operation == "values") return "quant.dequantize";
  if (flat.size() > 1 || layout_tag(first.layout) == LayoutTag::Composite) {
    return "composite.binding";
  }
  return slug(name(layout_tag(first.layout))) + ".addressing";
}

}  // namespace

std::optional<Case> Oracle::judge(const Input& input, const std::optional<Twin>& twin) {
  if (input.is_trusted()) return judge_trusted(input);
  Case c;
  c.operation = input.operation;
  c.grade = Grade::Either;
  c.needs_seek = c.reads_file();
  c.has_member_section = input.operation == "decode" && sets_member_flag(input.bytes);
  std::vector<Tensor> flat;
  if (input.is_list()) {
    Result<std::vector<Tensor>> split = split_list(input.bytes);
    if (!split || !is_fair(*split)) return std::nullopt;
    flat = std::move(*split);
    c.input = list_request(flat);
  } else {
    c.input.push_back(hex_value("bytes", input.bytes));
    if (!input.chunks.empty()) c.input.push_back({"chunks", Value::Form::Text, input.chunks});
  }
  const Rows rows = input.rows();
  c.features = features_of(input, rows);
  c.clauses = {home_clause(input, flat)};

  const Result<Tensor> listed = input.is_list() ? assembled(flat) : Tensor{};
  const Result<NamedValues> reply = listed ? ask_reference(input, *listed) : listed.error();
  c.reference_accepts = reply.ok();
  if (!reply) {
    const std::string clause(reply.error().clause().id);
    if (clause.empty()) return c;
    c.clauses = {clause};
    if (!twin || !policy_.must_reject(input.operation, clause)) return c;
    const auto is_doubtful = [&](const Tensor& part) {
      return !policy_.must_accept(input.operation,
                                  traits_of_fields(part.descriptor, flat.size() > 1));
    };
    const auto is_excuse = [&](const inspect::Row& row) { return excuses_a_fault(row, clause); };
    if (std::ranges::any_of(flat, is_doubtful) || std::ranges::any_of(rows, is_excuse)) return c;
    reject_beside(*twin, c);
  } else if (policy_.must_accept(input.operation, traits_of(input))) {
    c.grade = Grade::Accept;
    c.expect = graded_values(input.operation, *reply);
    if (input.operation == "values") set_form_of_values(*listed, c.expect.at(0));
  }
  return c;
}

std::optional<Case> Oracle::judge_trusted(const Input& input) {
  if (!policy_.must_accept(input.operation, traits_of(input))) return std::nullopt;
  if (input.is_written() && !writer_errors(input.bytes, input.kind()).empty()) return std::nullopt;
  Case c;
  c.operation = input.operation;
  c.reference_accepts = true;
  c.features = features_of(input, input.rows());
  return pose(input, c) ? std::optional(c) : std::nullopt;
}

Status Oracle::pose(const Input& input, Case& c) {
  HURRAY_ASSIGN(Specimen specimen, Specimen::read(input));
  if (specimen.has_data()) {
    HURRAY_ASSIGN(const NamedValues contents, ask_reference(input, {}));
    c.clauses = {home_clause(input, {})};
    c.input = write_request(std::move(specimen), contents);
    c.expect = graded_values(input.operation, contents);
    return {};
  }
  const Tensor& tensor = specimen.tensors[0].tensor;
  c.clauses = {home_clause(input, {tensor})};
  if (c.encodes()) return pose_encode(tensor.descriptor, policy_, c);
  return (c.operation == "sizes" ? pose_sizes : pose_offsets)(tensor.descriptor, c);
}

Result<NamedValues> Oracle::ask_reference(const Input& input, const Tensor& listed) {
  if (input.is_list()) {
    HURRAY_ASSIGN(std::string list, input.operation == "values"
                                        ? conformance::values_text(listed)
                                        : conformance::elements_text(listed));
    return NamedValues{{input.operation, std::move(list)}};
  }
  if (input.kind() == inspect::Kind::Stream) return conformance::stream_contents(input.bytes);
  if (input.kind() == inspect::Kind::File) {
    const Path path = scratch_.next_file();
    write_scratch(path, input.bytes);
    return conformance::file_contents(path);
  }
  HURRAY_ASSIGN(const Descriptor descriptor, decode_descriptor(input.bytes));
  NamedValues fields;
  HURRAY_TRY(conformance::append_fields(fields, descriptor, ""));
  return fields;
}

Values Oracle::graded_values(const std::string& operation, const NamedValues& reply) const {
  const ReplyValues by_name(reply.begin(), reply.end());
  Values values;
  for (const auto& [name, text] : reply) {
    const Value* sample = policy_.sample(operation, name);
    if (sample == nullptr || is_ungraded(name, by_name)) continue;
    Value& value = values.emplace_back(*sample);
    value.name = name;
    value.text = text;
    if (without_indices(name).starts_with("kv[].value")) set_form_of_kv(by_name, value);
  }
  return values;
}

void Oracle::reject_beside(const Twin& twin, Case& c) {
  const std::optional<Case> valid = judge(twin.input);
  if (!valid || valid->grade != Grade::Accept) return;
  if (c.operation == "read_file" && depends_on_placement(c.clauses[0], twin)) return;
  c.grade = Grade::Reject;
  // The edit may have hidden a field that needs a feature.
  Names features(c.features.begin(), c.features.end());
  features.insert(valid->features.begin(), valid->features.end());
  c.features.assign(features.begin(), features.end());
}

}  // namespace hurray::runner::fuzz
