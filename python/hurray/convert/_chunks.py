"""A tensor's bytes, a chunk at a time: cutting them anew, and packing and unpacking elements."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

import hurray

from .._types import numpy_type
from ._model import Bytes, Plain

# A multiple of 8 and of every GGUF block, so that a chunk always packs into whole bytes.
CHUNK_ELEMENTS = 2**20

# A type of each width. The library packs and unpacks any of them without changing a bit.
_SUB_BYTE = {
    each.bit_width: each
    for each in map(hurray.Dtype.from_name, ("bool", "uint2", "uint4", "float6_e2m3"))
}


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
    return buffer_of(hurray.from_numpy(codes.view(numpy_type(_SUB_BYTE[bits]))), 0)


def unpack_bits(data: Bytes, bits: int, count: int) -> Bytes:
    if bits >= 8:
        return data
    return hurray.Tensor(data, _SUB_BYTE[bits], [count]).to_numpy().view(np.uint8)


def aligned(size: int) -> Bytes:
    """Memory that a Hurray tensor can use without a copy."""
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size]
