"""PyTorch tensors in and out, by DLPack."""

from __future__ import annotations

from typing import Any

from . import _core, _dense
from . import dtype as types
from ._arguments import optional_module, refuse_copy
from ._dlpack import view_of_dlpack
from ._errors import UnsupportedError
from ._layouts import CooLayout, CscLayout, CsrLayout
from ._sparse import checked_indices, from_parts
from ._tensor import Tensor


def to_torch(tensor: Tensor, copy: bool | None) -> Any:
    if why := _dense.why_not_an_array(tensor):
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
    return torch.utils.dlpack.from_dlpack(tensor.__dlpack__(copy=copy))


def _to_float4_pairs(tensor: Tensor, copy: bool | None) -> Any:
    shape = tensor._fields.shape
    if not shape or shape[-1] % 2:
        raise BufferError(f"PyTorch holds float4 in pairs, and the shape is {shape}")
    if tensor.layout.name != "row_major" or tensor._fields.byte_offset:
        refuse_copy(copy, "PyTorch's float4 pairs are row-major")
        tensor = _dense.row_major_copy(tensor)
    pairs = tensor._component(0, types.uint8, (*shape[:-1], shape[-1] // 2))
    return to_torch(pairs, copy).view(optional_module("torch").float4_e2m1fn_x2)


def to_torch_sparse(tensor: Tensor) -> Any:
    torch = optional_module("torch")
    indices = [
        torch.from_numpy(array if array.flags.writeable else array.copy())
        for array in checked_indices(tensor, "PyTorch")
    ]
    values, layout = tensor.values.to_torch(), tensor.layout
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
    return _dense.shared_or_copied(view, copy) if view.layout.is_dense else view
