"""The two space-filling curves, of one index or of an array with a row for each axis."""

from collections.abc import Sequence
from typing import Any

from .array import Indices

# An integer for one index, and an array for many.
Offset = Any


def morton_code(index: Sequence[int] | Indices, bits: Sequence[int]) -> Offset:
    """The literal formula of morton.md, holes included (ruling morton-bits)."""
    rank = len(index)
    return sum(((index[d] >> b) & 1) << (b * rank + d) for d in range(rank) for b in range(bits[d]))


def hilbert_index(index: Sequence[int] | Indices, order: int) -> Offset:
    """Skilling's mapping, as CoordsToHilbert in hilbert.md gives it."""
    x: list[Offset] = list(index)
    rank = len(x)
    planes = range(order - 1, 0, -1)
    for plane in planes:
        low = (1 << plane) - 1
        for i in range(rank):
            # Where the bit is set, x[0]'s low bits are inverted. Elsewhere x[i]'s swap with them.
            bit = x[i] >> plane & 1
            swapped = (x[0] ^ x[i]) & low * (1 - bit)
            x[0] = x[0] ^ low * bit ^ swapped
            x[i] = x[i] ^ swapped
    for i in range(1, rank):
        x[i] = x[i] ^ x[i - 1]
    flip = 0
    for plane in planes:
        flip = flip ^ ((1 << plane) - 1) * (x[-1] >> plane & 1)
    return morton_code([c ^ flip for c in reversed(x)], [order] * rank)
