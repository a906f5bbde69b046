"""Random cases, so that nobody passes by memorising the committed ones.

Inputs are drawn from the forms that the rulings bind every reader to accept, and faults from those
that every reader must reject.
"""

from .. import arguments
from ..authoring import Pack
from ..vocabulary import RepeatedRequest
from . import faults, subjects
from .dice import Dice


def random_pack(seed: int, count: int) -> Pack:
    """Exactly `count` cases, about a third of them invalid. A larger count only adds cases."""
    seed, count = arguments.integer("seed", seed), arguments.integer("count", count)
    if not 0 <= seed < 2**64:
        raise ValueError(f"a seed is from 0 to 2^64-1, not {seed}")
    if count < 1:
        raise ValueError(f"a pack needs one case or more, not {count}")
    pack, dice = Pack(f"random/{seed}"), Dice(seed)
    while len(pack) < count:
        drawn = subjects.draw(dice)
        try:
            twin = pack.add(
                f"{len(pack)}-{drawn.operation}",
                drawn.subject,
                drawn.operation,
                description=drawn.description,
                sequence_lengths=drawn.lengths,
            )
            if len(pack) < count and twin.grade == "accept" and not dice.one_in(4):
                faults.add_one(dice, pack, twin, drawn)
        except RepeatedRequest:
            continue
    return pack
