"""Reading valid sparse tensors."""

from collections.abc import Callable

from ... import element_types as t
from ...authoring import Pack
from ...layouts import Coo
from ...numeric import Array, Seeded, codec, sparse
from ...numeric.array import Index, indices
from ...numeric.question import elements, values
from ...sections import Statistics
from ...tensor import Tensor
from .samples import changed, packing_clauses, resized, sample, scattered

_Build = Callable[[Array, list[Index] | None], Tensor]

_LAYOUTS: dict[str, tuple[_Build, tuple[int, ...]]] = {
    "coo": (sparse.coo, (3, 5, 2)),
    "csr": (sparse.csr, (4, 7)),
    "csc": (sparse.csc, (4, 7)),
    "csf": (sparse.csf, (3, 5, 2)),
}


def some_indices(shape: tuple[int, ...], count: int) -> list[Index]:
    """In no order."""
    return Seeded(f"{shape} {count}").shuffled(indices(shape))[:count]


def add(g: Pack) -> None:
    _examples(g)
    for name, (build, shape) in _LAYOUTS.items():
        _common(g, name, build, shape)
    _coo(g)
    _csf(g)


def _examples(g: Pack) -> None:
    matrix: dict[Index, float] = {(0, 0): 1.0, (0, 3): 2.0, (1, 2): 3.0, (2, 1): 4.0, (2, 4): 5.0}
    examples: dict[str, tuple[tuple[int, ...], dict[Index, float]]] = {
        "coo": ((4, 4), {(0, 1): 1.5, (2, 0): -0.5, (3, 3): 2.0}),
        "csr": ((4, 5), matrix),
        "csc": ((4, 5), matrix),
        "csf": ((2, 3, 4), {(0, 0, 1): 1.0, (0, 2, 3): 2.0, (1, 1, 0): 3.0, (1, 1, 2): 4.0}),
    }
    for name, (shape, entries) in examples.items():
        array = Array.of(t.FLOAT32, shape, (entries.get(index, 0.0) for index in indices(shape)))
        g.accept(
            f"sparse/{name}/example",
            f"The specification's example of {name.upper()}.",
            values(_LAYOUTS[name][0](array, None)),
        )


def _common(g: Pack, name: str, build: _Build, shape: tuple[int, ...]) -> None:
    stored = sorted(some_indices(shape, 11))
    for each in (t.BOOL, t.INT2, t.UINT4, t.FLOAT6_E2M3, t.INT16, t.FLOAT64, t.COMPLEX64):
        g.accept(
            f"sparse/{name}/{each.name}",
            f"Eleven {each.name} entries in a tensor of shape {list(shape)}.",
            elements(build(scattered(each, shape, stored), None)),
            packing_clauses(each),
            hint="Values are packed by their position in the buffer." if each.bits < 8 else None,
        )
    zeros = Array.of(t.FLOAT32, shape, [0.0 if i != stored[1] else -0.0 for i in indices(shape)])
    empty = (*shape[:-1], 0)
    everything = list(indices(shape))
    for variant, tensor, description in [
        ("no-entries", build(zeros, []), "With nnz 0 every element is zero."),
        ("empty-shape", build(sample(t.FLOAT32, empty), []), "The last extent is zero."),
        ("stored-zeros", build(zeros, stored[:3]), "Zeros may be stored, and -0 keeps its sign."),
        ("full", build(sample(t.INT8, shape), everything), "Every element is stored."),
        ("one-entry", build(sample(t.INT16, shape), stored[5:6]), "One element is stored."),
        (
            "corners",
            build(sample(t.INT32, shape), [everything[0], everything[-1]]),
            "Only the first and last elements are stored, with nothing between.",
        ),
    ]:
        empty_tree = name == "csf" and variant in ("no-entries", "empty-shape")
        g.accept(
            f"sparse/{name}/{variant}",
            description,
            elements(tensor),
            ["csf.empty"] if empty_tree else [],
        )
    tensor = build(scattered(t.INT32, shape, stored), None)
    g.tolerated(
        f"sparse/{name}/oversized",
        "The first and last buffers have room to spare.",
        elements(resized(resized(tensor, 0, 20), len(tensor.data) - 1, 16)),
        f"{name}.size",
        "buffer-extent",
        hint="nnz and the shape give the counts, not the buffers' sizes.",
    )


def _coo(g: Pack) -> None:
    for name, shape in {"rank-1": (9,), "rank-2": (4, 7), "rank-5": (2, 3, 1, 4, 2)}.items():
        g.accept(
            f"sparse/coo/unsorted-{name}",
            f"Entries of a tensor of shape {list(shape)} in no order.",
            elements(sparse.coo(sample(t.INT16, shape), some_indices(shape, 5))),
            "coo.unsorted-lookup",
            hint="No binary search when is_sorted is 0; each entry's coordinates are adjacent.",
        )
    ordered = sparse.coo(scattered(t.INT16, (4, 7), some_indices((4, 7), 5)))
    g.accept(
        "sparse/coo/sorted-without-flag",
        "is_sorted 0 promises nothing, so the entries may be in order.",
        elements(changed(ordered, layout=Coo(5, is_sorted=0))),
        "coo.unsorted-lookup",
    )
    g.tolerated(
        "sparse/coo/statistics-disagree",
        "The layout's nnz counts, not that of the statistics.",
        elements(changed(ordered, statistics=Statistics(computed_mask=1, nnz=2))),
        "statistics.advisory statistics.sparse-nnz",
        "sparse-data",
    )


def _csf(g: Pack) -> None:
    for shape, order in [
        ((3, 5, 4), (2, 1, 0)),
        ((3, 5, 4), (1, 2, 0)),
        ((4, 4, 4), (2, 0, 1)),
        ((2, 3, 4, 5), (3, 0, 2, 1)),
    ]:
        array = scattered(t.INT16, shape, some_indices(shape, 13))
        g.accept(
            f"sparse/csf/mode-order-{'-'.join(map(str, order))}",
            f"The levels store the dimensions in the order {list(order)}.",
            elements(sparse.csf(array, mode_order=order)),
            "csf.any-mode-order",
            hint="mode_order[L] is the dimension at level L, not the level of dimension L.",
        )
    tensor = sparse.csf(scattered(t.INT16, (3, 2, 4), [(0, 1, 2), (2, 0, 3)]))
    levels = [[0, 3], [0, 1, 2], [0, 1, 1, 2], [1, 0], [0, 1, 2], [2, 3]]
    arrays = (codec.pack(t.UINT64, level) for level in levels)
    childless = Tensor.holding(tensor.descriptor, tensor.data[0], *arrays)
    g.accept(
        "sparse/csf/childless-node",
        "A node may have no children: pos only must not go down.",
        elements(childless),
        "csf.pointer-monotonic",
    )
