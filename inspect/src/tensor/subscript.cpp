#include "tensor/subscript.hpp"

#include <algorithm>

#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

Error bad_subscript(std::string_view part, const Text& why) {
  return {ErrorKind::InvalidArgument, cat("the subscript ", in_quotes(part), " ", why)};
}

Result<std::int64_t> parse_bound(std::string_view text, std::int64_t absent) {
  if (text.empty()) return absent;
  const std::optional<std::int64_t> number = parse_integer<std::int64_t>(text);
  if (!number || *number == INT64_MIN) return bad_subscript(text, "is not an integer");
  return *number;
}

Result<Range> parse_single(std::string_view text, std::int64_t extent) {
  if (text.empty()) return bad_subscript(text, "is not an integer");
  HURRAY_ASSIGN(const std::int64_t index, parse_bound(text, 0));
  if (index >= extent || index < -extent) {
    return Error(ErrorKind::IndexOutOfBounds,
                 cat("the index ", index, " is outside a dimension of ", extent));
  }
  return Range{static_cast<std::uint64_t>(index < 0 ? index + extent : index), 1};
}

Result<Range> parse_slice(std::string_view text, std::int64_t extent) {
  std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() > 3) return bad_subscript(text, "has more than start:stop:step");
  parts.resize(3);
  HURRAY_ASSIGN(const std::int64_t step, parse_bound(parts[2], 1));
  if (step == 0) return bad_subscript(text, "has a step of 0");
  HURRAY_ASSIGN(std::int64_t start, parse_bound(parts[0], step > 0 ? 0 : INT64_MAX));
  HURRAY_ASSIGN(std::int64_t stop, parse_bound(parts[1], step > 0 ? INT64_MAX : -extent - 1));
  // Going backwards, -1 stands for the place before the first index.
  const std::int64_t lowest = step > 0 ? 0 : -1;
  for (std::int64_t* bound : {&start, &stop}) {
    *bound = std::clamp(*bound < 0 ? *bound + extent : *bound, lowest, extent + lowest);
  }
  const std::int64_t distance = std::max<std::int64_t>(step > 0 ? stop - start : start - stop, 0);
  return Range{
      static_cast<std::uint64_t>(start),
      ceil_div(static_cast<std::uint64_t>(distance), static_cast<std::uint64_t>(std::abs(step))),
      step};
}

}  // namespace

Shape Subscript::counts() const {
  Shape counts;
  for (const Range& range : ranges) counts.push_back(range.count);
  return counts;
}

Index Subscript::index_of(const Index& selected) const {
  Index index(ranges.size());
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    index[k] = ranges[k].start + selected[k] * static_cast<std::uint64_t>(ranges[k].step);
  }
  return index;
}

Result<Subscript> parse_subscript(std::string_view text, const Shape& shape) {
  std::string compact(text);
  std::erase(compact, ' ');
  std::vector<std::string_view> parts;
  if (!compact.empty()) parts = split(compact, ',');
  auto rest = std::ranges::find(parts, "...");
  if (rest != parts.end()) rest = parts.erase(rest);
  if (parts.size() > shape.size()) {
    return bad_subscript(text,
                         cat("has more than the tensor's ", counted(shape.size(), "dimension")));
  }
  parts.insert(rest, shape.size() - parts.size(), ":");

  Subscript subscript;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    // Only an empty tensor can have a larger extent.
    const auto extent = static_cast<std::int64_t>(std::min<std::uint64_t>(shape[k], INT64_MAX));
    const bool is_slice = parts[k].find(':') != std::string::npos;
    HURRAY_ASSIGN(const Range range,
                  is_slice ? parse_slice(parts[k], extent) : parse_single(parts[k], extent));
    subscript.ranges.push_back(range);
    if (is_slice) subscript.shape.push_back(range.count);
  }
  return subscript;
}

}  // namespace hurray::inspect
