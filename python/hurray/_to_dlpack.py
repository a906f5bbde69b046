"""Tensors out through DLPack. The library makes the capsule; this decides about devices."""

from __future__ import annotations

from typing import Any

from . import _core
from ._devices import CPU, Device
from ._placement import duplicate, moved
from ._stored import Stored

_DLPACK_CPU = (1, 0)


def dlpack_device(device: Device) -> tuple[int, int]:
    return _core.dlpack_device_type(device.tag, device.memory_class_tag), device.device_id


def to_dlpack(
    tensor: Stored,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule. The data is ready on every `stream`, so that is not used."""
    versioned = max_version is not None and max_version[0] >= 1
    if tensor._is_on_cpu and not tensor._device_id and dl_device is None:
        return _core.to_dlpack(tensor, versioned, copy, None, False)

    device = tensor.device
    own = dlpack_device(device)
    wanted = own if dl_device is None else tuple(dl_device)
    tensor._require_producer_synced()
    is_placed = _core.is_placed(tensor)
    if is_placed and wanted == _DLPACK_CPU:
        return _core.to_dlpack(moved(tensor, CPU, copy), versioned, None, None, True)
    if wanted != own:
        raise BufferError(f"the tensor is on DLPack device {own}, not {wanted}")
    # Pinned and unified memory has a DLPack device type of its own only under CUDA.
    is_host = _core.buffers_of(tensor)[0].is_host
    if device.tag != 0 and is_host and not (is_placed and device.kind == "cuda"):
        raise BufferError(f"the tensor declares {device.kind}, but is in host memory")
    if not is_placed:
        return _core.to_dlpack(tensor, versioned, copy, device, False)
    return _placed_capsule(tensor, versioned, copy, device)


def _placed_capsule(tensor: Stored, versioned: bool, copy: bool | None, device: Device) -> Any:
    # A copy that the library made would be in host memory.
    exported = duplicate(tensor) if copy else tensor
    return _core.to_dlpack(exported, versioned, False, device, bool(copy))


def to_torch_capsule(tensor: Stored, copy: bool | None) -> Any:
    """PyTorch refuses DLPack's device types for pinned and unified memory.

    So such a tensor goes as the CPU's, or as its GPU's if it is CUDA's unified memory.
    """
    device = tensor.device
    if not (_core.is_placed(tensor) and _core.buffers_of(tensor)[0].is_host):
        return to_dlpack(tensor, copy=copy)
    if (device.kind, device.memory_class) != ("cuda", "unified"):
        return _core.to_dlpack(tensor, False, copy, None, False)
    return _placed_capsule(tensor, False, copy, Device("cuda", device.device_id))
