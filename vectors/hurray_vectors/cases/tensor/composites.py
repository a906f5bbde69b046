"""Reading partitions, overlays and groups."""

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...element_types import ElementType
from ...layouts import ADD, REPLACE, ColumnMajor, Morton, Strided, Tiled
from ...numeric import Array, dense, quant, sparse
from ...numeric.array import Index
from ...numeric.composite import group, overlay, partition
from ...numeric.question import elements, values
from ...schemes import Mxfp, Nf4, PerBlock, PerTensor
from ...sections import CORRECTION, Shard
from ...tensor import Tensor
from .quantization import codes_of, random_tensor
from .samples import changed, laid_out, sample, scattered, vector_of

EDGES = "composite-edges"
MERGE = "overlay-sparse-replace"
_TYPE = "member-type"

Box = tuple[Index, tuple[int, ...]]
# No straight cut separates these five boxes of a 4 by 5 head.
PINWHEEL: list[Box] = [
    ((1, 1), (2, 2)),
    ((0, 3), (3, 2)),
    ((3, 1), (1, 4)),
    ((0, 0), (1, 3)),
    ((1, 0), (3, 1)),
]


def add(g: Pack) -> None:
    _partitions(g)
    _overlays(g)
    _groups(g)
    _quantized_members(g)


def cut(element_type: ElementType, shape: tuple[int, ...], boxes: list[Box]) -> list[Tensor]:
    whole = sample(element_type, shape)
    members = ((offset, dense.build(whole.box(offset, size))) for offset, size in boxes)
    return partition(element_type, shape, *members)


def _partitions(g: Pack) -> None:
    local = "A member is addressed by its own shape, at the index less its shard_offset."
    g.accept(
        "composite/partition/example",
        "The specification's example of a partition.",
        values(cut(t.FLOAT32, (8, 8), [((0, 0), (8, 4)), ((0, 4), (8, 4))])),
        hint=local,
    )
    cube: list[Box] = [((0, 0, 1), (2, 3, 3)), ((0, 1, 0), (2, 2, 1)), ((0, 0, 0), (2, 1, 1))]
    for name, tensors, description in [
        ("pinwheel", cut(t.INT16, (4, 5), PINWHEEL), "Five boxes on no grid, in no order."),
        ("bool", cut(t.BOOL, (4, 5), PINWHEEL), "Each member packs its own bools."),
        ("int4", cut(t.INT4, (4, 5), PINWHEEL), "Each member packs its own nibbles."),
        ("rank-3", cut(t.UINT8, (2, 3, 4), cube), "Three boxes of a rank-3 head."),
    ]:
        g.accept(f"composite/partition/{name}", description, elements(tensors), hint=local)
    whole = sample(t.INT32, (4, 5))
    boxes = [whole.box(*box) for box in PINWHEEL]
    members = [
        dense.build(boxes[0], Morton((1, 1))),
        dense.build(boxes[1], Tiled((2, 2), inner=ColumnMajor())),
        dense.build(boxes[2], Strided((1, -2))),
        sparse.csr(boxes[3], [(0, 1)]),
        dense.build(boxes[4], lead=b"\x55" * 4),
    ]
    placed = zip((offset for offset, _ in PINWHEEL), members, strict=True)
    g.accept(
        "composite/partition/mixed-layouts",
        "Each member has a layout of its own.",
        values(partition(t.INT32, (4, 5), *placed)),
        hint=local,
    )
    inner = cut(t.INT16, (3, 4), [((1, 0), (2, 4)), ((0, 0), (1, 4))])
    corrected = overlay(
        t.INT16, REPLACE, laid_out(t.INT16, (3, 2), first=20), ((1, 1), laid_out(t.INT16, (2, 1)))
    )
    last = laid_out(t.INT16, (3, 1), first=40)
    g.accept(
        "composite/partition/nested",
        "A partition of a partition, an overlay and a plain tensor.",
        values(partition(t.INT16, (3, 7), ((0, 3), inner), ((0, 1), corrected), ((0, 0), last))),
        "composite.binding",
        hint="A nested head counts as one member, and its members' boxes are relative to it.",
    )
    with_empty = cut(t.INT16, (2, 3), [((1, 1), (0, 2)), ((0, 0), (2, 3))])
    description = "A member with no elements lies inside another."
    g.tolerated("composite/partition/empty-box", description, elements(with_empty), rulings=EDGES)
    description, empty = "An empty head has no members.", partition(t.INT16, (0, 3))
    g.accept("composite/partition/empty-head", description, elements(empty), rulings=EDGES)
    g.tolerated(
        "composite/stray-member",
        "A member section on a tensor outside any composite.",
        elements(changed(laid_out(t.INT16, (2, 3)), member_role=CORRECTION)),
        "composite.stray-member",
        EDGES,
    )


def patched(element_type: ElementType, combine_op: int) -> list[Tensor]:
    """Two corrections that overlap each other and leave part of the base alone."""
    return overlay(
        element_type,
        combine_op,
        laid_out(element_type, (4, 5)),
        ((0, 1), laid_out(element_type, (3, 2), ColumnMajor(), first=30)),
        ((1, 2), laid_out(element_type, (2, 3), first=50)),
    )


def _overlays(g: Pack) -> None:
    for each in (t.FLOAT32, t.UINT4):
        g.accept(
            f"composite/overlay/replace-{each.name}",
            "Where corrections overlap, the later one wins.",
            elements(patched(each, REPLACE)),
            hint="Members apply in the order of the list.",
        )
    for each in (t.FLOAT16, t.FLOAT64, t.INT32, t.COMPLEX64):
        g.accept(
            f"composite/overlay/add-{each.name}",
            "Where corrections overlap, both are added.",
            values(patched(each, ADD)),
            rulings=MERGE,
        )
    base = laid_out(t.FLOAT32, (3, 4))
    g.accept(
        "composite/overlay/base-only",
        "An overlay needs no correction.",
        values(overlay(t.FLOAT32, REPLACE, base)),
    )
    zeros = dense.build(Array.of(t.FLOAT32, (1, 2), [0.0, -0.0]))
    g.accept(
        "composite/overlay/replace-with-zeros",
        "The zeros of a dense correction replace like any value.",
        values(overlay(t.FLOAT32, REPLACE, base, ((2, 1), zeros))),
        hint="Zero does not mean absent.",
    )
    outliers = scattered(t.FLOAT32, (2, 3), [(0, 2), (1, 0)])
    g.accept(
        "composite/overlay/add-sparse",
        "A sparse correction's indices are relative to its box.",
        values(overlay(t.FLOAT32, ADD, base, ((1, 1), sparse.coo(outliers)))),
        rulings=MERGE,
    )
    g.accept(
        "composite/overlay/add-to-sparse-base",
        "Corrections add to the unstored zeros of a sparse base.",
        values(
            overlay(
                t.FLOAT32,
                ADD,
                sparse.csc(outliers),
                ((1, 0), zeros),
                ((0, 1), laid_out(t.FLOAT32, (2, 1))),
            )
        ),
        rulings=MERGE,
    )
    whole_box = values(overlay(t.FLOAT32, REPLACE, base, ((1, 1), dense.build(outliers))))
    g.accept(
        "composite/overlay/replace-sparse",
        "A sparse correction replaces its stored entries, or its whole box.",
        values(overlay(t.FLOAT32, REPLACE, base, ((1, 1), sparse.coo(outliers)))),
        "overlay.sparse-replace",
        MERGE,
        alternatives=(whole_box.reply(),),
    )
    g.tolerated(
        "composite/overlay/replace-stored-only",
        "The reference lets the base show through a sparse correction.",
        values(overlay(t.FLOAT32, REPLACE, base, ((0, 1), sparse.csr(outliers)))),
        "overlay.sparse-replace",
        MERGE,
        ungraded=[1, 2, 6, 7],
    )
    one = ((0,), vector_of(t.FLOAT16, 1.0, 1.0))
    g.tolerated(
        "composite/overlay/add-rounds-each-step",
        "In float16 the reference makes 2048 of 2048 + 1 + 1.",
        values(overlay(t.FLOAT16, ADD, vector_of(t.FLOAT16, 2048.0, 5.0), one, one)),
        rulings=MERGE,
        ungraded=[0],
    )


def _groups(g: Pack) -> None:
    tree = sparse.csf(scattered(t.INT16, (2, 1, 3), [(0, 0, 2), (1, 0, 1)]))
    members = [laid_out(t.FLOAT32, (2, 3), ColumnMajor()), laid_out(t.BOOL, (5,)), tree]
    mixed = group(t.UINT8, (7,), *members, laid_out(t.FLOAT64, (), first=9))
    description = "Members differ from the head and each other in type, rank and layout."
    g.accept("composite/group/mixed", description, elements(mixed), rulings=_TYPE)
    floats = group(
        t.UINT8, (7,), members[0], quant.attach(vector_of(t.INT8, 3, -7), PerTensor(0.5))
    )
    g.accept(
        "composite/group/values",
        "The head's type is advisory: no member is converted to it.",
        values(floats),
        rulings=_TYPE,
    )
    vectors = [laid_out(t.INT16, (n,), first=10 * n) for n in (1, 2, 3)]
    halves = cut(t.INT16, (2, 2), [((0, 1), (2, 1)), ((0, 0), (2, 1))])
    nested = group(t.INT16, (1,), vectors[0], group(t.INT16, (1,), halves, vectors[1]), vectors[2])
    g.accept(
        "composite/group/nested",
        "Nested members are listed in pre-order.",
        values(nested),
        "composite.binding",
    )
    for name, shape in {"dynamic": (DYNAMIC,), "overflowing": (2**40, 2**40)}.items():
        g.tolerated(
            f"composite/group/{name}-head",
            "The head's shape is advisory, and no size is taken from it.",
            values(group(t.INT16, shape, *vectors)),
            rulings=("dynamic-dimensions" if name == "dynamic" else "size-overflow",),
        )
    sharded = changed(vectors[2], shard=Shard((9,), (4,)))
    twin = g.accept(
        "composite/group/sharded-member",
        "A member's shard section need not relate to the head.",
        elements(group(t.INT16, (2,), vectors[0], sharded)),
    )
    g.reject(
        "composite/group/member-section",
        "A group's member has a member section.",
        twin.becomes(
            "tensor 2 gains a member section",
            elements(group(t.INT16, (2,), vectors[0], changed(sharded, member_role=CORRECTION))),
        ),
        "composite.member-section",
    )


def _quantized_members(g: Pack) -> None:
    def thirds(head_type: ElementType) -> list[Tensor]:
        return partition(
            head_type,
            (3, 16),
            ((0, 0), random_tensor(t.INT4, (1, 16), PerBlock(1, 4, 1, 2))),
            ((1, 0), random_tensor(t.INT8, (2, 16), PerTensor(0.0371, -3))),
        )

    description = "Quantized members are dequantized, then rounded to the head's type."
    clause = "composite.quantized-head-type"
    twin = g.accept(
        "composite/quantized/float32-head",
        description,
        values(thirds(t.FLOAT32), ulp=1),
        clause,
        _TYPE,
    )
    g.tolerated(
        "composite/quantized/float16-head",
        description,
        values(thirds(t.FLOAT16), ulp=1),
        clause,
        _TYPE,
    )
    halves = (
        ((row, 0), random_tensor(each, (1, 16), PerBlock(1, 4, 1, 2, t.FLOAT16)))
        for row, each in enumerate((t.INT4, t.INT8))
    )
    g.accept(
        "composite/quantized/blocks-float16-head",
        "Blocks with float16 scales decode to float16, as in the specification's overlay.",
        values(partition(t.FLOAT16, (2, 16), *halves), ulp=1),
        clause,
        _TYPE,
    )
    for each in (t.BFLOAT16, t.FLOAT64):
        name = f"composite/quantized/{each.name}-head"
        g.tolerated(name, description, values(thirds(each)), clause, _TYPE, agreed=False)
    g.refused(
        "composite/quantized/int32-head",
        "Real values have no place in an integer head.",
        twin.becomes("the head's type_tag = int32", values(thirds(t.INT32))),
        clause,
        _TYPE,
    )
    mixed = partition(
        t.FLOAT32,
        (3, 16),
        ((2, 0), random_tensor(t.UINT4, (1, 16), Nf4(1, 8))),
        ((0, 0), random_tensor(t.FLOAT4_E2M1, (1, 16), Mxfp(1, 16))),
        ((1, 0), laid_out(t.FLOAT32, (1, 16))),
    )
    g.accept(
        "composite/quantized/mixed-schemes",
        "NF4, MXFP and plain members under one head.",
        values(mixed, ulp=1),
        rulings=_TYPE,
        hint="A member's blocks are numbered by its own indices, not the head's.",
    )
    scheme = PerBlock(1, 4, 1, None, t.FLOAT16)
    base = quant.attach(dense.build(codes_of(t.INT4, (2, 8))), scheme, [0.5, 0.25, 2.0, 0.125])
    outliers = sparse.coo(scattered(t.FLOAT16, (2, 8), [(0, 5), (1, 2), (1, 7)]))
    g.accept(
        "composite/quantized/outliers",
        "Sparse float16 outliers are added to an int4 base, as in SpQR.",
        values(overlay(t.FLOAT16, ADD, base, ((0, 0), outliers)), ulp=1),
        rulings=[_TYPE, MERGE],
    )
