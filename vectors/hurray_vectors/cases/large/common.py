"""Data that a recipe can make."""

from ...descriptor import Descriptor
from ...fresh.dice import Dice
from ...recipes import PERIOD
from ...tensor import Tensor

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
