"""The cases of descriptor.json: `decode` and `encode`."""

from collections.abc import Iterator
from functools import cache

from ...authoring import Pack
from ...case import Case
from ...wire import Wire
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


@cache
def _groups() -> list[Pack]:
    return [group for module in _MODULES for group in module.groups()]


def cases() -> Iterator[Case]:
    for group in _groups():
        yield from group.cases


def decoded() -> dict[str, tuple[Case, Wire]]:
    """The `decode` cases with the fields of their inputs, by id."""
    return {c.id: (c, g.wires[c.id]) for g in _groups() for c in g.cases if c.id in g.wires}
