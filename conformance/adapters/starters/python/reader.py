"""A reader of Hurray tensor descriptors. Put your own implementation in its place.

It follows spec/metadata.md from top to bottom, and refuses only what a reader must.
"""

ROW_MAJOR, COLUMN_MAJOR, STRIDED, TILED, MORTON, COO, CSR, CSC, CSF = range(1, 10)
BLOCK_PAGED, COMPOSITE = 10, 11
HAS_QUANTIZATION, HAS_SHARD, HAS_EXTENSION_TYPE, KNOWN_FLAGS = 1, 2, 4, 31
PARTITION, OVERLAY, GROUP = 1, 2, 3
# By type tag, the bits of each Tier 1 element (spec/element-types.md).
BIT_WIDTHS = {0x01: 16, 0x02: 16, 0x03: 32, 0x04: 64, 0x20: 1}
BIT_WIDTHS |= {0x10: 8, 0x11: 8, 0x12: 16, 0x13: 16, 0x14: 32, 0x15: 32, 0x16: 64, 0x17: 64}
MAX_RANK, MAX_TILE_LEVELS = 64, 8
# By device tag, the last memory class that the device can have (spec/buffer-protocol.md).
LAST_CLASS = (2, 3, 3, 2, 3, 0, 2, 3, 2)


class InvalidInputError(Exception):
    pass


def require(holds: bool, error: str) -> None:
    if not holds:
        raise InvalidInputError(error)


class Cursor:
    """Reads little-endian integers, and keeps each under its field's name."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0
        self.fields: dict[str, int] = {}

    def take(self, width: int) -> bytes:
        self.at += width
        require(self.at <= len(self.data), "a field lies past the end")
        return self.data[self.at - width : self.at]

    def field(self, name: str, width: int, signed: bool = False) -> int:
        self.fields[name] = int.from_bytes(self.take(width), "little", signed=signed)
        return self.fields[name]

    def axes(self, name: str, width: int, signed: bool = False) -> list[int]:
        return [self.field(f"{name}[{i}]", width, signed) for i in range(self.fields["rank"])]


def read_descriptor(data: bytes) -> dict[str, int]:
    """The fields of the descriptor at the start of `data`."""
    cursor = Cursor(data)
    read_header(cursor)
    shape = cursor.axes("shape", 8)
    cursor.field("byte_offset", 8)
    read_layout(cursor)
    read_buffers(cursor)
    if cursor.fields["flags"] & HAS_SHARD:
        require(cursor.fields["layout_tag"] != BLOCK_PAGED, "a block-paged tensor is a shard")
        parent, offset = cursor.axes("parent_shape", 8), cursor.axes("shard_offset", 8)
        inside = all(offset[i] + extent <= parent[i] for i, extent in enumerate(shape))
        require(inside, "the shard is not inside its parent")
    return cursor.fields  # Level 1 may skip the sections that follow.


def read_header(cursor: Cursor) -> None:
    require(cursor.take(4) == b"HRRY", "the magic is not HRRY")
    require(cursor.field("version_major", 1) == 1, "the major version is not 1")
    cursor.field("version_minor", 1)
    length = cursor.field("descriptor_length", 4)
    require(length <= len(cursor.data), "the input is shorter than descriptor_length")
    cursor.data = cursor.data[:length]
    flags = cursor.field("flags", 4)
    require(flags <= KNOWN_FLAGS, "a reserved flag is set")
    require(not flags & (HAS_QUANTIZATION | HAS_EXTENSION_TYPE), "a section is not Level 1")
    require(cursor.field("type_tag", 1) in BIT_WIDTHS, "the element type is unknown")
    require(ROW_MAJOR <= cursor.field("layout_tag", 1) <= COMPOSITE, "the layout is unknown")
    require(cursor.field("rank", 4) <= MAX_RANK, "the rank is above 64")


def read_layout(cursor: Cursor) -> None:
    layout, rank = cursor.fields["layout_tag"], cursor.fields["rank"]
    if layout == STRIDED:
        cursor.axes("strides", 8, signed=True)
    elif layout == TILED:
        read_tiles(cursor)
    elif layout == MORTON:
        cursor.axes("morton_bits", 4)
    elif layout == COO:
        cursor.field("nnz", 8)
        cursor.field("is_sorted", 1)
        cursor.take(7)
    elif layout in (CSR, CSC):
        require(rank == 2, "CSR and CSC need a rank of 2")
        cursor.field("nnz", 8)
        cursor.take(8)
    elif layout == CSF:
        require(rank >= 3, "CSF needs a rank of 3 or more")
        cursor.field("nnz", 8)
        order = cursor.axes("mode_order", 4)
        require(sorted(order) == list(range(rank)), "mode_order is no permutation")
        cursor.take(8)
    elif layout == BLOCK_PAGED:
        read_pages(cursor)
    elif layout == COMPOSITE:
        read_head(cursor)


def read_pages(cursor: Cursor) -> None:
    require(cursor.fields["rank"] == 3, "a block-paged tensor needs a rank of 3")
    require(cursor.field("page_size", 4) > 0, "a page holds no token")
    cursor.field("num_pages", 8)
    require(cursor.field("paged_axis", 4) == 0, "the paged axis is not 0")
    cursor.field("num_seqs", 4)
    cursor.field("kv_role", 1)
    cursor.field("layer_index", 4)
    cursor.field("block_table_index_type", 1)
    require(not any(cursor.take(6)), "a reserved byte is set")


def read_head(cursor: Cursor) -> None:
    rule = cursor.field("composition_rule", 1)
    require(rule in (PARTITION, OVERLAY, GROUP), "the composition rule is unknown")
    operations = (1, 2) if rule == OVERLAY else (0,)
    require(cursor.field("combine_op", 1) in operations, "combine_op does not fit the rule")
    require(not any(cursor.take(2)), "a reserved byte is set")
    require(cursor.field("member_count", 4) != 0xFFFFFFFF, "the composite is open")
    require(cursor.fields["byte_offset"] == 0, "a composite head has a byte_offset")


def read_tiles(cursor: Cursor, level: int = 0) -> None:
    require(level < MAX_TILE_LEVELS, "tiles are nested too deep")
    prefix = "inner." * level
    cursor.axes(prefix + "tile_shape", 8)
    outer = cursor.field(prefix + "outer_layout", 1)
    inner = cursor.field(prefix + "inner_layout", 1)
    cursor.take(2)
    if outer == STRIDED:
        cursor.axes(prefix + "outer_strides", 8, signed=True)
    if inner == STRIDED:
        cursor.axes(prefix + "inner_strides", 8, signed=True)
    if inner == TILED:
        read_tiles(cursor, level + 1)


def buffers_needed(layout: int, rank: int) -> int:
    return {COO: 2, CSR: 3, CSC: 3, CSF: 2 * rank + 1, BLOCK_PAGED: 3}.get(layout, 1)


def read_buffers(cursor: Cursor) -> None:
    layout, count = cursor.fields["layout_tag"], cursor.field("buffer_count", 1)
    if layout == COMPOSITE:
        require(count == 0, "a composite head has buffers")
        return
    require(count >= buffers_needed(layout, cursor.fields["rank"]), "a buffer is missing")
    places = {read_buffer(cursor, f"buffer[{i}].") for i in range(count)}
    require(len(places) == 1, "the buffers differ in device or memory class")
    inside = cursor.fields["byte_offset"] <= cursor.fields["buffer[0].byte_size"]
    require(inside, "byte_offset is past the end of buffer 0")


def read_buffer(cursor: Cursor, prefix: str) -> tuple[int, int]:
    """Reads one handle, and returns its device and its memory class."""
    size = cursor.field(prefix + "byte_size", 8)
    alignment = cursor.field(prefix + "alignment", 4)
    require(alignment > 0 and alignment & (alignment - 1) == 0, "alignment is no power of two")
    require(alignment >= 64 or size == 0, "alignment is below 64")
    device = cursor.field(prefix + "device_tag", 1)
    require(device < len(LAST_CLASS), "the device is unknown")
    require(cursor.field(prefix + "sync_mode", 1) <= 2, "the sync mode is unknown")
    memory_class = cursor.field(prefix + "memory_class", 1)
    require(memory_class <= LAST_CLASS[device], "the device has no such memory class")
    require(cursor.take(1) == b"\0", "a handle's reserved byte is set")
    return device, memory_class
