// A pointer array that cuts a coordinate array into sorted slices: one level of CSR, CSC or CSF.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "hurray/core/bytes.hpp"
#include "hurray/core/result.hpp"

namespace hurray {

/// The first position in [begin, end) where `is_before` is false, given that it is true up to
/// there.
template <typename Predicate>
std::uint64_t first_not(std::uint64_t begin, std::uint64_t end, Predicate is_before) {
  while (begin < end) {
    const std::uint64_t middle = begin + (end - begin) / 2;
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// The names and clauses under which a layout's slices are checked.
struct SliceRules {
  std::string pointers;
  std::string coordinates;
  Clause start;
  Clause monotonic;
  Clause end;
  Clause order;
  Clause bounds;
};

struct SortedSlices {
  ByteSpan pointers;
  ByteSpan coordinates;

  std::uint64_t pointer(std::uint64_t slice) const {
    return load_entry<std::uint64_t>(pointers, slice);
  }
  std::uint64_t coordinate(std::uint64_t position) const {
    return load_entry<std::uint64_t>(coordinates, position);
  }

  /// Where a slice's coordinates begin and end. Whatever the arrays hold, it reads and gives only
  /// positions inside them, since another thread or process may change them after the checks.
  std::pair<std::uint64_t, std::uint64_t> positions(std::uint64_t slice) const;

  /// The pointers of `slices` slices must run from 0 to `count` and never go down.
  Status check_pointers(const SliceRules& rules, std::uint64_t slices, std::uint64_t count) const;

  /// Given good pointers, each slice's coordinates must rise and stay below `extent`.
  Status check_coordinates(const SliceRules& rules, std::uint64_t slices,
                           std::uint64_t extent) const;

  /// The position of `wanted` in a slice.
  std::optional<std::uint64_t> find(std::uint64_t slice, std::uint64_t wanted) const;
};

}  // namespace hurray
