"""Tensor and Composite. The conversions that their methods offer each have a module."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar

from . import _core, dtype
from ._arguments import aligned_buffer, as_stored, options, refuse_copy, wire_shape
from ._descriptor import Described, Descriptor, descriptor_of
from ._devices import Device, declared_device, dlpack_device
from ._errors import UnsupportedError
from ._layouts import (
    ROW_MAJOR,
    CompositeLayout,
    Layout,
    UnknownLayout,
    layout_name,
    layout_of_record,
)
from ._schemes import Scheme
from ._sections import ExtensionType, Shard, Statistics
from ._types import Dtype, as_dtype

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

PARSE, VIEW, FULL = range(3)  # Depth, in the library.
_S = TypeVar("_S")


def _expect(value: _S | None, expected: type, name: str) -> _S | None:
    if value is not None and not isinstance(value, expected):
        raise TypeError(f"{name} must be a hurray {expected.__name__}, not {type(value).__name__}")
    return value


def _section(value: Shard | Statistics | ExtensionType | None, expected: type, name: str) -> Any:
    return None if _expect(value, expected, name) is None or value is None else value._record()


class Tensor(_core.Tensor, Described):
    """A descriptor with its buffers, in any layout. It is handed over, and does no arithmetic.

    `buffer` and each of `aux_buffers` (index arrays, then scales and zero points) is anything with
    the buffer protocol. It is shared if it is 64-byte aligned, and otherwise copied; `bytes` and
    `bytearray` are always copied. So are NumPy's big-endian arrays, to be swapped, and its bools,
    to be packed. `copy=True` and `copy=False` insist. A Device as `device` is what the descriptor
    declares, and the data stays where it is; "cuda" copies the data there.
    """

    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self,
        buffer: object,
        dtype: Dtype,
        shape: Sequence[int | None],
        device: Device | str | None = None,
        *,
        aux_buffers: Iterable[object] | None = None,
        layout: Layout | None = None,
        quantization: Scheme | None = None,
        statistics: Statistics | None = None,
        shard: Shard | None = None,
        extension_type: ExtensionType | None = None,
        byte_offset: int = 0,
        copy: bool | None = None,
    ) -> None:
        layout = _expect(layout, Layout, "layout") or ROW_MAJOR
        if isinstance(layout, CompositeLayout):
            raise UnsupportedError("a composite head has no buffers: make a hurray.Composite")
        scheme = _expect(quantization, Scheme, "quantization")
        place = declared_device(device)
        element = as_dtype(dtype)
        sources = [as_stored(buffer, copy, is_bool=element.name == "bool")]
        if aux_buffers is not None:
            sources += [as_stored(source, copy) for source in aux_buffers]
        buffers = [aligned_buffer(source, copy) for source in sources]
        fields = _core.Descriptor(
            element.tag,
            wire_shape(shape),
            layout._record,
            [(b.size, _core.MIN_ALIGNMENT, place.tag, 0, place.memory_class_tag) for b in buffers],
            byte_offset,
            None if scheme is None else (scheme._record(), b""),
            _section(shard, Shard, "shard"),
            _section(statistics, Statistics, "statistics"),
            _section(extension_type, ExtensionType, "extension_type"),
        )
        if isinstance(device, str) and place.tag != 0:
            refuse_copy(copy, f"the data is not in the memory of {place.kind}")
            on_host = _core.Tensor(fields, buffers, ())
            (placed,) = _core.upload([on_host], place.tag, place.device_id, 0)
            fields, buffers = _core.descriptor_of(placed), list(_core.buffers_of(placed))
        _core.Tensor.__init__(self, fields, buffers, ())
        self._fields, self._device_id = fields, place.device_id
        _core.check(self, VIEW, options(permissive=isinstance(layout, UnknownLayout)))

    @property
    def descriptor(self) -> Descriptor:
        return descriptor_of(self._fields, self._device_id)

    @property
    def nbytes(self) -> int:
        """The bytes in all the buffers."""
        return sum(handle[0] for handle in self._fields.buffers)

    @property
    def T(self) -> Tensor:
        """The transpose of a matrix, sharing its buffers."""
        if self.ndim != 2:
            raise ValueError(f"T needs a tensor of rank 2, not {self.ndim}")
        return wrap_tensor(_core.transpose(self, (1, 0)), self._device_id)

    def buffer(self, index: int) -> Tensor:
        """The whole of one buffer, as a view of uint8."""
        if not 0 <= index < self.buffer_count:
            raise IndexError(f"no buffer {index}: the tensor has {self.buffer_count}")
        return self._component(index, dtype.uint8, [self._fields.buffers[index][0]])

    def _component(self, index: int, type_: Dtype, shape: Sequence[int | None]) -> Tensor:
        buffer, handle = _core.buffers_of(self)[index], self._fields.buffers[index]
        if buffer.is_host:
            handle = (*handle[:2], 0, 0, 0)
        extension = self._fields.extension_type if type_ is self.dtype else None
        fields = _core.Descriptor(
            type_.tag, wire_shape(shape), ROW_MAJOR._record, [handle], extension_type=extension
        )
        device_id = 0 if buffer.is_host else self._device_id
        return wrap_tensor(_core.Tensor(fields, [buffer], ()), device_id)

    def _sparse_nnz(self, accessor: str, *layouts: str) -> int:
        tag, fields = self._fields.layout
        if layout_name(tag) not in layouts:
            raise AttributeError(f"a {layout_name(tag)} tensor has no attribute {accessor!r}")
        return int(fields[0])

    def _pointers(self, accessor: str, layout: str, axis: int) -> Tensor:
        self._sparse_nnz(accessor, layout)
        extent = self.shape[axis]
        return self._component(2, dtype.uint64, [None if extent is None else extent + 1])

    @property
    def nnz(self) -> int:
        """The number of stored elements of a sparse tensor."""
        return self._sparse_nnz("nnz", "coo", "csr", "csc", "csf")

    @property
    def values(self) -> Tensor:
        """A sparse tensor's stored elements; if it is quantized, their codes."""
        count = self._sparse_nnz("values", "coo", "csr", "csc", "csf")
        return self._component(0, self.dtype, [count])

    @property
    def indices(self) -> Tensor:
        """COO's coordinates, of shape [nnz, ndim]."""
        return self._component(1, dtype.uint64, [self._sparse_nnz("indices", "coo"), self.ndim])

    @property
    def col_indices(self) -> Tensor:
        return self._component(1, dtype.uint64, [self._sparse_nnz("col_indices", "csr")])

    @property
    def row_ptr(self) -> Tensor:
        return self._pointers("row_ptr", "csr", 0)

    @property
    def row_indices(self) -> Tensor:
        return self._component(1, dtype.uint64, [self._sparse_nnz("row_indices", "csc")])

    @property
    def col_ptr(self) -> Tensor:
        return self._pointers("col_ptr", "csc", 1)

    def to_numpy(self, *, copy: bool | None = None) -> NDArray[Any]:
        """The array, sharing memory unless elements must be unpacked or reordered."""
        from ._numpy import to_numpy

        return to_numpy(self, None, copy)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        from ._numpy import to_numpy

        return to_numpy(self, dtype, copy)

    def to_torch(self, *, copy: bool | None = None) -> Any:
        """The dense torch.Tensor, sharing memory unless it is read-only or must be rearranged."""
        from ._torch import to_torch

        return to_torch(self, copy)

    def to_torch_sparse(self) -> Any:
        """The sparse torch.Tensor of a COO, CSR or CSC tensor."""
        from ._torch import to_torch_sparse

        return to_torch_sparse(self)

    def to_scipy(self) -> Any:
        """The SciPy matrix of a COO, CSR or CSC tensor, sharing what SciPy lets it."""
        from ._sparse import to_scipy

        return to_scipy(self)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        from ._dlpack import to_dlpack

        return to_dlpack(self, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack_device(self.device)

    def __hurray__(self, stream: int | None = None) -> Any:
        """A capsule of the whole tensor, whatever its type, layout and device."""
        require_producer_synced(self)
        return _core.to_capsule(self)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        share = pickle.PickleBuffer if int(protocol) >= 5 else bytes
        buffers = [share(buffer) for buffer in _core.buffers_of(self)]
        return _unpickle, (self.descriptor, buffers, ())

    def __str__(self) -> str:
        from ._printing import tensor_str

        return tensor_str(self)

    def __repr__(self) -> str:
        from ._printing import tensor_repr

        return tensor_repr(self)


class Composite(_core.Tensor):
    """A head over ordered members: a "partition", an "overlay" on its first member, or a "group".

    The members of the first two carry a Shard that places them in `shape`.
    """

    __hash__ = None  # type: ignore[assignment]
    _names_in_file: tuple[str, ...] = ()  # If it was read from one: its own, then its members'.
    _device_id = 0

    def __init__(
        self,
        composition_rule: str,
        *,
        shape: Sequence[int | None],
        dtype: Dtype,
        members: Iterable[Tensor | Composite],
        combine_op: str | None = None,
    ) -> None:
        given = list(members)
        layout = CompositeLayout(composition_rule, len(given), combine_op)
        placed = []
        for position, member in enumerate(given):
            if not isinstance(member, Tensor | Composite):
                raise TypeError(
                    f"members[{position}] must be a hurray.Tensor or a hurray.Composite, "
                    f"not {type(member).__name__}"
                )
            role = int(position == 0) if composition_rule == "overlay" else None
            parts = _core.buffers_of(member), _core.members_of(member)
            placed.append(_core.Tensor(member._fields.with_role(role), *parts))
        fields = _core.Descriptor(as_dtype(dtype).tag, wire_shape(shape), layout._record, ())
        _core.Tensor.__init__(self, fields, (), placed)
        self._fields: _core.Descriptor = fields
        self._device_id = max((member._device_id for member in given), default=0)
        _core.check(self, PARSE, options())

    @property
    def descriptor(self) -> Descriptor:
        """The head's."""
        return descriptor_of(self._fields)

    @property
    def dtype(self) -> Dtype:
        return self.descriptor.dtype

    @property
    def shape(self) -> tuple[int | None, ...]:
        return self.descriptor.shape

    @property
    def ndim(self) -> int:
        return self.descriptor.ndim

    @property
    def layout(self) -> CompositeLayout:
        layout = layout_of_record(self._fields.layout)
        assert isinstance(layout, CompositeLayout)
        return layout

    @property
    def members(self) -> tuple[Tensor | Composite, ...]:
        return tuple(wrap(member, self._device_id) for member in _core.members_of(self))

    @property
    def member_count(self) -> int:
        return self.layout.member_count

    @property
    def member_roles(self) -> tuple[str | None, ...]:
        """For each member of an overlay, "base" or "correction"; otherwise None."""
        return tuple(member.descriptor.member_role for member in self.members)

    def _outline(self) -> tuple[object, ...]:
        below = (m._outline() if isinstance(m, Composite) else m.descriptor for m in self.members)
        return self.descriptor, *below

    def __eq__(self, other: object) -> bool:
        """Compares every descriptor, and no data."""
        if not isinstance(other, Composite):
            return NotImplemented
        return self._outline() == other._outline()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.descriptor, (), self.members)

    def __repr__(self) -> str:
        kinds = ", ".join(type(member).__name__ for member in self.members)
        return (
            f"hurray.Composite(rule={self.layout.composition_rule!r}, shape={self.shape}, "
            f"members=[{kinds}])"
        )


def wrap_tensor(native: _core.Tensor, device_id: int = 0) -> Tensor:
    """The public object for a tensor of the library that is no composite."""
    tensor = Tensor.__new__(Tensor)
    _core.Tensor.__init__(tensor, native)
    tensor._fields, tensor._device_id = _core.descriptor_of(native), device_id
    return tensor


def wrap(native: _core.Tensor, device_id: int = 0) -> Tensor | Composite:
    """The public object for any tensor of the library."""
    if _core.layout_tag_of(native) != CompositeLayout._TAG:
        return wrap_tensor(native, device_id)
    composite = Composite.__new__(Composite)
    _core.Tensor.__init__(composite, native)
    composite._fields, composite._device_id = _core.descriptor_of(native), device_id
    return composite


def _unpickle(
    descriptor: Descriptor, buffers: Sequence[object], members: Sequence[Tensor | Composite]
) -> Tensor | Composite:
    held = [aligned_buffer(buffer, None) for buffer in buffers]
    return wrap(_core.Tensor(descriptor._fields, held, members), descriptor._device_id)


def require_producer_synced(tensor: Tensor) -> None:
    """Such a tensor is ready on every stream, so an export can ignore the one that it is given."""
    if any(handle[3] != 0 for handle in tensor._fields.buffers):
        raise BufferError("only a tensor whose sync_mode is 'producer_synced' can be exported")


def from_hurray(obj: Any) -> Tensor:
    """The tensor that `obj.__hurray__()` offers, sharing its buffers."""
    if not hasattr(obj, "__hurray__"):
        raise TypeError(f"{type(obj).__name__} has no __hurray__ method")
    # The C ABI cannot say that memory may be written, so only our own tensors can vouch for it.
    ours = isinstance(obj, Tensor)
    writable = ours and all(buffer.is_writable for buffer in _core.buffers_of(obj))
    native = _core.from_capsule(obj.__hurray__(), options(permissive=ours), writable)
    # A tensor that only declares a device keeps its bytes where the host can read them.
    return wrap_tensor(obj, obj._device_id) if ours and obj.device.tag != 0 else wrap_tensor(native)
