"""Cases too large to store as they are, and those about how a reader or a writer goes to work.

The ruling large-inputs says how large they may be.
"""

from collections.abc import Iterator

from ...authoring import Pack
from ...case import Case
from . import behaviour, containers, counts, scans, tensors, vast


def cases() -> Iterator[Case]:
    g = Pack("large")
    for topic in (tensors, scans, containers, counts, behaviour, vast):
        topic.add(g)
    yield from g.cases
