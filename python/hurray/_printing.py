"""How tensors are shown."""

from __future__ import annotations

import math
from contextvars import ContextVar, Token

from . import _core, _dense
from ._arguments import choice
from ._errors import Error
from ._stored import Stored

_sparse_display = ContextVar("sparse_display", default="metadata")
_DISPLAYS = {"metadata": "metadata", "content": "content"}
_PARTS = {
    "coo": ("indices", "values"),
    "csr": ("values", "col_indices", "row_ptr"),
    "csc": ("values", "row_indices", "col_ptr"),
    "csf": ("values",),
}
# The most elements that are copied or formatted to show a tensor's values.
_MOST_TOUCHED = 1 << 16
_SHOWN_PER_AXIS = 6  # By NumPy, of a large array.


def get_print_options() -> dict[str, str]:
    """The options of this thread or task."""
    return {"sparse_display": _sparse_display.get()}


def set_print_options(*, sparse_display: str | None = None) -> None:
    """Whether this thread or task shows a sparse tensor's "metadata" or also its "content"."""
    if sparse_display is not None:
        _sparse_display.set(choice(_DISPLAYS, sparse_display, "sparse_display"))


class PrintOptionsCtx:
    """As set_print_options, for a `with` block."""

    def __init__(self, *, sparse_display: str | None = None) -> None:
        if sparse_display is not None:
            choice(_DISPLAYS, sparse_display, "sparse_display")
        self._display = sparse_display
        self._tokens: list[Token[str]] = []

    def __enter__(self) -> PrintOptionsCtx:
        self._tokens.append(_sparse_display.set(self._display or _sparse_display.get()))
        return self

    def __exit__(self, _exc_type: object, _exc_val: object, _exc_tb: object) -> None:
        _sparse_display.reset(self._tokens.pop())


def print_options(*, sparse_display: str | None = None) -> PrintOptionsCtx:
    """As set_print_options, for a `with` block."""
    return PrintOptionsCtx(sparse_display=sparse_display)


def _values(tensor: Stored) -> str | None:
    copied = tensor.dtype.is_sub_byte or not _dense.has_strides(tensor)
    shape = tensor._fields.shape
    if math.prod(n if copied else min(n, _SHOWN_PER_AXIS) for n in shape) > _MOST_TOUCHED:
        return None
    try:
        return str(_core.to_numpy(tensor, None))
    except (Error, ImportError, BufferError, ValueError):
        return None


def tensor_str(tensor: Stored) -> str:
    return _values(tensor) or tensor_repr(tensor)


def tensor_repr(tensor: Stored) -> str:
    if (values := _values(tensor)) is not None:
        return f"hurray.Tensor({values}, dtype={tensor.dtype})"
    layout = tensor.layout.name
    shown = [f"layout={layout!r}"] if layout != "row_major" else []
    shown.append(f"shape={tensor.shape}")
    if layout in _PARTS:
        shown.append(f"nnz={tensor.nnz}")
    shown.append(f"dtype={tensor.dtype}")
    if tensor._fields.is_quantized:
        shown.append(f"quantization={tensor._fields.scheme or 'unknown'}")
    if layout in _PARTS and _sparse_display.get() == "content":
        shown += [f"{part}={getattr(tensor, part)}" for part in _PARTS[layout]]
    if tensor.device.tag != 0 or layout not in _PARTS:
        shown.append(f"device={tensor.device!r}")
    return f"hurray.Tensor({', '.join(shown)})"
