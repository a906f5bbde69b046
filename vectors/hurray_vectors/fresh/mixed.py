"""A small random tensor, or a composite around it, that has a given mix of features."""

from collections.abc import Sequence
from dataclasses import replace

from .. import element_types as t, layouts
from ..element_types import ElementType
from ..layouts import BlockPaged, ColumnMajor, Layout, RowMajor, Strided, Tiled
from ..numeric import Array, composite, dense, paged, quant, read, sparse
from ..numeric.array import Index, indices
from ..ranges.pairs import HIGH_RANK, NONE, Mix
from ..schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ..sections import Shard, Statistics
from ..tensor import Tensor
from . import tensors
from .dice import Dice

ORDERS = ("row_major", "column_major", "strided")

_KINDS: dict[str, type[Scheme]] = {
    kind.name: kind for kind in (PerTensor, PerChannel, PerBlock, Nf4, Mxfp)
}
_BLOCKS = {PerBlock: 2, Nf4: 8, Mxfp: 16}


def build(dice: Dice, mix: Mix, rank: int | None = None) -> list[Tensor]:
    """A factor that `mix` leaves out is absent. Its rank is chosen here unless `rank` is given."""
    has = {factor: value for factor, value in mix.items() if value != NONE}
    name, rank = has["layout"], rank or _rank(has)
    kind = _KINDS[has["scheme"].removesuffix("_points")] if "scheme" in has else None
    each = _element_type(dice, int(has["bits"]), kind)
    axis = {"first": 0, "middle": rank // 2}.get(has.get("axis", ""), rank - 1)
    scheme = _scheme(dice, has, each, axis) if kind else None
    contents = _contents(dice, each, _shape(dice, name, rank, scheme), scheme)
    tensor = in_layout(dice, name, contents, "offset" in has)
    if scheme:
        tensor = tensors.with_parameters(dice, tensor, scheme)
    d = tensor.descriptor
    if "shard" in has:
        offset = tuple(dice.bits(dice.choice((2, 40))) for _ in d.shape)
        parent = tuple(o + n + dice.bits(1) for o, n in zip(offset, d.shape, strict=True))
        d = replace(d, shard=Shard(parent, offset))
    if "statistics" in has:
        d = replace(d, statistics=_statistics(tensor))
    return _within(dice, has.get("member"), replace(tensor, descriptor=d))


def spread(dice: Dice, rank: int, low: int, high: int) -> Index:
    """Extents of 1, but for the first axis, the middle one and the last two."""
    wide = (0, rank // 2, rank - 2, rank - 1)
    return tuple(dice.between(low, high) if axis in wide else 1 for axis in range(rank))


def ordered(dice: Dice, name: str, shape: Index) -> RowMajor | ColumnMajor | Strided:
    """One of ORDERS, with no gaps."""
    if name == "strided":
        return tensors.strides(dice, shape, plain=True)
    return RowMajor() if name == "row_major" else ColumnMajor()


def tiling(dice: Dice, shape: Index, tiles: Sequence[Index], orders: Sequence[str]) -> Tiled:
    """A level for each of `tiles`. `orders` are those of the grids, then of the elements."""
    tile, *smaller = tiles
    grid = tuple(-(-n // size) for n, size in zip(shape, tile, strict=True))
    inner = tiling(dice, tile, smaller, orders[1:]) if smaller else ordered(dice, orders[1], tile)
    return Tiled(tile, ordered(dice, orders[0], grid), inner)


def _rank(has: Mix) -> int:
    if has["layout"] in ("csr", "csc"):
        return 2
    if "rank" in has:
        return HIGH_RANK if has["layout"] in ("morton", "hilbert") else 9
    return 2 if has["layout"] == "hilbert" and has.get("axis") != "middle" else 3


def _element_type(dice: Dice, bits: int, kind: type[Scheme] | None) -> ElementType:
    """Of Tier 1 if it can be, so that more testees are asked."""
    fitting = [each for each in (kind.storage_types if kind else t.TYPES) if each.bits == bits]
    return dice.choice([each for each in fitting if each in t.TIER_1] or fitting)


def _scheme(dice: Dice, has: Mix, each: ElementType, axis: int) -> Scheme:
    scales = 3 if has["layout"] == "block_paged" else 1
    points = scales + 1 if has["scheme"].endswith("_points") else None
    # A float32 head is the one that every reading allows over blocks (ruling member-type).
    scale_type = t.FLOAT32 if "member" in has else dice.choice((t.FLOAT16, t.BFLOAT16, t.FLOAT32))
    match has["scheme"].removesuffix("_points"):
        case "per_tensor":
            return tensors.per_tensor(dice, each)
        case "per_channel":
            return PerChannel(axis, scales, points)
        case "per_block":
            return PerBlock(axis, _BLOCKS[PerBlock], scales, points, scale_type)
    return Nf4(axis, _BLOCKS[Nf4]) if has["scheme"] == "nf4" else Mxfp(axis, _BLOCKS[Mxfp])


def _shape(dice: Dice, name: str, rank: int, scheme: Scheme | None) -> Index:
    blocked = isinstance(scheme, PerBlock | Nf4 | Mxfp)
    if name == "hilbert":
        side = 2 if rank >= HIGH_RANK else 4
        return (max(side, getattr(scheme, "block_size", 0)),) * rank
    if name == "block_paged":
        return (6, 2, 3)
    if name == "morton" and rank >= HIGH_RANK:
        return (2,) * rank
    shape = list(spread(dice, rank, 2, 3) if blocked or rank > 3 else spread(dice, rank, 3, 5))
    if isinstance(scheme, PerBlock | Nf4 | Mxfp):
        shape[scheme.axis] = scheme.block_size * (
            1 if name == "morton" and scheme.block_size > 8 else 2
        )
    return tuple(shape)


def _contents(dice: Dice, each: ElementType, shape: Index, scheme: Scheme | None) -> Array:
    contents = tensors.array(dice, each, shape)
    if scheme is None or each.bits < 32:
        return contents
    symmetric = isinstance(scheme, quant.Buffered) and quant.zero_point_buffer(scheme) is None
    codes = range(2**24) if symmetric else tensors.band(each)
    return replace(contents, codes=tuple(dice.within(codes) for _ in contents.codes))


def in_layout(dice: Dice, name: str, contents: Array, moved: bool) -> Tensor:
    """`name` is a value of the factor `layout`. A `moved` dense tensor has a `byte_offset`."""
    if name == "block_paged":
        layout = BlockPaged(2, 4, 2, index_type=dice.bits(1))
        return paged.build(contents, layout, (4, 2), ((3, 0), (1,)))
    if name in ("coo", "csr", "csc", "csf"):
        # The far corner is always stored, and with it the last coordinate of every axis.
        *others, corner = indices(contents.shape)
        stored = [*(index for index in others if dice.one_in(2)), corner]
        if name == "csf":
            return sparse.csf(contents, stored, tuple(dice.shuffled(range(len(corner)))))
        return {"coo": sparse.coo, "csr": sparse.csr, "csc": sparse.csc}[name](contents, stored)
    bits = contents.element_type.bits
    lead = dice.noise(3 * max(bits // 8, 1)) if moved else b""
    return dense.build(contents, _dense(dice, name, contents.shape), lead=lead)


def _dense(dice: Dice, name: str, shape: Index) -> Layout:
    tile = tuple(min(n, 2) for n in shape)
    orders = [dice.choice(ORDERS) for _ in range(3)]
    match name:
        case "strided":
            # Gaps on axes of extent 1 would only inflate the buffer.
            steps = iter(
                tensors.strides(dice, tuple(n for n in shape if n > 1), plain=False).strides
            )
            return Strided(tuple(next(steps) if n > 1 else dice.bits(4) for n in shape))
        case "tiled":
            return tiling(dice, shape, [tile], orders)
        case "nested_tiles":
            return tiling(dice, shape, [(2 * tile[0], *tile[1:-1], 2 * tile[-1]), tile], orders)
        case "morton":
            return tensors.morton(shape)
        case "hilbert":
            return layouts.Hilbert(shape[0].bit_length() - 1, len(shape))
    return ordered(dice, name, shape)


def _statistics(tensor: Tensor) -> Statistics:
    """The count of non-zeros, where every reading counts the same."""
    d = tensor.descriptor
    if isinstance(d.layout, sparse.LAYOUTS):
        return Statistics(0b1, d.layout.nnz)
    if d.quantization or d.element_type.category == "complex" or isinstance(d.layout, BlockPaged):
        return Statistics(0)
    return Statistics(0b1, sum(map(bool, read.values(tensor))))


def _within(dice: Dice, rule: str | None, tensor: Tensor) -> list[Tensor]:
    """The tensor as the second member of a composite, away from its origin on the last axis."""
    if rule is None:
        return [tensor]
    d = tensor.descriptor
    each = t.FLOAT32 if d.quantization else d.element_type
    *rows, last = d.shape
    origin, whole = (0,) * d.rank, (*rows, last + 1)
    first = dense.build(tensors.array(dice, each, whole if rule == "overlay" else (*rows, 1)))
    placed = ((*origin[1:], 1), tensor)
    if rule == "partition":
        return composite.partition(each, whole, (origin, first), placed)
    if rule == "overlay":
        return composite.overlay(each, layouts.REPLACE, first, placed)
    return composite.group(each, whole, first, tensor)
