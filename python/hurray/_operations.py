"""The library's work on whole tensors. Each function takes arrays too, and releases the GIL."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace

from . import _core, _schemes, dtype as types
from ._arguments import choice, view_options
from ._layouts import ROW_MAJOR, Layout
from ._operands import as_operand
from ._sections import Statistics
from ._tensor import Composite, Tensor
from ._types import Dtype, as_dtype

_NEED_PARAMETERS = ("tiled", "block_paged", "composite")
_Q4_0 = ("per_block", True, types.int4, types.float16)


def _target(layout: Layout | str) -> Layout | str:
    if isinstance(layout, Layout):
        return layout
    if not isinstance(layout, str):
        raise TypeError(f"layout must be a hurray Layout or a name, not {type(layout).__name__}")
    if layout in _NEED_PARAMETERS:
        raise ValueError(f"the layout {layout!r} needs parameters: give a Layout and not its name")
    return layout


def to_layout(
    tensor: object,
    layout: Layout | str,
    *,
    sequence_lengths: Sequence[int] | None = None,
    memory_limit: int | None = None,
    work_limit: int | None = None,
) -> Tensor | Composite:
    """A copy in another layout, with every element's bits unchanged. A composite is merged.

    `layout` is a Layout, or the name of one that needs no parameters. Fields that describe the
    data, such as nnz, are worked out. `sequence_lengths` are a paged tensor's token counts. A
    result of more than `memory_limit` bytes, by default 16 GiB, raises MemoryError. So does
    visiting more than `work_limit` elements beyond those that are stored, by default 2**28.
    """
    view = view_options(sequence_lengths, memory_limit, work_limit)
    result: Tensor | Composite = _core.relayout(as_operand(tensor), _target(layout), view)
    return result


def quantize(
    tensor: object,
    scheme: str,
    *,
    dtype: Dtype | None = None,
    axis: int | None = None,
    block_size: int | None = None,
    symmetric: bool = True,
    scale_type: Dtype = types.float32,
    full_range: bool | None = None,
    layout: Layout | str | None = None,
    sequence_lengths: Sequence[int] | None = None,
    memory_limit: int | None = None,
    work_limit: int | None = None,
) -> Tensor:
    """Quantizes by "per_tensor", "per_channel", "per_block", "nf4" or "mxfp".

    `dtype` is that of the codes. Channels lie along axis 0 and blocks along the last axis, unless
    `axis` says otherwise. `symmetric` is for the three affine schemes, `scale_type` for per_block.
    `full_range` uses the most negative code too; by default only GGUF's Q4_0 form does, which is
    symmetric int4 blocks with float16 scales. The last arguments are as for to_layout.
    """
    kind = choice(_schemes.BY_NAME, scheme, "scheme")
    source, usual_block = as_operand(tensor), kind._BLOCK_SIZE
    if block_size is not None and not usual_block:
        raise ValueError(f"{scheme} has no block_size")
    if axis is None:
        axis = max(source.ndim - 1, 0) if usual_block else 0
    elif not -source.ndim <= axis < source.ndim:
        raise ValueError(f"axis is {axis}, and the tensor has {source.ndim} dimensions")
    storage, scale_type = as_dtype(dtype or kind._STORAGE), as_dtype(scale_type)
    if full_range is None:
        full_range = (scheme, symmetric, storage, scale_type) == _Q4_0
    spec = SimpleNamespace(
        scheme=scheme,
        storage=storage,
        axis=axis + source.ndim if axis < 0 else axis,
        block_size=usual_block if block_size is None else block_size,
        symmetric=symmetric,
        scale_type=scale_type,
        full_range=full_range,
        layout=_target(layout or ROW_MAJOR),
    )
    if isinstance(layout, Layout) and layout.is_virtual:
        raise ValueError("a composite head cannot be quantized")
    view = view_options(sequence_lengths, memory_limit, work_limit)
    return _core.quantize(source, spec, view)


def dequantize(
    tensor: object,
    dtype: Dtype = types.float32,
    *,
    sequence_lengths: Sequence[int] | None = None,
    permissive: bool = False,
    memory_limit: int | None = None,
    work_limit: int | None = None,
) -> Tensor:
    """The values of any real tensor or composite, row-major, in a float type of 16 to 64 bits.

    `permissive` gives MXFP's two reserved scale codes the values that OCP gives them. A quantized
    row-major, column-major or strided tensor on a device is converted there, to the same bits.
    """
    source, element = as_operand(tensor), as_dtype(dtype)
    if isinstance(source, Tensor) and _core.is_placed(source):
        number = source._device_id
        return _core.dequantize_on_device(source, number, element, permissive)._on(number)
    view = view_options(sequence_lengths, memory_limit, work_limit, permissive)
    return _core.dequantize(source, element, view)


def compute_statistics(
    tensor: object, *, sequence_lengths: Sequence[int] | None = None, work_limit: int | None = None
) -> Statistics:
    """The statistics section that the values give."""
    view = view_options(sequence_lengths, work_limit=work_limit)
    return _core.statistics(as_operand(tensor), view)
