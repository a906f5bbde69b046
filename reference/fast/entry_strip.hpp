// A tensor as a list of entries, a strip of them at a time: the form in which a sparse layout meets
// any other. Whatever belongs to an entry, be it a scale or a place in a dense result, is found in
// an Array by the entry's index.
#pragma once

#include <vector>

#include "fast/hilbert_cubes.hpp"
#include "fast/values.hpp"

namespace hurray::kernels {

/// Entry `i` has cell `i` and the index `coordinates[k][i]`, which is inside the shape. The cells
/// may be read up to a multiple of kStep.
struct EntryStrip {
  std::size_t count = 0;
  const std::uint8_t* cells = nullptr;
  PerDimension<std::ptrdiff_t*> coordinates = {};
};

using StripVisitor = FunctionRef<bool(const EntryStrip&)>;

/// Where entries lie in an array.
class EntryPlaces {
 public:
  /// `array` has `shape`, and outlives this. About so many `entries` will be looked up.
  EntryPlaces(const Array& array, const Shape& shape, std::uint64_t entries);

  /// They last until the next call.
  std::span<const std::ptrdiff_t> of(const EntryStrip& strip);

 private:
  const Array& array_;
  std::vector<std::vector<std::ptrdiff_t>> tables_;  // Of the terms that take divisions.
  std::optional<HilbertCubes> cubes_;
  Scratch<std::ptrdiff_t> places_;
};

/// The parameters of each entry, as Scales gives those of a dense strip.
class EntryScales {
 public:
  EntryScales(const Simd& simd, const ScaleArrays& arrays, const Shape& shape,
              std::uint64_t entries);

  /// Nothing for parameters that the plain path must judge.
  std::optional<Applied> of(const EntryStrip& strip);

 private:
  // One of the two arrays, as float32.
  class Floats {
   public:
    Floats(const Simd& simd, const void* stored, ElementType type);
    const std::uint8_t* at(std::span<const std::ptrdiff_t> places);

   private:
    Memory memory_;
    Steps steps_;
    Converter converter_;
    Scratch<std::uint8_t> cells_;
    Scratch<std::uint8_t> floats_;
  };

  EntryPlaces places_;
  Floats scales_;
  std::optional<Floats> zero_points_;
};

}  // namespace hurray::kernels
