"""The two space-filling curves."""

from collections.abc import Sequence


def morton_code(index: Sequence[int], bits: Sequence[int]) -> int:
    """The literal formula of morton.md, holes included (ruling morton-bits)."""
    rank = len(index)
    return sum(((index[d] >> b) & 1) << (b * rank + d) for d in range(rank) for b in range(bits[d]))


def hilbert_index(index: Sequence[int], order: int) -> int:
    """Skilling's mapping, as CoordsToHilbert in hilbert.md gives it."""
    x = list(index)
    rank = len(x)
    planes = [1 << b for b in range(order - 1, 0, -1)]
    for q in planes:
        for i in range(rank):
            if x[i] & q:
                x[0] ^= q - 1
            else:
                swapped = (x[0] ^ x[i]) & (q - 1)
                x[0] ^= swapped
                x[i] ^= swapped
    for i in range(1, rank):
        x[i] ^= x[i - 1]
    flip = 0
    for q in planes:
        if x[-1] & q:
            flip ^= q - 1
    return morton_code([c ^ flip for c in reversed(x)], [order] * rank)
