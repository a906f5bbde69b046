"""Small cases that drive each quantity far, reach late axes, and bring features together.

`ranges/table.py` says how far each quantity must go, `ranges/pairs.py` what must meet, and
`ranges/places.py` what must be seen in each place.
"""

from collections.abc import Iterator

from ...authoring import Pack
from ...case import Case
from . import (
    bits,
    combinations,
    composites,
    covers,
    data_faults,
    descriptor_faults,
    dynamic,
    given,
    keys,
    members,
    numbers,
    orders,
    placed_faults,
    reach,
    settings,
    shapes,
    small_fields,
    wide_values,
)

_TOPICS = (
    *(wide_values, small_fields, descriptor_faults, bits, combinations, numbers),
    *(data_faults, composites, members, placed_faults, keys),
    *(settings, shapes, reach, given, covers, orders, dynamic),
)


def cases() -> Iterator[Case]:
    g = Pack("ranges")
    for topic in _TOPICS:
        topic.add(g)
    yield from g.cases
