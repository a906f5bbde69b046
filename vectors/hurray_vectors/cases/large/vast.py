"""Tensors that are cheap to send, and too large for steps that take one token or pair at a time."""

from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...container import File, Stream
from ...layouts import BlockPaged, Coo
from ...numeric import question
from ...recipes import shortened
from ...request import Request, reading, writing
from ...tensor import Tensor
from ..ranges.common import NARROW, forbidden, poked
from .common import RULING
from .tensors import MOST_OF_256, pool, stored

_PAGE = 2**17
_PAGES = 2**32 // _PAGE


def add(g: Pack) -> None:
    for topic in (_shared_pages, _unsorted):
        topic(g.under("large/vast"))


def _shared_pages(g: Pack) -> None:
    """One page holds the first 2^32 tokens, and another the rest."""
    table, words = [0] * _PAGES + [1], "Over 2^32 tokens share two pages."
    for name, starts in (("one-sequence", [0]), ("three-sequences", [0, _PAGES // 2, _PAGES])):
        tensor = pool(BlockPaged(_PAGE, 2, len(starts)), table, [*starts, len(table)])
        stream, file = Stream((tensor,)), File((replace(tensor, name=b"cache"),))
        for request in (reading(stream), reading(file), writing(stream)):
            label = f"tokens/{name}/{request.operation}"
            g.accept(label, words, request, "paged.encoding", RULING, hint=NARROW)
    d = replace(tensor.descriptor, element_type=t.FLOAT8_E8M0)
    codes = Tensor(d, (b"\x80" * (2 * _PAGE), *tensor.data[1:]))

    def given(tensor: Tensor) -> Request:
        return writing(Stream((tensor,))).needing("large", "writer.checks")

    twin = g.accept("tokens/exponents", words, given(codes), "", RULING, expect={"tensor_count": 1})
    variant = twin.becomes(
        "the last token is 0xFF", given(poked(codes, 0, 2 * _PAGE - 1, t.UINT8, 0xFF))
    )
    forbidden(g, "tokens/last-exponent", variant, "value.e8m0-reserved")


def _unsorted(g: Pack) -> None:
    """The indices are those of a sorted case but for a few, so that the two share their file."""
    last, shape = len(MOST_OF_256) - 1, (2**16 + 1536,)
    ordered, places = stored(shape, MOST_OF_256, Coo(0)), MOST_OF_256.copy()
    for i, j in ((3, last), (2**8, 2**16)):
        places[i], places[j] = places[j], places[i]
    tensor = stored(shape, places, Coo(0))
    model = question.elements(ordered).input

    def asked(request: Request) -> Request:
        return replace(request, input=shortened(request.input, model)).needing("large")

    words = "Of more than 2^16 entries, four are out of order."
    request = asked(question.elements(tensor))
    twin = g.accept("unsorted/valid", words, request, "coo.unsorted-lookup", RULING)
    request = asked(writing(Stream((tensor,))))
    sound = g.accept("unsorted/given/valid", words, request, "", RULING, expect={"tensor_count": 1})
    for name, first in (("first-again", 0), ("late-again", 2**16 + 1)):
        again = poked(tensor, 1, last, t.UINT64, places[first])
        change = f"tensor[0].data[1][{last}] = {places[first]}"
        variant = twin.becomes(change, asked(question.elements(again)))
        g.reject(f"unsorted/{name}", None, variant, "coo.index-unique", ("sparse-data", RULING))
        variant = sound.becomes(change, asked(writing(Stream((again,)))))
        forbidden(g, f"unsorted/given/{name}", variant, "coo.index-unique")
