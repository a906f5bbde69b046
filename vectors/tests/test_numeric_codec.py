"""Element values and packing, against NumPy and ml_dtypes."""

import math

import ml_dtypes
import numpy as np
import pytest

from hurray_vectors import element_types as t
from hurray_vectors.numeric import Array, Seeded, codec
from hurray_vectors.numeric.array import DTYPE_NAMES

SMALL = [each for each in DTYPE_NAMES if each.bits <= 16]
ROUNDED = [each for each in codec.FLOAT_FORMATS if each.bits <= 16]


def name(element_type):
    return element_type.name


def dtype_of(element_type):
    dtype_name = DTYPE_NAMES[element_type]
    return np.dtype(getattr(ml_dtypes, dtype_name, dtype_name))


def every_code(element_type):
    codes = np.arange(2**element_type.bits, dtype=np.uint16 if element_type.bits > 8 else np.uint8)
    return codes.view(dtype_of(element_type))


def as_floats(array):
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64).tolist()


@pytest.mark.parametrize("each", SMALL, ids=name)
def test_every_code_decodes_as_the_libraries_do(each):
    ours = [repr(float(codec.decode(each, code))) for code in range(2**each.bits)]
    assert ours == [repr(value) for value in as_floats(every_code(each))]


@pytest.mark.parametrize("each", SMALL, ids=name)
def test_from_numpy_keeps_every_code(each):
    array = Array.from_numpy(every_code(each))
    assert (array.element_type, array.codes) == (each, tuple(range(2**each.bits)))


@pytest.mark.parametrize("each", ROUNDED, ids=name)
def test_encoding_rounds_ties_and_their_neighbours_as_the_libraries_do(each):
    finite = np.unique([v for v in as_floats(every_code(each)) if math.isfinite(v)])
    ties = ((finite[:-1] + finite[1:]) / 2).astype(np.float32)[:: 7 if each.bits > 8 else 1]
    up, down = (np.nextafter(ties, np.float32(limit)) for limit in (np.inf, -np.inf))
    inputs = np.concatenate([ties, up, down, finite.astype(np.float32)[::5]])
    theirs = Array.from_numpy(inputs.astype(dtype_of(each))).codes
    assert tuple(codec.encode(each, value) for value in inputs.tolist()) == theirs


def test_float32_rounds_as_numpy_does():
    random = Seeded(1)
    inputs = [math.ldexp(random.word() >> 38, random.within(range(-180, 110))) for _ in range(5000)]
    with np.errstate(over="ignore"):
        theirs = np.array(inputs).astype(np.float32).view(np.uint32).tolist()
    assert [codec.encode(t.FLOAT32, value) for value in inputs] == theirs


@pytest.mark.parametrize(
    ("each", "largest"),
    [(t.FLOAT4_E2M1, 6), (t.FLOAT6_E2M3, 7.5), (t.FLOAT6_E3M2, 28), (t.FLOAT8_E4M3, 448)],
)
def test_types_without_infinity_saturate(each, largest):
    assert [codec.rounded(each, v) for v in (1e9, -math.inf)] == [largest, -largest]


@pytest.mark.parametrize(
    ("value", "code"),
    [(1.0, 0x3FFF << 112), (-2.5, 0xC0004 << 108), (5e-324, 16383 - 1074 << 112)],
)
def test_float128(value, code):
    assert codec.encode(t.FLOAT128, value) == code
    assert codec.decode(t.FLOAT128, code) == value


@pytest.mark.parametrize("code", [(0x3FFF << 112) + 1, 1, 0x7FFE << 112])
def test_a_float128_that_is_no_float64_has_no_value(code):
    with pytest.raises(ValueError, match="not exact"):
        codec.decode(t.FLOAT128, code)


@pytest.mark.parametrize(
    ("each", "value"),
    [(t.INT4, 8), (t.UINT8, -1), (t.INT8, 0.5), (t.FLOAT8_E8M0, 3.0), (t.FLOAT4_E2M1, math.nan)],
)
def test_a_value_that_a_type_cannot_hold_is_refused(each, value):
    with pytest.raises(ValueError, match=r"cannot hold|no NaN"):
        codec.encode(each, value)


@pytest.mark.parametrize("each", [t.BOOL, t.UINT2, t.UINT4, t.FLOAT6_E2M3], ids=name)
@pytest.mark.parametrize("count", range(10))
def test_packing_is_numpys_little_bit_order(each, count):
    random = Seeded(count)
    codes = [random.within(range(2**each.bits)) for _ in range(count)]
    bits = np.array([code >> b & 1 for code in codes for b in range(each.bits)], np.uint8)
    theirs = np.packbits(bits, bitorder="little").tobytes()
    assert codec.pack(each, codes) == theirs.ljust(each.byte_size(count), b"\0")
    assert codec.unpack(each, theirs, count) == codes


@pytest.mark.parametrize("offset", [-3, 2])
def test_loading_outside_the_buffer_is_an_error(offset):
    with pytest.raises(ValueError, match="outside"):
        codec.load(t.INT4, b"\x21\x43", offset, byte_offset=1)


@pytest.mark.parametrize("dtype", ["<i4", ">i4", ">f8", "<c8", ">c16"])
def test_from_numpy_takes_any_byte_order_and_strides(dtype):
    source = (np.arange(6) * (3 - 1j if "c" in dtype else -3)).astype(dtype).reshape(2, 3).T
    array = Array.from_numpy(source)
    assert array.shape == (3, 2)
    assert [codec.decode(array.element_type, c) for c in array.codes] == source.ravel().tolist()


def test_the_ieee_style_e4m3_is_not_taken_for_hurrays():
    with pytest.raises(ValueError, match="no element type"):
        Array.from_numpy(np.zeros(1, ml_dtypes.float8_e4m3))


def test_seeded_is_splitmix64():
    random = Seeded(0)
    assert [random.word(), random.word()] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
