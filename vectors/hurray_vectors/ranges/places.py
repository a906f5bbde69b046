"""What must be seen in each place, since an implementation may have other code for each."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from .. import element_types as t, layouts
from ..case import Case
from ..container import File, Stream
from ..contents import members as members_of
from ..descriptor import Descriptor
from ..sections import BASE
from ..tensor import Tensor
from . import pairs

ROLES = ("partition", "base-replace", "base-add", "correction-replace", "correction-add")
# The text gives bools no sum, and a reply holds no float128.
SUMMED = [each for each in t.TYPES if each not in (t.BOOL, t.FLOAT128)]

_DEPTHS = ("at the top", "in a member", "in a member's member")
_CONTAINERS, _DATA = ("read_stream", "read_file"), ("elements", "values")
_VALUES = {
    "combine_op": (0, 1, 2),
    "kv_role": (0, 1, 2),
    "buffer[0].device_tag": range(9),
    "stats.nm_n": (1, 2, 130),
    "stats.nm_m": (4, 8, 200),
    "ext_type.packing_factor": (1, 2, 4, 8),
    "ext_type.exponent_bits": (0, 135),
    "ext_type.mantissa_bits": (0, 200),
    "axis": (0, 1, 63),
} | dict.fromkeys(
    [
        *("is_sorted", "block_table_index_type", "member_role", "stats.has_nan", "stats.has_inf"),
        *(f"ext_type.{n}" for n in ("is_float", "is_signed", "sign_bits", "has_nan", "has_inf")),
    ],
    (0, 1),
)
_LEVEL = ("index-bounds", "index-order", "pointer-start", "pointer-monotonic", "pointer-end")
_INDICES = ["coo.index-bounds", "coo.index-unique"]
_INDICES += [f"{name}.{rule}" for name in ("csr", "csc", "csf") for rule in _LEVEL]
_PAGES = [f"paged.{rule}" for rule in ("page-bounds", *_LEVEL[2:])]
_PARAMETERS = ["per-channel.scale-values", "per-channel.zero-point-values", "mxfp.scale-values"]
_MEMBERSHIP = [
    *(f"composite.member-{rule}" for rule in ("shard", "parent", "type", "section")),
    *(f"overlay.{rule}" for rule in ("base-first", "base-span", "single-base", "member-section")),
    *("partition.gap", "partition.overlap"),
]
# A container meets the first two as faults of its own. No one edit breaks the third alone.
_NOT_CARRIED = {"header.length-minimum", "header.truncated", "csf.rank"}


def members() -> Iterator[tuple[str, str]]:
    """Each layout, and each role in which every reading merges it alike."""
    for layout, role in product(pairs.FACTORS["layout"], ROLES):
        can_be = pairs.allowed({"layout": layout, "member": "partition"})
        if can_be and (layout in pairs.DENSE.split() or role != "correction-replace"):
            yield layout, role


def _faults(clauses: Sequence[str], operations: Sequence[str], *depths: int) -> set[str]:
    return {_fault(*each) for each in product(clauses, operations, depths)}


def _fault(clause: str, operation: str, depth: int) -> str:
    return f"{operation} reject {clause} {_DEPTHS[min(depth, 2)]}"


def due(cases: Sequence[Case]) -> dict[str, set[str]]:
    """For each kind of thing, what some case must have."""
    parsed = {c.clauses[0] for c in cases if (c.operation, c.grade) == ("decode", "reject")}
    in_members = sorted(parsed & {"member.role", "member.reserved"})
    anywhere = sorted(parsed - _NOT_CARRIED - {*in_members})
    return {
        "A flag or a small count has each of its values, for readers and for writers": {
            f"{operation} {name} = {value}"
            for operation, (name, values) in product(("decode", "encode"), _VALUES.items())
            for value in values
        },
        "Each layout is a partition's member, a base and a correction": {
            f"a {layout} member as {role}" for layout, role in members()
        },
        "An overlay adds each type": {f"a sum of {each.name}" for each in SUMMED},
        "A stream and a file have each fault of a descriptor, at the top and in a member": (
            _faults(anywhere, _CONTAINERS, 0, 1) | _faults(in_members, _CONTAINERS, 1, 2)
        ),
        "Each operation that binds members has each fault of theirs, also in a nested head": (
            _faults(_MEMBERSHIP, _CONTAINERS + _DATA, 1, 2)
        ),
        "Each operation that reads data has each fault of it, at the top and in a member": (
            _faults([*_INDICES, "view.buffer-extent"], _DATA, 0, 1)
            | _faults(_PAGES, _DATA, 0)
            | _faults([*_PARAMETERS, "value.e8m0-reserved"], ["values"], 0, 1)
        ),
        "A writer of streams and one of files are given each fault of the data": {
            f"{operation} given {clause}"
            for operation in ("write_stream", "write_file")
            for clause in (*_INDICES, *_PAGES, *_PARAMETERS, "value.e8m0-reserved")
        },
    }


def met(cases: Sequence[Case]) -> set[str]:
    subjects, found = {case.id: case.subject for case in cases}, set[str]()
    for case in cases:
        subject = subjects.get(case.twin or case.id)
        if case.grade == "accept" and isinstance(subject, Descriptor):
            fields = (field for field in subject.wire() if field.name in _VALUES)
            found |= {f"{case.operation} {field.name} = {int(field.value)}" for field in fields}
        elif case.grade == "accept" and isinstance(subject, Stream) and case.operation in _DATA:
            found.update(_merged(subject.tensors))
        elif case.valid_output:
            found.add(f"{case.operation} given {case.clauses[0]}")
        elif case.grade == "reject" and isinstance(subject, Stream | File):
            where = re.search(r"tensor[\[ ](\d+)", case.edit or "")
            depth = _depth(subject.tensors, int(where[1]) if where else 0)
            found.add(_fault(case.clauses[0], case.operation, depth))
    return found


def _depth(tensors: Sequence[Tensor], i: int) -> int:
    head = next((head for head, own in members_of(tensors).items() if i in own), None)
    return 0 if head is None else 1 + _depth(tensors, head)


def _merged(tensors: Sequence[Tensor]) -> Iterator[str]:
    for head, own in members_of(tensors).items():
        layout = tensors[head].descriptor.layout
        assert isinstance(layout, layouts.Composite)
        combine = "add" if layout.combine_op == layouts.ADD else "replace"
        if combine == "add" and len(own) > 1:
            yield f"a sum of {tensors[head].descriptor.element_type.name}"
        for d in (tensors[i].descriptor for i in own if layout.rule != layouts.GROUP):
            role = f"{'base' if d.member_role == BASE else 'correction'}-{combine}"
            role = "partition" if layout.rule == layouts.PARTITION else role
            yield f"a {pairs.features(d)['layout']} member as {role}"
