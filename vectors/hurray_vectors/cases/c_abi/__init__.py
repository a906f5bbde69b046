"""The cases of c-abi.json, from impl/c-ffi.md and spec/buffer-protocol.md.

Only what their text demands can fail a library. Where it is silent, or the released header says
otherwise, a case is `either` (ruling c-header).
"""

from collections.abc import Iterator

from ...authoring import Pack
from ...case import Case
from . import buffers, handles, misuse, packaging


def cases() -> Iterator[Case]:
    g = Pack("c-abi", ruling="c-header")
    for module in (buffers, handles, misuse, packaging):
        module.add(g)
    yield from g.cases
