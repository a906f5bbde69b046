"""Small cases that drive each quantity far, reach late axes, and bring features together.

`ranges/table.py` says how far each quantity must go, and `ranges/pairs.py` what must meet.
"""

from collections.abc import Iterator

from ...authoring import Pack
from ...case import Case
from . import combinations, composites, data_faults, descriptor_faults, keys, wide_values


def cases() -> Iterator[Case]:
    g = Pack("ranges")
    for topic in (wide_values, descriptor_faults, combinations, data_faults, composites, keys):
        topic.add(g)
    yield from g.cases
