"""What every format is read into and written from. No tensor's data is held until it is written."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hurray

from ._metadata import Metadata

Bytes = NDArray[np.uint8]

# A header is held whole, so a false length must not decide its size. This is safetensors' limit.
MAX_HEADER = 100_000_000
_MAX_RANK = 64


class ConvertError(ValueError):
    """The source cannot be read, or the target cannot hold something in it."""


@dataclass(frozen=True)
class Plain:
    """A row-major tensor, read in chunks of CHUNK_ELEMENTS.

    Chunks are little-endian, and an element of under 8 bits has a byte to itself.
    """

    name: str
    dtype: str
    shape: tuple[int, ...]
    chunks: Callable[[], Iterator[Bytes]]

    @property
    def bits(self) -> int:
        return int(hurray.Dtype.from_name(self.dtype).bit_width)

    @property
    def itemsize(self) -> int:
        """The bytes that an element takes in a chunk."""
        return max(self.bits // 8, 1)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.itemsize


@dataclass(frozen=True)
class Blocks:
    """A tensor as GGUF stores it: the name of its block type, and whole blocks in chunks."""

    kind: str
    chunks: Callable[[], Iterator[Bytes]]


@dataclass(frozen=True)
class Special:
    """Any other tensor, which `what` describes, in each of the forms that it has.

    `plain` is its values; using them loses what the options in `needs` allow to be lost. `pieces`
    is Hurray's form: one tensor that is the whole, or quantized row-major ones of the same rank and
    scheme whose codes, and whose scales, follow one another. `blocks` is GGUF's form.
    """

    name: str
    shape: tuple[int, ...]
    what: str
    needs: frozenset[str] = frozenset()
    plain: Plain | None = None
    pieces: Callable[[], Iterator[Any]] | None = None
    blocks: Blocks | None = None

    def refusal(self, target: str) -> ConvertError:
        flags = " ".join(f"--{flag}" for flag in sorted(self.needs))
        advice = f"; pass {flags} to write its values" if self.plain else ""
        return ConvertError(
            f"tensor {self.name!r} is {self.what}, which {target} cannot hold{advice}"
        )


Item = Plain | Special


@dataclass(frozen=True)
class Model:
    items: list[Item]
    metadata: Metadata


def require_rank(rank: int) -> None:
    if rank > _MAX_RANK:
        raise ConvertError(f"a shape has {rank} dimensions, and the limit is {_MAX_RANK}")


def values_of(item: Item) -> Plain | None:
    """The tensor's values, if nothing is lost by taking them for it."""
    if isinstance(item, Plain):
        return item
    return None if item.needs else item.plain


def as_plain(item: Item, target: str) -> Plain:
    if isinstance(item, Plain):
        return item
    if item.plain is None or item.needs:
        raise item.refusal(target)
    return item.plain


def no_such_type(item: Plain, target: str) -> ConvertError:
    advice = "; pass --dequantize to write its values" if is_narrow_float(item) else ""
    return ConvertError(f"tensor {item.name!r} is {item.dtype}, which {target} cannot hold{advice}")


def is_narrow_float(item: Plain) -> bool:
    return item.dtype.startswith("float") and item.bits <= 8


class Progress:
    """Counts the elements that writers take."""

    def __init__(self, model: Model, report: Callable[[float, str], object] | None) -> None:
        self._total = sum(math.prod(item.shape) for item in model.items)
        self._done = 0
        self._report = report

    def chunks(self, item: Plain) -> Iterator[Bytes]:
        size = item.itemsize
        return self.count(item, item.chunks, lambda chunk: len(chunk) // size)

    def count(
        self, item: Item, parts: Callable[[], Iterator[Any]], elements: Callable[[Any], int]
    ) -> Iterator[Any]:
        with naming(f"tensor {item.name!r}"):
            for part in parts():
                yield part
                self._done += elements(part)
                if self._report:
                    self._report(self._done / self._total if self._total else 1.0, item.name)


@contextlib.contextmanager
def naming(subject: str) -> Iterator[None]:
    """Says what an error is about. The formats' libraries raise all kinds on a damaged file."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        message = (str(error) or type(error).__name__).removeprefix(f"{subject}: ")
        raise ConvertError(f"{subject}: {message}") from error
