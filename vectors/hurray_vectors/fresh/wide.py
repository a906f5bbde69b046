"""Valid descriptors in which one quantity is large, though the descriptor itself is short."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import prod

from .. import element_types as t, layouts
from ..descriptor import Descriptor
from ..doubts import padded_shape, row_major_strides
from ..element_types import ElementType
from ..layouts import BlockPaged, ColumnMajor, Composite, Layout, RowMajor, Strided, Tiled
from ..numeric.array import Index
from ..schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ..sections import Buffer, ExtensionType, Shard, Statistics
from ..sizing import describe
from .dice import Dice


@dataclass(frozen=True)
class Place:
    """The value `big`, and the axis that is to have it."""

    big: int
    rank: int
    axis: int

    def on_axis(self, value: int, others: Index) -> Index:
        return (*others[: self.axis], value, *others[self.axis :])

    def shape(self, extent: int) -> Index:
        """The first and the last of the other extents are 2 and 3, and the rest are 1."""
        return self.on_axis(extent, (2, *[1] * (self.rank - 3), 3))

    def among(self, value: int, other: int) -> Index:
        return self.on_axis(value, (other,) * (self.rank - 1))


@dataclass(frozen=True)
class Family:
    """`make` takes any value below 2^(`width` + 1). No ruling doubts what it gives."""

    what: str
    make: Callable[[Place], Descriptor]
    width: int = 53
    operations: str = "decode encode sizes"


def past(dice: Dice, width: int) -> int:
    """A value that `width` bits do not hold. It is one more than a multiple of 64, so that a
    rounded copy of it fills fewer tiles, blocks and bytes."""
    return (1 << width) + 64 * dice.bits(width - 7) + 1


def _plain(each: ElementType, layout: Layout, p: Place) -> Descriptor:
    return describe(each, p.shape(p.big), layout)


def _packed(each: ElementType, p: Place) -> Descriptor:
    # Whole groups of four, on whose size both formulas agree (ruling float6-size).
    return describe(each, p.among(4 * p.big if each.bits == 6 else p.big, 1))


def _byte_offset(p: Place) -> Descriptor:
    return describe(t.UINT8, p.shape(2), byte_offset=p.big)


def _oversized(p: Place) -> Descriptor:
    return replace(
        describe(t.INT16, p.shape(2), byte_offset=200), buffers=(Buffer(max(p.big, 224)),)
    )


def _stride(sign: int, p: Place) -> Descriptor:
    strides = p.on_axis(
        sign * p.big, row_major_strides(p.shape(1)[: p.axis] + p.shape(1)[p.axis + 1 :])
    )
    return describe(t.INT16, p.shape(4), Strided(strides), byte_offset=6 * p.big * (sign < 0))


def _strided_extent(stride: int, p: Place) -> Descriptor:
    return describe(t.INT8, p.shape(p.big), Strided(p.among(stride, 1)))


def _many_tiles(p: Place) -> Descriptor:
    return describe(t.INT8, p.shape(4 * p.big - 3), Tiled(p.among(4, 1), inner=ColumnMajor()))


def _large_tiles(p: Place) -> Descriptor:
    return describe(t.INT8, p.shape(2 * p.big + 1), Tiled(p.shape(p.big), ColumnMajor()))


def _tile_strides(outer: bool, p: Place) -> Descriptor:
    """They are dense, so the stride on the axis is the extent of its neighbour."""
    extents = list(p.among(3, 1))
    extents[p.axis - 1] = p.big
    strides = [3 * p.big] * p.rank
    strides[p.axis - 1], strides[p.axis] = 1, p.big
    order, pairs = Strided(tuple(strides)), p.among(2, 1)
    layout = Tiled(pairs, outer=order) if outer else Tiled(tuple(extents), inner=order)
    return describe(t.INT8, tuple(n * k for n, k in zip(extents, pairs, strict=True)), layout)


def _nested_tiles(p: Place) -> Descriptor:
    inner = Tiled(p.among(p.big, 1), ColumnMajor())
    return describe(t.INT8, p.shape(4 * p.big + 1), Tiled(p.shape(2 * p.big), RowMajor(), inner))


def _curve(hilbert: bool, p: Place) -> Descriptor:
    """The offsets reach `big`."""
    bits = -(-p.big.bit_length() // p.rank)
    if hilbert:
        return describe(t.INT8, (2**bits,) * p.rank, layouts.Hilbert(bits, p.rank))
    each = (bits + 1, *[bits] * (p.rank - 1))
    return describe(t.INT8, tuple(2**n for n in each), layouts.Morton(each))


def _morton_extent(p: Place) -> Descriptor:
    return describe(t.INT16, (p.big,), layouts.Morton(((p.big - 1).bit_length(),)))


def _hilbert_extent(p: Place) -> Descriptor:
    order = p.big.bit_length()
    return describe(t.INT8, (2**order,) * 2, layouts.Hilbert(order, 2))


def _coo(p: Place) -> Descriptor:
    return describe(t.FLOAT32, p.shape(p.big), layouts.Coo(p.big))


def _compressed(layout: Callable[[int], Layout], p: Place) -> Descriptor:
    return describe(t.FLOAT32, (3, p.big) if p.axis else (p.big, 3), layout(p.big))


def _csf(p: Place) -> Descriptor:
    modes = (p.axis, *(axis for axis in reversed(range(p.rank)) if axis != p.axis))
    return describe(t.FLOAT32, p.shape(p.big), layouts.Csf(p.big, modes))


def _pages(p: Place) -> Descriptor:
    layout = BlockPaged(2, p.big, 1, index_type=int(p.big >= 2**31))
    scheme = PerBlock(0, 2, 3) if p.axis else None
    return describe(t.INT8, (2 * p.big - 1, 1, 3), layout, scheme)


def _page_size(p: Place) -> Descriptor:
    return describe(t.FLOAT16, (p.big + 1, 2, 3), BlockPaged(p.big, 3, 1, layer_index=p.big))


def _sequences(p: Place) -> Descriptor:
    return describe(t.FLOAT16, (2 * p.big, 1, 3), BlockPaged(2, p.big, p.big, index_type=1))


def _token_width(p: Place) -> Descriptor:
    return describe(t.FLOAT16, (4, 3, p.big) if p.axis else (4, p.big, 3), BlockPaged(2, 3, 1))


def _members(p: Place) -> Descriptor:
    return describe(t.FLOAT32, p.shape(p.big), Composite(layouts.PARTITION, p.big))


def _shard(far: bool, p: Place) -> Descriptor:
    offset = p.among(p.big if far else 200, 0)
    shard = Shard(p.shape(p.big + 5 * far), offset)
    return replace(describe(t.FLOAT32, p.shape(5)), shard=shard)


def _statistics(p: Place) -> Descriptor:
    """The numbers take all of a float64's digits."""
    low, high = -p.big / 7, p.big / 3
    found = Statistics(0b1111, p.big, 5 / 6, low, high, high, p.big / 170, p.big / 110)
    return replace(describe(t.FLOAT64, p.shape(p.big)), statistics=found)


def _private(floating: bool, p: Place) -> Descriptor:
    extension = ExtensionType(p.big + -p.big % 8)
    if floating:
        extension = ExtensionType(64, 1, 1, 0, 1, 33, 30, exponent_bias=p.big)
    each = t.private_type(0xF0, extension.bit_width)
    return replace(describe(each, p.shape(5)), extension_type=extension)


def _zero_point(p: Place) -> Descriptor:
    return describe(t.INT32, p.shape(2), None, PerTensor(0.1, -p.big if p.axis else p.big))


def _channels(p: Place) -> Descriptor:
    return describe(t.INT8, p.shape(p.big), None, PerChannel(p.axis, 1, 2))


def _blocked(kind: str, shape: Index, axis: int, size: int) -> Descriptor:
    choices: dict[str, tuple[ElementType, Scheme]] = {
        "per-block": (t.INT8, PerBlock(axis, size, 1, 2, t.FLOAT16)),
        "nf4": (t.UINT4, Nf4(axis, size)),
        "mxfp": (t.INT8, Mxfp(axis, size)),
    }
    each, scheme = choices[kind]
    d = describe(each, shape, None, scheme)
    whole = Buffer(each.byte_size(prod(padded_shape(d))))
    return replace(d, buffers=(whole, *d.buffers[1:]))


def _many_blocks(kind: str, p: Place) -> Descriptor:
    # Only on axis 0 does every reading agree about a partial block (ruling partial-block).
    lacking = 15 if p.axis == 0 and kind != "mxfp" else 0
    return _blocked(kind, p.shape(16 * p.big - lacking), p.axis, 16)


def _many_rows(kind: str, p: Place) -> Descriptor:
    shape = list(p.among(p.big, 1))
    axis = (p.axis + 1) % p.rank
    shape[axis] = 48
    return _blocked(kind, tuple(shape), axis, 16)


def _large_blocks(kind: str, p: Place) -> Descriptor:
    size = 1 << p.big.bit_length() - 1
    return _blocked(kind, p.shape(size * (3 + p.big % 2)), p.axis, size)


_DENSE, _FIELDS = "decode encode sizes offsets", "decode encode"

FAMILIES = {
    "row-major": Family("an extent", partial(_plain, t.FLOAT32, RowMajor()), 53, _DENSE),
    "column-major": Family("an extent", partial(_plain, t.INT16, ColumnMajor()), 53, _DENSE),
    **{
        each.name: Family(
            "the count of packed elements", partial(_packed, each), 53, "encode sizes"
        )
        for each in (t.BOOL, t.UINT2, t.INT4, t.FLOAT6_E2M3)
    },
    "byte-offset": Family("byte_offset", _byte_offset),
    "oversized": Family("a buffer's size", _oversized, 53, "decode"),
    "stride": Family("a stride", partial(_stride, 1), 53, _DENSE),
    "negative-stride": Family("a negative stride", partial(_stride, -1), 53, _DENSE),
    "strided-extent": Family("a strided extent", partial(_strided_extent, 7), 53, _DENSE),
    "broadcast": Family("a broadcast extent", partial(_strided_extent, 0), 53, "decode sizes"),
    "tiles": Family("the count of tiles", _many_tiles, 53, _DENSE),
    "outer-strides": Family("an outer stride", partial(_tile_strides, True), 53, _DENSE),
    "tile-shape": Family("a tile's extent", _large_tiles, 53, _DENSE),
    "inner-strides": Family("an inner stride", partial(_tile_strides, False), 53, _DENSE),
    "nested-tiles": Family("an inner tile's extent", _nested_tiles, 53, _DENSE),
    "morton": Family("the last offset", partial(_curve, False), 53, _DENSE),
    "morton-extent": Family("the extent", _morton_extent, 53, "decode offsets"),
    "hilbert": Family("the last offset", partial(_curve, True), 53, "encode sizes offsets"),
    "hilbert-extent": Family("each extent", _hilbert_extent, 24, "decode offsets"),
    "coo": Family("nnz", _coo),
    "csr": Family("nnz", partial(_compressed, layouts.Csr)),
    "csc": Family("nnz", partial(_compressed, layouts.Csc)),
    "csf": Family("nnz", _csf),
    "pages": Family("num_pages", _pages),
    "page-size": Family("page_size", _page_size, 31),
    "sequences": Family("num_seqs", _sequences, 31),
    "token-width": Family("a token's extent", _token_width, 53, "sizes"),
    "members": Family("member_count", _members, 31, _FIELDS),
    "shard-offset": Family("a shard's offset", partial(_shard, True), 53, _FIELDS),
    "parent-shape": Family("a parent's extent", partial(_shard, False), 53, _FIELDS),
    "statistics": Family("the count of non-zeros", _statistics, 53, _FIELDS),
    "bit-width": Family("bit_width", partial(_private, False), 31),
    "exponent-bias": Family("exponent_bias", partial(_private, True), 31, _FIELDS),
    "zero-point": Family("the zero point", _zero_point, 24, _FIELDS),
    "channels": Family("the count of channels", _channels),
    **{
        f"{kind}-count": Family("the count of blocks", partial(_many_blocks, kind))
        for kind in ("per-block", "nf4", "mxfp")
    },
    **{
        f"{kind}-rows": Family(
            "an extent across the blocks", partial(_many_rows, kind), 53, "sizes"
        )
        for kind in ("per-block", "nf4", "mxfp")
    },
    **{
        f"{kind}-size": Family("block_size", partial(_large_blocks, kind), 31)
        for kind in ("per-block", "nf4")
    },
}
