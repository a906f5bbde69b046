#include "hurray/layout/opaque.hpp"

namespace hurray {

Status PrivateLayout::read(WireReader& in, std::size_t /*rank*/) {
  id = in.read<std::uint64_t>("extension_layout_id", show_hex<16>);
  const auto length = in.read<std::uint32_t>("extension_data_length");
  const ByteSpan bytes = in.read_bytes("extension_data", length);
  data.assign(bytes.begin(), bytes.end());
  return in.status();
}

void PrivateLayout::write(WireWriter& out) const {
  out.write(id);
  out.write(static_cast<std::uint32_t>(data.size()));
  out.write_bytes(data);
}

Status PrivateLayout::validate(const Shape& /*shape*/) const {
  HURRAY_REQUIRE(is_private(tag), "layout.private-encoding"_clause, InvalidLayout, "layout_tag",
                 "0xF0 to 0xFE for a private layout", hex(tag_byte(tag)));
  return {};
}

Status UnknownLayout::validate(const Shape& /*shape*/) const {
  HURRAY_EXPECT(addressing(tag) == Addressing::Opaque && !is_private(tag), InvalidLayout,
                "layout_tag", "an unassigned tag for an unknown layout", hex(tag_byte(tag)));
  return {};
}

}  // namespace hurray
