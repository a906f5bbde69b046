"""Tensors from PyTorch's, by DLPack."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ._arguments import optional_module, refuse_copy, refuse_mask
from ._dense import is_dense
from ._errors import UnsupportedError
from ._from_dlpack import shared_or_copied, view_of_dlpack
from ._from_sparse import from_parts
from ._layouts import CooLayout, CscLayout, CsrLayout
from ._tensor import Tensor


def _is_ascending(coordinates: Any) -> bool:
    """Whether the columns of a NumPy array are in lexicographic order, with none repeated."""
    if coordinates.size == 0:
        return True
    np = optional_module("numpy")
    steps = np.diff(coordinates)
    first_change = (steps != 0).argmax(axis=0, keepdims=True)
    return bool((np.take_along_axis(steps, first_change, axis=0) > 0).all())


def _coalesced(coordinates: Any, values: Any, shape: Sequence[int]) -> tuple[Any, Any]:
    """The entries in order, with repeated ones summed."""
    torch = optional_module("torch")
    tensor = torch.sparse_coo_tensor(coordinates, values, shape, check_invariants=True).coalesce()
    return tensor.indices().numpy(), tensor.values()


def _from_coo(tensor: Any, copy: bool | None) -> Tensor:
    refuse_copy(copy, "PyTorch's COO indices are the transpose of Hurray's")
    tensor = tensor.coalesce()
    coordinates, values = tensor.indices().numpy(), tensor.values()
    if not _is_ascending(coordinates):  # PyTorch takes any CSR's coordinates for coalesced.
        coordinates, values = _coalesced(coordinates, values, tensor.shape)
    layout = CooLayout(values.numel(), is_sorted=True)
    return from_parts(from_torch(values), [coordinates.T], tensor.shape, layout, None)


def _from_compressed(tensor: Any, copy: bool | None) -> Tensor:
    np, by_rows = optional_module("numpy"), tensor.layout == optional_module("torch").sparse_csr
    pointers = (tensor.crow_indices() if by_rows else tensor.ccol_indices()).numpy()
    minor = (tensor.col_indices() if by_rows else tensor.row_indices()).numpy()
    values, slices = tensor.values(), np.arange(len(pointers))
    coordinates = np.stack([np.repeat(slices[:-1], np.diff(pointers)), minor])
    if not _is_ascending(coordinates):  # As the product of two sparse matrices leaves them.
        refuse_copy(copy, "the indices are unsorted or repeated")
        shape = tensor.shape if by_rows else tensor.shape[::-1]
        (major, minor), values = _coalesced(coordinates, values, shape)
        pointers = np.searchsorted(major, slices)
    layout = (CsrLayout if by_rows else CscLayout)(values.numel())
    return from_parts(from_torch(values, copy=copy), [minor, pointers], tensor.shape, layout, copy)


def _from_sparse(tensor: Any, copy: bool | None) -> Tensor:
    torch = optional_module("torch")
    compressed = tensor.layout in (torch.sparse_csr, torch.sparse_csc) and tensor.ndim == 2
    if tensor.dense_dim() or not (compressed or tensor.layout == torch.sparse_coo):
        raise UnsupportedError(
            f"Hurray has no layout for a block, batched or hybrid tensor ({tensor.layout})"
        )
    return _from_compressed(tensor, copy) if compressed else _from_coo(tensor, copy)


def view_of_torch(tensor: Any, copy: bool | None) -> Tensor:
    """As from_torch, at any alignment if it is dense."""
    torch = optional_module("torch")
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"expected a torch.Tensor, not {type(tensor).__name__}")
    if tensor.device.type != "cpu" and not (tensor.is_cuda and tensor.layout == torch.strided):
        raise UnsupportedError(
            f"the tensor is on {tensor.device}, and only the CPU's and dense CUDA tensors are "
            "shared: call its cpu() first"
        )
    if tensor.is_quantized:
        raise UnsupportedError("call the tensor's dequantize() first, then hurray.quantize")
    refuse_mask(tensor)
    tensor = tensor.detach()
    if tensor.layout != torch.strided:
        return _from_sparse(tensor, copy)
    if tensor.is_cuda:
        with torch.cuda.device(tensor.device):  # It exports only from the current device.
            return view_of_dlpack(tensor, copy)
    return view_of_dlpack(tensor, copy)


def from_torch(tensor: Any, *, copy: bool | None = None) -> Tensor:
    """A tensor from a dense or sparse (COO, CSR, CSC) torch.Tensor. It shares as from_numpy."""
    view = view_of_torch(tensor, copy)
    return shared_or_copied(view, copy) if is_dense(view) else view
