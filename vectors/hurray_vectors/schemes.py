"""The quantization descriptors, in wire order. Nothing here checks validity.

A scheme with no zero points has the flag `SYMMETRIC`, and `NO_BUFFER` as the index of their buffer.
"""

from dataclasses import dataclass
from typing import ClassVar

from . import element_types as t
from .wire import U32_MAX, Field, zeros

NO_BUFFER = U32_MAX
SYMMETRIC = 1

_NARROW = (t.INT8, t.UINT8, t.INT4, t.UINT4, t.INT2, t.UINT2)
_WIDE = (t.INT16, t.UINT16, t.INT32, t.UINT32)


class Scheme:
    """The base of the schemes. `name` is the one that `from_array` takes, and `tag` the wire's.

    `storage_types` are the types that its codes may have, and `features` what a testee must claim.
    Where parameters are in buffers, `scale_buffer` is an index into the buffer table. They are
    shared along `axis`, by one index or by a block of `block_size` elements.
    """

    name: ClassVar[str]
    tag: ClassVar[int]
    storage_types: ClassVar[tuple[t.ElementType, ...]]
    features: ClassVar[frozenset[str]] = frozenset({"quantization"})

    def fields(self) -> list[Field]:
        """The payload of the quantization section, with its four-byte header."""
        raise NotImplementedError

    def _header(self, flags: int = 0) -> list[Field]:
        return [
            Field("scheme_tag", "u8", self.tag),
            Field("scheme_version", "u8", 1),
            Field("quant.flags", "u16", flags),
        ]


@dataclass(frozen=True)
class PerTensor(Scheme):
    """value = `scale` * (code - `zero_point`), for every element."""

    name, tag, storage_types = "per_tensor", 0x01, _NARROW + _WIDE
    scale: float
    zero_point: int = 0

    def fields(self) -> list[Field]:
        return [
            *self._header(),
            Field("scale", "f32", self.scale),
            Field("zero_point", "i32", self.zero_point),
            zeros("quant._reserved", 4),
        ]


@dataclass(frozen=True)
class PerChannel(Scheme):
    """Symmetric when `zero_point_buffer` is None."""

    name, tag, storage_types = "per_channel", 0x02, _NARROW + _WIDE
    axis: int
    scale_buffer: int = 1
    zero_point_buffer: int | None = None

    def fields(self) -> list[Field]:
        points = self.zero_point_buffer
        return [
            *self._header(SYMMETRIC if points is None else 0),
            Field("axis", "u32", self.axis),
            Field("scale_buffer_index", "u32", self.scale_buffer),
            Field("zero_point_buffer_index", "u32", NO_BUFFER if points is None else points),
            Field("scale_type_tag", "u8", t.FLOAT32.tag),
            zeros("quant._reserved", 3),
        ]


@dataclass(frozen=True)
class PerBlock(Scheme):
    """Symmetric when `zero_point_buffer` is None. `scale_type` is a float of 16 or 32 bits."""

    name, tag, storage_types = "per_block", 0x03, _NARROW
    axis: int
    block_size: int
    scale_buffer: int = 1
    zero_point_buffer: int | None = None
    scale_type: t.ElementType = t.FLOAT32

    def fields(self) -> list[Field]:
        points = self.zero_point_buffer
        return [
            *self._header(SYMMETRIC if points is None else 0),
            Field("axis", "u32", self.axis),
            Field("block_size", "u32", self.block_size),
            Field("scale_buffer_index", "u32", self.scale_buffer),
            Field("zero_point_buffer_index", "u32", NO_BUFFER if points is None else points),
            Field("scale_type_tag", "u8", self.scale_type.tag),
            zeros("quant._reserved", 3),
        ]


@dataclass(frozen=True)
class _ScaledBlocks(Scheme):
    axis: int
    block_size: int
    scale_buffer: int = 1

    def fields(self) -> list[Field]:
        return [
            *self._header(),
            Field("axis", "u32", self.axis),
            Field("block_size", "u32", self.block_size),
            Field("scale_buffer_index", "u32", self.scale_buffer),
        ]


@dataclass(frozen=True)
class Nf4(_ScaledBlocks):
    """Each 4-bit code picks one of sixteen fixed levels, with a float32 scale for each block."""

    name, tag, storage_types = "nf4", 0x04, (t.UINT4,)
    features = frozenset({"quantization", "quantization.nf4"})


@dataclass(frozen=True)
class Mxfp(_ScaledBlocks):
    """OCP microscaling: each block has a scale of one byte, which is a power of two."""

    name, tag = "mxfp", 0x05
    storage_types = (
        t.INT8,
        t.INT4,
        t.FLOAT8_E4M3,
        t.FLOAT8_E5M2,
        t.FLOAT4_E2M1,
        t.FLOAT6_E2M3,
        t.FLOAT6_E3M2,
    )
    features = frozenset({"quantization", "quantization.mxfp"})
