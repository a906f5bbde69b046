#include "survey/contents.hpp"

#include <algorithm>
#include <utility>

#include "survey/descriptors.hpp"
#include "text/describe.hpp"
#include "text/glob.hpp"

namespace hurray::inspect {
namespace {

// A name is also a pattern for itself, whatever characters it has.
bool matches(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == name || matches_glob(pattern, name);
  });
}

// An empty tensor is whole without a byte of data.
bool needs_no_data(const Descriptor& descriptor) {
  const auto* head = std::get_if<Composite>(&descriptor.layout);
  return (head == nullptr || head->member_count == 0) &&
         std::all_of(descriptor.buffers.begin(), descriptor.buffers.end(),
                     [](const BufferHandle& handle) { return handle.byte_size == 0; });
}

}  // namespace

Contents::Contents(const Input& input, const Options& options, Search search)
    : input_(input),
      survey_(inspect::survey(input, search)),
      is_narrowed_(!options.patterns.empty()) {
  for (const Entry& entry : entries()) {
    positions_.emplace(entry.name, selected_.size());
    selected_.push_back(!is_narrowed_ || (entry.head && selected_[*entry.head]) ||
                        matches(options.patterns, entry.name));
  }
}

std::vector<std::size_t> Contents::items() const {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < entries().size();) {
    const bool is_item = selected_[i] && entries()[i].readable;
    if (is_item) positions.push_back(i);
    i += is_item ? entries()[i].parts : 1;
  }
  return positions;
}

Result<std::size_t> Contents::find(const std::string& name) const {
  if (const auto found = positions_.find(name); found != positions_.end()) return found->second;
  const auto items = std::ranges::count(entries(), std::optional<std::size_t>(), &Entry::head);
  return Error(ErrorKind::NotFound,
               cat("no tensor is named ", in_quotes(name), "; ",
                   input_.kind == Kind::File ? "--list shows the names"
                                             : cat("the input has ", counted(items, "item"),
                                                   ", named by position from 0")));
}

std::optional<std::size_t> Contents::holder_of(std::uint64_t offset) const {
  const auto holds = [offset](const Region& region) { return region.holds(offset); };
  // From the last, since a damaged size makes a buffer run over the tensors after it.
  for (std::size_t i = entries().size(); i-- > 0;) {
    if (holds(entries()[i].descriptor) || std::ranges::any_of(entries()[i].buffers, holds))
      return i;
  }
  return std::nullopt;
}

Result<Item> Contents::item(std::size_t position) const {
  const Entry& entry = entries()[position];
  if (!entry.readable) {
    for (std::size_t i = position; i < position + entry.parts; ++i) {
      for (const Fault& fault : faults_of(i)) {
        if (fault.severity == Severity::Unreadable) return fault.error;
      }
    }
    return Error(ErrorKind::InvalidFile,
                 cat("tensor ", in_quotes(entry.name), " is part of a damaged composite"));
  }
  Item item{entry.name, &entry};
  HURRAY_ASSIGN(item.tensor.descriptor, decode_at(input_.bytes(), entry.descriptor.offset));
  if (!survey_.has_data) {
    item.has_data = needs_no_data(item.tensor.descriptor);
    if (item.has_data) item.tensor.buffers.resize(item.tensor.descriptor.buffers.size());
    return item;
  }
  for (const Region& region : entry.buffers) {
    HURRAY_ASSIGN(Buffer buffer, input_.data.slice(region.offset, region.size));
    item.tensor.buffers.push_back(std::move(buffer));
  }
  for (std::size_t i = position + 1; i < position + entry.parts; i += entries()[i].parts) {
    HURRAY_ASSIGN(Item member, this->item(i));
    item.tensor.members.push_back(member.tensor);
    item.members.push_back(std::move(member));
  }
  return item;
}

std::vector<Fault> Contents::general_faults() const {
  std::vector<Fault> faults = survey_.faults;
  if (is_narrowed_ && std::ranges::count(selected_, true) == 0) {
    faults.push_back(
        {Error(ErrorKind::NotFound, "no tensor matches --tensor; --list shows the names")});
  }
  return faults;
}

Fault Contents::fault_in(const Entry& entry, const Error& error, Severity severity) const {
  const std::string subject = cat("tensor ", in_quotes(entry.name));
  // A file's reader names the tensor itself, and a message is known by its number.
  const bool needs_name = survey_.has_data && !error.message().starts_with("tensor \"");
  return {needs_name ? error.within(subject) : error, severity, entry.name};
}

std::vector<Fault> Contents::faults_of(std::size_t position) const {
  const Entry& entry = entries()[position];
  std::vector<Fault> faults;
  for (const Fault& fault : entry.faults) {
    faults.push_back(fault_in(entry, fault.error, fault.severity));
  }
  return faults;
}

std::vector<Fault> Contents::faults(Severity least) const {
  std::vector<Fault> all = general_faults();
  for (std::size_t i = 0; i < entries().size(); ++i) {
    if (selected_[i]) std::ranges::move(faults_of(i), std::back_inserter(all));
  }
  std::erase_if(all, [least](const Fault& fault) { return fault.severity > least; });
  return all;
}

}  // namespace hurray::inspect
