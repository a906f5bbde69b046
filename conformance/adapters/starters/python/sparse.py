"""The index of each stored value of a sparse tensor, with its layout's invariants checked."""

import struct
from collections.abc import Sequence
from itertools import pairwise

from reader import require

Index = tuple[int, ...]


def integers(buffer: bytes, count: int) -> tuple[int, ...]:
    require(len(buffer) >= 8 * count, "an index buffer is too short")
    return struct.unpack_from(f"<{count}Q", buffer)


def coo(shape: Sequence[int], nnz: int, buffers: Sequence[bytes]) -> list[Index]:
    rank = len(shape)
    flat = integers(buffers[1], nnz * rank)
    require(all(i < shape[k % rank] for k, i in enumerate(flat)), "an index is out of bounds")
    indices = [flat[n * rank : (n + 1) * rank] for n in range(nnz)]
    require(len(set(indices)) == nnz, "an index is stored twice")
    return indices


def csr(shape: Sequence[int], nnz: int, buffers: Sequence[bytes]) -> list[Index]:
    rows: list[Index] = [(row,) for row in range(shape[0])]
    indices = children(rows, buffers[2], buffers[1], shape[1])
    require(len(indices) == nnz, "the last pointer is not nnz")
    return indices


def csf(
    shape: Sequence[int], nnz: int, mode_order: Sequence[int], buffers: Sequence[bytes]
) -> list[Index]:
    paths: list[Index] = [()]
    for level, axis in enumerate(mode_order):
        paths = children(paths, buffers[2 * level + 1], buffers[2 * level + 2], shape[axis])
        require(nnz > 0 or not paths, "an empty tensor has a node")
    require(len(paths) == nnz, "the last pointer is not nnz")
    return [tuple(path[mode_order.index(axis)] for axis in range(len(shape))) for path in paths]


def children(parents: Sequence[Index], pos: bytes, crd: bytes, extent: int) -> list[Index]:
    """One compressed level: each parent, followed by each coordinate in its slice of `crd`."""
    pointers = integers(pos, len(parents) + 1)
    require(pointers[0] == 0, "the first pointer is not 0")
    require(all(a <= b for a, b in pairwise(pointers)), "the pointers go down")
    coordinates = integers(crd, pointers[-1])
    require(all(i < extent for i in coordinates), "an index is out of bounds")
    found: list[Index] = []
    for parent, (start, end) in zip(parents, pairwise(pointers), strict=True):
        siblings = coordinates[start:end]
        require(all(a < b for a, b in pairwise(siblings)), "the indices of a slice do not rise")
        found += [(*parent, i) for i in siblings]
    return found
