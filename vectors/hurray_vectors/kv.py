"""The entries of a file's KV section.

The tags of the value types are `STRING`, `INT64`, `UINT64`, `FLOAT64`, `BOOL`, `BYTES` and `ARRAY`.
`KINDS` gives the kind of wire field for each that has a fixed width.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from .wire import Field, Kind, Scalar, prefixed

STRING, INT64, UINT64, FLOAT64, BOOL, BYTES, ARRAY = range(1, 8)

KINDS: dict[int, Kind] = {INT64: "i64", UINT64: "u64", FLOAT64: "f64", BOOL: "u8"}


@dataclass(frozen=True)
class Entry:
    """A `key` and a `value` of type `tag`. A tuple is an array of that type; strings are bytes."""

    key: bytes
    tag: int
    value: Scalar | tuple[Scalar, ...]

    def fields(self) -> list[Field]:
        """The entry as it is on the wire, under names that still lack "kv[i]."."""
        fields = [Field("key_length", "u16", len(self.key)), Field("key", "bytes", self.key)]
        if not isinstance(self.value, tuple):
            return [*fields, Field("tag", "u8", self.tag), *self._payload("value", self.value)]
        fields += [
            Field("tag", "u8", ARRAY),
            Field("element_tag", "u8", self.tag),
            Field("count", "u32", len(self.value)),
        ]
        for j, item in enumerate(self.value):
            fields += self._payload(f"value[{j}]", item)
        return fields

    def _payload(self, name: str, value: Scalar) -> list[Field]:
        if isinstance(value, bytes):
            return [Field(f"{name}_length", "u32", len(value)), Field(name, "bytes", value)]
        return [Field(name, KINDS[self.tag], value)]


def section_fields(entries: Sequence[Entry]) -> list[Field]:
    """The whole section: the count, and then each entry."""
    fields = [Field("kv_count", "u32", len(entries))]
    for i, entry in enumerate(entries):
        fields += prefixed(f"kv[{i}].", entry.fields())
    return fields
