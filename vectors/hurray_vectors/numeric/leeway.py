"""How far a per-channel value may lie from ours, since that scheme fixes no precision."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..schemes import PerChannel
from ..tensor import Tensor
from ..values import spelled
from . import quant

# `s*q - s*z` rounds five times and our own value twice, each by at most 2^-24 of a magnitude that
# is no more than |s*q| + |s*z|, and so no more than |value| + 2|s*z| (ruling dequant-arithmetic).
_RELATIVE = 2.0**-21
# A subnormal result is rounded to a fixed step.
_ABSOLUTE = 2.0**-147


def within(tensors: Sequence[Tensor], values: NDArray[np.float64]) -> str:
    """The tolerance of each of a tensor list's `values`, or nothing if they must be exact."""
    shifts = [
        _shifts(tensor, scheme)
        for tensor in tensors
        if isinstance(scheme := tensor.descriptor.quantization, PerChannel)
    ]
    if not shifts:
        return ""
    # In a composite, any member may have given any value.
    shift = shifts[0] if len(tensors) == 1 else max(each.max(initial=0) for each in shifts)
    bounds = _RELATIVE * (np.abs(values) + 2 * shift) + _ABSOLUTE
    words = spelled(bounds, lambda bound: f"{bound:.1e}" if math.isfinite(bound) else "0")
    return " ".join(words.tolist())


def _shifts(tensor: Tensor, scheme: PerChannel) -> NDArray[np.float64]:
    """|s*z| for each element, in row-major order."""
    shape = tensor.descriptor.shape
    parameters = zip(*quant.parameters(tensor, scheme), strict=True)
    by_channel = np.array([abs(scale * point) for scale, point in parameters], dtype=float)
    along_axis = [-1 if axis == scheme.axis else 1 for axis in range(len(shape))]
    return np.broadcast_to(by_channel.reshape(along_axis), shape).ravel()
