#include "hurray/layout/layout.hpp"

namespace hurray {

LayoutTag layout_tag(const Layout& layout) {
  return std::visit([](const auto& fields) { return fields.tag; }, layout);
}

std::size_t layout_buffer_count(const Layout& layout, std::size_t rank) {
  return std::visit(
      [rank]<typename L>(const L& /*fields*/) -> std::size_t {
        if constexpr (DenseLayout<L>) {
          return 1;
        } else {
          return L::buffer_count(rank);
        }
      },
      layout);
}

std::optional<std::uint64_t> layout_nnz(const Layout& layout) {
  return std::visit(
      []<typename L>(const L& fields) -> std::optional<std::uint64_t> {
        if constexpr (SparseLayout<L>) return fields.nnz;
        return std::nullopt;
      },
      layout);
}

Status validate_layout(const Layout& layout, const Shape& shape) {
  return std::visit([&](const auto& fields) { return fields.validate(shape); }, layout);
}

}  // namespace hurray
