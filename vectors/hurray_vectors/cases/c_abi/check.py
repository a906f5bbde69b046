"""The requests of the operation `c_abi`, and its statuses."""

from collections.abc import Sequence

from ...request import Plain, Request, values_of

OK = 0
INVALID_MAGIC = -1
VERSION_MISMATCH = -2
BUFFER_TOO_SMALL = -5
NULL_POINTER = -6
INVALID_SYNC_MODE = -8
SYNC_MODE_MISMATCH = -9
INDEX_OUT_OF_BOUNDS = -11


def checking(check: str, given: Plain | None = None) -> Request:
    return Request(values_of({"check": check, **(given or {})}), operation="c_abi")


def changed(expect: Plain, changes: Sequence[Plain]) -> list[Plain]:
    """The alternatives to `expect` that each differ from it by one of `changes`."""
    return [{**expect, **change} for change in changes]
