"""The cases of guards.json: what a careless caller hands to an implementation.

An implementation may trust its caller, so nearly every fault here is `either`.
"""

from collections.abc import Iterator

from ...case import Case
from . import fields, files, indices, tensors


def cases() -> Iterator[Case]:
    for module in (fields, indices, tensors, files):
        for group in module.groups():
            yield from group.cases
