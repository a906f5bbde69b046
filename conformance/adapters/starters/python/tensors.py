"""What Level 1 asks beyond the descriptor: buffer sizes, element addresses and exact bits.

It covers the Tier 1 types in layouts 0x01 to 0x09, and follows the files of spec/layouts/.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import sparse
from reader import (
    BIT_WIDTHS,
    COLUMN_MAJOR,
    COO,
    CSC,
    CSF,
    CSR,
    MORTON,
    ROW_MAJOR,
    STRIDED,
    TILED,
    read_descriptor,
    require,
)

DYNAMIC = 2**64 - 1


class Tensor:
    def __init__(self, descriptor: bytes) -> None:
        self.fields = read_descriptor(descriptor)
        self.layout = self.fields["layout_tag"]
        self.bits = BIT_WIDTHS[self.fields["type_tag"]]
        self.shape = self.axes("shape")
        require(DYNAMIC not in self.shape, "a dimension is still dynamic")

    def axes(self, name: str) -> list[int]:
        return [self.fields[f"{name}[{i}]"] for i in range(self.fields["rank"])]

    def sizes(self) -> dict[int, int]:
        """The fewest bytes of each buffer whose size the descriptor alone decides."""
        if self.layout < COO:
            return {0: self.fields["byte_offset"] + ceil_div(self.span() * self.bits, 8)}
        nnz, rank = self.fields["nnz"], len(self.shape)
        if self.layout == COO:
            counts = {1: nnz * rank}
        elif self.layout == CSF:
            counts = {1: 2, 2 * rank: nnz}
        else:
            counts = {1: nnz, 2: self.shape[0 if self.layout == CSR else 1] + 1}
        return {0: ceil_div(nnz * self.bits, 8)} | {i: 8 * n for i, n in counts.items()}

    def span(self) -> int:
        """How many elements of a dense layout's buffer lie at or after `byte_offset`."""
        if 0 in self.shape:
            return 0
        if self.layout == TILED:
            tile = self.tile_shape("")
            grid = list(map(ceil_div, self.shape, tile))
            return self.linear_span(self.fields["outer_layout"], "outer_strides", grid) * prod(tile)
        if self.layout == MORTON:
            require(sum(self.axes("morton_bits")) < 64, "the Morton code needs over 63 bits")
            return 1 << sum(self.axes("morton_bits"))
        return self.linear_span(self.layout, "strides", self.shape)

    def linear_span(self, layout: int, strides: str, shape: Sequence[int]) -> int:
        if layout != STRIDED:
            return prod(shape)
        steps = zip(self.axes(strides), shape, strict=True)
        return 1 + sum(max(0, stride * (extent - 1)) for stride, extent in steps)

    def offset(self, index: Sequence[int]) -> int:
        """Where an element of a dense layout lies, in elements from the one at `byte_offset`."""
        if self.layout == MORTON:
            rank, bits = len(index), self.axes("morton_bits")
            places = ((d, b) for d in range(rank) for b in range(min(bits[d], 64)))
            return sum((index[d] >> b & 1) << (b * rank + d) for d, b in places)
        if self.layout == TILED:
            return self.tiled_offset("", self.shape, index)
        return self.linear_offset(self.layout, "strides", self.shape, index)

    def linear_offset(
        self, layout: int, strides: str, shape: Sequence[int], index: Sequence[int]
    ) -> int:
        if layout == ROW_MAJOR:
            return sum(i * prod(shape[k + 1 :]) for k, i in enumerate(index))
        if layout == COLUMN_MAJOR:
            return sum(i * prod(shape[:k]) for k, i in enumerate(index))
        require(layout == STRIDED, "a tile order is unknown")
        return sum(i * stride for i, stride in zip(index, self.axes(strides), strict=True))

    def tile_shape(self, level: str) -> list[int]:
        tile = self.axes(level + "tile_shape")
        require(0 not in tile, "a tile is empty")
        return tile

    def tiled_offset(self, level: str, shape: Sequence[int], index: Sequence[int]) -> int:
        tile = self.tile_shape(level)
        grid = list(map(ceil_div, shape, tile))
        which = [i // extent for i, extent in zip(index, tile, strict=True)]
        within = [i % extent for i, extent in zip(index, tile, strict=True)]
        outer, inner = self.fields[level + "outer_layout"], self.fields[level + "inner_layout"]
        start = self.linear_offset(outer, level + "outer_strides", grid, which) * prod(tile)
        if inner == TILED:
            return start + self.tiled_offset(level + "inner.", tile, within)
        return start + self.linear_offset(inner, level + "inner_strides", tile, within)

    def elements(self, buffers: Sequence[bytes]) -> Iterator[bytes]:
        """The stored bits of each element, in row-major order."""
        for i, size in self.sizes().items():
            require(len(buffers[i]) >= size, f"buffer {i} is too short")
        indices = product(*map(range, self.shape)) if 0 not in self.shape else ()
        if self.layout < COO:
            return (self.load(buffers[0], self.offset(index)) for index in indices)
        stored = {index: at for at, index in enumerate(self.stored_indices(buffers))}
        zero = bytes(ceil_div(self.bits, 8))
        return (self.load(buffers[0], stored[i]) if i in stored else zero for i in indices)

    def stored_indices(self, buffers: Sequence[bytes]) -> list[sparse.Index]:
        nnz = self.fields["nnz"]
        if self.layout == COO:
            return sparse.coo(self.shape, nnz, buffers)
        if self.layout == CSF:
            return sparse.csf(self.shape, nnz, self.axes("mode_order"), buffers)
        if self.layout == CSC:
            return [index[::-1] for index in sparse.csr(self.shape[::-1], nnz, buffers)]
        return sparse.csr(self.shape, nnz, buffers)

    def load(self, data: bytes, offset: int) -> bytes:
        """spec/memory-layout.md, Element Address Computation."""
        byte, bit = divmod(self.fields["byte_offset"] * 8 + offset * self.bits, 8)
        end = byte + ceil_div(self.bits, 8)
        require(byte >= 0 and end <= len(data), "an element lies outside its buffer")
        return bytes([data[byte] >> bit & 1]) if self.bits == 1 else data[byte:end]


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
