"""Random tensors that are valid down to their last byte."""

import math
from dataclasses import replace

from .. import element_types as t, layouts
from ..arrays import after_buffers
from ..descriptor import Descriptor
from ..doubts import padded_shape, row_major_strides
from ..element_types import ElementType
from ..layouts import BlockPaged, ColumnMajor, Layout, RowMajor, Strided, Tiled
from ..numeric import Array, codec, dense, paged, quant, sparse
from ..numeric.array import indices
from ..schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ..sections import Shard, Statistics
from ..tensor import Tensor
from .dice import Dice

Shape = tuple[int, ...]


def element_type(dice: Dice) -> ElementType:
    return dice.choice(dice.choice((t.TIER_1, t.TYPES)))


def shape(dice: Dice, rank: int) -> Shape:
    most = {1: 24, 2: 7, 3: 5}.get(rank, 3)
    return tuple(dice.between(1, most) for _ in range(rank))


def code(dice: Dice, each: ElementType) -> int:
    """Any legal code, NaNs and subnormals included."""
    if each == t.FLOAT8_E8M0:
        return dice.between(0x01, 0xFE)
    if each == t.FLOAT128:
        # A value travels as a float64.
        return codec.encode(each, codec.decode(t.FLOAT64, dice.word()))
    return dice.bits(each.bits)


def array(dice: Dice, each: ElementType, extents: Shape) -> Array:
    return Array(each, extents, tuple(code(dice, each) for _ in range(math.prod(extents))))


def strides(dice: Dice, extents: Shape, *, plain: bool) -> Strided:
    """The axes in any order; unless `plain`, with gaps and reversals."""
    steps, step = [0] * len(extents), 1
    for axis in dice.shuffled(range(len(extents))):
        step += 0 if plain else dice.choice((0, 0, 1, 2))
        steps[axis] = -step if not plain and dice.one_in(3) else step
        step *= max(extents[axis], 1)
    return Strided(tuple(steps))


def _order(dice: Dice, extents: Shape) -> RowMajor | ColumnMajor | Strided:
    orders: list[RowMajor | ColumnMajor | Strided] = [RowMajor(), ColumnMajor()]
    return dice.choice([*orders, strides(dice, extents, plain=True)])


def _tiled(dice: Dice, extents: Shape) -> Tiled:
    tile = tuple(dice.between(1, 4 if len(extents) < 4 else 2) for _ in extents)
    grid = tuple(-(-n // size) for n, size in zip(extents, tile, strict=True))
    if not dice.one_in(3):
        return Tiled(tile, _order(dice, grid), _order(dice, tile))
    small = tuple(dice.choice([k for k in range(1, n + 1) if n % k == 0]) for n in tile)
    inner_grid = tuple(n // size for n, size in zip(tile, small, strict=True))
    return Tiled(
        tile, _order(dice, grid), Tiled(small, _order(dice, inner_grid), _order(dice, small))
    )


def morton(extents: Shape) -> layouts.Morton:
    """The fewest bits that leave no holes (ruling morton-bits)."""
    needed = [max((n - 1).bit_length(), 1) for n in extents]
    most = max(needed)
    last = max(axis for axis, bits in enumerate(needed) if bits == most)
    return layouts.Morton(tuple(most - (axis > last) for axis in range(len(extents))))


def dense_layout(dice: Dice, extents: Shape) -> Layout:
    if not extents:
        return RowMajor()
    choices: list[Layout] = [RowMajor(), ColumnMajor(), strides(dice, extents, plain=False)]
    if 0 not in extents:
        choices.append(_tiled(dice, extents))
        if sum(morton(extents).bits) <= 10:
            choices.append(morton(extents))
    return dice.choice(choices)


def laid_out(dice: Dice, contents: Array, layout: Layout | None = None) -> Tensor:
    """In a dense layout, with junk wherever no reader should look."""
    each, layout = contents.element_type, layout or dense_layout(dice, contents.shape)
    moved = contents.codes and not isinstance(layout, layouts.Hilbert) and dice.one_in(4)
    unit = 3 if each.bits == 6 else max(each.bits // 8, 1)
    lead = dice.noise(unit * dice.between(1, 5)) if moved else b""
    # The unused bits of a packed buffer must be zero, and junk could land there.
    return dense.build(contents, layout, lead=lead, fill=code(dice, each) if each.bits >= 8 else 0)


def dense_tensor(dice: Dice) -> Tensor:
    each = element_type(dice)
    if dice.one_in(8):
        order, rank = dice.choice(((1, 2), (2, 2), (3, 2), (1, 3), (2, 3), (1, 4)))
        return laid_out(dice, array(dice, each, (2**order,) * rank), layouts.Hilbert(order, rank))
    extents = shape(dice, dice.choice((0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5)))
    if extents and dice.one_in(16):
        empty = dice.within(range(len(extents)))
        extents = tuple(n * (axis != empty) for axis, n in enumerate(extents))
    return laid_out(dice, array(dice, each, extents))


def sparse_tensor(dice: Dice) -> Tensor:
    each = element_type(dice)
    each = t.FLOAT32 if each == t.FLOAT8_E8M0 else each
    name = dice.choice(("coo", "csr", "csc", "csf"))
    rank = {"coo": dice.between(1, 4), "csf": dice.between(3, 4)}.get(name, 2)
    contents, rarity = array(dice, each, shape(dice, rank)), dice.between(1, 4)
    stored = [index for index in indices(contents.shape) if dice.one_in(rarity)]
    if name == "coo":
        return sparse.coo(contents, dice.shuffled(stored) if dice.one_in(3) else stored)
    if name == "csf":
        return sparse.csf(contents, stored, tuple(dice.shuffled(range(rank))))
    return (sparse.csr if name == "csr" else sparse.csc)(contents, stored)


def paged_tensor(dice: Dice) -> tuple[Tensor, list[int]]:
    """The tensor and its sequences' token counts. Unused slots are zero."""
    size, count = dice.choice((1, 2, 2, 3, 4, 4)), dice.between(1, 3)
    whole = count > 1 and not dice.one_in(3)
    lengths = [size * dice.between(1, 3) if whole else dice.between(1, 9) for _ in range(count)]
    needed = [-(-length // size) for length in lengths]
    pool = dice.shuffled(range(sum(needed) + dice.between(0, 2)))
    layout = BlockPaged(size, len(pool), count, dice.between(0, 1), index_type=dice.between(0, 1))
    layout = replace(layout, layer_index=dice.choice((layouts.NO_LAYER, dice.between(0, 99))))
    pages = [[pool.pop() for _ in range(n)] for n in needed]
    extents = (sum(lengths), dice.between(1, 3), dice.between(1, 4))
    if dice.one_in(3):
        scheme: Scheme = per_tensor(dice, t.INT8)
        if size in (2, 4) and size <= extents[0] and dice.one_in(2):
            scheme = PerBlock(0, size, 3, dice.choice((None, 4)))
        tensor = paged.build(array(dice, t.INT8, extents), layout, lengths, pages)
        return with_parameters(dice, tensor, scheme), lengths
    each = element_type(dice)
    contents = array(dice, t.FLOAT16 if each == t.FLOAT8_E8M0 else each, extents)
    return paged.build(contents, layout, lengths, pages), lengths


def band(each: ElementType) -> range:
    """Codes whose differences are exact in float32 (ruling dequant-arithmetic)."""
    return range(2**30, 2**30 + 2**24) if each.bits == 32 else each.integer_range


def _scale(dice: Dice, *, signed: bool) -> float:
    """Normal in float16, and with all of a float32's digits."""
    magnitude = math.ldexp(dice.between(2**23, 2**24 - 1), dice.between(-33, -16))
    return -magnitude if signed and dice.one_in(8) else magnitude


def per_tensor(dice: Dice, each: ElementType) -> PerTensor:
    return PerTensor(_scale(dice, signed=True), dice.within(band(each)))


def with_parameters(dice: Dice, tensor: Tensor, scheme: Scheme) -> Tensor:
    if not isinstance(scheme, quant.Buffered):
        return quant.attach(tensor, scheme)
    each = tensor.descriptor.element_type
    count = range(quant.parameter_count(tensor.descriptor, scheme))
    if isinstance(scheme, Mxfp):
        return quant.attach(tensor, scheme, [2.0 ** dice.between(-60, 60) for _ in count])
    scales = [_scale(dice, signed=not isinstance(scheme, Nf4)) for _ in count]
    return quant.attach(tensor, scheme, scales, [dice.within(band(each)) for _ in count])


def quantized_tensor(dice: Dice) -> Tensor:
    kinds: list[type[Scheme]] = [PerTensor, PerChannel, PerBlock, PerBlock, Nf4, Mxfp]
    kind = dice.choice(kinds)
    each, rank = dice.choice(kind.storage_types), dice.between(1, 3)
    extents, axis = list(shape(dice, rank)), dice.within(range(rank))
    points = 2 if each.bits == 32 or dice.one_in(2) else None
    scheme: Scheme
    if kind is PerTensor:
        scheme = per_tensor(dice, each)
    elif kind is PerChannel:
        scheme = PerChannel(axis, 1, points)
    else:
        size = dice.choice({PerBlock: (2, 4, 8, 32), Nf4: (8, 16, 64)}.get(kind, (16, 32)))
        extents = [min(n, 3) for n in extents]
        extents[axis] = size * dice.between(1, 2)
        if kind is not Mxfp and dice.one_in(4):
            extents[axis] += dice.between(1, size - 1)
        scale_type = dice.choice((t.FLOAT16, t.BFLOAT16, t.FLOAT32))
        choices = (PerBlock(axis, size, 1, points, scale_type), Nf4(axis, size), Mxfp(axis, size))
        scheme = next(choice for choice in choices if isinstance(choice, kind))
    contents = array(dice, each, tuple(extents))
    if each.bits == 32:
        contents = replace(contents, codes=tuple(dice.within(band(each)) for _ in contents.codes))
    whole = padded_shape(Descriptor(each, contents.shape, quantization=scheme))
    if whole == contents.shape:
        tensor = laid_out(dice, contents)
    else:
        tensor = dense.build(contents, Strided(row_major_strides(whole)))
        full = tensor.data[0].ljust(each.byte_size(math.prod(whole)), b"\0")
        tensor = Tensor.holding(tensor.descriptor, full)
    return with_parameters(dice, tensor, after_buffers(scheme, 1))


def with_sections(dice: Dice, tensor: Tensor) -> Tensor:
    """Sometimes adds a shard section, true statistics or larger alignments."""
    d = tensor.descriptor
    shardable = d.rank and not isinstance(d.layout, BlockPaged | layouts.Csf)
    if shardable and 0 not in d.shape and dice.one_in(5):
        offset = tuple(dice.bits(dice.choice((0, 3, 40))) for _ in d.shape)
        parent = tuple(o + n + dice.bits(2) for o, n in zip(offset, d.shape, strict=True))
        d = replace(d, shard=Shard(parent, offset))
    countable = d.element_type.category in ("int", "uint") and d.element_type.bits <= 32
    plain = not d.quantization and not isinstance(d.layout, (*sparse.LAYOUTS, BlockPaged))
    if countable and plain and 0 not in d.shape and dice.one_in(2):
        d = replace(d, statistics=_statistics(dice, tensor))
    if dice.one_in(5):
        raised = (replace(buffer, alignment=2 ** dice.between(6, 12)) for buffer in d.buffers)
        d = replace(d, buffers=tuple(raised))
    return replace(tensor, descriptor=d)


def _statistics(dice: Dice, tensor: Tensor) -> Statistics:
    values = [codec.decode_real(tensor.descriptor.element_type, c) for c in dense.codes(tensor)]
    nnz, low, high = sum(map(bool, values)), float(min(values)), float(max(values))
    found = Statistics(0)
    if dice.one_in(2):
        found = Statistics(0b11, nnz, 1 - nnz / len(values))
    if dice.one_in(2):
        found = replace(found, computed_mask=found.computed_mask | 0b100, value_min=low)
        found = replace(found, value_max=high, value_abs_max=max(abs(low), abs(high)))
    return found if found.computed_mask else Statistics(0b1, nnz)
