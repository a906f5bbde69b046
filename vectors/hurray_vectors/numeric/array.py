"""A tensor's logical contents, before any layout."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import element_types as t
from ..element_types import ElementType
from . import codec

Index = tuple[int, ...]

# ml_dtypes has a float8_e4m3 as well, but that one has infinities and is not Hurray's.
_RENAMED = {
    t.FLOAT8_E4M3: "float8_e4m3fn",
    t.FLOAT8_E8M0: "float8_e8m0fnu",
    t.FLOAT4_E2M1: "float4_e2m1fn",
    t.FLOAT6_E2M3: "float6_e2m3fn",
    t.FLOAT6_E3M2: "float6_e3m2fn",
}
# NumPy's float128 is the platform's long double, seldom binary128.
DTYPE_NAMES = {each: _RENAMED.get(each, each.name) for each in t.TYPES if each != t.FLOAT128}


def indices(shape: Iterable[int]) -> Iterator[Index]:
    """Every index, in row-major order."""
    extents = tuple(shape)
    return iter(()) if 0 in extents else itertools.product(*map(range, extents))


@dataclass(frozen=True)
class Array:
    """One code for each element, in row-major order."""

    element_type: ElementType
    shape: tuple[int, ...]
    codes: tuple[int, ...]

    def __post_init__(self) -> None:
        if len(self.codes) != prod(self.shape):
            raise ValueError(f"{len(self.codes)} elements do not fill the shape {self.shape}")

    @staticmethod
    def of(
        element_type: ElementType, shape: tuple[int, ...], values: Iterable[codec.Number]
    ) -> "Array":
        return Array(element_type, shape, tuple(codec.encode(element_type, v) for v in values))

    @staticmethod
    def from_numpy(array: NDArray[Any]) -> "Array":
        """Takes the bits of an array with a dtype of NumPy or ml_dtypes, in either byte order."""
        by_name = {name: each for each, name in DTYPE_NAMES.items()}
        element_type = by_name.get(array.dtype.name)
        if element_type is None:
            raise ValueError(f"Hurray has no element type for the dtype {array.dtype.name}")
        if element_type == t.BOOL:
            return Array(element_type, array.shape, tuple(map(int, array.ravel().tolist())))
        big_endian = array.dtype.byteorder == ">" or (
            array.dtype.byteorder == "=" and not np.little_endian
        )
        data, width = (array.byteswap() if big_endian else array).tobytes(), array.itemsize
        words = (int.from_bytes(data[i : i + width], "little") for i in range(0, len(data), width))
        return Array(element_type, array.shape, tuple(w % 2**element_type.bits for w in words))

    def items(self) -> Iterator[tuple[Index, int]]:
        return zip(indices(self.shape), self.codes, strict=True)

    def box(self, offset: Index, shape: tuple[int, ...]) -> "Array":
        """The part of the given shape that starts at `offset`."""
        codes = dict(self.items())
        return Array(self.element_type, shape, tuple(codes[i] for i in box_indices(offset, shape)))


def box_indices(offset: Index, shape: tuple[int, ...]) -> Iterator[Index]:
    """The indices, in its parent, of each element of a box."""
    return (tuple(o + i for o, i in zip(offset, index, strict=True)) for index in indices(shape))
