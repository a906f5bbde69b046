// The structs that a C caller fills in: those that the library lends, given back whole or spoiled.
#pragma once

#include "checks.hpp"
#include "hurray_ext.h"

namespace hurray::fuzz {

/// Whether a call worked. One that did not has a message, and threw nothing.
inline bool ok(HurrayStatus status) {
  HURRAY_PROPERTY(status != HURRAY_ERR_INTERNAL_PANIC);
  HURRAY_PROPERTY(status == HURRAY_OK || *hurray_ext_error_message() != '\0');
  return status == HURRAY_OK;
}

inline ByteSpan encoding_of(const HurrayDescriptor* descriptor) {
  const std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  HURRAY_PROPERTY(ok(hurray_ext_descriptor_encode(descriptor, &bytes, &size)));
  return {bytes, size};
}

/// A descriptor that is built from another's fields equals it.
void check_fields(const HurrayDescriptor* descriptor);

/// With one member null, out of range or of another layout, building fails or gives a valid one.
void build_from_spoiled_fields(const HurrayDescriptor* descriptor, Settings& settings);

/// The same two for a file's metadata.
void check_metadata(const HurrayExtFile* file, Settings& settings);

}  // namespace hurray::fuzz
