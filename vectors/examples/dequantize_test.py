"""python make_vectors.py && pytest dequantize_test.py"""

import json
from pathlib import Path

import numpy as np
import pytest

GOLDEN = Path("golden")


def dequantize(codes, scales, block_size):
    """Stands for your own code."""
    nibbles = np.stack([codes & 0xF, codes >> 4], axis=-1).astype(np.int8)
    signed = np.where(nibbles < 8, nibbles, nibbles - 16)
    return scales[:, None] * signed.reshape(-1, block_size)


@pytest.mark.parametrize("name", json.loads((GOLDEN / "index.json").read_text())["cases"])
def test_dequantize(name):
    folder = GOLDEN / name
    (tensor,) = json.loads((folder / "case.json").read_text())["input"]["tensor"]
    codes = np.fromfile(folder / "buffer0.bin", np.uint8)
    values = dequantize(codes, np.load(folder / "scales.npy"), tensor["block_size"])
    assert np.array_equal(values.reshape(tensor["shape"]), np.load(folder / "expected_values.npy"))
