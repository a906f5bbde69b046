#include "tensor/arrays.hpp"

#include <numeric>

#include "hurray/descriptor/sizes.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

// The arrays in buffers 1 and up. A new layout that has any must name them here.
struct IndexArrayNames {
  using Names = std::vector<std::string>;

  Names operator()(const Coo& /*layout*/) const { return {"indices"}; }
  Names operator()(const Csr& /*layout*/) const { return {"col_indices", "row_ptr"}; }
  Names operator()(const Csc& /*layout*/) const { return {"row_indices", "col_ptr"}; }
  Names operator()(const BlockPaged& /*layout*/) const { return {"block_table", "seq_ptr"}; }
  Names operator()(const Csf& layout) const {
    Names names;
    for (std::size_t level = 0; level < layout.mode_order.size(); ++level) {
      names.push_back(cat("pos_", level));
      names.push_back(cat("crd_", level));
    }
    return names;
  }
  template <DenseLayout L>
  Names operator()(const L& /*layout*/) const {
    return {};
  }
  Names operator()(const Composite& /*layout*/) const { return {}; }
  Names operator()(const PrivateLayout& /*layout*/) const { return {}; }
  Names operator()(const UnknownLayout& /*layout*/) const { return {}; }
};

Array make_array(const Item& item, std::string name, std::size_t buffer, ElementType type,
                 std::uint32_t width, Region part = {0, kOpenEnded}) {
  const ByteSpan bytes = bytes_at(item.tensor.buffers[buffer].bytes(), part);
  // An empty tensor may be a descriptor alone, whose buffers lie nowhere.
  const std::vector<Region>& regions = item.entry->buffers;
  const std::uint64_t start = buffer < regions.size() ? regions[buffer].offset : 0;
  return {std::move(name),
          buffer,
          type,
          width,
          start + part.offset,
          bytes,
          std::uint64_t{bytes.size()} * 8 / width};
}

void add_elements(const Item& item, std::vector<Array>& arrays) {
  const Descriptor& descriptor = item.tensor.descriptor;
  const Result<std::uint32_t> width = element_width(descriptor);
  if (!width) return;
  const bool is_paged = std::holds_alternative<BlockPaged>(descriptor.layout);
  const char* name = is_paged ? "page_pool" : descriptor.quantization ? "codes" : "values";
  // Negative strides reach before byte_offset, so the array starts as early as it can.
  const std::uint64_t start = descriptor.byte_offset % (std::lcm<std::uint64_t>(*width, 8) / 8);
  arrays.push_back(make_array(item, name, 0, descriptor.type, *width, {start, kOpenEnded}));
  arrays.back().origin = (descriptor.byte_offset - start) * 8 / *width;
}

void add_indices(const Item& item, std::vector<Array>& arrays) {
  const Layout& layout = item.tensor.descriptor.layout;
  const auto* paged = std::get_if<BlockPaged>(&layout);
  const bool is_narrow = paged != nullptr && paged->index_type == PageIndexType::UInt32;
  std::size_t buffer = 1;
  for (const std::string& name : std::visit(IndexArrayNames{}, layout)) {
    arrays.push_back(make_array(item, name, buffer++,
                                is_narrow ? ElementType::UInt32 : ElementType::UInt64,
                                is_narrow ? 32 : 64));
  }
}

void add_parameters(const Item& item, std::vector<Array>& arrays) {
  const Descriptor& descriptor = item.tensor.descriptor;
  const auto where = descriptor.scheme() ? parameter_arrays(*descriptor.scheme()) : std::nullopt;
  if (!where) return;
  const std::uint32_t width = find_info(where->scale_type)->bits;
  const Result<std::uint64_t> count = parameter_count(descriptor, *descriptor.scheme());
  const std::uint64_t room = item.tensor.buffers[where->scale_buffer].size();
  const std::uint64_t zero_points = where->zero_point_offset(count ? std::min(*count, room) : room);
  const bool is_shared = where->zero_point_buffer == where->scale_buffer;
  arrays.push_back(make_array(item, kScales, where->scale_buffer, where->scale_type, width,
                              {0, is_shared ? zero_points : room}));
  if (!where->zero_point_buffer) return;
  arrays.push_back(make_array(item, kZeroPoints, *where->zero_point_buffer, ElementType::Int32, 32,
                              {zero_points, kOpenEnded}));
}

}  // namespace

Cell Array::cell(std::uint64_t entry) const {
  const std::uint64_t bit = entry * width;
  Cell found{name, entry, offset + bit / 8, static_cast<std::uint32_t>(bit % 8), width};
  if (find_info(type) != nullptr) {
    found.value =
        decode_element(type, load_element({bytes.data(), static_cast<std::int64_t>(entry)}, width));
  }
  return found;
}

std::uint64_t Array::index_at(std::uint64_t entry) const {
  if (entry >= count) return 0;  // Checked index data never asks, unless the file changes.
  return load_element({bytes.data(), static_cast<std::int64_t>(entry)}, width).low;
}

std::vector<Array> arrays_of(const Item& item) {
  std::vector<Array> arrays;
  if (item.tensor.buffers.empty()) return arrays;
  if (addressing(item.tensor.descriptor.layout) != Addressing::Opaque) {
    add_elements(item, arrays);
    add_indices(item, arrays);
    add_parameters(item, arrays);
  }
  for (std::size_t j = 0; j < item.tensor.buffers.size(); ++j) {
    if (std::ranges::count(arrays, j, &Array::buffer) > 0) continue;
    arrays.push_back(make_array(item, cat("buffer_", j), j, ElementType::UInt8, 8));
  }
  std::ranges::stable_sort(arrays, {}, &Array::buffer);
  return arrays;
}

const Array* find_array(const std::vector<Array>& arrays, std::string_view name) {
  const auto found = std::ranges::find(arrays, name, &Array::name);
  return found != arrays.end() ? &*found : nullptr;
}

std::optional<std::uint64_t> offset_of_value(const Item& item, const Error& error) {
  const std::string_view field = error.field();
  const std::size_t open = field.find('[');
  if (open == std::string::npos || !field.ends_with(']')) return std::nullopt;
  const auto number = parse_integer<std::int64_t>(field.substr(open + 1, field.size() - open - 2));
  const std::vector<Array> arrays = arrays_of(item);
  const std::string_view name = field.substr(0, open);
  const Array* array = name == "values" && !arrays.empty() ? &arrays[0] : find_array(arrays, name);
  if (!number || array == nullptr) return std::nullopt;
  const std::uint64_t entry = array->origin + static_cast<std::uint64_t>(*number);
  return entry < array->count ? std::optional(array->cell(entry).offset) : std::nullopt;
}

}  // namespace hurray::inspect
