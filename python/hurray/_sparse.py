"""Sparse tensors from their arrays, and SciPy's matrices in and out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _core, _dense
from ._arguments import optional_module, options, refuse_copy
from ._errors import InvalidDescriptorError, UnsupportedError
from ._layouts import CooLayout, CscLayout, CsrLayout, Layout, RowMajorLayout
from ._numpy import from_numpy, is_numpy_type
from ._tensor import FULL, Tensor


def _buffer(array: Any, copy: bool | None) -> _core.Buffer:
    tensor = array if isinstance(array, Tensor) else from_numpy(array, copy=copy)
    if _core.layout_tag_of(tensor) != RowMajorLayout._TAG or tensor._fields.byte_offset:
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
    np = optional_module("numpy")
    values, indices = np.asarray(values), np.asarray(indices)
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
    matrix = _compressed(type(matrix), matrix.shape, matrix.data, *signed)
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


def _compressed(kind: Any, shape: object, data: Any, indices: Any, pointers: Any) -> Any:
    """A matrix of these very arrays. SciPy's constructors would narrow the indices in a copy."""
    matrix = kind(shape, dtype=data.dtype)
    matrix.data, matrix.indices, matrix.indptr = data, indices, pointers
    return matrix


def checked_indices(tensor: Tensor, library: str) -> list[Any]:
    """The index arrays as int64, once they are known to be safe for `library` to follow."""
    name = tensor.layout.name
    if name not in ("coo", "csr", "csc"):
        raise UnsupportedError(f"{library} has no sparse format for a {name} tensor")
    if tensor._fields.quantization is not None or tensor.size is None:
        raise UnsupportedError(f"{library} cannot hold a quantized or dynamic tensor")
    _core.check(tensor, FULL, options(permissive=True))
    names = {
        "coo": ["indices"],
        "csr": ["col_indices", "row_ptr"],
        "csc": ["row_indices", "col_ptr"],
    }
    return [getattr(tensor, part).to_numpy().view("int64") for part in names[name]]


def to_scipy(tensor: Tensor) -> Any:
    sparse = optional_module("scipy.sparse")
    indices = checked_indices(tensor, "SciPy")
    if not is_numpy_type(tensor.dtype) or tensor.dtype.name == "float16":
        raise UnsupportedError(f"SciPy's sparse matrices cannot hold {tensor.dtype}")
    values = tensor.values.to_numpy()
    if tensor.layout.name == "coo":
        make = sparse.coo_matrix if tensor.ndim == 2 else sparse.coo_array
        return make((values, tuple(indices[0].T)), shape=tensor.shape)
    kind = getattr(sparse, f"{tensor.layout.name}_matrix")
    return _compressed(kind, tensor.shape, values, *indices)
