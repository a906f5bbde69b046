"""The answers to `elements` and `values`, for tensors that break no rule."""

from collections.abc import Sequence

from ..layouts import ADD, GROUP, BlockPaged, Composite
from ..tensor import Tensor
from . import codec, dense, paged, quant, sparse
from .array import Index, box_indices, indices
from .codec import Number
from .composite import Tensors, Tree

Lengths = Sequence[int] | None


def elements(tensors: Tensors, lengths: Lengths = None) -> list[bytes]:
    """Each logical element's stored bits, in row-major order."""
    return [
        code.to_bytes(-(-tree.descriptor.element_type.bits // 8), "little")
        for tree in ungrouped(Tree.of(tensors))
        for code in _codes(tree, lengths)
    ]


def values(tensors: Tensors, lengths: Lengths = None) -> list[Number]:
    """Each logical element's value, dequantized and merged, in row-major order."""
    return [value for tree in ungrouped(Tree.of(tensors)) for value in _values(tree, lengths)]


def ungrouped(tree: Tree) -> list[Tree]:
    """The tensors that a group stands for; any other tensor stands for itself."""
    if tree.rule != GROUP:
        return [tree]
    return [leaf for member in tree.members for leaf in ungrouped(member)]


def stored(tensor: Tensor, lengths: Lengths = None) -> dict[Index, int]:
    """The code of each element that a tensor with data stores."""
    d = tensor.descriptor
    if isinstance(d.layout, sparse.LAYOUTS):
        return sparse.entries(tensor)
    codes = (
        paged.codes(tensor, lengths) if isinstance(d.layout, BlockPaged) else dense.codes(tensor)
    )
    return dict(zip(indices(d.shape), codes, strict=True))


def _codes(tree: Tree, lengths: Lengths) -> list[int]:
    codes = stored(tree.tensor, lengths) if tree.rule is None else _merged(tree)
    return [codes.get(index, 0) for index in indices(tree.descriptor.shape)]


def _values(tree: Tree, lengths: Lengths) -> list[Number]:
    d = tree.descriptor
    if d.quantization is None:
        return [codec.decode(d.element_type, code) for code in _codes(tree, lengths)]
    real = quant.dequantize(tree.tensor, stored(tree.tensor, lengths).items(), lengths)
    # Ruling sparse-data: unstored means 0.0, not the value of code 0.
    return [real.get(index, 0.0) for index in indices(d.shape)]


def _merged(head: Tree) -> dict[Index, int]:
    """The codes, in the head's type, of a partition or an overlay."""
    head_type, layout = head.descriptor.element_type, head.descriptor.layout
    adds = isinstance(layout, Composite) and layout.combine_op == ADD
    merged: dict[Index, int] = {}
    for member in head.members:
        d = member.descriptor
        if d.shard is None:
            raise ValueError("a member of a partition or an overlay has no shard section")
        # Ruling overlay-sparse-replace: only what a member stores takes part.
        codes = stored(member.tensor) if member.rule is None else _merged(member)
        if d.quantization is not None:
            real = quant.dequantize(member.tensor, codes.items())
            codes = {index: codec.encode(head_type, value) for index, value in real.items()}
        for local, index in zip(
            indices(d.shape), box_indices(d.shard.offset, d.shape), strict=True
        ):
            if local not in codes:
                continue
            code = codes[local]
            if adds and index in merged:
                # float64 has over twice the digits of a narrower head, so this rounds as one step.
                total = codec.decode(head_type, merged[index]) + codec.decode(head_type, code)
                code = codec.encode(head_type, total)
            merged[index] = code
    return merged
