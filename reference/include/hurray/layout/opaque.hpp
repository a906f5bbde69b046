// Layouts that can be carried and not interpreted (ruling unknown-and-private).
#pragma once

#include "hurray/layout/common.hpp"

namespace hurray {

/// An implementation's own layout (memory-layout.md, Extension Layouts).
struct PrivateLayout {
  LayoutTag tag = LayoutTag{0xF0};  ///< From 0xF0 to 0xFE.
  std::uint64_t id = 0;             ///< `extension_layout_id`, which tells private layouts apart.
  Bytes data = {};                  ///< The layout's own fields, kept as they were read.

  /// @name What every layout has
  /// layout/common.hpp describes these.
  /// @{
  Status read(WireReader& in, std::size_t rank);
  void write(WireWriter& out) const;
  Status validate(const Shape& shape) const;
  /// @}

  /// The least that any tensor but a composite head has.
  static std::size_t buffer_count(std::size_t /*rank*/) { return 1; }

  friend bool operator==(const PrivateLayout&, const PrivateLayout&) = default;
};

/// A public tag that this version does not know. Its fields have an unknown length, so the buffer
/// table and the sections cannot be found either.
struct UnknownLayout {
  LayoutTag tag = LayoutTag{0x3F};  ///< As the header had it.
  std::uint32_t flags = 0;          ///< The header's, which announce sections somewhere in `rest`.
  Bytes rest = {};                  ///< All of the descriptor after `byte_offset`.

  /// @name What every layout has
  /// layout/common.hpp describes these.
  /// @{
  void write(WireWriter& out) const { out.write_bytes(rest); }
  Status validate(const Shape& shape) const;
  /// @}

  /// The least that any tensor but a composite head has.
  static std::size_t buffer_count(std::size_t /*rank*/) { return 1; }

  friend bool operator==(const UnknownLayout&, const UnknownLayout&) = default;
};

}  // namespace hurray
