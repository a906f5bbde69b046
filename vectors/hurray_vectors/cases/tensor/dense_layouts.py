"""Reading whole tensors in the dense layouts."""

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...element_types import ElementType
from ...layouts import ColumnMajor, Hilbert, Layout, Morton, RowMajor, Strided, Tiled
from ...numeric import Array, codec, dense
from ...numeric.question import elements, values
from ...sections import Shard
from ...tensor import Tensor
from .offsets import SPACED_TILES, UNUSUAL_TILES
from .samples import changed, laid_out, packing_clauses, sample

_COLUMNS = ColumnMajor()
_SIGNED = "Negative offsets round down, towards the byte before byte_offset."

_LAYOUTS: dict[str, tuple[tuple[int, ...], Layout]] = {
    "row-major": ((3, 5), RowMajor()),
    "column-major": ((3, 5, 2), _COLUMNS),
    "strided": ((3, 5), Strided((2, 7))),
    "strided-negative": ((3, 5), Strided((-7, -1))),
    "tiled": ((5, 7), Tiled((3, 3), outer=_COLUMNS)),
    "morton": ((7, 3), Morton((3, 2))),
    "hilbert": ((8, 8), Hilbert(3, 2)),
}
# One type for each way of finding an element's bits.
_WIDTHS = (t.BOOL, t.UINT2, t.INT4, t.FLOAT6_E3M2, t.UINT8, t.INT16, t.FLOAT64, t.COMPLEX128)

_SHAPES: list[tuple[str, ElementType, tuple[int, ...], Layout, str]] = [
    ("row-major/scalar", t.FLOAT64, (), RowMajor(), "A scalar has one element."),
    ("row-major/scalar-int4", t.INT4, (), RowMajor(), "A packed scalar is in the lowest bits."),
    ("row-major/empty", t.FLOAT32, (3, 0, 5), RowMajor(), "An empty tensor is valid."),
    ("column-major/rank-64", t.INT8, (2, *[1] * 62, 3), _COLUMNS, "Rank 64 is legal."),
    ("strided/example", t.FLOAT32, (3, 4), Strided((-4, 1)), "It is not the lowest address."),
    ("strided/empty", t.FLOAT32, (3, 0), Strided((-5, 1)), "An empty tensor needs no bytes."),
    ("strided/unit-extent", t.INT8, (1, 5), Strided((-(2**62), 1)), "That stride is never taken."),
    ("strided/int4-reversed", t.INT4, (3,), Strided((-1,)), _SIGNED),
    ("tiled/example", t.FLOAT32, (6, 8), Tiled((2, 4)), "A tile's start is in elements."),
    ("tiled/empty", t.FLOAT32, (0, 7), Tiled((2, 4)), "An empty tensor has no tiles."),
    ("tiled/one-large-tile", t.INT32, (2, 3), Tiled((4, 8)), "Rows keep the tile's width."),
    ("tiled/rank-3", t.UINT16, (3, 4, 5), Tiled((2, 3, 2), inner=_COLUMNS), "Check each axis."),
    (
        "tiled/strided",
        t.BFLOAT16,
        (5, 7),
        Tiled((2, 4), Strided((1, 3)), Strided((1, 2))),
        "Outer strides count tiles, inner strides elements.",
    ),
    (
        "tiled/nested",
        t.FLOAT16,
        (7, 13),
        Tiled((4, 6), _COLUMNS, Tiled((2, 3), inner=_COLUMNS)),
        "The nested level tiles one outer tile, not the tensor.",
    ),
    ("tiled/nested-uint4", t.UINT4, (7, 4), Tiled((6, 3), inner=Tiled((3, 1))), "No tile padding."),
    ("morton/rank-3", t.INT32, (3, 4, 2), Morton((2, 2, 1)), "Dimension 0 takes the lowest bit."),
    ("hilbert/rank-3", t.FLOAT16, (4, 4, 4), Hilbert(2, 3), "Use Skilling's curve."),
    ("hilbert/rank-4", t.UINT16, (4, 4, 4, 4), Hilbert(2, 4), "Use Skilling's curve."),
]


def add(g: Pack) -> None:
    _each_width(g)
    for name, element_type, shape, layout, hint in _SHAPES:
        g.accept(
            f"layout/{name}",
            f"The elements of a {layout.name} {element_type.name} tensor of rank {len(shape)}.",
            elements(laid_out(element_type, shape, layout)),
            ["shape.empty"] if 0 in shape else [],
            ("strided-extent",) if isinstance(layout, Strided) else (),
            hint=hint,
        )
    _shared_places(g)
    _unusual(g)


def _each_width(g: Pack) -> None:
    for name, (shape, layout) in _LAYOUTS.items():
        padded = isinstance(layout, Tiled | Morton)
        for each in _WIDTHS:
            packed_hint = "Find the element offset first; rows and tiles are not padded to bytes."
            g.accept(
                f"layout/{name}/{each.name}",
                f"The {each.name} elements of a {layout.name} tensor of shape {list(shape)}.",
                elements(laid_out(each, shape, layout)),
                [*packing_clauses(each), *(["view.index-bounds"] if padded else [])],
                ("strided-extent",) if "negative" in name else (),
                hint=None if each.bits >= 8 else _SIGNED if "negative" in name else packed_hint,
            )
        g.accept(
            f"layout/{name}/values",
            f"The values of a {layout.name} tensor come in row-major order.",
            values(laid_out(t.FLOAT32, shape, layout)),
            hint="The values count up from 1; any other order is an addressing fault.",
        )
        # Hilbert's buffer is to be exact, which a reader may take to exclude byte_offset.
        moved = elements(laid_out(t.INT32, shape, layout, lead=12))
        verb = g.tolerated if isinstance(layout, Hilbert) else g.accept
        verb(
            f"layout/{name}/byte-offset",
            f"A {layout.name} tensor starts 12 bytes into its buffer.",
            moved,
            "address.whole-byte",
            "buffer-extent",
            hint="It counts bytes, not elements.",
        )
    for each in (t.BOOL, t.INT4, t.FLOAT6_E2M3):
        g.accept(
            f"layout/row-major/byte-offset-{each.name}",
            f"Packed {each.name} elements start at bit 0 of byte 5.",
            elements(laid_out(each, (3, 5), lead=5)),
            ["offset.sub-byte", *packing_clauses(each)],
            hint="It counts bytes, not elements or groups.",
        )
    g.accept(
        "layout/row-major/byte-offset-values",
        "The values start 8 bytes into the buffer.",
        values(laid_out(t.FLOAT32, (2, 3), lead=8)),
        "address.whole-byte",
        hint="It may be lost on the way to the array library.",
    )


def _over_storage(element_type: ElementType, shape: tuple[int, ...], layout: Layout) -> Tensor:
    """For layouts in which elements share places, and so cannot all be chosen."""
    span = dense.span(layout, shape)
    storage = codec.pack(element_type, sample(element_type, (len(span),)).codes)
    byte_offset = element_type.byte_size(-span.start)
    return Tensor.holding(Descriptor(element_type, shape, layout, (), byte_offset), storage)


def _shared_places(g: Pack) -> None:
    for name, element_type, shape, strides in [
        ("broadcast-rows", t.FLOAT32, (4, 3), (0, 1)),
        ("broadcast-columns", t.UINT4, (3, 4), (1, 0)),
        ("broadcast-all", t.INT64, (2, 3), (0, 0)),
        ("sliding-window", t.INT16, (3, 5), (1, 1)),
        ("toeplitz", t.FLOAT32, (3, 5), (-1, 1)),
        ("aliasing-full-span", t.INT16, (3, 3), (2, 2)),
    ]:
        g.accept(
            f"layout/strided/{name}",
            f"Strides {list(strides)} give several indices one place.",
            elements(_over_storage(element_type, shape, Strided(strides))),
            "strided.density",
            "strided-extent",
            hint="Neither the buffer's size nor the span shows that a tensor is contiguous.",
        )
    g.accept(
        "layout/strided/permuted",
        "Strides that fill the buffer exactly, in neither row-major nor column-major order.",
        elements(laid_out(t.INT16, (2, 3, 4), Strided((3, 1, 6)))),
        "strided.density",
        hint="Dense does not mean row-major.",
    )


def _unusual(g: Pack) -> None:
    for name, shape, tiled, description in SPACED_TILES:
        asked = elements(_over_storage(t.INT16, shape, tiled))
        g.accept(f"layout/tiled/{name}", description, asked, rulings="tiled-addressing")
    for name, shape, tiled, description, agreed in UNUSUAL_TILES:
        g.tolerated(
            f"layout/tiled/{name}",
            description,
            elements(_over_storage(t.INT16, shape, tiled)),
            "tiled.writable",
            "tiled-addressing",
            agreed=agreed,
        )
    g.tolerated(
        "layout/column-major/scalar",
        "A column-major scalar.",
        elements(dense.build(Array.of(t.INT32, (), [-7]), _COLUMNS)),
        "shape.scalar-layout",
        "writer-only-rules",
    )
    g.accept(
        "layout/row-major/shard",
        "A shard's buffer holds the shard alone.",
        elements(changed(laid_out(t.INT16, (2, 3)), shard=Shard((5, 9), (3, 4)))),
        hint="shard_offset and parent_shape play no part in addressing.",
    )
