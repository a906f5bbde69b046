"""Descriptors whose buffers have exactly the sizes that the specification's formulas give."""

from dataclasses import replace
from math import prod

from . import layouts
from .descriptor import Descriptor
from .element_types import ElementType
from .layouts import Layout
from .schemes import Mxfp, Nf4, PerBlock, PerChannel, Scheme
from .sections import Buffer


def describe(
    element_type: ElementType,
    shape: tuple[int, ...],
    layout: Layout | None = None,
    quantization: Scheme | None = None,
    byte_offset: int = 0,
) -> Descriptor:
    """A descriptor with exact CPU buffers. Add other sections with `dataclasses.replace`.

    Where the data decides a size, one valid choice is made: a CSF tree that branches as early as
    it can, and a block table with as few pages as hold the tokens, at least one a sequence.
    """
    bare = Descriptor(
        element_type, shape, layout or layouts.RowMajor(), (), byte_offset, quantization
    )
    sizes = dict(enumerate(_layout_sizes(bare)))
    for index, size in _parameter_sizes(bare):
        sizes[index] = sizes.get(index, 0) + size
    if sorted(sizes) != list(range(len(sizes))):
        raise ValueError(f"the buffer indices {sorted(sizes)} leave a gap")
    return replace(bare, buffers=tuple(Buffer(sizes[i]) for i in range(len(sizes))))


def _layout_sizes(descriptor: Descriptor) -> list[int]:
    layout, shape, size = descriptor.layout, descriptor.shape, descriptor.element_type.byte_size
    match layout:
        case layouts.Composite():
            return []
        case layouts.Coo(nnz):
            return [size(nnz), 8 * nnz * len(shape)]
        case layouts.Csr(nnz):
            return [size(nnz), 8 * nnz, 8 * (shape[0] + 1)]
        case layouts.Csc(nnz):
            return [size(nnz), 8 * nnz, 8 * (shape[-1] + 1)]
        case layouts.Csf(nnz, mode_order):
            sizes, parents = [size(nnz)], 1
            for dimension in mode_order:
                nodes = min(nnz, parents * shape[dimension])
                sizes += [8 * (parents + 1), 8 * nodes]
                parents = nodes
            return sizes
        case layouts.BlockPaged(page_size, num_pages, num_seqs):
            width = 8 if layout.index_type else 4
            pages = max(-(-shape[0] // page_size), min(num_seqs, shape[0]))
            pool = size(num_pages * page_size * prod(shape[1:]))
            return [pool, width * pages, width * (num_seqs + 1)]
    return [descriptor.byte_offset + size(_dense_extent(layout, shape))]


def _dense_extent(layout: Layout, shape: tuple[int, ...]) -> int:
    """The elements from the one at `byte_offset` to the end of the storage."""
    if 0 in shape:
        return 0
    match layout:
        case layouts.Strided(strides):
            return 1 + sum(max(0, s * (n - 1)) for s, n in zip(strides, shape, strict=True))
        case layouts.Tiled(tile_shape, outer, inner):
            grid = tuple(-(-n // tile) for n, tile in zip(shape, tile_shape, strict=True))
            pitch = prod(tile_shape)
            last_tile = _dense_extent(inner, tile_shape)
            return (_dense_extent(outer, grid) - 1) * pitch + last_tile
        case layouts.Morton(bits):
            return 1 << sum(bits)
    return prod(shape)


def _parameter_sizes(descriptor: Descriptor) -> list[tuple[int, int]]:
    """The buffer index and the size of each array of quantization parameters."""
    scheme, shape, layout = descriptor.quantization, descriptor.shape, descriptor.layout
    if not isinstance(scheme, PerChannel | PerBlock | Nf4 | Mxfp):
        return []
    if isinstance(scheme, PerChannel):
        count = shape[scheme.axis]
    elif isinstance(layout, layouts.BlockPaged):
        count = layout.num_pages * layout.page_size
    else:
        others = prod(n for axis, n in enumerate(shape) if axis != scheme.axis)
        count = -(-shape[scheme.axis] // scheme.block_size) * others
    if isinstance(scheme, PerBlock):
        sizes = [(scheme.scale_buffer, scheme.scale_type.byte_size(count))]
    else:
        sizes = [(scheme.scale_buffer, count if isinstance(scheme, Mxfp) else 4 * count)]
    if isinstance(scheme, PerChannel | PerBlock) and scheme.zero_point_buffer is not None:
        sizes.append((scheme.zero_point_buffer, 4 * count))
    return sizes
