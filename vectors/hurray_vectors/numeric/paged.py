"""The block-paged layout. No field holds token counts: callers give them (ruling paged-tokens)."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..descriptor import Descriptor
from ..element_types import UINT32, UINT64, ElementType
from ..layouts import BlockPaged
from ..tensor import Tensor
from . import codec
from .array import Array, require_listable
from .sparse import pointers


def index_type(layout: BlockPaged) -> ElementType:
    """The type of the entries of block_table and seq_ptr."""
    return UINT64 if layout.index_type else UINT32


def build(
    array: Array,
    layout: BlockPaged,
    lengths: Sequence[int],
    pages: Sequence[Sequence[int]],
    fill: int = 0,
) -> Tensor:
    """Puts the `lengths[s]` tokens of sequence s into its `pages[s]`, and `fill` in other slots."""
    if not isinstance(array, Array) or not isinstance(layout, BlockPaged):
        raise ValueError("build takes an Array and a BlockPaged; from_array takes plain arrays")
    require_room(layout, lengths, pages)
    table, starts = [page for own in pages for page in own], pointers(map(len, pages))
    size = layout.page_size
    width = prod(array.shape[1:])
    places = _offsets(slots_of(size, pages, lengths), width)
    if len(places) != len(array.codes):
        raise ValueError(f"sequences of {lengths} tokens do not add up to {array.shape[0]}")
    pool = np.full(require_listable(layout.num_pages * size * width), fill, array.all.dtype)
    pool[places] = array.all
    if len(clashes := places[pool[places] != array.all]):
        raise ValueError(f"sequences disagree on the shared page {clashes[0] // width // size}")
    return Tensor.holding(
        Descriptor(array.element_type, array.shape, layout),
        codec.pack(array.element_type, pool),
        codec.pack(index_type(layout), table),
        codec.pack(index_type(layout), starts),
    )


def require_room(
    layout: BlockPaged, lengths: Sequence[int], pages: Sequence[Sequence[int]]
) -> None:
    """Raises ValueError unless each sequence has just the pages that it needs, all in the pool."""
    needs = [-(-length // layout.page_size) for length in lengths]
    if needs != [len(own) for own in pages] or len(pages) != layout.num_seqs:
        raise ValueError(f"{layout.num_seqs} sequences of {lengths} tokens do not fill {pages}")
    if any(page not in range(layout.num_pages) for own in pages for page in own):
        raise ValueError(f"{pages} are not all in a pool of {layout.num_pages} pages")


def slots_of(size: int, pages: Sequence[Sequence[int]], lengths: Sequence[int]) -> list[int]:
    """The pool slot of every token, sequence after sequence, in pages of `size` tokens."""
    return [
        pages[s][token // size] * size + token % size
        for s, length in enumerate(lengths)
        for token in range(length)
    ]


def _offsets(slots: list[int], width: int) -> NDArray[np.int64]:
    """The element offset, in the pool, of each element of the tokens in `slots`."""
    return np.add.outer(np.array(slots, np.int64) * width, np.arange(width)).ravel()


def tables(tensor: Tensor) -> tuple[BlockPaged, list[int], list[int]]:
    """The layout, the block table and seq_ptr."""
    layout = tensor.descriptor.layout
    if not isinstance(layout, BlockPaged):
        raise ValueError(f"{layout.name} is not block-paged")
    table, starts = (codec.unpack(index_type(layout), data) for data in tensor.data[1:3])
    return layout, table, starts[: layout.num_seqs + 1]


def deduced_lengths(tensor: Tensor) -> list[int] | None:
    """The token counts, where there is one sequence or every page is full."""
    layout, _, starts = tables(tensor)
    tokens = tensor.descriptor.shape[0]
    if layout.num_seqs == 1:
        return [tokens]
    capacities = [(b - a) * layout.page_size for a, b in pairwise(starts)]
    return capacities if sum(capacities) == tokens else None


def slots(tensor: Tensor, lengths: Sequence[int] | None = None) -> list[int]:
    """The pool slot of each token, sequence after sequence."""
    layout, table, starts = tables(tensor)
    lengths = deduced_lengths(tensor) if lengths is None else lengths
    if lengths is None:
        raise ValueError("the sequences' token counts are needed")
    return slots_of(layout.page_size, [table[a:b] for a, b in pairwise(starts)], lengths)


def uncertain_tokens(tensor: Tensor, lengths: Sequence[int]) -> list[int]:
    """The tokens that the tensor alone does not prove live: a last page's, after its first."""
    if deduced_lengths(tensor) is not None:
        return []
    size = tables(tensor)[0].page_size
    return [
        first + token
        for first, length in zip(pointers(lengths), lengths, strict=False)
        for token in range(max(length - 1, 0) // size * size + 1, length)
    ]


def load(tensor: Tensor, lengths: Sequence[int] | None = None) -> codec.Codes:
    """The logical elements, in row-major order."""
    d = tensor.descriptor
    places = _offsets(slots(tensor, lengths), prod(d.shape[1:]))
    return codec.load(d.element_type, tensor.data[0], places)
