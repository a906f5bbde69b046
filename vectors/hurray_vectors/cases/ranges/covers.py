"""Partitions whose boxes are irregular or empty, and members that nearly suit their head."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from ... import element_types as t
from ...authoring import Pack
from ...container import Stream
from ...descriptor import Descriptor
from ...fresh.dice import Dice
from ...layouts import REPLACE, Strided
from ...numeric import Array, composite, dense, question
from ...numeric.array import Index
from ...request import Request, reading, writing
from ...sections import Shard
from ...tensor import Tensor
from .common import TWIN, forbidden, swapped, to_write

# An offset and a shape.
_Box = tuple[Index, Index]
# For some axes, where a box begins and ends.
_Bounds = dict[int, tuple[int, int]]
_Peel = Callable[[int, int, _Bounds], tuple[list[_Bounds], _Bounds]]


def add(g: Pack) -> None:
    for topic in (_irregular, _empty_boxes, _parents):
        topic(g.under("ranges/cover"))


def _pinwheel(x: int, y: int, rest: _Bounds) -> tuple[list[_Bounds], _Bounds]:
    """Four boxes around the rest, which no straight cut divides."""
    (a, b), (c, d) = rest[x], rest[y]
    return [
        {x: (a, a + 1), y: (c, d - 1)},
        {x: (a, b - 1), y: (d - 1, d)},
        {x: (b - 1, b), y: (c + 1, d)},
        {x: (a + 1, b), y: (c, c + 1)},
    ], {x: (a + 1, b - 1), y: (c + 1, d - 1)}


def _staircase(x: int, y: int, rest: _Bounds) -> tuple[list[_Bounds], _Bounds]:
    """A row and a column, which end where all the others do."""
    (a, b), (c, d) = rest[x], rest[y]
    return [{x: (a, a + 1)}, {x: (a + 1, b), y: (c, c + 1)}], {x: (a + 1, b), y: (c + 1, d)}


def _peeled(peel: _Peel, shape: Index, turns: int) -> list[_Box]:
    """From the outside in. Each turn peels along the next two axes."""
    rank, rest, found = len(shape), {k: (0, n) for k, n in enumerate(shape)}, []
    for turn in range(turns):
        boxes, inner = peel(turn % rank, (turn + 1) % rank, rest)
        found += [rest | box for box in boxes]
        rest = rest | inner
    return [
        (tuple(a for a, _ in box.values()), tuple(b - a for a, b in box.values()))
        for box in (*found, rest)
    ]


def _partition(shape: Index, boxes: Sequence[_Box]) -> list[Tensor]:
    """Each box is one byte that is broadcast, so its buffer suits any shape."""
    zeros = Strided((0,) * len(shape))
    placed = (
        (at, Tensor.holding(Descriptor(t.UINT8, box, zeros), bytes([1 + i % 251])))
        for i, (at, box) in enumerate(boxes)
    )
    return composite.partition(t.UINT8, shape, *placed)


def _nudges(shape: Index, box: _Box) -> Iterator[tuple[str, str, int, str]]:
    """A name, a field, its new value and the clause. A box that moves keeps the volume right."""
    at, size = box
    axes = [k for k in range(len(shape)) if at[k] + size[k] < shape[k]]
    for k in axes[:1]:
        yield "moved", f"shard_offset[{k}]", at[k] + 1, "partition.overlap"
    for k in axes[-1:]:
        yield "grown", f"shape[{k}]", size[k] + 1, "partition.overlap"
    k = size.index(max(size))
    yield "shrunk", f"shape[{k}]", size[k] - 1, "partition.gap"


def _irregular(g: Pack) -> None:
    """Along every axis, many boxes share an index, so a sort or a sweep keeps few apart."""
    subjects: list[tuple[_Peel, Index, int]] = [
        (_pinwheel, (132, 133), 65),
        (_pinwheel, (8, 9, 7), 4),
        (_staircase, (34, 35), 32),
        (_staircase, (7, 8, 7, 8, 7), 10),
    ]
    for peel, shape, turns in subjects:
        inwards = _peeled(peel, shape, turns)
        boxes = Dice(turns).shuffled(inwards)
        listed, kind = _partition(shape, boxes), peel.__name__.strip("_")
        name, words = f"{kind}-{len(boxes)}", f"{len(boxes)} boxes form a {kind}."
        expect = {"tensor_count": len(listed), "tensor[0].member_count": len(boxes)}
        twin = g.accept(
            f"{name}/valid", words, Stream(tuple(listed)), "partition.overlap", expect=expect
        )
        for place, n in (("outer", 0), ("middle", len(boxes) // 2), ("inner", -2)):
            i = 1 + boxes.index(inwards[n])
            for label, field, value, clause in _nudges(shape, inwards[n]):
                variant = twin.edit(f"tensor[{i}].{field}", value)
                g.reject(f"{name}/{place}-{label}", None, variant, clause)
        if prod(shape) < 1000:
            g.accept(f"{name}/elements", words, question.elements(listed))
            _given(g, name, shape, boxes)


def _given(g: Pack, name: str, shape: Index, boxes: Sequence[_Box]) -> None:
    """The fault is in the last box that has room to move."""
    twin = to_write(g, f"{name}/given", Stream(tuple(_partition(shape, boxes))))
    i = max(i for i, (at, size) in enumerate(boxes) if at[0] + size[0] < shape[0])
    at, size = boxes[i]
    for label, box, clause in (
        ("moved", ((at[0] + 1, *at[1:]), size), "partition.overlap"),
        ("missing", None, "partition.gap"),
    ):
        others = _partition(shape, [*boxes[:i], *filter(None, [box]), *boxes[i + 1 :]])
        variant = twin.becomes(f"box {i} is {label}", writing(Stream(tuple(others))))
        forbidden(g, f"{name}/given/{label}", variant, clause)


def _counting(shape: Index, first: int = 1) -> Tensor:
    return dense.build(Array.of(t.UINT8, shape, range(first, first + prod(shape))))


def _asked(operation: str, listed: Sequence[Tensor]) -> Request:
    return question.elements(listed) if operation == "elements" else reading(Stream(tuple(listed)))


def _empty_boxes(g: Pack) -> None:
    """No member lies on both sides of one, so the text's formula finds no overlap either."""
    full = [((0, 0), _counting((2, 3))), ((2, 0), _counting((1, 3), 7))]
    subjects: dict[str, list[_Box]] = {
        "lower-border": [((0, 0), (0, 3)), ((1, 0), (2, 0))],
        "upper-border": [((3, 0), (0, 3)), ((0, 3), (2, 0))],
        "corners": [((0, 0), (0, 0)), ((3, 3), (0, 0))],
        "seam": [((2, 0), (0, 3)), ((2, 1), (0, 1))],
    }
    for (place, boxes), operation in product(subjects.items(), ("elements", "read_stream")):
        first, last = ((at, _counting(size)) for at, size in boxes)
        listed = composite.partition(t.UINT8, (3, 3), first, *full, last)
        request, name = _asked(operation, listed), f"empty/{place}/{operation}"
        words, fields = "Two members have empty boxes.", ("version", "_length", "_tag", "buffer")
        twin = g.accept(
            name, words, request, "partition.overlap", "composite-edges", ungraded=fields
        )
        holed = _asked(operation, composite.partition(t.UINT8, (3, 3), first, full[0], last))
        variant = twin.becomes("the last row's box is missing", holed)
        g.reject(f"{name}-gap", None, variant, "partition.gap")


def _parents(g: Pack) -> None:
    """The first box lies inside its own parent, which differs from the head in no obvious way."""
    shape, origin = (3, 2, 1), (0, 0, 0)
    corner = (origin, _counting((1, 2, 1)))
    hosts = {
        "partition": (
            composite.partition(t.UINT8, shape, corner, ((1, 0, 0), _counting((2, 2, 1), 3))),
            1,
        ),
        "overlay": (composite.overlay(t.UINT8, REPLACE, _counting(shape, 3), corner), 2),
    }
    parents = {"smaller": (2, 2, 1), "permuted": (2, 3, 1), "lower-rank": (3, 2)}
    for (kind, (listed, i)), operation in product(hosts.items(), ("elements", "read_stream")):
        name, request = f"parent/{kind}/{operation}", _asked(operation, listed)
        twin = g.accept(f"{name}/valid", TWIN, request, "composite.binding", ungraded=["."])
        for label, parent in parents.items():
            d, rank = listed[i].descriptor, len(parent)
            d = replace(d, shape=d.shape[:rank], shard=Shard(parent, origin[:rank]))
            request = _asked(operation, swapped(listed, i, replace(listed[i], descriptor=d)))
            variant = twin.becomes(f"tensor[{i}] has the parent {parent}", request)
            g.reject(f"{name}/{label}", None, variant, "composite.member-parent")
