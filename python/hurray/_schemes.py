"""The five quantization schemes. Their rules and their wire form are the library's."""

from __future__ import annotations

import copy
import dataclasses
from array import array
from dataclasses import dataclass
from typing import ClassVar

from . import _core, dtype
from ._arguments import borrow
from ._types import Dtype, as_dtype

__all__ = [
    "MXFP",
    "NF4",
    "PerBlockAffine",
    "PerChannelAffine",
    "PerTensorAffine",
    "decode_quantization",
]

BY_NAME: dict[str, type[Scheme]] = {}


@dataclass(frozen=True)
class Scheme:
    """The base of the scheme classes. A buffer index counts the tensor's data buffer as 0."""

    _tag: ClassVar[int]
    _STORAGE: ClassVar[Dtype]
    _BLOCK_SIZE: ClassVar[int]

    def __init_subclass__(
        cls, name: str | None = None, storage: Dtype = dtype.int8, block_size: int = 0
    ) -> None:
        """`name` is the library's. The others are what quantize() chooses unless it is told."""
        if name is not None:
            cls._tag, cls._STORAGE, cls._BLOCK_SIZE = _core.SCHEMES[name], storage, block_size
            _core.RECORDS[name] = BY_NAME[name] = cls

    def __post_init__(self) -> None:
        self.encode()  # Checks each integer's range.
        # The rules about the axis and the buffers have to wait for the real tensor.
        sample = self._on_sample_tensor(first_buffer=1, axis=0)
        _core.validate_quantization(
            sample, self._widest_storage(), [getattr(self, "block_size", 1)]
        )

    def _widest_storage(self) -> Dtype:
        """A type for the codes under which any valid fields pass."""
        return self._STORAGE

    def _on_sample_tensor(self, first_buffer: int, **changes: int) -> Scheme:
        """The scheme as a made-up tensor would have it."""
        changes.update(scale_buffer_index=first_buffer, zero_point_buffer_index=first_buffer + 1)
        sample = copy.copy(self)
        vars(sample).update({k: v for k, v in changes.items() if vars(self).get(k) is not None})
        return sample

    def encode(self) -> bytes:
        """The payload of the descriptor's quantization section."""
        return _core.encode_quantization(self)


def _float32(value: float) -> float:
    return array("f", [value])[0]


@dataclass(frozen=True)
class PerTensorAffine(Scheme, name="per_tensor"):
    """value = `scale` * (code - `zero_point`). The scale is rounded to float32."""

    scale: float
    zero_point: int

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["scale"] = _float32(self.scale)

    def _widest_storage(self) -> Dtype:
        return dtype.int32

    def __repr__(self) -> str:
        candidates = (float(f"{self.scale:.{digits}g}") for digits in range(1, 10))
        shortest = next((c for c in candidates if _float32(c) == self.scale), self.scale)
        return f"PerTensorAffine(scale={shortest!r}, zero_point={self.zero_point})"


def _affine_repr(scheme: PerChannelAffine | PerBlockAffine) -> str:
    given = [(field.name, getattr(scheme, field.name)) for field in dataclasses.fields(scheme)]
    arguments = ", ".join(f"{name}={value!r}" for name, value in given if value is not None)
    maker = "symmetric" if scheme.zero_point_buffer_index is None else "asymmetric"
    return f"{type(scheme).__name__}.{maker}({arguments})"


@dataclass(frozen=True, repr=False)
class PerChannelAffine(Scheme, name="per_channel"):
    """A float32 scale, and unless symmetric an int32 zero point, for each index along `axis`.

    `scale_buffer_index` and `zero_point_buffer_index` count the data as buffer 0.
    """

    axis: int
    scale_buffer_index: int
    zero_point_buffer_index: int | None

    __repr__ = _affine_repr

    @staticmethod
    def symmetric(axis: int, scale_buffer_index: int) -> PerChannelAffine:
        """With no zero points: value = scale * code."""
        return PerChannelAffine(axis, scale_buffer_index, None)

    @staticmethod
    def asymmetric(
        axis: int, scale_buffer_index: int, zero_point_buffer_index: int
    ) -> PerChannelAffine:
        """With a buffer of zero points: value = scale * (code - zero_point)."""
        return PerChannelAffine(axis, scale_buffer_index, zero_point_buffer_index)


@dataclass(frozen=True, repr=False)
class PerBlockAffine(Scheme, name="per_block", block_size=32):
    """A scale, and unless symmetric an int32 zero point, for each block along `axis`.

    A block has `block_size` elements, a power of two. `scale_type` is float16, bfloat16 or float32.
    `scale_buffer_index` and `zero_point_buffer_index` count the data as buffer 0.
    """

    axis: int
    block_size: int
    scale_buffer_index: int
    zero_point_buffer_index: int | None
    scale_type: Dtype

    __repr__ = _affine_repr

    def __post_init__(self) -> None:
        vars(self)["scale_type"] = as_dtype(self.scale_type)
        super().__post_init__()

    @staticmethod
    def symmetric(
        axis: int, block_size: int, scale_buffer_index: int, scale_type: Dtype
    ) -> PerBlockAffine:
        """With no zero points: value = scale * code."""
        return PerBlockAffine(axis, block_size, scale_buffer_index, None, scale_type)

    @staticmethod
    def asymmetric(
        axis: int,
        block_size: int,
        scale_buffer_index: int,
        zero_point_buffer_index: int,
        scale_type: Dtype,
    ) -> PerBlockAffine:
        """With a buffer of zero points: value = scale * (code - zero_point)."""
        return PerBlockAffine(
            axis, block_size, scale_buffer_index, zero_point_buffer_index, scale_type
        )


@dataclass(frozen=True)
class NF4(Scheme, name="nf4", storage=dtype.uint4, block_size=64):
    """Sixteen fixed levels, and a float32 scale for each block along `axis`.

    `block_size` is a power of two, at least 8. `scale_buffer_index` counts the data as buffer 0.
    """

    axis: int
    block_size: int
    scale_buffer_index: int


@dataclass(frozen=True)
class MXFP(Scheme, name="mxfp", storage=dtype.float8_e4m3, block_size=32):
    """OCP microscaling: a float8_e8m0 scale for each block along `axis`.

    `block_size` is a power of two from 16 to 2048 that divides the axis. `scale_buffer_index`
    counts the data as buffer 0.
    """

    axis: int
    block_size: int
    scale_buffer_index: int


def decode_quantization(data: bytes) -> Scheme:
    """The scheme whose encode() gave the start of `data`."""
    scheme = _core.decode_quantization(borrow(data))
    scheme.__post_init__()
    return scheme
