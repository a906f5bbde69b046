"""The layout-specific fields of a descriptor, in wire order. Nothing here checks validity."""

from dataclasses import dataclass
from typing import ClassVar

from .wire import U32_MAX, Field, array, prefixed, zeros

PARTITION, OVERLAY, GROUP = 1, 2, 3
REPLACE, ADD = 1, 2
NO_LAYER = U32_MAX


class Layout:
    name: ClassVar[str]
    features: ClassVar[frozenset[str]] = frozenset()
    _TAG: ClassVar[int]

    @property
    def tag(self) -> int:
        return self._TAG

    def fields(self) -> list[Field]:
        return []


@dataclass(frozen=True)
class RowMajor(Layout):
    name, _TAG = "row_major", 0x01


@dataclass(frozen=True)
class ColumnMajor(Layout):
    name, _TAG = "column_major", 0x02


@dataclass(frozen=True)
class Strided(Layout):
    name, _TAG = "strided", 0x03
    strides: tuple[int, ...]

    def fields(self) -> list[Field]:
        return array("strides", "i64", self.strides)


@dataclass(frozen=True)
class Tiled(Layout):
    """A strided `outer` counts in tiles, a strided `inner` in elements."""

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
    name, _TAG = "morton", 0x05
    bits: tuple[int, ...]

    def fields(self) -> list[Field]:
        return array("morton_bits", "u32", self.bits)


@dataclass(frozen=True)
class Coo(Layout):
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
    name, _TAG = "csr", 0x07
    nnz: int

    def fields(self) -> list[Field]:
        return [Field("nnz", "u64", self.nnz), zeros("_reserved", 8)]


@dataclass(frozen=True)
class Csc(Layout):
    name, _TAG = "csc", 0x08
    nnz: int

    def fields(self) -> list[Field]:
        return [Field("nnz", "u64", self.nnz), zeros("_reserved", 8)]


@dataclass(frozen=True)
class Csf(Layout):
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
    name, _TAG = "hilbert", 0x40
    features = frozenset({"layout.hilbert"})
    order: int
    rank: int

    def fields(self) -> list[Field]:
        return [Field("hilbert_order", "u32", self.order), Field("hilbert_rank", "u32", self.rank)]


@dataclass(frozen=True)
class PrivateLayout(Layout):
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
