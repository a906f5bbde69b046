#include "tensor/check.hpp"

#include <map>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/io/faults.hpp"
#include "read_in_place.hpp"
#include "survey/descriptors.hpp"
#include "tensor/arrays.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

class Checker {
 public:
  Checker(const Contents& contents, const Options& options)
      : contents_(contents), work_limit_(options.work_limit), bytes_(contents.input().bytes()) {}

  void check_items() {
    findings_.faults = contents_.faults(Severity::Private);
    for (const std::size_t position : contents_.items()) {
      const Result<Item> item = contents_.item(position);
      if (item) check_item(*item);
      if (!item) findings_.faults.push_back({item.error()});
    }
  }

  void check_the_rest() {
    check_digests();
    for (std::size_t i = 0; i < contents_.entries().size(); ++i) {
      if (!contents_.is_selected(i)) continue;
      ++findings_.tensors;
      if (contents_.entries()[i].readable) note_oddities(contents_.entries()[i]);
    }
    if (findings_.faults.empty() && findings_.refusals.empty()) note_writer_faults();
  }

  Findings take() { return std::move(findings_); }

 private:
  void note(const Entry& entry, const std::string& text) {
    findings_.notes.push_back(cat("tensor ", in_quotes(entry.name), ": ", text));
  }

  void note_oddities(const Entry& entry) {
    if (!entry.doubt.empty()) note(entry, "its data is in doubt: " + entry.doubt);
    if (const std::optional<Error> oversized = oversized_buffer(bytes_, entry)) {
      note(entry, cat(oversized->field(), " is ", oversized->actual(), ", far larger than ",
                      oversized->expected(), " (at byte ", *oversized->offset(), ")"));
    }
  }

  std::size_t said() const {
    return findings_.faults.size() + findings_.refusals.size() + findings_.notes.size();
  }

  static bool has_faults(const Item& item) {
    return !item.entry->faults.empty() || std::ranges::any_of(item.members, has_faults);
  }

  // What lies beyond the library is noted and is no fault.
  void check_item(const Item& item) {
    const Descriptor& descriptor = item.tensor.descriptor;
    const bool is_bare = !contents_.survey().has_data;
    const std::size_t said_before = said();
    if (has_faults(item)) {
      for (const Item& member : item.members) check_item(member);
      return;
    }
    const Status status = is_bare ? validate_extents(descriptor)
                                  : validate(item.tensor, Depth::Full, {}, work_limit_);
    if (status && is_private(descriptor.type)) {
      findings_.notes.push_back(
          cat("tensor ", in_quotes(item.name),
              " has a private element type, so its size was checked and not its values"));
    }
    if (status) return;
    // The members first: to name each that is at fault, and at its own bytes.
    for (const Item& member : item.members) check_item(member);
    if (said() > said_before) return;
    const Error& error = status.error();
    if (is_beyond_library(error)) {
      findings_.notes.push_back(
          cat(is_bare ? "the buffer sizes" : "the sizes and data of tensor " + in_quotes(item.name),
              " were not checked: ", why_uninterpreted(descriptor, error)));
      return;
    }
    if (error.kind() == ErrorKind::LimitExceeded) {
      const Error refusal = error.within("it was not checked, unless --work-limit is raised");
      findings_.refusals.push_back(contents_.fault_in(*item.entry, refusal, Severity::Unreadable));
      return;
    }
    const std::optional<std::uint64_t> offset = offset_of_value(item, error);
    findings_.faults.push_back(contents_.fault_in(
        *item.entry, offset ? error.at(*offset) : at_field(error, bytes_, *item.entry),
        Severity::Invalid));
  }

  void check_digests() {
    const Result<std::vector<TensorDigest>> stored = read_digests(contents_.survey().kv);
    if (!stored) {
      findings_.notes.push_back("the digests were not checked: " + stored.error().message());
      return;
    }
    std::map<std::string_view, std::uint32_t> by_name;
    for (const TensorDigest& digest : *stored) by_name.emplace(digest.name, digest.crc32c);
    for (std::size_t i = 0; !by_name.empty() && i < contents_.entries().size(); ++i) {
      const Entry& entry = contents_.entries()[i];
      if (!contents_.is_selected(i) || !entry.readable) continue;
      const auto digest = by_name.find(entry.name);
      if (digest == by_name.end()) {
        note(entry, "the file has digests, and none under this name");
      } else {
        check_digest(entry, digest->second);
      }
    }
  }

  void check_digest(const Entry& entry, std::uint32_t stored) {
    ++findings_.digests;
    const std::uint32_t actual = digest_of(bytes_, entry);
    if (actual == stored) return;
    const Error error(ErrorKind::InvalidValue,
                      cat("its bytes have changed since they were written: their digest is ",
                          hex(actual, 8), ", and the KV section has ", hex(stored, 8)));
    const Region& first = entry.buffers.empty() ? entry.descriptor : entry.buffers[0];
    findings_.faults.push_back(
        contents_.fault_in(entry, error.at(first.offset), Severity::Invalid));
  }

  void note_writer_faults() {
    const auto add = [&](const Error& fault) {
      findings_.notes.push_back((fault.kind() == ErrorKind::LimitExceeded
                                     ? "not every writer's rule was checked: "
                                     : "a writer's rule is broken, which readers let through: ") +
                                fault.to_string());
    };
    if (!contents_.survey().has_data) return;
    if (!contents_.is_narrowed()) {
      const ReadOptions options = read_in_place(Mode::Strict);
      std::ranges::for_each(contents_.input().kind == Kind::File
                                ? file_writer_faults(bytes_, options)
                                : stream_writer_faults(bytes_, options),
                            add);
      return;
    }
    for (const std::size_t position : contents_.items()) {
      const Result<Item> item = contents_.item(position);
      if (!item) continue;
      for (const Error& fault : writer_faults(item->tensor, work_limit_)) {
        add(contents_.fault_in(*item->entry, at_field(fault, bytes_, *item->entry), {}).error);
      }
    }
  }

  const Contents& contents_;
  std::uint64_t work_limit_;
  ByteSpan bytes_;
  Findings findings_;
};

}  // namespace

Findings check_data(const Contents& contents, const Options& options) {
  Checker checker(contents, options);
  checker.check_items();
  return checker.take();
}

Findings check_contents(const Contents& contents, const Options& options) {
  Checker checker(contents, options);
  checker.check_items();
  checker.check_the_rest();
  return checker.take();
}

std::uint32_t digest_of(ByteSpan input, const Entry& entry) {
  std::vector<Buffer> buffers;
  for (const Region& region : entry.buffers)
    buffers.push_back(Buffer::borrow(bytes_at(input, region)));
  return hurray::digest_of(bytes_at(input, entry.descriptor), buffers).value();
}

}  // namespace hurray::inspect
