"""Descriptors, and the properties that tensors share with them."""

from __future__ import annotations

import math
from typing import Any

from . import _core
from ._arguments import borrow, options, python_shape
from ._devices import Device, device_of_tags
from ._errors import InvalidDescriptorError, UnsupportedError
from ._layouts import Layout
from ._schemes import Scheme
from ._sections import BufferHandle, ExtensionType, Shard, Statistics
from ._types import Dtype, dtype_of_tag


class Described:
    """The fields of a descriptor, as objects."""

    _fields: _core.Descriptor
    _device_id: int = 0

    @property
    def dtype(self) -> Dtype:
        """The stored element type: for a quantized tensor, that of its codes."""
        return dtype_of_tag(self._fields.type_tag)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The extents, with None for one that is dynamic."""
        return python_shape(self._fields.shape)

    @property
    def ndim(self) -> int:
        """The rank, which is 0 for a scalar."""
        return len(self._fields.shape)

    @property
    def size(self) -> int | None:
        """The number of logical elements, or None if an extent is dynamic."""
        shape = self._fields.shape
        return None if _core.DYNAMIC in shape else math.prod(shape)

    @property
    def layout(self) -> Layout:
        """An object of one of Layout's subclasses, with that layout's fields."""
        return self._fields.layout

    @property
    def device(self) -> Device:
        """The device and the memory class of buffer 0."""
        return device_of_tags(self._fields.device, self._fields.memory_class, self._device_id)

    @property
    def buffer_count(self) -> int:
        """The layout's buffers, and those of any scales and zero points."""
        return self._fields.buffer_count

    @property
    def buffer_handles(self) -> tuple[BufferHandle, ...]:
        """What is declared about each buffer, in the order of the buffer table."""
        return tuple(
            BufferHandle(
                handle.byte_size,
                handle.alignment,
                handle.sync_mode,
                device_of_tags(handle.device, handle.memory_class, self._device_id),
            )
            for handle in self._fields.buffers
        )

    @property
    def quantization(self) -> Scheme | None:
        """The scheme, or None. Raises UnsupportedError for one that this version does not know."""
        scheme = self._fields.scheme
        if scheme is None and self._fields.is_quantized:
            raise UnsupportedError("the quantization scheme is not one that this version knows")
        return scheme

    @property
    def shard(self) -> Shard | None:
        """Its place in a larger tensor, if it declares one."""
        return self._fields.shard

    @property
    def statistics(self) -> Statistics | None:
        """The figures that its writer declared, if any. They have not been checked."""
        return self._fields.statistics

    @property
    def extension_type(self) -> ExtensionType | None:
        """The description of a private element type. None for any other."""
        return self._fields.extension_type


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
        """The bytes that encode() gives, which is the `descriptor_length` field."""
        return self._fields.encoded_size

    @property
    def byte_offset(self) -> int:
        """Where element [0, ..., 0] lies in buffer 0."""
        return self._fields.byte_offset

    @property
    def version(self) -> tuple[int, int]:
        """The major and minor version of the format, as it was read."""
        return self._fields.version

    @property
    def member_role(self) -> str | None:
        """For a member of an overlay, "base" or "correction"."""
        return self._fields.member_role

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Descriptor):
            return NotImplemented
        return self._fields.equals(other._fields)

    def __hash__(self) -> int:
        return hash((self._fields.type_tag, self._fields.shape, self._fields.layout_tag))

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
