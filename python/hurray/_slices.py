"""Parts of a file's tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._arguments import optional_module
from ._descriptor import Descriptor, descriptor_of
from ._devices import CPU
from ._frameworks import dense_values
from ._from_numpy import from_numpy
from ._layouts import ROW_MAJOR
from ._tensor import Tensor
from ._types import buffer_size_bytes


def _within_rows(key: Any, count: int) -> tuple[range, Any]:
    """The rows from the first to the last that `key` names, and the key for those alone."""
    head, *rest = key if isinstance(key, tuple) and key else (key,)
    if isinstance(head, slice):
        named = range(count)[head]
        first, last = sorted((named[0], named[-1])) if named else (0, -1)
        return range(first, last + 1), (slice(None, None, named.step), *rest)
    named_rows = optional_module("numpy").asarray(head)
    if named_rows.dtype.kind in "iu" and named_rows.size:
        if not -count <= int(named_rows.min()) <= int(named_rows.max()) < count:
            raise IndexError(f"an index is out of bounds for axis 0 with size {count}")
        named_rows = named_rows.astype("int64") % count
        first, last = int(named_rows.min()), int(named_rows.max())
        return range(first, last + 1), (named_rows - first, *rest)
    return range(count), key


def _has_plain_rows(descriptor: Descriptor) -> bool:
    """Whether each row is a run of bytes that holds its values."""
    return (
        descriptor.layout == ROW_MAJOR
        and not descriptor._fields.is_quantized
        and descriptor.dtype.bit_width >= 8
        and descriptor.device == CPU
        and descriptor.ndim > 0
        and bool(descriptor.size)
    )


class TensorSlice:
    """Indexed as a NumPy array is. What that gives keeps only its own memory alive.

    Of a plain row-major tensor only the rows that the index spans are read. Any other is decoded
    whole each time.
    """

    def __init__(
        self,
        reader: _core.FileReader,
        position: int,
        sequence_lengths: Sequence[int] | None,
        deliver: Callable[[Tensor], Any] | None,
    ) -> None:
        """Without `deliver`, parts are NumPy arrays."""
        self._reader, self._position = reader, position
        self._sequence_lengths, self._deliver = sequence_lengths, deliver
        self._descriptor = descriptor_of(reader.descriptor(position))

    def get_shape(self) -> list[int | None]:
        """The whole tensor's extents, as a list like that of safetensors. It reads no data."""
        return list(self._descriptor.shape)

    def get_dtype(self) -> str:
        """Hurray's name for the stored type, such as "float32"."""
        return self._descriptor.dtype.name

    def _read_rows(self, rows: range) -> Tensor:
        descriptor, inner = self._descriptor, self._descriptor._fields.shape[1:]
        size = buffer_size_bytes(descriptor.dtype, math.prod(inner))
        start = descriptor.byte_offset + rows.start * size
        data = self._reader.read_part(self._position, 0, start, len(rows) * size)
        fields = _core.Descriptor(descriptor.dtype, (len(rows), *inner), ROW_MAJOR, [data])
        return _core.make_tensor(fields, [data], ())  # type: ignore[no-any-return]

    def __getitem__(self, key: Any) -> Any:
        if _has_plain_rows(self._descriptor):
            rows, key = _within_rows(key, self._descriptor._fields.shape[0])
            values = self._read_rows(rows)
        else:
            item = self._reader.read(self._position).tensor
            values = dense_values(item, self._sequence_lengths)
        part = values.to_numpy()[key][...]
        # Only a broadcast has parts that are larger than what is stored.
        if part.nbytes < values.nbytes or values.dtype.is_sub_byte:
            part = part.copy()
        return part if self._deliver is None else self._deliver(from_numpy(part))
