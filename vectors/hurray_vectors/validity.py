"""The rules of a descriptor that the generator's constructors do not enforce by themselves.

The suite's own cases break these on purpose. A user's case that is meant to be valid must not.
"""

import math
from collections.abc import Iterator

from . import layouts
from .descriptor import DYNAMIC, Descriptor
from .schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor
from .sections import Buffer

_LEAST_BLOCK = {PerBlock: 2, Nf4: 8, Mxfp: 16}


def require_valid(descriptor: Descriptor) -> None:
    """Raises ValueError, naming the first rule that `descriptor` breaks."""
    for checks in (_core, _layout, _scheme, _buffers):
        for holds, rule in checks(descriptor):
            if not holds:
                raise ValueError(f"the descriptor is not valid: {rule}")


_Rules = Iterator[tuple[object, str]]


def _power_of_two(number: int) -> bool:
    return number > 0 and number & number - 1 == 0


def _core(d: Descriptor) -> _Rules:
    yield d.rank <= 64, "the rank is above 64"
    yield d.version_minor or not d.trailing, "version 1.0 has no trailing bytes"
    private = d.element_type.category == "private"
    yield private == (d.extension_type is not None), "private types, alone, have extension_type"
    if d.statistics:
        yield d.statistics.computed_mask < 64, "computed_mask has reserved bits"
    if d.shard:
        yield len(d.shard.parent_shape) == len(d.shard.offset) == d.rank, "the shard's rank differs"
        for whole, start, extent in zip(d.shard.parent_shape, d.shard.offset, d.shape, strict=True):
            yield start + extent <= whole < DYNAMIC, "the shard does not lie inside its parent"


def _layout(d: Descriptor) -> _Rules:
    layout = d.layout
    while isinstance(layout, layouts.Tiled):
        yield 0 < len(layout.tile_shape) == d.rank, "tile_shape needs one extent an axis"
        yield all(layout.tile_shape), "a tile is empty"
        if isinstance(layout.outer, layouts.Strided):
            yield len(layout.outer.strides) == d.rank, "outer_strides needs one stride an axis"
        layout = layout.inner
    match layout:
        case layouts.Strided(strides):
            yield 0 < len(strides) == d.rank, "strides needs one stride an axis"
        case layouts.Morton(bits):
            yield 0 < len(bits) == d.rank and all(bits), "morton_bits needs a bit for each axis"
            yield max(bits) <= 64, "an axis has over 64 Morton bits"
            yield all(n <= 2**b for n, b in zip(d.shape, bits, strict=True)), "too few Morton bits"
        case layouts.Hilbert(order, rank):
            square = 0 < order < 64 and rank == d.rank >= 2 and d.shape == (2**order,) * rank
            yield square, "a Hilbert tensor has two or more extents, each 2^order"
        case layouts.Coo():
            yield d.rank > 0, "COO needs rank 1 or more"
        case layouts.Csr() | layouts.Csc():
            yield d.rank == 2, "CSR and CSC need rank 2"
        case layouts.Csf(_, order):
            yield d.rank >= 3, "CSF needs rank 3 or more"
            yield sorted(order) == list(range(d.rank)), "mode_order is no permutation of the axes"
            yield not d.shard, "a CSF tensor cannot be a shard"
        case layouts.BlockPaged():
            yield d.rank == 3 and layout.paged_axis == 0, "block-paged needs rank 3 and axis 0"
            yield layout.page_size > 0 and not d.shard, "a page is empty, or the tensor a shard"
        case layouts.PrivateLayout():
            yield False, "a strict reader rejects a private layout"


def _scheme(d: Descriptor) -> _Rules:
    scheme = d.quantization
    if scheme is None:
        return
    allowed = ", ".join(each.name for each in scheme.storage_types)
    yield d.element_type in scheme.storage_types, f"{scheme.name} stores {allowed}"
    if isinstance(scheme, PerTensor):
        yield math.isfinite(scheme.scale) and abs(scheme.scale) > 2**-150, "the scale is unusable"
        yield scheme.zero_point in d.element_type.integer_range, "the zero point does not fit"
    if isinstance(scheme, PerChannel | PerBlock | Nf4 | Mxfp):
        yield 0 <= scheme.axis < d.rank, f"there is no axis {scheme.axis}"
        yield d.shape[scheme.axis] != DYNAMIC, "the quantization axis is dynamic"
    if isinstance(scheme, PerBlock | Nf4 | Mxfp):
        size, least, extent = scheme.block_size, _LEAST_BLOCK[type(scheme)], d.shape[scheme.axis]
        if isinstance(d.layout, layouts.BlockPaged) and isinstance(scheme, PerBlock):
            yield (scheme.axis, size) == (0, d.layout.page_size), "a paged block is one page"
        yield _power_of_two(size) and size >= least, f"a block is a power of two, {least} or more"
        yield size <= extent or extent == 0, "the block is longer than its axis"
        if isinstance(scheme, Mxfp):
            yield size <= 2048 and extent and extent % size == 0, "MXFP blocks do not fill the axis"


def _buffers(d: Descriptor) -> _Rules:
    if isinstance(d.layout, layouts.Composite):
        yield not d.buffers and not d.byte_offset, "a composite head has no buffer"
        return
    yield d.buffers, "there is no buffer; describe() works out the buffers"
    yield d.byte_offset <= d.buffers[0].byte_size, "byte_offset is past the buffer"
    yield len({_place(buffer) for buffer in d.buffers}) == 1, "the buffers are not colocated"
    for buffer in d.buffers:
        aligned = _power_of_two(buffer.alignment) and (
            buffer.alignment >= 64 or not buffer.byte_size
        )
        yield aligned, "an alignment is a power of two, 64 or more"
    for name in ("scale_buffer", "zero_point_buffer"):
        index = getattr(d.quantization, name, None)
        yield index is None or 0 < index < len(d.buffers), f"{name} names no parameter buffer"


def _place(buffer: Buffer) -> tuple[int, int]:
    return buffer.device_tag, buffer.memory_class
