"""The five quantization schemes. Their rules and their wire form are the library's."""

from __future__ import annotations

import dataclasses
from array import array
from dataclasses import dataclass
from typing import Any, ClassVar

from . import _core, dtype
from ._arguments import borrow
from ._types import Dtype, as_dtype, dtype_of_tag

_CLASSES: dict[int, type[Scheme]] = {}


@dataclass(frozen=True)
class Scheme:
    """The base of the scheme classes. A buffer index counts the tensor's data buffer as 0."""

    _TAG: ClassVar[int]
    _STORAGE: ClassVar[Dtype]

    def __init_subclass__(cls, tag: int = 0, storage: Dtype = dtype.int8) -> None:
        if tag:
            cls._TAG, cls._STORAGE, _CLASSES[tag] = tag, storage, cls

    def __post_init__(self) -> None:
        self.encode()  # Checks each integer's range.
        # The rules about the axis and the buffers have to wait for the real tensor.
        scheme, storage = self._on_sample_tensor(first_buffer=1, axis=0)
        _core.validate_quantization(scheme, storage, [getattr(self, "block_size", 1)])

    def _record(self, **changes: int) -> _core.Tagged:
        names = (field.name for field in dataclasses.fields(self))
        values = ((name, getattr(self, name)) for name in names)
        changed = (None if v is None else changes.get(name, v) for name, v in values)
        return self._TAG, tuple(v.tag if isinstance(v, Dtype) else v for v in changed)

    def _on_sample_tensor(self, first_buffer: int, **changes: int) -> tuple[_core.Tagged, int]:
        """The scheme as a made-up tensor would have it, and a storage type that suits it."""
        changes.update(scale_buffer_index=first_buffer, zero_point_buffer_index=first_buffer + 1)
        return self._record(**changes), self._STORAGE.tag

    def encode(self) -> bytes:
        """The payload of the descriptor's quantization section."""
        return _core.encode_quantization(self._record())


def _float32(value: float) -> float:
    return array("f", [value])[0]


@dataclass(frozen=True)
class PerTensorAffine(Scheme, tag=0x01, storage=dtype.int32):
    """value = scale * (code - zero_point). The scale is rounded to float32."""

    scale: float
    zero_point: int

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["scale"] = _float32(self.scale)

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
class PerChannelAffine(Scheme, tag=0x02):
    """A float32 scale, and unless symmetric an int32 zero point, for each index along `axis`."""

    axis: int
    scale_buffer_index: int
    zero_point_buffer_index: int | None

    __repr__ = _affine_repr

    @staticmethod
    def symmetric(axis: int, scale_buffer_index: int) -> PerChannelAffine:
        return PerChannelAffine(axis, scale_buffer_index, None)

    @staticmethod
    def asymmetric(
        axis: int, scale_buffer_index: int, zero_point_buffer_index: int
    ) -> PerChannelAffine:
        return PerChannelAffine(axis, scale_buffer_index, zero_point_buffer_index)


@dataclass(frozen=True, repr=False)
class PerBlockAffine(Scheme, tag=0x03):
    """A scale, and unless symmetric an int32 zero point, for each block along `axis`."""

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
        return PerBlockAffine(axis, block_size, scale_buffer_index, None, scale_type)

    @staticmethod
    def asymmetric(
        axis: int,
        block_size: int,
        scale_buffer_index: int,
        zero_point_buffer_index: int,
        scale_type: Dtype,
    ) -> PerBlockAffine:
        return PerBlockAffine(
            axis, block_size, scale_buffer_index, zero_point_buffer_index, scale_type
        )


@dataclass(frozen=True)
class NF4(Scheme, tag=0x04, storage=dtype.uint4):
    """Sixteen fixed levels, and a float32 scale for each block along `axis`."""

    axis: int
    block_size: int
    scale_buffer_index: int


@dataclass(frozen=True)
class MXFP(Scheme, tag=0x05, storage=dtype.float8_e4m3):
    """OCP microscaling: a float8_e8m0 scale for each block along `axis`."""

    axis: int
    block_size: int
    scale_buffer_index: int


def scheme_of_record(record: _core.Tagged) -> Scheme:
    """The object for a record that the library has read."""
    scheme = object.__new__(_CLASSES[record[0]])
    names = (field.name for field in dataclasses.fields(scheme))
    values: dict[str, Any] = dict(zip(names, record[1], strict=True))
    if "scale_type" in values:
        values["scale_type"] = dtype_of_tag(values["scale_type"])
    vars(scheme).update(values)
    return scheme


def decode_quantization(data: bytes) -> Scheme:
    """The scheme whose encode() gave the start of `data`."""
    scheme = scheme_of_record(_core.decode_quantization(borrow(data)))
    scheme.__post_init__()
    return scheme
