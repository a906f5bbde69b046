"""Tensors from NumPy arrays, and arrays that are aligned for that."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from . import _core
from ._arguments import optional_module, refuse_mask
from ._tensor import Tensor

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

_STEP = 1 << 22  # Elements.


@functools.cache
def _ndarray() -> type[NDArray[Any]]:
    array_class: type[NDArray[Any]] = optional_module("numpy").ndarray
    return array_class


def _plain_array(array: Any) -> Any:
    """An ndarray of no subclass, from any NumPy array or scalar that hides nothing."""
    np = optional_module("numpy")
    if not isinstance(array, (np.ndarray, np.generic)):
        raise TypeError(f"expected a NumPy array, not {type(array).__name__}")
    refuse_mask(array)
    return np.asarray(array)


def view_of_array(array: Any, copy: bool | None) -> Tensor:
    """As from_numpy, at any alignment."""
    return _core.view_of_numpy(array if type(array) is _ndarray() else _plain_array(array), copy)


def from_numpy(array: NDArray[Any], *, copy: bool | None = None) -> Tensor:
    """A tensor that shares the array's memory, strides and all, if that is 64-byte aligned.

    Otherwise it is a row-major copy, as it is for bools, other sub-byte types and big-endian data.
    The copy of a broadcast keeps its zero strides. What is saved or sent of a shared view holds
    only the view's elements.
    """
    return _core.from_numpy(array if type(array) is _ndarray() else _plain_array(array), copy)


def cast_copy(array: NDArray[Any], dtype: numpy.dtype[Any]) -> Tensor:
    """As astype, into aligned memory and in steps between which signals are handled."""
    source = array.reshape(-1)
    data = _core.Buffer.zeros(source.size * dtype.itemsize)
    target = optional_module("numpy").frombuffer(data, dtype)
    for start in range(0, source.size, _STEP):
        target[start : start + _STEP] = source[start : start + _STEP]
    return from_numpy(target.reshape(array.shape))


class AlignedAllocatorCtx:
    """Inside its `with` block, NumPy gives new arrays 64-byte alignment, in this thread only."""

    def __init__(self) -> None:
        self._replaced: list[object] = []

    @staticmethod
    def _install(handler: object) -> object:
        np = optional_module("numpy")
        core = np._core if int(np.__version__.partition(".")[0]) >= 2 else np.core
        return _core.set_numpy_handler(core._multiarray_umath._ARRAY_API, handler)

    def __enter__(self) -> AlignedAllocatorCtx:
        self._replaced.append(self._install(_core.ALIGNED_HANDLER))
        return self

    def __exit__(self, _exc_type: object, _exc_val: object, _exc_tb: object) -> None:
        self._install(self._replaced.pop())


def aligned_allocator() -> AlignedAllocatorCtx:
    """A context in which every new NumPy array can be shared by from_numpy."""
    return AlignedAllocatorCtx()
