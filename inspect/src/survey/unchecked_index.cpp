#include "survey/unchecked_index.hpp"

#include <map>

#include "hurray/io/file_records.hpp"
#include "survey/footer.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

// After a damaged entry, the next is looked for at each byte. No entry is longer than this.
constexpr std::uint64_t kMostBytesSkipped = 1 << 17;

class Matcher {
 public:
  Matcher(std::uint64_t start, std::vector<Entry>& entries) : start_(start) {
    for (Entry& entry : entries) {
      by_offset_.emplace(entry.descriptor.offset - start, &entry);
      if (!entry.buffers.empty()) by_data_.emplace(entry.buffers[0].offset - start, &entry);
    }
  }

  // The tensor that has no name yet, and that either of the entry's offsets leads to.
  Entry* tensor_of(const IndexEntry& listed) const {
    Entry* by_offset = find(by_offset_, listed.descriptor_offset);
    Entry* by_data = find(by_data_, listed.data_offset);
    if (by_offset == nullptr || by_data == nullptr)
      return by_offset != nullptr ? by_offset : by_data;
    // An empty buffer, or a head's data_offset, may coincide with another tensor's data.
    return listed.data_length == 0 || by_offset == by_data ? by_offset : nullptr;
  }

  std::optional<Diagnosis> disagreement(const IndexEntry& listed, const Entry& entry) const {
    struct Number {
      const char* field;
      std::uint64_t size;
      std::uint64_t listed;
      std::uint64_t found;
    };
    const bool has_data = !entry.buffers.empty();
    const std::uint64_t data = has_data ? entry.buffers[0].offset : 0;
    std::uint64_t offset = entry.listing.offset + sizeof(std::uint16_t) + listed.name.size();
    for (const Number& number : {
             Number{"descriptor_offset", 8, listed.descriptor_offset,
                    entry.descriptor.offset - start_},
             Number{"descriptor_length", 4, listed.descriptor_length, entry.descriptor.size},
             Number{"data_offset", 8, listed.data_offset,
                    has_data ? data - start_ : listed.data_offset},
             Number{"data_length", 8, listed.data_length, has_data ? end_of(entry) - data : 0},
         }) {
      if (number.listed != number.found) {
        return Diagnosis{cat("the entry for ", in_quotes(listed.name),
                             " disagrees with its descriptor: ", number.field, " is ",
                             number.listed, ", expected ", number.found),
                         offset};
      }
      offset += number.size;
    }
    return std::nullopt;
  }

 private:
  using Map = std::map<std::uint64_t, Entry*>;

  static Entry* find(const Map& map, std::uint64_t offset) {
    const auto found = map.find(offset);
    return found != map.end() && found->second->name.empty() ? found->second : nullptr;
  }

  std::uint64_t start_;
  Map by_offset_;
  Map by_data_;
};

}  // namespace

std::vector<Diagnosis> name_from_unchecked_index(ByteSpan input, std::uint64_t start,
                                                 Survey& survey) {
  const Matcher matcher(start, survey.entries);
  const ByteSpan upto_end = bytes_at(input, {0, survey.index_region->end()});
  std::vector<Diagnosis> faults;
  std::uint64_t skipped = 0;
  bool is_in_step = true;
  std::uint64_t offset = Region{survey.index_region->offset, sizeof(std::uint64_t)}.end();
  while (offset < upto_end.size() && skipped < kMostBytesSkipped) {
    const Result<IndexEntry> listed =
        parse_file_index_entry({bytes_at(upto_end, {offset, kOpenEnded}), offset});
    Entry* entry = listed ? matcher.tensor_of(*listed) : nullptr;
    if (entry == nullptr) {
      if (is_in_step) {
        faults.push_back(
            {listed ? cat("the entry for ", in_quotes(listed->name), " leads to no descriptor")
                    : "an entry cannot be read",
             offset});
      }
      is_in_step = false;
      ++skipped;
      ++offset;
      continue;
    }
    entry->name = listed->name;
    entry->naming = Naming::UncheckedIndex;
    entry->listing = region_of(*listed, input);
    const std::optional<Diagnosis> fault = matcher.disagreement(*listed, *entry);
    if (fault && entry->readable) faults.push_back(*fault);
    is_in_step = true;
    offset = entry->listing.end();
  }
  return faults;
}

}  // namespace hurray::inspect
