"""The cases of descriptor.json: `decode` and `encode`."""

from collections.abc import Iterator

from ...case import Case
from . import (
    affine,
    blocks,
    buffers,
    composite,
    dense,
    examples,
    header,
    matrix,
    paged,
    quantization,
    sections,
    shapes,
    sparse,
    truncation,
    writers,
)

_MODULES = (
    *(examples, header, matrix, shapes, buffers, dense, sparse, paged, composite, sections),
    *(quantization, affine, blocks, truncation, writers),
)


def cases() -> Iterator[Case]:
    for module in _MODULES:
        for group in module.groups():
            yield from group.cases
