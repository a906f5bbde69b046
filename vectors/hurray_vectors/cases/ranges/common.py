"""What the cases of this part share."""

from collections.abc import Iterator
from dataclasses import replace

from ...authoring import Pack
from ...case import Encodable
from ...element_types import ElementType
from ...numeric import codec
from ...numeric.composite import Tensors
from ...tensor import Tensor
from ...variants import Valid, Variant

NARROW = "Is the value held in too few bits, or passed through a floating-point number?"
# Past the first eight axes, and past the first 256 items.
LATE_RANK, MANY = 9, 300
_BITS = {"u16": 16, "u32": 32, "i32": 31, "u64": 64}


def binding(
    g: Pack, name: str, description: str, subject: Encodable | Tensors, operation: str
) -> Valid:
    """Adds a case that `Pack.add` must find no ruling to doubt."""
    case = g.add(name, subject, operation, description=description)
    if case.grade != "accept":
        raise ValueError(f"case {case.id}: it falls under {', '.join(case.rulings)}")
    return Valid(case.id, case.subject)


def wrapped(twin: Valid, field: str) -> Iterator[tuple[int, Variant]]:
    """Each narrower width, and the edit of `field` that a reader of that width would not see."""
    wire = twin.encodable.wire()
    for width in (8, 16, 32):
        if width < _BITS[wire[field].kind]:
            yield width, twin.edit(field, wire.integer(field) + 2**width)


def poked(tensor: Tensor, buffer: int, at: int, each: ElementType, code: int) -> Tensor:
    """`tensor` with another entry at position `at` of a buffer of `each`."""
    data, size = list(tensor.data), each.bits // 8
    data[buffer] = (
        data[buffer][: at * size] + codec.pack(each, [code]) + data[buffer][(at + 1) * size :]
    )
    return replace(tensor, data=tuple(data))
