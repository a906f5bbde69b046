"""Tensors from anything array-like."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any

from . import _core, _dense
from ._arguments import is_instance, refuse_copy, unmasked_array, view_options
from ._devices import CPU, Device, declared_device, requested_device
from ._errors import UnsupportedError
from ._from_dlpack import shared_or_copied, view_of_dlpack
from ._from_numpy import cast_copy, view_of_array
from ._from_sparse import from_scipy
from ._from_torch import view_of_torch
from ._layouts import ROW_MAJOR
from ._placement import duplicate, moved
from ._tensor import Composite, Tensor, from_hurray
from ._types import Dtype, as_dtype, is_numpy_type, numpy_type

Place = Device | str | None


def _foreign_view(obj: Any, copy: bool | None) -> Tensor | None:
    """Another library's array at any alignment, or None if `obj` is not one."""
    if is_instance(obj, "numpy", "ndarray") or is_instance(obj, "numpy", "generic"):
        return view_of_array(obj, copy)
    if is_instance(obj, "torch", "Tensor"):
        return view_of_torch(obj, copy)
    if is_instance(obj, "scipy.sparse", "spmatrix") or is_instance(obj, "scipy.sparse", "sparray"):
        return from_scipy(obj, copy=copy)
    if hasattr(obj, "__dlpack__"):
        return view_of_dlpack(obj, copy)
    return None


def as_operand(obj: object, *, row_major: bool = False) -> Tensor | Composite:
    """`obj` for the library to read at once. An unaligned array is not copied."""
    if isinstance(obj, (Tensor, Composite)):
        return obj
    if hasattr(obj, "__hurray__"):
        return from_hurray(obj)
    view = _foreign_view(obj, None)
    if view is None:
        raise UnsupportedError(
            f"expected a hurray.Tensor, a hurray.Composite or an array, not {type(obj).__name__}"
        )
    if row_major and not _dense.is_row_major(view) and _dense.is_dense(view):
        return _dense.row_major_copy(view)
    return view


def _numpy_decides(source: Dtype, target: Dtype) -> bool:
    """Whether astype's result is wanted and is not the library's: it truncates, and wraps round."""
    both_round = all(each.name in ("float16", "float32", "float64") for each in (source, target))
    return is_numpy_type(source) and is_numpy_type(target) and not both_round


def _converted(tensor: Tensor, dtype: Dtype, sequence_lengths: Sequence[int] | None) -> Tensor:
    # The library's limits on memory and work apply to whatever must be expanded.
    limits = view_options(sequence_lengths)
    if _core.why_not_an_array(tensor) or not _numpy_decides(tensor.dtype, dtype):
        return _core.convert(tensor, dtype, ROW_MAJOR, limits)
    if not _dense.is_row_major(tensor):
        tensor = _core.relayout(tensor, ROW_MAJOR, limits)
    return cast_copy(tensor.to_numpy(), numpy_type(dtype))


def to_device(obj: object, device: object) -> Tensor | Composite:
    """A tensor or any library's array in the memory of "cpu", "cuda", "opencl:1" or a Device.

    It is copied unless it is there already. A Device can also choose pinned or unified memory.
    """
    return moved(as_operand(obj), requested_device(device))


def _declared_on(tensor: Tensor, device: Place, copy: bool | None) -> Tensor:
    place = declared_device(device)
    if isinstance(device, str) and (place != CPU or _core.is_placed(tensor)):
        return moved(tensor, place, copy)
    if device is None or place == tensor.device:
        return tensor
    if tensor.device != CPU:
        raise UnsupportedError(f"cannot move a tensor from {tensor.device.kind} to {place.kind}")
    return _core.declared_on(tensor, place.tag, place.memory_class_tag)._on(place.device_id)


def asarray(
    obj: object,
    *,
    dtype: Dtype | None = None,
    device: Place = None,
    copy: bool | None = None,
    sequence_lengths: Sequence[int] | None = None,
) -> Tensor:
    """A tensor from a tensor, any library's array, a buffer, nested lists or a number.

    Between types that NumPy has, `dtype` converts as NumPy's astype does. Any other conversion
    rounds to the nearest value, ties to even, and saturates in a type that has no infinity.
    Converting a paged tensor takes `sequence_lengths`, as to_layout does.
    """
    target = None if dtype is None else as_dtype(dtype)
    declared_device(device)
    native = isinstance(obj, Tensor) or hasattr(obj, "__hurray__")
    if native:
        tensor: Tensor | None = obj if isinstance(obj, Tensor) else from_hurray(obj)
    else:
        tensor = _foreign_view(obj, copy)
    if tensor is None:
        if isinstance(obj, Composite):
            raise UnsupportedError("merge a composite with hurray.to_layout(c, 'row_major')")
        if isinstance(obj, list | tuple | range | numbers.Number):
            refuse_copy(copy, f"a {type(obj).__name__} has no buffer")
        source = memoryview(obj) if isinstance(obj, bytes) else obj
        direct = numpy_type(target) if target and is_numpy_type(target) else None
        tensor = view_of_array(unmasked_array(source, direct), copy)

    if target is not None and target is not tensor.dtype:
        refuse_copy(copy, f"{tensor.dtype} has to be converted to {target}")
        tensor = _converted(tensor, target, sequence_lengths)
    elif not native and _dense.is_dense(tensor):
        tensor = shared_or_copied(tensor, copy)
    elif copy and _core.is_placed(tensor):
        tensor = duplicate(tensor)
    elif copy:
        tensor = tensor._copy()
    return _declared_on(tensor, device, copy)
