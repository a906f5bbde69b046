"""Tensors over the strided memory of another library."""

from __future__ import annotations

import math
from collections.abc import Sequence

from . import _core
from ._arguments import UNALIGNED, is_aligned, refuse_copy
from ._dense import is_row_major, row_major_copy
from ._devices import CPU, Device
from ._layouts import ROW_MAJOR, ColMajorLayout, Layout, StridedLayout
from ._placement import duplicate
from ._tensor import Tensor
from ._types import Dtype

_COL_MAJOR = ColMajorLayout()


def is_contiguous(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether the strides, in elements, are row-major wherever they matter."""
    step = 1
    for extent, stride in zip(shape[::-1], strides[::-1], strict=True):
        if extent != 1 and stride != step:
            return False
        step *= extent
    return True


def view_of_memory(
    owner: object,
    address: int,
    dtype: Dtype,
    shape: Sequence[int],
    strides: Sequence[int] | None,
    writable: bool,
    device: Device = CPU,
    cl_mem: int = 0,
) -> Tensor:
    """A tensor over someone else's memory, at any alignment. `strides` count elements.

    Under OpenCL, `address` is an offset into `cl_mem`.
    """
    layout: Layout = ROW_MAJOR
    before, count = 0, math.prod(shape)
    if strides is not None and count and not is_contiguous(shape, strides):
        if is_contiguous(shape[::-1], strides[::-1]):
            layout = _COL_MAJOR
        else:
            layout = StridedLayout(strides)
            reach = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
            before = -sum(step for step in reach if step < 0)
            count = sum(map(abs, reach)) + 1
    offset, size = before * dtype.bit_width // 8, _core.packed_size(count, dtype.bit_width)
    start = address - offset
    if device is CPU:
        buffer = _core.Buffer.at(start, size, writable, owner)
    else:
        # A device's allocations are aligned, so the buffer can start early in place of a copy.
        lead = 0 if size == 0 else start if cl_mem else start % _core.MIN_ALIGNMENT
        offset, size = offset + lead, size + lead
        buffer = _core.device_buffer(cl_mem or start - lead, size, owner)
    fields = _core.Descriptor(
        dtype, shape, layout, [buffer], device.tag, device.memory_class_tag, offset
    )
    fills_buffer = offset == 0 and not dtype.is_sub_byte and not isinstance(layout, StridedLayout)
    view = _core.Tensor(fields, [buffer], ()) if fills_buffer else _core.make_view(fields, buffer)
    number = device.device_id
    return Tensor._of(view if device is CPU else _core.adopt(view, number), number)


def is_shareable(view: Tensor) -> bool:
    buffer = _core.buffers_of(view)[0]
    return buffer.size == 0 or is_aligned(buffer.address)


def _is_broadcast(view: Tensor) -> bool:
    walk = zip(view._fields.shape, _core.strides_of(view), strict=True)
    return any(extent > 1 and stride == 0 for extent, stride in walk)


def shared_or_copied(view: Tensor, copy: bool | None) -> Tensor:
    """A view from view_of_memory() if it is aligned, else a copy (ruling python-alignment)."""
    if _core.is_placed(view):
        return duplicate(view) if copy else view
    if not copy and is_shareable(view):
        return view
    refuse_copy(copy, UNALIGNED)
    if is_row_major(view) or _is_broadcast(view):
        return view._copy()
    return row_major_copy(view)


def packed(unpacked: Tensor, dtype: Dtype, copy: bool | None) -> Tensor:
    """A tensor of a sub-byte type, from a uint8 tensor with one element in each byte."""
    refuse_copy(copy, f"Hurray packs {8 / dtype.bit_width:.3g} {dtype} elements into a byte")
    if not is_row_major(unpacked):
        unpacked = row_major_copy(unpacked)
    data = _core.buffers_of(unpacked)[0]
    return Tensor._of(_core.pack(data, dtype, unpacked._fields.shape))
