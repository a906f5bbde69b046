"""COO tensors that are almost sorted, which a reader that looks for order may take for sorted."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...container import Stream
from ...layouts import Coo
from ...numeric import Array, question, sparse
from ...numeric.array import Index, indices
from ...request import writing
from ...tensor import Tensor
from .common import LATE_RANK, MANY, forbidden, to_write


def add(g: Pack) -> None:
    g = g.under("ranges/order")
    for shape in ((9,), (3, 3), (2, *[1] * (LATE_RANK - 3), 2, 3), (MANY,)):
        every, group = list(indices(shape)), f"rank-{len(shape)}-of-{shape[-1]}"
        array = Array.of(t.UINT8, shape, (1 + i % 251 for i in range(len(every))))
        del every[1]
        sound = to_write(g, f"{group}/given", Stream((sparse.coo(array, every),)))
        for name, stored in _orders(every):
            tensor = sparse.coo(array, stored)
            words = f"The entries are almost sorted: {name.replace('-', ' ')}."
            request = question.elements(tensor)
            twin = g.accept(f"{group}/{name}", words, request, "coo.unsorted-lookup")
            if name == "last-two-swapped":
                # Only the last step does not rise, and no two neighbours are equal.
                again = sparse.coo(array, [*stored[:-1], stored[-3]])
                variant = twin.becomes("the last entry is the third last", question.elements(again))
                g.reject(f"{group}/last-repeats", None, variant, "coo.index-unique", "sparse-data")
                change = f"entry[{len(stored) - 1}] repeats an earlier one"
                variant = sound.becomes(change, writing(Stream((again,))))
                forbidden(g, f"{group}/given/last-repeats", variant, "coo.index-unique")
            if name.endswith("two-swapped"):
                change = f"is_sorted is 1, with the {name.replace('-', ' ')}"
                variant = sound.becomes(change, writing(Stream((_flagged(tensor),))))
                forbidden(g, f"{group}/given/{name}", variant, "coo.index-order")


def _flagged(tensor: Tensor) -> Tensor:
    d = tensor.descriptor
    assert isinstance(d.layout, Coo)
    return replace(tensor, descriptor=replace(d, layout=Coo(d.layout.nnz, is_sorted=1)))


def _orders(every: list[Index]) -> Iterator[tuple[str, list[Index]]]:
    """A long list has only the order that a short scan would miss."""

    def swap(i: int) -> list[Index]:
        return [*every[:i], every[i + 1], every[i], *every[i + 2 :]]

    yield "last-two-swapped", swap(len(every) - 2)
    if len(every) > 256:
        return
    yield "first-two-swapped", swap(0)
    # Where the last axis starts again, so that it rises while an earlier one falls.
    yield "middle-two-swapped", swap(4)
    yield "first-at-the-end", [*every[1:], every[0]]
    yield "last-at-the-start", [every[-1], *every[:-1]]
    if len(every[0]) > 1:
        yield "by-the-last-axis", sorted(every, key=lambda index: index[::-1])
        yield "by-all-but-the-last-axis", sorted(every, key=lambda i: (i[:-1], -i[-1]))
