"""The cases of python.json, from impl/python-bindings.md.

A case has an answer for each defensible reading of the text, and for the DLPack standard where that
disagrees with it. It is `either` only where a package may be unable to make the tensor at all.
"""

from collections.abc import Iterator

from ...authoring import Pack
from ...case import Case
from . import arrays, dlpack, layouts, lifetimes, native, streams, tensors


def cases() -> Iterator[Case]:
    g = Pack("python")
    for module in (tensors, dlpack, native, lifetimes, arrays, layouts, streams):
        module.add(g)
    yield from g.cases
