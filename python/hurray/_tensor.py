"""Tensor and Composite. The conversions that their methods offer lie in the modules below."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

from . import _core, _printing, _to_arrays
from ._arguments import (
    aligned_buffer,
    as_stored,
    options,
    refuse_copy,
    unmasked_array,
    view_options,
    wire_shape,
)
from ._descriptor import Descriptor
from ._devices import CPU, Device, declared_device
from ._errors import UnsupportedError
from ._layouts import ROW_MAJOR, CompositeLayout, Layout, UnknownLayout
from ._placement import moved
from ._schemes import Scheme
from ._sections import ExtensionType, Shard, Statistics
from ._stored import Item, Stored
from ._to_dlpack import dlpack_device, to_dlpack
from ._types import Dtype, as_dtype

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


def _expect(value: object, expected: type, name: str) -> None:
    if value is not None and not isinstance(value, expected):
        raise TypeError(f"{name} must be a hurray {expected.__name__}, not {type(value).__name__}")


class Tensor(Stored):
    """A descriptor with its buffers, in any layout. It is handed over, and does no arithmetic.

    `buffer` and each of `aux_buffers` (index arrays, then scales and zero points) is anything with
    the buffer protocol. It is shared if it is 64-byte aligned, and otherwise copied; `bytes` and
    `bytearray` are always copied. So are NumPy's big-endian arrays, to be swapped, and its bools,
    to be packed. `copy=True` and `copy=False` insist. A Device as `device` is what the descriptor
    declares, and the data stays where it is; "cuda" copies the data there.
    """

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
        _expect(layout, Layout, "layout")
        _expect(quantization, Scheme, "quantization")
        _expect(statistics, Statistics, "statistics")
        _expect(shard, Shard, "shard")
        _expect(extension_type, ExtensionType, "extension_type")
        if isinstance(layout, CompositeLayout):
            raise UnsupportedError("a composite head has no buffers: make a hurray.Composite")
        place = declared_device(device)
        element = as_dtype(dtype)
        if element.name == "bool" and getattr(getattr(buffer, "dtype", None), "kind", "") == "b":
            packed = _core.view_of_numpy(unmasked_array(buffer), copy)
            buffer = _core.buffers_of(packed)[0]
        sources = [as_stored(buffer, copy)]
        if aux_buffers is not None:
            sources += [as_stored(source, copy) for source in aux_buffers]
        buffers = [aligned_buffer(source, copy) for source in sources]
        fields = _core.Descriptor(
            element,
            wire_shape(shape),
            layout or ROW_MAJOR,
            buffers,
            place.tag,
            place.memory_class_tag,
            byte_offset,
            quantization,
            shard,
            statistics,
            extension_type,
        )
        made = _core.make_tensor(fields, buffers, ())
        if isinstance(device, str) and place.tag != 0:
            refuse_copy(copy, f"the data is not in the memory of {place.kind}")
            (made,) = _core.upload([made], place.tag, place.device_id, 0)
        _core.Tensor.__init__(self, made)
        self._device_id = place.device_id
        _core.check(self, "view", options(permissive=isinstance(layout, UnknownLayout)))

    def to_numpy(self, *, copy: bool | None = None) -> NDArray[Any]:
        """The array, sharing memory unless elements must be unpacked or reordered."""
        return _core.to_numpy(self, copy)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return _to_arrays.to_numpy(self, dtype, copy)

    def to_torch(self, *, copy: bool | None = None) -> Any:
        """The dense torch.Tensor, sharing memory unless it is read-only or must be rearranged."""
        return _to_arrays.to_torch(self, copy)

    def to_torch_sparse(self) -> Any:
        """The sparse torch.Tensor of a COO, CSR or CSC tensor."""
        return _to_arrays.to_torch_sparse(self)

    def to_scipy(self) -> Any:
        """The SciPy matrix of a COO, CSR or CSC tensor, sharing what SciPy lets it."""
        return _to_arrays.to_scipy(self)

    __dlpack__ = _core.dlpack_method  # It leaves all but the usual request to _to_dlpack.
    _to_dlpack = to_dlpack

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack_device(self.device)

    def __hurray__(self, stream: int | None = None) -> Any:
        """A capsule of the whole tensor, whatever its type, layout and device."""
        self._require_producer_synced()
        return _core.to_capsule(self)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        share = pickle.PickleBuffer if int(protocol) >= 5 else bytes
        compact = self._compacted()
        buffers = [share(buffer) for buffer in _core.buffers_of(compact)]
        return _unpickle, (compact.descriptor, buffers, ())

    def __str__(self) -> str:
        return _printing.tensor_str(self)

    def __repr__(self) -> str:
        return _printing.tensor_repr(self)


class Composite(Item):
    """A head over ordered members: a "partition", an "overlay" on its first member, or a "group".

    The members of the first two carry a Shard that places them in `shape`.
    """

    _names_in_file: tuple[str, ...] = ()  # If it was read from one: its own, then its members'.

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
            role = None
            if composition_rule == "overlay":
                role = "base" if position == 0 else "correction"
            placed.append(_core.with_role(member, role))
        fields = _core.Descriptor(as_dtype(dtype), wire_shape(shape), layout, ())
        _core.Tensor.__init__(self, _core.make_tensor(fields, (), placed))
        self._device_id = max((member._device_id for member in given), default=0)
        _core.check(self, "parse", options())

    @property
    def dtype(self) -> Dtype:
        """The head's type, which the merged elements have. A group's means nothing."""
        return self.descriptor.dtype

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The head's extents, with None for one that is dynamic. A group's mean nothing."""
        return self.descriptor.shape

    @property
    def ndim(self) -> int:
        """The head's rank."""
        return self.descriptor.ndim

    @property
    def layout(self) -> CompositeLayout:
        """The head's own layout. Each member has another."""
        layout = self._fields.layout
        assert isinstance(layout, CompositeLayout)
        return layout

    @property
    def members(self) -> tuple[Tensor | Composite, ...]:
        """In write order, so an overlay's base comes first. They share their buffers with it."""
        return tuple(member._on(self._device_id) for member in _core.members_of(self))

    @property
    def member_count(self) -> int:
        """The direct members: one that is a composite counts once."""
        return self.layout.member_count

    @property
    def member_roles(self) -> tuple[str | None, ...]:
        """For each member of an overlay, "base" or "correction"; otherwise None."""
        return tuple(member.descriptor.member_role for member in self.members)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """The merged values of a partition or an overlay."""
        refuse_copy(copy, "a composite's members have to be merged")
        merged: Tensor = _core.relayout(self, ROW_MAJOR, view_options())
        return merged.__array__(dtype)

    def __eq__(self, other: object) -> bool:
        """Compares every descriptor and every stored byte, member for member."""
        if not isinstance(other, Composite):
            return NotImplemented
        ours, theirs = (moved(c, CPU) if _core.is_placed(c) else c for c in (self, other))
        return _core.same_contents(ours._compacted(), theirs._compacted())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.descriptor, (), self.members)

    def __repr__(self) -> str:
        kinds = ", ".join(type(member).__name__ for member in self.members)
        return (
            f"hurray.Composite(rule={self.layout.composition_rule!r}, shape={self.shape}, "
            f"members=[{kinds}])"
        )


_core.RECORDS.update(Tensor=Tensor, Composite=Composite)


def _unpickle(
    descriptor: Descriptor, buffers: Sequence[object], members: Sequence[Tensor | Composite]
) -> Tensor | Composite:
    held = [aligned_buffer(buffer, None) for buffer in buffers]
    item: Tensor | Composite = _core.make_tensor(descriptor._fields, held, members)
    return item._on(descriptor._device_id)


def from_hurray(obj: Any) -> Tensor:
    """The tensor that `obj.__hurray__()` offers, sharing its buffers."""
    if not hasattr(obj, "__hurray__"):
        raise TypeError(f"{type(obj).__name__} has no __hurray__ method")
    if isinstance(obj, Tensor):
        # A capsule could not say that it is writable, or a view, or only declares its device.
        obj._require_producer_synced()
        return _core.alias(obj)._on(obj._device_id)
    return _core.from_capsule(obj.__hurray__(), options())
