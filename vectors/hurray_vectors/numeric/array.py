"""A tensor's logical contents, before any layout."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import element_types as t
from ..element_types import ElementType
from . import codec
from .seeded import Seeded

Index = tuple[int, ...]
# Many indices: a row for each axis, and a column for each element.
Indices = NDArray[np.int64]

# Past this many elements, listing them all would take gigabytes.
MOST_ELEMENTS = 2**26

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


def probes(dice: Seeded, shape: Index) -> list[Index]:
    """The far corner, the last two steps along each axis, and some indices at random."""
    found = [tuple(n - 1 for n in shape)]
    for axis, extent in enumerate(shape):
        for i in range(max(extent - 2, 1), extent):
            found.append(tuple(i * (k == axis) for k in range(len(shape))))
    found += [tuple(dice.within(range(n)) for n in shape) for _ in range(6)]
    return list(dict.fromkeys(found))


def require_listable(count: int) -> int:
    if count > MOST_ELEMENTS:
        raise ValueError(f"{count} elements are too many to list; the limit is {MOST_ELEMENTS}")
    return count


def index_array(shape: tuple[int, ...]) -> Indices:
    """Every index, in row-major order."""
    index = np.empty((len(shape), require_listable(prod(shape))), np.int64)
    for k, extent in enumerate(shape if index.size else ()):
        index[k].reshape(-1, extent, prod(shape[k + 1 :]))[...] = np.arange(extent)[:, None]
    return index


@dataclass(frozen=True)
class Array:
    """One of `codes` for each element of `shape`, in row-major order.

    A code is the stored bits of an element of `element_type`, as an unsigned integer.
    """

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
        """From numbers in row-major order, each rounded to the type."""
        return Array(element_type, shape, tuple(codec.encode(element_type, v) for v in values))

    @staticmethod
    def from_numpy(array: NDArray[Any]) -> "Array":
        """Takes the bits of an array with a dtype of NumPy or ml_dtypes, in either byte order."""
        by_name = {name: each for each, name in DTYPE_NAMES.items()}
        element_type = by_name.get(array.dtype.name)
        if element_type is None:
            raise ValueError(f"Hurray has no element type for the dtype {array.dtype.name}")
        require_listable(array.size)
        little = array.astype(array.dtype.newbyteorder("<")) if array.dtype.kind != "V" else array
        # NumPy gives each element of a sub-byte type a byte, of which the low bits count.
        word = replace(element_type, bits=8 * array.itemsize)
        codes = codec.unpack_all(word, little.tobytes())
        codes = np.minimum(codes, 1) if element_type == t.BOOL else codes & 2**element_type.bits - 1
        return Array.of_codes(element_type, array.shape, codes)

    @staticmethod
    def of_codes(element_type: ElementType, shape: tuple[int, ...], codes: codec.Codes) -> "Array":
        """From a NumPy array of stored bits, in row-major order."""
        array = Array(element_type, shape, tuple(codes.tolist()))
        vars(array)["all"] = codes  # Saves making it again.
        return array

    @cached_property
    def all(self) -> codec.Codes:
        """`codes` as a NumPy array."""
        return codec.as_codes(self.element_type, self.codes)

    def items(self) -> Iterator[tuple[Index, int]]:
        """Each logical index with its code, in row-major order."""
        return zip(indices(self.shape), self.codes, strict=True)

    def box(self, offset: Index, shape: tuple[int, ...]) -> "Array":
        """The part of the given shape that starts at `offset`."""
        codes = dict(self.items())
        return Array(self.element_type, shape, tuple(codes[i] for i in _box_indices(offset, shape)))


def _box_indices(offset: Index, shape: tuple[int, ...]) -> Iterator[Index]:
    """The indices, in its parent, of each element of a box."""
    return (tuple(o + i for o, i in zip(offset, index, strict=True)) for index in indices(shape))
