"""The block-paged layout. No field holds token counts: callers give them (ruling paged-tokens)."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod

from ..descriptor import Descriptor
from ..element_types import UINT32, UINT64, ElementType
from ..layouts import BlockPaged
from ..tensor import Tensor
from . import codec
from .array import Array
from .sparse import pointers


def index_type(layout: BlockPaged) -> ElementType:
    return UINT64 if layout.index_type else UINT32


def build(
    array: Array,
    layout: BlockPaged,
    lengths: Sequence[int],
    pages: Sequence[Sequence[int]],
    fill: int = 0,
) -> Tensor:
    """Puts the `lengths[s]` tokens of sequence s into its `pages[s]`, and `fill` in other slots."""
    size = layout.page_size
    if [-(-n // size) for n in lengths] != [len(p) for p in pages] or len(pages) != layout.num_seqs:
        raise ValueError(f"{layout.num_seqs} sequences of {lengths} tokens do not fill {pages}")
    table, starts = [page for own in pages for page in own], pointers(map(len, pages))
    if any(page not in range(layout.num_pages) for page in table):
        raise ValueError(f"{pages} are not all in a pool of {layout.num_pages} pages")
    width = prod(array.shape[1:])
    offsets = (
        slot * width + i for slot in _slots(size, table, starts, lengths) for i in range(width)
    )
    stored: dict[int, int] = {}
    for offset, code in zip(offsets, array.codes, strict=True):
        if stored.setdefault(offset, code) != code:
            raise ValueError(f"sequences disagree on the shared page {offset // width // size}")
    pool = (stored.get(offset, fill) for offset in range(layout.num_pages * size * width))
    return Tensor.holding(
        Descriptor(array.element_type, array.shape, layout),
        codec.pack(array.element_type, pool),
        codec.pack(index_type(layout), table),
        codec.pack(index_type(layout), starts),
    )


def _slots(size: int, table: list[int], starts: list[int], lengths: Sequence[int]) -> list[int]:
    return [
        table[starts[s] + token // size] * size + token % size
        for s, length in enumerate(lengths)
        for token in range(length)
    ]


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
    return _slots(layout.page_size, table, starts, lengths)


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


def codes(tensor: Tensor, lengths: Sequence[int] | None = None) -> list[int]:
    element_type, width = tensor.descriptor.element_type, prod(tensor.descriptor.shape[1:])
    return [
        codec.load(element_type, tensor.data[0], slot * width + i)
        for slot in slots(tensor, lengths)
        for i in range(width)
    ]
