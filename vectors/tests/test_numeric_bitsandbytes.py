"""NF4, against bitsandbytes."""

import numpy as np
import pytest

from hurray_vectors import element_types as t
from hurray_vectors.numeric import Array, dense, quant, read
from hurray_vectors.schemes import Nf4

torch = pytest.importorskip("torch", reason="bitsandbytes needs PyTorch, which is not installed")
bnb = pytest.importorskip("bitsandbytes.functional", reason="bitsandbytes is not installed")


def test_the_levels_are_theirs():
    assert list(quant.NF4_LEVELS) == bnb.get_4bit_type("nf4", device="cpu").tolist()


@pytest.mark.parametrize("block_size", [64, 128])
def test_their_blocks_keep_their_values(block_size):
    weights = torch.randn(5, 256, generator=torch.Generator().manual_seed(4))
    packed, state = bnb.quantize_4bit(weights, blocksize=block_size, quant_type="nf4")
    # bitsandbytes has the even element in the high nibble (ruling foreign-formats).
    codes = [code for byte in packed.flatten().tolist() for code in divmod(byte, 16)]
    assert set(codes) == set(range(16))
    tensor = dense.build(Array(t.UINT4, (5, 256), tuple(codes)))
    tensor = quant.attach(tensor, Nf4(1, block_size), state.absmax.tolist())
    theirs = bnb.dequantize_4bit(packed, state).numpy()
    assert np.array(read.values(tensor), np.float32).tobytes() == theirs.tobytes()
