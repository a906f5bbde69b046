"""COO, CSR, CSC and CSF: building, and listing the stored entries."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..descriptor import Descriptor
from ..element_types import UINT64
from ..layouts import Coo, Csc, Csf, Csr, Layout
from ..tensor import Tensor
from . import codec
from .array import Array, Index

LAYOUTS = (Coo, Csr, Csc, Csf)


def coo(array: Array, stored: Iterable[Index] | None = None) -> Tensor:
    """Stores the indices `stored`, in that order; by default, each element with a bit set."""
    order = _stored(array, stored)
    layout = Coo(len(order), is_sorted=order == sorted(order))
    return _tensor(array, layout, order, [i for index in order for i in index])


def csr(array: Array, stored: Iterable[Index] | None = None) -> Tensor:
    return _compressed(array, stored, major=0)


def csc(array: Array, stored: Iterable[Index] | None = None) -> Tensor:
    return _compressed(array, stored, major=1)


def csf(
    array: Array, stored: Iterable[Index] | None = None, mode_order: Index | None = None
) -> Tensor:
    modes = mode_order or tuple(range(len(array.shape)))
    if len(modes) < 3 or sorted(modes) != list(range(len(array.shape))):
        raise ValueError(f"CSF needs rank 3 or more and a permutation of the axes, not {modes}")
    paths = {tuple(index[mode] for mode in modes): index for index in _stored(array, stored)}
    parents: list[Index] = [()]
    levels = []
    for depth in range(1, len(modes) + 1):
        nodes = sorted({path[:depth] for path in paths})
        children = Counter(node[:-1] for node in nodes)
        levels += [pointers(children[parent] for parent in parents), [node[-1] for node in nodes]]
        parents = nodes
    return _tensor(array, Csf(len(paths), modes), [paths[leaf] for leaf in parents], *levels)


def pointers(counts: Iterable[int]) -> list[int]:
    return list(itertools.accumulate(counts, initial=0))


def _stored(array: Array, stored: Iterable[Index] | None) -> list[Index]:
    return [index for index, code in array.items() if code] if stored is None else list(stored)


def _compressed(array: Array, stored: Iterable[Index] | None, major: int) -> Tensor:
    if len(array.shape) != 2:
        raise ValueError(f"CSR and CSC need rank 2, not the shape {array.shape}")
    order = sorted(_stored(array, stored), key=lambda index: (index[major], index[1 - major]))
    counts = Counter(index[major] for index in order)
    starts = pointers(counts[line] for line in range(array.shape[major]))
    layout = Csc(len(order)) if major else Csr(len(order))
    return _tensor(array, layout, order, [index[1 - major] for index in order], starts)


def _tensor(array: Array, layout: Layout, order: Sequence[Index], *lists: Sequence[int]) -> Tensor:
    codes = dict(array.items())
    return Tensor.holding(
        Descriptor(array.element_type, array.shape, layout),
        codec.pack(array.element_type, (codes[index] for index in order)),
        *(codec.pack(UINT64, integers) for integers in lists),
    )


def index_arrays(tensor: Tensor) -> list[list[int]]:
    """The contents of the layout's buffers after the first."""
    layout = tensor.descriptor.layout
    count = 2 * len(layout.mode_order) if isinstance(layout, Csf) else 2 - isinstance(layout, Coo)
    return [codec.unpack(UINT64, data) for data in tensor.data[1 : 1 + count]]


def entries(tensor: Tensor) -> dict[Index, int]:
    """The code of each stored element of a valid tensor, in storage order."""
    element_type = tensor.descriptor.element_type
    places = enumerate(_stored_indices(tensor))
    return {index: codec.load(element_type, tensor.data[0], place) for place, index in places}


def _stored_indices(tensor: Tensor) -> Iterator[Index]:
    layout, shape, arrays = tensor.descriptor.layout, tensor.descriptor.shape, index_arrays(tensor)
    match layout:
        case Coo(nnz):
            rank = len(shape)
            yield from (tuple(arrays[0][i * rank : (i + 1) * rank]) for i in range(nnz))
        case Csr() | Csc():
            minor, starts = arrays
            by_column = isinstance(layout, Csc)
            for line in range(shape[by_column]):
                for other in minor[starts[line] : starts[line + 1]]:
                    yield (other, line) if by_column else (line, other)
        case Csf(_, modes):
            paths: list[Index] = [()]
            for pos, crd in zip(arrays[::2], arrays[1::2], strict=True):
                paths = [
                    (*path, c) for k, path in enumerate(paths) for c in crd[pos[k] : pos[k + 1]]
                ]
            yield from (tuple(path[modes.index(d)] for d in range(len(shape))) for path in paths)
        case _:
            raise ValueError(f"{layout.name} is not a sparse layout")
