"""NumPy arrays in and out. ml_dtypes supplies the types that NumPy lacks."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from . import _core, _dense
from . import dtype as types
from ._arguments import optional_module, refuse_copy
from ._errors import UnsupportedError
from ._tensor import Tensor
from ._types import ECOSYSTEM_NAMES, Dtype, from_ecosystem_name

if TYPE_CHECKING:
    import numpy
    from numpy.typing import DTypeLike, NDArray


def is_numpy_type(dtype: Dtype) -> bool:
    """Whether NumPy has the type without ml_dtypes."""
    return (dtype.tier == 1 and dtype is not types.bfloat16) or dtype.name.startswith("complex")


@functools.cache
def numpy_type(dtype: Dtype) -> numpy.dtype[Any]:
    if dtype.bit_width == 0 or dtype is types.float128:
        raise UnsupportedError(f"NumPy has no type for {dtype}: take the bytes from buffer(0)")
    np = optional_module("numpy")
    name = ECOSYSTEM_NAMES.get(dtype.name, dtype.name)
    scalar = name if is_numpy_type(dtype) else getattr(optional_module("ml_dtypes"), name)
    result: numpy.dtype[Any] = np.dtype(scalar)
    return result


@functools.cache
def _hurray_type(dtype: numpy.dtype[Any]) -> Dtype:
    return from_ecosystem_name(dtype.name)


class _Elements:
    """Offers a tensor's memory to NumPy as opaque elements, and keeps the tensor alive."""

    def __init__(self, tensor: Tensor, item_size: int) -> None:
        strides, buffer = _core.strides_of(tensor), _core.buffers_of(tensor)[0]
        self.tensor = tensor
        self.__array_interface__ = {
            "version": 3,
            "shape": tensor.shape,
            "typestr": f"|V{item_size}",
            "strides": tuple(stride * item_size for stride in strides),
            "data": (buffer.address + tensor._fields.byte_offset, not buffer.is_writable),
        }


def to_numpy(tensor: Tensor, dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    np = optional_module("numpy")
    if why := _dense.why_not_an_array(tensor):
        raise UnsupportedError(f"cannot make a NumPy array: {why}")
    if tensor.device.tag != 0:
        raise UnsupportedError(f"cannot make a NumPy array of a {tensor.device.kind} tensor")
    element, stored = numpy_type(tensor.dtype), tensor
    if tensor.dtype.is_sub_byte:
        refuse_copy(copy, f"NumPy gives each {tensor.dtype} element a byte, and Hurray packs them")
        stored = _dense.unpacked_copy(tensor)
    elif _core.layout_tag_of(tensor) not in _dense.STRIDED_TAGS:
        refuse_copy(copy, f"strides cannot describe the {tensor.layout.name} layout")
        stored = _dense.row_major_copy(tensor)

    array: NDArray[Any] = (
        np.asarray(_Elements(stored, element.itemsize)).view(element)
        if stored.size
        else np.empty(stored.shape, element)
    )
    if dtype is not None and np.dtype(dtype) != element:
        refuse_copy(copy, f"{tensor.dtype} has to be converted to {np.dtype(dtype)}")
        array = array.astype(dtype)
    elif copy and stored is tensor:
        array = array.copy()
    return array


def view_of_array(array: Any, copy: bool | None) -> Tensor:
    """As from_numpy, at any alignment."""
    np = optional_module("numpy")
    if not isinstance(array, np.ndarray | np.generic):
        raise TypeError(f"expected a NumPy array, not {type(array).__name__}")
    if hasattr(array, "mask") and np.ma.is_masked(array):
        raise UnsupportedError("Hurray cannot hold an array's mask: call its filled() first")
    array = np.asarray(array)
    dtype = _hurray_type(array.dtype)
    if not array.dtype.isnative:
        refuse_copy(copy, "the array is big-endian")
        array = array.astype(array.dtype.newbyteorder("="), order="C")
    strides = None
    if not array.flags.c_contiguous:
        if any(stride % array.itemsize for stride in array.strides):
            refuse_copy(copy, "the array's strides are not whole elements")
            array = array.copy(order="C")
        strides = [stride // array.itemsize for stride in array.strides]
    address, read_only = array.__array_interface__["data"]
    element = types.uint8 if dtype.is_sub_byte else dtype
    view = _dense.view_of_memory(array, address, element, array.shape, strides, not read_only)
    return _dense.packed(view, dtype, copy) if dtype.is_sub_byte else view


def from_numpy(array: NDArray[Any], *, copy: bool | None = None) -> Tensor:
    """A tensor that shares the array's memory, strides and all, if that is 64-byte aligned.

    Otherwise it is a row-major copy, as it is for bools, other sub-byte types and big-endian data.
    """
    view = view_of_array(array, copy)
    return view if view.dtype.is_sub_byte else _dense.shared_or_copied(view, copy)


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
