/* A starter adapter: it answers `decode` with the fields that reader.c finds. That earns the
 * verdict "Descriptors"; the Python starter shows what Level 1 adds.
 *
 *     cc -shared -fPIC -I DIRECTORY_OF_hurray_adapter.h adapter.c reader.c -o starter.so
 *     hurray-conformance run --adapter starter.so
 */
#include <hurray_adapter.h>
#include <string.h>

#include "reader.h"

static void put_axes(HurrayCall* call, const char* prefix, const char* name, const uint64_t* axes,
                     unsigned rank) {
  for (unsigned i = 0; i < rank; ++i) {
    if (strstr(name, "strides")) {
      hurray_put_int(call, (int64_t)axes[i], "%s%s[%u]", prefix, name, i);
    } else {
      hurray_put_uint(call, axes[i], "%s%s[%u]", prefix, name, i);
    }
  }
}

static void put_tiles(HurrayCall* call, const Descriptor* d) {
  char prefix[sizeof "inner." * MAX_TILE_LEVELS] = "";
  for (const TileLevel* t = d->tiles; t < d->tiles + d->tile_levels; ++t) {
    put_axes(call, prefix, "tile_shape", t->tile_shape, d->rank);
    hurray_put_uint(call, t->outer_layout, "%souter_layout", prefix);
    hurray_put_uint(call, t->inner_layout, "%sinner_layout", prefix);
    if (t->outer_layout == STRIDED)
      put_axes(call, prefix, "outer_strides", t->outer_strides, d->rank);
    if (t->inner_layout == STRIDED)
      put_axes(call, prefix, "inner_strides", t->inner_strides, d->rank);
    memcpy(prefix + strlen(prefix), "inner.", sizeof "inner.");
  }
}

static void put_descriptor(HurrayCall* call, const Descriptor* d) {
  hurray_put_uint(call, d->version_major, "version_major");
  hurray_put_uint(call, d->version_minor, "version_minor");
  hurray_put_uint(call, d->descriptor_length, "descriptor_length");
  hurray_put_uint(call, d->flags, "flags");
  hurray_put_uint(call, d->type_tag, "type_tag");
  hurray_put_uint(call, d->layout_tag, "layout_tag");
  hurray_put_uint(call, d->rank, "rank");
  put_axes(call, "", "shape", d->shape, d->rank);
  hurray_put_uint(call, d->byte_offset, "byte_offset");

  if (d->layout_tag == STRIDED) put_axes(call, "", "strides", d->strides, d->rank);
  if (d->layout_tag == TILED) put_tiles(call, d);
  if (d->layout_tag == MORTON) put_axes(call, "", "morton_bits", d->morton_bits, d->rank);
  if (d->layout_tag >= COO) hurray_put_uint(call, d->nnz, "nnz");
  if (d->layout_tag == COO) hurray_put_uint(call, d->is_sorted, "is_sorted");
  if (d->layout_tag == CSF) put_axes(call, "", "mode_order", d->mode_order, d->rank);

  hurray_put_uint(call, d->buffer_count, "buffer_count");
  for (unsigned i = 0; i < d->buffer_count; ++i) {
    hurray_put_uint(call, d->buffers[i].byte_size, "buffer[%u].byte_size", i);
    hurray_put_uint(call, d->buffers[i].alignment, "buffer[%u].alignment", i);
    hurray_put_uint(call, d->buffers[i].device_tag, "buffer[%u].device_tag", i);
    hurray_put_uint(call, d->buffers[i].sync_mode, "buffer[%u].sync_mode", i);
    hurray_put_uint(call, d->buffers[i].memory_class, "buffer[%u].memory_class", i);
  }
  if (d->flags & HAS_SHARD) {
    put_axes(call, "", "parent_shape", d->parent_shape, d->rank);
    put_axes(call, "", "shard_offset", d->shard_offset, d->rank);
  }
}

static HurrayAnswer answer(HurrayCall* call) {
  if (strcmp(call->operation, "decode") != 0) return HURRAY_UNSUPPORTED;
  size_t size = 0;
  const uint8_t* bytes = call->get_bytes(call, "bytes", &size);
  Descriptor descriptor;
  const char* error = read_descriptor(bytes, size, &descriptor);
  if (error) return hurray_reject(call, "%s", error);
  put_descriptor(call, &descriptor);
  return HURRAY_ACCEPT;
}

const HurrayAdapter* hurray_adapter(void) {
  static const HurrayAdapter adapter = {
      .abi_version = HURRAY_ADAPTER_ABI_VERSION,
      .struct_size = sizeof(HurrayAdapter),
      .name = "starter-c",
      .version = "1.0",
      .features = "", /* It answers `decode` alone. */
      .answer = answer,
  };
  return &adapter;
}
