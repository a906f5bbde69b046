"""Tensors from PyTorch's, by DLPack."""

from __future__ import annotations

from typing import Any

from ._arguments import optional_module, refuse_copy
from ._dense import is_dense
from ._errors import UnsupportedError
from ._from_dlpack import view_of_dlpack
from ._from_memory import shared_or_copied
from ._from_sparse import from_parts
from ._layouts import CooLayout, CscLayout, CsrLayout
from ._tensor import Tensor


def _from_sparse(tensor: Any, copy: bool | None) -> Tensor:
    torch = optional_module("torch")
    compressed = tensor.layout in (torch.sparse_csr, torch.sparse_csc) and tensor.ndim == 2
    if tensor.dense_dim() or not (compressed or tensor.layout == torch.sparse_coo):
        raise UnsupportedError(
            f"Hurray has no layout for a block, batched or hybrid tensor ({tensor.layout})"
        )
    if not compressed:
        refuse_copy(copy, "PyTorch's COO indices are the transpose of Hurray's")
        tensor = tensor.coalesce()
    values = from_torch(tensor.values(), copy=copy)
    count = tensor.values().numel()
    if tensor.layout == torch.sparse_csr:
        indices = [tensor.col_indices().numpy(), tensor.crow_indices().numpy()]
        return from_parts(values, indices, tensor.shape, CsrLayout(count), copy)
    if tensor.layout == torch.sparse_csc:
        indices = [tensor.row_indices().numpy(), tensor.ccol_indices().numpy()]
        return from_parts(values, indices, tensor.shape, CscLayout(count), copy)
    indices = [tensor.indices().numpy().T]
    return from_parts(values, indices, tensor.shape, CooLayout(count, is_sorted=True), copy)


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
    tensor = tensor.detach()
    if tensor.layout != torch.strided:
        return _from_sparse(tensor, copy)
    if tensor.is_conj() or tensor.is_neg():
        refuse_copy(copy, "the tensor is a lazy conjugate or negation")
        tensor = tensor.resolve_conj().resolve_neg()
    if tensor.is_cuda:
        with torch.cuda.device(tensor.device):  # It exports only from the current device.
            return view_of_dlpack(tensor, copy)
    return view_of_dlpack(tensor, copy)


def from_torch(tensor: Any, *, copy: bool | None = None) -> Tensor:
    """A tensor from a dense or sparse (COO, CSR, CSC) torch.Tensor. It shares as from_numpy."""
    view = view_of_torch(tensor, copy)
    return shared_or_copied(view, copy) if is_dense(view) else view
