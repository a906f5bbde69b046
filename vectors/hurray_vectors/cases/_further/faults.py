"""Invalid descriptors of descriptor.json, to be put to other operations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...case import Case
from ...wire import Wire
from .. import descriptor


@dataclass(frozen=True)
class Fault:
    case: Case
    wire: Wire
    twin: Case
    twin_wire: Wire

    @property
    def clause(self) -> str:
        return self.case.clauses[0]


def short_id(case: Case) -> str:
    return case.id.removeprefix("descriptor/")


def faults(wanted: Callable[[Fault], bool]) -> Iterator[Fault]:
    """For each clause, the first and the last of the `wanted` cases that break it."""
    decoded = descriptor.decoded()
    by_clause: dict[str, list[Fault]] = {}
    for case, wire in decoded.values():
        if not case.reference_accepts and case.twin in decoded:
            fault = Fault(case, wire, *decoded[case.twin])
            if wanted(fault):
                by_clause.setdefault(fault.clause, []).append(fault)
    for first, *rest in by_clause.values():
        yield from (first, *rest[-1:])
