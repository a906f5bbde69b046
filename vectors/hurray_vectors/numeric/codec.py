"""Between an element's code and its value, and between codes and packed bytes.

`decode` and `encode` define one element. The functions ending in `_all` do the same for an array.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import element_types as t
from ..element_types import ElementType

Number = int | float | complex
"""The value of one element."""
Codes = NDArray[Any]
"""Stored bits as uint64, or as Python integers for an element of over 64 bits."""


@dataclass(frozen=True)
class FloatFormat:
    """A signed float, decoded from its field widths and bias (ruling minifloat-values).

    It has a sign, `exponent_bits` and `mantissa_bits`. `specials` says whether the highest codes
    are IEEE 754's infinities and NaNs, one NaN, or numbers like the rest.
    """

    exponent_bits: int
    mantissa_bits: int
    specials: Literal["ieee", "one_nan", "none"] = "ieee"

    @property
    def bias(self) -> int:
        """What is subtracted from the exponent field, by IEEE 754's rule."""
        return (1 << self.exponent_bits - 1) - 1

    @property
    def sign(self) -> int:
        """The mask of the sign bit."""
        return 1 << self.exponent_bits + self.mantissa_bits

    @property
    def largest(self) -> int:
        """The code of the largest finite value."""
        reserved = {"ieee": 1 << self.mantissa_bits, "one_nan": 1, "none": 0}
        return self.sign - 1 - reserved[self.specials]

    def decode(self, code: int) -> float:
        """The value of a code, subnormal ones included."""
        magnitude = code & self.sign - 1
        exponent, mantissa = divmod(magnitude, 1 << self.mantissa_bits)
        if magnitude > self.largest:
            value = math.nan if mantissa else math.inf
        else:
            significand = mantissa + (bool(exponent) << self.mantissa_bits)
            value = math.ldexp(significand, max(exponent, 1) - self.bias - self.mantissa_bits)
        return -value if code & self.sign else value

    def encode(self, value: float) -> int:
        """Rounds to nearest-even. A format without infinities saturates."""
        sign = self.sign if math.copysign(1, value) < 0 else 0
        if math.isnan(value):
            if self.specials == "none":
                raise ValueError("the type has no NaN")
            return sign | self.largest + 1 | 1 << self.mantissa_bits - 1
        ceiling = self.largest + (self.specials == "ieee")
        if math.isinf(value):
            return sign | ceiling
        if value == 0:
            return sign
        if isinstance(value, int) and abs(value) > 2**53:  # No float64 need hold it.
            exponent = abs(value).bit_length() - 1
            significand = round(Fraction(abs(value) << self.mantissa_bits, 1 << exponent))
        else:
            exponent = max(math.frexp(value)[1] - 1, 1 - self.bias)
            significand = round(math.ldexp(abs(value), self.mantissa_bits - exponent))
        # The significand's leading bit, or a carry out of it, adds itself to the exponent field.
        return sign | min((exponent + self.bias - 1 << self.mantissa_bits) + significand, ceiling)

    def encode_all(self, values: NDArray[np.float64]) -> Codes:
        """`encode`, for a format of at most 64 bits."""
        ordinary = np.isfinite(values) & (values != 0)
        magnitude = np.abs(values[ordinary])
        exponent = np.maximum(np.frexp(magnitude)[1] - 1, 1 - self.bias)
        significand = np.rint(np.ldexp(magnitude, self.mantissa_bits - exponent)).astype(np.int64)
        field = exponent.astype(np.int64) + self.bias - 1 << self.mantissa_bits
        codes = np.zeros(len(values), np.uint64)
        codes[ordinary] = np.minimum(field + significand, self.largest + (self.specials == "ieee"))
        codes[~np.isfinite(values)] = [self.encode(v) for v in values[~np.isfinite(values)]]
        return codes | np.signbit(values) * np.uint64(self.sign)


FLOAT_FORMATS = {
    t.FLOAT16: FloatFormat(5, 10),
    t.BFLOAT16: FloatFormat(8, 7),
    t.FLOAT32: FloatFormat(8, 23),
    t.FLOAT64: FloatFormat(11, 52),
    t.FLOAT128: FloatFormat(15, 112),
    t.FLOAT8_E4M3: FloatFormat(4, 3, "one_nan"),
    t.FLOAT8_E5M2: FloatFormat(5, 2),
    t.FLOAT6_E2M3: FloatFormat(2, 3, "none"),
    t.FLOAT6_E3M2: FloatFormat(3, 2, "none"),
    t.FLOAT4_E2M1: FloatFormat(2, 1, "none"),
}
"""The encoding of each signed float type."""
COMPLEX_PARTS = {t.COMPLEX64: t.FLOAT32, t.COMPLEX128: t.FLOAT64}
"""The type of each half of a complex element."""
E8M0_RESERVED = frozenset({0x00, 0xFF})
"""The float8_e8m0 codes that a strict reader rejects (ruling e8m0-zero)."""
_IEEE = {t.FLOAT32: "<f4", t.FLOAT64: "<f8", t.COMPLEX64: "<c8", t.COMPLEX128: "<c16"}


def decode(element_type: ElementType, code: int) -> Number:
    """The value of a code."""
    if part := COMPLEX_PARTS.get(element_type):
        imaginary, real = divmod(code, 1 << part.bits)
        return complex(decode_real(part, real), decode_real(part, imaginary))
    return decode_real(element_type, code)


def decode_real(element_type: ElementType, code: int) -> int | float:
    """float8_e8m0 is read permissively (ruling e8m0-zero); a float128 must be a float64."""
    if element_type.category == "private":
        raise ValueError(f"{element_type.name} is opaque")
    if element_type == t.FLOAT8_E8M0:
        return math.nan if code == 0xFF else math.ldexp(1, code - 127)
    if element_type == t.FLOAT128:
        return _narrow_float128(code)
    if element_type in FLOAT_FORMATS:
        return FLOAT_FORMATS[element_type].decode(code)
    return code if code in element_type.integer_range else code - (1 << element_type.bits)


def _narrow_float128(code: int) -> float:
    quadruple = FLOAT_FORMATS[t.FLOAT128]
    try:
        value = quadruple.decode(code)
        if math.isnan(value) or quadruple.encode(value) == code:
            return value
    except OverflowError:
        pass
    raise ValueError(f"the float128 {code:#034x} is not exact in float64")


def encode(element_type: ElementType, value: Number) -> int:
    """The code of a value. Floats are rounded; the other types must hold it exactly."""
    if part := COMPLEX_PARTS.get(element_type):
        return encode(part, value.real) | encode(part, value.imag) << part.bits
    if isinstance(value, complex):
        raise ValueError(f"{element_type.name} cannot hold {value}")
    if element_type in FLOAT_FORMATS:
        return FLOAT_FORMATS[element_type].encode(value)
    if element_type == t.FLOAT8_E8M0:
        fraction, exponent = math.frexp(value)
        if fraction == 0.5 and 0x01 <= exponent + 126 <= 0xFE:
            return exponent + 126
    elif math.isfinite(value) and value == int(value) and int(value) in element_type.integer_range:
        return int(value) % (1 << element_type.bits)
    raise ValueError(f"{element_type.name} cannot hold {value}")


def nearest(element_type: ElementType, value: float) -> int:
    """The code that a real type gives any value, by the ruling rounding."""
    if element_type in FLOAT_FORMATS:
        return encode(element_type, value)
    if math.isnan(value) or (element_type == t.FLOAT8_E8M0 and value <= 0):
        raise ValueError(f"{element_type.name} has nothing near {value}")
    if element_type == t.BOOL:
        return int(value != 0)
    if element_type == t.FLOAT8_E8M0:
        exact = Fraction(min(max(value, 2.0**-126), 2.0**127))
        return next(code for code in range(1, 255) if exact < 3 * Fraction(2) ** (code - 128))
    held = element_type.integer_range
    return encode(element_type, round(min(max(value, held.start), held.stop - 1)))


def rounded(element_type: ElementType, value: Number) -> Number:
    """What `value` reads back as, once it has been stored in the type."""
    return decode(element_type, encode(element_type, value))


def decode_all(element_type: ElementType, codes: Codes) -> NDArray[Any]:
    """As int64, uint64 for that type alone, float64 or complex128."""
    if element_type.category == "int":
        spare = 64 - element_type.bits
        return codes.astype(np.int64) << spare >> spare
    if element_type.category in ("uint", "bool"):
        return codes if element_type.bits == 64 else codes.astype(np.int64)
    if element_type in _IEEE:
        stored = np.frombuffer(pack(element_type, codes), _IEEE[element_type])
        with np.errstate(invalid="ignore"):  # A signalling NaN is a value like any other.
            return stored.astype(np.promote_types(stored.dtype, np.float64))
    distinct, places = np.unique(codes, return_inverse=True)
    return np.array([decode_real(element_type, c) for c in distinct.tolist()], np.float64)[places]


def encode_all(element_type: ElementType, values: ArrayLike) -> Codes:
    """For real values that float64 holds, and a type of at most 64 bits."""
    reals = np.asarray(values, np.float64).ravel()
    if element_type in FLOAT_FORMATS:
        return FLOAT_FORMATS[element_type].encode_all(reals)
    distinct, places = np.unique(reals, return_inverse=True)
    return as_codes(element_type, [encode(element_type, v) for v in distinct.tolist()])[places]


def as_codes(element_type: ElementType, codes: Iterable[int]) -> Codes:
    """The codes as an array. Raises ValueError for one that has more bits than the type."""
    if not isinstance(codes, np.ndarray):
        codes = np.array(list(codes), object)
    for code in (int(codes.min()), int(codes.max())) if len(codes) else ():
        if code >> element_type.bits:
            raise ValueError(f"{code} is not a {element_type.bits}-bit code")
    return codes.astype(_word(element_type), copy=False)


def _word(element_type: ElementType) -> type:
    return np.uint64 if element_type.bits <= 64 else object


def pack(element_type: ElementType, codes: Iterable[int]) -> bytes:
    """Every packing in element-types.md is one run of bits, lowest first, padded with zeros."""
    words, bits = as_codes(element_type, codes), element_type.bits
    step = 1 if bits % 8 else 8
    pieces = np.empty((len(words), bits // step), np.uint8)
    for k in range(bits // step):
        pieces[:, k] = words >> k * step & (1 << step) - 1
    run = np.packbits(pieces, bitorder="little") if bits % 8 else pieces
    return run.tobytes().ljust(element_type.byte_size(len(words)), b"\0")


def load(element_type: ElementType, data: bytes, offsets: ArrayLike, byte_offset: int = 0) -> Codes:
    """The codes at signed element offsets. Negative offsets floor (ruling strided-extent)."""
    bits, word = element_type.bits, _word(element_type)
    position = 8 * byte_offset + np.asarray(offsets, np.int64).ravel() * bits
    if ((position < 0) | (position + bits > 8 * len(data))).any():
        raise ValueError(f"an element lies outside a buffer of {len(data)} bytes")
    first, shift = position >> 3, position & 7
    # Only an element whose width neither divides 8 nor is a multiple of it can straddle a byte.
    reach = -(-bits // 8) + bool(bits % 8 and 8 % bits)
    raw = np.frombuffer(data, np.uint8)
    run: Codes = np.zeros(len(position), word)
    for k in range(reach):
        run |= raw.take(first + k, mode="clip").astype(word) << 8 * k
    return run >> shift.astype(word) & (1 << bits) - 1


def unpack_all(element_type: ElementType, data: bytes, count: int | None = None) -> Codes:
    """The first `count` codes, or as many as `data` holds."""
    held = 8 * len(data) // element_type.bits
    if count is not None and count > held:
        raise ValueError(f"{count} elements lie outside a buffer of {len(data)} bytes")
    count = held if count is None else count
    if element_type.bits in (8, 16, 32, 64):
        return np.frombuffer(data, f"<u{element_type.bits // 8}", count).astype(np.uint64)
    return load(element_type, data, np.arange(count))


def unpack(element_type: ElementType, data: bytes, count: int | None = None) -> list[int]:
    """As `unpack_all`, as a list of Python integers."""
    return list(unpack_all(element_type, data, count).tolist())
