#include "page/sections.hpp"

#include <algorithm>

#include "survey/rows.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

constexpr std::size_t kMostSections = 2500;
constexpr std::size_t kLongestTitle = 120;
constexpr std::uint64_t kBytesShown = 32;

// The i of a row called "`array`[i].…".
std::optional<std::size_t> number_in(std::string_view name, std::string_view array) {
  if (!name.starts_with(cat(array, "["))) return std::nullopt;
  name.remove_prefix(array.size() + 1);
  return parse_integer<std::size_t>(name.substr(0, name.find(']')));
}

class SectionCutter {
 public:
  SectionCutter(const Contents& contents, std::span<const std::uint64_t> fault_offsets)
      : contents_(contents), fault_offsets_(fault_offsets) {}

  void add(const Field& field) {
    if (std::optional<PageSection> next = section_from(field)) open(std::move(*next));
    PageSection& section = sections_.back();
    section.region.size = field.offset + field.size - section.region.offset;
    PageBudget& budget = budget_for(section, field);
    std::string row = budget.is_spent() || section.kind == "more" ? "" : row_json(field);
    if (!row.empty() && budget.take(row)) {
      section.rows.push_back(std::move(row));
    } else {
      ++section.rows_left_out;
    }
  }

  std::vector<PageSection> take() { return std::move(sections_); }

 private:
  PageBudget& budget_for(const PageSection& section, const Field& field) {
    const bool is_vital = section.kind == "header" || section.kind == "trailer" ||
                          first_fault_in({field.offset, field.size}) ||
                          (section.entry && is_damaged(*section.entry));
    if (is_vital) return for_faults_;
    if (section.kind == "metadata") return for_kv_;
    return section.kind == "index" ? for_index_ : for_tensors_;
  }

  std::optional<std::uint64_t> first_fault_in(Region region) const {
    const auto first = std::ranges::lower_bound(fault_offsets_, region.offset);
    if (first == fault_offsets_.end() || !region.holds(*first)) return std::nullopt;
    return *first;
  }

  bool is_damaged(std::size_t position) const {
    const Entry& entry = contents_.entries()[position];
    return !entry.faults.empty() ||
           first_fault_in({entry.descriptor.offset, end_of(entry) - entry.descriptor.offset});
  }

  // The section that starts with `field`, unless that belongs to the one before it.
  std::optional<PageSection> section_from(const Field& field) {
    const Survey& survey = contents_.survey();
    const auto holds = [&](const std::optional<Region>& region) {
      return region && region->holds(field.offset);
    };
    PageSection next{"unread", "Unread bytes", {field.offset}};
    std::optional<std::size_t> number = number_in(field.name, "tensor");
    if (contents_.input().kind == Kind::Descriptor && !survey.entries.empty()) number = 0;
    const std::optional<std::size_t> message = number_in(field.name, "message");
    if (number) {
      next = {"tensor", survey.entries[*number].name, next.region, number};
    } else if (message) {
      number = message;
      next = {"message", cat("Message ", *number, ": ", field.text), next.region};
    } else if (holds(survey.header_region)) {
      next = {"header", "Header", next.region};
    } else if (holds(survey.trailer_region)) {
      next = {"trailer", "Trailer", next.region};
    } else if (holds(survey.index_region)) {
      next = {"index", "Index", next.region};
    } else if (holds(survey.kv_region)) {
      next = {"metadata", "Metadata", next.region};
    } else if (!sections_.empty() && (field.name == "_padding" || last_key_.second)) {
      return std::nullopt;
    }
    const std::pair key(next.kind, number);
    if (!sections_.empty() && key == last_key_) return std::nullopt;
    last_key_ = key;
    return next;
  }

  // Past the most that a page lists, runs of tensors or messages are one section.
  void open(PageSection next) {
    const bool is_kept =
        sections_.size() < kMostSections || !last_key_.second ||
        (next.entry && is_damaged(*next.entry) && sections_.size() < 2 * kMostSections);
    if (is_kept) {
      sections_.push_back(std::move(next));
      left_out_ = 0;
      return;
    }
    if (left_out_++ == 0) sections_.push_back({"more", "", next.region});
    sections_.back().title = counted(left_out_, "more " + next.kind);
  }

  // Of long data, the bytes around its first fault, or else its first.
  std::string row_json(const Field& field) const {
    const Region whole{field.offset, field.size};
    std::uint64_t from = field.offset;
    if (const std::optional<std::uint64_t> fault = first_fault_in(whole)) {
      from += (*fault - field.offset) / kBytesShown * kBytesShown;
    }
    const std::uint64_t most = field.name == "_padding" ? kBytesShown / 4 : kBytesShown;
    const ByteSpan shown =
        bytes_at(contents_.input().bytes(), {from, std::min(most, whole.end() - from)});
    const std::size_t prefix = last_key_.second ? field.name.find("].") : std::string::npos;
    const bool has_prefix =
        prefix != std::string::npos && contents_.input().kind != Kind::Descriptor;
    return cat("[", field.offset, ",", field.size, ",",
               json::string(has_prefix ? field.name.substr(prefix + 2) : field.name), ",",
               short_string(field.text, kLongestTitle), ",", json::bytes(shown),
               from != field.offset ? cat(",", from) : "", "]");
  }

  const Contents& contents_;
  std::span<const std::uint64_t> fault_offsets_;
  std::vector<PageSection> sections_;
  std::pair<std::string, std::optional<std::size_t>> last_key_;  // Its kind and its number.
  std::uint64_t left_out_ = 0;
  PageBudget for_tensors_{1200 << 10};
  PageBudget for_kv_{150 << 10};
  PageBudget for_index_{200 << 10};
  PageBudget for_faults_{300 << 10};
};

}  // namespace

std::vector<PageSection> page_sections(const Contents& contents,
                                       std::span<const std::uint64_t> fault_offsets) {
  SectionCutter cutter(contents, fault_offsets);
  for_each_row(contents, [&](const Field& field) { cutter.add(field); });
  return cutter.take();
}

std::string short_string(std::string_view text, std::size_t most) {
  const std::string_view start = first_characters(text, most);
  return json::string(cat(start, start.size() < text.size() ? "..." : ""));
}

}  // namespace hurray::inspect
