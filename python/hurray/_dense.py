"""What NumPy, DLPack and PyTorch have in common: strided memory, with a byte or more an element."""

from __future__ import annotations

from typing import TypeVar

from . import _core
from ._layouts import ROW_MAJOR, ColMajorLayout, RowMajorLayout, StridedLayout
from ._stored import Item, Stored

S = TypeVar("S", bound=Stored)

_STRIDED_TAGS = (RowMajorLayout._tag, ColMajorLayout._tag, StridedLayout._tag)

# Bits are copied as they are, reserved codes too.
COPY_OPTIONS = _core.ViewOptions(permissive=True, memory_limit=2**63)


def is_row_major(tensor: Stored) -> bool:
    return tensor._fields.layout_tag == RowMajorLayout._tag


def has_strides(tensor: Stored) -> bool:
    return tensor._fields.layout_tag in _STRIDED_TAGS


def is_dense(item: Item) -> bool:
    return _core.is_dense(item._fields.layout_tag)


def why_not_an_array(tensor: Stored) -> str | None:
    """What keeps a tensor from being exported as a plain array of its values, if anything."""
    if tensor._fields.is_quantized:
        return "the tensor is quantized: call hurray.dequantize, or take the codes from buffer(0)"
    if not is_dense(tensor):
        return (
            f"a {tensor.layout.name} tensor is not dense: call hurray.to_layout(t, 'row_major'), "
            "or to_scipy or to_torch_sparse"
        )
    if _core.DYNAMIC in tensor._fields.shape:
        return f"the shape {tensor.shape} is dynamic"
    return None


def row_major_copy(tensor: S) -> S:
    return tensor._of(_core.relayout(tensor, ROW_MAJOR, COPY_OPTIONS))


def unpacked_copy(tensor: S) -> S:
    """Each element of a sub-byte type in the low bits of a uint8."""
    return tensor._of(_core.unpack(tensor, COPY_OPTIONS))
