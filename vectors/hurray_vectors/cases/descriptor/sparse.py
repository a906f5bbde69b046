"""The fields of the COO, CSR, CSC and CSF layouts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import Coo, Csc, Csf, Csr, Layout
from ...sections import Shard
from ...sizing import describe
from ...wire import U32_MAX
from .matrix import SPARSE, sample
from .samples import sized, sizes_of


def groups() -> Iterator[Pack]:
    by_name = {name: Pack(f"descriptor/{name}") for name in SPARSE}
    for name, g in by_name.items():
        _common(g, name)
    _coo(by_name["coo"])
    _matrix_rank(by_name["csr"], "csr")
    _matrix_rank(by_name["csc"], "csc")
    _csf(by_name["csf"])
    yield from by_name.values()


def _common(g: Pack, name: str) -> None:
    def holding(nnz: int, rows: int, columns: int) -> Descriptor:
        layouts: list[Layout] = [Coo(nnz), Csr(nnz), Csc(nnz), Csf(nnz, (0, 1, 2))]
        shape = (rows, 1, columns) if name == "csf" else (rows, columns)
        return describe(t.INT16, shape, layouts[SPARSE.index(name)])

    clause = f"{name}.encoding"
    g.accept("no-entries", "No element is stored.", holding(0, 3, 7), clause)
    g.accept("empty", "A sparse tensor with no rows.", holding(0, 0, 7), f"{clause} shape.empty")
    g.accept("full", "Every element is stored.", holding(21, 3, 7), clause)
    g.accept(
        "nnz-above-2-53",
        "nnz fits neither 32 bits nor a double.",
        holding(2**53 + 1, 2**27, 2**28),
        clause,
        write=True,
    )
    g.tolerated(
        "nnz-overflows",
        "The size of the index buffer wraps 64 bits.",
        sized(holding(2**61 + 1, 2**31, 2**31), *sizes_of(holding(1, 2**31, 2**31))),
        "shape.size-overflow",
        "size-overflow",
    )
    valid = sample(name)
    for which, index in (("first", 0), ("last", -1)):
        description = f"The {which} reserved byte is not zero."
        variant = valid.dirty("_reserved", index)
        g.refused(
            f"reserved-{which}", description, variant, f"{name}.reserved", "writer-only-rules"
        )
    shape = valid.descriptor.shape
    shard = Shard(tuple(n + 3 for n in shape), tuple(range(1, len(shape) + 1)))
    sharded = replace(valid.descriptor, shard=shard)
    if name == "csf":
        variant = valid.becomes("a shard section added", sharded)
        g.refused(
            "shard", "A CSF tensor cannot be a shard.", variant, "csf.shard", "writer-only-rules"
        )
    else:
        g.accept("shard", "A sparse tensor is a shard.", sharded, f"{clause} shard.encoding")


def _coo(g: Pack) -> None:
    unsorted = describe(t.FLOAT32, (6, 5, 9), Coo(7, is_sorted=0))
    g.accept("unsorted", "The entries are in no order.", unsorted, "coo.encoding", write=True)
    g.accept("rank-1", "A sparse vector.", describe(t.FLOAT32, (40,), Coo(3)), "coo.encoding")
    variant = sample("coo").edit("is_sorted", 2)
    g.refused(
        "is-sorted-2",
        "is_sorted is neither 0 nor 1.",
        variant,
        "coo.is-sorted",
        "writer-only-rules",
    )


def _matrix_rank(g: Pack, name: str) -> None:
    valid = sample(name)
    for shape in ((), (54,), (6, 9, 1)):
        variant = valid.becomes(f"shape = {list(shape)}", replace(valid.descriptor, shape=shape))
        description = f"A {name.upper()} tensor has rank {len(shape)}, not 2."
        g.reject(f"rank-{len(shape)}", description, variant, f"{name}.rank")


def _csf(g: Pack) -> None:
    valid = sample("csf")
    for order in [*permutations(range(3)), (3, 0, 2, 1)]:
        g.accept(
            "mode-order-" + "".join(map(str, order)),
            f"The levels hold the dimensions in the order {list(order)}.",
            describe(t.FLOAT64, (2, 3, 5, 7)[: len(order)], Csf(10, order)),
            "csf.any-mode-order csf.mode-order csf.encoding",
            "missing-fields",
            write=len(order) == 4,
        )
    for name, level, dimension in [
        ("repeated", 2, 2),
        ("equals-rank", 0, 3),
        ("wraps-8-bits", 2, 2**8 + 1),
        ("wraps-a-bit-set", 2, 65),
        ("all-ones", 0, U32_MAX),
    ]:
        description = f"With {dimension} at level {level}, mode_order is no permutation."
        variant = valid.edit(f"mode_order[{level}]", dimension)
        g.reject(f"mode-order-{name}", description, variant, "csf.mode-order")
    same_sum = replace(valid.descriptor, layout=Csf(19, (1, 1, 1)))
    g.reject(
        "mode-order-same-sum",
        "mode_order has the sum of a permutation, and is none.",
        valid.becomes("mode_order = [1, 1, 1]", same_sum),
        "csf.mode-order",
    )
    for rank in range(3):
        low = describe(t.FLOAT32, (4, 3)[:rank], Csf(1, tuple(range(rank))))
        variant = valid.becomes(f"rank {rank}, with {2 * rank + 1} buffers", low)
        g.reject(f"rank-{rank}", f"A CSF tensor has rank {rank}.", variant, "csf.rank")
