#include "quant/rules.hpp"

#include <algorithm>
#include <bit>

namespace hurray {
namespace {

std::string names_of(std::initializer_list<ElementType> types) {
  std::string names;
  for (const ElementType type : types) names += cat(names.empty() ? "" : ", ", name(type));
  return types.size() == 1 ? names : cat("one of ", names);
}

std::string show_zero_point_index(std::uint64_t index) {
  return index == UINT32_MAX ? "none (symmetric)" : cat(index);
}

Status require_parameter_buffer(const char* field, std::uint32_t index,
                                const QuantizedTensorInfo& tensor, Clause in_table) {
  HURRAY_REQUIRE(index != 0, "quant.data-buffer"_clause, InvalidQuantization, field,
                 "a buffer other than the data's", 0);
  HURRAY_REQUIRE(index < tensor.buffers, in_table, InvalidQuantization, field,
                 cat("less than buffer_count, ", tensor.buffers), index);
  HURRAY_REQUIRE(index >= tensor.layout_buffers, "quant.parameter-order"_clause,
                 InvalidQuantization, field,
                 cat("a buffer after the layout's ", tensor.layout_buffers), index);
  return {};
}

}  // namespace

Status require_storage(ElementType storage, std::initializer_list<ElementType> allowed,
                       Clause clause) {
  HURRAY_REQUIRE(std::find(allowed.begin(), allowed.end(), storage) != allowed.end(), clause,
                 InvalidQuantization, "type_tag", names_of(allowed), name(storage));
  return {};
}

Status require_axis(std::uint32_t axis, const Shape& shape, Clause clause) {
  HURRAY_REQUIRE(axis < shape.size(), clause, InvalidQuantization, "axis",
                 cat("less than the rank, ", shape.size()), axis);
  HURRAY_REQUIRE(shape[axis] != kDynamic, "quant.dynamic-axis"_clause, InvalidQuantization,
                 indexed("shape", axis), "a known extent on the quantization axis", "dynamic");
  return {};
}

Status require_block_size(std::uint32_t block_size, std::uint32_t least, std::uint64_t extent,
                          Clause size_clause, Clause extent_clause) {
  HURRAY_REQUIRE(std::has_single_bit(block_size) && block_size >= least, size_clause,
                 InvalidQuantization, "block_size", cat("a power of two from ", least, " up"),
                 block_size);
  HURRAY_REQUIRE(extent == 0 || block_size <= extent, extent_clause, InvalidQuantization,
                 "block_size", cat("at most the axis's extent, ", extent), block_size);
  return {};
}

Status require_parameter_buffers(const ParameterArrays& arrays, const QuantizedTensorInfo& tensor,
                                 Clause in_table) {
  HURRAY_TRY(require_parameter_buffer("scale_buffer_index", arrays.scale_buffer, tensor, in_table));
  if (!arrays.zero_point_buffer) return {};
  return require_parameter_buffer("zero_point_buffer_index", *arrays.zero_point_buffer, tensor,
                                  in_table);
}

Status read_zero_point_index(WireReader& in, std::uint16_t flags, Clause symmetric_clause,
                             std::optional<std::uint32_t>& buffer) {
  const auto index = in.read<std::uint32_t>("zero_point_buffer_index", show_zero_point_index);
  HURRAY_TRY(in.status());
  const bool symmetric = (flags & kSymmetricFlag) != 0;
  HURRAY_REQUIRE(!symmetric || index == UINT32_MAX, symmetric_clause, InvalidQuantization,
                 "zero_point_buffer_index", "0xFFFFFFFF when symmetric", index);
  buffer = symmetric ? std::nullopt : std::optional(index);
  return {};
}

}  // namespace hurray
