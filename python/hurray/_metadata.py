"""A file's key-value metadata, to and from Python's values."""

from __future__ import annotations

from typing import Any

from ._arguments import optional_module
from ._errors import FileError

_STRING, _INT64, _UINT64, _FLOAT64, _BOOL, _BYTES = range(1, 7)  # KvTag, in the library.
# NumPy's type for an empty list, which has no item to show its type. A plain one is of strings.
_EMPTY = {_INT64: "int64", _UINT64: "uint64", _FLOAT64: "float64", _BOOL: "bool", _BYTES: "bytes"}
_TAG_OF_KIND = {"i": _INT64, "u": _UINT64, "f": _FLOAT64, "b": _BOOL, "S": _BYTES}
_RANGES = {_INT64: range(-(2**63), 2**63), _UINT64: range(2**64)}


def _kv_tag(key: str, value: object) -> int:
    if isinstance(value, bool):
        return _BOOL
    if isinstance(value, int):
        return _UINT64 if value >= 2**63 else _INT64
    for kind, tag in ((str, _STRING), (float, _FLOAT64), (bytes | bytearray, _BYTES)):
        if isinstance(value, kind):
            return tag
    raise FileError(
        f"metadata {key!r} holds a {type(value).__name__}, expected str, int, float, bool, bytes "
        "or a list of one of them"
    )


def _kind(value: object) -> str:
    """NumPy's letter for the value's type, if it has one."""
    return getattr(getattr(value, "dtype", None), "kind", "")


def kv_entry(key: str, value: Any) -> tuple[str, int, object]:
    """The key, the type of the value or of its elements, and the value."""
    if not isinstance(key, str):
        raise TypeError(f"a metadata key must be a str, not {type(key).__name__}")
    is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    items = list(value) if is_list else [value]
    if not items:
        return key, _TAG_OF_KIND.get(_kind(value), _STRING), []
    unsigned = any(_kind(item) == "u" for item in items)
    items = [item.tolist() if hasattr(item, "tolist") else item for item in items]
    tags = {_kv_tag(key, item) for item in items}
    if tags == {_INT64, _UINT64} or (unsigned and tags == {_INT64}):
        tags = {_UINT64}
    if len(tags) > 1:
        raise FileError(f"metadata {key!r} is a list of several types, expected one")
    tag = tags.pop()
    if tag == _BYTES:
        items = [bytes(item) for item in items]
    if tag in _RANGES and not all(int(item) in _RANGES[tag] for item in items):
        raise OverflowError(f"metadata {key!r} fits neither int64 nor uint64")
    return key, tag, items if is_list else items[0]


def kv_value(tag: int, value: Any, exact: bool) -> Any:
    """The value that was read. If `exact`, one that kv_entry gives the same type again."""
    if exact and tag == _UINT64:
        return optional_module("numpy").array(value, "uint64")[()]
    if exact and value == [] and tag in _EMPTY:
        return optional_module("numpy").array([], _EMPTY[tag])
    return value
