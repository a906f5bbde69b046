// Two small pictures of a tensor, as JSON for the page: its values, and the order in which its
// layout stores them. Each is sampled, so its size does not depend on the tensor's.
#pragma once

#include <string>

#include "survey/contents.hpp"

namespace hurray::inspect {

struct Pictures {
  std::string values;
  std::string order;
};

/// The picture of the values has at most `side` rows and columns.
Result<Pictures> draw(const Item& item, const Options& options, std::uint64_t side);

}  // namespace hurray::inspect
