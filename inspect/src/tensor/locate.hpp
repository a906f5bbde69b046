// The way from a logical index to the bytes of its element, and on to its value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tensor/arrays.hpp"
#include "tensor/views.hpp"

namespace hurray::inspect {

struct Location {
  std::string tensor;
  Index index;
  std::vector<std::string> steps = {};  ///< How the layout gets from the index to the element.
  std::optional<Cell> element = {};     ///< None if it is not stored.
  std::optional<Parameters> parameters = {};
  std::optional<Cell> scale = {};  ///< None if the descriptor holds it.
  std::optional<Cell> zero_point = {};
  std::optional<Number> value = {};    ///< None for a private type.
  std::vector<Location> members = {};  ///< Of a composite: those that cover the index.
};

class Locator {
 public:
  /// `item` and `options` must outlive it.
  static Result<Locator> open(const Item& item, const Options& options);

  const Item& item() const { return *item_; }
  const View& view() const { return view_; }
  const std::vector<Array>& arrays() const { return arrays_; }

  /// Of a paged tensor.
  const SequenceLengths& sequence_lengths() const { return lengths_; }

  Result<Location> locate(const Index& index) const;

 private:
  Locator(const Item& item, const Options& options, View view);

  Status add_members(Location& location) const;
  Status add_parameters(std::optional<std::uint64_t> slot, Location& location) const;

  const Item* item_;
  const Options* options_;
  View view_;
  std::vector<Array> arrays_;
  SequenceLengths lengths_;
};

/// The index inside a member for one in its head, if the member covers that.
std::optional<Index> index_in_member(const Descriptor& member, const Index& index);

/// The contents of a tensor's buffers, as the layouts take them.
std::vector<ByteSpan> spans_of(const Tensor& tensor);

}  // namespace hurray::inspect
