"""Tensors in through DLPack."""

from __future__ import annotations

from typing import Any

from . import _core
from ._arguments import is_instance, refuse_copy, refuse_mask
from ._devices import requested_device
from ._errors import UnsupportedError
from ._placement import duplicate, moved
from ._tensor import Tensor
from ._to_dlpack import dlpack_device

_CUDA_DEVICE_TYPES = (2, 13)  # kDLCUDA and kDLCUDAManaged.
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
    on = {"stream": _core.device_stream(_CUDA_TAG, number)} if kind in _CUDA_DEVICE_TYPES else {}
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


def view_of_dlpack(source: Any, copy: bool | None) -> Tensor:
    """As from_dlpack, at any alignment."""
    capsule, stream = _capsule_of(source, copy)
    view = _core.view_of_dlpack(capsule, copy, _vouches_for_writing(source))
    if view._is_on_cpu:
        return view
    device = view.device
    if device.kind not in ("cuda", "opencl"):
        raise UnsupportedError(
            f"the data is on DLPack device type {dlpack_device(device)[0]}, for which there is no "
            "device back end: move it to the CPU first"
        )
    if device.tag == _CUDA_TAG:
        _core.wait_for_stream(_CUDA_TAG, device.device_id, stream)
    return _core.adopt(view, device.device_id)._on(device.device_id)


def shared_or_copied(view: Tensor, copy: bool | None) -> Tensor:
    """A view of another library's array if it is aligned, else a copy (ruling python-alignment)."""
    if _core.is_placed(view):
        return duplicate(view) if copy else view
    return _core.shared_or_copied(view, copy)


def from_dlpack(x: Any, *, device: object = None, copy: bool | None = None) -> Tensor:
    """A tensor from a DLPack producer or capsule. It shares as from_numpy.

    A legacy capsule cannot say whether its memory may be written, so what it shares is read-only.
    """
    place = requested_device(device)
    view = view_of_dlpack(x, copy)
    if device is not None and (placed := moved(view, place, copy)) is not view:
        return placed
    return shared_or_copied(view, copy)
