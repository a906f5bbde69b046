"""What the cases of streams and of files have in common."""

from collections.abc import Sequence
from dataclasses import replace

from ...authoring import Pack
from ...container import File, Stream
from ...request import writing
from ...tensor import Tensor
from ...variants import Valid, writer_id


def holding(g: Pack, tensors: Sequence[Tensor]) -> Stream | File:
    """The kind of container that `g` is named for. In a file the tensors are named a, b, c, ..."""
    if g.name.startswith("stream"):
        return Stream(tuple(tensors))
    return File(tuple(replace(t, name=bytes([ord("a") + i])) for i, t in enumerate(tensors)))


def written(
    g: Pack,
    name: str,
    description: str,
    container: Stream | File,
    clauses: str,
    rulings: str,
    *,
    becomes: Stream | File | None = None,
    ungraded: str = "",
) -> Valid:
    """A writer may refuse. The reference writes the contents, or those of `becomes`."""
    request = replace(writing(container), clauses=())
    ours = {k: v for k, v in writing(becomes or container).reply().items() if k != ungraded}
    writers = g.under(writer_id(g.name, container))
    return writers.tolerated(name, description, request, clauses, rulings, agreed=False, ours=ours)


def unwritten(
    g: Pack,
    name: str,
    change: str,
    twin: Valid,
    container: Stream | File,
    clause: str,
    rulings: str,
    duty: str | None = "writer.checks",
) -> None:
    """A writer that claims `duty` must refuse, or write something valid (ruling writer-duties)."""
    description = f"In what a writer is given, {change}."
    variant = twin.becomes(change, writing(container))
    writers = g.under(writer_id(g.name, container))
    writers.refused(name, description, variant, clause, rulings, valid_output=duty)
