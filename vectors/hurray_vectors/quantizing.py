"""Choosing scales and codes for an array's values. The specification leaves both to the writer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .descriptor import Descriptor
from .element_types import FLOAT32, ElementType
from .numeric import codec, quant
from .schemes import Mxfp, Nf4

Reals = NDArray[np.float64]


def parameter_count(d: Descriptor) -> int:
    scheme = d.quantization
    return quant.parameter_count(d, scheme) if isinstance(scheme, quant.Buffered) else 1


def as_stored(d: Descriptor, scales: Reals) -> Reals:
    """`scales` rounded to the type that holds them."""
    scheme = d.quantization
    kind = quant.scale_type(scheme) if isinstance(scheme, quant.Buffered) else FLOAT32
    stored: Reals = codec.decode_all(kind, codec.encode_all(kind, scales))
    if not np.isfinite(stored).all():
        raise ValueError(f"the scale {scales[~np.isfinite(stored)][0]} does not fit {kind.name}")
    return stored


def fit(
    d: Descriptor, values: Reals, which: NDArray[np.int64], symmetric: bool
) -> tuple[Reals, Reals]:
    """The scale and the zero point of each group `which`, from its extreme values."""
    storage, largest = d.element_type, _largest(d.element_type)
    low, high, points = np.zeros((3, parameter_count(d)))
    np.minimum.at(low, which, values)
    np.maximum.at(high, which, values)
    reach = np.maximum(-low, high)
    if isinstance(d.quantization, Mxfp):
        return 2.0 ** np.clip(np.frexp(reach / largest)[1], -126, 127), points
    scales = reach if isinstance(d.quantization, Nf4) else reach / largest
    if not symmetric:
        first = storage.integer_range[0] if storage.bits < 32 else 0
        scales, spread = (high - low) / (largest - first), high > low
        points[spread] = first + np.rint(-low[spread] / scales[spread])
    scales = as_stored(d, scales)
    return np.where(scales == 0, 1.0, scales), points


def nearest_codes(d: Descriptor, values: Reals, scale: Reals, zero_point: Reals) -> codec.Codes:
    """Each value comes with its own scale and zero point."""
    storage = d.element_type
    level = np.divide(values, scale, out=np.zeros_like(values), where=scale != 0)
    if isinstance(d.quantization, Nf4):
        table = np.array(quant.NF4_LEVELS)
        return np.asarray(np.searchsorted((table[:-1] + table[1:]) / 2, level), np.uint64)
    if storage.category == "float":
        return codec.encode_all(storage, np.clip(level, -_largest(storage), _largest(storage)))
    held = storage.integer_range
    codes: NDArray[Any] = np.clip(np.rint(level) + zero_point, held[0], held[-1]).astype(np.int64)
    return np.asarray(codes % 2**storage.bits, np.uint64)


def _largest(storage: ElementType) -> float:
    form = codec.FLOAT_FORMATS.get(storage)
    # 2^24 keeps a 32-bit code exact in float32 (ruling dequant-arithmetic).
    return form.decode(form.largest) if form else min(storage.integer_range[-1], 2**24)
