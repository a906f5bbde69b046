"""Metadata values with their exact types, and how a format that lacks a type keeps it.

A value that a format cannot hold as it is goes in as a wider number or as JSON text, and its type
is listed under the key TYPES. Reading restores the values and takes that key away.
"""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

TYPES = "hurray.convert.types"

_BINARY = ("bytes", "raw_string", "raw_array")


@dataclass(frozen=True)
class Value:
    """`data` is one `kind` or a list of them.

    A kind is string, bytes, bool, the name of one of NumPy's integers or floats, raw_string (a GGUF
    string that is not UTF-8) or raw_array (the bytes of a GGUF array of arrays).
    """

    kind: str
    data: Any

    @property
    def type_name(self) -> str:
        return self.kind + "[]" * isinstance(self.data, list)

    def each(self, change: Callable[[Any], Any]) -> Any:
        return [*map(change, self.data)] if isinstance(self.data, list) else change(self.data)


Metadata = dict[str, Value]


def as_text(value: Value) -> Value:
    if value.type_name == "string":
        return value
    data = value.each(bytes.hex) if value.kind in _BINARY else value.data
    return Value("string", json.dumps(data, ensure_ascii=False))


def stored(metadata: Metadata, store: Callable[[Value], Value]) -> Metadata:
    """Each value as `store` keeps it, and then the types that this changed."""
    kept = {key: store(value) for key, value in metadata.items()}
    types = {k: v.type_name for k, v in metadata.items() if kept[k].type_name != v.type_name}
    if types and TYPES in kept:
        raise ValueError(f"the metadata key {TYPES!r} is reserved")
    return kept | ({TYPES: Value("string", json.dumps(types, ensure_ascii=False))} if types else {})


def restored(metadata: Metadata) -> Metadata:
    """The inverse of `stored`. A value that no longer fits its listed type stays as it is."""
    metadata = dict(metadata)
    for key, type_name in take_table(metadata, TYPES).items():
        with contextlib.suppress(KeyError, ValueError, TypeError, OverflowError):
            metadata[key] = _restore(metadata[key], type_name)
    return metadata


def take_table(metadata: Metadata, key: str) -> dict[str, str]:
    """Removes and returns the JSON object of strings under `key`, if there is one."""
    with contextlib.suppress(KeyError, ValueError, TypeError):
        table = json.loads(metadata[key].data)
        if isinstance(table, dict) and all(isinstance(item, str) for item in table.values()):
            del metadata[key]
            return table
    return {}


def merged(parts: dict[str, Metadata]) -> Metadata:
    """The keys of each named part. One whose value differs from an earlier one is PART:KEY."""
    metadata: Metadata = {}
    for part, own in parts.items():
        for key, value in own.items():
            metadata[key if metadata.get(key, value) == value else f"{part}:{key}"] = value
    return metadata


def from_texts(texts: object) -> Metadata:
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise ValueError("the metadata is no JSON object, or has a value that is not a string")
    return {key: Value("string", text) for key, text in texts.items()}


def to_texts(metadata: Metadata) -> dict[str, str]:
    return {key: value.data for key, value in stored(metadata, as_text).items()}


def _restore(value: Value, type_name: str) -> Value:
    kind = type_name.removesuffix("[]")
    found = Value(kind, value.data)
    if value.type_name == "string":
        found = Value(kind, json.loads(value.data))
        if kind in _BINARY:
            found = Value(kind, found.each(bytes.fromhex))
    items = found.data if isinstance(found.data, list) else [found.data]
    if found.type_name != type_name or not _fit(kind, items):
        raise ValueError(f"not a {type_name}")
    return found


def _fit(kind: str, items: list[Any]) -> bool:
    if kind in ("string", "bool", *_BINARY):
        return all(type(item) is {"string": str, "bool": bool}.get(kind, bytes) for item in items)
    if kind in ("float32", "float64"):
        floats = all(type(item) is float for item in items)
        return floats and np.array_equal(np.array(items, kind), np.array(items), equal_nan=True)
    limits = np.iinfo(np.dtype(kind))
    return all(type(item) is int and limits.min <= item <= limits.max for item in items)
