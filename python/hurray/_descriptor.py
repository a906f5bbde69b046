"""Descriptors, and the properties that tensors share with them."""

from __future__ import annotations

import math
from typing import Any

from . import _core
from ._arguments import borrow, options, python_shape
from ._devices import CPU, Device, device_of_tags
from ._errors import InvalidDescriptorError, UnsupportedError
from ._layouts import Layout, layout_of_record
from ._schemes import Scheme, scheme_of_record
from ._sections import (
    SYNC_MODES,
    BufferHandle,
    ExtensionType,
    Shard,
    Statistics,
    extension_type_of_record,
    statistics_of_record,
)
from ._types import Dtype, dtype_of_tag


class Described:
    """The fields of a descriptor, as objects."""

    _fields: _core.Descriptor
    _device_id: int = 0

    @property
    def dtype(self) -> Dtype:
        """The stored element type: for a quantized tensor, that of its codes."""
        return dtype_of_tag(self._fields.type)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The extents, with None for one that is dynamic."""
        return python_shape(self._fields.shape)

    @property
    def ndim(self) -> int:
        return len(self._fields.shape)

    @property
    def size(self) -> int | None:
        """The number of logical elements, or None if an extent is dynamic."""
        shape = self._fields.shape
        return None if _core.DYNAMIC in shape else math.prod(shape)

    @property
    def layout(self) -> Layout:
        return layout_of_record(self._fields.layout)

    @property
    def device(self) -> Device:
        """The device and the memory class of buffer 0."""
        handles = self._fields.buffers
        return device_of_tags(handles[0][2], handles[0][4], self._device_id) if handles else CPU

    @property
    def buffer_count(self) -> int:
        return len(self._fields.buffers)

    @property
    def buffer_handles(self) -> tuple[BufferHandle, ...]:
        return tuple(
            BufferHandle(
                size, alignment, SYNC_MODES[sync], device_of_tags(tag, memory, self._device_id)
            )
            for size, alignment, tag, sync, memory in self._fields.buffers
        )

    @property
    def quantization(self) -> Scheme | None:
        section = self._fields.quantization
        if section is None:
            return None
        if section[0] is None:
            raise UnsupportedError("the quantization scheme is not one of the five that are known")
        return scheme_of_record(section[0])

    @property
    def shard(self) -> Shard | None:
        record = self._fields.shard
        return None if record is None else Shard(*record)

    @property
    def statistics(self) -> Statistics | None:
        record = self._fields.statistics
        return None if record is None else statistics_of_record(record)

    @property
    def extension_type(self) -> ExtensionType | None:
        record = self._fields.extension_type
        return None if record is None else extension_type_of_record(record)


class Descriptor(Described):
    """All that a tensor says of itself, without its data."""

    def __init__(self) -> None:
        raise TypeError("take a Descriptor from Tensor.descriptor or Descriptor.decode")

    @classmethod
    def decode(cls, data: bytes, *, permissive: bool = False) -> Descriptor:
        """Decodes and validates the descriptor at the start of `data`, and ignores the rest.

        `permissive` lets through unknown tags and private layouts, to be listed or passed on.
        """
        try:
            return descriptor_of(_core.Descriptor.decode(borrow(data), options(permissive)))
        except UnsupportedError as error:
            # Strict mode rejects what it does not know, and callers catch one exception for that.
            rejection = InvalidDescriptorError(*error.args)
            vars(rejection).update(vars(error))
            raise rejection from None

    def encode(self) -> bytes:
        """The wire form. What was decoded gives the same bytes back."""
        return self._fields.encode(options(permissive=True))

    @property
    def encoded_len(self) -> int:
        return self._fields.encoded_size

    @property
    def byte_offset(self) -> int:
        """Where element [0, ..., 0] lies in buffer 0."""
        return self._fields.byte_offset

    @property
    def version(self) -> tuple[int, int]:
        return self._fields.version

    @property
    def member_role(self) -> str | None:
        """For a member of an overlay, "base" or "correction"."""
        role = self._fields.member_role
        return None if role is None else ("correction", "base")[role]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Descriptor):
            return NotImplemented
        return self._fields.equals(other._fields)

    def __hash__(self) -> int:
        return hash((self._fields.type, self._fields.shape, self._fields.layout))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.encode(), self._device_id)

    def __repr__(self) -> str:
        return (
            f"hurray.Descriptor(dtype={self.dtype}, shape={self.shape}, "
            f"layout={self.layout.name!r}, buffers={self.buffer_count})"
        )


def descriptor_of(fields: _core.Descriptor, device_id: int = 0) -> Descriptor:
    descriptor = object.__new__(Descriptor)
    descriptor._fields, descriptor._device_id = fields, device_id
    return descriptor


def _unpickle(encoded: bytes, device_id: int) -> Descriptor:
    return descriptor_of(Descriptor.decode(encoded, permissive=True)._fields, device_id)
