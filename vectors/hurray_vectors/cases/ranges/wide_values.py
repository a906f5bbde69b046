"""Each family of wide descriptors, at the edges of each narrower width."""

from collections.abc import Iterator
from contextlib import suppress

from ... import doubts, element_types as t, layouts
from ...asking import encoding_clauses
from ...authoring import Pack
from ...descriptor import Descriptor
from ...fresh.dice import Dice
from ...fresh.wide import FAMILIES, Place, past
from ...numeric import question
from ...numeric.array import probes
from ...request import Request, reading, writing
from ...sizing import describe
from ...validity import require_valid
from ...vocabulary import RepeatedRequest
from .common import LATE_RANK, NARROW


def add(g: Pack) -> None:
    for name, family in FAMILIES.items():
        dice = Dice(name)
        for label, place in _places(dice, family.width):
            words = f"A descriptor in which {family.what} is about {place.big:,}."
            # Two values may round to one descriptor.
            with suppress(RepeatedRequest):
                _ask(g, dice, f"{name}/{label}", words, family.make(place), family.operations)
    for rank, bits in ((17, 3), (30, 2), (60, 1)):
        for layout in (layouts.Morton((bits,) * rank), layouts.Hilbert(bits, rank)):
            name, d = f"{layout.name}/rank-{rank}", describe(t.INT8, (2**bits,) * rank, layout)
            _ask(g, Dice(name), name, f"A curve through {rank} axes.", d, "decode sizes offsets")


def _places(dice: Dice, width: int) -> Iterator[tuple[str, Place]]:
    """Cut to fewer bits, the first three values become all ones, zero and one.

    So they look like a sentinel, like nothing, and like less than what they are compared with.
    """
    edge = 32 if width > 32 else 16
    early, late = (3, 0), (LATE_RANK, LATE_RANK - 1)
    yield f"below-2-{edge}", Place(2**edge - 1, *late)
    yield f"at-2-{edge}", Place(2**edge, *early)
    yield f"above-2-{edge}", Place(2**edge + 1, *late)
    yield f"past-2-{width}-early", Place(past(dice, width), *early)
    yield f"past-2-{width}-late", Place(past(dice, width), *late)


def _ask(g: Pack, dice: Dice, name: str, words: str, d: Descriptor, operations: str) -> None:
    require_valid(d)
    if rulings := list(doubts.about_descriptor(d)):
        raise ValueError(f"{name} falls under {', '.join(rulings)}")
    for operation in operations.split():
        clauses = encoding_clauses(d) if operation in ("decode", "encode") else ""
        # Whether a partial block counts in the data's size is left open (ruling partial-block).
        ungraded = [0] if operation == "sizes" and doubts.padded_shape(d) != d.shape else []
        request = _request(dice, d, operation)
        g.accept(
            f"wide/{name}/{operation}", words, request, clauses, ungraded=ungraded, hint=NARROW
        )


def _request(dice: Dice, d: Descriptor, operation: str) -> Request:
    if operation == "offsets":
        return question.offsets(d, probes(dice, d.shape))
    if operation == "sizes":
        return question.sizes(d)
    return writing(d) if operation == "encode" else reading(d)
