"""Element types. The table is the library's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _core
from ._arguments import optional_module
from ._errors import InvalidDescriptorError, UnsupportedError

if TYPE_CHECKING:
    import numpy


@dataclass(frozen=True, eq=False, init=False)
class Dtype:
    """An element type. There is one object for each: see `hurray.dtype`.

    `name` is the specification's and `tag` its wire byte. `element_alignment` is in bytes. `tier`
    is 1 for the types that every implementation supports, and 2 for optional ones. `is_integer` and
    `is_signed` say how the bits are read.
    """

    tag: int
    name: str
    bit_width: int
    """0 for a private type, whose width is in its tensor's ExtensionType."""
    element_alignment: int
    tier: int
    is_integer: bool
    is_float: bool
    """Complex types count as floats."""
    is_signed: bool

    def __init__(self) -> None:
        raise TypeError("take a Dtype from hurray.dtype, Dtype.from_name or Dtype.from_tag")

    @classmethod
    def from_name(cls, name: str) -> Dtype:
        """The type called `name`, such as "float32"."""
        if name not in BY_NAME:
            known = ", ".join(BY_NAME)
            raise InvalidDescriptorError(f"unknown element type {name!r}; expected one of {known}")
        return BY_NAME[name]

    @classmethod
    def from_tag(cls, tag: int) -> Dtype:
        """The standard or private type with the wire byte `tag`."""
        if _core.tag_kind(tag) != "private" and dtype_of_tag(tag).name == "unknown":
            raise InvalidDescriptorError(f"no element type has the tag 0x{tag:02X}")
        return dtype_of_tag(tag)

    @property
    def is_sub_byte(self) -> bool:
        """Whether elements are packed, several to a byte, as those of bool and int4 are."""
        return 0 < self.bit_width < 8

    @property
    def is_array_api(self) -> bool:
        """Whether the type is in Tier 1."""
        return self.tier == 1

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        if self.bit_width == 0:
            return f"hurray.Dtype.from_tag(0x{self.tag:02X})"
        return f"hurray.{self.name}" if self.tier == 1 else f"hurray.dtype.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return dtype_of_tag, (self.tag,)


def _make(row: dict[str, Any]) -> Dtype:
    dtype = object.__new__(Dtype)
    vars(dtype).update(row)
    return dtype


_core.RECORDS["Dtype"] = Dtype
BY_NAME: dict[str, Dtype] = {row["name"]: _make(row) for row in _core.ELEMENT_TYPES}
_BY_TAG = {dtype.tag: dtype for dtype in BY_NAME.values()}
_UNDESCRIBED = {
    "bit_width": 0,
    "element_alignment": 1,
    "tier": 2,
    "is_integer": False,
    "is_float": False,
    "is_signed": False,
}


def dtype_of_tag(tag: int) -> Dtype:
    """As Dtype.from_tag, for a tag that permissive decoding may have let through."""
    if tag in _BY_TAG:
        return _BY_TAG[tag]
    name = "extension" if _core.tag_kind(tag) == "private" else "unknown"
    return _BY_TAG.setdefault(tag, _make({"tag": tag, "name": name, **_UNDESCRIBED}))


def as_dtype(value: object) -> Dtype:
    """`value`, or the type that it names. NumPy's and PyTorch's types are understood."""
    if isinstance(value, Dtype):
        return value
    if isinstance(value, str):
        return Dtype.from_name(_OUR_NAMES.get(value, value))
    module = (value if isinstance(value, type) else type(value)).__module__.partition(".")[0]
    if module in ("numpy", "ml_dtypes", "torch"):
        name = getattr(value, "__name__", None) or getattr(value, "name", None) or str(value)
        return from_ecosystem_name(name.removeprefix("torch."))
    raise TypeError(f"expected a hurray.Dtype, not {type(value).__name__}")


# Where ml_dtypes, PyTorch and DLPack differ from Hurray. Their own "float8_e4m3" is another type.
ECOSYSTEM_NAMES = {
    "float8_e4m3": "float8_e4m3fn",
    "float8_e8m0": "float8_e8m0fnu",
    "float6_e2m3": "float6_e2m3fn",
    "float6_e3m2": "float6_e3m2fn",
    "float4_e2m1": "float4_e2m1fn",
}
_OUR_NAMES = {theirs: ours for ours, theirs in ECOSYSTEM_NAMES.items()}


def from_ecosystem_name(name: str) -> Dtype:
    """The type that NumPy, ml_dtypes or PyTorch calls `name`."""
    ours = _OUR_NAMES.get(name, name)
    # NumPy's float128 is a padded 80-bit float on x86.
    if ours not in BY_NAME or name in ECOSYSTEM_NAMES or name == "float128":
        raise UnsupportedError(f"Hurray has no element type for {name}")
    return BY_NAME[ours]


def is_numpy_type(dtype: Dtype) -> bool:
    """Whether NumPy has the type without ml_dtypes."""
    return (dtype.tier == 1 and dtype.name != "bfloat16") or dtype.name.startswith("complex")


def numpy_type(dtype: Dtype) -> numpy.dtype[Any]:
    """ml_dtypes supplies the types that NumPy lacks."""
    if dtype.bit_width == 0 or dtype.name == "float128":
        raise UnsupportedError(f"NumPy has no type for {dtype}: take the bytes from buffer(0)")
    np = optional_module("numpy")
    name = ECOSYSTEM_NAMES.get(dtype.name, dtype.name)
    scalar = name if is_numpy_type(dtype) else getattr(optional_module("ml_dtypes"), name)
    result: numpy.dtype[Any] = np.dtype(scalar)
    return result


def buffer_size_bytes(dtype: Dtype, count: int) -> int:
    """The bytes that `count` packed elements take."""
    dtype = as_dtype(dtype)
    if dtype.bit_width == 0:
        raise InvalidDescriptorError(
            "a private type has no width of its own: use ExtensionType.buffer_size_bytes"
        )
    return _core.packed_size(count, dtype.bit_width)
