"""The data-level clauses that a tensor list breaks.

Unlike a validator this reports all of them, which is how an invalid vector is shown to break one.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from .. import element_types as t
from ..descriptor import DYNAMIC, Descriptor
from ..layouts import (
    ADD,
    GROUP,
    OVERLAY,
    PARTITION,
    BlockPaged,
    Composite,
    Coo,
    Csc,
    Csf,
    Csr,
    Morton,
)
from ..schemes import Mxfp, Nf4, PerChannel
from ..sections import BASE
from ..tensor import Tensor
from . import codec, dense, paged, quant, read, sparse
from .array import require_listable
from .composite import Tensors, Tree
from .read import Lengths

MAX_SIZE = 2**63 - 1
"""A size or an offset above this counts as overflowing (ruling size-overflow)."""
MAX_NESTED_HEADS = 8
"""The most composite heads that may enclose a tensor."""
_SHORT = "view.buffer-extent"
_DEQUANTIZED = (t.FLOAT16, t.BFLOAT16, t.FLOAT32, t.FLOAT64)


def broken(tensors: Tensors, lengths: Lengths = None) -> set[str]:
    """The ids of the broken clauses. Descriptors are taken to have parsed."""
    tree = Tree.of(tensors)
    return {*unbound(tree), *_tree(tree, lengths)}


def unbound(tree: Tree, depth: int = 1) -> list[str]:
    """Those of the clauses that a reader of a container sees, from the descriptors alone."""
    clauses = ["composite.depth"] if tree.rule and depth > MAX_NESTED_HEADS else []
    for position, member in enumerate(tree.members):
        clauses += [*_membership(tree, member, position), *unbound(member, depth + 1)]
    return clauses or list(_cover(tree))


def _tree(tree: Tree, lengths: Lengths) -> list[str]:
    if tree.rule is None:
        return list(_tensor(tree.tensor, lengths))
    clauses = []
    for member in tree.members:
        quantized = tree.rule != GROUP and member.descriptor.quantization
        if quantized and tree.descriptor.element_type not in _DEQUANTIZED:
            clauses.append("composite.quantized-head-type")
        clauses += _tree(member, None)
    return clauses or unbound(tree) or list(_sums(tree))


def unaddressable(d: Descriptor) -> list[str]:
    """What keeps a valid descriptor's elements from having addresses."""
    layout = d.layout
    if DYNAMIC in d.shape:
        return ["shape.dynamic-unresolved"]
    if d.element_type.bits > 8 and d.element_type.bits % 8:
        return ["extension.whole-bytes"]
    if isinstance(layout, Morton) and not dense.fits_bits(d.shape, layout):
        return ["morton.extent" if dense.fits_bits((0,) * d.rank, layout) else "morton.shift"]
    sizes = [math.prod(d.shape)]
    if not isinstance(layout, (*sparse.LAYOUTS, BlockPaged, Composite)):
        first, end = _bits(d)
        sizes += [dense.span(layout, d.shape).stop, end // 8, -first // 8]
    return ["shape.size-overflow"] if max(sizes) > MAX_SIZE else []


def _bits(d: Descriptor) -> tuple[int, int]:
    """The first bit that a dense layout addresses, and the one after its last."""
    span, origin = dense.span(d.layout, d.shape), 8 * d.byte_offset
    return origin + d.element_type.bits * span.start, origin + d.element_type.bits * span.stop


def _tensor(tensor: Tensor, lengths: Lengths) -> Iterator[str]:
    d = tensor.descriptor
    if faults := unaddressable(d) or list(_layout(tensor, lengths)):
        yield from faults
    elif isinstance(d.quantization, quant.Buffered):
        yield from _parameters(tensor, d.quantization, lengths)
    elif d.element_type == t.FLOAT8_E8M0:
        if isinstance(d.layout, sparse.LAYOUTS):
            yield "sparse.no-zero"
        elif codec.E8M0_RESERVED & set(read.entries(tensor, lengths).codes.tolist()):
            yield "value.e8m0-reserved"


def _layout(tensor: Tensor, lengths: Lengths) -> Iterator[str]:
    d, layout = tensor.descriptor, tensor.descriptor.layout
    buffers = {Coo: 2, Csr: 3, Csc: 3, BlockPaged: 3, Csf: 2 * d.rank + 1}.get(type(layout), 1)
    if len(tensor.data) < buffers:
        yield "buffers.layout-count"
    elif isinstance(layout, BlockPaged):
        yield from _paged(tensor, lengths)
    elif isinstance(layout, sparse.LAYOUTS):
        if not _holds(tensor, layout.nnz):
            yield _SHORT
        yield from _sparse(tensor, layout)
    else:
        first, end = _bits(d)
        if first < 0 or end > 8 * len(tensor.data[0]):
            yield _SHORT


def _holds(tensor: Tensor, count: int) -> bool:
    return count * tensor.descriptor.element_type.bits <= 8 * len(tensor.data[0])


def _sparse(tensor: Tensor, layout: Coo | Csr | Csc | Csf) -> Iterator[str]:
    shape, arrays, nnz = tensor.descriptor.shape, sparse.index_arrays(tensor), layout.nnz
    if isinstance(layout, Coo):
        yield from _coo(layout, shape, arrays[0])
    elif isinstance(layout, Csf):
        parents = 1
        for level, mode in enumerate(layout.mode_order):
            pos, crd = arrays[2 * level : 2 * level + 2]
            if len(pos) <= parents:
                yield _SHORT
                return
            nodes = nnz if level == len(shape) - 1 else pos[parents]
            yield from _level("csf", pos[: parents + 1], crd, nodes, shape[mode])
            if nodes and not nnz:
                yield "csf.empty"
            parents = nodes
    else:
        lines, bound = shape if isinstance(layout, Csr) else reversed(shape)
        if len(arrays[1]) <= lines:
            yield _SHORT
        else:
            yield from _level(layout.name, arrays[1][: lines + 1], arrays[0], nnz, bound)


def _coo(layout: Coo, shape: tuple[int, ...], flat: list[int]) -> Iterator[str]:
    rank = len(shape)
    if len(flat) < layout.nnz * rank:
        yield _SHORT
        return
    stored = [tuple(flat[i * rank : (i + 1) * rank]) for i in range(layout.nnz)]
    if any(i >= n for index in stored for i, n in zip(index, shape, strict=True)):
        yield "coo.index-bounds"
    if len(set(stored)) < len(stored):
        yield "coo.index-unique"
    if layout.is_sorted and stored != sorted(stored):
        yield "coo.index-order"


def _pointers(name: str, starts: Sequence[int]) -> Iterator[str]:
    if starts[0] != 0:
        yield f"{name}.pointer-start"
    if any(a > b for a, b in pairwise(starts)):
        yield f"{name}.pointer-monotonic"


def _level(name: str, starts: list[int], minor: list[int], count: int, bound: int) -> Iterator[str]:
    yield from _pointers(name, starts)
    if starts[-1] != count:
        yield f"{name}.pointer-end"
    if len(minor) < count:
        yield _SHORT
    minor = minor[:count]
    if any(i >= bound for i in minor):
        yield f"{name}.index-bounds"
    if any(i >= j for a, b in pairwise(starts) for i, j in pairwise(minor[a:b])):
        yield f"{name}.index-order"


def _paged(tensor: Tensor, lengths: Lengths) -> Iterator[str]:
    layout, table, starts = paged.tables(tensor)
    shape = tensor.descriptor.shape
    if isinstance(tensor.descriptor.quantization, Nf4 | Mxfp):
        yield "paged.scheme"
    if not _holds(tensor, layout.num_pages * layout.page_size * math.prod(shape[1:])):
        yield _SHORT
    if len(table) * layout.page_size < shape[0]:
        yield _SHORT
    if len(starts) <= layout.num_seqs:
        yield _SHORT
        return
    yield from _pointers("paged", starts)
    if starts[-1] > len(table):
        yield "paged.pointer-end"
    if any(page >= layout.num_pages for page in table[: starts[-1]]):
        yield "paged.page-bounds"
    lengths = paged.deduced_lengths(tensor) if lengths is None else lengths
    capacities = [max(b - a, 0) * layout.page_size for a, b in pairwise(starts)]
    if (
        lengths is None
        or (len(lengths), sum(lengths)) != (layout.num_seqs, shape[0])
        or any(length > room for length, room in zip(lengths, capacities, strict=True))
    ):
        yield "paged.token-counts"


def _parameters(tensor: Tensor, scheme: quant.Buffered, lengths: Lengths) -> Iterator[str]:
    try:
        scales, zero_points = quant.parameters(tensor, scheme)
    except ValueError:
        yield "quant.parameter-extent"
        return
    if isinstance(tensor.descriptor.layout, BlockPaged) and not isinstance(scheme, PerChannel):
        # Ruling paged-scales: a slot with no token has no scale to check.
        scales = [scales[slot] for slot in paged.slots(tensor, lengths)]
    s = np.array(scales)
    legal = (
        s >= 2.0**-126
        if isinstance(scheme, Mxfp)
        else s >= 0
        if isinstance(scheme, Nf4)
        else s != 0
    )
    if not (legal & np.isfinite(s)).all():
        yield f"{scheme.name.replace('_', '-')}.scale-values"
    if isinstance(scheme, PerChannel):
        storable = tensor.descriptor.element_type.integer_range
        if any(point not in storable for point in zero_points):
            yield "per-channel.zero-point-values"


def _membership(head: Tree, member: Tree, position: int) -> Iterator[str]:
    whole, d = head.descriptor, member.descriptor
    if head.rule != OVERLAY and d.member_role is not None:
        yield "composite.member-section"
    if head.rule == GROUP:
        return
    if isinstance(d.layout, BlockPaged | Csf):
        yield "composite.csf-member" if isinstance(d.layout, Csf) else "composite.paged-member"
    elif d.shard is None:
        yield "composite.member-shard"
    elif d.shard.parent_shape != whole.shape:
        yield "composite.member-parent"
    same = (d.element_type, d.extension_type) == (whole.element_type, whole.extension_type)
    if d.quantization is None and not same:
        yield "composite.member-type"
    if head.rule != OVERLAY:
        return
    if member.rule is not None:
        yield "overlay.nested-head"
    elif d.member_role is None:
        yield "overlay.member-section"
    elif (d.member_role == BASE) != (position == 0):
        yield "overlay.single-base" if position else "overlay.base-first"
    if position == 0 and d.shape != whole.shape:
        yield "overlay.base-span"


def _cover(head: Tree) -> Iterator[str]:
    """The members' edges cut a partition into cells, each of which is in one member."""
    shape = head.descriptor.shape
    if head.rule != PARTITION or 0 in shape:
        return
    members = [each.descriptor for each in head.members]
    boxes = [(d.shard.offset, d.shape) for d in members if d.shard and 0 not in d.shape]
    cuts = {
        k: sorted({0, n, *(at[k] + step for at, size in boxes for step in (0, size[k]))})
        for k, n in enumerate(shape)
    }
    cuts = {k: edges for k, edges in cuts.items() if len(edges) > 2}
    grid = [len(edges) - 1 for edges in cuts.values()]
    covers = np.zeros(require_listable(math.prod(grid)), np.uint32).reshape(grid)
    for at, size in boxes:
        cells = (
            slice(bisect_left(e, at[k]), bisect_left(e, at[k] + size[k])) for k, e in cuts.items()
        )
        covers[tuple(cells)] += 1
    if (covers == 0).any():
        yield "partition.gap"
    if (covers > 1).any():
        yield "partition.overlap"


def _sums(head: Tree) -> Iterator[str]:
    d = head.descriptor
    if isinstance(d.layout, Composite) and d.layout.combine_op == ADD:
        try:
            read.values([head.tensor, *(member.tensor for member in head.members)])
            summable = d.element_type not in (t.BOOL, t.FLOAT128)
        except ValueError:
            summable = d.element_type == t.FLOAT8_E8M0  # Its inexact sums are rounded.
        if not summable:
            yield "overlay.add-overflow"
