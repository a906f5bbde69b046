"""Cases too large to store as they are, and those about how a reader or a writer goes to work.

The ruling large-inputs says how large they may be.
"""

from collections.abc import Iterator

from ...authoring import Pack
from ...case import Case
from ...recipes import condensed
from . import behaviour, containers, tensors


def cases() -> Iterator[Case]:
    g = Pack("large")
    for topic in (tensors, containers, behaviour):
        topic.add(g)
    yield from map(condensed, g.cases)
