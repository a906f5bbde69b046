"""Bytes as an ordered list of named fields, so that a fault can be stated as one legible edit."""

import reprlib
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal["u8", "u16", "u32", "u64", "i32", "i64", "f32", "f64", "bytes"]
Scalar = int | float | bytes

U32_MAX = 2**32 - 1
U64_MAX = 2**64 - 1

FORMATS = {
    "u8": "<B",
    "u16": "<H",
    "u32": "<I",
    "u64": "<Q",
    "i32": "<i",
    "i64": "<q",
    "f32": "<f",
    "f64": "<d",
}


@dataclass(frozen=True)
class Field:
    """One little-endian field: a `value` of the `kind` "u32", "f64", "bytes" and so on.

    Its `name` is the one that docs/operations.md gives it, such as "buffer[0].alignment".
    """

    name: str
    kind: Kind
    value: Scalar

    def encode(self) -> bytes:
        """Raises ValueError if the value does not fit its kind."""
        if self.kind == "bytes":
            if not isinstance(self.value, bytes):
                raise ValueError(f"{self.name} holds bytes, not {self.value!r}")
            return self.value
        try:
            return struct.pack(FORMATS[self.kind], self.value)
        except (struct.error, OverflowError) as error:
            raise ValueError(f"{self.name} is {self.kind}: {self.value!r} does not fit") from error


def array(name: str, kind: Kind, values: Iterable[int]) -> list[Field]:
    """The fields `name[0]`, `name[1]`, ..."""
    return [Field(f"{name}[{i}]", kind, value) for i, value in enumerate(values)]


def zeros(name: str, size: int) -> Field:
    """Reserved or padding bytes."""
    return Field(name, "bytes", bytes(size))


def prefixed(prefix: str, fields: Iterable[Field]) -> list[Field]:
    return [Field(prefix + field.name, field.kind, field.value) for field in fields]


def size_of(fields: Iterable[Field]) -> int:
    return sum(len(field.encode()) for field in fields)


class Wire:
    """An immutable sequence of fields with distinct names."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self._fields: dict[str, Field] = {}
        for field in fields:
            if field.name in self._fields:
                raise ValueError(f"two fields are named {field.name}")
            self._fields[field.name] = field

    def __iter__(self) -> Iterator[Field]:
        return iter(self._fields.values())

    def __repr__(self) -> str:
        return "\n".join(f"{f.name}: {f.kind} = {reprlib.repr(f.value)}" for f in self)

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def __getitem__(self, name: str) -> Field:
        if name not in self._fields:
            raise KeyError(f"no field is named {name}; there are: {', '.join(self._fields)}")
        return self._fields[name]

    def integer(self, name: str) -> int:
        """The value of the field `name`. Raises ValueError if it is of another kind."""
        value = self[name].value
        if not isinstance(value, int):
            raise ValueError(f"{name} is not an integer")
        return value

    def encode(self) -> bytes:
        """The fields' bytes one after another, with nothing added or mended."""
        return b"".join(field.encode() for field in self)

    def spans(self) -> dict[str, range]:
        """The bytes that each field occupies."""
        spans, offset = {}, 0
        for field in self:
            spans[field.name] = range(offset, offset + len(field.encode()))
            offset = spans[field.name].stop
        return spans


def edit(wire: Wire, name: str, value: Scalar) -> Wire:
    """`wire` with one field changed. Nothing else moves: lengths and flags stay as they were."""
    old = wire[name]
    new = replace(old, value=value)
    if len(new.encode()) != len(old.encode()):
        raise ValueError(f"{name} takes {len(old.encode())} bytes, not {len(new.encode())}")
    if new.encode() == old.encode():
        raise ValueError(f"{name} is {value!r} already")
    return Wire(new if field is old else field for field in wire)


def describe_edit(name: str, value: Scalar) -> str:
    """The words for an edit, as the `edit` key of a case shows them."""
    if isinstance(value, bytes):
        return f"{name} = {value.hex(' ')} (hex)"
    return f"{name} = {value!r}"
