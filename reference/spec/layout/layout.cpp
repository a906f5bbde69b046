#include "hurray/layout/layout.hpp"

#include <utility>

namespace hurray {
namespace {

// std::visit calls through a table for a variant this large, which nothing can inline.
template <typename Visitor>
auto visit_layout(Visitor visit, const Layout& layout) {
#define HURRAY_LAYOUT(type, name, value, addressing) \
  if (const auto* fields = std::get_if<type>(&layout)) return visit(*fields);
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
  if (const auto* fields = std::get_if<PrivateLayout>(&layout)) return visit(*fields);
  return visit(std::get<UnknownLayout>(layout));
}

template <typename L>
Result<Layout> widened(Result<L> layout, const WireReader& in) {
  HURRAY_TRY(in.status());
  HURRAY_TRY(layout);
  return Layout(std::move(*layout));
}

}  // namespace

LayoutTag layout_tag(const Layout& layout) {
  return visit_layout([](const auto& fields) { return fields.tag; }, layout);
}

std::size_t layout_buffer_count(const Layout& layout, std::size_t rank) {
  switch (layout_tag(layout)) {
    case LayoutTag::Composite: return 0;
    case LayoutTag::Coo: return 2;
    case LayoutTag::Csr:
    case LayoutTag::Csc:
    case LayoutTag::BlockPaged: return 3;
    case LayoutTag::Csf: return 2 * rank + 1;
    default: return 1;
  }
}

std::optional<std::uint64_t> layout_nnz(const Layout& layout) {
  return visit_layout(
      []<typename L>(const L& fields) -> std::optional<std::uint64_t> {
        if constexpr (SparseLayout<L>) return fields.nnz;
        return std::nullopt;
      },
      layout);
}

Result<Layout> read_layout(WireReader& in, LayoutTag tag, std::size_t rank) {
#define HURRAY_LAYOUT(type, name, value, addressing) \
  if (tag == LayoutTag::type) return widened(type::read(in, rank), in);
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
  return widened(PrivateLayout::read(in, tag), in);
}

void write_layout(WireWriter& out, const Layout& layout) {
  visit_layout([&](const auto& fields) { fields.write(out); }, layout);
}

Status validate_layout(const Layout& layout, const Shape& shape) {
  return visit_layout([&](const auto& fields) { return fields.validate(shape); }, layout);
}

}  // namespace hurray
