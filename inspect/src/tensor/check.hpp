// What only reading a tensor's data shows: bad indices and scales, and a digest that differs.
#pragma once

#include <string>
#include <vector>

#include "hurray/io/digests.hpp"
#include "survey/contents.hpp"

namespace hurray::inspect {

struct Findings {
  std::vector<Fault> faults;       ///< The survey's too.
  std::vector<std::string> notes;  ///< What could not be checked, and what is odd but valid.
  std::vector<Fault> refusals;     ///< Tensors that would take more work than is allowed.
  std::uint64_t tensors = 0;
  std::uint64_t digests = 0;  ///< The number that were checked.
};

/// Checks the selected tensors strictly and to the Full depth.
Findings check_data(const Contents& contents, const Options& options);

/// As check_data(), then their digests; and of a valid input, notes the writer's rules it breaks.
Findings check_contents(const Contents& contents, const Options& options);

/// The digest of an entry's descriptor and buffers, as they are now.
std::uint32_t digest_of(ByteSpan input, const Entry& entry);

}  // namespace hurray::inspect
