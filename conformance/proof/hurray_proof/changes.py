"""Weaves many changes into one copy of a file, each behind a switch that is read at run time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from .syntax import ProofError, Source, block_end


@dataclass(frozen=True, order=True)
class Insertion:
    """Text to add at `offset`. Of those at one offset, the lowest `rank` comes first."""

    offset: int
    rank: int
    text: str


@dataclass(frozen=True)
class Edit:
    """`new` in place of the one occurrence of `old` in the file at `path`."""

    path: str
    old: str
    new: str

    def span(self, source: Source) -> tuple[int, int]:
        old = self.old.encode()
        if (count := source.data.count(old)) != 1:
            raise ProofError(f"{self.path} has {count} occurrences of `{self.old}`, expected 1")
        start = source.data.index(old)
        return start, start + len(old)

    def applied(self, source: Source) -> list[Insertion]:
        """For an edit that only adds to the front and the back of `old`."""
        start, end = self.span(source)
        before, _, after = self.new.partition(self.old)
        return [Insertion(start, 3, before), Insertion(end, 0, after)]


def switched(source: Source, start: int, end: int, new: str, number: int) -> list[Insertion]:
    """Makes the program run `new` in place of the bytes from `start` to `end` under `number`.

    The statement is written twice, as changed and as it was, so the compiler sees the very text
    that an edit would give. A declaration takes the rest of its block with it. The compiler's
    errors in the changed text are placed in a file called `change-<number>`.
    """
    statement = source.statement(start, end)
    if statement is None or statement.parent is None:
        raise ProofError(f"{source.path}:{source.line(start)} is not inside a function")
    first = statement.start_byte
    takes_rest = source.declares(statement) or end > statement.end_byte
    last = block_end(statement.parent) if takes_rest else statement.end_byte
    changed = source.data[first:start].decode() + new + source.data[end:last].decode()
    if "return" in changed and (outer := source.deducing_lambda(statement)):
        # Its two forms might return different types, so the whole of it is written twice.
        first, last = outer.start_byte, outer.end_byte
        whole = source.data[first:start].decode() + new + source.data[end:last].decode()
        return switched(source, first, last, whole, number)
    choice = (
        f'if (HURRAY_PROOF_ON({number})) {{\n#line 1 "change-{number}"\n{changed}\n'
        f'#line {source.line(first)} "{source.path}"\n}} else '
    )
    if takes_rest:
        return [Insertion(first, 1, choice + "{ "), Insertion(last, 0, "}")]
    return [Insertion(first, 2, choice)]


def woven(source: Source, insertions: Iterable[Insertion]) -> bytes:
    parts = []
    position = 0
    for insertion in sorted(insertions):
        parts += [source.data[position : insertion.offset], insertion.text.encode()]
        position = insertion.offset
    return b"".join([*parts, source.data[position:]])
