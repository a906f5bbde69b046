// Every operation, type and dense layout, each against a memcpy of as many float32 elements. The
// row is the slowest cell, so it shows any combination that falls off a cliff.
#include <algorithm>
#include <functional>

#include "conversion_data.hpp"
#include "hurray/tensor/convert.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/statistics.hpp"

namespace hurray::bench {
namespace {

using enum ElementType;

constexpr std::uint64_t kSide = 2048;
constexpr std::uint64_t kCheckedSide = 128;  // The plain path is too slow for more.
constexpr double kCellSeconds = 0.04;

struct NamedLayout {
  const char* name;
  Layout (*of)(std::int64_t side);
};

// The strided one runs backwards along its rows, with a gap after each.
constexpr std::array kDenseLayouts = {
    NamedLayout{"row-major", [](std::int64_t) -> Layout { return RowMajor{}; }},
    NamedLayout{"column-major", [](std::int64_t) -> Layout { return ColumnMajor{}; }},
    NamedLayout{"strided", [](std::int64_t side) -> Layout { return Strided{{side + 8, -1}}; }},
    NamedLayout{"tiled", [](std::int64_t) -> Layout { return Tiled{{{{64, 64}}}}; }},
    NamedLayout{"morton", [](std::int64_t) -> Layout { return Morton{}; }},
    NamedLayout{"hilbert", [](std::int64_t) -> Layout { return Hilbert{}; }},
};

// Positive, so that every type and scheme holds them.
const Tensor& square_of_values(std::uint64_t side) {
  const auto make = [](std::uint64_t length) {
    const Tensor tensor = weights({length, length});
    float* values = floats_in(tensor.buffers[0]);
    for (std::size_t i = 0; i < length * length; ++i) values[i] = 1 + std::abs(values[i]) * 100;
    return tensor;
  };
  static const Tensor timed = make(kSide);
  static const Tensor checked = make(kCheckedSide);
  return side == kSide ? timed : checked;
}

// Gives a new result, or writes into the buffers of an earlier one.
using Work = std::function<Tensor(const Tensor* into, const ViewOptions&)>;

// Prepares the work from row-major float32 values, with the cell's layout on one side.
using Cell = std::function<Work(const Tensor& values, const Layout&)>;

bool same_result(const Tensor& a, const Tensor& b) {
  return a.descriptor == b.descriptor &&
         std::ranges::equal(a.buffers, b.buffers, [](const Buffer& x, const Buffer& y) {
           return std::ranges::equal(x.bytes(), y.bytes());
         });
}

Comparison against_memcpy(const Cell& cell, const NamedLayout& layout) {
  static const Buffer copied = touched(kSide * kSide * sizeof(float));
  const Tensor& values = square_of_values(kSide);
  const Work work = cell(values, layout.of(kSide));
  const Tensor into = work(nullptr, {});
  const auto copy = [&] {
    std::memcpy(copied.writable_bytes().data(), values.buffers[0].address(), copied.size());
  };
  const auto check = [=] {
    const Work little = cell(square_of_values(kCheckedSide), layout.of(kCheckedSide));
    require(same_result(little(nullptr, {}), little(nullptr, {.path = CodePath::Plain})),
            "the result is the plain path's");
  };
  // There are many cells, so a turn is one call. Only memcpy gets another first, to fill the cache.
  return {Unit::GigaElementsPerSecond,
          {"hurray", repeating([=] { work(&into, {}); }), kSide * kSide, [] {}},
          {{"memcpy", repeating(copy), kSide * kSide, copy}},
          check,
          kCellSeconds};
}

void add_cells(const std::string& prefix, const Cell& cell) {
  for (const NamedLayout& layout : kDenseLayouts) {
    add(cat("conversions.worst/", prefix, layout.name), 0.1,
        [=] { return against_memcpy(cell, layout); });
  }
}

Work converting(const Tensor& tensor, ElementType type, const Layout& layout) {
  return [=](const Tensor* into, const ViewOptions& options) {
    return into != nullptr ? *convert_into(into->buffers, tensor, type, layout, options)
                           : *convert(tensor, type, layout, options);
  };
}

Work copying(const Tensor& tensor, const Layout& layout) {
  return [=](const Tensor* into, const ViewOptions& options) {
    return into != nullptr ? *relayout_into(into->buffers, tensor, layout, options)
                           : *relayout(tensor, layout, options);
  };
}

Work quantizing(const Tensor& tensor, QuantizeSpec spec, const Layout& layout) {
  spec.layout = layout;
  return [=](const Tensor* into, const ViewOptions& options) {
    return into != nullptr ? *quantize_into(into->buffers, tensor, spec, options)
                           : *quantize(tensor, spec, options);
  };
}

Work summarizing(const Tensor& tensor) {
  return [=](const Tensor* /*into*/, const ViewOptions& options) {
    return Tensor{{.statistics = *compute_statistics(tensor, options)}};
  };
}

void add_type(const ElementTypeInfo& info) {
  const ElementType type = info.type;
  add_cells(cat("convert.", info.name, ".from-"), [=](const Tensor& values, const Layout& from) {
    return converting(*convert(values, type, from), Float32, RowMajor{});
  });
  add_cells(cat("convert.", info.name, ".to-"),
            [=](const Tensor& values, const Layout& to) { return converting(values, type, to); });
  add_cells(cat("statistics.", info.name, "."), [=](const Tensor& values, const Layout& from) {
    return summarizing(*convert(values, type, from));
  });
  if (info.category == TypeCategory::Complex) return;
  add_cells(cat("quantize.", info.name, ".from-"), [=](const Tensor& values, const Layout& from) {
    return quantizing(*convert(values, type, from), {.axis = 1}, RowMajor{});
  });
}

// relayout() goes by the width alone.
void add_width(ElementType type) {
  add_cells(cat("relayout.", name(type), ".from-"), [=](const Tensor& values, const Layout& from) {
    return copying(*convert(values, type, from), RowMajor{});
  });
  add_cells(cat("relayout.", name(type), ".to-"), [=](const Tensor& values, const Layout& to) {
    return copying(*convert(values, type), to);
  });
}

// Unsigned codes have zero points.
void add_scheme(Scheme scheme, ElementType storage) {
  const bool symmetric = find_info(storage)->category != TypeCategory::Unsigned;
  for (std::uint32_t axis = 0; axis < (scheme == Scheme::PerTensorAffine ? 1 : 2); ++axis) {
    const QuantizeSpec spec{
        .scheme = scheme, .storage = storage, .axis = axis, .symmetric = symmetric};
    const std::string kind = cat(name(scheme), ".", name(storage), ".axis", axis);
    add_cells("quantize." + kind + ".to-",
              [=](const Tensor& values, const Layout& to) { return quantizing(values, spec, to); });
    add_cells("dequantize." + kind + ".from-", [=](const Tensor& values, const Layout& from) {
      return converting(quantizing(values, spec, from)(nullptr, {}), Float32, RowMajor{});
    });
  }
}

bool add_matrix() {
  for (const ElementTypeInfo& info : kElementTypes) add_type(info);
  for (const ElementType type :
       {Bool, Int2, Int4, Float6E2M3, Int8, Float16, Float32, Float64, Complex128}) {
    add_width(type);
  }
  for (const ElementType storage :
       {Int2, UInt2, Int4, UInt4, Int8, UInt8, Int16, UInt16, Int32, UInt32}) {
    add_scheme(Scheme::PerTensorAffine, storage);
    add_scheme(Scheme::PerChannelAffine, storage);
    if (find_info(storage)->bits <= 8) add_scheme(Scheme::PerBlockAffine, storage);
  }
  add_scheme(Scheme::Nf4, UInt4);
  for (const ElementType storage :
       {Float8E4M3, Float8E5M2, Float6E2M3, Float6E3M2, Float4E2M1, Int8, Int4}) {
    add_scheme(Scheme::Mxfp, storage);
  }
  return true;
}

const bool matrix_rows = add_matrix();

}  // namespace
}  // namespace hurray::bench
