// Any one layout.
#pragma once

#include <variant>

#include "hurray/layout/block_paged.hpp"
#include "hurray/layout/common.hpp"
#include "hurray/layout/composite.hpp"
#include "hurray/layout/compressed.hpp"
#include "hurray/layout/contiguous.hpp"
#include "hurray/layout/coo.hpp"
#include "hurray/layout/csf.hpp"
#include "hurray/layout/hilbert.hpp"
#include "hurray/layout/morton.hpp"
#include "hurray/layout/opaque.hpp"
#include "hurray/layout/strided.hpp"
#include "hurray/layout/tiled.hpp"

namespace hurray {

/// One of the twelve public layouts with its fields, or one that can only be carried.
using Layout = std::variant<
#define HURRAY_LAYOUT(type, name, tag, addressing) type,
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
    PrivateLayout, UnknownLayout>;

/// The byte for the header, also of a private or unknown layout.
LayoutTag layout_tag(const Layout& layout);

/// How the layout finds its elements. Opaque for a private or unknown one.
inline Addressing addressing(const Layout& layout) { return addressing(layout_tag(layout)); }

/// The buffers that the layout itself uses. Quantization parameters come after them.
std::size_t layout_buffer_count(const Layout& layout, std::size_t rank);

/// The entries that a sparse layout stores. Nothing for any other.
std::optional<std::uint64_t> layout_nnz(const Layout& layout);

/// The layout's own rules.
Status validate_layout(const Layout& layout, const Shape& shape);

}  // namespace hurray
