"""Two levels of tiles, where the second reaches further or less far than the first's pitch."""

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import Strided, Tiled
from ...numeric import dense
from ...numeric.question import elements, sizes
from ...tensor import Tensor
from .extents import SHORT
from .samples import resized

_RULINGS = "tiled-addressing"
_SECOND_LEVELS = {
    "not-dividing": Tiled((3, 2)),
    "not-dividing-last": Tiled((2, 3)),
    "larger": Tiled((5, 4)),
    "outer-gaps": Tiled((2, 2), Strided((3, 1))),
    "inner-gaps": Tiled((2, 2), inner=Strided((4, 1))),
    "outer-zero": Tiled((2, 2), Strided((0, 1))),
    "inner-zero": Tiled((2, 2), inner=Strided((0, 1))),
}


def add(g: Pack) -> None:
    shape = (4, 8)
    for name, second in _SECOND_LEVELS.items():
        layout, prefix = Tiled((4, 4), inner=second), f"extent/nested-tiles/{name}"
        data = bytes(dense.span(layout, shape))
        tensor = Tensor.holding(Descriptor(t.UINT8, shape, layout), data)
        description = "Each byte holds its offset, and the buffer ends with the last tile."
        twin = g.tolerated(prefix, description, elements(tensor), rulings=_RULINGS, agreed=False)
        g.refused(
            f"{prefix}-short",
            "The last tile is not whole.",
            twin.becomes("the buffer loses its last byte", elements(resized(tensor, 0, -1))),
            SHORT,
            _RULINGS,
        )
        g.tolerated(
            f"{prefix}-size",
            "The last tile takes what its second level reaches, whatever its pitch.",
            sizes(resized(tensor, 0, 64).descriptor),
            rulings=_RULINGS,
            agreed=False,
        )
