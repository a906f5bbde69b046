"""GGUF's block types that have an exact Hurray form (ruling foreign-formats).

A GGUF block is its scale and then 32 codes, with elements j and j+16 sharing a byte. Hurray keeps
the scales in a buffer of their own, and packs neighbours.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import hurray

from ._chunks import buffer_of
from ._model import Blocks, Bytes, ConvertError

SIZE = 32
STORAGE = {"Q8_0": "int8", "Q5_0": "int8", "Q4_0": "int4", "MXFP4": "float4_e2m1"}
BLOCK_BYTES = {"Q8_0": 34, "Q5_0": 22, "Q4_0": 18, "MXFP4": 17}

# Hurray forbids a zero scale, so a block of zeros has this one (rulings zero-scale and e8m0-zero).
_ONE, _LEAST_EXPONENT = 0x3C00, 0x01
# The scale that ggml's quantizers give a block of zeros, which the way back restores.
_ZERO_SCALE = {"Q8_0": 0x0000, "Q5_0": 0x8000, "Q4_0": 0x8000, "MXFP4": 0x00}


def type_of(scheme: str, storage: str, block_size: int, scale_type: str) -> str | None:
    """The GGUF type of symmetric, whole blocks along the last axis of a row-major tensor."""
    if block_size != SIZE or (scheme == "per_block" and scale_type != "float16"):
        return None
    forms = {("per_block", "int8"): "Q8_0", ("per_block", "int4"): "Q4_0"}
    return (forms | {("mxfp", "float4_e2m1"): "MXFP4"}).get((scheme, storage))


def to_pieces(blocks: Blocks, shape: tuple[int, ...]) -> Iterator[Any]:
    kind = blocks.kind
    if 0 in shape:
        yield tensor(kind, shape, b"", b"")
    for chunk in blocks.chunks():
        codes, scales = _split(kind, chunk.reshape(-1, BLOCK_BYTES[kind]))
        own_shape = (*[1] * (len(shape) - 1), len(codes) * SIZE)
        yield tensor(kind, own_shape, codes.reshape(-1), scales.view(np.uint8))


def from_pieces(kind: str, pieces: Callable[[], Iterator[Any]]) -> Blocks:
    def chunks() -> Iterator[Bytes]:
        code_bytes, scale_bytes = widths(kind)
        for piece in pieces():
            codes = buffer_of(piece, 0).reshape(-1, code_bytes)
            yield _join(kind, codes, buffer_of(piece, 1).reshape(-1, scale_bytes)).reshape(-1)

    return Blocks(kind, chunks)


def tensor(kind: str, shape: tuple[int, ...], codes: object, scales: object) -> Any:
    axis = len(shape) - 1
    scheme: Any = hurray.PerBlockAffine.symmetric(axis, SIZE, 1, hurray.float16)
    if kind == "MXFP4":
        scheme = hurray.MXFP(axis, SIZE, 1)
    dtype = hurray.Dtype.from_name(STORAGE[kind])
    return hurray.Tensor(codes, dtype, list(shape), aux_buffers=[scales], quantization=scheme)


def fits_five_bits(piece: Any) -> bool:
    codes = buffer_of(piece, 0).view(np.int8)
    return bool(codes.min(initial=0) >= -16 and codes.max(initial=0) < 16)


def widths(kind: str) -> tuple[int, int]:
    """The bytes of a Hurray block's codes, and of its scale."""
    return SIZE if STORAGE[kind] == "int8" else SIZE // 2, 1 if kind == "MXFP4" else 2


def _halves(packed: Bytes) -> Bytes:
    return np.hstack([packed & 0x0F, packed >> 4])


def _split(kind: str, blocks: Bytes) -> tuple[Any, Any]:
    if kind == "MXFP4":
        scales, codes = blocks[:, 0].copy(), _halves(blocks[:, 1:])
        empty = scales == 0
        if (scales == 0xFF).any() or (codes[empty] & 0x07).any():
            raise _no_form("an MXFP4 block has the scale 2^-127 or 2^128")
        scales[empty], codes[empty] = _LEAST_EXPONENT, 0
    else:
        scales = blocks[:, :2].copy().view("<u2").reshape(-1)
        if (scales & 0x7C00 == 0x7C00).any():
            raise _no_form(f"a {kind} block has a scale that is not finite")
        if kind == "Q8_0":
            codes = blocks[:, 2:].copy()
        elif kind == "Q4_0":
            codes = _halves(blocks[:, 2:]) ^ np.uint8(8)
        else:
            fifth = np.unpackbits(blocks[:, 2:6], axis=1, bitorder="little")
            codes = (_halves(blocks[:, 6:]) | fifth << 4) - np.uint8(16)
        empty = scales & 0x7FFF == 0
        scales[empty], codes[empty] = _ONE, 0
    return codes if STORAGE[kind] == "int8" else codes[:, ::2] | codes[:, 1::2] << 4, scales


def _join(kind: str, codes: Bytes, scale_bytes: Bytes) -> Bytes:
    scales = scale_bytes.copy().view("u1" if kind == "MXFP4" else "<u2")
    stand_in = _LEAST_EXPONENT if kind == "MXFP4" else _ONE
    scales[(scales[:, 0] == stand_in) & ~codes.any(axis=1)] = _ZERO_SCALE[kind]
    parts = [scales.view(np.uint8)]
    if kind == "Q8_0":
        return np.hstack([*parts, codes])
    if kind == "Q5_0":
        codes = codes + np.uint8(16)
        parts.append(np.packbits(codes >> 4, axis=1, bitorder="little"))
    else:
        codes = np.stack([codes & 0x0F, codes >> 4], axis=2).reshape(-1, SIZE)
        codes = codes ^ np.uint8(8) if kind == "Q4_0" else codes
    return np.hstack([*parts, codes[:, :16] & 0x0F | codes[:, 16:] << 4])


def _no_form(reason: str) -> ConvertError:
    return ConvertError(
        f"{reason}, which Hurray cannot hold; pass --dequantize to write its values"
    )
