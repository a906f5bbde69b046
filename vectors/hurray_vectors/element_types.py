"""The element types of element-types.md.

Those of Tier 1, which every implementation supports, are `BOOL`, `INT8`, `INT16`, `INT32`, `INT64`,
`UINT8`, `UINT16`, `UINT32`, `UINT64`, `FLOAT16`, `BFLOAT16`, `FLOAT32` and `FLOAT64`. Those of Tier
2 are `INT2`, `INT4`, `UINT2`, `UINT4`, `FLOAT4_E2M1`, `FLOAT6_E2M3`, `FLOAT6_E3M2`, `FLOAT8_E4M3`,
`FLOAT8_E5M2`, `FLOAT8_E8M0`, `FLOAT128`, `COMPLEX64` and `COMPLEX128`. `TYPES`, `TIER_1` and
`TIER_2` list them by tag, and `BY_NAME` and `BY_TAG` look them up.
"""

from dataclasses import dataclass
from typing import Literal

Category = Literal["float", "int", "uint", "bool", "complex", "private"]
"""How an element's bits are read as a number."""


@dataclass(frozen=True)
class ElementType:
    """A row of the table of types: its `name`, wire `tag`, width in `bits` and `category`."""

    name: str
    tag: int
    bits: int
    category: Category

    @property
    def features(self) -> frozenset[str]:
        """What a testee must claim before it is asked about this type. Nothing for Tier 1."""
        if self.category == "private":
            return frozenset({"extension_type"})
        return frozenset({f"type.{self.name}"} if self.tag >= 0x40 else ())

    @property
    def integer_range(self) -> range:
        """Every value of an integer or bool type. Raises ValueError for any other."""
        if self.category == "int":
            return range(-(2 ** (self.bits - 1)), 2 ** (self.bits - 1))
        if self.category in ("uint", "bool"):
            return range(2**self.bits)
        raise ValueError(f"{self.name} is not an integer type")

    def byte_size(self, count: int) -> int:
        """The bytes that `count` contiguous elements take (ruling float6-size: whole groups)."""
        if self.bits == 6:
            return 3 * -(-count // 4)
        return -(-count * self.bits // 8)


FLOAT16 = ElementType("float16", 0x01, 16, "float")
BFLOAT16 = ElementType("bfloat16", 0x02, 16, "float")
FLOAT32 = ElementType("float32", 0x03, 32, "float")
FLOAT64 = ElementType("float64", 0x04, 64, "float")
INT8 = ElementType("int8", 0x10, 8, "int")
UINT8 = ElementType("uint8", 0x11, 8, "uint")
INT16 = ElementType("int16", 0x12, 16, "int")
UINT16 = ElementType("uint16", 0x13, 16, "uint")
INT32 = ElementType("int32", 0x14, 32, "int")
UINT32 = ElementType("uint32", 0x15, 32, "uint")
INT64 = ElementType("int64", 0x16, 64, "int")
UINT64 = ElementType("uint64", 0x17, 64, "uint")
BOOL = ElementType("bool", 0x20, 1, "bool")
FLOAT8_E4M3 = ElementType("float8_e4m3", 0x40, 8, "float")
FLOAT8_E5M2 = ElementType("float8_e5m2", 0x41, 8, "float")
FLOAT8_E8M0 = ElementType("float8_e8m0", 0x42, 8, "float")
FLOAT4_E2M1 = ElementType("float4_e2m1", 0x43, 4, "float")
FLOAT6_E2M3 = ElementType("float6_e2m3", 0x44, 6, "float")
FLOAT6_E3M2 = ElementType("float6_e3m2", 0x45, 6, "float")
FLOAT128 = ElementType("float128", 0x46, 128, "float")
INT4 = ElementType("int4", 0x48, 4, "int")
UINT4 = ElementType("uint4", 0x49, 4, "uint")
INT2 = ElementType("int2", 0x4A, 2, "int")
UINT2 = ElementType("uint2", 0x4B, 2, "uint")
COMPLEX64 = ElementType("complex64", 0x50, 64, "complex")
COMPLEX128 = ElementType("complex128", 0x51, 128, "complex")

TYPES = tuple(value for value in list(globals().values()) if isinstance(value, ElementType))
TIER_1 = tuple(element for element in TYPES if element.tag < 0x40)
TIER_2 = tuple(element for element in TYPES if element.tag >= 0x40)
BY_NAME = {element.name: element for element in TYPES}
BY_TAG = {element.tag: element for element in TYPES}


def private_type(tag: int, bits: int) -> ElementType:
    """A type in the range 0xF0 to 0xFE. Its descriptor needs an extension type section."""
    return ElementType(f"private_{tag:02x}", tag, bits, "private")
