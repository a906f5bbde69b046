"""The independent features of a case, and the mixes of them that a reader must accept."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations

from .. import layouts
from ..case import Case
from ..contents import members
from ..descriptor import Descriptor
from ..numeric import Seeded, quant

# A value for each factor, or for some. NONE stands for a feature's absence, and is in no pair.
Mix = Mapping[str, str]
Pair = tuple[tuple[str, str], tuple[str, str]]
NONE = "none"
HIGH_RANK = 5

_ALONE, _DATA = "decode encode sizes offsets", "elements values"
DENSE = "row_major column_major strided tiled nested_tiles morton hilbert"
_SPARSE = "coo csr csc csf"
_CHANNELS, _BLOCKS = "per_channel per_channel_points", "per_block per_block_points"
AXIAL = f"{_CHANNELS} {_BLOCKS} nf4 mxfp"
_SCHEMES = f"per_tensor {AXIAL}"
_MEMBERS = "partition overlay group"

FACTORS = {
    name: values.split()
    for name, values in {
        "operation": f"{_ALONE} {_DATA} read_stream write_stream read_file write_file",
        "layout": f"{DENSE} {_SPARSE} block_paged",
        "scheme": f"{NONE} {_SCHEMES}",
        "bits": "1 2 4 6 8 16 32 64 128",
        "axis": f"{NONE} first middle last",
        "member": f"{NONE} {_MEMBERS}",
        "rank": f"{NONE} high",
        "offset": f"{NONE} offset",
        "shard": f"{NONE} shard",
        "statistics": f"{NONE} statistics",
    }.items()
}

# Why no case has all of these at once.
EXCLUDED: dict[str, list[dict[str, str]]] = {
    "The scheme does not store that type.": [
        {"scheme": _SCHEMES, "bits": "1 64 128"},
        {"scheme": f"per_tensor {_CHANNELS} {_BLOCKS} nf4", "bits": "6"},
        {"scheme": f"{_BLOCKS} nf4 mxfp", "bits": "16 32"},
        {"scheme": "nf4 mxfp", "bits": "2"},
        {"scheme": "nf4", "bits": "8"},
    ],
    "Every scheme has an axis but the per-tensor one.": [
        {"scheme": f"{NONE} per_tensor", "axis": "first middle last"},
        {"scheme": AXIAL, "axis": NONE},
    ],
    "The layout has a fixed rank, or no `byte_offset`, or cannot be a shard.": [
        {"layout": "csr csc block_paged", "rank": "high"},
        {"layout": f"{_SPARSE} block_paged hilbert", "offset": "offset"},
        {"layout": "csf block_paged", "shard": "shard"},
        {"layout": "csf block_paged", "member": "partition overlay"},
    ],
    "The operation is not asked about it.": [
        {"operation": _ALONE, "member": _MEMBERS},
        {"operation": "offsets", "layout": f"{_SPARSE} block_paged"},
        {"operation": _DATA, "layout": "block_paged", "member": _MEMBERS},
    ],
    "A ruling leaves readers a choice.": [
        {"layout": _SPARSE, "scheme": AXIAL},
        {"layout": "block_paged", "scheme": f"{_CHANNELS} nf4 mxfp"},
        {"layout": "block_paged", "axis": "middle last"},
        {"operation": "sizes", "bits": "6"},
        {"operation": "values", "layout": _SPARSE, "scheme": _SCHEMES},
        {"operation": _DATA, "member": _MEMBERS, "scheme": _SCHEMES},
        {"operation": _DATA, "member": "overlay", "layout": _SPARSE},
    ],
    "The case would be large, and smaller ones have the same pairs.": [
        {"layout": "morton hilbert", "rank": "high", "scheme": "nf4 mxfp"},
        {"layout": "csf", "rank": "high", "operation": "read_file"},
    ],
}
_RULES = [
    {factor: set(values.split()) for factor, values in rule.items()}
    for rules in EXCLUDED.values()
    for rule in rules
]


def allowed(mix: Mix) -> bool:
    return not any(all(mix.get(f) in values for f, values in rule.items()) for rule in _RULES)


def pairs_of(mix: Mix) -> set[Pair]:
    present = [(factor, mix[factor]) for factor in FACTORS if mix.get(factor, NONE) != NONE]
    return set(combinations(present, 2))


def completed(mix: Mix, dice: Seeded, wanted: frozenset[Pair] = frozenset()) -> Mix | None:
    """An allowed mix with a value for every factor, which leans towards the `wanted` pairs."""
    if not allowed(mix):
        return None
    factor = next((factor for factor in FACTORS if factor not in mix), None)
    if factor is None:
        return mix
    longer = [{**mix, factor: value} for value in dice.shuffled(FACTORS[factor])]
    if wanted:
        longer.sort(key=lambda each: -len(pairs_of(each) & wanted))
    return next(filter(None, (completed(each, dice, wanted) for each in longer)), None)


def every_pair() -> list[Pair]:
    features = [(f, value) for f, values in FACTORS.items() for value in values if value != NONE]
    return [(a, b) for a, b in combinations(features, 2) if a[0] != b[0]]


@cache
def covering() -> list[Mix]:
    """Mixes that between them have every pair which is allowed."""
    dice, wanted, mixes = Seeded("pairs"), frozenset(every_pair()), []
    for pair in every_pair():
        if pair in wanted and (mix := completed(dict(pair), dice, wanted)):
            wanted -= pairs_of(mix)
            mixes.append(mix)
    return mixes


def mixes_of(case: Case) -> Iterator[Mix]:
    """The features of each descriptor in a case."""
    if case.subject is None:
        return
    if isinstance(case.subject, Descriptor):
        yield features(case.subject) | {"operation": case.operation}
        return
    tensors, rules = case.subject.tensors, dict[int, str]()
    for head, own in members(tensors).items():
        layout = tensors[head].descriptor.layout
        assert isinstance(layout, layouts.Composite)
        rules |= dict.fromkeys(own, FACTORS["member"][layout.rule])
    for i, tensor in enumerate(tensors):
        context = {"operation": case.operation, "member": rules.get(i, NONE)}
        yield features(tensor.descriptor) | context


def features(d: Descriptor) -> dict[str, str]:
    layout, scheme = d.layout, d.quantization
    nested = isinstance(layout, layouts.Tiled) and isinstance(layout.inner, layouts.Tiled)
    found = {"layout": "nested_tiles" if nested else layout.name, "bits": str(d.element_type.bits)}
    if isinstance(scheme, quant.Buffered):
        found["scheme"] = scheme.name + "_points" * (quant.zero_point_buffer(scheme) is not None)
        found["axis"] = {d.rank - 1: "last", 0: "first"}.get(scheme.axis, "middle")
    elif scheme:
        found["scheme"] = scheme.name
    if d.rank >= HIGH_RANK:
        found["rank"] = "high"
    flags = {"offset": d.byte_offset, "shard": d.shard, "statistics": d.statistics}
    return found | {name: name for name, present in flags.items() if present}
