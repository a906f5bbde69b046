"""Each sparse invariant, broken alone."""

from ... import element_types as t
from ...authoring import Pack
from ...layouts import Coo
from ...numeric import codec, sparse
from ...numeric.array import Index
from ...numeric.question import elements, values
from ...tensor import Tensor
from ...variants import Valid
from .extents import EXTENT, SHORT
from .samples import changed, poked, resized, sample, scattered

_DATA = "sparse-data"

# name, clause without its prefix, buffer, new entries by position, description
_Edit = tuple[str, str, int, dict[int, int], str]

# The minor indices are 0 1 | 2 | 4 | | 1 4 | (none), and the pointers 0 2 3 4 4 6 6. The first four
# indices rise, so moving a pointer among them leaves every line in order.
_COMPRESSED = [(0, 0), (0, 1), (1, 2), (2, 4), (4, 1), (4, 4)]
_COMPRESSED_EDITS: list[_Edit] = [
    ("pointer-start", "pointer-start", 2, {0: 1}, "The pointers begin at 1."),
    ("pointer-end-low", "pointer-end", 2, {5: 5, 6: 5}, "The pointers end below nnz."),
    ("pointer-end-high", "pointer-end", 2, {6: 7}, "The pointers end above nnz."),
    ("pointer-falls", "pointer-monotonic", 2, {1: 3, 2: 2}, "The pointers go down."),
    ("pointer-far", "pointer-monotonic", 2, {5: 2**40}, "An inner pointer is far past nnz."),
    ("index-falls", "index-order", 1, {4: 4, 5: 1}, "The indices of one line go down."),
    ("index-repeats", "index-order", 1, {1: 0}, "One line has an index twice."),
    ("index-at-extent", "index-bounds", 1, {5: 5}, "An index fits only the other axis."),
    ("index-above-2-32", "index-bounds", 1, {5: 2**32 + 4}, "An index fits only if truncated."),
    ("index-negative", "index-bounds", 1, {3: 2**64 - 1}, "An index is -1 if read as signed."),
]

_COO = [(0, 1), (1, 4), (2, 0), (2, 3)]
_COO_EDITS: list[_Edit] = [
    ("row-at-extent", "index-bounds", 1, {6: 3}, "A row fits only the other axis."),
    ("column-at-extent", "index-bounds", 1, {1: 5}, "A column spills into the next row."),
    ("index-above-2-32", "index-bounds", 1, {7: 2**32 + 3}, "An index fits only if truncated."),
    ("index-negative", "index-bounds", 1, {3: 2**64 - 1}, "An index is -1 if read as signed."),
    ("duplicate-sorted", "index-unique", 1, {7: 0}, "Two neighbouring entries share an index."),
]

# In mode order (1, 2, 0): pos_0 0 2, crd_0 0 3; pos_1 0 2 3, crd_1 0 1 2; pos_2 0 1 2 4, and
# crd_2 0 1 2 4.
_CSF = [(0, 0, 0), (1, 0, 1), (2, 3, 2), (4, 3, 2)]
_CSF_EDITS: list[_Edit] = [
    ("root-start", "pointer-start", 1, {0: 1}, "pos_0 begins at 1."),
    ("inner-start", "pointer-start", 3, {0: 1}, "pos_1 begins at 1."),
    ("leaf-start", "pointer-start", 5, {0: 1}, "pos_2 begins at 1."),
    ("root-end-low", "pointer-end", 1, {1: 1}, "pos_0 ends early, so the leaves are below nnz."),
    ("leaf-end-low", "pointer-end", 5, {3: 3}, "pos_2 ends below nnz."),
    ("leaf-end-high", "pointer-end", 5, {3: 5}, "pos_2 ends above nnz."),
    ("inner-far", "pointer-monotonic", 3, {1: 2**40}, "An entry of pos_1 is far past the last."),
    ("leaf-falls", "pointer-monotonic", 5, {1: 2, 2: 1}, "pos_2 goes down."),
    ("root-index-falls", "index-order", 2, {0: 3, 1: 0}, "crd_0 goes down."),
    ("inner-index-repeats", "index-order", 4, {1: 0}, "Two siblings in crd_1 are equal."),
    ("leaf-index-falls", "index-order", 6, {2: 4, 3: 2}, "Two siblings in crd_2 go down."),
    ("root-index-at-extent", "index-bounds", 2, {1: 4}, "crd_0 fits shape[0], not shape[1]."),
    ("inner-index-at-extent", "index-bounds", 4, {2: 3}, "crd_1 fits shape[1], not shape[2]."),
    ("leaf-index-at-extent", "index-bounds", 6, {3: 5}, "crd_2 reaches shape[0]."),
]


def add(g: Pack) -> None:
    transposed: list[Index] = [(column, row) for row, column in _COMPRESSED]
    for name, tensor, edits in [
        ("coo", sparse.coo(scattered(t.INT32, (3, 5), _COO)), _COO_EDITS),
        ("csr", sparse.csr(scattered(t.INT32, (6, 5), _COMPRESSED)), _COMPRESSED_EDITS),
        ("csc", sparse.csc(scattered(t.INT32, (5, 6), transposed)), _COMPRESSED_EDITS),
        ("csf", sparse.csf(scattered(t.INT32, (5, 4, 3), _CSF), None, (1, 2, 0)), _CSF_EDITS),
    ]:
        twin = g.accept(
            f"sparse/{name}/invariants-hold",
            "Indices reach their extents less one, and every buffer is exact.",
            elements(tensor),
            dict.fromkeys(f"{name}.{edit[1]}" for edit in edits),
        )
        for variant, clause, buffer, entries, description in edits:
            g.reject(
                f"sparse/{name}/{variant}",
                description,
                twin.becomes(
                    ", ".join(f"data[{buffer}][{at}] = {value}" for at, value in entries.items()),
                    elements(poked(tensor, buffer, t.UINT64, entries)),
                ),
                f"{name}.{clause}",
                _DATA,
                grades="sparse.validation compliance.test-suite",
            )
        _undersized(g, name, tensor, twin)
    _unsorted_coo(g)
    _empty_csf(g)
    _no_zero(g)


def _undersized(g: Pack, name: str, tensor: Tensor, twin: Valid) -> None:
    for buffer in range(len(tensor.data)):
        g.reject(
            f"sparse/{name}/buffer-{buffer}-short",
            f"Buffer {buffer} lacks part of its last entry.",
            twin.becomes(
                f"buffer {buffer} loses its last byte", elements(resized(tensor, buffer, -1))
            ),
            SHORT,
            EXTENT,
        )
    g.reject(
        f"sparse/{name}/buffer-missing",
        "One of the layout's own buffers is missing.",
        twin.becomes(
            "the last buffer is dropped",
            elements(Tensor.holding(tensor.descriptor, *tensor.data[:-1])),
        ),
        "buffers.layout-count",
        "buffer-count",
    )


def _unsorted_coo(g: Pack) -> None:
    tensor = sparse.coo(sample(t.INT32, (3, 5)), [(2, 3), (0, 1), (2, 0), (1, 4)])
    for ask, suffix in ((elements, "-elements"), (values, "")):
        twin = g.accept(
            f"sparse/coo/unsorted-{ask.__name__}",
            "Distinct entries in no order.",
            ask(tensor),
            "coo.unsorted-lookup",
        )
        g.reject(
            f"sparse/coo/duplicate-unsorted{suffix}",
            "Two entries that are not neighbours share an index.",
            twin.becomes("data[1][5] = 3", ask(poked(tensor, 1, t.UINT64, {5: 3}))),
            "coo.index-unique",
            _DATA,
            hint="Duplicates are an error; they are not summed as in SciPy or PyTorch.",
        )
    g.refused(
        "sparse/coo/falsely-sorted",
        "is_sorted is set on entries that are not in order.",
        twin.becomes("is_sorted = 1", values(changed(tensor, layout=Coo(4, is_sorted=1)))),
        "coo.index-order",
        _DATA,
    )


def _empty_csf(g: Pack) -> None:
    tensor = sparse.csf(sample(t.INT32, (2, 1, 2)), [])
    twin = g.accept("sparse/csf/empty-tree", "No level has a node.", elements(tensor), "csf.empty")
    arrays = (codec.pack(t.UINT64, level) for level in ([0, 1], [0], [0, 0], [], [0], []))
    g.reject(
        "sparse/csf/empty-with-node",
        "nnz is 0, yet the first level has a node.",
        twin.becomes(
            "a childless node is added to level 0",
            elements(Tensor.holding(tensor.descriptor, b"", *arrays)),
        ),
        "csf.empty",
        _DATA,
    )


def _no_zero(g: Pack) -> None:
    tensor = sparse.csr(scattered(t.UINT8, (2, 3), [(0, 1), (1, 2)]))
    twin = g.accept("sparse/csr/uint8-values", "An unstored uint8 is 0.", values(tensor))
    g.refused(
        "sparse/csr/float8_e8m0",
        "float8_e8m0 has no zero for the unstored elements.",
        twin.becomes("type_tag = float8_e8m0", values(changed(tensor, element_type=t.FLOAT8_E8M0))),
        "sparse.no-zero",
        _DATA,
    )
