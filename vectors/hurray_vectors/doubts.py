"""Which valid inputs a reader may still refuse, by the rulings.

A case is graded `accept` only when nothing here applies to it. Where the rulings draw a fine line,
this errs towards `either`, which fails nobody.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import isfinite, prod

from . import element_types as t, layouts
from .descriptor import DYNAMIC, Descriptor
from .layouts import BlockPaged, Composite, Layout, Strided, Tiled
from .numeric import codec, dense, quant, read, sparse
from .numeric.composite import Tree
from .schemes import Mxfp, Nf4, PerBlock, PerTensor, Scheme
from .sections import STATISTICS_BY_BIT, ExtensionType
from .sizing import describe
from .tensor import Tensor

# A reader may take the sizes of their buffers as exact (ruling buffer-extent).
EXACTLY_SIZED = (*sparse.LAYOUTS, BlockPaged, layouts.Hilbert)

_LAX = "writer-only-rules"
_INT32 = t.INT32.integer_range


def about_descriptor(d: Descriptor) -> Iterator[str]:
    """The rulings that leave a reader of `d` a choice."""
    if d.extension_type:
        yield from _private_type(d.extension_type)
    if d.member_role is not None and not d.shard:
        yield "composite-edges"
    if d.statistics and not _plausible_statistics(d):
        yield _LAX
    for buffer in d.buffers:
        if buffer.sync_mode or buffer.memory_class or buffer.device_tag > 8:
            yield "handle-bytes"
        if buffer.alignment < (4096 if buffer.device_tag else 64):
            yield _LAX if buffer.device_tag else "empty-alignment"
    if DYNAMIC in d.shape:
        if d.layout != layouts.RowMajor() or d.quantization:
            yield "dynamic-dimensions"
        return
    yield from _layout(d)
    yield from _scheme(d)
    yield from _sizes(d)


def about_tensors(tensors: Sequence[Tensor]) -> Iterator[str]:
    """The same for a tensor list, whose composites are whole."""
    for tree in trees(tensors):
        yield from _tree(tree, depth=0)


def trees(tensors: Sequence[Tensor]) -> Iterator[Tree]:
    """The items of a tensor list: each tensor that is no member, with its members."""
    start = 0
    while start < len(tensors):
        tree = Tree.of(tensors[start:])
        yield tree
        start += len(tree.flat())


def about_values(tensors: Sequence[Tensor], lengths: read.Lengths) -> Iterator[str]:
    """The rulings under which two readers' values may differ in a bit."""
    composite = any(isinstance(each.descriptor.layout, Composite) for each in tensors)
    for tensor in tensors:
        d = tensor.descriptor
        if d.quantization and composite:
            yield "member-type"
        if d.quantization and isinstance(d.layout, sparse.LAYOUTS):
            yield "sparse-data"
        if d.quantization and d.element_type.bits == 32:
            codes = codec.decode_all(d.element_type, read.entries(tensor, lengths).codes).tolist()
            points = _zero_points(tensor)
            reach = max(max(codes) - min(points), max(points) - min(codes)) if codes else 0
            if reach > 2**24 or max(codes, default=0) not in _INT32:
                yield "dequant-arithmetic"
        if isinstance(d.layout, Composite) and d.layout.rule == layouts.OVERLAY:
            if d.layout.combine_op == layouts.ADD and d.element_type.category not in (
                "int",
                "uint",
            ):
                yield "overlay-sparse-replace"
            if any(isinstance(each.descriptor.layout, sparse.LAYOUTS) for each in tensors):
                yield "overlay-sparse-replace"


def padded_shape(d: Descriptor) -> tuple[int, ...]:
    """The shape with the quantization axis rounded up to whole blocks."""
    scheme = d.quantization
    if not isinstance(scheme, PerBlock | Nf4) or isinstance(d.layout, BlockPaged):
        return d.shape
    return tuple(n + -n % scheme.block_size * (k == scheme.axis) for k, n in enumerate(d.shape))


def row_major_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(prod(shape[k + 1 :]) for k in range(len(shape)))


def _private_type(e: ExtensionType) -> Iterator[str]:
    if e.bit_width > 8 and e.bit_width % 8:
        yield "unknown-and-private"
    float_fields = (e.sign_bits, e.exponent_bits, e.mantissa_bits, e.exponent_bias)
    if e.is_float:
        sound = not e.is_signed and e.sign_bits <= 1
    else:
        sound = not any((*float_fields, e.has_nan, e.has_inf))
    if not sound or max(e.is_float, e.is_signed, e.has_nan, e.has_inf) > 1:
        yield _LAX


def _zero_points(tensor: Tensor) -> list[int]:
    scheme = tensor.descriptor.quantization
    if isinstance(scheme, quant.Buffered):
        return quant.parameters(tensor, scheme)[1]
    return [scheme.zero_point if isinstance(scheme, PerTensor) else 0]


def _tree(tree: Tree, depth: int) -> Iterator[str]:
    d = tree.descriptor
    yield from about_descriptor(d)
    if d.extension_type:
        yield "unknown-and-private"
    if d.member_role is not None and depth == 0:
        yield "composite-edges"
    if any(buffer.device_tag for buffer in d.buffers):
        yield "handle-bytes"
    if tree.rule is None and not _spare_bits_are_zero(tree.tensor):
        yield _LAX
    yield from _unused_entries(tree.tensor)
    if d.statistics and not _true_statistics(tree):
        yield "sparse-data"
    if tree.rule is not None and depth >= 7:
        yield "composite-edges"
    for member in tree.members:
        if tree.rule != layouts.GROUP:
            if 0 in member.descriptor.shape:
                yield "composite-edges"
            if not _decodes_to(member.descriptor.quantization, d.element_type):
                yield "member-type"
        yield from _tree(member, depth + 1)


def _decodes_to(scheme: Scheme | None, head_type: t.ElementType) -> bool:
    """Under every reading: the formulas give float32, and the overlay example gives float16."""
    if isinstance(scheme, PerBlock):
        return head_type == scheme.scale_type and head_type != t.BFLOAT16
    return scheme is None or head_type == t.FLOAT32


def _unused_entries(tensor: Tensor) -> Iterator[str]:
    """A reader may scan a whole buffer, and so meet what no element uses."""
    d = tensor.descriptor
    if d.element_type == t.FLOAT8_E8M0 and codec.E8M0_RESERVED & set(b"".join(tensor.data[:1])):
        yield "e8m0-zero"
    if isinstance(d.layout, BlockPaged) and isinstance(d.quantization, PerBlock):
        scales, _ = quant.parameters(tensor, d.quantization)
        if not all(scale and isfinite(scale) for scale in scales):
            yield "paged-scales"


def _spare_bits_are_zero(tensor: Tensor) -> bool:
    """Those after a packed buffer's last element, and the unused ends of partial blocks."""
    d, data = tensor.descriptor, tensor.data[0]
    if DYNAMIC in d.shape or isinstance(d.layout, BlockPaged):
        return True
    if padded_shape(d) != d.shape and not isinstance(d.layout, sparse.LAYOUTS):
        # The elements' own codes must account for every bit that is set.
        total = int.from_bytes(data[d.byte_offset :], "little").bit_count()
        return total == sum(code.bit_count() for code in dense.codes(tensor))
    if d.element_type.bits >= 8:
        return True
    count = (
        d.layout.nnz if isinstance(d.layout, sparse.LAYOUTS) else dense.span(d.layout, d.shape).stop
    )
    used = data[d.byte_offset :][: d.element_type.byte_size(count)]
    return int.from_bytes(used, "little") >> count * d.element_type.bits == 0


def _true_statistics(tree: Tree) -> bool:
    """Only the count of non-zeros and the range are exact enough to be checked."""
    d, s = tree.descriptor, tree.descriptor.statistics
    assert s is not None
    if isinstance(d.layout, sparse.LAYOUTS):
        return s.computed_mask <= 0b1
    numeric = d.element_type.category not in ("complex", "private") and not d.quantization
    if s.computed_mask > 0b111 or not numeric or isinstance(d.layout, BlockPaged | Composite):
        return s.computed_mask == 0
    values = [value.real for value in read.values(tree.tensor)] or [0]
    nnz = sum(map(bool, values))
    by_bit = (
        s.nnz == nnz,
        s.sparsity_ratio == 1 - nnz / len(values),
        (s.value_min, s.value_max) == (min(values), max(values)),
    )
    return all(holds for bit, holds in enumerate(by_bit) if s.computed_mask >> bit & 1)


def _plausible_statistics(d: Descriptor) -> bool:
    s = d.statistics
    assert s is not None
    stored = d.layout.nnz if isinstance(d.layout, sparse.LAYOUTS) else None
    by_bit = (
        s.nnz <= prod(d.shape) and stored in (None, s.nnz),
        0 <= s.sparsity_ratio <= 1 and stored is None,
        s.value_min <= s.value_max and s.value_abs_max == max(-s.value_min, s.value_max),
        s.value_stddev >= 0,
        0 < s.nm_n <= s.nm_m,
        max(s.has_nan, s.has_inf) <= 1,
    )
    return all(
        holds if s.computed_mask >> bit & 1 else not any(getattr(s, name) for name in names)
        for bit, (holds, names) in enumerate(zip(by_bit, STATISTICS_BY_BIT, strict=True))
    )


def _layout(d: Descriptor) -> Iterator[str]:
    layout = d.layout
    if d.rank == 0 and layout != layouts.RowMajor():
        yield _LAX
    # A float6 group takes three bytes, and a complex number counts whole.
    unit = 3 if d.element_type.bits == 6 else max(d.element_type.bits // 8, 1)
    if d.byte_offset and (d.byte_offset % unit or 0 in d.shape):
        yield _LAX
    if d.byte_offset and isinstance(layout, (*sparse.LAYOUTS, BlockPaged, layouts.Hilbert)):
        yield _LAX
    if isinstance(layout, Tiled) and not _plain_tiles(layout, d.shape, levels=2):
        yield "tiled-addressing"
    if isinstance(layout, layouts.Morton):
        bits = layout.bits
        falls = all(a >= b for a, b in pairwise(bits)) and bits[0] - bits[-1] <= 1
        if not falls or 0 in d.shape or sum(bits) > 62:
            yield "morton-bits"
    if isinstance(layout, Strided):
        before = -dense.span(layout, d.shape).start
        if before * d.element_type.bits > 8 * d.byte_offset:
            yield "buffer-extent"
    if isinstance(layout, sparse.LAYOUTS) and d.element_type == t.FLOAT8_E8M0:
        yield "sparse-data"
    if isinstance(layout, Composite) and layout.member_count == 0:
        covered = layout.rule == layouts.PARTITION and 0 in d.shape
        if layout.rule != layouts.GROUP and not covered:
            yield "composite-edges"


def _plain_tiles(layout: Tiled, shape: tuple[int, ...], levels: int) -> bool:
    tile, inner = layout.tile_shape, layout.inner
    grid = tuple(-(-n // size) for n, size in zip(shape, tile, strict=True))
    if levels == 0 or not _dense(layout.outer, grid):
        return False
    if not isinstance(inner, Tiled):
        return _dense(inner, tile)
    divides = all(n % size == 0 for n, size in zip(tile, inner.tile_shape, strict=True))
    return divides and _plain_tiles(inner, tile, levels - 1)


def _dense(layout: Layout, shape: tuple[int, ...]) -> bool:
    if not isinstance(layout, Strided):
        return True
    expected = 1
    for stride, extent in sorted(zip(layout.strides, shape, strict=True)):
        if stride != expected or extent == 0:
            return False
        expected *= extent
    return True


def _scheme(d: Descriptor) -> Iterator[str]:
    scheme = d.quantization
    if scheme is None:
        return
    if isinstance(d.layout, sparse.LAYOUTS) and not isinstance(scheme, PerTensor):
        yield "buffer-count"
    if isinstance(d.layout, BlockPaged) and not isinstance(scheme, PerTensor | PerBlock):
        yield "paged-scales"
    if isinstance(scheme, quant.Buffered) and scheme.scale_buffer == quant.zero_point_buffer(
        scheme
    ):
        yield "shared-parameter-buffer"
    whole = padded_shape(d)
    if whole != d.shape and isinstance(scheme, PerBlock | Nf4 | Mxfp):
        gapped = d.layout == Strided(row_major_strides(whole))
        if not gapped and (d.layout != layouts.RowMajor() or scheme.axis):
            yield "partial-block"
        if d.buffers[0].byte_size < d.byte_offset + d.element_type.byte_size(prod(whole)):
            yield "partial-block"


def _sizes(d: Descriptor) -> Iterator[str]:
    try:
        exact = describe(d.element_type, d.shape, d.layout, d.quantization, d.byte_offset).buffers
    except ValueError:
        yield "buffer-count"
        return
    if len(exact) != len(d.buffers):
        yield "buffer-count"
        return
    if max([prod(d.shape), *(buffer.byte_size for buffer in d.buffers)]) >= 2**62:
        yield "size-overflow"
    own = len(describe(d.element_type, d.shape, d.layout).buffers)
    strict = isinstance(d.layout, EXACTLY_SIZED)
    for i, (needed, given) in enumerate(zip(exact, d.buffers, strict=True)):
        if data_decides(d, i):
            continue
        if given.byte_size < needed.byte_size or (strict and given.byte_size > needed.byte_size):
            yield "buffer-extent"
        elif i >= own and given.byte_size > needed.byte_size:
            yield "shared-parameter-buffer"


def data_decides(d: Descriptor, buffer: int) -> bool:
    if isinstance(d.layout, layouts.Csf):
        return 2 <= buffer < 2 * d.rank
    return isinstance(d.layout, BlockPaged) and buffer == 1
