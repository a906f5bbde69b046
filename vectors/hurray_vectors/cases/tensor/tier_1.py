"""What Level 1 asks of the data: each Tier 1 type in each of the layouts 0x01 to 0x09."""

from collections.abc import Iterator
from itertools import cycle, islice
from math import prod

from ... import element_types as t
from ...authoring import Pack
from ...element_types import ElementType
from ...layouts import ColumnMajor, Layout, Morton, RowMajor, Strided, Tiled
from ...numeric import Array, dense, sparse
from ...numeric.question import elements, offsets, sizes
from ...tensor import Tensor
from .elements import edge_codes
from .samples import junk, noise, packing_clauses, resized
from .sparse_layouts import some_indices

_MATRIX, _CUBE = (5, 6), (3, 4, 5)
_DENSE: tuple[Layout, ...] = (
    RowMajor(),
    ColumnMajor(),
    Strided((2, 11)),
    Tiled((2, 4), inner=ColumnMajor()),
    Morton((3, 3)),
)


def add(g: Pack) -> None:
    for each in t.TIER_1:
        for tensor in _tensors(each):
            d = tensor.descriptor
            name = f"tier-1/{each.name}/{d.layout.name}"
            what = f"a {d.layout.name} tensor of {each.name}"
            suite = ["compliance.test-suite"] if d.layout == RowMajor() else []
            clauses = [*packing_clauses(each), "type.bit-preservation", *suite]
            g.accept(f"{name}/elements", f"The exact bits of {what}.", elements(tensor), clauses)
            if d.layout in _DENSE:
                g.accept(f"{name}/offsets", f"The element offsets of {what}.", offsets(d))
                # With room to spare, the handle does not give the answer away.
                d = resized(tensor, 0, 64).descriptor
            clauses = ["type.buffer-size", *suite]
            g.accept(f"{name}/sizes", f"The buffer sizes of {what}.", sizes(d), clauses)


def _fragile(element_type: ElementType, shape: tuple[int, ...]) -> Array:
    """NaN payloads, subnormals and extremes in turn, which a conversion would not keep."""
    if element_type.bits <= 8:
        return noise(element_type, shape)
    codes = islice(cycle(edge_codes(element_type)), prod(shape))
    return Array(element_type, shape, tuple(codes))


def _tensors(element_type: ElementType) -> Iterator[Tensor]:
    matrix, cube = _fragile(element_type, _MATRIX), _fragile(element_type, _CUBE)
    for layout in _DENSE:
        yield dense.build(matrix, layout, fill=junk(element_type))
    for build, array in (
        (sparse.coo, cube),
        (sparse.csr, matrix),
        (sparse.csc, matrix),
        (sparse.csf, cube),
    ):
        yield build(array, sorted(some_indices(array.shape, 21)))
