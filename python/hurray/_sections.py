"""The descriptor's shard, statistics and extension type sections, and its buffer handles."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import _core
from ._arguments import wire_shape
from ._devices import Device
from ._errors import InvalidDescriptorError


def _repr_of_given(section: Statistics | ExtensionType) -> str:
    given = (f for f in dataclasses.fields(section) if getattr(section, f.name) != f.default)
    arguments = ", ".join(f"{f.name}={getattr(section, f.name)!r}" for f in given)
    return f"{type(section).__name__}({arguments})"


@dataclass(frozen=True)
class Shard:
    """Where a tensor lies in a larger one."""

    parent_shape: Sequence[int]
    shard_offset: Sequence[int]

    def __post_init__(self) -> None:
        parent, offset = wire_shape(self.parent_shape), wire_shape(self.shard_offset)
        if len(parent) != len(offset):
            raise InvalidDescriptorError(
                f"shard_offset has {len(offset)} entries, expected parent_shape's {len(parent)}"
            )
        vars(self).update(parent_shape=tuple(parent), shard_offset=tuple(offset))

    def _record(self) -> tuple[Any, ...]:
        return self.parent_shape, self.shard_offset

    def __repr__(self) -> str:
        return (
            f"Shard(parent_shape={list(self.parent_shape)}, shard_offset={list(self.shard_offset)})"
        )


# The fields that each bit of computed_mask stands for, from bit 0. They are in wire order.
_GROUPS = (
    ("nnz",),
    ("sparsity_ratio",),
    ("value_min", "value_max", "value_abs_max"),
    ("value_mean", "value_stddev"),
    ("nm_n", "nm_m"),
    ("has_nan", "has_inf"),
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Statistics:
    """Advisory figures. Fields that share a bit of `computed_mask` are given together."""

    nnz: int | None = None
    sparsity_ratio: float | None = None
    value_min: float | None = None
    value_max: float | None = None
    value_abs_max: float | None = None
    value_mean: float | None = None
    value_stddev: float | None = None
    nm_n: int | None = None
    nm_m: int | None = None
    has_nan: bool | None = None
    has_inf: bool | None = None

    __repr__ = _repr_of_given

    def __post_init__(self) -> None:
        for group in _GROUPS:
            if len({getattr(self, name) is None for name in group}) > 1:
                raise InvalidDescriptorError(f"give all of {', '.join(group)}, or none of them")

    @property
    def computed_mask(self) -> int:
        return sum(1 << bit for bit, g in enumerate(_GROUPS) if getattr(self, g[0]) is not None)

    def _record(self) -> tuple[Any, ...]:
        return self.computed_mask, *(0 if v is None else v for v in dataclasses.astuple(self))


def statistics_of_record(record: tuple[Any, ...]) -> Statistics:
    mask, *values = record
    bits = [(name, bit) for bit, group in enumerate(_GROUPS) for name in group]
    pairs = zip(bits, values, strict=True)
    return Statistics(**{name: value for (name, bit), value in pairs if mask >> bit & 1})


@dataclass(frozen=True, repr=False)
class ExtensionType:
    """What a private element type (a tag from 0xF0 to 0xFE) says of itself."""

    bit_width: int
    _: KW_ONLY
    is_float: bool = False
    is_signed: bool = False
    sign_bits: int = 0
    exponent_bits: int = 0
    mantissa_bits: int = 0
    exponent_bias: int = 0
    has_nan: bool = False
    has_inf: bool = False

    __repr__ = _repr_of_given

    def __post_init__(self) -> None:
        _core.validate_extension_type(self._record())

    @property
    def packing_factor(self) -> int:
        """The elements in a byte, or 1."""
        return 8 // self.bit_width if 0 < self.bit_width < 8 else 1

    def buffer_size_bytes(self, element_count: int) -> int:
        """The bytes that so many packed elements take."""
        return _core.packed_size(element_count, self.bit_width)

    def _record(self) -> tuple[Any, ...]:
        return self.bit_width, self.packing_factor, *dataclasses.astuple(self)[1:]


def extension_type_of_record(record: tuple[Any, ...]) -> ExtensionType:
    names = [field.name for field in dataclasses.fields(ExtensionType)]
    return ExtensionType(record[0], **dict(zip(names[1:], record[2:], strict=True)))


SYNC_MODES = ("producer_synced", "event", "consumer_stream")


@dataclass(frozen=True)
class BufferHandle:
    """What a descriptor declares about one buffer."""

    byte_size: int
    alignment: int
    sync_mode: str
    device: Device

    @property
    def is_empty(self) -> bool:
        return self.byte_size == 0
