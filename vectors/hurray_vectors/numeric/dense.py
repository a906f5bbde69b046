"""The six dense layouts: an element's offset, a layout's span, building and reading."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from ..descriptor import Descriptor
from ..layouts import ColumnMajor, Hilbert, Layout, Morton, RowMajor, Strided, Tiled
from ..tensor import Tensor
from . import codec
from .array import Array, Index, Indices, index_array, require_listable
from .curves import Offset, hilbert_index, morton_code


def offset(layout: Layout, shape: tuple[int, ...], index: Index | Indices) -> Offset:
    """The signed element offset of `index`, from the element at `byte_offset`."""
    match layout:
        case RowMajor():
            return sum(i * prod(shape[k + 1 :]) for k, i in enumerate(index))
        case ColumnMajor():
            return sum(i * prod(shape[:k]) for k, i in enumerate(index))
        case Strided(strides):
            return sum(i * stride for i, stride in zip(index, strides, strict=True))
        case Tiled(tile_shape, outer, inner):
            tile = tuple(i // n for i, n in zip(index, tile_shape, strict=True))
            within = tuple(i % n for i, n in zip(index, tile_shape, strict=True))
            # The pitch ignores inner strides and nesting (ruling tiled-addressing).
            start = offset(outer, _grid(shape, tile_shape), tile) * prod(tile_shape)
            return start + offset(inner, tile_shape, within)
        case Morton(bits):
            return morton_code(index, bits)
        case Hilbert(order):
            return hilbert_index(index, order)
    raise ValueError(f"{layout.name} is not a dense layout")


def offsets(layout: Layout, shape: tuple[int, ...], index: Indices) -> NDArray[np.int64]:
    """`offset` for each column of `index`, also where there is no axis or no column."""
    found = np.zeros(index.shape[1], np.int64)
    return found + offset(layout, shape, index) if len(found) else found


def positions(shape: tuple[int, ...], index: Indices) -> NDArray[np.int64]:
    """Where each index stands in row-major order."""
    return offsets(RowMajor(), shape, index)


def _grid(shape: tuple[int, ...], tile_shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(-(-n // tile) for n, tile in zip(shape, tile_shape, strict=True))


def fits_bits(shape: tuple[int, ...], layout: Morton) -> bool:
    """Whether each index has its bits, and each bit a place in a 64-bit code."""
    placed = all((bits - 1) * len(shape) + d < 64 for d, bits in enumerate(layout.bits))
    return placed and all(n <= 2**bits for n, bits in zip(shape, layout.bits, strict=True))


def span(layout: Layout, shape: tuple[int, ...]) -> range:
    """The offsets that a view needs inside its buffer, edge tiles counted in full."""
    if 0 in shape:
        return range(0)
    match layout:
        case Strided(strides):
            reaches = [stride * (n - 1) for stride, n in zip(strides, shape, strict=True)]
            return range(sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0) + 1)
        case Tiled(tile_shape, outer, inner):
            tiles, within = span(outer, _grid(shape, tile_shape)), span(inner, tile_shape)
            pitch = prod(tile_shape)
            last_tile = (tiles.stop - 1) * pitch
            return range(tiles.start * pitch + within.start, last_tile + within.stop)
        case Morton(bits):
            return range(morton_code([n - 1 for n in shape], bits) + 1)
    return range(prod(shape))


def build(
    array: Array, layout: Layout | None = None, *, lead: bytes = b"", fill: int = 0
) -> Tensor:
    """Lays `array` out, with the code `fill` where no element lands.

    `byte_offset` steps over `lead`, and then over whatever negative offsets need.
    """
    layout = layout or RowMajor()
    element_type, needed = array.element_type, span(layout, array.shape)
    before = element_type.byte_size(-needed.start)
    start, stop = -(8 * before // element_type.bits), needed.stop
    if isinstance(layout, Morton) and array.codes:
        stop = max(stop, 1 << sum(layout.bits))
    storage = np.full(require_listable(stop - start), fill, array.all.dtype)
    index = index_array(array.shape)
    places = offsets(layout, array.shape, index) - start
    storage[places] = array.all
    if len(clashes := np.flatnonzero(storage[places] != array.all)):
        clash = index[:, clashes[0]].tolist()
        raise ValueError(f"{clash} shares its place with an element that differs from it")
    data = codec.pack(element_type, storage)
    descriptor = Descriptor(element_type, array.shape, layout, byte_offset=len(lead) + before)
    return Tensor.holding(descriptor, lead + data)


def load(tensor: Tensor, index: Indices) -> codec.Codes:
    """The codes of the elements at `index`, which has a row for each axis."""
    d = tensor.descriptor
    places = offsets(d.layout, d.shape, index)
    return codec.load(d.element_type, tensor.data[0], places, d.byte_offset)


def codes(tensor: Tensor) -> list[int]:
    """The logical elements, in row-major order."""
    return list(load(tensor, index_array(tensor.descriptor.shape)).tolist())
