"""Making a golden vector of a quantized layer of a million elements."""

import numpy as np
import pytest

from hurray import vectors


@pytest.mark.parametrize("scheme", ["per_tensor", "per_channel", "per_block", "nf4", "mxfp"])
def test_add_and_export(benchmark, tmp_path, scheme):
    weight = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)

    def make():
        pack = vectors.Pack("acme")
        pack.add("layer", weight, quantization=scheme)
        pack.export(tmp_path)

    benchmark.pedantic(make, rounds=3)
