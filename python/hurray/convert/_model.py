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
    def nbytes(self) -> int:
        return math.prod(self.shape) * max(self.bits // 8, 1)


@dataclass(frozen=True)
class Special:
    """Any other tensor, which `what` describes.

    `load` gives it whole, if Hurray has a form for it, and `plain` gives its values, if it has any.
    Using `plain` loses what the options in `needs` allow to be lost. `block_type` is the GGUF type
    that holds it exactly.
    """

    name: str
    shape: tuple[int, ...]
    what: str
    needs: frozenset[str]
    load: Callable[[], Any] | None
    plain: Plain | None
    block_type: str | None = None

    def refusal(self, target: str) -> ConvertError:
        flags = " ".join(f"--{flag}" for flag in sorted(self.needs))
        advice = f"; pass {flags} to write its values" if self.plain else ""
        return ConvertError(
            f"tensor {self.name!r} is {self.what}, which {target} cannot hold{advice}"
        )


Item = Plain | Special


@dataclass(frozen=True)
class Model:
    """`notes` pairs a tensor's name with what the user must be told if it is converted."""

    items: list[Item]
    metadata: Metadata
    notes: tuple[tuple[str, str], ...] = ()


def as_plain(item: Item, target: str) -> Plain:
    if isinstance(item, Plain):
        return item
    if item.plain is None or item.needs:
        raise item.refusal(target)
    return item.plain


def no_such_type(item: Plain, target: str) -> ConvertError:
    return ConvertError(f"tensor {item.name!r} is {item.dtype}, which {target} cannot hold")


class Progress:
    """Counts the elements that writers take."""

    def __init__(self, model: Model, report: Callable[[float, str], object] | None) -> None:
        self._total = sum(math.prod(item.shape) for item in model.items)
        self._done = 0
        self._report = report

    def chunks(self, item: Plain) -> Iterator[Bytes]:
        with naming(f"tensor {item.name!r}"):
            for chunk in item.chunks():
                yield chunk
                self._advance(item, len(chunk) // max(item.bits // 8, 1))

    def load(self, item: Special, target: str) -> Any:
        if item.load is None:
            raise item.refusal(target)
        with naming(f"tensor {item.name!r}"):
            tensor = item.load()
        self._advance(item, math.prod(item.shape))
        return tensor

    def _advance(self, item: Item, elements: int) -> None:
        self._done += elements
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
        if isinstance(error, ConvertError) and str(error).startswith("tensor "):
            raise
        if isinstance(error, OSError) and error.errno:
            raise
        raise ConvertError(f"{subject}: {str(error) or type(error).__name__}") from error
