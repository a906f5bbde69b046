"""A file's tensors as the arrays of the framework that was asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import _core, _dense
from ._arguments import view_options
from ._descriptor import Descriptor
from ._devices import Device
from ._layouts import ROW_MAJOR, StridedLayout
from ._operations import dequantize, to_layout
from ._placement import upload
from ._tensor import Composite, Tensor
from ._types import Dtype, as_dtype


def float_type(dtype: object) -> Dtype | None:
    """The `dtype` argument of a call that reads."""
    if dtype is None:
        return None
    element = as_dtype(dtype)
    if not element.is_float or element.name.startswith("complex"):
        raise ValueError(f"dtype is {element}, expected a real floating-point type")
    return element


def holds_floats(descriptor: Descriptor) -> bool:
    """Whether `dtype` applies to a tensor. Integers, bools and complex numbers keep their type."""
    stored = descriptor.dtype
    is_real = stored.is_float and not stored.name.startswith("complex")
    return is_real or descriptor._fields.is_quantized


def in_type(
    item: Tensor | Composite, dtype: Dtype, lengths: Sequence[int] | None
) -> Tensor | Composite:
    """`item` with its real values in `dtype`: row-major unless it is sparse, or a group."""
    if isinstance(item, Composite) and item.layout.composition_rule == "group":
        members = [in_type(member, dtype, lengths) for member in item.members]
        return Composite("group", shape=item.shape, dtype=item.dtype, members=members)
    fields = item._fields
    if not holds_floats(item.descriptor) or (item.dtype is dtype and not fields.is_quantized):
        return item
    layout = ROW_MAJOR if fields.nnz is None else item.layout
    return _core.convert(item, dtype, layout, view_options(lengths))


def dense_values(item: Tensor | Composite, lengths: Sequence[int] | None = None) -> Tensor:
    """`item` as something that an array can hold: dequantized, merged, and with zeros filled in."""
    if isinstance(item, Tensor) and not _core.why_not_an_array(item):
        return item
    if isinstance(item, Tensor) and item._fields.is_quantized:
        return dequantize(item, sequence_lengths=lengths)
    dense = to_layout(item, "row_major", sequence_lengths=lengths)
    assert isinstance(dense, Tensor)
    return dense


def _as_is(item: Tensor | Composite) -> Any:
    return item


def as_numpy(item: Tensor | Composite) -> Any:
    return _core.to_numpy(dense_values(item), None)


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
