"""The five dequantization formulas, and attaching their parameters to a tensor."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import prod

from .. import element_types as t
from ..descriptor import Descriptor
from ..element_types import ElementType
from ..layouts import BlockPaged, RowMajor
from ..schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ..tensor import Tensor
from . import codec, dense, paged
from .array import Index

Buffered = PerChannel | PerBlock | Nf4 | Mxfp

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


def scale_type(scheme: Buffered) -> ElementType:
    if isinstance(scheme, PerBlock):
        return scheme.scale_type
    return t.FLOAT8_E8M0 if isinstance(scheme, Mxfp) else t.FLOAT32


def zero_point_buffer(scheme: Buffered) -> int | None:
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


def block_index(axis: int, block_size: int, shape: tuple[int, ...], index: Index) -> int:
    """The block coordinate varies fastest, whatever the axis (ruling scale-order)."""
    block = (*index[:axis], *index[axis + 1 :], index[axis] // block_size)
    return dense.offset(RowMajor(), _block_grid(axis, block_size, shape), block)


def attach(
    tensor: Tensor, scheme: Scheme, scales: Iterable[float] = (), zero_points: Iterable[int] = ()
) -> Tensor:
    """`tensor` quantized by `scheme`, with the parameters in the buffers that the scheme names."""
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
            packed = codec.pack(element_type, (codec.encode(element_type, v) for v in values))
            data[index] = data.get(index, b"") + packed
    if max(data) != len(data) - 1:
        raise ValueError(f"the buffer indices {sorted(data)} leave a gap")
    descriptor = replace(tensor.descriptor, quantization=scheme)
    return Tensor.holding(descriptor, *(data[index] for index in sorted(data)))


def parameters(tensor: Tensor, scheme: Buffered) -> tuple[list[float], list[int]]:
    """The scales and the zero points."""
    count, element_type = parameter_count(tensor.descriptor, scheme), scale_type(scheme)
    codes = codec.unpack(element_type, tensor.data[scheme.scale_buffer], count)
    scales = [codec.decode_real(element_type, code) for code in codes]
    index = zero_point_buffer(scheme)
    if index is None:
        return scales, [0] * count
    # Ruling shared-parameter-buffer: the zero points follow the scales with no padding.
    start = element_type.byte_size(count) if index == scheme.scale_buffer else 0
    codes = codec.unpack(t.INT32, tensor.data[index][start:], count)
    return scales, [int(codec.decode_real(t.INT32, code)) for code in codes]


def _float32(value: float) -> float:
    return codec.decode_real(t.FLOAT32, codec.encode(t.FLOAT32, value))


def dequantize(
    tensor: Tensor, entries: Iterable[tuple[Index, int]], lengths: Sequence[int] | None = None
) -> dict[Index, float]:
    """The float32 value of each (logical index, code), by the ruling dequant-arithmetic."""
    d, scheme = tensor.descriptor, tensor.descriptor.quantization
    if isinstance(scheme, PerTensor):
        scales, zero_points = [_float32(scheme.scale)], [scheme.zero_point]
    elif isinstance(scheme, Buffered):
        scales, zero_points = parameters(tensor, scheme)
    else:
        raise ValueError("the tensor is not quantized by a known scheme")
    slots = paged.slots(tensor, lengths) if isinstance(d.layout, BlockPaged) else None
    values = {}
    for index, code in entries:
        if isinstance(scheme, PerTensor):
            which = 0
        elif isinstance(scheme, PerChannel):
            which = index[scheme.axis]
        elif slots is not None:
            which = slots[index[0]]
        else:
            which = block_index(scheme.axis, scheme.block_size, d.shape, index)
        if isinstance(scheme, Nf4):
            level = NF4_LEVELS[code]
        else:
            level = _float32(codec.decode_real(d.element_type, code) - zero_points[which])
        # The product of two float32 is exact in float64, so this rounds once.
        values[index] = _float32(scales[which] * level)
    return values
