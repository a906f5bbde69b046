"""The cases of permissive.json: what permissive mode lets through, and what it still refuses."""

from collections.abc import Iterator

from ...case import Case
from . import data, descriptors, relay


def cases() -> Iterator[Case]:
    for module in (descriptors, data, relay):
        for group in module.groups():
            yield from group.cases
