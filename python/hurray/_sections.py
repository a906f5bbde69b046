"""The descriptor's shard, statistics and extension type sections, and its buffer handles."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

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
    """Where a tensor lies in one of `parent_shape`: its first element is at `shard_offset`."""

    parent_shape: Sequence[int]
    shard_offset: Sequence[int]

    def __post_init__(self) -> None:
        parent, offset = wire_shape(self.parent_shape), wire_shape(self.shard_offset)
        if len(parent) != len(offset):
            raise InvalidDescriptorError(
                f"shard_offset has {len(offset)} entries, expected parent_shape's {len(parent)}"
            )
        vars(self).update(parent_shape=tuple(parent), shard_offset=tuple(offset))

    def __repr__(self) -> str:
        return (
            f"Shard(parent_shape={list(self.parent_shape)}, shard_offset={list(self.shard_offset)})"
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class Statistics:
    """Advisory figures. Fields that share a bit of `computed_mask` are given together.

    `nnz` counts the elements that are not zero, and `sparsity_ratio` is the fraction that are zero.
    `value_min`, `value_max` and `value_abs_max` share a bit, as do `value_mean` and `value_stddev`;
    all five are of the dequantized values. At most `nm_n` of each `nm_m` consecutive elements are
    not zero. `has_nan` and `has_inf` share the last bit. None means that a figure is not known.
    """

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
        whole = vars(_core.normal_statistics(self))
        missing = [k for k, v in whole.items() if v is not None and getattr(self, k) is None]
        if missing:
            raise InvalidDescriptorError(
                f"give {', '.join(missing)} too: fields that share a bit of the mask go together"
            )

    @property
    def computed_mask(self) -> int:
        """The wire field that has a bit for each group of figures that is given."""
        return _core.computed_mask(self)


@dataclass(frozen=True, repr=False)
class ExtensionType:
    """What a private element type (a tag from 0xF0 to 0xFE) says of itself.

    `bit_width` is 1, 2, 4, or 8 and up. With `is_float`, the encoding is given by `sign_bits`,
    `exponent_bits`, `mantissa_bits` and `exponent_bias`, and `has_nan` and `has_inf` say which
    special values it has. Otherwise it is an integer type, which may be `is_signed`.
    """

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
        _core.validate_extension_type(self)

    @property
    def packing_factor(self) -> int:
        """The elements in a byte, or 1."""
        return 8 // self.bit_width if 0 < self.bit_width < 8 else 1

    def buffer_size_bytes(self, element_count: int) -> int:
        """The bytes that so many packed elements take."""
        return _core.packed_size(element_count, self.bit_width)


_core.RECORDS.update(Shard=Shard, Statistics=Statistics, ExtensionType=ExtensionType)


@dataclass(frozen=True)
class BufferHandle:
    """What a descriptor declares about one buffer.

    `byte_size` and `alignment` are in bytes. `sync_mode` is "producer_synced", "event" or
    "consumer_stream", and `device` includes the memory class.
    """

    byte_size: int
    alignment: int
    sync_mode: str
    device: Device

    @property
    def is_empty(self) -> bool:
        """Whether it has no bytes, in which case it needs no alignment."""
        return self.byte_size == 0
