"""Measures the graded cases against the table, the pairs and the places, and says what it finds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..case import Case
from . import pairs, places
from .quantities import faults_in, seen_in
from .table import LATE_AXIS, ROWS, TABLE, WIDTHS, Row

_SIDES = ("readers", "writers")
_RANGES = """## Range coverage

The tables say how far the `accept` cases drive each wire field of over eight bits, and each value
that a formula works out, and how late the one fault lies that a reader must reject or a writer must
not pass on. The generator measures this on the cases.
Of {widths}, a cell has the largest that every
quantity of its row reaches. Where axes are marked, they reach it both on one of the first eight
axes and on a later one.
"""
_PAIRS = """
### Pairs of features

Of the {due} pairs of features that can meet in an `accept` case, {met} do. A pair is two values
from different rows. `_points` marks a scheme with zero points, and a high rank is {rank} or more.

| Feature | Values |
|---|---|"""
_PLACES = """
### Places

An implementation may check or compute a thing in one place and not in another.

| What must be seen | Due | Seen |
|---|--:|--:|"""


@dataclass(frozen=True)
class Coverage:
    """`largest` is by a quantity's name, the side, and whether the axis is late."""

    largest: dict[tuple[str, str, bool], int]
    met: set[pairs.Pair]
    due: dict[str, set[str]]
    placed: set[str]

    @staticmethod
    def of(cases: Sequence[Case]) -> "Coverage":
        largest: dict[tuple[str, str, bool], int] = defaultdict(int)
        met: set[pairs.Pair] = set()
        for case in (case for case in cases if case.grade != "either" or case.valid_output):
            side, valid = (
                _SIDES[case.operation.startswith(("encode", "write"))],
                case.grade == "accept",
            )
            for name, value, axis in seen_in(case) if valid else faults_in(case):
                key = (name, side, axis >= LATE_AXIS)
                largest[key] = max(largest[key], value)
            for mix in pairs.mixes_of(case) if valid else ():
                met |= pairs.pairs_of(mix)
        return Coverage(dict(largest), met, places.due(cases), places.met(cases))

    def width(self, row: Row, name: str, side: str) -> int:
        """The widest of WIDTHS that does not hold the largest value."""
        both = [self.largest.get((name, side, late), 0) for late in (False, True)]
        value = min(both) if row.axial else max(both)
        return max((width for width in WIDTHS if value >> width), default=0)

    def holes(self) -> Iterator[str]:
        for row in ROWS:
            for side, due in zip(_SIDES, (row.readers, row.writers), strict=True):
                for name in row.names:
                    if self.width(row, name, side) < due:
                        yield f"For {side}, {name} does not reach 2^{due}."
        for first, second in sorted(_due() - self.met):
            yield f"No case has both {' '.join(first)} and {' '.join(second)}."
        for missing in sorted(set().union(*self.due.values()) - self.placed):
            yield f"No case has {missing}."


def _due() -> set[pairs.Pair]:
    return {pair for mix in pairs.covering() for pair in pairs.pairs_of(mix)}


def summary(cases: Sequence[Case]) -> str:
    coverage, due = Coverage.of(cases), _due()
    holes = "\n".join(f"- {hole}" for hole in coverage.holes())
    widths = ", ".join(f"2^{width}" for width in WIDTHS)
    lines = [_RANGES.format(widths=widths), holes or "Nothing falls short of the table."]
    for title, rows in TABLE.items():
        lines += [
            "",
            f"### {title}",
            "",
            "| Quantity | Readers | Writers | Axes | Why no further |",
        ]
        lines += ["|---|---|---|---|---|", *(_line(coverage, row) for row in rows)]
    lines.append(_PAIRS.format(met=len(due & coverage.met), due=len(due), rank=pairs.HIGH_RANK))
    for factor, values in pairs.FACTORS.items():
        lines.append(f"| {factor} | {', '.join(v for v in values if v != pairs.NONE)} |")
    others = len(pairs.every_pair()) - len(due)
    lines += [
        "",
        f"The other {others} pairs, and some larger mixes, are left out for these reasons:",
        "",
    ]
    lines += [f"- {reason}" for reason in pairs.EXCLUDED]
    lines.append(_PLACES)
    for what, wanted in coverage.due.items():
        lines.append(f"| {what} | {len(wanted)} | {len(wanted & coverage.placed)} |")
    return "\n".join(lines) + "\n"


def _line(coverage: Coverage, row: Row) -> str:
    cells = [", ".join(f"`{name}`" for name in row.names)]
    for side, due in zip(_SIDES, (row.readers, row.writers), strict=True):
        reached = min(coverage.width(row, name, side) for name in row.names)
        cells.append(f"2^{reached}" if due else "")
    return f"| {' | '.join([*cells, 'early, late' * row.axial, row.limit])} |"
