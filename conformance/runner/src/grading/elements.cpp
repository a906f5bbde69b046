#include "grading/elements.hpp"

#include <algorithm>

#include "hurray/descriptor/sizes.hpp"

namespace hurray::runner {
namespace {

std::optional<Descriptor> descriptor_in(const ValuesByName& request, std::string_view name) {
  const auto found = request.find(name);
  if (found == request.end()) return std::nullopt;
  const Result<Descriptor> descriptor = decode_descriptor(found->second.bytes());
  return descriptor ? std::optional(*descriptor) : std::nullopt;
}

Strings items_in(const ValuesByName& request, std::string_view name) {
  const auto found = request.find(name);
  if (found == request.end()) return {};
  const std::string list = found->second.line();
  const std::vector<std::string_view> items = split(list);
  return {items.begin(), items.end()};
}

// The index at `position` in row-major order; nothing if the shape has no such element.
std::optional<Index> index_at(const Shape& shape, std::uint64_t position) {
  if (is_empty(shape)) return std::nullopt;
  Index index = shape;
  for (std::size_t k = shape.size(); k-- > 0; position /= shape[k]) index[k] = position % shape[k];
  return position == 0 ? std::optional(index) : std::nullopt;
}

template <typename Coordinates>
std::string element_text(const Coordinates& index) {
  Strings coordinates;
  for (const auto& coordinate : index) coordinates.push_back(cat(coordinate));
  return "element [" + joined(coordinates, ", ") + "]";
}

std::uint64_t parts_of(const Descriptor& descriptor) {
  const ElementTypeInfo* type = find_info(descriptor.type);
  return type != nullptr && type->category == TypeCategory::Complex ? 2 : 1;
}

// `elements` and `values` run over tensor 0, or over the members of a group one after another.
std::string listed_element(const ValuesByName& request, std::uint64_t item, bool are_values) {
  std::uint64_t skipped = 0;  // Members of the composite that was listed last, at any depth.
  for (std::size_t i = 0;; ++i) {
    const std::optional<Descriptor> d = descriptor_in(request, indexed("tensor", i, "descriptor"));
    if (!d) return "";
    const auto* head = std::get_if<Composite>(&d->layout);
    const bool is_listed = skipped == 0;
    if (is_listed && head != nullptr && !head->is_spatial()) continue;
    skipped += (head != nullptr ? head->member_count : 0);
    if (!is_listed) {
      --skipped;
      continue;
    }
    const std::uint64_t parts = are_values ? parts_of(*d) : 1;
    if (const std::optional<Index> index = index_at(d->shape, item / parts)) {
      const char* part = item % parts == 0 ? "the real part of " : "the imaginary part of ";
      return cat(parts == 2 ? part : "", element_text(*index),
                 i == 0 ? "" : cat(" of ", indexed("tensor", i)));
    }
    const Result<std::uint64_t> count = element_count(d->shape);
    if (!count) return "";
    item -= *count * parts;
  }
}

std::string offset_element(const ValuesByName& request, std::size_t item) {
  const std::optional<Descriptor> d = descriptor_in(request, "bytes");
  const Strings indices = items_in(request, "indices");
  if (!d || (item + 1) * d->rank() > indices.size()) return "";
  return "the offset of " + element_text(std::span(indices).subspan(item * d->rank(), d->rank()));
}

// The first element that `pack` stores in this byte. The request's values bound the search.
std::string packed_element(const ValuesByName& request, std::size_t byte) {
  const std::optional<Descriptor> d = descriptor_in(request, "bytes");
  if (!d) return "";
  const Result<std::uint32_t> width = element_width(*d);
  const std::size_t most = items_in(request, "values").size();
  for (std::size_t position = 0; width && position < most; ++position) {
    const std::optional<Index> index = index_at(d->shape, position);
    if (!index) break;
    const Result<std::int64_t> offset = element_offset(*d, *index);
    if (!offset) break;
    const std::uint64_t bit = d->byte_offset * 8 + static_cast<std::uint64_t>(*offset) * *width;
    if (bit / 8 <= byte && byte <= (bit + *width - 1) / 8) {
      return cat("byte ", byte, " of data, which holds ", element_text(*index), ",");
    }
  }
  return cat("byte ", byte, " of data, which holds no element,");
}

}  // namespace

std::string element_named(const Case& c, const Difference& difference) {
  if (!difference.item) return "";
  const std::string& list = difference.field;
  if (list == "elements" || list == "values") {
    return listed_element(by_name(c.input), *difference.item, list == "values");
  }
  if (list == "offsets") return offset_element(by_name(c.input), *difference.item);
  return c.operation == "pack" ? packed_element(by_name(c.input), *difference.item) : "";
}

}  // namespace hurray::runner
