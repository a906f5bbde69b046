"""The cases of handoff.json, from spec/buffer-protocol.md and what impl/c-ffi.md asks of a caller.

The host watches real pointers change hands, and docs/handoffs.md says what it reports.
"""

from collections.abc import Iterator

from ...authoring import Pack
from ...case import Case
from . import devices, host, segments


def cases() -> Iterator[Case]:
    g = Pack("handoff", ruling="hand-offs")
    for module in (host, devices, segments):
        module.add(g)
    yield from g.cases
