"""What a tensor holds. The exports build on this, and Tensor on both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _core, dtype
from ._arguments import wire_shape
from ._descriptor import Described, Descriptor, descriptor_of
from ._devices import CPU
from ._layouts import ROW_MAJOR, layout_name
from ._types import Dtype

if TYPE_CHECKING:
    from typing_extensions import Self


class Item(_core.Tensor):
    """A tensor or a composite of the library."""

    __hash__ = None  # type: ignore[assignment]

    def _on(self, device_id: int) -> Self:
        """Gives an item that the library has just made the number of its device."""
        self._device_id = device_id
        return self

    @property
    def descriptor(self) -> Descriptor:
        """Of a composite, the head's."""
        return descriptor_of(self._fields, self._device_id)

    def _compacted(self) -> Self:
        """The item as a writer takes it: a view without the elements that it leaves out."""
        compact = _core.compacted(self)
        return self if compact is None else compact._on(self._device_id)


class Stored(Item, Described):
    """An item that has buffers, and the views of them."""

    @property
    def nbytes(self) -> int:
        """The bytes in all the buffers."""
        return self._fields.byte_size

    @property
    def T(self) -> Self:
        """The transpose of a matrix, sharing its buffers."""
        if self.ndim != 2:
            raise ValueError(f"T needs a tensor of rank 2, not {self.ndim}")
        return _core.transpose(self, (1, 0))._on(self._device_id)

    def buffer(self, index: int) -> Self:
        """The whole of one buffer, as a view of uint8."""
        if not 0 <= index < self.buffer_count:
            raise IndexError(f"no buffer {index}: the tensor has {self.buffer_count}")
        return self._component(index, dtype.uint8, [_core.buffers_of(self)[index].size])

    def _component(self, index: int, type_: Dtype, shape: Sequence[int | None]) -> Self:
        buffer = _core.buffers_of(self)[index]
        place = CPU if buffer.is_host else self.device
        fields = _core.Descriptor(
            type_,
            wire_shape(shape),
            ROW_MAJOR,
            [buffer],
            place.tag,
            place.memory_class_tag,
            extension_type=None if type_.bit_width else self.extension_type,
        )
        view: Self = _core.make_view(fields, buffer)
        return view._on(place.device_id)

    def _sparse_nnz(self, accessor: str, only: str | None = None) -> int:
        count, name = self._fields.nnz, layout_name(self._fields.layout_tag)
        if count is None or only not in (None, name):
            raise AttributeError(f"a {name} tensor has no attribute {accessor!r}")
        return count

    def _pointers(self, accessor: str, layout: str, axis: int) -> Self:
        self._sparse_nnz(accessor, layout)
        extent = self.shape[axis]
        return self._component(2, dtype.uint64, [None if extent is None else extent + 1])

    @property
    def nnz(self) -> int:
        """The number of stored elements of a sparse tensor."""
        return self._sparse_nnz("nnz")

    @property
    def values(self) -> Self:
        """A sparse tensor's stored elements; if it is quantized, their codes."""
        count = self._sparse_nnz("values")
        return self._component(0, self.dtype, [count])

    @property
    def indices(self) -> Self:
        """COO's coordinates, of shape [nnz, ndim]."""
        return self._component(1, dtype.uint64, [self._sparse_nnz("indices", "coo"), self.ndim])

    @property
    def col_indices(self) -> Self:
        """CSR's column of each stored element, as a view of uint64."""
        return self._component(1, dtype.uint64, [self._sparse_nnz("col_indices", "csr")])

    @property
    def row_ptr(self) -> Self:
        """CSR's position of each row's first stored element, and then `nnz`, as uint64."""
        return self._pointers("row_ptr", "csr", 0)

    @property
    def row_indices(self) -> Self:
        """CSC's row of each stored element, as a view of uint64."""
        return self._component(1, dtype.uint64, [self._sparse_nnz("row_indices", "csc")])

    @property
    def col_ptr(self) -> Self:
        """CSC's position of each column's first stored element, and then `nnz`, as uint64."""
        return self._pointers("col_ptr", "csc", 1)

    def _copy(self) -> Self:
        """A copy in the same layout, in host memory of its own."""
        source = self._compacted()
        copies = [buffer.copy() for buffer in _core.buffers_of(source)]
        copy: Self = _core.make_tensor(source._fields, copies, ())
        return copy._on(self._device_id)

    def _require_producer_synced(self) -> None:
        """Such a tensor is ready on every stream, so an export can ignore the one it is given."""
        if not self._fields.is_producer_synced:
            raise BufferError("only a tensor whose sync_mode is 'producer_synced' can be exported")
