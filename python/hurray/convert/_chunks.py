"""A tensor's bytes, a chunk at a time: reading them, and packing and unpacking their elements."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ._model import Bytes, ConvertError

# A multiple of 8 and of every GGUF block, so that a chunk always packs into whole bytes.
CHUNK_ELEMENTS = 2**20


def read_chunks(file: BinaryIO, size: int, step: int) -> Iterator[Bytes]:
    """The next `size` bytes of `file`, `step` at a time."""
    for start in range(0, size, step):
        data = file.read(min(step, size - start))
        if len(data) < min(step, size - start):
            raise ConvertError("the file ends inside its data")
        yield np.frombuffer(data, np.uint8)


def file_chunks(path: Path, offset: int, size: int, step: int) -> Iterator[Bytes]:
    with path.open("rb") as file:
        file.seek(offset)
        yield from read_chunks(file, size, step)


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
