"""A file's key-value metadata, to and from Python's values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from . import _core
from ._arguments import optional_module
from ._errors import FileError

# NumPy's letter for the type of an empty list, which has no item to show it. A plain one is of
# strings. NumPy has the other types under the same names.
_TYPE_OF_KIND = {"i": "int64", "u": "uint64", "f": "float64", "b": "bool", "S": "bytes"}
_RANGES = {"int64": range(-(2**63), 2**63), "uint64": range(2**64)}


@dataclass(frozen=True)
class KvEntry:
    key: str
    type: str
    """That of the value, or of a list's items."""
    value: Any


_core.RECORDS["KvEntry"] = KvEntry


class _Unsigned(int):
    """An integer that was stored as uint64, and is saved as one again."""


class _EmptyList(list[Any]):
    """An empty list as it was read. While it has no item, it is saved with the type that it had."""

    item_type: str


def _kv_tag(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int):
        return "uint64" if value >= 2**63 else "int64"
    for kind, tag in ((str, "string"), (float, "float64"), (bytes | bytearray, "bytes")):
        if isinstance(value, kind):
            return tag
    raise FileError(
        f"metadata {key!r} holds a {type(value).__name__}, expected str, int, float, bool, bytes "
        "or a list of one of them"
    )


def _kind(value: object) -> str:
    """NumPy's letter for the value's type, if it has one."""
    return getattr(getattr(value, "dtype", None), "kind", "")


def kv_entry(key: str, value: Any) -> KvEntry:
    if not isinstance(key, str):
        raise TypeError(f"a metadata key must be a str, not {type(key).__name__}")
    is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    items = list(value) if is_list else [value]
    if not items and isinstance(value, _EmptyList):
        return KvEntry(key, value.item_type, [])
    if not items:
        return KvEntry(key, _TYPE_OF_KIND.get(_kind(value), "string"), [])
    unsigned = any(isinstance(item, _Unsigned) or _kind(item) == "u" for item in items)
    items = [item.tolist() if hasattr(item, "tolist") else item for item in items]
    tags = {_kv_tag(key, item) for item in items}
    if tags == {"int64", "uint64"} or (unsigned and tags == {"int64"} and min(items) >= 0):
        tags = {"uint64"}
    if len(tags) > 1:
        raise FileError(f"metadata {key!r} is a list of several types, expected one")
    tag = tags.pop()
    if tag == "bytes":
        items = [bytes(item) for item in items]
    if tag in _RANGES and not all(int(item) in _RANGES[tag] for item in items):
        raise OverflowError(f"metadata {key!r} fits neither int64 nor uint64")
    return KvEntry(key, tag, items if is_list else items[0])


def kv_value(entry: KvEntry, exact: bool) -> Any:
    """The value that was read, to which kv_entry gives the same type again.

    Where a plain Python value would not show that type, it is of NumPy's if `exact`.
    """
    is_empty = entry.value == [] and entry.type != "string"
    if entry.type != "uint64" and not is_empty:
        return entry.value
    if exact:
        return optional_module("numpy").array(entry.value, entry.type)[()]
    if is_empty:
        empty = _EmptyList()
        empty.item_type = entry.type
        return empty
    if isinstance(entry.value, list):
        return [_Unsigned(item) for item in entry.value]
    return _Unsigned(entry.value)
