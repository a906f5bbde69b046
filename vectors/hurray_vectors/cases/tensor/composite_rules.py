"""Each rule of a composite, broken alone."""

from typing import Any

from ... import element_types as t
from ...authoring import Pack
from ...layouts import ADD, REPLACE, BlockPaged
from ...numeric import Seeded, codec, dense, paged, sparse
from ...numeric.composite import overlay, partition
from ...numeric.question import elements, values
from ...sections import CORRECTION, Shard
from ...tensor import Tensor
from .composites import EDGES, MERGE, PINWHEEL, cut, patched
from .samples import changed, laid_out, poked, resized, sample, vector_of


def add(g: Pack) -> None:
    _depth(g)
    _broken_partitions(g)
    _broken_overlays(g)
    _slabs(g)


def _edit(tensors: list[Tensor], position: int, **fields: Any) -> list[Tensor]:
    return _swap(tensors, position, changed(tensors[position], **fields))


def _swap(tensors: list[Tensor], position: int, tensor: Tensor) -> list[Tensor]:
    return [*tensors[:position], tensor, *tensors[position + 1 :]]


def _depth(g: Pack) -> None:
    nests = [[laid_out(t.INT16, (3,))]]
    for _ in range(10):
        nests.append(partition(t.INT16, (3,), ((0,), nests[-1])))
    clause = "composite.depth"
    g.accept("composite/depth/7", "Seven heads.", elements(nests[7]), clause, EDGES)
    twin = g.tolerated("composite/depth/8", "Eight heads.", elements(nests[8]), clause, EDGES)
    g.refused(
        "composite/depth/9",
        "Nine heads.",
        twin.becomes("one more head", elements(nests[9])),
        clause,
        EDGES,
        agreed=True,
    )
    g.reject(
        "composite/depth/10",
        "Ten heads.",
        twin.becomes("two more heads", elements(nests[10])),
        clause,
        EDGES,
    )


def _broken_partitions(g: Pack) -> None:
    shape = (4, 5)
    whole = cut(t.INT32, shape, PINWHEEL)
    twin = g.accept(
        "composite/partition/rules-hold",
        "Five boxes touch without a gap or an overlap.",
        values(whole),
        "partition.gap partition.overlap",
    )
    top = PINWHEEL[3:]
    for name, clause, tensors, edit in [
        ("hole", "partition.gap", cut(t.INT32, shape, PINWHEEL[1:]), "the middle box is dropped"),
        ("corner-gap", "partition.gap", _edit(whole, 3, shape=(1, 3)), "tensor 3: shape[1] = 3"),
        (
            "overlap",
            "partition.overlap",
            cut(t.INT32, shape, [*PINWHEEL[:2], ((3, 0), (1, 5)), *top]),
            "tensor 3 grows by one element, into tensor 5",
        ),
        (
            "box-twice",
            "partition.overlap",
            cut(t.INT32, shape, [*PINWHEEL, PINWHEEL[0]]),
            "the middle box is listed again",
        ),
        (
            "parent-shape",
            "composite.member-parent",
            _edit(whole, 5, shard=Shard((4, 6), (1, 0))),
            "tensor 5: parent_shape[1] = 6",
        ),
        (
            "member-type",
            "composite.member-type",
            _edit(whole, 5, element_type=t.UINT32),
            "tensor 5: type_tag = uint32",
        ),
        (
            "member-section",
            "composite.member-section",
            _edit(whole, 5, member_role=CORRECTION),
            "tensor 5 gains a member section",
        ),
        (
            "member-short",
            "view.buffer-extent",
            _swap(whole, 5, resized(whole[5], 0, -1)),
            "tensor 5 loses its last byte",
        ),
    ]:
        description = "One fault among the members fails the whole partition."
        g.reject(
            f"composite/partition/{name}", description, twin.becomes(edit, values(tensors)), clause
        )

    array = sample(t.INT32, (2, 1, 3))
    sole = partition(t.INT32, array.shape, ((0, 0, 0), dense.build(array)))
    twin = g.accept("composite/partition/one-member", "One member fills the head.", values(sole))
    nested = partition(t.INT32, array.shape, ((0, 0, 0), sole))
    cache = paged.build(array, BlockPaged(2, 1, 1), [2], [[0]])
    for name, clause, tensors, edit in [
        ("no-shard", "member-shard", _edit(sole, 1, shard=None), "the shard section is dropped"),
        (
            "nested-no-shard",
            "member-shard",
            _edit(nested, 1, shard=None),
            "the member is put under a head with no shard section",
        ),
        ("paged-member", "paged-member", [sole[0], cache], "the member becomes block-paged"),
    ]:
        g.reject(
            f"composite/partition/{name}",
            "The member is not a shard of the head.",
            twin.becomes(edit, values(tensors)),
            f"composite.{clause}",
            EDGES if name == "paged-member" else (),
        )
    g.refused(
        "composite/partition/csf-member",
        "A CSF tensor cannot be a shard.",
        twin.becomes("the member becomes CSF", values([sole[0], sparse.csf(array)])),
        "composite.csf-member",
        EDGES,
    )


def _broken_overlays(g: Pack) -> None:
    whole = patched(t.INT16, REPLACE)
    twin = g.accept(
        "composite/overlay/rules-hold",
        "A base, then two corrections.",
        values(whole),
        "overlay.base-first",
    )
    for name, clause, tensors, edit in [
        (
            "no-base",
            "overlay.base-first",
            _edit(whole, 1, member_role=CORRECTION),
            "tensor 1: member_role = 0",
        ),
        (
            "base-small",
            "overlay.base-span",
            _edit(whole, 1, shape=(3, 5)),
            "tensor 1: shape[0] = 3",
        ),
        (
            "second-base",
            "overlay.single-base",
            _swap(whole, 3, whole[1]),
            "tensor 3 repeats the base",
        ),
        (
            "no-role",
            "overlay.member-section",
            _edit(whole, 3, member_role=None),
            "tensor 3 loses its member section",
        ),
        (
            "no-shard",
            "composite.member-shard",
            _edit(whole, 3, shard=None),
            "tensor 3 loses its shard section",
        ),
        (
            "parent-shape",
            "composite.member-parent",
            _edit(whole, 3, shard=Shard((5, 5), (1, 2))),
            "tensor 3: parent_shape[0] = 5",
        ),
        (
            "member-type",
            "composite.member-type",
            _edit(whole, 3, element_type=t.FLOAT16),
            "tensor 3: type_tag = float16",
        ),
    ]:
        description = "One fault among the members fails the whole overlay."
        g.reject(
            f"composite/overlay/{name}", description, twin.becomes(edit, values(tensors)), clause
        )
    head = _edit(cut(t.INT16, (2, 3), [((0, 0), (2, 3))]), 0, shard=Shard((4, 5), (1, 2)))
    g.refused(
        "composite/overlay/nested-head",
        "A head may not carry the role that an overlay's member needs.",
        twin.becomes("tensor 3 becomes a partition", values([*whole[:3], *head])),
        "overlay.nested-head",
        EDGES,
    )

    sums = overlay(t.INT8, ADD, vector_of(t.INT8, 100, -100), ((0,), vector_of(t.INT8, 27, -28)))
    twin = g.accept(
        "composite/overlay/add-to-limits", "The sums are 127 and -128.", values(sums), rulings=MERGE
    )
    bools = overlay(t.BOOL, ADD, vector_of(t.BOOL, 1, 0), ((0,), vector_of(t.BOOL, 0, 1)))
    for name, tensors, edit in [
        ("overflows", _swap(sums, 2, poked(sums[2], 0, t.INT8, {0: 28})), "27 becomes 28"),
        (
            "underflows",
            _swap(sums, 2, poked(sums[2], 0, t.INT8, {1: codec.encode(t.INT8, -29)})),
            "-28 becomes -29",
        ),
        ("bool", bools, "every tensor becomes bool"),
    ]:
        g.refused(
            f"composite/overlay/add-{name}",
            "The head's type has no such sum.",
            twin.becomes(edit, values(tensors)),
            "overlay.add-overflow",
            MERGE,
        )


def _slabs(g: Pack) -> None:
    shape, columns = (2, 48), Seeded("slabs").shuffled(range(48))
    slabs = [((0, j), laid_out(t.INT16, (2, 1), first=2 * j)) for j in columns]
    tensors = partition(t.INT16, shape, *slabs)
    twin = g.accept("composite/partition/slabs", "48 columns come in no order.", elements(tensors))
    for column in (0, 23, 46):
        wider = partition(t.INT16, shape, ((0, column), laid_out(t.INT16, (2, 2))))[1]
        g.reject(
            f"composite/partition/slabs-overlap-{column}",
            "Two of 48 members share a column.",
            twin.becomes(
                f"the member at column {column} is two columns wide",
                elements(_swap(tensors, 1 + columns.index(column), wider)),
            ),
            "partition.overlap",
        )
