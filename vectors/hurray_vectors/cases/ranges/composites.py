"""Composites and sparse tensors with many members, late axes or vast index spaces."""

from dataclasses import replace
from itertools import pairwise

from ... import element_types as t, layouts
from ...authoring import Pack
from ...container import Stream
from ...descriptor import Descriptor
from ...fresh import mixed, tensors
from ...fresh.dice import Dice
from ...numeric import Array, codec, composite, dense, question, sparse
from ...numeric.array import Index
from ...request import writing
from ...sections import BASE, Shard
from ...tensor import Tensor
from .._containers.both import unwritten, written
from .common import (
    LATE_RANK,
    NARROW,
    TWIN,
    Fault,
    binding,
    forbidden,
    poked,
    swapped,
    wrapped,
)

# Just past 256, since each member takes a descriptor of every case that has it.
_MANY = 260


def add(g: Pack) -> None:
    g = g.under("ranges/composite")
    for topic in (
        _many_boxes,
        _many_corrections,
        _one_element,
        _wide_sums,
        _vast_boxes,
        _late_overlay,
        _late_data,
        _late_given,
        _vast_sparse,
        _vast_unsorted,
        _precedence,
    ):
        topic(g)


def _changed(listed: list[Tensor], i: int, d: Descriptor) -> list[Tensor]:
    return [*listed[:i], replace(listed[i], descriptor=d), *listed[i + 1 :]]


def _many_boxes(g: Pack) -> None:
    """Members come in no order, so a fault's two boxes are neighbours in neither list nor space."""
    dice = Dice("boxes")
    places = dice.shuffled(range(_MANY))
    boxes = [((i,), dense.build(tensors.array(dice, t.UINT8, (1,)))) for i in places]
    listed = composite.partition(t.UINT8, (_MANY,), *boxes)
    twin = binding(g, "boxes/valid", f"A partition of {_MANY} members.", listed, "elements")
    last = listed[-1].descriptor
    for name, change, d, clause in (
        (
            "last-parent",
            "has another parent",
            replace(last, shard=Shard((_MANY + 1,), (places[-1],))),
            "composite.member-parent",
        ),
        (
            "last-type",
            "has another type",
            replace(last, element_type=t.INT8),
            "composite.member-type",
        ),
    ):
        variant = twin.becomes(
            f"the last member {change}", question.elements(_changed(listed, _MANY, d))
        )
        g.reject(f"boxes/{name}", None, variant, clause)
    # The count of elements is still right, so only a test of the boxes themselves finds this.
    moved = _changed(listed, _MANY, replace(last, shard=listed[1].descriptor.shard))
    variant = twin.becomes(
        "the last box lies on the first", replace(question.elements(moved), broken=None)
    )
    g.reject("boxes/last-on-first", None, variant, "partition.overlap")
    variant = twin.becomes(
        "the last box is missing",
        question.elements(composite.partition(t.UINT8, (_MANY,), *boxes[:-1])),
    )
    g.reject("boxes/last-missing", None, variant, "partition.gap")
    short = swapped(listed, _MANY, Tensor.holding(last, b""))
    variant = twin.becomes("the last member's buffer is empty", question.elements(short))
    g.reject("boxes/last-short", None, variant, "view.buffer-extent", "buffer-extent")


def _ending_in_coo(count: int) -> list[Tensor]:
    """A partition of `count` members of one element each."""
    one = Array.of(t.UINT8, (1,), [7])
    members = [*[dense.build(one)] * (count - 1), sparse.coo(one)]
    return composite.partition(t.UINT8, (count,), *(((i,), m) for i, m in enumerate(members)))


def _late_data(g: Pack) -> None:
    listed = _ending_in_coo(6)
    twin = g.accept("late/valid", TWIN, question.elements(listed))
    Fault(1, 0, t.UINT64, 1, "coo.index-bounds").add(g, "late/index", twin, 6)
    short = swapped(listed, 5, Tensor.holding(listed[5].descriptor, b""))
    variant = twin.becomes("the fifth member's buffer is empty", question.elements(short))
    g.reject("late/short", None, variant, "view.buffer-extent", "buffer-extent")


def _late_given(g: Pack) -> None:
    ruling, few = "writer-duties", _ending_in_coo(6)
    twin = written(g, "late/valid", TWIN, Stream(tuple(few)), "composite.binding", ruling)
    for count in (6, 258):
        *others, last = _ending_in_coo(count)
        stream = Stream((*others, poked(last, 1, 0, t.UINT64, 1)))
        change = f"the last of {count} members has an index out of bounds"
        unwritten(g, f"late/index-{count}", change, twin, stream, "coo.index-bounds", ruling)
    stream = Stream(tuple(_changed(few, 5, replace(few[5].descriptor, element_type=t.INT8))))
    change = "the fifth member has another type"
    unwritten(g, "late/type", change, twin, stream, "composite.member-type", ruling)


def _many_corrections(g: Pack) -> None:
    dice = Dice("corrections")

    def small(count: int) -> Tensor:
        return dense.build(
            Array.of(t.INT32, (count,), (dice.between(-999, 999) for _ in range(count)))
        )

    corrections = [((dice.within(range(99)),), small(2)) for _ in range(_MANY)]
    for name, combine in (("add", layouts.ADD), ("replace", layouts.REPLACE)):
        listed = composite.overlay(t.INT32, combine, small(100), *corrections)
        twin = binding(
            g, f"corrections/{name}", f"An overlay of {_MANY} corrections.", listed, "values"
        )
    for name, role, clause in (
        ("base", BASE, "overlay.single-base"),
        ("bare", None, "overlay.member-section"),
    ):
        changed = _changed(listed, _MANY + 1, replace(listed[-1].descriptor, member_role=role))
        variant = twin.becomes("the last member is no correction", question.values(changed))
        g.reject(f"corrections/last-{name}", None, variant, clause)


def _one_element(g: Pack) -> None:
    """The base stores only the last element, and only the first correction has the first."""
    base = sparse.coo(Array.of(t.INT32, (4,), [0, 0, 0, 7]))
    first = ((0,), dense.build(Array.of(t.INT32, (2,), [-5, 1000])))
    others = [((1,), dense.build(Array.of(t.INT32, (1,), [n]))) for n in range(1, _MANY)]
    for name, combine in (("add", layouts.ADD), ("replace", layouts.REPLACE)):
        request = question.values(composite.overlay(t.INT32, combine, base, first, *others))
        words = f"{_MANY} corrections to a sparse base all have one element."
        g.accept(f"one-element/{name}", words, request, "", "overlay-sparse-replace")


def _wide_sums(g: Pack) -> None:
    for each, width in ((t.INT32, 24), (t.UINT32, 31), (t.INT64, 53), (t.UINT64, 63)):
        base, step = (
            dense.build(Array.of(each, (2,), v)) for v in ((2**width + 1, 2), (2, 2**width + 3))
        )
        listed = composite.overlay(each, layouts.ADD, base, ((0,), step))
        binding(g, f"sums/{each.name}", f"Odd sums past 2^{width}.", listed, "values")


def _broadcast(shape: Index) -> Tensor:
    return Tensor.holding(Descriptor(t.UINT8, shape, layouts.Strided((0,) * len(shape))), b"\x07")


def _vast_boxes(g: Pack) -> None:
    """Three boxes along the last axis, each of one broadcast byte. They are carried, not read."""
    for rank, width in ((2, 8), (2, 16), (2, 32), (2, 53), (LATE_RANK, 32), (64, 8)):
        big, rows, axis = 2**width, (2, *[1] * (rank - 2)), rank - 1
        cuts = list(pairwise((0, big, big + 1, 2 * big + 3)))
        boxes = [
            ((*[0] * axis, a), _broadcast((*rows, b - a))) for a, b in (cuts[0], cuts[2], cuts[1])
        ]
        stream = Stream(tuple(composite.partition(t.UINT8, (*rows, 2 * big + 3), *boxes)))
        name, words = f"vast/rank-{rank}-2-{width}", f"Boxes begin at 0, 2^{width}+1 and 2^{width}."
        twin = binding(g, f"{name}/valid", words, stream, "read_stream")
        binding(g, f"{name}/written", words, stream, "write_stream")
        for label, field, value, clause in (
            ("gap-of-one", f"tensor[2].shape[{axis}]", big + 1, "partition.gap"),
            ("vast-gap", f"tensor[2].shape[{axis}]", 2, "partition.gap"),
            ("overlap-of-one", f"tensor[1].shape[{axis}]", big + 1, "partition.overlap"),
            ("same-volume", f"tensor[3].shard_offset[{axis}]", big - 1, "partition.overlap"),
            (
                "parent-one-more",
                f"tensor[3].parent_shape[{axis}]",
                2 * big + 4,
                "composite.member-parent",
            ),
            (
                "parent-far",
                f"tensor[3].parent_shape[{axis}]",
                3 * big + 3,
                "composite.member-parent",
            ),
        ):
            g.reject(f"{name}/{label}", None, twin.edit(field, value), clause, hint=NARROW)
    for width, variant in wrapped(twin, "tensor[0].member_count"):
        g.reject(f"vast/count-{width}", None, variant, "composite.torn", hint=NARROW)


def _late_overlay(g: Pack) -> None:
    for rank, width in ((LATE_RANK, 32), (LATE_RANK, 53), (64, 8)):
        axis, extent = rank - 1, 2**width + 1
        rows, name = (1,) * axis, f"overlay/rank-{rank}-2-{width}"
        correction = ((*[0] * axis, extent - 1), _broadcast((*rows, 1)))
        listed = composite.overlay(
            t.UINT8, layouts.REPLACE, _broadcast((*rows, extent)), correction
        )
        twin = binding(g, f"{name}/valid", "The last axis alone is long.", listed, "read_stream")
        for label, short in (("base-one-short", extent - 1), ("base-of-one", 1)):
            variant = twin.edit(f"tensor[1].shape[{axis}]", short)
            g.reject(f"{name}/{label}", None, variant, "overlay.base-span", hint=NARROW)


def _vast_sparse(g: Pack) -> None:
    """The coordinates are in order and distinct, but neither if they are narrowed or rounded."""
    far = [5, 2**8 + 1, 2**16 + 1, 2**32 + 1, 2**32 + 5, 2**53, 2**53 + 1]
    count, extent = len(far), 2**53 + 2
    ends, rows = [0, count], (1,) * (LATE_RANK - 1)
    subjects: list[tuple[Index, layouts.Layout, list[list[int]]]] = [
        ((*rows, extent), layouts.Coo(count), [[i for c in far for i in (*[0] * len(rows), c)]]),
        ((1, extent), layouts.Csr(count), [far, ends]),
        ((extent, 1), layouts.Csc(count), [far, ends]),
        ((1, 1, extent), layouts.Csf(count, (0, 1, 2)), [[0, 1], [0], [0, 1], [0], ends, far]),
    ]
    for shape, layout, arrays in subjects:
        data = (bytes(range(1, count + 1)), *(codec.pack(t.UINT64, each) for each in arrays))
        tensor = Tensor.holding(Descriptor(t.UINT8, shape, layout), *data)
        name = f"sparse/{layout.name}"
        for operation in ("read_stream", "write_stream"):
            twin = binding(g, f"{name}/{operation}", "Coordinates pass 2^53.", tensor, operation)
        # No reply could hold the elements, so only a writer is asked about their faults.
        buffer = 6 if isinstance(layout, layouts.Csf) else 1
        step = LATE_RANK if isinstance(layout, layouts.Coo) else 1
        for i, entry in ((2, 6), (3, 6), (4, 6), (6, 2**53 - 1), (6, extent)):
            clause = f"{layout.name}.index-{'bounds' if entry == extent else 'order'}"
            stream = Stream((poked(tensor, buffer, (i + 1) * step - 1, t.UINT64, entry),))
            variant = twin.becomes(f"coordinate {i} is {entry}", writing(stream))
            forbidden(g, f"{name}/given-{i}-is-{entry}", variant, clause)


def _vast_unsorted(g: Pack) -> None:
    """Equal entries lie apart, among others that differ from them in high bits alone."""
    places = codec.pack(t.UINT64, [5, *(5 + 2**width for width in (16, 32, 40, 53)), 9])
    tensor = Tensor.holding(Descriptor(t.UINT8, (2**54,), layouts.Coo(6, 0)), b"abcdef", places)
    twin = binding(g, "sparse/unsorted/valid", TWIN, tensor, "write_stream")
    request = writing(Stream((poked(tensor, 1, 5, t.UINT64, 5),)))
    variant = twin.becomes("the last entry is the first", request)
    forbidden(g, "sparse/unsorted/given-again", variant, "coo.index-unique")


def _precedence(g: Pack) -> None:
    """Small corrections come before and after one that covers them, over a base of high rank."""
    dice, shape = Dice("precedence"), (2, *[1] * (LATE_RANK - 2), 9)

    def box(rows: int, start: int, count: int) -> composite.Placed:
        contents = Array.of(t.INT16, (rows, *shape[1:-1], count), dice.noise(rows * count))
        return (2 - rows, *[0] * (LATE_RANK - 2), start), dense.build(contents)

    contents = Array.of(t.INT16, shape, dice.noise(18))
    bases = {"dense": dense.build(contents), "coo": mixed.in_layout(dice, "coo", contents, False)}
    corrections = [box(1, 2, 2), box(1, 0, 2), box(2, 1, 7), box(1, 3, 1), box(1, 7, 2)]
    for kind, base in bases.items():
        for name, combine in (("add", layouts.ADD), ("replace", layouts.REPLACE)):
            request = question.values(composite.overlay(t.INT16, combine, base, *corrections))
            words = "A large correction lies over small ones, and under others."
            g.accept(f"precedence/{kind}-{name}", words, request, "", "overlay-sparse-replace")
