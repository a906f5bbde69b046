/* A reader of Hurray tensor descriptors. Put your own implementation in its place. */
#ifndef READER_H
#define READER_H

#include <stddef.h>
#include <stdint.h>

enum { MAX_RANK = 64, MAX_TILE_LEVELS = 8, MAX_BUFFERS = 255 };
enum { ROW_MAJOR = 1, COLUMN_MAJOR, STRIDED, TILED, MORTON, COO, CSR, CSC, CSF };
enum { HAS_QUANTIZATION = 1, HAS_SHARD = 2, HAS_EXTENSION_TYPE = 4, KNOWN_FLAGS = 31 };

/* One value for each axis. Strides are signed, and kept here as their two's complement. */
typedef uint64_t Axes[MAX_RANK];

typedef struct {
  Axes tile_shape, outer_strides, inner_strides;
  uint8_t outer_layout, inner_layout;
} TileLevel;

typedef struct {
  uint64_t byte_size;
  uint32_t alignment;
  uint8_t device_tag, sync_mode, memory_class;
} BufferHandle;

typedef struct {
  uint8_t version_major, version_minor, type_tag, layout_tag, is_sorted, buffer_count;
  uint32_t descriptor_length, flags, rank, tile_levels;
  uint64_t byte_offset, nnz;
  Axes shape, strides, morton_bits, mode_order, parent_shape, shard_offset;
  TileLevel tiles[MAX_TILE_LEVELS];
  BufferHandle buffers[MAX_BUFFERS];
} Descriptor;

/* Reads the descriptor at the start of `bytes`. Returns NULL, or why it is invalid. */
const char* read_descriptor(const uint8_t* bytes, size_t size, Descriptor* out);

#endif
