"""Takes fields from bytes, and keeps the faults that are found on the way."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from mmap import mmap
from typing import Any, TypeVar

from ..validity import Faults
from ..wire import FORMATS, Kind

Bytes = bytes | bytearray | mmap
_Result = TypeVar("_Result")


class Invalid(ValueError):
    """A fault after which nothing more can be read."""


class Cursor:
    """Reads `span` of `data`. To pass its end breaks the clause `overrun`."""

    def __init__(self, data: Bytes, span: range, overrun: str, faults: Faults) -> None:
        self.data, self.at, self.end, self.faults = data, span.start, span.stop, faults
        self._overrun = overrun

    @property
    def left(self) -> int:
        return self.end - self.at

    def within(self, start: int, size: int, overrun: str) -> "Cursor":
        return Cursor(self.data, range(start, start + size), overrun, self.faults)

    def note(self, faults: Faults) -> None:
        self.faults |= {
            clause: words for clause, words in faults.items() if clause not in self.faults
        }

    def expect(self, holds: object, clause: str, words: str) -> None:
        if not holds:
            self.faults.setdefault(clause, words)

    def require(self, holds: object, clause: str, words: str) -> None:
        if not holds:
            raise self.invalid(clause, words)

    def invalid(self, clause: str, words: str) -> Invalid:
        self.faults.setdefault(clause, words)
        return Invalid(words)

    def skip(self, size: int, what: str = "a field") -> range:
        self.require(size <= self.left, self._overrun, f"the bytes end inside {what}")
        self.at += size
        return range(self.at - size, self.at)

    def take(self, size: int, what: str = "a field") -> bytes:
        span = self.skip(size, what)
        return bytes(self.data[span.start : span.stop])

    @contextmanager
    def part(self, size: int, overrun: str) -> Iterator["Cursor"]:
        """The next `size` bytes. If some are missing, the fault says whether a field needs them."""
        whole = size <= self.left
        try:
            yield self.within(self.at, min(size, self.left), overrun if whole else self._overrun)
        finally:
            self.skip(size, "what follows the last field")

    def number(self, kind: Kind) -> Any:
        return struct.unpack(FORMATS[kind], self.take(struct.calcsize(FORMATS[kind])))[0]

    def numbers(self, *kinds: Kind) -> tuple[Any, ...]:
        return tuple(map(self.number, kinds))

    def array(self, kind: Kind, count: int) -> tuple[int, ...]:
        return self.numbers(*[kind] * count)

    def reserved(self, size: int, clause: str, *, last: bool = False) -> None:
        """Bytes that are the `last` of a section may be all that a short input lacks."""
        data = self.take(size, f"the bytes of {clause}" if last else "a field")
        self.expect(not any(data), clause, "a reserved byte is not zero")


def faults_of(parse: Callable[[Cursor], object], data: Bytes) -> Faults:
    cursor = Cursor(data, range(len(data)), "header.truncated", {})
    with suppress(Invalid):
        parse(cursor)
    return cursor.faults


def strictly(parse: Callable[[Cursor], _Result], data: Bytes, what: str) -> _Result:
    """Raises ValueError at any fault of `data`, which the message calls `what`."""
    cursor = Cursor(data, range(len(data)), "header.truncated", {})
    with suppress(Invalid):
        result = parse(cursor)
        if not cursor.faults:
            return result
    clause, words = next(iter(cursor.faults.items()))
    raise ValueError(f"{what} is not valid: {words} ({clause})")
