"""COO, CSR, CSC and CSF: building, and listing the stored entries."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..descriptor import Descriptor
from ..element_types import UINT64, ElementType
from ..layouts import Coo, Csc, Csf, Csr, Layout
from ..tensor import Tensor
from . import codec, dense
from .array import Array, Index, Indices, index_array, require_listable

LAYOUTS = (Coo, Csr, Csc, Csf)
"""The classes of the sparse layouts, for `isinstance`."""


@dataclass(frozen=True, eq=False)
class Entries:
    """The elements that a tensor of `element_type` and `shape` stores.

    There is one of `codes` for each column of `index`.
    """

    element_type: ElementType
    shape: tuple[int, ...]
    index: Indices
    codes: codec.Codes

    @staticmethod
    def of(array: Array, stored: Iterable[Index] | None = None) -> "Entries":
        """The indices `stored`, in that order; by default, each element with a bit set."""
        if stored is None:
            index = index_array(array.shape)[:, array.all != 0]
        else:
            listed = list(stored)
            index = np.array(listed, np.int64).reshape(len(listed), len(array.shape)).T
        codes = array.all[dense.positions(array.shape, index)]
        return Entries(array.element_type, array.shape, index, codes)

    def sorted(self, axes: Iterable[int]) -> "Entries":
        """A copy in lexicographic order, with the first of `axes` as the most significant."""
        order = np.lexsort(self.index[list(axes)][::-1])
        return Entries(self.element_type, self.shape, self.index[:, order], self.codes[order])

    def tensor(self, layout: Layout) -> Tensor:
        """In a sparse layout, whose `nnz` and `is_sorted` are worked out here."""
        if isinstance(layout, Coo):
            in_order = np.array_equal(self.index, self.sorted(range(len(self.shape))).index)
            return self._holding(Coo(len(self.codes), in_order), self.index.T)
        if isinstance(layout, Csf):
            return self._tree(layout.mode_order)
        if len(self.shape) != 2:
            raise ValueError(f"CSR and CSC need rank 2, not the shape {self.shape}")
        kind, major = (Csc, 1) if isinstance(layout, Csc) else (Csr, 0)
        own = self.sorted((major, 1 - major))
        lines = np.arange(require_listable(self.shape[major]) + 1)
        starts = np.searchsorted(own.index[major], lines)
        return own._holding(kind(len(own.codes)), own.index[1 - major], starts)

    def _tree(self, modes: Index) -> Tensor:
        if len(modes) < 3 or sorted(modes) != list(range(len(self.shape))):
            raise ValueError(f"CSF needs rank 3 or more and a permutation of the axes, not {modes}")
        own, nnz = self.sorted(modes), len(self.codes)
        # A node is known by its first leaf, and starts wherever the path down to it changes.
        changes, parents = np.arange(nnz) == 0, np.zeros(1, np.int64)
        levels: list[ArrayLike] = []
        for coordinates in own.index[list(modes)]:
            changes[1:] |= coordinates[1:] != coordinates[:-1]
            nodes = np.flatnonzero(changes)
            levels += [np.searchsorted(nodes, np.append(parents, nnz)), coordinates[nodes]]
            parents = nodes
        return own._holding(Csf(nnz, modes), *levels)

    def _holding(self, layout: Layout, *integers: ArrayLike) -> Tensor:
        return Tensor.holding(
            Descriptor(self.element_type, self.shape, layout),
            codec.pack(self.element_type, self.codes),
            *(codec.pack(UINT64, np.ravel(each)) for each in integers),
        )


def coo(array: Array, stored: Iterable[Index] | None = None) -> Tensor:
    """Stores the indices `stored`, in that order; by default, each element with a bit set."""
    return Entries.of(array, stored).tensor(Coo(0))


def csr(array: Array, stored: Iterable[Index] | None = None) -> Tensor:
    """As `coo`, for a matrix, with the entries sorted by row."""
    return Entries.of(array, stored).tensor(Csr(0))


def csc(array: Array, stored: Iterable[Index] | None = None) -> Tensor:
    """As `coo`, for a matrix, with the entries sorted by column."""
    return Entries.of(array, stored).tensor(Csc(0))


def csf(
    array: Array, stored: Iterable[Index] | None = None, mode_order: Index | None = None
) -> Tensor:
    """As `coo`, for rank 3 or more. By default the levels store the axes in order."""
    return Entries.of(array, stored).tensor(Csf(0, mode_order or tuple(range(len(array.shape)))))


def pointers(counts: Iterable[int]) -> list[int]:
    """Where each run of `counts` starts, and then where the last one ends."""
    return list(itertools.accumulate(counts, initial=0))


def index_arrays(tensor: Tensor) -> list[list[int]]:
    """The contents of the layout's buffers after the first."""
    layout = tensor.descriptor.layout
    count = 2 * len(layout.mode_order) if isinstance(layout, Csf) else 2 - isinstance(layout, Coo)
    return [codec.unpack(UINT64, data) for data in tensor.data[1 : 1 + count]]


def entries(tensor: Tensor) -> Entries:
    """What a valid tensor stores, in storage order."""
    d, index = tensor.descriptor, _stored_indices(tensor)
    codes = codec.unpack_all(d.element_type, tensor.data[0], index.shape[1])
    return Entries(d.element_type, d.shape, index, codes)


def _stored_indices(tensor: Tensor) -> Indices:
    layout, shape = tensor.descriptor.layout, tensor.descriptor.shape

    def integers(buffer: int, count: int) -> Indices:
        return codec.unpack_all(UINT64, tensor.data[buffer], count).astype(np.int64)

    match layout:
        case Coo(nnz):
            return integers(1, nnz * len(shape)).reshape(nnz, len(shape)).T
        case Csr(nnz) | Csc(nnz):
            by_column = isinstance(layout, Csc)
            lines = shape[by_column]
            major = np.repeat(np.arange(lines), np.diff(integers(2, lines + 1)))
            return np.array([integers(1, nnz), major] if by_column else [major, integers(1, nnz)])
        case Csf(_, modes):
            paths = np.empty((0, 1), np.int64)
            for level in range(len(modes)):
                pos = integers(2 * level + 1, paths.shape[1] + 1)
                crd = integers(2 * level + 2, int(pos[-1]))
                paths = np.vstack([np.repeat(paths, np.diff(pos), axis=1), crd])
            return paths[np.argsort(modes)]
    raise ValueError(f"{layout.name} is not a sparse layout")
