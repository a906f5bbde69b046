"""Tensors out through DLPack."""

from __future__ import annotations

from typing import Any

from . import _core, _dense, dtype as types
from ._arguments import refuse_copy
from ._devices import CPU
from ._dlpack import CODE_AND_BITS, dlpack_device
from ._placement import duplicate, moved
from ._stored import Stored


def _why_copy(tensor: Stored) -> str | None:
    if tensor.dtype is types.bool:
        return "DLPack gives each bool a byte, and Hurray packs them"
    if not _dense.has_strides(tensor):
        return f"strides cannot describe the {tensor.layout.name} layout"
    if _dense.is_row_major(tensor):
        return None
    if tensor.dtype.is_sub_byte:
        return "DLPack's packed types are row-major"
    # A capsule cannot know its consumer, and PyTorch aborts the process on these.
    return "a stride is negative" if min(_core.strides_of(tensor), default=0) < 0 else None


def to_dlpack(
    tensor: Stored,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    device = dlpack_device(tensor.device)
    tensor._require_producer_synced()
    if why := _dense.why_not_an_array(tensor):
        raise BufferError(f"cannot export by DLPack: {why}")
    if tensor.dtype not in CODE_AND_BITS:
        raise BufferError(f"DLPack has no type for {tensor.dtype}; use __hurray__")
    is_placed = _core.is_placed(tensor)
    fetched = is_placed and dl_device is not None and tuple(dl_device) == (1, 0)
    if fetched:
        tensor, device, is_placed = moved(tensor, CPU, copy), (1, 0), False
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
        return _core.to_dlpack(exported, *CODE_AND_BITS[tensor.dtype], *device, copied)
    if not copied and data.is_host and not data.is_writable:
        raise BufferError("a legacy capsule cannot say read-only: pass max_version=(1, 0)")
    return _core.to_legacy_dlpack(exported, *CODE_AND_BITS[tensor.dtype], *device, copied)
