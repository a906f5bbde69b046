"""The layout-specific fields of a descriptor, in wire order. Nothing here checks validity.

The rule of a composite is `PARTITION`, `OVERLAY` or `GROUP`, and an overlay combines by `REPLACE`
or `ADD`. `NO_LAYER` is the layer of a paged cache that belongs to none.
"""

from dataclasses import dataclass
from typing import ClassVar

from .wire import U32_MAX, Field, array, prefixed, zeros

PARTITION, OVERLAY, GROUP = 1, 2, 3
REPLACE, ADD = 1, 2
NO_LAYER = U32_MAX


class Layout:
    """The base of the layouts, which docs/layouts.md describes.

    `name` is the one that `from_array` takes, and `features` are what a testee must claim.
    """

    name: ClassVar[str]
    features: ClassVar[frozenset[str]] = frozenset()
    _TAG: ClassVar[int]

    @property
    def tag(self) -> int:
        """The byte that stands for the layout in a descriptor's header."""
        return self._TAG

    def fields(self) -> list[Field]:
        """What follows `byte_offset` on the wire, reserved bytes included."""
        return []


@dataclass(frozen=True)
class RowMajor(Layout):
    """The last index varies fastest."""

    name, _TAG = "row_major", 0x01


@dataclass(frozen=True)
class ColumnMajor(Layout):
    """The first index varies fastest."""

    name, _TAG = "column_major", 0x02


@dataclass(frozen=True)
class Strided(Layout):
    """`strides` has an entry for each dimension, in elements. It may be negative or zero."""

    name, _TAG = "strided", 0x03
    strides: tuple[int, ...]

    def fields(self) -> list[Field]:
        return array("strides", "i64", self.strides)


@dataclass(frozen=True)
class Tiled(Layout):
    """Tiles of `tile_shape`. A strided `outer` counts in tiles, a strided `inner` in elements."""

    name, _TAG = "tiled", 0x04
    tile_shape: tuple[int, ...]
    outer: RowMajor | ColumnMajor | Strided = RowMajor()
    inner: "RowMajor | ColumnMajor | Strided | Tiled" = RowMajor()

    def fields(self) -> list[Field]:
        return [
            *array("tile_shape", "u64", self.tile_shape),
            Field("outer_layout", "u8", self.outer.tag),
            Field("inner_layout", "u8", self.inner.tag),
            zeros("_reserved", 2),
            *prefixed("outer_", self.outer.fields()),
            *prefixed("inner." if isinstance(self.inner, Tiled) else "inner_", self.inner.fields()),
        ]


@dataclass(frozen=True)
class Morton(Layout):
    """The Z-order curve, with the number of index `bits` of each dimension."""

    name, _TAG = "morton", 0x05
    bits: tuple[int, ...]

    def fields(self) -> list[Field]:
        return array("morton_bits", "u32", self.bits)


@dataclass(frozen=True)
class Coo(Layout):
    """`nnz` entries with their coordinates, which are in lexicographic order if `is_sorted`."""

    name, _TAG = "coo", 0x06
    nnz: int
    is_sorted: int = 1

    def fields(self) -> list[Field]:
        return [
            Field("nnz", "u64", self.nnz),
            Field("is_sorted", "u8", int(self.is_sorted)),
            zeros("_reserved", 7),
        ]


@dataclass(frozen=True)
class Csr(Layout):
    """A matrix of `nnz` stored entries, grouped by row."""

    name, _TAG = "csr", 0x07
    nnz: int

    def fields(self) -> list[Field]:
        return [Field("nnz", "u64", self.nnz), zeros("_reserved", 8)]


@dataclass(frozen=True)
class Csc(Layout):
    """A matrix of `nnz` stored entries, grouped by column."""

    name, _TAG = "csc", 0x08
    nnz: int

    def fields(self) -> list[Field]:
        return [Field("nnz", "u64", self.nnz), zeros("_reserved", 8)]


@dataclass(frozen=True)
class Csf(Layout):
    """A tree of `nnz` leaves, each of whose levels stores the dimension that `mode_order` gives."""

    name, _TAG = "csf", 0x09
    nnz: int
    mode_order: tuple[int, ...]

    def fields(self) -> list[Field]:
        return [
            Field("nnz", "u64", self.nnz),
            *array("mode_order", "u32", self.mode_order),
            zeros("_reserved", 8),
        ]


@dataclass(frozen=True)
class BlockPaged(Layout):
    """`num_seqs` sequences in a pool of `num_pages` pages, each of `page_size` tokens.

    `kv_role` is 0 for keys, 1 for values and 2 for both, of the layer `layer_index`. `index_type`
    is 0 for uint32 and 1 for uint64. Only a `paged_axis` of 0 is valid.
    """

    name, _TAG = "block_paged", 0x0A
    features = frozenset({"layout.block_paged"})
    page_size: int
    num_pages: int
    num_seqs: int
    kv_role: int = 0
    layer_index: int = NO_LAYER
    index_type: int = 0
    paged_axis: int = 0

    def fields(self) -> list[Field]:
        return [
            Field("page_size", "u32", self.page_size),
            Field("num_pages", "u64", self.num_pages),
            Field("paged_axis", "u32", self.paged_axis),
            Field("num_seqs", "u32", self.num_seqs),
            Field("kv_role", "u8", self.kv_role),
            Field("layer_index", "u32", self.layer_index),
            Field("block_table_index_type", "u8", self.index_type),
            zeros("_reserved", 6),
        ]


@dataclass(frozen=True)
class Composite(Layout):
    """A head with `member_count` direct members. `combine_op` is 0 unless `rule` is OVERLAY."""

    name, _TAG = "composite", 0x0B
    features = frozenset({"layout.composite"})
    rule: int
    member_count: int
    combine_op: int = 0

    def fields(self) -> list[Field]:
        return [
            Field("composition_rule", "u8", self.rule),
            Field("combine_op", "u8", self.combine_op),
            zeros("_reserved", 2),
            Field("member_count", "u32", self.member_count),
        ]


@dataclass(frozen=True)
class Hilbert(Layout):
    """The Hilbert curve over a cube of `rank` dimensions, whose side is 2 to the power `order`."""

    name, _TAG = "hilbert", 0x40
    features = frozenset({"layout.hilbert"})
    order: int
    rank: int

    def fields(self) -> list[Field]:
        return [Field("hilbert_order", "u32", self.order), Field("hilbert_rank", "u32", self.rank)]


@dataclass(frozen=True)
class PrivateLayout(Layout):
    """An implementation's own layout, known by `layout_id`, whose fields are the bytes `data`.

    `private_tag` is from 0xF0 to 0xFE.
    """

    name = "private"
    layout_id: int
    data: bytes = b""
    private_tag: int = 0xF0

    @property
    def tag(self) -> int:
        return self.private_tag

    def fields(self) -> list[Field]:
        return [
            Field("extension_layout_id", "u64", self.layout_id),
            Field("extension_data_length", "u32", len(self.data)),
            Field("extension_data", "bytes", self.data),
        ]
