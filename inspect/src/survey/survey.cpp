// What all surveys share: binding members to their heads, and checking sizes against shapes.
#include "survey/survey.hpp"

#include <set>
#include <utility>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/composite.hpp"
#include "survey/descriptors.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

// Follows the member counts, so that a damaged member leaves the tensors after it in their places.
class Binder {
 public:
  explicit Binder(std::vector<Entry>& entries) : entries_(entries) {}

  void add(std::size_t position, const Result<Descriptor>& descriptor) {
    if (open_.empty()) {
      assembler_ = {};
      broken_ = false;
    } else {
      entries_[position].head = open_.back().position;
      --open_.back().missing;
    }
    for (const OpenHead& head : open_) ++entries_[head.position].parts;

    const auto* head = descriptor ? std::get_if<Composite>(&descriptor->layout) : nullptr;
    if (head != nullptr && open_.size() <= kMaxCompositeDepth) {
      open_.push_back({position, head->member_count});
    }
    if (!entries_[position].readable || !descriptor) broken_ = true;
    if (!broken_ && !open_.empty()) {
      note(status_of(assembler_.push({*descriptor})), entries_[position].descriptor.offset);
    }
    while (!open_.empty() && open_.back().missing == 0) close();
  }

  // A torn composite's fault lies at `offset`.
  void finish(std::optional<std::uint64_t> offset) {
    if (open_.empty()) return;
    if (!broken_) {
      note(assembler_.finish(), offset.value_or(entries_[open_[0].position].descriptor.offset));
    }
    while (!open_.empty()) close();
  }

 private:
  struct OpenHead {
    std::size_t position;
    std::uint32_t missing;
  };

  void note(const Status& status, std::uint64_t offset) {
    if (status) return;
    entries_[open_[0].position].faults.push_back({status.error().at(offset)});
    broken_ = true;
  }

  void close() {
    if (broken_) entries_[open_.back().position].readable = false;
    open_.pop_back();
  }

  std::vector<Entry>& entries_;
  std::vector<OpenHead> open_;
  CompositeAssembler assembler_;
  bool broken_ = false;
};

void check_sizes(ByteSpan input, const Descriptor& descriptor, Entry& entry) {
  const Status status = validate_extents(descriptor);
  if (status || is_beyond_library(status.error())) return;
  entry.faults.push_back({at_field(status.error(), input, entry), Severity::Invalid});
}

// In a stream, items are 0, 1, … and the members of item 1 are 1.0, 1.1, ….
void name_by_position(std::vector<Entry>& entries) {
  std::vector<std::size_t> members(entries.size());
  std::size_t items = 0;
  for (Entry& entry : entries) {
    const std::size_t number = entry.head ? members[*entry.head]++ : items++;
    if (!entry.name.empty()) continue;
    entry.name = entry.head ? cat(entries[*entry.head].name, ".", number) : cat(number);
  }
}

// In a file, a made-up name must not be taken for a real one.
void name_the_unnamed(std::vector<Entry>& entries) {
  std::set<std::string_view> taken;
  for (Entry& entry : entries) {
    if (!entry.name.empty() && !taken.insert(entry.name).second) entry.name.clear();
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!entries[i].name.empty()) continue;
    entries[i].naming = Naming::Position;
    entries[i].name = cat("unnamed.", i);
    while (taken.contains(entries[i].name)) entries[i].name += '_';
  }
}

Survey survey_parts(const Input& input, Search search) {
  switch (input.kind) {
    case Kind::Stream: return survey_stream(input, search);
    case Kind::File: return survey_file(input, search);
    case Kind::Messages: return survey_messages(input);
    case Kind::Descriptor: break;
  }
  return survey_descriptor(input);
}

}  // namespace

Survey survey(const Input& input, Search search) {
  Survey found = survey_parts(input, search);
  Binder binder(found.entries);
  for (std::size_t i = 0; i < found.entries.size(); ++i) {
    Entry& entry = found.entries[i];
    const Result<Descriptor> descriptor = decode_at(input.bytes(), entry.descriptor.offset);
    if (descriptor && entry.faults.empty()) check_sizes(input.bytes(), *descriptor, entry);
    if (found.has_data) binder.add(i, descriptor);
  }
  const bool is_file = input.kind == Kind::File;
  binder.finish(is_file ? std::nullopt : std::optional<std::uint64_t>(input.bytes().size()));
  (is_file ? name_the_unnamed : name_by_position)(found.entries);
  return found;
}

Survey survey_descriptor(const Input& input) {
  const auto decode = [&](Mode mode) {
    return explained(input, status_of(decode_descriptor(input.bytes(), {.mode = mode})));
  };
  Survey found{.has_data = false};
  const Status permissive = decode(Mode::Permissive);
  const std::optional<std::uint32_t> length = descriptor_length_at(input.bytes(), 0);
  if (!length) {
    found.faults.push_back({permissive.error()});
    return found;
  }
  Entry& entry = found.entries.emplace_back();
  entry.descriptor = {0, *length};
  add_faults(entry, decode(Mode::Strict), permissive);
  entry.readable = permissive.ok();
  return found;
}

}  // namespace hurray::inspect
