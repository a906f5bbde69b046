// Copying a box of an array out of a file, whatever decides where its elements lie.
#pragma once

#include "hurray/io/transfer.hpp"
#include "hurray/tensor/convert.hpp"

namespace hurray {

/// What is known of how an element's offset follows from its index. The more, the less it is asked.
enum class Spacing : std::uint8_t {
  Even,       ///< Each range's indices lie equally far apart.
  Separable,  ///< The offset is a sum with a term for each dimension.
  Any,
};

/// An array in a file: a tensor's elements, its scales or its zero points.
struct StoredArray {
  const RandomAccess& bytes;
  std::uint64_t origin;  ///< The byte at which offset 0 lies.
  std::uint32_t width;   ///< Of an element, in bits.
  FunctionRef<std::int64_t(const Index&)> offset;
  Spacing spacing;
};

/// Where the elements of a box go: the place of its first, and a step for each dimension.
struct Destination {
  std::uint8_t* data;
  std::int64_t first;
  Strides steps;
};

/// The dimension along which the box's elements lie closest together. The rank is not 0.
std::size_t closest_axis(const StoredArray& array, const Box& box);

/// Copies the elements of `box`, which has a range that is not empty for every dimension. Those
/// that lie close together share a read.
Status gather(const StoredArray& array, const Box& box, const Destination& destination);

}  // namespace hurray
