"""Sparse tensors from their arrays, and from SciPy's matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _core, _dense
from ._arguments import optional_module, refuse_copy, refuse_mask, unmasked_array
from ._errors import InvalidDescriptorError, UnsupportedError
from ._from_numpy import from_numpy
from ._layouts import CooLayout, CscLayout, CsrLayout, Layout
from ._tensor import Tensor
from ._to_arrays import compressed_matrix


def _buffer(array: Any, copy: bool | None) -> _core.Buffer:
    tensor = array if isinstance(array, Tensor) else from_numpy(array, copy=copy)
    if not _dense.is_row_major(tensor) or tensor._fields.byte_offset:
        refuse_copy(copy, "an array is not contiguous")
        tensor = _dense.row_major_copy(tensor)
    return _core.buffers_of(tensor)[0]


def _index_buffer(array: Any, copy: bool | None) -> _core.Buffer:
    if array.dtype.kind not in "iu" and array.size:
        raise UnsupportedError(f"indices must be integers, not {array.dtype}")
    if array.dtype.kind == "i" and array.size and array.min() < 0:
        raise InvalidDescriptorError(f"an index is {array.min()}, expected 0 or more")
    if array.itemsize == 8 and array.dtype.isnative:
        return _buffer(array, copy)  # An int64 that is not negative is the same uint64.
    refuse_copy(copy, f"Hurray's indices are uint64, and these are {array.dtype}")
    return _buffer(array.astype("uint64", order="C"), None)


def from_parts(
    values: Tensor, indices: Sequence[Any], shape: Sequence[int], layout: Layout, copy: bool | None
) -> Tensor:
    """A sparse tensor from its values and its NumPy index arrays."""
    buffers = [_index_buffer(array, copy) for array in indices]
    return Tensor(_buffer(values, copy), values.dtype, shape, aux_buffers=buffers, layout=layout)


def sparse_coo(
    values: Any, indices: Any, shape: Sequence[int], *, copy: bool | None = None
) -> Tensor:
    """A COO tensor from `values` of shape [nnz] and `indices` of shape [nnz, len(shape)]."""
    values, indices = unmasked_array(values), unmasked_array(indices)
    if values.ndim != 1 or indices.shape != (values.size, len(shape)):
        raise InvalidDescriptorError(
            f"values has the shape {values.shape} and indices {indices.shape}, "
            f"expected (nnz,) and (nnz, {len(shape)})"
        )
    return from_parts(from_numpy(values, copy=copy), [indices], shape, CooLayout(values.size), copy)


def from_scipy(matrix: Any, *, copy: bool | None = None) -> Tensor:
    """A tensor from a SciPy sparse matrix or array, sharing each part as from_numpy does.

    CSR, CSC and COO keep their format, and the others become CSR. Indices are sorted and
    duplicates summed in a copy; `matrix` is not changed.
    """
    if not optional_module("scipy.sparse").issparse(matrix):
        raise TypeError(f"expected a SciPy sparse matrix, not {type(matrix).__name__}")
    refuse_mask(getattr(matrix, "data", None))
    if matrix.format == "coo" or matrix.ndim != 2:
        refuse_copy(copy, "SciPy keeps an index array for each dimension, and Hurray's COO has one")
        matrix = matrix.tocoo(copy=True)
        matrix.sum_duplicates()
        indices = optional_module("numpy").stack(matrix.coords, axis=1)
        return sparse_coo(matrix.data, indices, matrix.shape)
    if matrix.format not in ("csr", "csc"):
        refuse_copy(copy, f"Hurray has no {matrix.format} layout")
        matrix = matrix.tocsr()
    # SciPy's flags go stale when its arrays are edited, and it cannot work on the unsigned
    # indices that programs set by hand for pyhurray.
    signed = (a.view(f"i{a.itemsize}") for a in (matrix.indices, matrix.indptr))
    matrix = compressed_matrix(type(matrix), matrix.shape, matrix.data, *signed)
    if not matrix.has_canonical_format:
        refuse_copy(copy, "the indices are unsorted or repeated")
        matrix = matrix.copy()
        matrix.sum_duplicates()
    count = int(matrix.indptr[-1])
    layout = (CsrLayout if matrix.format == "csr" else CscLayout)(count)
    indices = [matrix.indices[:count], matrix.indptr]
    return from_parts(
        from_numpy(matrix.data[:count], copy=copy), indices, matrix.shape, layout, copy
    )
