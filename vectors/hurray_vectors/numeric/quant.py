"""The five dequantization formulas, and attaching their parameters to a tensor."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import prod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import element_types as t
from ..descriptor import Descriptor
from ..element_types import ElementType
from ..layouts import BlockPaged
from ..schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ..tensor import Tensor
from . import codec, dense, paged
from .array import Indices
from .sparse import Entries

Buffered = PerChannel | PerBlock | Nf4 | Mxfp
"""The schemes that keep their parameters in buffers."""

NF4_LEVELS = (
    -1.0,
    -0.6961928009986877,
    -0.5250730514526367,
    -0.39491748809814453,
    -0.28444138169288635,
    -0.18477343022823334,
    -0.09105003625154495,
    0.0,
    0.07958029955625534,
    0.16093020141124725,
    0.24611230194568634,
    0.33791524171829224,
    0.44070982933044434,
    0.5626170039176941,
    0.7229568362236023,
    1.0,
)
"""The number that each NF4 code stands for, before it is scaled."""


def scale_type(scheme: Buffered) -> ElementType:
    """The element type of the scale buffer. Only per-block leaves it to the writer."""
    if isinstance(scheme, PerBlock):
        return scheme.scale_type
    return t.FLOAT8_E8M0 if isinstance(scheme, Mxfp) else t.FLOAT32


def zero_point_buffer(scheme: Buffered) -> int | None:
    """Its index in the buffer table, or None if the scheme has no zero points."""
    return scheme.zero_point_buffer if isinstance(scheme, PerChannel | PerBlock) else None


def parameter_count(descriptor: Descriptor, scheme: Buffered) -> int:
    """How many scales there are."""
    layout, shape = descriptor.layout, descriptor.shape
    if isinstance(scheme, PerChannel):
        return shape[scheme.axis]
    if isinstance(layout, BlockPaged):
        return layout.num_pages * layout.page_size
    return prod(_block_grid(scheme.axis, scheme.block_size, shape))


def _block_grid(axis: int, block_size: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    return (*shape[:axis], *shape[axis + 1 :], -(-shape[axis] // block_size))


def parameter_index(
    d: Descriptor, index: Indices, slots: Sequence[int] | None = None
) -> NDArray[np.int64]:
    """Which scale and zero point each index has. `slots` are those of a paged tensor's tokens."""
    scheme = d.quantization
    if not isinstance(scheme, Buffered):
        return np.zeros(index.shape[1], np.int64)
    if isinstance(scheme, PerChannel):
        return np.asarray(index[scheme.axis])
    if slots is not None:
        return np.asarray(np.array(slots, np.int64)[index[0]])
    # The block coordinate varies fastest, whatever the axis (ruling scale-order).
    axis, size = scheme.axis, scheme.block_size
    block = np.vstack([index[:axis], index[axis + 1 :], index[axis] // size])
    return dense.positions(_block_grid(axis, size, d.shape), block)


def attach(
    tensor: Tensor, scheme: Scheme, scales: Iterable[float] = (), zero_points: Iterable[int] = ()
) -> Tensor:
    """`tensor` quantized by `scheme`, with the parameters in the buffers that the scheme names."""
    if not isinstance(tensor, Tensor) or not isinstance(scheme, Scheme):
        raise ValueError("attach takes a Tensor and a scheme object; from_array takes scales too")
    data = dict(enumerate(tensor.data))
    if isinstance(scheme, Buffered):
        count = parameter_count(tensor.descriptor, scheme)
        arrays: list[tuple[int, ElementType, list[float]]]
        arrays = [(scheme.scale_buffer, scale_type(scheme), list(scales))]
        if (index := zero_point_buffer(scheme)) is not None:
            arrays.append((index, t.INT32, list(zero_points)))
        for index, element_type, values in arrays:
            if index < len(tensor.data) or len(values) != count:
                raise ValueError(f"buffer {index} must follow the layout's and hold {count} values")
            packed = codec.pack(element_type, codec.encode_all(element_type, values))
            data[index] = data.get(index, b"") + packed
    if max(data) != len(data) - 1:
        raise ValueError(f"the buffer indices {sorted(data)} leave a gap")
    descriptor = replace(tensor.descriptor, quantization=scheme)
    return Tensor.holding(descriptor, *(data[index] for index in sorted(data)))


def parameters(tensor: Tensor, scheme: Buffered) -> tuple[list[float], list[int]]:
    """The scales and the zero points."""
    count, element_type = parameter_count(tensor.descriptor, scheme), scale_type(scheme)
    codes = codec.unpack_all(element_type, tensor.data[scheme.scale_buffer], count)
    scales = codec.decode_all(element_type, codes).tolist()
    index = zero_point_buffer(scheme)
    if index is None:
        return scales, [0] * count
    # Ruling shared-parameter-buffer: the zero points follow the scales with no padding.
    start = element_type.byte_size(count) if index == scheme.scale_buffer else 0
    codes = codec.unpack_all(t.INT32, tensor.data[index][start:], count)
    return scales, codec.decode_all(t.INT32, codes).tolist()


def _float32(values: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(values).astype(np.float32).astype(np.float64)


@np.errstate(over="ignore", invalid="ignore")
def dequantize(
    tensor: Tensor, stored: Entries, lengths: Sequence[int] | None = None
) -> NDArray[np.float64]:
    """The float32 value of each stored code, by the ruling dequant-arithmetic."""
    d, scheme = tensor.descriptor, tensor.descriptor.quantization
    if isinstance(scheme, PerTensor):
        scales, zero_points = [scheme.scale], [scheme.zero_point]
    elif isinstance(scheme, Buffered):
        scales, zero_points = parameters(tensor, scheme)
    else:
        raise ValueError("the tensor is not quantized by a known scheme")
    slots = paged.slots(tensor, lengths) if isinstance(d.layout, BlockPaged) else None
    which = parameter_index(d, stored.index, slots)
    scale, zero_point = _float32(scales)[which], np.array(zero_points, np.int64)[which]
    q = codec.decode_all(d.element_type, stored.codes)
    level = np.array(NF4_LEVELS)[q] if isinstance(scheme, Nf4) else _float32(q - zero_point)
    # The product of two float32 is exact in float64, so this rounds once.
    return _float32(scale * level)
