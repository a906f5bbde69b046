"""The element offsets of the dense layouts."""

from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import ColumnMajor, Hilbert, Layout, Morton, RowMajor, Strided, Tiled
from ...numeric import Seeded, dense
from ...numeric.question import offsets
from ...sections import Buffer
from ...sizing import describe

_SWAP = "Check the order of the axes."
_TILE = "A tile's number is multiplied by product(tile_shape), in elements."
_MORTON = "Dimension 0 takes the lowest bit."
_HILBERT = "Dimension 0 takes the highest bit of each group, unlike Morton."

_COLUMNS = ColumnMajor()
_PERMUTED = Tiled((2, 3, 2), outer=Strided((2, 4, 1)), inner=Strided((1, 4, 2)))

_SMALL: list[tuple[str, tuple[int, ...], Layout, str]] = [
    ("row-major/example", (3, 4), RowMajor(), _SWAP),
    ("row-major/scalar", (), RowMajor(), "A scalar's one element is at offset 0."),
    ("row-major/rank-4", (2, 3, 1, 5), RowMajor(), _SWAP),
    ("row-major/rank-64", (2, *[1] * 31, 3, *[1] * 30, 2), RowMajor(), "Rank 64 is legal."),
    ("column-major/example", (3, 4), _COLUMNS, _SWAP),
    ("column-major/rank-4", (2, 3, 4, 5), _COLUMNS, "Every axis is reversed, not just two."),
    ("strided/example", (3, 4), Strided((-4, 1)), "Offsets are signed, and omit byte_offset."),
    ("strided/permuted", (2, 3, 4), Strided((3, 1, 6)), "Strides count elements, not bytes."),
    ("strided/mixed-signs", (2, 3, 4), Strided((50, -13, -2)), "Strides are signed."),
    ("strided/zero", (3, 2, 4), Strided((1, 0, 3)), "A zero stride repeats an element."),
    ("strided/aliasing", (3, 5), Strided((1, 1)), "Strides may alias."),
    ("tiled/example", (6, 8), Tiled((2, 4)), _TILE),
    ("tiled/rank-1", (7,), Tiled((3,)), _TILE),
    ("tiled/edge-tiles", (5, 7), Tiled((2, 3)), "The tile grid rounds up; edge tiles are whole."),
    ("tiled/columns-outside", (5, 7), Tiled((2, 4), outer=_COLUMNS), "Outer and inner differ."),
    ("tiled/columns-inside", (5, 7), Tiled((2, 4), inner=_COLUMNS), "Outer and inner differ."),
    ("tiled/strided-outside", (6, 8), Tiled((2, 4), Strided((1, 3))), "Outer strides count tiles."),
    ("tiled/strided-inside", (4, 9), Tiled((2, 3), inner=Strided((1, 2))), _TILE),
    ("tiled/strided-both-rank-3", (3, 7, 4), _PERMUTED, "Outer strides precede inner ones."),
    ("tiled/nested", (7, 13), Tiled((4, 6), _COLUMNS, Tiled((2, 2), inner=_COLUMNS)), _TILE),
    ("morton/example", (4, 4), Morton((2, 2)), _MORTON),
    ("morton/rank-1", (6,), Morton((3,)), _MORTON),
    ("morton/uneven-bits", (7, 3), Morton((3, 2)), _MORTON),
    ("morton/rank-3", (5, 6, 3), Morton((3, 3, 2)), _MORTON),
    ("morton/rank-4", (4, 2, 2, 2), Morton((2, 1, 1, 1)), _MORTON),
    ("morton/spare-bits", (3, 2), Morton((4, 4)), _MORTON),
    ("hilbert/order-1", (2, 2), Hilbert(1, 2), _HILBERT),
    ("hilbert/table", (4, 4), Hilbert(2, 2), _HILBERT),
    ("hilbert/order-3", (8, 8), Hilbert(3, 2), "Odd and even orders start along different axes."),
    ("hilbert/rank-3", (8, 8, 8), Hilbert(3, 3), "Only Skilling's curve is right above rank 2."),
    ("hilbert/rank-4", (4, 4, 4, 4), Hilbert(2, 4), "Only Skilling's curve is right above rank 2."),
]

_LARGE: dict[str, tuple[tuple[int, ...], Layout]] = {
    "row-major/above-2-32": ((2**18 + 1, 2**18 + 3), RowMajor()),
    "row-major/index-above-2-32": ((2**33 + 5, 3), RowMajor()),
    "column-major/above-2-32": ((2**18 + 1, 2**18 + 3), _COLUMNS),
    "strided/above-2-32": ((5, 7), Strided((2**33 + 1, -(2**32) - 3))),
    "tiled/above-2-32": ((2**18 + 1, 2**18 + 3), Tiled((96, 64), _COLUMNS)),
    "morton/above-2-32": ((2**19, 2**18), Morton((19, 18))),
    "morton/above-2-32-rank-3": ((2**12,) * 3, Morton((12, 12, 12))),
    "hilbert/above-2-32": ((2**18, 2**18), Hilbert(18, 2)),
    "hilbert/above-2-32-rank-3": ((2**12,) * 3, Hilbert(12, 3)),
}


def _nested(levels: int) -> Tiled:
    """Each level halves the one above, alternately along rows and along columns."""
    layout = Tiled((1, 2), inner=_COLUMNS)
    for level in range(1, levels):
        rows, columns = layout.tile_shape
        doubled = (2 * rows, columns) if level % 2 else (rows, 2 * columns)
        layout = Tiled(doubled, _COLUMNS, layout)
    return layout


# Any outer strides are valid over tiles that are dense inside (ruling tiled-addressing).
SPACED_TILES: list[tuple[str, tuple[int, ...], Tiled, str]] = [
    ("gaps-between-tiles", (4, 6), Tiled((2, 3), Strided((5, 2))), "Spaced tiles."),
    ("reversed-tiles", (4, 6), Tiled((2, 3), Strided((-2, 1))), "A negative outer stride."),
]

# The last item says whether every reading of the text gives the same offsets.
UNUSUAL_TILES: list[tuple[str, tuple[int, ...], Tiled, str, bool]] = [
    ("three-levels", (5, 7), _nested(3), "Tiles nested three deep.", True),
    ("eight-levels", (17, 3), _nested(8), "Tiles nested eight deep.", True),
    ("padded-rows", (2, 3), Tiled((2, 3), inner=Strided((4, 1))), "One padded tile.", True),
    ("colliding-strides", (4, 4), Tiled((2, 2), inner=Strided((4, 1))), "Tiles collide.", False),
    ("reversed-inside", (4, 6), Tiled((2, 3), inner=Strided((-3, 1))), "Tiles run back.", False),
    ("non-dividing", (6, 3), Tiled((3, 3), inner=Tiled((2, 2))), "Nested tiles overrun.", False),
]


def _descriptor(shape: tuple[int, ...], layout: Layout) -> Descriptor:
    """Of int16, so that an answer in bytes is wrong."""
    return describe(t.INT16, shape, layout, byte_offset=-2 * dense.span(layout, shape).start)


def add(g: Pack) -> None:
    for name, shape, layout, hint in _SMALL:
        g.accept(
            f"offsets/{name}",
            f"The offset of every element of a {layout.name} tensor of rank {len(shape)}.",
            offsets(_descriptor(shape, layout)),
            ["hilbert.table", "compliance.references"] if name == "hilbert/table" else [],
            hint=hint,
        )
    for name, (shape, layout) in _LARGE.items():
        random = Seeded(name)
        wanted = [tuple(random.within(range(n)) for n in shape) for _ in range(12)]
        g.accept(
            f"offsets/{name}",
            f"Offsets beyond 32 bits in a {layout.name} tensor.",
            offsets(_descriptor(shape, layout), [*wanted, tuple(n - 1 for n in shape)]),
            hint="Offsets need 64-bit arithmetic throughout.",
        )
    g.accept(
        "offsets/row-major/bool-after-byte-offset",
        "Offsets count elements from byte_offset, whatever the element's width.",
        offsets(describe(t.BOOL, (3, 5), byte_offset=2)),
        hint="Leave byte_offset out, and do not pad rows to bytes.",
    )
    for name, shape, tiled, description in SPACED_TILES:
        asked = offsets(_descriptor(shape, tiled))
        g.accept(f"offsets/tiled/{name}", description, asked, rulings="tiled-addressing")
    for name, shape, tiled, description, agreed in UNUSUAL_TILES:
        g.tolerated(
            f"offsets/tiled/{name}",
            description,
            offsets(_descriptor(shape, tiled)),
            "tiled.writable",
            "tiled-addressing",
            agreed=agreed,
        )
    _morton_holes(g)


def _morton_holes(g: Pack) -> None:
    holes = Descriptor(t.UINT8, (2, 8), Morton((1, 3)), (Buffer(44),))
    g.tolerated(
        "offsets/morton/holes",
        "With bits [1, 3] the literal formula puts element [1, 7] at 43.",
        offsets(holes),
        "morton.writable",
        "morton-bits",
        agreed=False,
    )
    longest = Descriptor(t.UINT8, (2, 2), Morton((32, 1)), (Buffer(2**34),))
    twin = g.tolerated(
        "offsets/morton/shift-62",
        "The highest bit position is 62.",
        offsets(longest),
        "morton.shift",
        "morton-bits",
    )
    g.tolerated(
        "offsets/morton/shift-63",
        "The highest bit position is 63.",
        offsets(replace(longest, layout=Morton((1, 32)))),
        "morton.shift",
        "morton-bits",
    )
    g.refused(
        "offsets/morton/shift-64",
        "The highest bit position is 64, an undefined shift.",
        twin.becomes("morton_bits[0] = 33", offsets(replace(longest, layout=Morton((33, 1))))),
        "morton.shift",
        "morton-bits",
        agreed=True,
    )
