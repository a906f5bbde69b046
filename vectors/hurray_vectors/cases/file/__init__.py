"""The cases of file.json: `read_file` and `write_file`."""

from collections.abc import Iterator

from ...case import Case
from . import arrangement, index, metadata, padded, placement, structure


def cases() -> Iterator[Case]:
    for module in (structure, placement, arrangement, index, metadata, padded):
        for group in module.groups():
            yield from group.cases
