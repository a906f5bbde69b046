"""The forms that a value of `input` or `expect` takes. Plain `str` is the first of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

FloatType = Literal["float16", "bfloat16", "float32", "float64"]
UNGRADED = "_"


def integers(items: Iterable[int | None]) -> str:
    """A list of integers. None is not graded."""
    return " ".join(UNGRADED if item is None else str(int(item)) for item in items)


def spelled(items: NDArray[np.float64], spell: Callable[[float], str]) -> NDArray[np.object_]:
    """Each distinct item is spelled once: that is the slow part, and quantized values repeat."""
    bits, places = np.unique(items.view(np.uint64), return_inverse=True)
    return np.array([*map(spell, bits.view(np.float64).tolist())], object)[places]


@dataclass(frozen=True)
class Hex:
    """Bytes, or a list of them, whose hex digits in `text` are written into the JSON."""

    text: str

    @staticmethod
    def of(*items: bytes | None) -> "Hex":
        """None is not graded."""
        return Hex(" ".join(UNGRADED if item is None else item.hex() for item in items))


@dataclass(frozen=True)
class Stored:
    """Bytes kept in a file: all of `content`, or a slice of it.

    The pack writer stores equal contents once, under the id of the first case that uses them.

    The slice is `length` bytes from `offset`, and `suffix` ends the file's name.
    """

    content: bytes
    suffix: Literal[".hrry", ".hrrs"] = ".hrry"
    offset: int = 0
    length: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.offset <= self.offset + (self.length or 0) <= len(self.content):
            raise ValueError(f"{self.offset}+{self.length} is outside {len(self.content)} bytes")

    def slice(self, offset: int, length: int) -> "Stored":
        """A part of this slice, which shares its file. `offset` counts from this one's start."""
        return Stored(self.content, self.suffix, self.offset + offset, length)

    @property
    def data(self) -> bytes:
        """The bytes of the slice alone."""
        return self.content[self.offset :][: self.length]


@dataclass(frozen=True)
class Numbers:
    """A number or a list of them in `text`, compared after rounding to `type`.

    They may then be `ulp` steps apart. `within` is an absolute tolerance for each item, or one for
    all.
    """

    text: str
    type: FloatType
    ulp: int = 0
    within: str = ""

    @staticmethod
    def of(items: Iterable[float | None], type: FloatType, ulp: int = 0) -> "Numbers":
        """None is not graded."""
        listed = list(items)
        graded = np.array([item is not None for item in listed], bool)
        return Numbers.of_array(np.array(listed, float), graded, type, ulp)

    @staticmethod
    def of_array(
        items: NDArray[np.float64], graded: NDArray[np.bool_], type: FloatType, ulp: int = 0
    ) -> "Numbers":
        """The text is Python's `repr`, which no NumPy version changes."""
        if type == "float32":
            # The exact float32, so that every parser and rounding gives the same bits.
            items = items.astype(np.float32).astype(np.float64)
        words = np.where(graded, spelled(items, repr), UNGRADED)
        return Numbers(" ".join(words.tolist()), type, ulp)


@dataclass(frozen=True)
class Piece:
    """The bytes of `source`; with `fill`, repeated and cut to that many."""

    source: Hex | Stored
    fill: int | None = None


@dataclass(frozen=True)
class Recipe:
    """Bytes that are the pieces in turn; with `split`, a list of items of that many bytes."""

    pieces: tuple[Piece, ...]
    split: int = 0


@dataclass(frozen=True)
class Cycle:
    """A list of `count` items, in which those of `items` repeat."""

    items: str | Hex | Numbers
    count: int


Value = str | Hex | Stored | Numbers | Recipe | Cycle
