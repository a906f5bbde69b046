"""A request about a tensor, with its answer, and the four ways to grade it as a case."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from .. import element_types as t
from ..case import Case, Values
from ..descriptor import Descriptor
from ..element_types import ElementType
from ..layouts import GROUP, PARTITION, REPLACE, BlockPaged, Composite, Csf
from ..schemes import PerTensor
from ..sizing import describe
from ..tensor import features_of, tensor_list
from ..values import FloatType, Hex, Numbers, Stored, integers
from . import codec, dense, hints, read, rules
from .array import Index, indices
from .composite import Tensors, Tree, flat
from .read import Lengths

# Positions in the reply, or buffers for `sizes`, that are left ungraded.
Ungraded = Collection[int]


@dataclass(frozen=True)
class Question:
    """`clauses` are those that any answer rests on, and `hints` what any answer may overlook.

    `broken` is None where it is not worked out.
    """

    operation: str
    input: Values
    features: frozenset[str]
    clauses: tuple[str, ...]
    answer: Callable[[Ungraded], Values]
    broken: set[str] | None = None
    hints: tuple[str, ...] = ()

    def accept(
        self,
        id: str,
        description: str,
        *clauses: str,
        rulings: tuple[str, ...] = (),
        hint: str | None = None,
        ungraded: Ungraded = (),
        alternatives: tuple[Values, ...] = (),
    ) -> Case:
        """Every testee must accept, and give this answer."""
        if self.broken:
            raise ValueError(f"case {id}: it breaks {sorted(self.broken)}")
        return Case(
            id=id,
            description=description,
            operation=self.operation,
            input=self.input,
            grade="accept",
            clauses=tuple(dict.fromkeys(clauses + self.clauses)),
            features=self.features,
            rulings=rulings,
            expect=self.answer(ungraded),
            alternatives=alternatives,
            hint=" ".join(filter(None, (*self.hints, hint))) or None,
        )

    def tolerate(
        self,
        id: str,
        description: str,
        *clauses: str,
        rulings: tuple[str, ...],
        hint: str | None = None,
        ungraded: Ungraded | None = (),
    ) -> Case:
        """Graded `either`; the reference accepts. With `ungraded` None, only its answer counts."""
        case = self.accept(id, description, *clauses, rulings=rulings, hint=hint)
        agreed = None if ungraded is None else self.answer(ungraded)
        return replace(
            case,
            grade="either",
            reference="accept",
            expect=agreed,
            reference_expect=None if agreed == case.expect else case.expect,
        )

    def reject(
        self,
        id: str,
        description: str,
        clause: str,
        twin: Case,
        edit: str,
        *,
        rulings: tuple[str, ...] = (),
        hint: str | None = None,
    ) -> Case:
        """Every testee must reject. The input must break `clause` and no other."""
        if self.broken not in (None, {clause}):
            raise ValueError(f"case {id}: it breaks {sorted(self.broken or ())}, not just {clause}")
        return Case(
            id=id,
            description=description,
            operation=self.operation,
            input=self.input,
            grade="reject",
            clauses=(clause,),
            features=self.features,
            rulings=rulings,
            twin=twin.id,
            edit=edit,
            hint=hint,
        )

    def refuse(
        self,
        id: str,
        description: str,
        clause: str,
        twin: Case,
        edit: str,
        *,
        rulings: tuple[str, ...],
        ungraded: Ungraded | None = None,
    ) -> Case:
        """Graded `either`; the reference rejects. Give `ungraded` to grade those who accept."""
        case = self.reject(id, description, clause, twin, edit, rulings=rulings)
        agreed = None if ungraded is None else self.answer(ungraded)
        return replace(case, grade="either", reference="reject", expect=agreed)


def sizes(descriptor: Descriptor) -> Question:
    """Leaves out the buffers whose size the data decides."""
    d = descriptor

    def answer(ungraded: Ungraded) -> Values:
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
    return Question("sizes", {"bytes": Stored(d.encode())}, d.features, clauses, answer)


def offsets(descriptor: Descriptor, wanted: Iterable[Index] | None = None) -> Question:
    """The offsets of the indices `wanted`; by default, of all."""
    d = descriptor
    asked = list(indices(d.shape) if wanted is None else wanted)
    request: Values = {
        "bytes": Stored(d.encode()),
        "count": str(len(asked)),
        "indices": integers(i for index in asked for i in index),
    }

    def answer(ungraded: Ungraded) -> Values:
        found = (dense.offset(d.layout, d.shape, index) for index in asked)
        return {"offsets": integers(None if i in ungraded else o for i, o in enumerate(found))}

    return Question("offsets", request, d.features, (_addressing(d),), answer)


def elements(tensors: Tensors, lengths: Lengths = None) -> Question:
    def answer(ungraded: Ungraded) -> Values:
        found = enumerate(read.elements(tensors, lengths))
        return {"elements": Hex.of(*(None if i in ungraded else bits for i, bits in found))}

    return _about_data("elements", tensors, lengths, (), answer)


def values(tensors: Tensors, lengths: Lengths = None, ulp: int = 0) -> Question:
    schemes = [scheme for each in flat(tensors) if (scheme := each.descriptor.quantization)]

    def answer(ungraded: Ungraded) -> Values:
        found = read.values(tensors, lengths)
        kept = [None if i in ungraded else value for i, value in enumerate(found)]
        types = {_value_type(tree.descriptor) for tree in read.ungrouped(Tree.of(tensors))}
        if all(each.category in ("int", "uint", "bool") for each in types):
            return {"values": integers(None if v is None else int(v.real) for v in kept)}
        numbers: list[float | None] = []
        for value, graded in zip(found, kept, strict=True):
            for part in (value.real, value.imag) if isinstance(value, complex) else (value,):
                # Ruling dequant-arithmetic: a product that is not finite is not graded.
                skipped = graded is None or (schemes and not math.isfinite(part))
                numbers.append(None if skipped else part)
        return {"values": Numbers.of(numbers, _compared_as(types), ulp)}

    formulas = tuple(f"{scheme.name.replace('_', '-')}.formula" for scheme in schemes)
    return _about_data("values", tensors, lengths, formulas, answer)


def _about_data(
    operation: str,
    tensors: Tensors,
    lengths: Sequence[int] | None,
    clauses: tuple[str, ...],
    answer: Callable[[Ungraded], Values],
) -> Question:
    listed = flat(tensors)
    request = tensor_list(listed)
    if lengths is not None:
        request["sequence_lengths"] = integers(lengths)
    clauses = (*clauses, _addressing(listed[0].descriptor))
    broken = rules.broken(listed, lengths)
    pitfalls = dict.fromkeys(hint for each in listed for hint in hints.about(each.descriptor))
    return Question(operation, request, features_of(listed), clauses, answer, broken, (*pitfalls,))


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
