"""Tensors out to NumPy, SciPy and PyTorch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core, _dense, dtype as types
from ._arguments import optional_module, options, refuse_copy
from ._errors import UnsupportedError
from ._layouts import CooLayout
from ._stored import Stored
from ._to_dlpack import to_torch_capsule
from ._types import is_numpy_type, numpy_type

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


def to_numpy(tensor: Stored, dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    if dtype is None or optional_module("numpy").dtype(dtype) == numpy_type(tensor.dtype):
        return _core.to_numpy(tensor, copy)
    array = _core.to_numpy(tensor, None)
    refuse_copy(copy, f"{tensor.dtype} has to be converted to {dtype}")
    return array.astype(dtype)


def compressed_matrix(kind: Any, shape: object, data: Any, indices: Any, pointers: Any) -> Any:
    """A matrix of these very arrays. SciPy's constructors would narrow the indices in a copy."""
    matrix = kind(shape, dtype=data.dtype)
    matrix.data, matrix.indices, matrix.indptr = data, indices, pointers
    return matrix


def _checked_indices(tensor: Stored, library: str) -> list[Any]:
    """The index arrays as int64, once they are known to be safe for `library` to follow."""
    name = tensor.layout.name
    if name not in ("coo", "csr", "csc"):
        raise UnsupportedError(f"{library} has no sparse format for a {name} tensor")
    if tensor._fields.is_quantized or tensor.size is None:
        raise UnsupportedError(f"{library} cannot hold a quantized or dynamic tensor")
    _core.check(tensor, "full", options(permissive=True))
    names = {
        "coo": ["indices"],
        "csr": ["col_indices", "row_ptr"],
        "csc": ["row_indices", "col_ptr"],
    }
    return [_core.to_numpy(getattr(tensor, part), None).view("int64") for part in names[name]]


def _scipy_version() -> tuple[int, ...]:
    return tuple(map(int, optional_module("scipy").__version__.split(".")[:2]))


def to_scipy(tensor: Stored) -> Any:
    sparse = optional_module("scipy.sparse")
    indices = _checked_indices(tensor, "SciPy")
    if not is_numpy_type(tensor.dtype) or tensor.dtype.name == "float16":
        raise UnsupportedError(f"SciPy's sparse matrices cannot hold {tensor.dtype}")
    values = _core.to_numpy(tensor.values, None)
    if tensor.layout.name == "coo":
        make = sparse.coo_matrix if tensor.ndim == 2 else sparse.coo_array
        return make((values, tuple(indices[0].T)), shape=tensor.shape)
    kind = getattr(sparse, f"{tensor.layout.name}_matrix")
    if _scipy_version() < (1, 15):  # Its csgraph needs the int32 that the constructor narrows to.
        return kind((values, *indices), shape=tensor.shape)
    return compressed_matrix(kind, tensor.shape, values, *indices)


def to_torch(tensor: Stored, copy: bool | None) -> Any:
    if why := _core.why_not_an_array(tensor):
        raise BufferError(f"cannot make a dense PyTorch tensor: {why}")
    torch = optional_module("torch")
    if tensor.dtype is types.float4_e2m1:
        return _to_float4_pairs(tensor, copy)
    if tensor.dtype.bit_width == 6:
        raise BufferError(f"PyTorch has no type for {tensor.dtype}")
    data = _core.buffers_of(tensor)[0]
    if data.is_host and not data.is_writable and not copy:
        refuse_copy(copy, "the memory is read-only, and PyTorch would write to it regardless")
        copy = True
    return torch.utils.dlpack.from_dlpack(to_torch_capsule(tensor, copy))


def _to_float4_pairs(tensor: Stored, copy: bool | None) -> Any:
    shape = tensor._fields.shape
    if not shape or shape[-1] % 2:
        raise BufferError(f"PyTorch holds float4 in pairs, and the shape is {shape}")
    if tensor.layout.name != "row_major" or tensor._fields.byte_offset:
        refuse_copy(copy, "PyTorch's float4 pairs are row-major")
        tensor = _dense.row_major_copy(tensor)
    pairs = tensor._component(0, types.uint8, (*shape[:-1], shape[-1] // 2))
    return to_torch(pairs, copy).view(optional_module("torch").float4_e2m1fn_x2)


def to_torch_sparse(tensor: Stored) -> Any:
    torch = optional_module("torch")
    indices = [
        torch.from_numpy(array if array.flags.writeable else array.copy())
        for array in _checked_indices(tensor, "PyTorch")
    ]
    values, layout = to_torch(tensor.values, None), tensor.layout
    if isinstance(layout, CooLayout):
        return torch.sparse_coo_tensor(
            indices[0].T,
            values,
            tensor.shape,
            is_coalesced=layout.is_sorted,
            check_invariants=False,
        )
    make = getattr(torch, f"sparse_{layout.name}_tensor")
    return make(indices[1], indices[0], values, tensor.shape, check_invariants=False)
