"""A valid case, and the inputs that are one named change away from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import arguments
from .case import Encodable
from .container import File, Stream, sealed
from .descriptor import Descriptor
from .request import Request, reading
from .wire import Scalar, Wire, describe_edit, edit


def _plain(value: Any) -> Any:
    """A number of NumPy's as Python's own, which is how an edit shows it."""
    return value.item() if isinstance(value, np.generic) else value


def writer_id(id: str, subject: Encodable) -> str:
    """The id, or the start of the ids, of what `write` adds."""
    first, slash, rest = id.partition("/")
    return f"{first}/{'encode' if isinstance(subject, Descriptor) else 'write'}{slash}{rest}"


@dataclass(frozen=True)
class Variant:
    """`subject`, or in place of its own bytes the first `length` of `wire`.

    `edit` says how it differs from the case whose id is `twin`, and `features` are that case's.
    """

    subject: Encodable | Request
    wire: Wire | None = None
    twin: str | None = None
    edit: str | None = None
    length: int | None = None
    features: frozenset[str] = frozenset()

    @property
    def request(self) -> Request:
        """What a reader is asked, with the changed bytes as its input."""
        if isinstance(self.subject, Request):
            return self.subject
        return reading(self.subject, self.wire, self.length).needing(*self.features)


@dataclass(frozen=True)
class Valid:
    """A `subject` that the reference accepts, and the `id` of the case that shows it."""

    id: str
    subject: Encodable | Request | None = None

    @property
    def encodable(self) -> Encodable:
        """The subject. Raises ValueError unless it is a descriptor, a stream or a file."""
        if not isinstance(self.subject, Encodable):
            raise ValueError(f"{self.id} is no descriptor, stream or file, so it has no fields")
        return self.subject

    @property
    def descriptor(self) -> Descriptor:
        """The subject. Raises ValueError unless it is a descriptor."""
        if not isinstance(self.subject, Descriptor):
            raise ValueError(f"{self.id} is not a descriptor")
        return self.subject

    @property
    def container(self) -> Stream | File:
        """The subject. Raises ValueError unless it is a stream or a file."""
        if not isinstance(self.subject, Stream | File):
            raise ValueError(f"{self.id} is not a stream or a file")
        return self.subject

    @property
    def written(self) -> "Valid":
        """The writer's case that `write` adds beside this one."""
        return Valid(writer_id(self.id, self.encodable), self.subject)

    def edit(self, name: str, value: Scalar) -> Variant:
        """One field changes, and every other byte stays, except a file's checksum."""
        return self.edits({name: value})

    def edits(self, changes: Mapping[str, Scalar], *, seal: bool = True) -> Variant:
        """Fields that say the same thing change together. With `seal`, a checksum stays right."""
        wire = self.encodable.wire()
        changes = {name: _plain(value) for name, value in changes.items()}
        for name, value in changes.items():
            if arguments.of_kind("a field", name, str, "the name of one") not in wire:
                raise arguments.unknown("field", name, wire.spans())
            wire = edit(wire, name, value)
        if seal and isinstance(self.subject, File):
            wire = sealed(wire)
        return self.rewired(", ".join(describe_edit(*change) for change in changes.items()), wire)

    def dirty(self, name: str, index: int = -1) -> Variant:
        """One reserved or padding byte is not zero."""
        value = bytearray(self.encodable.wire()[name].encode())
        value[index] = 1
        variant = self.edit(name, bytes(value))
        if isinstance(self.subject, Descriptor):
            return variant
        # A container's padding can be too long to show.
        return replace(variant, edit=f"byte {index % len(value)} of {name} = 1")

    def cut(self, length: int) -> Variant:
        """Only the first `length` bytes are left, and no length field is mended."""
        return replace(self.rewired(f"cut to {length} bytes", self.encodable.wire()), length=length)

    def rewired(self, change: str, wire: Wire) -> Variant:
        """The bytes of `wire` stand in for the subject's. `change` says how they differ."""
        return Variant(self.encodable, wire, self.id, change)

    def becomes(self, change: str, subject: Encodable | Request) -> Variant:
        """One property changes, and the lengths, counts and sizes that depend on it follow."""
        features = self.subject.features if isinstance(self.subject, Descriptor) else frozenset()
        return Variant(subject, None, self.id, change, features=features)
