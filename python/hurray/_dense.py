"""What NumPy, DLPack and PyTorch have in common: strided memory, with a byte or more an element."""

from __future__ import annotations

import math
from collections.abc import Sequence

from . import _core
from ._arguments import UNALIGNED, is_aligned, refuse_copy
from ._devices import CPU, Device
from ._layouts import ROW_MAJOR, ColMajorLayout, RowMajorLayout, StridedLayout
from ._placement import duplicate
from ._tensor import Tensor, wrap_tensor
from ._types import Dtype

STRIDED_TAGS = (RowMajorLayout._TAG, ColMajorLayout._TAG, StridedLayout._TAG)

# Bits are copied as they are, reserved codes too.
COPY_OPTIONS = _core.ViewOptions(True, None, 2**63)


def why_not_an_array(tensor: Tensor) -> str | None:
    """What keeps a tensor from being exported as a plain array of its values, if anything."""
    if tensor._fields.quantization is not None:
        return "the tensor is quantized: call hurray.dequantize, or take the codes from buffer(0)"
    if _core.layout_tag_of(tensor) not in STRIDED_TAGS and not tensor.layout.is_dense:
        return (
            f"a {tensor.layout.name} tensor is not dense: call hurray.to_layout(t, 'row_major'), "
            "or to_scipy or to_torch_sparse"
        )
    if _core.DYNAMIC in tensor._fields.shape:
        return f"the shape {tensor.shape} is dynamic"
    return None


def row_major_copy(tensor: Tensor) -> Tensor:
    return wrap_tensor(_core.relayout(tensor, ROW_MAJOR._record, COPY_OPTIONS))


def unpacked_copy(tensor: Tensor) -> Tensor:
    """Each element of a sub-byte type in the low bits of a uint8."""
    return wrap_tensor(_core.unpack(tensor, COPY_OPTIONS))


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[k + 1 :]) for k in range(len(shape)))


def _same_walk(shape: Sequence[int], strides: Sequence[int], other: Sequence[int]) -> bool:
    return all(n == 1 or a == b for n, a, b in zip(shape, strides, other, strict=True))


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
    layout, before, count = ROW_MAJOR._record, 0, math.prod(shape)
    if strides is not None and count and not _same_walk(shape, strides, row_major_strides(shape)):
        if _same_walk(shape, strides, row_major_strides(shape[::-1])[::-1]):
            layout = (ColMajorLayout._TAG, ())
        else:
            layout = (StridedLayout._TAG, (strides,))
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
    handle = (size, _core.MIN_ALIGNMENT, device.tag, 0, device.memory_class_tag)
    view = _core.Tensor(_core.Descriptor(dtype.tag, shape, layout, [handle], offset), [buffer], ())
    number = device.device_id
    return wrap_tensor(view if device is CPU else _core.adopt(view, number), number)


def is_shareable(view: Tensor) -> bool:
    buffer = _core.buffers_of(view)[0]
    return buffer.size == 0 or is_aligned(buffer.address)


def shared_or_copied(view: Tensor, copy: bool | None) -> Tensor:
    """A view from view_of_memory() if it is aligned, else a copy (ruling python-alignment)."""
    if _core.is_placed(view):
        return duplicate(view) if copy else view
    if not copy and is_shareable(view):
        return view
    refuse_copy(copy, UNALIGNED)
    if _core.layout_tag_of(view) != RowMajorLayout._TAG:
        return row_major_copy(view)
    return wrap_tensor(_core.Tensor(view._fields, [_core.buffers_of(view)[0].copy()], ()))


def packed(unpacked: Tensor, dtype: Dtype, copy: bool | None) -> Tensor:
    """A tensor of a sub-byte type, from a uint8 tensor with one element in each byte."""
    refuse_copy(copy, f"Hurray packs {8 / dtype.bit_width:.3g} {dtype} elements into a byte")
    if _core.layout_tag_of(unpacked) != RowMajorLayout._TAG:
        unpacked = row_major_copy(unpacked)
    data = _core.buffers_of(unpacked)[0]
    return wrap_tensor(_core.pack(data, dtype.tag, unpacked._fields.shape))
