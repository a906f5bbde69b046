// A reader of Hurray tensor descriptors. Put your own implementation in its place.
//
// It follows spec/metadata.md from top to bottom, and refuses only what a reader must.

const [ROW_MAJOR, STRIDED, TILED, MORTON, COO, CSR, CSC, CSF] = [1, 3, 4, 5, 6, 7, 8, 9];
const [HAS_QUANTIZATION, HAS_SHARD, HAS_EXTENSION_TYPE, KNOWN_FLAGS] = [1, 2, 4, 31];
const TIER_1_TYPES = [0x01, 0x02, 0x03, 0x04, 0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x20];
const [MAX_RANK, MAX_TILE_LEVELS] = [64, 8];
// By device tag, the last memory class that the device can have (spec/buffer-protocol.md).
const LAST_CLASS = [2, 3, 3, 2, 3, 0, 2, 3, 2];

// A width, and the method of Buffer that reads it. A Number would round 64-bit values.
const U8 = [1, "readUInt8"];
const U32 = [4, "readUInt32LE"];
const U64 = [8, "readBigUInt64LE"];
const I64 = [8, "readBigInt64LE"];

export class InvalidDescriptorError extends Error {}

function check(holds, error) {
  if (!holds) throw new InvalidDescriptorError(error);
}

/** Reads integers, and keeps each under its field's name. */
class Cursor {
  at = 0;
  fields = {};

  constructor(data) {
    this.data = data;
  }

  take(width) {
    this.at += width;
    check(this.at <= this.data.length, "a field lies past the end");
    return this.data.subarray(this.at - width, this.at);
  }

  field(name, [width, read]) {
    this.fields[name] = this.take(width)[read]();
    return this.fields[name];
  }

  axes(name, type) {
    return Array.from({ length: this.fields.rank }, (_, i) => this.field(`${name}[${i}]`, type));
  }
}

/** The fields of the descriptor at the start of the Buffer `data`. */
export function readDescriptor(data) {
  const cursor = new Cursor(data);
  readHeader(cursor);
  const shape = cursor.axes("shape", U64);
  cursor.field("byte_offset", U64);
  readLayout(cursor);
  readBuffers(cursor);
  if (cursor.fields.flags & HAS_SHARD) {
    const parent = cursor.axes("parent_shape", U64);
    const offset = cursor.axes("shard_offset", U64);
    const inside = shape.every((extent, i) => offset[i] + extent <= parent[i]);
    check(inside, "the shard is not inside its parent");
  }
  return cursor.fields; // Level 1 may skip the sections that follow.
}

function readHeader(cursor) {
  check(cursor.take(4).toString("latin1") === "HRRY", "the magic is not HRRY");
  check(cursor.field("version_major", U8) === 1, "the major version is not 1");
  cursor.field("version_minor", U8);
  const length = cursor.field("descriptor_length", U32);
  check(length <= cursor.data.length, "the input is shorter than descriptor_length");
  cursor.data = cursor.data.subarray(0, length);
  const flags = cursor.field("flags", U32);
  check(flags <= KNOWN_FLAGS, "a reserved flag is set");
  check(!(flags & (HAS_QUANTIZATION | HAS_EXTENSION_TYPE)), "a section is not Level 1");
  check(TIER_1_TYPES.includes(cursor.field("type_tag", U8)), "the element type is unknown");
  const layout = cursor.field("layout_tag", U8);
  check(layout >= ROW_MAJOR && layout <= CSF, "the layout is unknown");
  check(cursor.field("rank", U32) <= MAX_RANK, "the rank is above 64");
}

function readLayout(cursor) {
  const { layout_tag: layout, rank } = cursor.fields;
  if (layout === STRIDED) {
    cursor.axes("strides", I64);
  } else if (layout === TILED) {
    readTiles(cursor, 0);
  } else if (layout === MORTON) {
    cursor.axes("morton_bits", U32);
  } else if (layout === COO) {
    cursor.field("nnz", U64);
    cursor.field("is_sorted", U8);
    cursor.take(7);
  } else if (layout === CSR || layout === CSC) {
    check(rank === 2, "CSR and CSC need a rank of 2");
    cursor.field("nnz", U64);
    cursor.take(8);
  } else if (layout === CSF) {
    check(rank >= 3, "CSF needs a rank of 3 or more");
    cursor.field("nnz", U64);
    const order = cursor.axes("mode_order", U32);
    const complete = order.every((_, axis) => order.includes(axis));
    check(complete, "mode_order is no permutation");
    cursor.take(8);
  }
}

function readTiles(cursor, level) {
  check(level < MAX_TILE_LEVELS, "tiles are nested too deep");
  const prefix = "inner.".repeat(level);
  cursor.axes(`${prefix}tile_shape`, U64);
  const outer = cursor.field(`${prefix}outer_layout`, U8);
  const inner = cursor.field(`${prefix}inner_layout`, U8);
  cursor.take(2);
  if (outer === STRIDED) cursor.axes(`${prefix}outer_strides`, I64);
  if (inner === STRIDED) cursor.axes(`${prefix}inner_strides`, I64);
  if (inner === TILED) readTiles(cursor, level + 1);
}

function readBuffers(cursor) {
  const length = cursor.field("buffer_count", U8);
  const { layout_tag: layout, rank } = cursor.fields;
  const needed = { [COO]: 2, [CSR]: 3, [CSC]: 3, [CSF]: 2 * rank + 1 }[layout] ?? 1;
  check(length >= needed, "a buffer is missing");
  const places = new Set(Array.from({ length }, (_, i) => readBuffer(cursor, `buffer[${i}].`)));
  check(places.size === 1, "the buffers differ in device or memory class");
  const inside = cursor.fields.byte_offset <= cursor.fields["buffer[0].byte_size"];
  check(inside, "byte_offset is past the end of buffer 0");
}

/** Reads one handle, and returns its device and its memory class. */
function readBuffer(cursor, prefix) {
  const size = cursor.field(`${prefix}byte_size`, U64);
  const alignment = cursor.field(`${prefix}alignment`, U32);
  check(alignment > 0 && (alignment & (alignment - 1)) === 0, "alignment is no power of two");
  check(alignment >= 64 || size === 0n, "alignment is below 64");
  const device = cursor.field(`${prefix}device_tag`, U8);
  check(device < LAST_CLASS.length, "the device is unknown");
  check(cursor.field(`${prefix}sync_mode`, U8) <= 2, "the sync mode is unknown");
  const memoryClass = cursor.field(`${prefix}memory_class`, U8);
  check(memoryClass <= LAST_CLASS[device], "the device has no such memory class");
  check(cursor.take(1)[0] === 0, "a handle's reserved byte is set");
  return `${device} ${memoryClass}`;
}
