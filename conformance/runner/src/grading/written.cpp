#include "grading/written.hpp"

#include <algorithm>

#include "hurray/conformance/contents.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/io/faults.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::runner {
namespace {

using inspect::Kind;

// Private layouts and rules are allowed between peers that have agreed on them.
bool needs_agreement(const Error& error) {
  return error.clause() == "layout.private-unknown"_clause ||
         error.clause() == "composite.rule-private"_clause;
}

std::vector<Error> descriptor_faults(ByteSpan bytes, Mode mode) {
  const Result<Descriptor> descriptor = decode_descriptor(bytes, {.mode = mode});
  if (!descriptor) return {descriptor.error()};
  if (!validate(*descriptor) || std::holds_alternative<Composite>(descriptor->layout)) return {};

  // Its data is out of reach, as on a device, and so is any overlay that it belongs to.
  Tensor tensor{*descriptor};
  tensor.descriptor.member_role.reset();
  for (const BufferHandle& handle : descriptor->buffers) {
    tensor.buffers.push_back(
        Buffer::on_device(nullptr, static_cast<std::size_t>(handle.byte_size)));
  }
  const Status extents = validate_extents(*descriptor);
  std::vector<Error> faults = extents || is_uninterpretable(extents.error())
                                  ? writer_faults(tensor)
                                  : std::vector{extents.error()};

  const inspect::Annotation fields = inspect::annotate(bytes, Kind::Descriptor);
  for (Error& fault : faults) {
    const auto row = std::ranges::find(fields.rows, fault.field(), &inspect::Row::name);
    fault = fault.at(row == fields.rows.end() ? 0 : row->offset);
  }
  return faults;
}

std::vector<Error> faults_of(const RandomAccess& input, Kind kind, Mode mode) {
  const ReadOptions options{.descriptor = {.mode = mode}};
  if (kind == Kind::Stream) return stream_writer_faults(input, options);
  if (kind == Kind::File) return file_writer_faults(input, options);
  const Result<Buffer> bytes = input.read(0, std::min<std::uint64_t>(input.size(), UINT32_MAX));
  return bytes ? descriptor_faults(bytes->bytes(), mode) : std::vector{bytes.error()};
}

// The authors' writers also align empty buffers to 1, which is a fault under no profile (ruling
// empty-alignment).
bool is_authors_departure(const Error& error) {
  return error.clause() == "file.head-padding"_clause ||
         (error.clause() == "file.kv-flag"_clause && error.actual() == "clear");
}

RandomAccess in_memory(ByteSpan bytes) {
  const Result<Buffer> copy = Buffer::copy_of(bytes);
  if (!copy) throw CannotRun(copy.error().message());
  return RandomAccess(*copy);
}

BrokenRule to_rule(const Error& error) {
  return {std::string(error.clause().id), error.offset(), error.message()};
}

}  // namespace

Kind kind_of(const Case& c) {
  if (c.base_operation().ends_with("_stream") || c.base_operation() == "relay") return Kind::Stream;
  return c.base_operation().ends_with("_file") ? Kind::File : Kind::Descriptor;
}

std::vector<Error> writer_errors(ByteSpan bytes, Kind kind) {
  return faults_of(in_memory(bytes), kind, Mode::Strict);
}

std::vector<BrokenRule> broken_rules(ByteSpan bytes, Kind kind,
                                     const conformance::Registry& registry, Profile profile) {
  return broken_rules(in_memory(bytes), kind, registry, profile);
}

std::vector<BrokenRule> broken_rules(const RandomAccess& input, Kind kind,
                                     const conformance::Registry& registry, Profile profile) {
  std::vector<Error> errors = faults_of(input, kind, Mode::Strict);
  if (std::ranges::any_of(errors, needs_agreement)) {
    std::erase_if(errors, needs_agreement);
    if (errors.empty()) errors = faults_of(input, kind, Mode::Permissive);
  }
  std::vector<BrokenRule> rules;
  for (const Error& error : errors) {
    const conformance::RegisteredClause* clause = registry.find(error.clause().id);
    rules.push_back(to_rule(error));
    rules.back().is_warning = (clause != nullptr && clause->level == "SHOULD") ||
                              (profile == Profile::Interop && is_authors_departure(error));
  }
  return rules;
}

WrittenOutput read_back(const Case& c, ByteSpan output, const Path& path,
                        const conformance::Registry& registry, Profile profile) {
  const Kind kind = kind_of(c);
  WrittenOutput written{broken_rules(output, kind, registry, profile), {}};
  if (!c.valid_output.empty()) return written;
  if (!written.broken_rules.empty()) {
    // Breaking such a clause in another tensor too would show in the contents.
    const Bytes given = tensors_as_stream(c.input);
    Names inherited;
    for (const Error& error : stream_writer_faults(given)) inherited.emplace(error.clause().id);
    std::erase_if(written.broken_rules,
                  [&](const BrokenRule& rule) { return inherited.contains(rule.clause); });
  }

  // A further operation may hand a writer a private layout.
  const Mode mode =
      c.base_operation() == c.operation || c.lists("unseekable") ? Mode::Strict : Mode::Permissive;
  auto contents = kind == Kind::File ? conformance::file_contents(path, mode)
                                     : conformance::stream_contents(output, {}, mode);
  if (contents) {
    written.contents = {std::move_iterator(contents->begin()), std::move_iterator(contents->end()),
                        contents->size()};
  } else if (first_fault(written.broken_rules) == nullptr) {
    written.broken_rules.push_back(to_rule(contents.error()));
  }
  return written;
}

}  // namespace hurray::runner
