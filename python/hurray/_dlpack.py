"""DLPack 1.1 in and out. Where python-bindings.md differs from it, DLPack wins (python-dlpack)."""

from __future__ import annotations

from typing import Any

from . import _core, _dense
from . import dtype as types
from ._arguments import refuse_copy
from ._devices import dlpack_device, require_cpu
from ._errors import UnsupportedError
from ._tensor import Tensor, require_producer_synced
from ._types import Dtype

_READ_ONLY, _PADDED = 1, 4
_HOST_DEVICES = (1, 3, 11)  # kDLCPU, and the pinned host memory of CUDA and ROCm.

# DLDataTypeCode, and the types that it stands for.
_CODES = {
    0: (types.int8, types.int16, types.int32, types.int64),
    1: (types.uint8, types.uint16, types.uint32, types.uint64),
    2: (types.float16, types.float32, types.float64),
    4: (types.bfloat16,),
    5: (types.complex64, types.complex128),
    6: (types.bool,),
    10: (types.float8_e4m3,),
    12: (types.float8_e5m2,),
    14: (types.float8_e8m0,),
    15: (types.float6_e2m3,),
    16: (types.float6_e3m2,),
    17: (types.float4_e2m1,),
}
_CODE_AND_BITS = {
    dtype: (code, 8 if dtype is types.bool else dtype.bit_width)
    for code, group in _CODES.items()
    for dtype in group
}
_TYPES = {pair: dtype for dtype, pair in _CODE_AND_BITS.items()}


def _why_copy(tensor: Tensor) -> str | None:
    tag = _core.layout_tag_of(tensor)
    if tensor.dtype is types.bool:
        return "DLPack gives each bool a byte, and Hurray packs them"
    if tag not in _dense.STRIDED_TAGS:
        return f"strides cannot describe the {tensor.layout.name} layout"
    if tag == _dense.STRIDED_TAGS[0]:
        return None
    if tensor.dtype.is_sub_byte:
        return "DLPack's packed types are row-major"
    # A capsule cannot know its consumer, and PyTorch aborts the process on these.
    return "a stride is negative" if min(_core.strides_of(tensor), default=0) < 0 else None


def to_dlpack(
    tensor: Tensor,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    device = dlpack_device(tensor.device)
    require_producer_synced(tensor)
    if why := _dense.why_not_an_array(tensor):
        raise BufferError(f"cannot export by DLPack: {why}")
    if tensor.dtype not in _CODE_AND_BITS:
        raise BufferError(f"DLPack has no type for {tensor.dtype}; use __hurray__")
    if dl_device is not None and tuple(dl_device) != device:
        raise BufferError(f"the tensor is on DLPack device {device}, not {tuple(dl_device)}")
    data = _core.buffers_of(tensor)[0]
    if tensor.device.tag != 0 and data.is_host:
        raise BufferError(f"the tensor declares {tensor.device.kind}, but is in host memory")

    exported = tensor
    if (why := _why_copy(tensor)) or copy:
        if why:
            refuse_copy(copy, why)
        copier = _dense.unpacked_copy if tensor.dtype is types.bool else _dense.row_major_copy
        exported = copier(tensor)
    copied = exported is not tensor
    if max_version is not None and max_version[0] >= 1:
        return _core.to_dlpack(exported, _CODE_AND_BITS[tensor.dtype], device, copied)
    if not copied and data.is_host and not data.is_writable:
        raise BufferError("a legacy capsule cannot say read-only: pass max_version=(1, 0)")
    return _core.to_legacy_dlpack(exported, _CODE_AND_BITS[tensor.dtype], device, copied)


def _capsule_of(source: Any, copy: bool | None) -> object:
    if type(source).__name__ == "PyCapsule":
        return source
    if not hasattr(source, "__dlpack__"):
        raise AttributeError(f"{type(source).__name__} has no __dlpack__ method")
    try:
        return source.__dlpack__(max_version=(1, 1), copy=None if copy else copy)
    except TypeError:  # A producer from before 1.0.
        return source.__dlpack__()


def _packed_shape(
    dtype: Dtype, lanes: int, shape: tuple[int, ...], strides: tuple[int, ...] | None
) -> tuple[int, ...]:
    """The shape in single elements. PyTorch's float4 comes in pairs along the last axis."""
    walk = zip(shape, strides or (), _dense.row_major_strides(shape), strict=False)
    if 0 not in shape and any(extent > 1 and given != dense for extent, given, dense in walk):
        raise BufferError(f"packed {dtype} elements must be contiguous")
    return shape if lanes == 1 else (*shape[:-1], (shape[-1] if shape else 1) * lanes)


def view_of_dlpack(source: Any, copy: bool | None) -> Tensor:
    """As from_dlpack, at any alignment."""
    taken = _core.from_dlpack(_capsule_of(source, copy))
    owner, address, (device_type, _), (code, bits, lanes), shape, strides, flags = taken
    if device_type not in _HOST_DEVICES:
        raise UnsupportedError(
            f"the data is on DLPack device type {device_type}, and this build has no device back "
            "end: move it to the CPU first"
        )
    dtype = _TYPES.get((code, bits))
    if dtype is None or lanes == 0 or (lanes != 1 and bits >= 8):
        raise BufferError(
            f"Hurray has no type for DLPack's code {code}, {bits} bits, {lanes} lanes"
        )
    if min(shape, default=0) < 0 or (address == 0 and 0 not in shape):
        raise BufferError(f"the capsule has the shape {shape} at the address {address}")

    writable = not flags & _READ_ONLY
    if dtype is types.bool or (dtype.is_sub_byte and flags & _PADDED and lanes == 1):
        unpacked = _dense.view_of_memory(owner, address, types.uint8, shape, strides, writable)
        return _dense.packed(unpacked, dtype, copy)
    if dtype.is_sub_byte:
        shape, strides = _packed_shape(dtype, lanes, shape, strides), None
    return _dense.view_of_memory(owner, address, dtype, shape, strides, writable)


def from_dlpack(x: Any, *, device: object = None, copy: bool | None = None) -> Tensor:
    """A tensor from a DLPack producer or capsule, versioned or legacy. It shares as from_numpy."""
    require_cpu(device)
    return _dense.shared_or_copied(view_of_dlpack(x, copy), copy)
