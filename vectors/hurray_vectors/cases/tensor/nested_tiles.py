"""Two levels of tiles, where the second reaches further or less far than the first's pitch."""

from collections.abc import Iterator

from ... import element_types as t
from ...case import Case
from ...descriptor import Descriptor
from ...layouts import Strided, Tiled
from ...numeric import dense
from ...numeric.question import elements, sizes
from ...tensor import Tensor
from .extents import SHORT
from .samples import resized

_RULINGS = ("tiled-addressing",)
_SECOND_LEVELS = {
    "not-dividing": Tiled((3, 2)),
    "not-dividing-last": Tiled((2, 3)),
    "larger": Tiled((5, 4)),
    "outer-gaps": Tiled((2, 2), Strided((3, 1))),
    "inner-gaps": Tiled((2, 2), inner=Strided((4, 1))),
    "outer-zero": Tiled((2, 2), Strided((0, 1))),
    "inner-zero": Tiled((2, 2), inner=Strided((0, 1))),
}


def cases() -> Iterator[Case]:
    shape = (4, 8)
    for name, second in _SECOND_LEVELS.items():
        layout, prefix = Tiled((4, 4), inner=second), f"extent/nested-tiles/{name}"
        data = bytes(dense.span(layout, shape))
        tensor = Tensor.holding(Descriptor(t.UINT8, shape, layout), data)
        description = "Each byte holds its offset, and the buffer ends with the last tile."
        twin = elements(tensor).tolerate(prefix, description, rulings=_RULINGS, ungraded=None)
        yield twin
        yield elements(resized(tensor, 0, -1)).refuse(
            f"{prefix}-short",
            "The last tile is not whole.",
            SHORT,
            twin,
            "the buffer loses its last byte",
            rulings=_RULINGS,
        )
        yield sizes(resized(tensor, 0, 64).descriptor).tolerate(
            f"{prefix}-size",
            "The last tile takes what its second level reaches, whatever its pitch.",
            rulings=_RULINGS,
            ungraded=None,
        )
