"""zeros, ones, arange and their kin. NumPy works out the values."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any

from . import _core, dtype as types
from ._arguments import optional_module, wire_shape
from ._errors import InvalidDescriptorError, UnsupportedError
from ._from_numpy import cast_copy
from ._operands import Place, asarray
from ._tensor import Tensor
from ._types import Dtype, as_dtype, buffer_size_bytes

Shape = Sequence[int] | int


def _static(shape: Sequence[int | None] | int) -> list[int]:
    extents = wire_shape([shape] if isinstance(shape, (int, numbers.Integral)) else shape)
    if _core.DYNAMIC in extents:
        raise InvalidDescriptorError("a new tensor cannot have a dynamic extent")
    return extents


def zeros(shape: Shape, *, dtype: Dtype | None = None, device: Place = None) -> Tensor:
    """A tensor of zeros; float64 unless `dtype` is given."""
    element, extents = as_dtype(dtype or types.float64), _static(shape)
    if element is types.float8_e8m0:
        raise UnsupportedError("float8_e8m0 has no zero")
    data = _core.Buffer.zeros(buffer_size_bytes(element, math.prod(extents)))
    return Tensor(data, element, extents, device)


def empty(shape: Shape, *, dtype: Dtype | None = None, device: Place = None) -> Tensor:
    """A tensor whose values are not specified; float64 unless `dtype` is given."""
    return zeros(shape, dtype=dtype, device=device)


def full(
    shape: Shape, fill_value: complex, *, dtype: Dtype | None = None, device: Place = None
) -> Tensor:
    """A tensor of one value, in that value's own type unless `dtype` is given."""
    if dtype is not None and as_dtype(dtype).is_integer and isinstance(fill_value, float):
        raise TypeError(f"the float {fill_value} cannot fill a tensor of {dtype}")
    np, extents = optional_module("numpy"), _static(shape)
    one = asarray(fill_value, dtype=dtype).to_numpy()
    return asarray(cast_copy(np.broadcast_to(one, extents), one.dtype), device=device)


def ones(shape: Shape, *, dtype: Dtype | None = None, device: Place = None) -> Tensor:
    """A tensor of ones; float64 unless `dtype` is given."""
    return full(shape, 1, dtype=dtype or types.float64, device=device)


def _like(x: Tensor, dtype: Dtype | None, device: Place) -> dict[str, Any]:
    if device is None and _core.is_placed(x):
        device = f"{x.device.kind}:{x.device.device_id}"
    return {"shape": x.shape, "dtype": dtype or x.dtype, "device": device or x.device}


def zeros_like(x: Tensor, *, dtype: Dtype | None = None, device: Place = None) -> Tensor:
    """As zeros, with `x`'s shape, and by default its type and device."""
    return zeros(**_like(x, dtype, device))


def empty_like(x: Tensor, *, dtype: Dtype | None = None, device: Place = None) -> Tensor:
    """As empty, with `x`'s shape, and by default its type and device."""
    return empty(**_like(x, dtype, device))


def ones_like(x: Tensor, *, dtype: Dtype | None = None, device: Place = None) -> Tensor:
    """As ones, with `x`'s shape, and by default its type and device."""
    return ones(**_like(x, dtype, device))


def full_like(
    x: Tensor, fill_value: complex, *, dtype: Dtype | None = None, device: Place = None
) -> Tensor:
    """As full, with `x`'s shape, and by default its type and device."""
    return full(fill_value=fill_value, **_like(x, dtype, device))


def arange(
    start: float,
    stop: float | None = None,
    step: float | None = None,
    *,
    dtype: Dtype | None = None,
    device: Place = None,
) -> Tensor:
    """Values from `start` up to `stop`, `step` apart: int64 if all are integers, else float64."""
    if step == 0:
        raise InvalidDescriptorError("step is 0")
    bounds = (0, start) if stop is None else (start, stop)
    values = optional_module("numpy").arange(*bounds, 1 if step is None else step)
    return asarray(values, dtype=dtype, device=device)


def linspace(
    start: float,
    stop: float,
    num: int,
    *,
    dtype: Dtype | None = None,
    device: Place = None,
    endpoint: bool = True,
) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`; float64 unless `dtype` is given."""
    values = optional_module("numpy").linspace(start, stop, *_static([num]), endpoint=endpoint)
    return asarray(values, dtype=dtype, device=device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    *,
    k: int = 0,
    dtype: Dtype | None = None,
    device: Place = None,
) -> Tensor:
    """A matrix with ones on diagonal `k`; float64 unless `dtype` is given."""
    extents = _static([n_rows, n_rows if n_cols is None else n_cols])
    values = optional_module("numpy").eye(*extents, k, dtype="uint8")
    return asarray(values, dtype=dtype or types.float64, device=device)
