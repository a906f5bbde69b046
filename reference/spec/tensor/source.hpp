// What stands behind a View: one kind of source for each addressing model.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "hurray/tensor/view.hpp"
#include "tensor/budget.hpp"

namespace hurray {

/// A tensor that has passed the View depth, with what reading any layout's elements needs.
class StoredData {
 public:
  /// Fails for buffers that the host cannot read. Scans the index data. Page tables are small, and
  /// are copied first, so that they stay as they were checked.
  static Result<StoredData> open(const Tensor& tensor, Mode mode);

  const Descriptor& descriptor() const { return *descriptor_; }
  BufferSpans spans() const { return spans_; }
  std::uint32_t width() const { return width_; }

  /// The element at `offset` from `byte_offset`.
  ElementRef at(std::int64_t offset) const { return {base_, offset}; }

  /// Fails for an element wider than ElementBits.
  Result<ElementBits> bits(std::optional<ElementRef> element) const;

  /// The number of the parameters that the element at `index`, or in a paged tensor's `slot`, uses.
  std::uint64_t parameter_entry(const Index& index, std::optional<std::uint64_t> slot) const;

  /// Of a quantized tensor. `entry` is below its parameter_count().
  Parameters parameters(std::uint64_t entry) const;

  /// An element's value, with parameters number `entry` if it is quantized.
  Result<Number> value(std::optional<ElementRef> element, std::uint64_t entry) const;

 private:
  std::shared_ptr<const Descriptor> descriptor_;  // Apart, so that this is cheap to move.
  std::vector<Buffer> buffers_;
  SmallVector<ByteSpan, 4> spans_;
  const std::uint8_t* base_ = nullptr;
  std::uint32_t width_ = 0;
  Mode mode_ = Mode::Strict;

  // Of a quantized tensor.
  Grouping grouping_;
  SchemeFunctions functions_{};
  std::optional<ParameterArrays> arrays_;
  ByteSpan zero_points_;
};

/// Room for an element that is computed and not stored.
using ElementScratch = std::array<std::uint8_t, 16>;

inline ElementRef in_scratch(ElementScratch& scratch, std::uint32_t width, ElementBits bits) {
  store_element(scratch.data(), 0, width, bits);
  return {scratch.data(), 0};
}

/// The types that quantized values are decoded to (ruling member-type).
inline bool holds_dequantized(ElementType type) {
  using enum ElementType;
  return type == Float16 || type == BFloat16 || type == Float32 || type == Float64;
}

using ValueVisitor = FunctionRef<Status(const Index& index, const Number& value)>;

class View::Source {
 public:
  explicit Source(StoredData data) : data_(std::move(data)) {}
  virtual ~Source() = default;

  const StoredData& data() const { return data_; }

  virtual bool is_complete() const { return true; }

  /// The element at an index inside the shape, or nothing if it is not stored.
  virtual Result<std::optional<ElementRef>> find(const Index& index,
                                                 ElementScratch& scratch) const = 0;
  virtual Status for_each(ElementVisitor visit) const = 0;

  /// Of a COO tensor, what Coo::sorted_positions() gave.
  virtual std::span<const std::uint64_t> sorted_positions() const { return {}; }

  /// Visits the stored elements' values, and names the element in any error.
  Status for_each_value(ValueVisitor visit) const;

  /// Spends for the elements that for_each() visits beyond those that buffer 0 has room for.
  virtual Status spend_on_visits(Budget& budget) const;

  /// Whether any of `memory` is in the tensor's buffers, or in its members'.
  virtual bool reads(ByteSpan memory) const;

  virtual std::uint64_t parameter_entry(const Index& index) const {
    return data_.parameter_entry(index, std::nullopt);
  }

 private:
  StoredData data_;
};

using SourcePtr = std::shared_ptr<const View::Source>;

/// The source of a tensor that has passed the View depth.
Result<SourcePtr> open_source(const Tensor& tensor, const ViewOptions& options);

/// The source of any tensor, for a caller that will visit all of it within `budget`.
Result<SourcePtr> open_for_visiting(const Tensor& tensor, const ViewOptions& options,
                                    Budget& budget);

/// open_source(), for a partition or an overlay.
Result<SourcePtr> open_composite_source(const Tensor& tensor, StoredData data,
                                        const ViewOptions& options);

/// The members of a partition's or an overlay's `source`, in order, that share an index with the
/// box of `shape` at `offset`.
std::vector<const View::Source*> members_within(const View::Source& source, const Index& offset,
                                                const Shape& shape);

/// Visits the merged elements of an overlay's `source` that a correction stores, and perhaps
/// others.
Status for_each_corrected(const View::Source& source, Budget& budget, ElementVisitor visit);

/// What a visit to an overlay may spend on each element that a correction stores.
inline constexpr std::size_t kBytesToList = 48;

/// validate() to the View depth, for a reader: what permissive decoding lets through is refused
/// for being uninterpretable, not for being unknown.
Status validate_for_view(const Tensor& tensor);

}  // namespace hurray
