"""The cases of pack.json: storing values as a type's codes, and codes at a layout's offsets."""

from collections.abc import Iterator

from ...case import Case
from . import conversion, placement


def cases() -> Iterator[Case]:
    for module in (conversion, placement):
        for group in module.groups():
            yield from group.cases
