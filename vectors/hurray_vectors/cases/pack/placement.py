"""Codes into a buffer: packed runs, every dense layout, and layouts in which elements may meet."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from ... import doubts, element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC, Descriptor
from ...element_types import ElementType
from ...layouts import ColumnMajor, Hilbert, Layout, Morton, RowMajor, Strided, Tiled
from ...numeric import Array, codec, dense
from ...request import Request
from ...sections import Buffer
from ...variants import Valid
from ..tensor.samples import noise, packing_clauses, sample
from .request import packed, packing

_Shape = tuple[int, ...]

_LAYOUTS: dict[str, tuple[_Shape, Layout]] = {
    "row-major": ((3, 5), RowMajor()),
    "column-major": ((3, 2, 3), ColumnMajor()),
    "strided-gaps": ((3, 3), Strided((7, 2))),
    "strided-backwards": ((3, 5), Strided((-5, -1))),
    "tiled": ((3, 5), Tiled((2, 3), inner=ColumnMajor())),
    "tiled-twice": ((4, 5), Tiled((4, 4), ColumnMajor(), Tiled((2, 2)))),
    "morton": ((3, 4), Morton((2, 2))),
    "hilbert": ((4, 4), Hilbert(2, 2)),
}

# A layout that the reference builds, and the one step to a layout that it does not.
_STRIDES: dict[str, tuple[_Shape, _Shape, _Shape]] = {
    "vector": ((2,), (1,), (0,)),
    "rows": ((3, 4), (4, 1), (3, 1)),
    "columns": ((3, 4), (1, 3), (1, 2)),
    "pairs": ((2, 2), (2, 1), (1, 1)),
    "gaps": ((2, 3), (5, 2), (4, 2)),
    "interleaved": ((3, 2), (2, 5), (2, 3)),
    "backwards": ((3, 4), (-4, 1), (-3, 1)),
    "backwards-within": ((3, 4), (4, -1), (3, -1)),
    "rank-3": ((2, 3, 4), (12, 4, 1), (11, 4, 1)),
    "rank-3-middle": ((2, 3, 4), (1, 2, 6), (1, 1, 6)),
    "rank-3-gaps": ((3, 2, 3), (5, -15, 2), (5, -14, 2)),
    "unit-first": ((1, 3), (0, 1), (1, 0)),
    "unit-middle": ((2, 1, 3), (3, 1, 1), (2, 9, 1)),
}
_BITS: dict[str, tuple[_Shape, _Shape, _Shape]] = {
    "rising": ((2, 2), (1, 1), (1, 2)),
    "two-below": ((4, 2), (2, 1), (3, 1)),
    "rank-3-rising-last": ((2, 2, 2), (2, 1, 1), (2, 1, 2)),
    "rank-3-rising-middle": ((2, 2, 2), (1, 1, 1), (1, 2, 1)),
    "rank-3-falling": ((3, 3, 2), (2, 2, 1), (3, 2, 1)),
}


def _outer(*strides: int) -> Tiled:
    return Tiled((2, 2), Strided(strides))


def _inner(*strides: int) -> Tiled:
    return Tiled((2, 3), inner=Strided(strides))


def _nested(inner: Tiled) -> Tiled:
    return Tiled((4, 6), inner=inner)


# For the shape [3, 5], a grid of [2, 3] tiles of [2, 2]. A tile of [4, 6] holds such a grid too.
_TILES: dict[str, tuple[Tiled, dict[str, Tiled]]] = {
    "outer-rows": (
        _outer(3, 1),
        {"gap": _outer(4, 1), "overlap": _outer(2, 1), "doubled": _outer(6, 2)},
    ),
    "outer-columns": (
        _outer(1, 2),
        {"gap": _outer(1, 3), "zero": _outer(0, 1), "negative": _outer(-1, 2)},
    ),
    "inner-rows": (_inner(3, 1), {"gap": _inner(4, 1), "overlap": _inner(2, 1)}),
    "inner-columns": (_inner(1, 2), {"overlap": _inner(1, 1), "negative": _inner(1, -2)}),
    "nested": (
        _nested(Tiled((2, 3))),
        {
            "first": _nested(Tiled((3, 3))),
            "last": _nested(Tiled((2, 4))),
            "larger": _nested(Tiled((8, 6))),
        },
    ),
    "nested-outer": (
        _nested(_outer(1, 2)),
        {"gap": _nested(_outer(1, 3)), "overlap": _nested(_outer(2, 1))},
    ),
    "nested-inner": (
        _nested(_inner(1, 2)),
        {"gap": _nested(_inner(4, 1)), "overlap": _nested(_inner(1, 1))},
    ),
    "three-levels": (
        _nested(Tiled((2, 6), inner=Tiled((2, 3)))),
        {"last": _nested(Tiled((2, 6), inner=Tiled((4, 3))))},
    ),
}


def groups() -> Iterator[Pack]:
    yield from (_runs(), _layouts(), _strides(), _morton(), _tiles(), _buffers())


def _store(
    g: Pack, name: str, description: str, array: Array, layout: Layout, lead: int = 0
) -> Valid:
    tensor = dense.build(array, layout, lead=bytes(lead))
    element = array.element_type
    request = packing(tensor.descriptor, (codec.decode_real(element, c) for c in array.codes))
    clauses = " ".join((f"{layout.name.replace('_', '-')}.addressing", *packing_clauses(element)))
    if len(array.codes) * element.bits % 8 and layout == RowMajor():
        clauses += " packing.padding-bits"
    if isinstance(layout, Tiled) and prod(layout.tile_shape) * element.bits % 8:
        clauses += " tiled.stride-padding"  # A tile ends inside a byte, and no stride has a gap.
    verb = g.tolerated if any(doubts.about_descriptor(tensor.descriptor)) else g.accept
    return verb(name, description, request, clauses, expect=packed(tensor.data[0]))


def _roomy(shape: _Shape, layout: Layout) -> Request:
    """With room on both sides of `byte_offset`, so that only the layout can be at fault."""
    descriptor = Descriptor(t.INT16, shape, layout, (Buffer(1024),), byte_offset=128)
    return packing(descriptor, range(1, 1 + prod(shape)))


def _runs() -> Pack:
    g = Pack("pack/run", "pack", "rounding")
    for element in (each for each in t.TYPES if each.bits < 8):
        top = 2**element.bits - 1
        # Set bits beside clear ones show a store that spills either way.
        for name, codes in {
            "every-code": (*range(top + 1), *range(top, -1, -1), 1),
            "alternating": (top, 0, 0) * 8 + (top,),
            **{f"full-{count}": (top,) * count for count in (1, 2, 7)},
        }.items():
            description = f"{len(codes)} elements of {element.name}, and zeros after them."
            array = Array(element, (len(codes),), codes)
            _store(g, f"{element.name}/{name}", description, array, RowMajor())
    return g


def _layouts() -> Pack:
    g = Pack("pack/layout", "pack", "writer-only-rules")
    elements: tuple[ElementType, ...] = (t.FLOAT32, t.BOOL, t.INT2, t.UINT4, t.FLOAT6_E3M2)
    for element in elements:
        for name, (shape, layout) in _LAYOUTS.items():
            description = f"A {name} tensor of {element.name}."
            _store(g, f"{name}/{element.name}", description, noise(element, shape), layout)
        description = f"{element.name} elements start at byte 12."
        _store(g, f"offset/{element.name}", description, noise(element, (5,)), RowMajor(), 12)
    _store(g, "scalar", "One element.", sample(t.INT64, ()), RowMajor())
    _store(g, "empty", "No element.", sample(t.INT64, (3, 0)), RowMajor())
    return g


def _strides() -> Pack:
    g = Pack("pack/strided", "pack", "strided-extent")
    for name, (shape, nesting, meeting) in _STRIDES.items():
        description = f"Strides {list(nesting)} nest in the shape {list(shape)}."
        twin = _store(g, name, description, sample(t.INT16, shape), Strided(nesting))
        change = f"the strides are {list(meeting)}, which do not nest"
        request = _roomy(shape, Strided(meeting))
        g.refused(
            f"{name}-not-nested",
            None,
            twin.becomes(change, request),
            "strided.addressing",
            cited=False,
        )
    return g


def _morton() -> Pack:
    g = Pack("pack/morton", "pack", "morton-bits")
    for name, (shape, fitting, holed) in _BITS.items():
        description = f"Bits of {list(fitting)} leave no holes."
        label = "-".join(map(str, fitting))
        twin = _store(g, f"bits-{label}", description, sample(t.INT16, shape), Morton(fitting))
        request = _roomy(shape, Morton(holed))
        g.refused(
            name, None, twin.becomes(f"the bits are {list(holed)}", request), "morton.writable"
        )
    for name, shape in (("first", (5, 2)), ("last", (4, 3))):
        request, change = _roomy(shape, Morton((2, 1))), f"the shape is {list(shape)}"
        g.refused(
            f"too-few-{name}",
            None,
            Valid(f"{g.name}/bits-2-1").becomes(change, request),
            "morton.extent",
        )
    return g


def _tiles() -> Pack:
    g = Pack("pack/tiled", "pack", "tiled-addressing")
    shape = (3, 5)
    for name, (layout, others) in _TILES.items():
        twin = _store(g, name, "The tiles fill their space.", sample(t.INT16, shape), layout)
        for fault, other in others.items():
            new, old = ({f.name: f.value for f in each.fields()} for each in (other, layout))
            change = ", ".join(f"{key} = {new[key]!r}" for key in new if new[key] != old[key])
            g.refused(
                f"{name}-{fault}",
                None,
                twin.becomes(change, _roomy(shape, other)),
                "tiled.writable",
            )
    return g


def _buffers() -> Pack:
    g = Pack("pack/buffer", "pack", "buffer-extent")
    array, layout = sample(t.INT16, (2, 3)), Strided((-3, 1))
    twin = _store(g, "exact", "The elements reach both ends of the buffer.", array, layout)
    exact = dense.build(array, layout).descriptor
    for name, change, descriptor, clause in [
        (
            "short",
            "the buffer lacks a byte",
            replace(exact, buffers=(Buffer(11),)),
            "view.buffer-extent",
        ),
        ("before", "byte_offset = 4", replace(exact, byte_offset=4), "view.buffer-extent"),
        (
            "dynamic",
            "an extent is dynamic",
            replace(exact, shape=(DYNAMIC, 3)),
            "shape.dynamic-unresolved",
        ),
    ]:
        g.refused(name, None, twin.becomes(change, packing(descriptor, range(1, 7))), clause)
    return g
