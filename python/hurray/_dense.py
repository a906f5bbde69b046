"""What NumPy, DLPack and PyTorch have in common: strided memory, with a byte or more an element."""

from __future__ import annotations

from typing import TypeVar

from . import _core
from ._arguments import view_options
from ._layouts import ROW_MAJOR, ColMajorLayout, RowMajorLayout, StridedLayout
from ._stored import Item, Stored

S = TypeVar("S", bound=Stored)

_STRIDED_TAGS = (RowMajorLayout._tag, ColMajorLayout._tag, StridedLayout._tag)


def is_row_major(tensor: Stored) -> bool:
    return tensor._layout_tag == RowMajorLayout._tag


def has_strides(tensor: Stored) -> bool:
    return tensor._layout_tag in _STRIDED_TAGS


def is_dense(item: Item) -> bool:
    return _core.is_dense(item._layout_tag)


def row_major_copy(tensor: S) -> S:
    """Bits are copied as they are, reserved codes too."""
    copy: S = _core.relayout(tensor, ROW_MAJOR, view_options(memory_limit=2**63, permissive=True))
    return copy
