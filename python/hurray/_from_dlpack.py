"""Tensors in through DLPack."""

from __future__ import annotations

from typing import Any

from . import _core, _from_memory, dtype as types
from ._arguments import is_instance, refuse_copy, refuse_mask
from ._devices import CPU, Device, requested_device
from ._dlpack import TYPES
from ._errors import UnsupportedError
from ._placement import moved
from ._tensor import Tensor
from ._types import Dtype

_HOST_DEVICES = (1, 3, 11)  # kDLCPU, and the pinned host memory of CUDA and ROCm.
_CUDA_CLASSES = {2: "standard", 13: "unified"}  # kDLCUDA and kDLCUDAManaged.
_OPENCL = 4  # kDLOpenCL.
_CUDA_TAG = _core.DEVICES["cuda"]
_LEGACY_DEFAULT_STREAM = 1


def _capsule_of(source: Any, copy: bool | None) -> tuple[object, int]:
    """The capsule, and the stream on which it is ready if it is CUDA's."""
    if type(source).__name__ == "PyCapsule":
        return source, _LEGACY_DEFAULT_STREAM
    if not hasattr(source, "__dlpack__"):
        raise AttributeError(f"{type(source).__name__} has no __dlpack__ method")
    refuse_mask(source)
    # PyTorch's capsule of a lazy negation would have the values before it.
    if is_instance(source, "torch", "Tensor") and (source.is_conj() or source.is_neg()):
        refuse_copy(copy, "the tensor is a lazy conjugate or negation")
        source = source.resolve_conj().resolve_neg()
    kind, number = source.__dlpack_device__() if hasattr(source, "__dlpack_device__") else (1, 0)
    on = {"stream": _core.device_stream(_CUDA_TAG, number)} if kind in _CUDA_CLASSES else {}
    try:
        capsule = source.__dlpack__(max_version=(1, 1), copy=None if copy else copy, **on)
    except TypeError:  # A producer from before 1.0.
        capsule = source.__dlpack__(**on)
    return capsule, on.get("stream", _LEGACY_DEFAULT_STREAM)


def _vouches_for_writing(source: Any) -> bool:
    """Older releases of these give legacy capsules, which cannot say so."""
    if is_instance(source, "numpy", "ndarray"):
        return bool(source.flags.writeable)
    return is_instance(source, "torch", "Tensor")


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
    if strides and 0 not in shape and not _from_memory.is_contiguous(shape, strides):
        raise BufferError(f"packed {dtype} elements must be contiguous")
    return shape if lanes == 1 else (*shape[:-1], (shape[-1] if shape else 1) * lanes)


def view_of_dlpack(source: Any, copy: bool | None) -> Tensor:
    """As from_dlpack, at any alignment."""
    capsule, stream = _capsule_of(source, copy)
    offer = _core.from_dlpack(capsule)
    data, offset, shape, strides = offer.data, offer.byte_offset, offer.shape, offer.strides
    code, bits, lanes = offer.type_code, offer.type_bits, offer.type_lanes
    device = _device_of(offer.device_type, offer.device_id)
    if device.tag == _CUDA_TAG:
        _core.wait_for_stream(_CUDA_TAG, device.device_id, stream)
    cl_mem, address = (data, offset) if device.kind == "opencl" else (0, data + offset)
    dtype = TYPES.get((code, bits))
    if dtype is None or lanes == 0 or (lanes != 1 and bits >= 8):
        raise BufferError(
            f"Hurray has no type for DLPack's code {code}, {bits} bits, {lanes} lanes"
        )
    if min(shape, default=0) < 0 or (data == 0 and 0 not in shape):
        raise BufferError(f"the capsule has the shape {shape} at the address {data}")

    writable = offer.is_writable or _vouches_for_writing(source)
    if dtype is types.bool or (dtype.is_sub_byte and offer.is_padded and lanes == 1):
        if device is not CPU:
            raise UnsupportedError(
                f"Hurray packs {dtype}, and only on the CPU: move it there first"
            )
        unpacked = _from_memory.view_of_memory(
            offer.owner, address, types.uint8, shape, strides, writable
        )
        return _from_memory.packed(unpacked, dtype, copy)
    if dtype.is_sub_byte:
        shape, strides = _packed_shape(dtype, lanes, shape, strides), None
    return _from_memory.view_of_memory(
        offer.owner, address, dtype, shape, strides, writable, device, cl_mem
    )


def from_dlpack(x: Any, *, device: object = None, copy: bool | None = None) -> Tensor:
    """A tensor from a DLPack producer or capsule. It shares as from_numpy.

    A legacy capsule cannot say whether its memory may be written, so what it shares is read-only.
    """
    place = requested_device(device)
    view = view_of_dlpack(x, copy)
    if device is not None and (placed := moved(view, place, copy)) is not view:
        return placed
    return _from_memory.shared_or_copied(view, copy)
