"""From an array to a tensor: in any layout, and quantized if wanted."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from . import element_types as t
from . import layouts
from .descriptor import Descriptor
from .doubts import padded_shape, row_major_strides
from .element_types import ElementType
from .layouts import BlockPaged, Layout
from .numeric import Array, codec, dense, paged, quant, sparse
from .numeric.array import Index
from .schemes import Mxfp, Nf4, PerChannel, PerTensor, Scheme
from .sections import Buffer
from .tensor import Tensor
from .validity import require_valid


def from_array(
    array: NDArray[Any] | Array,
    layout: Layout | str | None = None,
    quantization: Scheme | None = None,
    *,
    storage: ElementType | str | None = None,
) -> Tensor:
    """The tensor that holds `array`, whose dtype is one of NumPy's or ml_dtypes'.

    `layout` is an object of `layouts`, or a layout's name for parameters that fit the array. A
    sparse layout stores each element that has a bit set, and its `nnz` is counted here.
    With `quantization`, an object of `schemes`, the array's values are quantized to the element
    type `storage` (by default the scheme's first), and the parameters follow the layout's buffers.
    """
    logical = array if isinstance(array, Array) else Array.from_numpy(array)
    chosen = _named(layout, logical.shape) if isinstance(layout, str) else layout
    if quantization is None:
        if storage is not None:
            raise ValueError("storage needs a quantization")
        return _laid_out(logical, _checked(logical.element_type, logical.shape, chosen, None))
    if isinstance(storage, str) and storage not in t.BY_NAME:
        raise ValueError(f"no element type is named {storage}")
    stored = t.BY_NAME[storage] if isinstance(storage, str) else storage
    d = _checked(stored or quantization.storage_types[0], logical.shape, chosen, quantization)
    if isinstance(d.layout, BlockPaged) and isinstance(quantization, Nf4 | Mxfp):
        raise ValueError(f"{quantization.name} has no meaning for a block-paged tensor")
    codes, scales, points = _quantize(logical, d)
    whole = padded_shape(d)
    if layout is None and whole != d.shape:
        # The one form of a partial block that every reading allows (ruling partial-block).
        d = replace(d, layout=layouts.Strided(row_major_strides(whole)))
    tensor = _laid_out(codes, d, [index for index, code in logical.items() if code])
    if layout is None:
        size = d.element_type.byte_size(math.prod(whole))
        tensor = Tensor.holding(tensor.descriptor, tensor.data[0].ljust(size, b"\0"))
    return quant.attach(tensor, after_buffers(quantization, len(tensor.data)), scales, points)


def after_buffers(scheme: Scheme, count: int) -> Scheme:
    """`scheme` with its parameters in buffers of their own, which follow `count` others."""
    if not isinstance(scheme, quant.Buffered):
        return scheme
    moved: dict[str, Any] = {"scale_buffer": count}
    if quant.zero_point_buffer(scheme) is not None:
        moved["zero_point_buffer"] = count + 1
    return replace(scheme, **moved)


def _named(name: str, shape: tuple[int, ...]) -> Layout:
    rank, bits = len(shape), max([1, *((n - 1).bit_length() for n in shape)])
    known = (
        layouts.RowMajor(),
        layouts.ColumnMajor(),
        layouts.Strided(row_major_strides(shape)),
        layouts.Tiled((2,) * rank),
        layouts.Morton((bits,) * rank),
        layouts.Hilbert(bits, rank),
        layouts.Coo(0),
        layouts.Csr(0),
        layouts.Csc(0),
        layouts.Csf(0, tuple(range(rank))),
        BlockPaged(2, -(-math.prod(shape[:1]) // 2), num_seqs=1),
    )
    by_name = {layout.name: layout for layout in known}
    if name not in by_name:
        raise ValueError(f"no layout is named {name}; there are: {', '.join(by_name)}")
    return by_name[name]


def _checked(
    element_type: ElementType, shape: tuple[int, ...], layout: Layout | None, scheme: Scheme | None
) -> Descriptor:
    """A descriptor that passes every rule, with stand-ins for its buffers."""
    d = Descriptor(element_type, shape, layout or layouts.RowMajor(), (Buffer(0),) * 3)
    d = replace(d, quantization=scheme and after_buffers(scheme, 1))
    require_valid(d)
    return d


def _laid_out(array: Array, d: Descriptor, stored: Sequence[Index] | None = None) -> Tensor:
    match d.layout:
        case layouts.Coo():
            return sparse.coo(array, stored)
        case layouts.Csr():
            return sparse.csr(array, stored)
        case layouts.Csc():
            return sparse.csc(array, stored)
        case layouts.Csf(_, mode_order):
            return sparse.csf(array, stored, mode_order)
        case BlockPaged(page_size, _, 1):
            tokens = array.shape[0]
            return paged.build(array, d.layout, [tokens], [range(-(-tokens // page_size))])
        case BlockPaged():
            raise ValueError("an array is one sequence; numeric.paged.build makes a batch")
    return dense.build(array, d.layout)


def _quantize(array: Array, d: Descriptor) -> tuple[Array, list[float], list[int]]:
    """The nearest codes, under scales that each group's extreme values decide."""
    scheme = d.quantization
    if array.element_type.category == "complex":
        raise ValueError("complex values cannot be quantized")
    values = [float(codec.decode_real(array.element_type, code)) for code in array.codes]
    if not all(map(math.isfinite, values)):
        raise ValueError("values that are not finite cannot be quantized")
    if isinstance(scheme, PerTensor):
        owners, parameters = [0] * len(values), [(scheme.scale, scheme.zero_point)]
    else:
        assert isinstance(scheme, quant.Buffered)
        owners = [_owner(d, scheme, index) for index, _ in array.items()]
        groups = [[0.0] for _ in range(quant.parameter_count(d, scheme))]
        for owner, value in zip(owners, values, strict=True):
            groups[owner].append(value)
        parameters = [_fit(d.element_type, scheme, min(each), max(each)) for each in groups]
    codes = (
        _nearest(d, value / parameters[owner][0], parameters[owner][1])
        for owner, value in zip(owners, values, strict=True)
    )
    scales, points = [scale for scale, _ in parameters], [point for _, point in parameters]
    return Array(d.element_type, d.shape, tuple(codes)), scales, points


def _owner(d: Descriptor, scheme: quant.Buffered, index: Index) -> int:
    if isinstance(scheme, PerChannel):
        return index[scheme.axis]
    if isinstance(d.layout, BlockPaged):
        return index[0]
    return quant.block_index(scheme.axis, scheme.block_size, d.shape, index)


def _largest(storage: ElementType) -> float:
    form = codec.FLOAT_FORMATS.get(storage)
    # 2^24 keeps a 32-bit code exact in float32 (ruling dequant-arithmetic).
    return form.decode(form.largest) if form else min(storage.integer_range[-1], 2**24)


def _fit(
    storage: ElementType, scheme: quant.Buffered, low: float, high: float
) -> tuple[float, int]:
    reach, point = max(-low, high), 0
    if isinstance(scheme, Mxfp):
        exponent = math.frexp(reach / _largest(storage))[1]
        return 2.0 ** min(max(exponent, -126), 127), 0
    scale = reach if isinstance(scheme, Nf4) else reach / _largest(storage)
    if quant.zero_point_buffer(scheme) is not None and high > low:
        first = storage.integer_range[0] if storage.bits < 32 else 0
        scale = (high - low) / (_largest(storage) - first)
        point = first + round(-low / scale)
    scale_type = quant.scale_type(scheme)
    rounded = codec.decode_real(scale_type, codec.encode(scale_type, scale))
    if not math.isfinite(rounded):
        raise ValueError(f"the scale {scale} does not fit {scale_type.name}")
    return rounded or 1.0, point


def _nearest(d: Descriptor, level: float, zero_point: int) -> int:
    storage = d.element_type
    if isinstance(d.quantization, Nf4):
        return min(range(16), key=lambda code: abs(quant.NF4_LEVELS[code] - level))
    if storage.category == "float":
        return codec.encode(storage, min(max(level, -_largest(storage)), _largest(storage)))
    codes = storage.integer_range
    return codec.encode(storage, min(max(round(level) + zero_point, codes[0]), codes[-1]))
