"""The committed answers to `pack`, worked out again by NumPy and ml_dtypes or by exact search."""

import json
import math
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from hurray_vectors import element_types as t
from hurray_vectors.numeric.array import DTYPE_NAMES

CASES = json.loads((Path(__file__).parents[1] / "data" / "pack.json").read_text())["cases"]
FLOATS = [each for each in DTYPE_NAMES if each.category == "float"]


def stored(element, source):
    """Each value that a case stores in this type, with the code that it expects."""
    pairs = []
    for case in CASES:
        if case["id"].startswith(f"pack/type/{element.name}/") and case["id"].endswith(source):
            expect = case.get("expect") or case["reference"]["expect"]
            bits = int.from_bytes(bytes.fromhex(expect["data"]["hex"]), "little")
            for i, text in enumerate(case["input"]["values"]["numbers"].split()):
                value = int(text) if source == "integers" else float(text)
                pairs.append((value, bits >> i * element.bits & 2**element.bits - 1))
    assert pairs
    return pairs


def value_of(element, code):
    name = DTYPE_NAMES[element]
    raw = code.to_bytes(max(element.bits // 8, 1), "little")
    return float(np.frombuffer(raw, getattr(ml_dtypes, name, name))[0])


@pytest.mark.parametrize("element", [t.FLOAT16, t.FLOAT32, t.FLOAT64], ids=lambda each: each.name)
def test_numbers_round_as_numpy_rounds_them(element):
    for value, code in stored(element, "numbers"):
        with np.errstate(over="ignore"):
            assert repr(value_of(element, code)) == repr(float(np.dtype(element.name).type(value)))


@pytest.mark.parametrize("element", FLOATS, ids=lambda each: each.name)
def test_no_neighbouring_code_is_nearer(element):
    """ml_dtypes may round twice, so it only decodes here."""
    unsigned = element == t.FLOAT8_E8M0
    for value, code in stored(element, "numbers") + stored(element, "integers"):
        if not math.isfinite(value) or not math.isfinite(value_of(element, code)):
            continue
        error = abs(Fraction(value_of(element, code)) - Fraction(value))
        for other in (code - 1, code + 1):
            legal = other in (range(1, 255) if unsigned else range(2**element.bits))
            if legal and math.isfinite(value_of(element, other)):
                rival = abs(Fraction(value_of(element, other)) - Fraction(value))
                wins_tie = code > other if unsigned else code % 2 == 0
                assert error < rival or (error == rival and wins_tie), value


@pytest.mark.parametrize(
    "element", [each for each in t.TYPES if "int" in each.category], ids=lambda each: each.name
)
def test_integer_types_round_to_even_and_saturate(element):
    info = ml_dtypes.iinfo(getattr(ml_dtypes, element.name, element.name))
    for value, code in stored(element, "numbers") + stored(element, "integers"):
        whole = value if isinstance(value, int) else float(np.rint(value))
        assert code == int(min(max(whole, int(info.min)), int(info.max))) % 2**element.bits, value


def test_the_example_of_rounding_once():
    assert (
        value_of(t.FLOAT32, dict(stored(t.FLOAT32, "integers"))[2**53 + 2**29 + 1]) == 2**53 + 2**30
    )
