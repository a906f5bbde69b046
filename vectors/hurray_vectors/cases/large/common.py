"""Data that a recipe can make, and the cases that read and write it."""

from ... import element_types as t
from ...authoring import Pack
from ...container import File, Stream
from ...descriptor import Descriptor
from ...fresh.dice import Dice
from ...recipes import PERIOD
from ...request import writing
from ...sizing import describe
from ...tensor import Tensor
from ...variants import Valid
from ...vocabulary import Ungraded

# More than 16 bits count.
COUNT = 2**16 + 65
RULING = "large-inputs"


def pattern(size: int, name: str = "") -> bytes:
    """Distinct bytes, none of them 0, that repeat after PERIOD."""
    block = bytes(Dice(name).shuffled(range(1, PERIOD + 1)))
    return (block * -(-size // PERIOD))[:size]


def filled(d: Descriptor, name: bytes = b"") -> Tensor:
    sizes = enumerate(buffer.byte_size for buffer in d.buffers)
    return Tensor(d, tuple(pattern(size, f"{name!r}{j}") for j, size in sizes), name)


SMALL = filled(describe(t.INT16, (3, 2)), b"small")


def both(
    g: Pack, name: str, words: str, container: Stream | File, ungraded: Ungraded = ()
) -> Valid:
    """Adds a writer's case and a reader's, and returns the reader's."""
    kind, clauses = "stream", "stream.framing"
    if isinstance(container, File):
        kind = "file"
        clauses = "file.structure index.encoding" + " kv.encoding" * bool(container.kv)
    g.accept(f"{kind}/{name}/write", words, writing(container), clauses, RULING, ungraded=ungraded)
    return g.accept(f"{kind}/{name}/read", words, container, clauses, RULING, ungraded=ungraded)
