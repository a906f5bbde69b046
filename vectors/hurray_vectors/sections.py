"""Buffer handles and the optional sections of a descriptor, in wire order.

The role of an overlay's member is `BASE` or `CORRECTION`.
"""

from dataclasses import dataclass

from .wire import Field, array, prefixed, zeros

CORRECTION, BASE = 0, 1

STATISTICS_BY_BIT = (
    ("nnz",),
    ("sparsity_ratio",),
    ("value_min", "value_max", "value_abs_max"),
    ("value_mean", "value_stddev"),
    ("nm_n", "nm_m"),
    ("has_nan", "has_inf"),
)
"""The fields that each bit of computed_mask marks valid."""


@dataclass(frozen=True)
class Buffer:
    """A buffer handle, as buffer-protocol.md has it (ruling handle-bytes).

    `byte_size` and `alignment` are in bytes. `device_tag`, `sync_mode` and `memory_class` are wire
    bytes, whose zeros mean ordinary CPU memory that is ready.
    """

    byte_size: int
    alignment: int = 64
    device_tag: int = 0
    sync_mode: int = 0
    memory_class: int = 0

    def fields(self) -> list[Field]:
        """Its 16 bytes, under names that still lack "buffer[i]."."""
        return [
            Field("byte_size", "u64", self.byte_size),
            Field("alignment", "u32", self.alignment),
            Field("device_tag", "u8", self.device_tag),
            Field("sync_mode", "u8", self.sync_mode),
            Field("memory_class", "u8", self.memory_class),
            zeros("_reserved", 1),
        ]


@dataclass(frozen=True)
class Shard:
    """Where a tensor lies in one of `parent_shape`: its first element is at `offset`."""

    parent_shape: tuple[int, ...]
    offset: tuple[int, ...]

    def fields(self) -> list[Field]:
        """The section as it is on the wire."""
        return [
            *array("parent_shape", "u64", self.parent_shape),
            *array("shard_offset", "u64", self.offset),
        ]


@dataclass(frozen=True)
class Statistics:
    """Advisory figures, each of which counts only if `computed_mask` has its bit.

    From bit 0 up, these are `nnz`; `sparsity_ratio`; `value_min`, `value_max` and `value_abs_max`;
    `value_mean` and `value_stddev`; `nm_n` and `nm_m`; and `has_nan` and `has_inf`.
    """

    computed_mask: int
    nnz: int = 0
    sparsity_ratio: float = 0.0
    value_min: float = 0.0
    value_max: float = 0.0
    value_abs_max: float = 0.0
    value_mean: float = 0.0
    value_stddev: float = 0.0
    nm_n: int = 0
    nm_m: int = 0
    has_nan: int = 0
    has_inf: int = 0

    def fields(self) -> list[Field]:
        """The section as it is on the wire, under names that start with "stats."."""
        return prefixed(
            "stats.",
            [
                Field("computed_mask", "u32", self.computed_mask),
                zeros("_reserved", 4),
                Field("nnz", "u64", self.nnz),
                Field("sparsity_ratio", "f64", self.sparsity_ratio),
                Field("value_min", "f64", self.value_min),
                Field("value_max", "f64", self.value_max),
                Field("value_abs_max", "f64", self.value_abs_max),
                Field("value_mean", "f64", self.value_mean),
                Field("value_stddev", "f64", self.value_stddev),
                Field("nm_n", "u8", self.nm_n),
                Field("nm_m", "u8", self.nm_m),
                Field("has_nan", "u8", self.has_nan),
                Field("has_inf", "u8", self.has_inf),
                zeros("_reserved2", 4),
            ],
        )


@dataclass(frozen=True)
class ExtensionType:
    """A private element type of `bit_width` bits, of which a byte holds `packing_factor`.

    With `is_float`, the encoding is given by `sign_bits`, `exponent_bits`, `mantissa_bits`,
    `exponent_bias`, `has_nan` and `has_inf`. Otherwise it is an integer, which may be `is_signed`.
    """

    bit_width: int
    packing_factor: int = 1
    is_float: int = 0
    is_signed: int = 0
    sign_bits: int = 0
    exponent_bits: int = 0
    mantissa_bits: int = 0
    exponent_bias: int = 0
    has_nan: int = 0
    has_inf: int = 0

    def fields(self) -> list[Field]:
        """The section as it is on the wire, under names that start with "ext_type."."""
        return prefixed(
            "ext_type.",
            [
                Field("bit_width", "u32", self.bit_width),
                Field("packing_factor", "u8", self.packing_factor),
                Field("is_float", "u8", self.is_float),
                Field("is_signed", "u8", self.is_signed),
                Field("sign_bits", "u8", self.sign_bits),
                Field("exponent_bits", "u8", self.exponent_bits),
                Field("mantissa_bits", "u8", self.mantissa_bits),
                zeros("_reserved", 2),
                Field("exponent_bias", "u32", self.exponent_bias),
                Field("has_nan", "u8", self.has_nan),
                Field("has_inf", "u8", self.has_inf),
                zeros("_reserved2", 2),
            ],
        )
