"""Elements and offsets by index, at each edge of the shape and past it, and token counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...layouts import ADD, REPLACE, BlockPaged, ColumnMajor, Hilbert, Morton, Strided, Tiled
from ...numeric import composite, paged, question, sparse
from ...numeric.array import Index, indices
from ...numeric.composite import Tensors, flat
from ...request import Request
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel
from ...tensor import Tensor
from ...values import Hex, Numbers, Value, integers
from ...variants import Valid
from ...wire import U64_MAX
from .._further.given import given, listed
from ..tensor.samples import laid_out, quantized, sample, scattered
from .fields import RULING

_BOUNDS = "view.index-bounds"
_DENSE = {
    "row-major": laid_out(t.INT16, (2, 3, 4)),
    "column-major": laid_out(t.UINT4, (3, 5), ColumnMajor()),
    "strided": laid_out(t.INT16, (3, 2), Strided((-4, 1))),
    "tiled": laid_out(t.INT16, (3, 5), Tiled((2, 4))),
    "morton": laid_out(t.INT16, (3, 3), Morton((2, 2))),
    "hilbert": laid_out(t.INT16, (4, 4), Hilbert(2, 2)),
}


def _paged(lengths: Sequence[int], pages: Sequence[Sequence[int]]) -> Tensor:
    array = sample(t.INT16, (sum(lengths), 2, 2))
    return paged.build(array, BlockPaged(2, 5, len(lengths)), lengths, pages)


def _others() -> dict[str, Tensors]:
    matrix = scattered(t.INT16, (3, 4), [(0, 0), (0, 2), (2, 1), (2, 3)])
    cube = scattered(t.INT16, (2, 3, 3), [(0, 0, 1), (0, 2, 0), (0, 2, 2), (1, 1, 1), (1, 2, 2)])
    left, right = laid_out(t.INT16, (3, 1)), laid_out(t.INT16, (3, 3), first=20)
    patches = (((1, 1), laid_out(t.INT16, (2, 2), first=30)), ((0, 2), left))
    base = laid_out(t.INT16, (3, 4))
    return {
        "coo": sparse.coo(matrix),
        "coo-unsorted": sparse.coo(matrix, [(2, 1), (0, 2), (2, 3), (0, 0)]),
        "csr": sparse.csr(matrix),
        "csc": sparse.csc(matrix),
        "csf": sparse.csf(cube, mode_order=(2, 0, 1)),
        "paged": _paged((2, 4), ((3,), (0, 4))),
        "per-channel": quantized(laid_out(t.INT8, (2, 3)), PerChannel(1, 1, 2)),
        "per-block": quantized(laid_out(t.INT8, (4, 3)), PerBlock(0, 2)),
        "nf4": quantized(laid_out(t.UINT4, (2, 8)), Nf4(1, 8)),
        "mxfp": quantized(laid_out(t.INT8, (2, 16)), Mxfp(1, 16)),
        "partition": composite.partition(t.INT16, (3, 4), ((0, 1), right), ((0, 0), left)),
        "overlay-replace": composite.overlay(t.INT16, REPLACE, base, *patches),
        "overlay-add": composite.overlay(t.INT16, ADD, base, *patches),
    }


def groups() -> Iterator[Pack]:
    yield _offsets()
    for operation in ("elements", "values"):
        g = Pack(f"guards/{operation}/index", f"{operation}.guards", RULING)
        for name, tensors in (_DENSE | _others()).items():
            _by_index(g, name, flat(tensors))
        yield g
        yield _token_counts(operation)


def _outside(shape: tuple[int, ...]) -> Iterator[tuple[str, list[Index]]]:
    """Lists of indices whose last is outside the shape, in one dimension."""
    origin = (0,) * len(shape)
    for k, extent in enumerate(shape):
        yield f"at-extent-{k}", [origin, (*origin[:k], extent, *origin[k + 1 :])]
    yield "at-maximum", [(*origin[1:], U64_MAX)]


def _at(wanted: Sequence[Index]) -> dict[str, Value]:
    return {"count": str(len(wanted)), "indices": integers(i for index in wanted for i in index)}


def _offsets() -> Pack:
    g = Pack("guards/offsets", "offsets.guards", RULING)
    for name, tensor in _DENSE.items():
        d = tensor.descriptor
        asked = question.offsets(d, product(*((0, n - 1) for n in d.shape)))
        twin = g.accept(name, "The corners of the shape.", asked)
        for where, wanted in _outside(d.shape):
            request = asked.adding(**_at(wanted))
            g.refused(
                f"{name}-{where}",
                None,
                twin.becomes(f"an index is {list(wanted[-1])}", request),
                _BOUNDS,
            )
    d = _DENSE["row-major"].descriptor
    for name, shape, clause in [
        ("dynamic-first", (DYNAMIC, 3, 4), "shape.dynamic-unresolved"),
        ("dynamic-last", (2, 3, DYNAMIC), "shape.dynamic-unresolved"),
        ("count-2-63", (2**61, 2, 2), "shape.size-overflow"),
        ("count-wraps", (2, 2**32, 2**32), "shape.size-overflow"),
    ]:
        request = question.offsets(replace(d, shape=shape), [(1, 1, 1)])
        twin = Valid(f"{g.name}/row-major")
        g.refused(name, None, twin.becomes(f"the shape is {list(shape)}", request), clause)
    return g


def _answered(g: Pack, tensors: list[Tensor], lengths: Sequence[int] | None = None) -> Request:
    ask = question.values if g.operation.startswith("values") else question.elements
    counts = {} if lengths is None else {"sequence_lengths": integers(lengths)}
    return replace(
        ask(tensors, lengths), input={**listed(given(tensors)).input, **counts}, hints=()
    )


def _reversed(value: Value) -> Value:
    if isinstance(value, Hex | Numbers):
        return replace(value, text=" ".join(value.text.split()[::-1]))
    return " ".join(str(value).split()[::-1])


def _by_index(g: Pack, name: str, tensors: list[Tensor]) -> None:
    shape, whole = tensors[0].descriptor.shape, _answered(g, tensors)
    twin = g.accept(
        name,
        "Every element by its index, the last one first.",
        whole.adding(**_at(list(indices(shape))[::-1])),
        expect={key: _reversed(value) for key, value in whole.reply().items()},
    )
    for where, wanted in _outside(shape):
        # The text forbids reading a tile's padding, and is silent on other indices.
        verb = g.reject if name == "tiled" and "extent" in where else g.refused
        request = Request(whole.input, whole.features).adding(**_at(wanted))
        verb(
            f"{name}-{where}",
            None,
            twin.becomes(f"an index is {list(wanted[-1])}", request),
            _BOUNDS,
        )


def _token_counts(operation: str) -> Pack:
    g = Pack(f"guards/{operation}/tokens", f"{operation}.guards", "paged-tokens")

    def passes(name: str, description: str, tensor: Tensor, lengths: Sequence[int] | None) -> Valid:
        request = replace(_answered(g, [tensor], lengths), clauses=())
        return g.tolerated(name, description, request, "paged.addressing")

    passes("one-sequence", "One sequence has all the tokens.", _paged((3,), ((4, 1),)), None)
    full = _paged((4, 0, 2), ((2, 0), (), (3,)))
    passes("full-pages", "Every page is full, and one sequence has none.", full, None)
    tensor = _paged((3, 1, 3), ((4, 1), (0,), (3, 2)))
    twin = passes("given", "The counts leave each sequence a slot.", tensor, (3, 1, 3))
    passes("given-other", "Other counts fit the same pages.", tensor, (4, 2, 1))
    request = listed(given([tensor]))
    g.refused(
        "missing", None, twin.becomes("sequence_lengths is missing", request), "paged.token-counts"
    )
    for name, lengths in {
        "too-few": (4, 3),
        "too-many": (3, 1, 3, 0),
        "sum-less": (3, 1, 2),
        "sum-more": (3, 2, 3),
        "sum-wraps": (U64_MAX, 4, 4),
        "first-overfull": (5, 1, 1),
        "middle-overfull": (2, 3, 2),
        "last-overfull": (1, 1, 5),
    }.items():
        counted = request.adding(sequence_lengths=integers(lengths))
        g.refused(
            name,
            None,
            twin.becomes(f"sequence_lengths is {list(lengths)}", counted),
            "paged.token-counts",
        )
    return g
