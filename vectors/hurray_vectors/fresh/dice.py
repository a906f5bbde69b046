"""Choices that no version of Python or NumPy changes."""

from collections.abc import Sequence
from typing import TypeVar

from ..numeric import Seeded

_T = TypeVar("_T")


class Dice(Seeded):
    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        return self.within(range(low, high + 1))

    def one_in(self, count: int) -> bool:
        return self.within(range(count)) == 0

    def choice(self, items: Sequence[_T]) -> _T:
        return items[self.within(range(len(items)))]

    def bits(self, count: int) -> int:
        return sum(self.word() << start for start in range(0, count, 64)) % (1 << count)

    def noise(self, size: int) -> bytes:
        return b"".join(self.word().to_bytes(8, "little") for _ in range(0, size, 8))[:size]

    def text(self, least: int, most: int) -> bytes:
        """UTF-8, with characters of one to four bytes."""
        letters = "abcxyzABZ019._-/ éЖ权🙂"
        return "".join(self.choice(letters) for _ in range(self.between(least, most))).encode()
