"""Composites with their members, which read the same in a stream and in a file."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import ADD, GROUP, OVERLAY, PARTITION, REPLACE, ColumnMajor, Composite
from ...schemes import PerBlock, PerTensor
from ...sections import BASE, CORRECTION, Shard
from ...sizing import describe
from ...tensor import Tensor
from ...variants import Valid, Variant
from .both import holding, written
from .samples import COO, CSF, CSR, MATRIX, PAGED, SCALAR, VECTOR, filled

_SHAPE = (4, 6)
_EDGES = "composite-edges"


def head(
    rule: int,
    count: int,
    op: int = 0,
    shape: tuple[int, ...] = _SHAPE,
    element: t.ElementType = t.FLOAT32,
) -> Tensor:
    return Tensor(Descriptor(element, shape, Composite(rule, count, op)))


def box(
    shape: tuple[int, ...],
    offset: tuple[int, ...],
    role: int | None = None,
    element: t.ElementType = t.FLOAT32,
) -> Tensor:
    """A dense member at `offset` in the usual head."""
    return filled(replace(describe(element, shape), shard=Shard(_SHAPE, offset), member_role=role))


def _with(tensor: Tensor, **changes: Any) -> Tensor:
    return replace(tensor, descriptor=replace(tensor.descriptor, **changes))


def _swapped(g: Pack, valid: Valid, position: int, tensor: Tensor, change: str) -> Variant:
    tensors = list(valid.container.tensors)
    tensors[position] = tensor
    return valid.becomes(f"tensor {position} {change}", holding(g, tensors))


def _accept(
    g: Pack,
    name: str,
    description: str,
    tensors: Sequence[Tensor],
    clauses: str,
    rulings: str = "",
) -> Valid:
    clauses = f"composite.binding {clauses}"
    return g.accept(name, description, holding(g, tensors), clauses, rulings, write=True)


LEFT, RIGHT = box((4, 2), (0, 0)), box((4, 4), (0, 2))


def add(g: Pack) -> None:
    for section in (_partitions, _member_types, _overlays, _groups, _depth):
        section(g)


def _partitions(g: Pack) -> None:
    rules = "partition.gap partition.overlap"
    two = _accept(
        g, "partition", "Two boxes side by side.", [head(PARTITION, 2), LEFT, RIGHT], rules
    )
    wheel = [
        ((1, 4), (3, 2)),
        ((2, 2), (1, 2)),
        ((1, 4), (0, 0)),
        ((3, 2), (1, 0)),
        ((3, 2), (0, 4)),
    ]
    _accept(
        g,
        "partition-pinwheel",
        "Five boxes in no order, which no straight cut separates.",
        [head(PARTITION, 5), *(box(shape, offset) for shape, offset in wheel)],
        rules,
    )
    _accept(
        g,
        "partition-mixed-layouts",
        "A column-major box beside a COO one, between tensors that are no members.",
        [
            VECTOR,
            head(PARTITION, 2),
            _with(LEFT, layout=ColumnMajor()),
            _with(COO, shard=RIGHT.descriptor.shard),
            SCALAR,
        ],
        rules,
    )
    for name, description, member, clause in [
        ("gap", "leaves the last column out", box((4, 3), (0, 2)), "partition.gap"),
        ("overlap", "reaches into the first", box((4, 5), (0, 1)), "partition.overlap"),
        ("overlap-same-volume", "moves over by one", box((4, 4), (0, 1)), "partition.overlap"),
        ("no-shard", "has no shard section", _with(RIGHT, shard=None), "composite.member-shard"),
        (
            "other-parent",
            "has a larger parent than the head",
            _with(RIGHT, shard=Shard((5, 6), (0, 2))),
            "composite.member-parent",
        ),
        (
            "other-rank",
            "has a third dimension",
            _with(RIGHT, shape=(4, 4, 1), shard=Shard((4, 6, 1), (0, 2, 0))),
            "composite.member-parent",
        ),
        ("other-type", "is int32", box((4, 4), (0, 2), None, t.INT32), "composite.member-type"),
        (
            "role",
            "has a member section",
            box((4, 4), (0, 2), CORRECTION),
            "composite.member-section",
        ),
    ]:
        variant = _swapped(g, two, 2, member, description)
        closing = clause.startswith("partition.")
        broader = "partition.validation" if closing else "composite.whole-rejection"
        words = f"The second member {description}."
        g.reject(f"partition-{name}", words, variant, clause, grades=broader)
    g.tolerated(
        "partition-empty-box",
        "A member with no elements lies inside another.",
        holding(g, [head(PARTITION, 3), LEFT, box((4, 0), (0, 3)), RIGHT]),
        "partition.overlap",
        _EDGES,
    )
    for kept in (1, 2):
        _torn(g, f"partition-torn-{kept - 1}-of-2", two, kept)

    inner = _with(head(PARTITION, 2, shape=(4, 2)), shard=LEFT.descriptor.shard)
    halves = [_with(box((2, 2), (0, 0)), shard=Shard((4, 2), (row, 0))) for row in (0, 2)]
    nested = _accept(
        g,
        "partition-nested",
        "The first member is a partition, whose members come before the second.",
        [head(PARTITION, 2), inner, *halves, RIGHT],
        f"{rules} composite.member-shard composite.member-parent",
    )
    variant = _swapped(g, nested, 1, _with(inner, shard=None), "has no shard section")
    description = "A nested head has no shard section."
    g.reject("partition-nested-no-shard", description, variant, "composite.member-shard")
    variant = _swapped(
        g, nested, 3, _with(box((1, 2), (0, 0)), shard=Shard((4, 2), (2, 0))), "loses a row"
    )
    g.reject("partition-nested-gap", "A nested partition has a gap.", variant, "partition.gap")
    _torn(g, "partition-nested-torn", nested, 4)


def _torn(g: Pack, name: str, valid: Valid, kept: int) -> None:
    variant = valid.becomes(
        f"only {kept} tensors are kept", holding(g, valid.container.tensors[:kept])
    )
    g.reject(name, "The tensors end before a head has all its members.", variant, "composite.torn")


def _member_types(g: Pack) -> None:
    clause, ruling = "composite.quantized-head-type", "member-type"
    codes = _with(box(_SHAPE, (0, 0), None, t.INT8), quantization=PerTensor(0.5, 3))
    for element in (t.FLOAT32, t.FLOAT16, t.BFLOAT16, t.INT32):
        name, description = (
            f"quantized-member-{element.name}",
            f"int8 codes under a {element.name} head.",
        )
        tensors = [head(PARTITION, 1, element=element), codes]
        if element == t.FLOAT32:
            _accept(g, name, description, tensors, clause, ruling)
        else:
            g.tolerated(name, description, holding(g, tensors), clause, ruling)
        if element == t.FLOAT16:
            written(g, name, description, holding(g, tensors), clause, ruling)
    blocks = describe(t.INT8, _SHAPE, quantization=PerBlock(0, 4, scale_type=t.FLOAT16))
    scales = struct.pack("<6e", 0.5, 0.25, 2, 0.125, 3, 1)
    member = filled(replace(blocks, shard=Shard(_SHAPE, (0, 0))), scales)
    description = "Blocks of int8 codes with float16 scales under a float16 head."
    tensors = [head(PARTITION, 1, element=t.FLOAT16), member]
    _accept(g, "quantized-blocks-float16", description, tensors, clause, ruling)
    for kind, member, verb in (("paged", PAGED, g.reject), ("csf", CSF, g.refused)):
        shape, element = member.descriptor.shape, member.descriptor.element_type
        clause = f"composite.{kind}-member"
        grouped = [head(GROUP, 1, 0, shape, element), member]
        valid = _accept(
            g,
            f"group-of-{kind}",
            f"A group holds a {kind} tensor.",
            grouped,
            "group.members",
            _EDGES,
        )
        verb(
            f"partition-of-{kind}",
            f"A {kind} tensor, which cannot be a shard, is in a partition.",
            valid.edit("tensor[0].composition_rule", PARTITION),
            clause,
            _EDGES,
        )


def _overlays(g: Pack) -> None:
    base = box(_SHAPE, (0, 0), BASE)
    patches = [box((2, 3), (1, 1), CORRECTION), box((3, 2), (0, 3), CORRECTION)]
    rules = "overlay.base-first overlay.base-span overlay.single-base member.encoding"
    description = "A base and two corrections that overlap."
    three = _accept(g, "overlay", description, [head(OVERLAY, 3, REPLACE), base, *patches], rules)
    one = _accept(g, "overlay-base-only", "A base alone.", [head(OVERLAY, 1, ADD), base], rules)
    variant = one.becomes(
        "the base is dropped, and not counted", holding(g, [head(OVERLAY, 0, ADD)])
    )
    g.reject("overlay-of-none", "An overlay closes with no base.", variant, "overlay.no-members")
    outliers = _with(COO, shard=Shard(_SHAPE, (0, 1)), member_role=CORRECTION)
    g.accept(
        "overlay-sparse-correction",
        "A COO correction is added to the base.",
        holding(g, [head(OVERLAY, 2, ADD), base, outliers]),
        f"composite.binding {rules}",
    )
    for name, twin, position, member, change, clause in [
        (
            "no-base",
            one,
            1,
            box(_SHAPE, (0, 0), CORRECTION),
            "is a correction",
            "overlay.base-first",
        ),
        ("base-short", one, 1, box((4, 5), (0, 0), BASE), "lacks a column", "overlay.base-span"),
        ("second-base", three, 3, base, "is a second base", "overlay.single-base"),
        (
            "no-role",
            three,
            2,
            box((2, 3), (1, 1)),
            "has no member section",
            "overlay.member-section",
        ),
        (
            "no-shard",
            three,
            2,
            _with(patches[0], shard=None),
            "has no shard section",
            "composite.member-shard",
        ),
        (
            "other-type",
            three,
            3,
            box((3, 2), (0, 3), CORRECTION, t.FLOAT16),
            "is float16",
            "composite.member-type",
        ),
    ]:
        variant = _swapped(g, twin, position, member, change)
        g.reject(
            f"overlay-{name}", f"Member {position - 1} of an overlay {change}.", variant, clause
        )
    inner = _with(head(PARTITION, 1, shape=(3, 2)), shard=Shard(_SHAPE, (0, 3)))
    leaf = _with(box((3, 2), (0, 0)), shard=Shard((3, 2), (0, 0)))
    tensors = [*three.container.tensors[:3], inner, leaf]
    g.refused(
        "overlay-nested-head",
        "A correction is a head, which both needs a role and cannot have one.",
        three.becomes("tensor 3 is a partition of one member", holding(g, tensors)),
        "overlay.nested-head",
        _EDGES,
    )
    _torn(g, "overlay-torn", three, 3)


def _groups(g: Pack) -> None:
    mixed = _accept(
        g,
        "group",
        "Members differ from the head and each other in type, rank and layout.",
        [head(GROUP, 3), VECTOR, CSR, SCALAR],
        "group.members",
        "member-type",
    )
    _accept(
        g,
        "groups-nested",
        "Two groups close on one tensor, and the next is no member.",
        [head(GROUP, 2), MATRIX, head(GROUP, 2, shape=(1,)), VECTOR, SCALAR, LEFT],
        "group.members",
    )
    g.accept(
        "group-of-none",
        "A group with no members does not take the tensor after it.",
        holding(g, [head(GROUP, 0), MATRIX]),
        "composite.binding",
    )
    variant = _swapped(g, mixed, 1, box(_SHAPE, (0, 0), BASE), "has a member section")
    g.reject("group-role", "A group's member has a role.", variant, "composite.member-section")
    _torn(g, "group-torn", mixed, 3)
    g.reject(
        "group-huge-count",
        "A head promises 2^32-2 members, which must size no allocation.",
        mixed.edit("tensor[0].member_count", 2**32 - 2),
        "composite.torn",
    )


def _depth(g: Pack) -> None:
    def nest(heads: int) -> list[Tensor]:
        return [*[head(GROUP, 1, shape=(3, 4))] * heads, MATRIX]

    clause = "composite.depth"
    _accept(g, "depth-7", "Seven nested heads.", nest(7), clause, _EDGES)
    description = "Eight nested heads, and the leaf may count as a level."
    most = g.tolerated("depth-8", description, holding(g, nest(8)), clause, _EDGES)
    description = "Nine nested heads, and the root may count as no level."
    g.refused(
        "depth-9", description, most.becomes("one more head", holding(g, nest(9))), clause, _EDGES
    )
    description = "Ten nested heads, too many however levels are counted."
    g.reject(
        "depth-10",
        description,
        most.becomes("two more heads", holding(g, nest(10))),
        clause,
        _EDGES,
    )
