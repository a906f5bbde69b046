"""The requests about what a tensor's bytes mean, each with its answer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from .. import element_types as t
from ..case import Values
from ..container import Stream
from ..descriptor import Descriptor
from ..element_types import ElementType
from ..layouts import GROUP, PARTITION, REPLACE, BlockPaged, Composite, Csf
from ..request import Positions, Request
from ..schemes import PerTensor
from ..sizing import describe
from ..tensor import features_of, tensor_list
from ..values import FloatType, Hex, Numbers, Stored, integers
from . import codec, dense, hints, leeway, read, rules
from .array import Index, indices
from .composite import Tensors, Tree, flat
from .read import Lengths


def sizes(descriptor: Descriptor) -> Request:
    """Leaves out the buffers whose size the data decides."""
    d = descriptor

    def answer(ungraded: Positions) -> Values:
        exact = describe(d.element_type, d.shape, d.layout, d.quantization, d.byte_offset).buffers
        undecided = set(ungraded)
        if isinstance(d.layout, BlockPaged):
            undecided.add(1)
        elif isinstance(d.layout, Csf):
            undecided.update(range(2, 2 * d.rank))
        return {f"size[{i}]": str(b.byte_size) for i, b in enumerate(exact) if i not in undecided}

    clauses = (f"{_prefix(d)}.size",)
    if d.quantization and not isinstance(d.quantization, PerTensor):
        clauses = (f"{d.quantization.name.replace('_', '-')}.parameter-size",)
    request = {"bytes": Stored(d.encode())}
    return Request(request, d.features, "sizes", answer, clauses=clauses, subject=d)


def offsets(descriptor: Descriptor, wanted: Iterable[Index] | None = None) -> Request:
    """The offsets of the indices `wanted`; by default, of all."""
    d = descriptor
    asked = list(indices(d.shape) if wanted is None else wanted)
    request: Values = {
        "bytes": Stored(d.encode()),
        "count": str(len(asked)),
        "indices": integers(i for index in asked for i in index),
    }

    def answer(ungraded: Positions) -> Values:
        found = (dense.offset(d.layout, d.shape, index) for index in asked)
        return {"offsets": integers(None if i in ungraded else o for i, o in enumerate(found))}

    return Request(request, d.features, "offsets", answer, clauses=(_addressing(d),), subject=d)


def elements(tensors: Tensors, lengths: Lengths = None) -> Request:
    """Asks for the stored bits of every logical element. `lengths` are a paged tensor's."""

    def answer(ungraded: Positions) -> Values:
        found = enumerate(read.elements(tensors, lengths))
        return {"elements": Hex.of(*(None if i in ungraded else bits for i, bits in found))}

    return _about_data("elements", tensors, lengths, (), answer)


def values(tensors: Tensors, lengths: Lengths = None, ulp: int = 0) -> Request:
    """Asks for every element's dequantized value, which may be off by `ulp` steps of its type."""
    schemes = [scheme for each in flat(tensors) if (scheme := each.descriptor.quantization)]

    def answer(ungraded: Positions) -> Values:
        found = read.value_arrays(tensors, lengths)
        types = {_value_type(tree.descriptor) for tree in read.ungrouped(Tree.of(tensors))}
        graded = np.ones(sum(map(len, found)), bool)
        graded[[i for i in ungraded if i < len(graded)]] = False
        if all(each.category in ("int", "uint", "bool") for each in types):
            whole = zip(
                chain.from_iterable(a.tolist() for a in found), graded.tolist(), strict=True
            )
            return {"values": integers(value if kept else None for value, kept in whole)}
        # A complex element is two numbers.
        parts = np.concatenate([np.full(len(a), 1 + np.iscomplexobj(a)) for a in found])
        numbers = np.concatenate(
            [a.view(float) if np.iscomplexobj(a) else a for a in found], dtype=float
        )
        graded = np.repeat(graded, parts)
        if schemes:
            # Ruling dequant-arithmetic: a product that is not finite is not graded.
            graded &= np.isfinite(numbers)
        exact = Numbers.of_array(numbers, graded, _compared_as(types), ulp)
        within = leeway.within(flat(tensors), np.where(graded, numbers, 0))
        return {"values": replace(exact, within=within)}

    formulas = tuple(f"{scheme.name.replace('_', '-')}.formula" for scheme in schemes)
    return _about_data("values", tensors, lengths, formulas, answer)


def _about_data(
    operation: str,
    tensors: Tensors,
    lengths: Sequence[int] | None,
    clauses: tuple[str, ...],
    answer: Callable[[Positions], Values],
) -> Request:
    listed = flat(tensors)
    request = tensor_list(listed)
    if lengths is not None:
        request["sequence_lengths"] = integers(lengths)
    clauses = (*clauses, _addressing(listed[0].descriptor))
    broken = rules.broken(listed, lengths)
    pitfalls = dict.fromkeys(hint for each in listed for hint in hints.about(each.descriptor))
    return Request(
        request,
        features_of(listed),
        operation,
        answer,
        clauses=clauses,
        hints=tuple(pitfalls),
        broken=broken,
        subject=Stream(tuple(listed)),
    )


def _value_type(descriptor: Descriptor) -> ElementType:
    stored = descriptor.element_type
    return t.FLOAT32 if descriptor.quantization else codec.COMPLEX_PARTS.get(stored, stored)


def _compared_as(types: set[ElementType]) -> FloatType:
    if types == {t.FLOAT16}:
        return "float16"
    if types == {t.BFLOAT16}:
        return "bfloat16"
    exact = all(each.bits <= (32 if each.category == "float" else 16) for each in types)
    return "float32" if exact else "float64"


def _prefix(descriptor: Descriptor) -> str:
    layout = descriptor.layout
    return "paged" if isinstance(layout, BlockPaged) else layout.name.replace("_", "-")


def _addressing(descriptor: Descriptor) -> str:
    layout = descriptor.layout
    if not isinstance(layout, Composite):
        return f"{_prefix(descriptor)}.addressing"
    if layout.rule in (PARTITION, GROUP):
        return "group.members" if layout.rule == GROUP else "partition.addressing"
    return "overlay.replace" if layout.combine_op == REPLACE else "overlay.add"
