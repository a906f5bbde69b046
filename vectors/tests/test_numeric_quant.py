"""Dequantization, against NumPy's broadcasting and gguf."""

import gguf
import numpy as np
import pytest

from hurray_vectors import describe, element_types as t
from hurray_vectors.numeric import Array, dense, quant, read
from hurray_vectors.schemes import Mxfp, PerBlock, PerChannel, PerTensor

SHAPE = (6, 5, 7)
GGML = gguf.GGMLQuantizationType


def assert_same_bits(tensor, expected):
    ours = np.array(read.values(tensor), np.float32)
    assert ours.view(np.uint32).tolist() == expected.ravel().view(np.uint32).tolist()


@pytest.fixture
def random():
    return np.random.default_rng(4)


@pytest.fixture
def codes(random):
    return random.integers(-128, 128, SHAPE, np.int8)


def affine(codes, scales, zero_points):
    return (codes.astype(np.int64) - zero_points).astype(np.float32) * scales.astype(np.float32)


def test_per_tensor(codes):
    tensor = quant.attach(dense.build(Array.from_numpy(codes)), PerTensor(-0.0371, 9))
    assert_same_bits(tensor, affine(codes, np.array(-0.0371), 9))


@pytest.mark.parametrize("axis", range(3))
def test_per_channel(random, codes, axis):
    shape = [n if k == axis else 1 for k, n in enumerate(SHAPE)]
    scales, points = random.normal(size=shape), random.integers(-128, 128, shape)
    parameters = scales.ravel().tolist(), points.ravel().tolist()
    tensor = quant.attach(dense.build(Array.from_numpy(codes)), PerChannel(axis, 1, 2), *parameters)
    assert_same_bits(tensor, affine(codes, scales, points))


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("zero_point_buffer", [1, 2])
def test_per_block_with_partial_blocks(random, codes, axis, zero_point_buffer):
    grid = (*np.delete(SHAPE, axis), 2)
    scales, points = random.normal(size=grid).astype(np.float16), random.integers(-99, 99, grid)
    scheme = PerBlock(axis, 4, 1, zero_point_buffer, t.FLOAT16)
    parameters = scales.ravel().tolist(), points.ravel().tolist()
    tensor = quant.attach(dense.build(Array.from_numpy(codes)), scheme, *parameters)

    def spread(per_block):
        return np.moveaxis(per_block.repeat(4, -1)[..., : SHAPE[axis]], -1, axis)

    assert_same_bits(tensor, affine(codes, spread(scales), spread(points)))
    assert tensor.descriptor == describe(t.INT8, SHAPE, None, scheme)


def nibbles(packed):
    """GGUF pairs element j with element j + 16."""
    return np.concatenate([packed & 15, packed >> 4], axis=1)


def from_gguf(kind, blocks):
    """The element type and codes of the ruling foreign-formats."""
    if kind == GGML.Q8_0:
        return t.INT8, blocks[:, 2:]
    if kind == GGML.Q5_0:
        fifth = np.unpackbits(blocks[:, 2:6], axis=1, bitorder="little")
        return t.INT8, (nibbles(blocks[:, 6:]) | fifth << 4) - np.uint8(16)
    if kind == GGML.Q4_0:
        return t.INT4, nibbles(blocks[:, 2:]) ^ 8
    return t.FLOAT4_E2M1, nibbles(blocks[:, 1:])


@pytest.mark.parametrize(
    "kind", [GGML.Q8_0, GGML.Q5_0, GGML.Q4_0, GGML.MXFP4], ids=lambda k: k.name
)
def test_gguf_blocks_keep_their_values(random, kind):
    weights = (random.normal(size=(6, 96)) * np.logspace(-2, 2, 6)[:, None]).astype(np.float32)
    packed = gguf.quants.quantize(weights, kind)
    blocks = packed.reshape(weights.size // 32, -1)
    element_type, codes = from_gguf(kind, blocks)
    if kind == GGML.MXFP4:
        scheme, scales = Mxfp(1, 32), 2.0 ** (blocks[:, 0].astype(int) - 127)
    else:
        scheme, scales = PerBlock(1, 32, 1, None, t.FLOAT16), blocks[:, :2].copy().view("<f2")
    array = Array(element_type, weights.shape, tuple(codes.ravel().tolist()))
    tensor = quant.attach(dense.build(array), scheme, scales.ravel().tolist())
    assert_same_bits(tensor, gguf.quants.dequantize(packed, kind))
