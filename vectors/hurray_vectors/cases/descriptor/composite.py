"""Composite heads on their own. Their members are graded in streams and files."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC, Descriptor
from ...layouts import ADD, GROUP, OVERLAY, PARTITION, REPLACE, Composite
from ...schemes import PerTensor
from ...sections import BASE, Shard, Statistics
from ...sizing import describe
from ...variants import Valid
from ...wire import U32_MAX
from .matrix import sample
from .samples import sized


def _head(rule: int, count: int, op: int = 0, shape: tuple[int, ...] = (6, 10)) -> Descriptor:
    return describe(t.FLOAT32, shape, Composite(rule, count, op))


def groups() -> Iterator[Pack]:
    g = Pack("descriptor/composite")
    clauses = "composite.encoding composite.rule composite.combine-op"
    heads = {
        "partition": sample("composite"),
        "overlay": g.accept(
            "overlay", "An overlay that adds.", _head(OVERLAY, 5, ADD), clauses, write=True
        ),
        "group": g.accept("group", "A group of four.", _head(GROUP, 4), clauses, write=True),
    }
    _rules(g, heads)
    _counts(g, heads)
    _sections(g, heads["partition"])
    yield g


def _rules(g: Pack, heads: dict[str, Valid]) -> None:
    group = heads["group"]
    for rule in (0x00, 0x04, 0xEF, 0xFF, 0xF0, 0xFE):
        private = 0xF0 <= rule <= 0xFE
        g.reject(
            f"rule-{rule:02x}",
            f"Composition rule 0x{rule:02X} is {'private' if private else 'not assigned'}.",
            group.edit("composition_rule", rule),
            "composite.rule-private" if private else "composite.rule",
        )
    for name, op in (("partition", 1), ("group", 2), ("overlay", 0), ("overlay", 3)):
        description = f"The {name} rule does not take combine_op {op}."
        variant = heads[name].edit("combine_op", op)
        g.reject(f"{name}-op-{op}", description, variant, "composite.combine-op")
    for which, index in (("first", 0), ("last", -1)):
        description = f"The {which} reserved byte is not zero."
        variant = group.dirty("_reserved", index)
        g.reject(f"reserved-{which}", description, variant, "composite.reserved")
    for name in ("partition", "overlay"):
        g.refused(
            f"{name}-dynamic",
            f"A dynamic dimension leaves the {name} with no index space to cover.",
            heads[name].edit("shape[0]", DYNAMIC),
            "composite.dynamic",
            "dynamic-dimensions",
        )
    g.accept(
        "group-dynamic",
        "A group's shape is advisory, and may be dynamic.",
        _head(GROUP, 4, shape=(DYNAMIC,)),
        "shape.dynamic",
        "dynamic-dimensions",
    )


def _counts(g: Pack, heads: dict[str, Valid]) -> None:
    clause = "composite.open-count"
    most = g.accept(
        "most-members", "The highest definite count.", _head(GROUP, U32_MAX - 1), clause
    )
    for name, twin in (heads | {"group": most}).items():
        description = f"The {name}'s member_count is the reserved sentinel."
        g.reject(f"{name}-open", description, twin.edit("member_count", U32_MAX), clause)
    g.accept("group-of-none", "A group has no members.", _head(GROUP, 0), "composite.encoding")
    clause = "overlay.no-members"
    base = g.accept("overlay-of-one", "A base alone.", _head(OVERLAY, 1, REPLACE), clause)
    description = "An overlay has no base, which a reader need not notice until it closes."
    variant = base.edit("member_count", 0)
    g.refused("overlay-of-none", description, variant, clause, "composite-edges")
    clause, ruling = "partition.no-members", "composite-edges"
    g.accept(
        "empty-partition-of-none",
        "No members cover an empty head.",
        _head(PARTITION, 0, shape=(0, 10)),
        "composite.encoding shape.empty",
        ruling,
    )
    variant = heads["partition"].edit("member_count", 0)
    g.refused("partition-of-none", "No members cover 60 elements.", variant, clause, ruling)


def _sections(g: Pack, valid: Valid) -> None:
    head = valid.descriptor
    for size in (0, 240):
        variant = valid.becomes(f"a buffer of {size} bytes added", sized(head, size))
        description = f"A head lists a buffer of {size} bytes."
        g.reject(f"buffer-of-{size}", description, variant, "composite.head-buffers")
    for offset in (4, 2**32):
        description = f"A head has a byte_offset of {offset}."
        variant = valid.edit("byte_offset", offset)
        g.reject(f"byte-offset-{offset}", description, variant, "composite.head-byte-offset")
    nested = g.accept(
        "shard",
        "A head that is a member has a shard section.",
        replace(head, shard=Shard((9, 14), (3, 2))),
        "composite.encoding shard.encoding",
        write=True,
    )
    g.accept(
        "statistics",
        "A head has statistics of the whole.",
        replace(head, statistics=Statistics(1, nnz=41)),
        "composite.encoding statistics.encoding",
    )
    g.refused(
        "member-section",
        "A head has a composite member section.",
        nested.becomes("a member section added", replace(nested.descriptor, member_role=BASE)),
        "composite.head-member-section",
        "writer-only-rules",
    )
    codes = sample("composite", t.INT8)
    quantized = replace(codes.descriptor, quantization=PerTensor(0.5))
    g.refused(
        "quantization",
        "A head, which has no data, is quantized.",
        codes.becomes("a quantization section added", quantized),
        "composite.head-quantization",
        "writer-only-rules",
    )
