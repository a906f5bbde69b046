#include "survey/rows.hpp"

#include <array>

#include "hurray/io/annotate.hpp"
#include "read_in_place.hpp"
#include "survey/messages.hpp"

namespace hurray::inspect {
namespace {

std::vector<InputPart> parts_of(const Survey& survey, std::uint64_t size) {
  using Part = InputPart::Kind;
  std::vector<InputPart> parts;
  const auto add = [&](Part kind, const std::optional<Region>& region, std::size_t tensor = 0,
                       std::size_t buffer = 0, std::string_view name = {}) {
    if (!region || region->offset > size) return;
    parts.push_back({kind, region->offset, region->size, tensor, buffer, name});
  };
  add(Part::Header, survey.header_region);
  for (std::size_t i = 0; i < survey.entries.size(); ++i) {
    const Entry& entry = survey.entries[i];
    const std::string_view name =
        entry.naming != Naming::Position ? entry.name : std::string_view();
    add(Part::Descriptor, entry.descriptor, i);
    for (std::size_t j = 0; j < entry.buffers.size(); ++j)
      add(Part::Data, entry.buffers[j], i, j, name);
  }
  add(Part::Kv, survey.kv_region);
  add(Part::IndexSection, survey.index_region);
  const bool has_trailer = survey.trailer_region && survey.trailer_region->end() <= size;
  add(has_trailer ? Part::Trailer : Part::Unread, survey.trailer_region);
  for (const Region& region : survey.unread) add(Part::Unread, region);
  return parts;
}

// The authors' inspector prints a Standard memory class and the reserved byte after it as one row.
class HandleRows final : public Listener {
 public:
  explicit HandleRows(FunctionRef<void(const Field&)> visit) : visit_(visit) {}

  void on_field(const Field& field) override {
    const bool is_zero = field.bytes.size() == 1 && field.bytes[0] == 0;
    if (memory_class_ && is_zero && field.name.ends_with("]._reserved")) {
      constexpr std::array<std::uint8_t, 2> kZeros = {};
      visit_({field.name, memory_class_->offset, kZeros.size(), kZeros});
      memory_class_.reset();
      return;
    }
    flush();
    if (is_zero && field.name.ends_with("].memory_class")) {
      memory_class_ = Row{field.name, field.offset, field.size, {0}, field.value, field.text};
    } else {
      visit_(field);
    }
  }

  void flush() {
    if (memory_class_) visit_(memory_class_->field());
    memory_class_.reset();
  }

 private:
  FunctionRef<void(const Field&)> visit_;
  std::optional<Row> memory_class_;  // Held back until the next row has come.
};

// The regions of the selected tensors, by offset.
std::vector<Region> selected_regions(const Contents& contents) {
  std::vector<Region> regions;
  for (std::size_t i = 0; contents.is_narrowed() && i < contents.entries().size(); ++i) {
    if (!contents.is_selected(i)) continue;
    const Entry& entry = contents.entries()[i];
    regions.push_back(entry.descriptor);
    if (entry.readable) regions.back().size = end_of(entry) - entry.descriptor.offset;
    regions.push_back(entry.listing);
  }
  std::ranges::sort(regions, {}, &Region::offset);
  return regions;
}

}  // namespace

void for_each_row(const Contents& contents, FunctionRef<void(const Field&)> visit) {
  const std::vector<Region> regions = selected_regions(contents);
  auto region = regions.begin();
  const auto if_selected = [&](const Field& field) {
    const std::uint64_t end = field.offset + field.size;
    while (region != regions.end() && region->end() < end) ++region;
    const bool is_inside = region != regions.end() && region->offset <= field.offset;
    if (is_inside || !contents.is_narrowed()) visit(field);
  };
  const Input& input = contents.input();
  const Survey& survey = contents.survey();
  const ByteSpan bytes = input.bytes();
  HandleRows rows(if_selected);
  if (input.kind == Kind::Descriptor) {
    // The survey has the error.
    static_cast<void>(annotate(bytes, Kind::Descriptor, Mode::Permissive, rows));
  } else if (input.kind == Kind::Messages) {
    list_message_fields(bytes, rows);
  } else {
    annotate_parts(bytes, parts_of(survey, bytes.size()), rows, read_in_place(Mode::Permissive),
                   survey.header.version_minor);
  }
  rows.flush();
}

}  // namespace hurray::inspect
