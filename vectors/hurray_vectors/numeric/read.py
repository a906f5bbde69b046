"""The answers to `elements` and `values`, for tensors that break no rule."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..layouts import ADD, GROUP, BlockPaged, Composite
from ..tensor import Tensor
from . import codec, dense, paged, quant, sparse
from .array import Array, Index, index_array, require_listable
from .codec import Number
from .composite import Tensors, Tree
from .sparse import Entries

Lengths = Sequence[int] | None
"""The token count of each sequence of a block-paged tensor, or None to deduce them."""


def elements(tensors: Tensors, lengths: Lengths = None) -> list[bytes]:
    """Each logical element's stored bits, in row-major order."""
    found: list[bytes] = []
    for tree in ungrouped(Tree.of(tensors)):
        width = -(-tree.descriptor.element_type.bits // 8)
        found += [code.to_bytes(width, "little") for code in logical(tree, lengths).codes]
    return found


def values(tensors: Tensors, lengths: Lengths = None) -> list[Number]:
    """Each logical element's value, dequantized and merged, in row-major order."""
    return [value for array in value_arrays(tensors, lengths) for value in array.tolist()]


def value_arrays(tensors: Tensors, lengths: Lengths = None) -> list[NDArray[Any]]:
    """`values`, as one flat array for each tensor that `ungrouped` gives."""
    return [_values(tree, lengths) for tree in ungrouped(Tree.of(tensors))]


def ungrouped(tree: Tree) -> list[Tree]:
    """The tensors that a group stands for; any other tensor stands for itself."""
    if tree.rule != GROUP:
        return [tree]
    return [leaf for member in tree.members for leaf in ungrouped(member)]


def entries(tensor: Tensor, lengths: Lengths = None) -> Entries:
    """The elements that a tensor with data stores."""
    d = tensor.descriptor
    if isinstance(d.layout, sparse.LAYOUTS):
        return sparse.entries(tensor)
    index, is_paged = index_array(d.shape), isinstance(d.layout, BlockPaged)
    codes = paged.load(tensor, lengths) if is_paged else dense.load(tensor, index)
    return Entries(d.element_type, d.shape, index, codes)


def stored(tensor: Tensor, lengths: Lengths = None) -> dict[Index, int]:
    """`entries`, as the code at each index."""
    found = entries(tensor, lengths)
    return dict(zip(map(tuple, found.index.T.tolist()), found.codes.tolist(), strict=True))


def logical(tree: Tree, lengths: Lengths = None) -> Array:
    """The codes of a tensor that is no group, with 0 wherever it stores none."""
    found = _entries(tree, lengths)
    return Array.of_codes(found.element_type, found.shape, _spread(found, found.codes))


def _entries(tree: Tree, lengths: Lengths = None) -> Entries:
    return entries(tree.tensor, lengths) if tree.rule is None else _merged(tree)


def _spread(found: Entries, items: NDArray[Any]) -> NDArray[Any]:
    """One item for each entry, at its row-major position among zeros."""
    whole = np.zeros(require_listable(prod(found.shape)), items.dtype)
    whole[dense.positions(found.shape, found.index)] = items
    return whole


def _values(tree: Tree, lengths: Lengths) -> NDArray[Any]:
    found = _entries(tree, lengths)
    if tree.descriptor.quantization is None:
        return codec.decode_all(found.element_type, _spread(found, found.codes))
    # Ruling sparse-data: unstored means 0.0, not the value of code 0.
    return _spread(found, quant.dequantize(tree.tensor, found, lengths))


def _merged(head: Tree) -> Entries:
    """The codes, in the head's type, of a partition or an overlay."""
    kind, shape = head.descriptor.element_type, head.descriptor.shape
    layout, index = head.descriptor.layout, index_array(shape)
    merged = codec.as_codes(kind, np.zeros(index.shape[1], np.uint64))
    covered = np.zeros(len(merged), bool)
    for member in head.members:
        d = member.descriptor
        if d.shard is None:
            raise ValueError("a member of a partition or an overlay has no shard section")
        # Ruling overlay-sparse-replace: only what a member stores takes part.
        own = _entries(member)
        codes = own.codes
        if d.quantization is not None:
            codes = codec.encode_all(kind, quant.dequantize(member.tensor, own))
        places = dense.positions(shape, own.index + np.array(d.shard.offset, np.int64)[:, None])
        if isinstance(layout, Composite) and layout.combine_op == ADD:
            for i in np.flatnonzero(covered[places]):
                # float64 has over twice the digits of a narrower head, so this rounds as one step.
                before = codec.decode(kind, int(merged[places[i]]))
                codes[i] = codec.encode(kind, before + codec.decode(kind, int(codes[i])))
        merged[places], covered[places] = codes, True
    return Entries(kind, shape, index[:, covered], merged[covered])
