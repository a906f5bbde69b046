/* Follows spec/metadata.md from top to bottom, and refuses only what a reader must. */
#include "reader.h"

#include <string.h>

/* The first error sticks, and reads past the end give 0, so callers need not check each step. */
typedef struct {
  const uint8_t* bytes;
  size_t at, end;
  const char* error;
} Cursor;

static int require(Cursor* in, int holds, const char* error) {
  if (!holds && !in->error) in->error = error;
  return holds;
}

static uint64_t take(Cursor* in, size_t width) {
  uint64_t value = 0;
  if (!require(in, in->at + width <= in->end, "a field lies past the end")) return 0;
  for (size_t i = 0; i < width; ++i) value |= (uint64_t)in->bytes[in->at++] << (8 * i);
  return value;
}

static void take_axes(Cursor* in, size_t width, uint32_t rank, uint64_t* axes) {
  for (uint32_t i = 0; i < rank; ++i) axes[i] = take(in, width);
}

static int is_tier_1_type(uint8_t tag) {
  return (tag >= 0x01 && tag <= 0x04) || (tag >= 0x10 && tag <= 0x17) || tag == 0x20;
}

static void read_header(Cursor* in, Descriptor* d) {
  require(in, take(in, 4) == 0x59525248, "the magic is not HRRY");
  d->version_major = (uint8_t)take(in, 1);
  d->version_minor = (uint8_t)take(in, 1);
  require(in, d->version_major == 1, "the major version is not 1");
  d->descriptor_length = (uint32_t)take(in, 4);
  if (require(in, d->descriptor_length <= in->end, "the input is shorter than descriptor_length")) {
    in->end = d->descriptor_length;
  }
  d->flags = (uint32_t)take(in, 4);
  require(in, d->flags <= KNOWN_FLAGS, "a reserved flag is set");
  require(in, !(d->flags & (HAS_QUANTIZATION | HAS_EXTENSION_TYPE)), "a section is not Level 1");
  d->type_tag = (uint8_t)take(in, 1);
  require(in, is_tier_1_type(d->type_tag), "the element type is unknown");
  d->layout_tag = (uint8_t)take(in, 1);
  d->rank = (uint32_t)take(in, 4);
  require(in, d->rank <= MAX_RANK, "the rank is above 64");
}

static void read_tiles(Cursor* in, Descriptor* d) {
  while (require(in, d->tile_levels < MAX_TILE_LEVELS, "tiles are nested too deep")) {
    TileLevel* level = &d->tiles[d->tile_levels++];
    take_axes(in, 8, d->rank, level->tile_shape);
    level->outer_layout = (uint8_t)take(in, 1);
    level->inner_layout = (uint8_t)take(in, 1);
    take(in, 2);
    if (level->outer_layout == STRIDED) take_axes(in, 8, d->rank, level->outer_strides);
    if (level->inner_layout == STRIDED) take_axes(in, 8, d->rank, level->inner_strides);
    if (level->inner_layout != TILED) return;
  }
}

static void read_csf(Cursor* in, Descriptor* d) {
  char seen[MAX_RANK] = {0};
  require(in, d->rank >= 3, "CSF needs a rank of 3 or more");
  d->nnz = take(in, 8);
  take_axes(in, 4, d->rank, d->mode_order);
  take(in, 8);
  for (uint32_t i = 0; i < d->rank; ++i) {
    const uint64_t axis = d->mode_order[i];
    if (require(in, axis < d->rank && !seen[axis], "mode_order is no permutation")) seen[axis] = 1;
  }
}

static void read_layout(Cursor* in, Descriptor* d) {
  switch (d->layout_tag) {
    case ROW_MAJOR:
    case COLUMN_MAJOR: break;
    case STRIDED: take_axes(in, 8, d->rank, d->strides); break;
    case TILED: read_tiles(in, d); break;
    case MORTON: take_axes(in, 4, d->rank, d->morton_bits); break;
    case COO:
      d->nnz = take(in, 8);
      d->is_sorted = (uint8_t)take(in, 1);
      take(in, 7);
      break;
    case CSR:
    case CSC:
      require(in, d->rank == 2, "CSR and CSC need a rank of 2");
      d->nnz = take(in, 8);
      take(in, 8);
      break;
    case CSF: read_csf(in, d); break;
    default: require(in, 0, "the layout is unknown");
  }
}

/* spec/buffer-protocol.md */
static void read_buffer(Cursor* in, BufferHandle* b) {
  /* By device tag, one bit for each memory class that the device can have. */
  static const uint8_t classes[] = {0x7, 0xF, 0xF, 0x7, 0xF, 0x1, 0x7, 0xF, 0x7};
  b->byte_size = take(in, 8);
  b->alignment = (uint32_t)take(in, 4);
  b->device_tag = (uint8_t)take(in, 1);
  b->sync_mode = (uint8_t)take(in, 1);
  b->memory_class = (uint8_t)take(in, 1);
  require(in, take(in, 1) == 0, "a handle's reserved byte is set");
  require(in, b->alignment && !(b->alignment & (b->alignment - 1)), "alignment is no power of two");
  require(in, b->alignment >= 64 || b->byte_size == 0, "alignment is below 64");
  require(in, b->sync_mode <= 2, "the sync mode is unknown");
  require(in,
          b->device_tag < sizeof classes && b->memory_class <= 3 &&
              (classes[b->device_tag] >> b->memory_class & 1),
          "the device is unknown, or has no such memory class");
}

static uint32_t buffers_needed(const Descriptor* d) {
  switch (d->layout_tag) {
    case COO: return 2;
    case CSR:
    case CSC: return 3;
    case CSF: return 2 * d->rank + 1;
    default: return 1;
  }
}

static void read_buffers(Cursor* in, Descriptor* d) {
  const BufferHandle* first = d->buffers;
  d->buffer_count = (uint8_t)take(in, 1);
  require(in, d->buffer_count >= buffers_needed(d), "a buffer is missing");
  for (BufferHandle* b = d->buffers; b < first + d->buffer_count; ++b) {
    read_buffer(in, b);
    require(in, b->device_tag == first->device_tag && b->memory_class == first->memory_class,
            "the buffers differ in device or memory class");
  }
  require(in, d->byte_offset <= first->byte_size, "byte_offset is past the end of buffer 0");
}

static void read_shard(Cursor* in, Descriptor* d) {
  take_axes(in, 8, d->rank, d->parent_shape);
  take_axes(in, 8, d->rank, d->shard_offset);
  for (uint32_t i = 0; i < d->rank; ++i) {
    const uint64_t parent = d->parent_shape[i]; /* Subtract, since a sum could wrap. */
    require(in, d->shape[i] <= parent && d->shard_offset[i] <= parent - d->shape[i],
            "the shard is not inside its parent");
  }
}

const char* read_descriptor(const uint8_t* bytes, size_t size, Descriptor* out) {
  Cursor in = {bytes, 0, size, NULL};
  memset(out, 0, sizeof *out);
  read_header(&in, out);
  if (in.error) return in.error; /* From here on, the rank is known to fit the arrays. */
  take_axes(&in, 8, out->rank, out->shape);
  out->byte_offset = take(&in, 8);
  read_layout(&in, out);
  read_buffers(&in, out);
  if (out->flags & HAS_SHARD) read_shard(&in, out);
  return in.error; /* Level 1 may skip the sections that follow. */
}
