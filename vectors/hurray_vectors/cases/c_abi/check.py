"""A request of the operation `c_abi`, and the three ways to grade it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...case import Case, Values
from ...values import Hex

OK = 0
INVALID_MAGIC = -1
VERSION_MISMATCH = -2
BUFFER_TOO_SMALL = -5
NULL_POINTER = -6
INVALID_SYNC_MODE = -8
SYNC_MODE_MISMATCH = -9
INDEX_OUT_OF_BOUNDS = -11

Plain = Mapping[str, int | str | bytes]

# By the value that a check observes: the mistake that most often makes it wrong.
_HINTS = {
    "same_release_arguments": (
        "If same_release_arguments is 0, check the order: the callback takes the buffer's"
        " pointer first, then the context."
    ),
}


def _hint(expect: Plain) -> str:
    return " ".join(hint for name, hint in _HINTS.items() if name in expect)


def _values(plain: Plain) -> Values:
    return {k: Hex.of(v) if isinstance(v, bytes) else str(v) for k, v in plain.items()}


class Check:
    def __init__(self, name: str, description: str, check: str, given: Plain | None = None) -> None:
        self._id = f"c-abi/{name}"
        self._description = description
        self._input = _values({"check": check, **(given or {})})

    def demands(self, clauses: str, expect: Plain, also: Sequence[Plain] = ()) -> Case:
        """Every library must show `expect`, or `expect` changed by one of `also`."""
        return Case(
            id=self._id,
            description=self._description,
            operation="c_abi",
            input=self._input,
            grade="accept",
            clauses=tuple(clauses.split()),
            expect=_values(expect),
            alternatives=tuple(_values({**expect, **change}) for change in also),
            hint=_hint(expect),
        )

    def tolerated(self, clauses: str, agreed: Plain, ours: Plain | None = None) -> Case:
        """A library may refuse. One that does not must show `agreed`, and ours shows `ours` too."""
        return replace(
            self._either(clauses),
            expect=_values(agreed) or None,
            reference_expect=_values({**agreed, **ours}) if ours else None,
            hint=_hint(agreed),
        )

    def refused(self, clause: str, twin: str, edit: str) -> Case:
        """Our library refuses, and another may do as it likes short of crashing."""
        return replace(self._either(clause), reference="reject", twin=f"c-abi/{twin}", edit=edit)

    def _either(self, clauses: str) -> Case:
        return Case(
            id=self._id,
            description=self._description,
            operation="c_abi",
            input=self._input,
            grade="either",
            reference="accept",
            clauses=tuple(clauses.split()),
            rulings=("c-header",),
        )
