"""A tensor's bytes, a chunk at a time: cutting them anew, and packing and unpacking elements."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

import hurray

from ._model import Bytes, Plain

# A multiple of 8 and of every GGUF block, so that a chunk always packs into whole bytes.
CHUNK_ELEMENTS = 2**20


def recut(chunks: Iterable[Bytes], size: int) -> Iterator[Bytes]:
    """The same bytes in pieces of `size`, of which only the last may be shorter."""
    piece, filled = aligned(size), 0
    for chunk in chunks:
        while len(chunk):
            count = min(len(chunk), size - filled)
            piece[filled : filled + count] = chunk[:count]
            chunk, filled = chunk[count:], filled + count
            if filled == size:
                yield piece
                piece, filled = aligned(size), 0
    if filled:
        yield piece[:filled]


def floats(item: Plain) -> Iterator[Bytes]:
    """The chunks of a real tensor, as float32."""
    dtype = hurray.Dtype.from_name(item.dtype)
    for chunk in item.chunks():
        if item.dtype == "float32":
            yield chunk
        else:
            count = len(chunk) // item.itemsize
            yield dequantized(hurray.Tensor(pack_bits(chunk, item.bits), dtype, [count]))


def dequantized(tensor: Any) -> Bytes:
    return buffer_of(hurray.dequantize(tensor), 0)


def buffer_of(tensor: Any, index: int) -> Bytes:
    return np.frombuffer(memoryview(tensor.buffer(index)), np.uint8)


def pack_bits(codes: Bytes, bits: int) -> Bytes:
    """From a byte an element to Hurray's packing: one run of bits, lowest first."""
    if bits >= 8:
        return codes
    if bits == 1:
        return np.packbits(codes, bitorder="little")
    group = 8 // math.gcd(8, bits)
    padded = np.pad(codes, (0, -len(codes) % group))
    spread = np.unpackbits(padded[:, None], axis=1, count=bits, bitorder="little")
    return np.packbits(spread, bitorder="little")


def unpack_bits(data: Bytes, bits: int, count: int) -> Bytes:
    if bits >= 8:
        return data
    spread = np.unpackbits(data, count=count * bits, bitorder="little").reshape(count, bits)
    return np.packbits(spread, axis=1, bitorder="little").reshape(count)


def aligned(size: int) -> Bytes:
    """Memory that a Hurray tensor can use without a copy."""
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size]
