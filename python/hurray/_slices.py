"""Parts of a file's tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._descriptor import descriptor_of
from ._frameworks import dense_values
from ._from_numpy import from_numpy
from ._tensor import Tensor, wrap


class TensorSlice:
    """Indexed as a NumPy array is. What that gives keeps only its own memory alive."""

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
        return list(self._descriptor.shape)

    def get_dtype(self) -> str:
        """Hurray's name for the stored type, such as "float32"."""
        return self._descriptor.dtype.name

    def __getitem__(self, key: Any) -> Any:
        item = wrap(self._reader.read(self._position).tensor)
        values = dense_values(item, self._sequence_lengths)
        part = values.to_numpy()[key][...]
        # Only a broadcast has parts that are larger than what is stored.
        if part.nbytes < values.nbytes or values.dtype.is_sub_byte:
            part = part.copy()
        return part if self._deliver is None else self._deliver(from_numpy(part))
