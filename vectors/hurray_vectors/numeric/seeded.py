"""Random integers that no version of Python or NumPy changes."""

import zlib
from collections.abc import Iterable
from typing import TypeVar

_T = TypeVar("_T")
_MASK = 2**64 - 1


class Seeded:
    """SplitMix64, seeded with a number or a name."""

    def __init__(self, seed: int | str) -> None:
        self._state = zlib.crc32(seed.encode()) if isinstance(seed, str) else seed & _MASK

    def word(self) -> int:
        """The next 64 bits, as an unsigned integer."""
        self._state = z = (self._state + 0x9E3779B97F4A7C15) & _MASK
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & _MASK
        z = (z ^ z >> 27) * 0x94D049BB133111EB & _MASK
        return z ^ z >> 31

    def within(self, bounds: range) -> int:
        """A member of a range with step 1 and at most 2^64 members."""
        return bounds.start + (self.word() * (bounds.stop - bounds.start) >> 64)

    def shuffled(self, items: Iterable[_T]) -> list[_T]:
        """A new list of the items, in a random order."""
        return sorted(items, key=lambda _: self.word())
