// The tensor descriptor (metadata.md): decode, encode and validate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hurray/core/element_type.hpp"
#include "hurray/core/listener.hpp"
#include "hurray/core/mode.hpp"
#include "hurray/core/result.hpp"
#include "hurray/core/shape.hpp"
#include "hurray/descriptor/buffer_handle.hpp"
#include "hurray/descriptor/sections.hpp"
#include "hurray/layout/layout.hpp"

namespace hurray {

/// @{
/// The version of the descriptor format that is written. A newer minor version is read too.
inline constexpr std::uint8_t kVersionMajor = 1;
inline constexpr std::uint8_t kVersionMinor = 0;
/// @}

/// "HRRY", read as a little-endian integer.
inline constexpr std::uint32_t kDescriptorMagic = 0x59525248;

/// @{
/// The bytes up to the end of `descriptor_length`, and of the fixed header.
inline constexpr std::size_t kDescriptorPrefixSize = 10;
inline constexpr std::size_t kDescriptorHeaderSize = 20;
/// @}

/// @{
/// A bit of the header's `flags`, which says that this optional section is present.
inline constexpr std::uint32_t kHasQuantization = 1U << 0;
inline constexpr std::uint32_t kHasShard = 1U << 1;
inline constexpr std::uint32_t kHasExtensionType = 1U << 2;
inline constexpr std::uint32_t kHasStatistics = 1U << 3;
inline constexpr std::uint32_t kHasCompositeMember = 1U << 4;
/// @}

/// Plain data. The flags, the rank and the length are derived, so they cannot disagree with it.
struct Descriptor {
  ElementType type = ElementType::Float32;  ///< As stored: if quantized, that of the codes.
  Shape shape = {};                         ///< Logical, whatever the layout.
  Layout layout = RowMajor{};               ///< With its own wire fields.
  std::uint64_t byte_offset = 0;            ///< Of the first logical element, in buffer 0.
  BufferTable buffers = {};                 ///< The layout's, and then any scales and zero points.
  /// @{
  /// An optional section. flags() has a bit for each one that is present.
  std::optional<QuantizationSection> quantization = {};
  std::optional<Shard> shard = {};
  std::optional<Statistics> statistics = {};
  std::optional<ExtensionType> extension_type = {};
  std::optional<MemberRole> member_role = {};
  /// @}

  /// @{
  /// A newer minor version, and the bytes that it adds after the last section, are kept as read.
  std::uint8_t version_minor = kVersionMinor;
  Bytes trailing = {};
  /// @}

  /// The number of dimensions, which is 0 for a scalar.
  std::size_t rank() const { return shape.size(); }
  /// The header's field: kHasQuantization and the like, for the sections that are present.
  std::uint32_t flags() const;

  /// The quantization scheme. Null if there is none, or only a raw payload.
  const Quantization* scheme() const {
    return quantization && quantization->scheme ? &*quantization->scheme : nullptr;
  }

  /// Which elements share quantization parameters: all of them, if there is no scheme.
  Grouping grouping() const { return scheme() ? hurray::grouping(*scheme()) : Grouping{}; }

  /// Compares every field and section.
  friend bool operator==(const Descriptor& a, const Descriptor& b);
};

/// What decoding, validating and encoding let through.
struct DescriptorOptions {
  Mode mode = Mode::Strict;  ///< Strict refuses whatever the library cannot interpret.

  /// The `extension_layout_id` of each private layout that strict mode is to let through.
  std::vector<std::uint64_t> known_private_layouts = {};
};

/// Decodes and validates the descriptor at the start of `input`, and ignores what follows it.
/// A listener hears each field that was read, also when decoding then fails. `origin` is added to
/// every offset, for a descriptor that lies inside a stream or a file.
Result<Descriptor> decode_descriptor(ByteSpan input, const DescriptorOptions& options = {},
                                     Listener* listener = nullptr, std::uint64_t origin = 0);

/// Checks the magic, the version and the length in the first kDescriptorPrefixSize bytes, and gives
/// the length.
Result<std::uint32_t> peek_descriptor_length(ByteSpan input, Listener* listener = nullptr,
                                             std::uint64_t origin = 0);

/// Checks every rule that the descriptor alone decides: the Parse depth.
Status validate(const Descriptor& descriptor, const DescriptorOptions& options = {});

/// Validates and encodes. What was decoded encodes to the same bytes under the same options.
Result<Bytes> encode(const Descriptor& descriptor, const DescriptorOptions& options = {});

/// As encode(), into `output`, which needs encoded_size() bytes. Gives the number written. If it is
/// too small, its contents are unspecified.
Result<std::size_t> encode_into(MutableByteSpan output, const Descriptor& descriptor,
                                const DescriptorOptions& options = {});

/// The `descriptor_length`.
std::size_t encoded_size(const Descriptor& descriptor);

}  // namespace hurray
