"""What the bytes mean: the operations `sizes`, `offsets`, `elements` and `values`."""

from collections.abc import Iterator

from ...authoring import Pack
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
    tier_1,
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
    tier_1,
)


def cases() -> Iterator[Case]:
    g = Pack("tensor")
    for topic in _TOPICS:
        topic.add(g)
    yield from g.cases
