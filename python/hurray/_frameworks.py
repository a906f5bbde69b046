"""A file's tensors as the arrays of the framework that was asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import _dense
from ._devices import Device
from ._layouts import StridedLayout
from ._operations import dequantize, to_layout
from ._placement import upload
from ._tensor import Composite, Tensor


def dense_values(item: Tensor | Composite, lengths: Sequence[int] | None = None) -> Tensor:
    """`item` as something that an array can hold: dequantized, merged, and with zeros filled in."""
    if isinstance(item, Tensor) and item._fields.is_quantized:
        return dequantize(item, sequence_lengths=lengths)
    dense = (
        item if _dense.is_dense(item) else to_layout(item, "row_major", sequence_lengths=lengths)
    )
    assert isinstance(dense, Tensor)
    return dense


def _as_is(item: Tensor | Composite) -> Any:
    return item


def as_numpy(item: Tensor | Composite) -> Any:
    return dense_values(item).to_numpy()


def as_torch(item: Tensor | Composite) -> Any:
    sparse = item.layout.name in ("coo", "csr", "csc")
    if sparse and isinstance(item, Tensor) and not item._fields.is_quantized:
        return item.to_torch_sparse()
    return dense_values(item).to_torch()


FRAMEWORKS: dict[str | None, Callable[[Tensor | Composite], Any]] = {
    None: _as_is,
    **dict.fromkeys(("np", "numpy"), as_numpy),
    **dict.fromkeys(("pt", "torch", "pytorch"), as_torch),
}


def _torch_needs_the_host(item: Tensor | Composite) -> bool:
    """Whether it must be rearranged or unpacked, which only the host does."""
    if not isinstance(item, Tensor) or not _dense.has_strides(item):
        return True
    if item._fields.is_quantized:
        return False
    strides = item.layout.strides if isinstance(item.layout, StridedLayout) else ()
    return item.dtype.is_sub_byte or min(strides, default=0) < 0


def delivered(
    items: Sequence[Tensor | Composite],
    convert: Callable[[Tensor | Composite], Any],
    device: Device,
) -> list[Any]:
    """What `convert` makes of each of a file's items, on `device`."""
    if device.tag == 0:
        return [convert(item) for item in items]
    by_host = [convert is as_torch and _torch_needs_the_host(item) for item in items]
    direct = [item for item, detour in zip(items, by_host, strict=True) if not detour]
    placed = iter(upload(direct, device))
    return [
        convert(item).to(f"cuda:{device.device_id}") if detour else convert(next(placed))
        for item, detour in zip(items, by_host, strict=True)
    ]
