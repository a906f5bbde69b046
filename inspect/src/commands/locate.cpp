// --locate: from NAME[i, j] to its bytes and its value.
#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "tensor/subscript.hpp"
#include "text/describe.hpp"
#include "text/location.hpp"

namespace hurray::inspect {
namespace {

Result<Location> locate_element(const Item& item, const std::string& subscript,
                                const Options& options) {
  const Descriptor& descriptor = item.tensor.descriptor;
  if (is_group(descriptor)) {
    return Error(ErrorKind::InvalidArgument, "a group has no elements of its own: name a member");
  }
  HURRAY_ASSIGN(const Locator locator, Locator::open(item, options));
  HURRAY_ASSIGN(const Subscript part, parse_subscript(subscript, descriptor.shape));
  if (!part.shape.empty()) {
    return Error(ErrorKind::InvalidArgument,
                 cat("--locate takes NAME[i, j, ...], with one index for each dimension of ",
                     shape_text(descriptor.shape)));
  }
  return locator.locate(part.index_of(Index(descriptor.rank())));
}

}  // namespace

Exit show_location(const Input& input, const Options& options) {
  const Contents contents(input, options);
  Targets targets = find_targets(contents, options);
  if (options.json) print("{");
  for_each_target(contents, targets, [&](const Item& item) -> Status {
    const Result<Location> location = locate_element(item, targets.subscript.value_or(""), options);
    if (!location) return about_values(item, location.error());
    print(options.json ? location_members(*location) + ", " : location_text(*location));
    return {};
  });
  if (options.json) print(errors_json(targets.faults) + "}\n");
  return report(input, targets.faults);
}

}  // namespace hurray::inspect
