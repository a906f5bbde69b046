"""From an array to a tensor in any layout and scheme, and from a shape to a descriptor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from . import arguments, element_types as t, foreign, layouts, quantizing, sizing
from .descriptor import DYNAMIC, Descriptor
from .doubts import padded_shape, row_major_strides
from .layouts import BlockPaged
from .numeric import Array, codec, dense, paged, quant, read, sparse
from .numeric.array import index_array
from .numeric.composite import Tree
from .quantizing import Reals
from .schemes import Mxfp, Nf4, PerBlock, PerTensor, Scheme
from .sections import Buffer
from .tensor import Tensor
from .validity import require_valid

# More than any layout and scheme need together.
_STAND_INS = (Buffer(0),) * 131


def describe(
    element_type: Any,
    shape: Any,
    layout: Any = None,
    quantization: Any = None,
    byte_offset: int = 0,
) -> Descriptor:
    """A descriptor with exact CPU buffers. Add other sections with `dataclasses.replace`.

    The element type, the layout and the scheme are objects or names, as for `from_array`.
    """
    kind, extents = arguments.element_type("element_type", element_type), arguments.shape_of(shape)
    placed = arguments.layout(layout, extents)
    scheme = None if quantization is None else arguments.scheme(quantization, extents)
    if scheme and not isinstance(quantization, Scheme):
        scheme = after_buffers(scheme, len(sizing.describe(kind, extents, placed).buffers))
    offset = arguments.integer("byte_offset", byte_offset)
    # A dynamic tensor's buffers have no size yet.
    static = tuple(0 if extent == DYNAMIC else extent for extent in extents)
    try:
        return replace(sizing.describe(kind, static, placed, scheme, offset), shape=extents)
    except (ArithmeticError, LookupError, ValueError):
        _checked(kind, extents, placed, scheme)  # It says which rule is in the formulas' way.
        raise


def from_array(
    array: Any,
    layout: Any = None,
    quantization: Any = None,
    *,
    storage: Any = None,
    scales: Any = None,
    zero_points: Any = None,
    axis: int | None = None,
    block_size: int | None = None,
    symmetric: bool | None = None,
    scale_type: Any = None,
    sequence_lengths: Sequence[int] | None = None,
    page_size: int | None = None,
    block_table: Sequence[Sequence[int]] | None = None,
) -> Tensor:
    """The tensor that holds `array`: one of NumPy, PyTorch, SciPy or `hurray`, or a list.

    `layout` and `quantization` are objects of this package or of `hurray`, or names. The array's
    values are quantized to the element type `storage`, under scales that are fitted to them. With
    `scales`, an array of integers or of the storage type holds the codes themselves.
    docs/golden-vectors.md has the rest.
    """
    if symmetric not in (None, True, False):
        raise arguments.WrongKind("symmetric", "True or False", symmetric)
    tuning = {"axis": axis, "block_size": block_size, "symmetric": symmetric}
    tuning |= {"scale_type": scale_type}
    given = {"storage": storage, "scales": scales, "zero_points": zero_points}
    if isinstance(array, list | tuple) and array and all(getattr(a, "ndim", 0) == 3 for a in array):
        array, sequence_lengths = _joined(array, layout, page_size, sequence_lengths)
    paging = (sequence_lengths, page_size, block_table)
    if quantization is None:
        for name in (name for name, value in (tuning | given).items() if value is not None):
            raise ValueError(f"{name} needs a quantization")
    source = foreign.take("array", array)
    if not isinstance(source, Array):
        if layout is None and quantization is None and page_size is None and len(source) == 1:
            return _with_lengths(source[0], sequence_lengths)
        source = _contents(source, sequence_lengths)
    if layout is None and any(each is not None for each in paging):
        layout = "block_paged"
    placed, pages = arguments.layout(layout, source.shape), None
    if isinstance(placed, BlockPaged):
        placed, pages = _paginated(placed, source.shape, isinstance(layout, str), *paging)
    elif any(each is not None for each in paging):
        raise ValueError("sequence_lengths, page_size and block_table need the layout block_paged")
    if quantization is None:
        tensor = _laid_out(source, _checked(source.element_type, source.shape, placed, None), pages)
    else:
        wish = _Quantization(quantization, storage, scales, zero_points, tuning)
        tensor = _quantized(source, None if layout is None else placed, pages, wish)
    return replace(tensor, lengths=pages.lengths if pages else None)


def after_buffers(scheme: Scheme, count: int) -> Scheme:
    """`scheme` with its parameters in buffers of their own, which follow `count` others."""
    if not isinstance(scheme, quant.Buffered):
        return scheme
    moved: dict[str, Any] = {"scale_buffer": count}
    if quant.zero_point_buffer(scheme) is not None:
        moved["zero_point_buffer"] = count + 1
    return replace(scheme, **moved)


def _joined(
    sequences: Sequence[Any], layout: Any, page_size: int | None, lengths: Sequence[int] | None
) -> tuple[Any, Sequence[int] | None]:
    """For a paged cache, a list of arrays of rank 3 holds one sequence in each."""
    if page_size is None and lengths is None and getattr(layout, "name", layout) != "block_paged":
        return sequences, lengths
    arrays = [foreign.numbers("a sequence", each) for each in sequences]
    return np.concatenate(arrays), [*map(len, arrays)] if lengths is None else lengths


def _with_lengths(tensor: Tensor, lengths: Sequence[int] | None) -> Tensor:
    if lengths is None:
        return tensor
    return replace(tensor, lengths=arguments.integers("sequence_lengths", lengths))


def _contents(tensors: list[Tensor], lengths: Sequence[int] | None) -> Array:
    """The logical elements of a tensor that has a layout, dequantized and merged."""
    first, tree = _with_lengths(tensors[0], lengths), Tree.of(tensors)
    if tree.rule == layouts.GROUP:
        raise ValueError("a group is no single array: give it to Pack.add as it is")
    if first.descriptor.quantization is None:
        return read.logical(tree, first.lengths)
    codes = codec.encode_all(t.FLOAT32, read.value_arrays(first, first.lengths)[0])
    return Array.of_codes(t.FLOAT32, first.descriptor.shape, codes)


def _checked(
    element_type: t.ElementType,
    shape: tuple[int, ...],
    layout: layouts.Layout,
    scheme: Scheme | None,
) -> Descriptor:
    """A descriptor that passes every rule, with stand-ins for its buffers."""
    moved = scheme and after_buffers(scheme, len(_STAND_INS) - 2)
    d = Descriptor(element_type, shape, layout, _STAND_INS, quantization=moved)
    require_valid(d)
    return d


@dataclass(frozen=True)
class _Pages:
    lengths: tuple[int, ...]
    table: list[tuple[int, ...]]


def _paginated(
    layout: BlockPaged,
    shape: tuple[int, ...],
    named: bool,
    sequence_lengths: object,
    page_size: object,
    block_table: object,
) -> tuple[BlockPaged, _Pages]:
    """By default there is one sequence, and the sequences take the pool's pages in order."""
    if page_size is not None:
        layout = replace(layout, page_size=arguments.integer("page_size", page_size))
    _checked(t.INT8, shape, layout, None)
    given = shape[:1] if sequence_lengths is None else sequence_lengths
    lengths = arguments.integers("sequence_lengths", given)
    if sum(lengths) != shape[0] or min(lengths, default=0) < 0:
        raise ValueError(f"sequence_lengths {lengths} do not add up to the {shape[0]} tokens")
    needs = [-(-length // layout.page_size) for length in lengths]
    table = [tuple(range(*ends)) for ends in pairwise(sparse.pointers(needs))]
    if block_table is not None:
        rows = arguments.items("block_table", block_table, "a list of pages for each sequence")
        if len(rows) != len(lengths):
            raise ValueError(f"block_table has {len(rows)} rows for {len(lengths)} sequences")
        # A table that is one array pads its shorter rows.
        table = [arguments.integers("block_table", r)[:n] for r, n in zip(rows, needs, strict=True)]
    if named:
        pool = 1 + max((page for row in table for page in row), default=-1)
        layout = replace(layout, num_pages=pool, num_seqs=len(lengths))
    elif layout.num_seqs != len(lengths):
        raise ValueError(f"the layout has {layout.num_seqs} sequences: give their sequence_lengths")
    paged.require_room(layout, lengths, table)
    return layout, _Pages(lengths, table)


def _laid_out(
    array: Array, d: Descriptor, pages: _Pages | None, source: Array | None = None
) -> Tensor:
    """A sparse layout stores each element that has a bit set in `source`, or else in `array`."""
    if isinstance(d.layout, sparse.LAYOUTS):
        kept = (source or array).all != 0
        index = index_array(array.shape)[:, kept]
        entries = sparse.Entries(array.element_type, array.shape, index, array.all[kept])
        return entries.tensor(d.layout)
    if isinstance(d.layout, BlockPaged) and pages:
        return paged.build(array, d.layout, pages.lengths, pages.table)
    return dense.build(array, d.layout)


@dataclass(frozen=True)
class _Quantization:
    """The arguments of `from_array` that bear on it, as they were given."""

    scheme: Any
    storage: Any
    scales: Any
    zero_points: Any
    tuning: dict[str, Any]


def _quantized(
    source: Array, layout: layouts.Layout | None, pages: _Pages | None, wish: _Quantization
) -> Tensor:
    d = _described(source, layout or layouts.RowMajor(), wish)
    scheme, values = d.quantization, _finite_values(source)
    slots = None
    if isinstance(d.layout, BlockPaged) and pages:
        slots = paged.slots_of(d.layout.page_size, pages.table, pages.lengths)
    which = quant.parameter_index(d, index_array(d.shape), slots)
    scales, points = _parameters(d, values, which, wish)
    if wish.scales is not None and _holds_codes(source, d):
        codes = _exact_codes(d.element_type, values)
    else:
        codes = quantizing.nearest_codes(d, values, scales[which], points[which])
    whole = padded_shape(d)
    if layout is None and whole != d.shape:
        # The one form of a partial block that every reading allows (ruling partial-block).
        d = replace(d, layout=layouts.Strided(row_major_strides(whole)))
    tensor = _laid_out(Array.of_codes(d.element_type, d.shape, codes), d, pages, source)
    if layout is None:
        size = d.element_type.byte_size(math.prod(whole))
        tensor = Tensor.holding(tensor.descriptor, tensor.data[0].ljust(size, b"\0"))
    if isinstance(scheme, PerTensor):
        scheme = PerTensor(float(scales[0]), int(points[0]))
    assert scheme is not None
    scheme = after_buffers(scheme, len(tensor.data))
    return quant.attach(tensor, scheme, scales.tolist(), points.tolist())


def _described(source: Array, layout: layouts.Layout, wish: _Quantization) -> Descriptor:
    """With the scheme and the storage type that are named, or that the other arguments imply."""
    implied: dict[str, Any] = {}
    if wish.zero_points is not None and wish.scheme in ("per_tensor", "per_channel", "per_block"):
        implied["symmetric"] = False
    if wish.scheme == "per_block" and isinstance(layout, BlockPaged):
        implied |= {"axis": 0, "block_size": layout.page_size}
    if wish.scheme == "per_block" and wish.scales is not None:
        name = foreign.numbers("scales", wish.scales).dtype.name
        implied["scale_type"] = name if name in ("float16", "bfloat16") else None
    tuning = implied | {name: value for name, value in wish.tuning.items() if value is not None}
    scheme = arguments.scheme(wish.scheme, source.shape, **tuning)
    if isinstance(layout, BlockPaged) and isinstance(scheme, Nf4 | Mxfp):
        raise ValueError(f"{scheme.name} has no meaning for a block-paged tensor")
    storage = t.FLOAT8_E4M3 if wish.scheme == "mxfp" else scheme.storage_types[0]
    if wish.storage is not None:
        storage = arguments.element_type("storage", wish.storage)
    elif wish.scales is not None and source.element_type in scheme.storage_types:
        storage = source.element_type
    return _checked(storage, source.shape, layout, scheme)


def _finite_values(source: Array) -> Reals:
    if source.element_type.category == "complex":
        raise ValueError("complex values cannot be quantized")
    values = codec.decode_all(source.element_type, source.all).astype(np.float64)
    if not np.isfinite(values).all():
        raise ValueError("values that are not finite cannot be quantized")
    return values


def _holds_codes(source: Array, d: Descriptor) -> bool:
    return source.element_type.category != "float" or source.element_type == d.element_type


def _exact_codes(storage: t.ElementType, values: Reals) -> codec.Codes:
    codes = codec.encode_all(storage, values)
    if len(changed := values[codec.decode_all(storage, codes) != values]):
        raise ValueError(f"{storage.name} cannot hold {changed[0]}")
    return codes


def _parameters(
    d: Descriptor, values: Reals, which: Any, wish: _Quantization
) -> tuple[Reals, Reals]:
    """The scales and the zero points: those that are given, or else ones that fit `values`."""
    scheme = d.quantization
    if isinstance(scheme, quant.Buffered):
        symmetric = quant.zero_point_buffer(scheme) is None
    else:
        symmetric = wish.tuning["symmetric"] in (None, True) and wish.zero_points is None
    if wish.zero_points is not None and (symmetric or wish.scales is None):
        raise ValueError("zero_points need scales, and an affine scheme that is not symmetric")
    if wish.scales is not None:
        scales = quantizing.as_stored(d, _in_stored_order("scales", wish.scales, d))
        if wish.zero_points is None:
            return scales, np.zeros_like(scales)
        points = _in_stored_order("zero_points", wish.zero_points, d)
        _exact_codes(t.INT32, points)
        return scales, points
    if isinstance(scheme, PerTensor) and not isinstance(wish.scheme, str):
        return np.array([scheme.scale]), np.array([float(scheme.zero_point)])
    return quantizing.fit(d, values, which, symmetric)


def _in_stored_order(argument: str, given: object, d: Descriptor) -> Reals:
    """An array of the tensor's rank has its blocks along the scheme's axis. A flat one is ready."""
    array, scheme = foreign.numbers(argument, given), d.quantization
    count = quantizing.parameter_count(d)
    if array.size != count:
        raise ValueError(f"{argument} has {array.size} entries, and the scheme needs {count}")
    if isinstance(scheme, PerBlock | Nf4 | Mxfp) and not isinstance(d.layout, BlockPaged):
        axis = scheme.axis
        grid = (*d.shape[:axis], -(-d.shape[axis] // scheme.block_size), *d.shape[axis + 1 :])
        if array.shape == grid:
            array = np.moveaxis(array, axis, -1)
        elif array.ndim > 1 and axis != d.rank - 1:
            raise ValueError(f"{argument} must be flat or have the shape {grid}")
    return array.astype(np.float64).ravel()
