// What the functions of hurray_ext.h share: their tensor handle, and the reading of C structs.
#pragma once

#include "hurray/tensor/convert.hpp"
#include "hurray_ext.h"
#include "standard.hpp"

namespace hurray::capi {

struct TensorState {
  Tensor tensor = {};
  DescriptorOptions options = {};
  mutable Owned<HurrayDescriptor> descriptor = {};  ///< Made when it is first lent.
};

/// Copies a struct that starts with `struct_size` over a zeroed one of `size` bytes. A newer
/// caller's is accepted if the members that this version lacks are zero.
Status copy_versioned(void* target, std::size_t size, std::size_t first_size, const void* source,
                      std::string_view argument);

/// All defaults if `source` is null. `first_size` is what the struct had before it grew.
template <typename T>
Result<T> read_struct(const T* source, std::string_view argument,
                      std::size_t first_size = sizeof(T)) {
  T copy = {};
  if (source != nullptr)
    HURRAY_TRY(copy_versioned(&copy, sizeof copy, first_size, source, argument));
  return copy;
}

/// A caller's array with an entry for each dimension.
template <typename T>
Result<PerDimension<T>> per_dimension(const T* data, std::size_t rank, std::string_view argument) {
  HURRAY_REQUIRE(rank <= kMaxRank, "shape.rank-limit"_clause, InvalidShape, "rank",
                 cat("at most ", kMaxRank), rank);
  HURRAY_ASSIGN(const auto values, array_of(data, rank, argument));
  return PerDimension<T>(values);
}

Result<DescriptorOptions> to_options(const HurrayExtDecodeOptions* options);
Result<ViewOptions> to_options(const HurrayExtViewOptions* options);

Result<Box> to_box(const HurrayExtRange* ranges, std::uint32_t count);

/// A whole function that reads a box of a handle whose state is a View or a FileView.
template <typename H>
HurrayStatus read_box_of(const H* view, const HurrayExtRange* ranges, std::uint32_t range_count,
                         std::uint8_t type, const HurrayExtViewOptions* options, void* out,
                         std::size_t capacity) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, view);
    HURRAY_ASSIGN(const Box box, to_box(ranges, range_count));
    HURRAY_ASSIGN(const ViewOptions given, to_options(options));
    HURRAY_ASSIGN(const auto bytes, array_of(static_cast<std::uint8_t*>(out), capacity, "out"));
    return read_box(bytes, state, box, ElementType{type}, given);
  });
}

/// The layout of a tensor of `shape`, with the defaults that hurray_ext.h promises.
Result<Layout> to_layout(const HurrayExtLayout* layout, const Shape& shape);

/// Points into `layout` and into `levels`, which it fills.
HurrayExtLayout from_layout(const Layout& layout, std::vector<HurrayExtTileLevel>& levels);

Result<Quantization> to_quantization(const HurrayExtQuantization* quantization);
HurrayExtQuantization from_quantization(const QuantizationSection& section);

Status require_not_head(const Descriptor& descriptor);

/// Gives a list and a context over `buffers`, which `descriptor` tells the truth about.
Status export_buffers(const Descriptor& descriptor, const std::vector<Buffer>& buffers,
                      const DescriptorOptions& options, HurrayBufferList** out_list,
                      HurrayTensorContext** out_context);

/// Lets through whatever either lets through.
DescriptorOptions merged(DescriptorOptions a, const DescriptorOptions& b);

}  // namespace hurray::capi

struct HurrayExtTensor
    : hurray::capi::Handle<hurray::capi::HandleTag::Tensor, hurray::capi::TensorState> {};
