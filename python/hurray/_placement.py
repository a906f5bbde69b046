"""Moving tensors between the host and CUDA or OpenCL devices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from . import _core
from ._arguments import refuse_copy
from ._devices import Device, requested_device
from ._errors import UnsupportedError
from ._stored import Item, Stored

_I = TypeVar("_I", bound=Item)


def device_count(kind: Device | str) -> int:
    """How many "cuda" or "opencl" devices can be used. Asking for an absent one says why."""
    tag = requested_device(kind).tag
    try:
        return 1 if tag == 0 else _core.device_count(tag)
    except UnsupportedError:
        return 0


def upload(items: Sequence[_I], device: Device) -> list[_I]:
    """Copies of tensors in host memory, all in one overlapped transfer."""
    placed = _core.upload(list(items), device.tag, device.device_id, device.memory_class_tag)
    return [item._on(device.device_id) for item in placed]


def duplicate(tensor: _I) -> _I:
    """A copy of a device's tensor, on that device."""
    return _core.duplicate(tensor, tensor._device_id)._on(tensor._device_id)


def moved(item: _I, device: Device, copy: bool | None = None) -> _I:
    """`item` in the memory of `device`. It is not copied if it is there already."""
    is_placed = _core.is_placed(item)
    if isinstance(item, Stored) and item.device == device and (is_placed or device.tag == 0):
        return item
    if is_placed or device.tag != 0:
        refuse_copy(copy, f"the data is not in the memory of {device.kind}")
    on_host = _core.download(item, item._device_id)
    return on_host if device.tag == 0 else upload([on_host], device)[0]
