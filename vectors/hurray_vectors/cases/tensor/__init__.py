"""What the bytes mean: the operations `sizes`, `offsets`, `elements` and `values`."""

from collections.abc import Iterator
from dataclasses import replace

from ...case import Case
from . import (
    composite_rules,
    composites,
    dense_layouts,
    elements,
    extents,
    full_depth,
    merging,
    nested_tiles,
    offsets,
    paged_layout,
    quant_edges,
    quantization,
    sizes,
    sparse_invariants,
    sparse_layouts,
)

_TOPICS = (
    sizes,
    offsets,
    elements,
    dense_layouts,
    extents,
    nested_tiles,
    sparse_layouts,
    sparse_invariants,
    paged_layout,
    quantization,
    quant_edges,
    composites,
    composite_rules,
    merging,
    full_depth,
)


def cases() -> Iterator[Case]:
    for topic in _TOPICS:
        for case in topic.cases():
            yield replace(case, id=f"tensor/{case.id}", twin=case.twin and f"tensor/{case.twin}")
