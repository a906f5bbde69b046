"""examples/cpp/embed_and_project.cpp, against NumPy. Both start from the same codes and scales."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import hurray
from hurray import _core

PROGRAM = Path(_core.__file__).parents[2] / "tests" / "embed_and_project"


@pytest.fixture
def model(path):
    """The table's and the matrix's values, worked out by NumPy alone."""
    random = np.random.default_rng(1)
    nibbles = random.integers(-8, 8, (500, 64), np.int8)
    block_scales = random.uniform(0.01, 0.1, (500, 2)).astype(np.float16)
    packed = (nibbles[:, ::2] & 15 | nibbles[:, 1::2] << 4).view(np.uint8)
    blocks = hurray.PerBlockAffine.symmetric(1, 32, 1, hurray.float16)
    codes = random.integers(-127, 128, (20, 64), np.int8)
    row_scales = random.uniform(0.001, 0.01, 20).astype(np.float32)
    rows = hurray.PerChannelAffine.symmetric(0, 1)
    embedding = hurray.Tensor(
        packed, hurray.dtype.int4, nibbles.shape, aux_buffers=[block_scales], quantization=blocks
    )
    output = hurray.Tensor(
        codes, hurray.int8, codes.shape, aux_buffers=[row_scales], quantization=rows
    )
    hurray.save(path, {"embedding": embedding, "output": output})
    return nibbles * block_scales.astype(float).repeat(32, axis=1), codes * row_scales[:, None]


def run(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)


def test_the_logits_are_numpy_s(model, path):
    (table, matrix), tokens = model, [499, 0, 123, 123]
    logits = np.array(run(path, *tokens).stdout.split(), float)
    np.testing.assert_allclose(logits, matrix @ table[tokens].mean(axis=0), rtol=1e-4, atol=1e-5)


def test_a_token_outside_the_table(model, path):
    done = run(path, 500)
    assert done.returncode == 1 and '"embedding": index out of bounds' in done.stderr
