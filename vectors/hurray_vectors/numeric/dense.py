"""The six dense layouts: an element's offset, a layout's span, building and reading."""

from math import prod

from ..descriptor import Descriptor
from ..layouts import ColumnMajor, Hilbert, Layout, Morton, RowMajor, Strided, Tiled
from ..tensor import Tensor
from . import codec
from .array import Array, Index, indices
from .curves import hilbert_index, morton_code


def offset(layout: Layout, shape: tuple[int, ...], index: Index) -> int:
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


def _grid(shape: tuple[int, ...], tile_shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(-(-n // tile) for n, tile in zip(shape, tile_shape, strict=True))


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
    stored: dict[int, int] = {}
    for index, code in array.items():
        if stored.setdefault(offset(layout, array.shape, index), code) != code:
            raise ValueError(f"{list(index)} shares its place with an element that differs from it")
    before = element_type.byte_size(-needed.start)
    start, stop = -(8 * before // element_type.bits), needed.stop
    if isinstance(layout, Morton) and stored:
        stop = max(stop, 1 << sum(layout.bits))
    data = codec.pack(element_type, (stored.get(o, fill) for o in range(start, stop)))
    descriptor = Descriptor(element_type, array.shape, layout, byte_offset=len(lead) + before)
    return Tensor.holding(descriptor, lead + data)


def codes(tensor: Tensor) -> list[int]:
    """The logical elements, in row-major order."""
    d = tensor.descriptor
    return [
        codec.load(d.element_type, tensor.data[0], offset(d.layout, d.shape, i), d.byte_offset)
        for i in indices(d.shape)
    ]
