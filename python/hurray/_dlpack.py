"""DLPack 1.1 in and out. Where python-bindings.md differs from it, DLPack wins (python-dlpack)."""

from __future__ import annotations

from typing import Any

from . import _core, _dense
from . import dtype as types
from ._arguments import refuse_copy
from ._devices import CPU, Device, dlpack_device, requested_device
from ._errors import UnsupportedError
from ._placement import duplicate, moved_tensor
from ._tensor import Tensor, require_producer_synced
from ._types import Dtype

_READ_ONLY, _PADDED = 1, 4
_HOST_DEVICES = (1, 3, 11)  # kDLCPU, and the pinned host memory of CUDA and ROCm.
_CUDA_CLASSES = {2: "standard", 13: "unified"}  # kDLCUDA and kDLCUDAManaged.
_OPENCL, _CUDA_TAG = 4, 1
_LEGACY_DEFAULT_STREAM = 1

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
    is_placed = _core.is_placed(tensor)
    fetched = is_placed and dl_device is not None and tuple(dl_device) == (1, 0)
    if fetched:
        tensor, device, is_placed = moved_tensor(tensor, CPU, copy), (1, 0), False
    if dl_device is not None and tuple(dl_device) != device:
        raise BufferError(f"the tensor is on DLPack device {device}, not {tuple(dl_device)}")
    data = _core.buffers_of(tensor)[0]
    # Pinned and unified memory has a DLPack device type of its own only under CUDA.
    if tensor.device.tag != 0 and data.is_host and not (is_placed and tensor.device.kind == "cuda"):
        raise BufferError(f"the tensor declares {tensor.device.kind}, but is in host memory")

    exported = tensor
    why = _why_copy(tensor)
    if is_placed:
        if why:
            raise BufferError(f"cannot export from {tensor.device.kind} by DLPack: {why}")
        exported = duplicate(tensor) if copy else tensor
    elif why or (copy and not fetched):
        if why:
            refuse_copy(copy, why)
        copier = _dense.unpacked_copy if tensor.dtype is types.bool else _dense.row_major_copy
        exported = copier(tensor)
    copied = fetched or exported is not tensor
    if max_version is not None and max_version[0] >= 1:
        return _core.to_dlpack(exported, _CODE_AND_BITS[tensor.dtype], device, copied)
    if not copied and data.is_host and not data.is_writable:
        raise BufferError("a legacy capsule cannot say read-only: pass max_version=(1, 0)")
    return _core.to_legacy_dlpack(exported, _CODE_AND_BITS[tensor.dtype], device, copied)


def _capsule_of(source: Any, copy: bool | None) -> tuple[object, int]:
    """The capsule, and the stream on which it is ready if it is CUDA's."""
    if type(source).__name__ == "PyCapsule":
        return source, _LEGACY_DEFAULT_STREAM
    if not hasattr(source, "__dlpack__"):
        raise AttributeError(f"{type(source).__name__} has no __dlpack__ method")
    kind, number = source.__dlpack_device__() if hasattr(source, "__dlpack_device__") else (1, 0)
    on = {"stream": _core.device_stream(_CUDA_TAG, number)} if kind in _CUDA_CLASSES else {}
    try:
        capsule = source.__dlpack__(max_version=(1, 1), copy=None if copy else copy, **on)
    except TypeError:  # A producer from before 1.0.
        capsule = source.__dlpack__(**on)
    return capsule, on.get("stream", _LEGACY_DEFAULT_STREAM)


def _device_of(device_type: int, number: int) -> Device:
    if device_type in _HOST_DEVICES:
        return CPU
    if device_type in _CUDA_CLASSES:
        return Device("cuda", number, _CUDA_CLASSES[device_type])
    if device_type == _OPENCL:
        return Device("opencl", number)
    raise UnsupportedError(
        f"the data is on DLPack device type {device_type}, for which there is no device back end: "
        "move it to the CPU first"
    )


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
    capsule, stream = _capsule_of(source, copy)
    owner, data, offset, place, (code, bits, lanes), shape, strides, flags = _core.from_dlpack(
        capsule
    )
    device = _device_of(*place)
    if device.tag == _CUDA_TAG:
        _core.wait_for_stream(_CUDA_TAG, device.device_id, stream)
    cl_mem, address = (data, offset) if device.kind == "opencl" else (0, data + offset)
    dtype = _TYPES.get((code, bits))
    if dtype is None or lanes == 0 or (lanes != 1 and bits >= 8):
        raise BufferError(
            f"Hurray has no type for DLPack's code {code}, {bits} bits, {lanes} lanes"
        )
    if min(shape, default=0) < 0 or (data == 0 and 0 not in shape):
        raise BufferError(f"the capsule has the shape {shape} at the address {data}")

    writable = not flags & _READ_ONLY
    if dtype is types.bool or (dtype.is_sub_byte and flags & _PADDED and lanes == 1):
        if device is not CPU:
            raise UnsupportedError(
                f"Hurray packs {dtype}, and only on the CPU: move it there first"
            )
        unpacked = _dense.view_of_memory(owner, address, types.uint8, shape, strides, writable)
        return _dense.packed(unpacked, dtype, copy)
    if dtype.is_sub_byte:
        shape, strides = _packed_shape(dtype, lanes, shape, strides), None
    return _dense.view_of_memory(owner, address, dtype, shape, strides, writable, device, cl_mem)


def from_dlpack(x: Any, *, device: object = None, copy: bool | None = None) -> Tensor:
    """A tensor from a DLPack producer or capsule, versioned or legacy. It shares as from_numpy."""
    place = requested_device(device)
    view = view_of_dlpack(x, copy)
    if device is not None and (moved := moved_tensor(view, place, copy)) is not view:
        return moved
    return _dense.shared_or_copied(view, copy)
