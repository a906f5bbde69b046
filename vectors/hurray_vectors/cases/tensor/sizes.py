"""The fewest bytes that each buffer may have."""

from dataclasses import replace
from typing import Any

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC, Descriptor
from ...doubts import EXACTLY_SIZED
from ...element_types import ElementType
from ...layouts import (
    BlockPaged,
    ColumnMajor,
    Coo,
    Csc,
    Csf,
    Csr,
    Hilbert,
    Layout,
    Morton,
    RowMajor,
    Strided,
    Tiled,
)
from ...numeric.question import sizes
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel
from ...sections import Buffer, ExtensionType
from ...sizing import describe

_ECHO = "The reply must be worked out, not copied from the buffer handle."
_ROUND_UP = "A partly filled byte, tile or block counts in full: round up."
_WIDE = "Sizes need 64-bit arithmetic."
_OFFSET = "The size includes byte_offset."

# name, type, shape, layout, byte_offset, hint
_LAYOUTS: list[tuple[str, ElementType, tuple[int, ...], Layout, int, str]] = [
    ("row-major/scalar", t.FLOAT64, (), RowMajor(), 0, "A scalar has one element."),
    ("row-major/scalar-bool", t.BOOL, (), RowMajor(), 0, _ROUND_UP),
    ("row-major/byte-offset", t.FLOAT32, (3, 4), RowMajor(), 24, _OFFSET),
    ("row-major/byte-offset-int4", t.INT4, (3, 5), RowMajor(), 3, _OFFSET),
    ("row-major/bool-whole-bytes", t.BOOL, (3, 8), RowMajor(), 0, "24 bools fill 3 bytes."),
    ("row-major/bytes-above-2-32", t.FLOAT64, (2**15, 2**15 + 1), RowMajor(), 0, _WIDE),
    ("row-major/count-above-2-32", t.BOOL, (2**18 + 1, 2**18 + 3), RowMajor(), 0, _WIDE),
    ("row-major/byte-offset-above-2-32", t.INT16, (3, 5), RowMajor(), 2**33, _WIDE),
    ("column-major/int16", t.INT16, (2, 3, 5), ColumnMajor(), 0, _ECHO),
    ("column-major/uint2", t.UINT2, (3, 7), ColumnMajor(), 0, "Columns are not padded to bytes."),
    ("strided/gaps", t.INT32, (3, 4), Strided((11, 2)), 0, "The last row needs no gap after it."),
    ("strided/reversed-rows", t.FLOAT32, (3, 4), Strided((-4, 1)), 32, "It spans 12, not 9."),
    ("strided/reversed-all", t.INT16, (3, 4), Strided((-4, -1)), 22, _OFFSET),
    ("strided/broadcast", t.FLOAT32, (1000, 3), Strided((0, 1)), 0, "A zero stride adds nothing."),
    ("strided/aliasing", t.UINT16, (3, 5), Strided((1, 1)), 0, "The span is 7 elements."),
    ("strided/unit-extent", t.INT8, (1, 5), Strided((2**40, 1)), 0, "That stride is never taken."),
    ("strided/int4", t.INT4, (3, 3), Strided((5, 2)), 0, _ROUND_UP),
    ("strided/int4-reversed", t.INT4, (4,), Strided((-1,)), 2, _OFFSET),
    ("strided/above-2-32", t.FLOAT32, (3, 2), Strided((2**32 + 1, 1)), 0, _WIDE),
    ("tiled/whole-tiles", t.FLOAT32, (6, 8), Tiled((2, 4)), 0, _ECHO),
    ("tiled/edge-tiles", t.INT16, (5, 7), Tiled((2, 3)), 0, _ROUND_UP),
    ("tiled/one-large-tile", t.UINT8, (2, 3), Tiled((4, 8)), 0, _ROUND_UP),
    ("tiled/nested", t.FLOAT16, (5, 7), Tiled((4, 6), inner=Tiled((2, 3))), 0, _ROUND_UP),
    ("tiled/bool", t.BOOL, (4, 7), Tiled((3, 3)), 0, "Tiles are not padded to bytes."),
    ("tiled/above-2-32", t.INT8, (2**17 + 1, 2**17), Tiled((128, 64)), 0, _WIDE),
    ("morton/full", t.FLOAT32, (8, 4), Morton((3, 2)), 0, _ECHO),
    ("morton/padded", t.INT16, (5, 3), Morton((3, 2)), 0, "The bit counts decide, not the shape."),
    ("morton/above-2-32", t.UINT8, (2**17, 2**17), Morton((17, 17)), 0, _WIDE),
    ("hilbert/rank-3", t.FLOAT16, (4, 4, 4), Hilbert(2, 3), 0, "It holds 2^(rank*order) elements."),
    ("hilbert/above-2-32", t.UINT8, (2**17, 2**17), Hilbert(17, 2), 0, _WIDE),
    ("coo/rank-3", t.FLOAT16, (4, 5, 6), Coo(7), 0, "Each entry has rank uint64 coordinates."),
    ("coo/int4", t.INT4, (4, 5), Coo(7), 0, _ROUND_UP),
    ("coo/huge-shape", t.FLOAT32, (2**20, 2**20), Coo(10), 0, "nnz decides, not the shape."),
    ("coo/above-2-32", t.FLOAT32, (2**20, 2**20), Coo(2**32 + 1), 0, _WIDE),
    ("csr/float32", t.FLOAT32, (4, 9), Csr(5), 0, "row_ptr has shape[0] + 1 entries."),
    ("csr/no-entries", t.FLOAT32, (4, 9), Csr(0), 0, "row_ptr is needed even with no entries."),
    ("csc/float32", t.FLOAT32, (4, 9), Csc(5), 0, "col_ptr has shape[1] + 1 entries."),
    ("csc/bool", t.BOOL, (9, 4), Csc(9), 0, _ROUND_UP),
    ("csf/rank-3", t.FLOAT64, (2, 3, 4), Csf(5, (2, 0, 1)), 0, "pos_0 always has two entries."),
    ("paged/uint32", t.FLOAT16, (9, 2, 8), BlockPaged(4, 5, 2), 0, "The pool has num_pages pages."),
    ("paged/uint64", t.INT4, (5, 1, 3), BlockPaged(3, 3, 2, index_type=1), 0, _ROUND_UP),
    ("paged/above-2-32", t.BFLOAT16, (32, 8, 128), BlockPaged(16, 2**18, 2), 0, _WIDE),
]

_SQUARE = (2**31, 2**31)
# A descriptor whose sizes fit, and the fields that make one step of its formula pass 2^64.
_WRAPS: dict[str, tuple[Descriptor, dict[str, Any]]] = {
    "odd-count": (describe(t.UINT8, (2**31 + 1, 2**31 + 1)), {"shape": (2**32 + 1, 2**32 + 1)}),
    "late-axis": (describe(t.UINT8, (2**15,) * 4 + (4,)), {"shape": (2**15,) * 4 + (17,)}),
    "element-size": (describe(t.FLOAT32, (2**60 + 1,)), {"shape": (2**62 + 1,)}),
    "column-major": (describe(t.INT16, (2**31, 2**30), ColumnMajor()), {"shape": (2**31, 2**32)}),
    "offset-sum": (
        describe(t.UINT8, (2**62,), byte_offset=8),
        {"shape": (2**63 - 1,), "byte_offset": 2**63 + 8, "buffers": (Buffer(2**63 + 8),)},
    ),
    "stride-sum": (describe(t.UINT8, (2, 1, 1, 1), Strided((2**62,) * 4)), {"shape": (2,) * 4}),
    "stride-bytes": (describe(t.FLOAT64, (2,), Strided((2**59,))), {"shape": (5,)}),
    "tile-count": (describe(t.UINT8, (2**31, 1), Tiled((1, 2**31))), {"shape": (2**33, 1)}),
    "tile-volume": (describe(t.UINT8, (1, 1), Tiled(_SQUARE)), {"layout": Tiled((2**32, 2**32))}),
    "morton-count": (describe(t.UINT8, (2, 2), Morton((31, 31))), {"layout": Morton((32, 32))}),
    "morton-bytes": (describe(t.UINT8, _SQUARE, Morton((31, 31))), {"element_type": t.FLOAT32}),
    "hilbert-bytes": (describe(t.UINT8, _SQUARE, Hilbert(31, 2)), {"element_type": t.FLOAT32}),
    "coo-values": (describe(t.FLOAT64, (2**62,), Coo(2**60 - 1)), {"layout": Coo(2**61)}),
    "csr-entries": (describe(t.FLOAT64, _SQUARE, Csr(2**60 - 1)), {"layout": Csr(2**61)}),
    "csc-indices": (describe(t.UINT8, _SQUARE, Csc(2**60 - 1)), {"layout": Csc(2**61)}),
    "column-pointers": (describe(t.UINT8, (1, 2**60 - 2), Csc(0)), {"shape": (1, 2**61 - 1)}),
    "csf-leaves": (
        describe(t.UINT8, (1, *_SQUARE), Csf(2**60 - 1, (0, 1, 2))),
        {"layout": Csf(2**61, (0, 1, 2))},
    ),
}


def add(g: Pack) -> None:
    _types(g)
    _layouts(g)
    _parameters(g)
    _private_types(g)
    _overflows(g)
    _extremes(g)
    _zero_tiles(g)


def _roomy(descriptor: Descriptor, count: int | None = None) -> Descriptor:
    """Declares more than is needed in the first `count` handles, so that echoing one fails."""
    buffers = [
        Buffer(buffer.byte_size + 64) if buffer.byte_size else buffer
        for buffer in descriptor.buffers[:count]
    ]
    return replace(descriptor, buffers=(*buffers, *descriptor.buffers[len(buffers) :]))


def _types(g: Pack) -> None:
    for each in t.TYPES:
        g.accept(
            f"sizes/type/{each.name}",
            f"The bytes that 15 elements of {each.name} take.",
            sizes(_roomy(describe(each, (3, 5)))),
            ["type.float6-size" if each.bits == 6 else "type.buffer-size", "shape.element-count"],
            "buffer-extent",
            hint=_ROUND_UP if each.bits < 8 else _ECHO,
        )
    g.accept(
        "sizes/type/float6-partial-group",
        "Five 6-bit elements take two groups, or four bytes by the text's other formula.",
        sizes(_roomy(describe(t.FLOAT6_E2M3, (5,)))),
        "type.float6-size",
        "float6-size",
        alternatives=({"size[0]": "4"},),
    )
    partial = {f"row-major-{n}": describe(t.FLOAT6_E3M2, (n,)) for n in (1, 2, 5, 6)}
    partial["csr"] = describe(t.FLOAT6_E3M2, (2, 3), Csr(5))
    for name, descriptor in partial.items():
        g.tolerated(
            f"sizes/type/float6-{name}",
            "The two formulas differ, and the reference counts whole groups.",
            sizes(_roomy(descriptor)),
            "type.float6-size",
            "float6-size",
            agreed=False,
        )
    empty = {
        "row-major": describe(t.FLOAT32, (3, 0, 5)),
        "strided": describe(t.FLOAT32, (3, 0), Strided((5, 1))),
        "tiled": describe(t.FLOAT32, (0, 7), Tiled((2, 4))),
    }
    for name, descriptor in empty.items():
        g.accept(
            f"sizes/{name}/empty",
            f"An empty {name} tensor needs no bytes.",
            sizes(descriptor),
            "shape.element-count",
            ("strided-extent",) if name == "strided" else (),
        )
    g.accept(
        "sizes/row-major/empty-after-huge",
        "A zero extent empties a tensor whose other extents would overflow.",
        sizes(describe(t.FLOAT32, (2**40, 2**40, 0))),
        "shape.element-count",
        "size-overflow",
    )


def _layouts(g: Pack) -> None:
    for name, element_type, shape, layout, byte_offset, hint in _LAYOUTS:
        descriptor = describe(element_type, shape, layout, byte_offset=byte_offset)
        if not isinstance(layout, EXACTLY_SIZED):
            descriptor = _roomy(descriptor)
        g.accept(
            f"sizes/{name}",
            f"The sizes of a {layout.name} {element_type.name} tensor of shape {list(shape)}.",
            sizes(descriptor),
            rulings="buffer-extent",
            hint=hint,
        )
    for name, shape, layout, grown in [
        ("hilbert", (2, 2, 2), Hilbert(1, 3), 1),
        ("paged", (2, 2, 2), BlockPaged(2, 3, 1), 1),
        ("coo", (2, 3, 5), Coo(7), None),
        ("csr", (3, 5), Csr(7), None),
        ("csc", (3, 5), Csc(7), None),
        ("csf", (2, 3, 5), Csf(7, (0, 1, 2)), 1),
    ]:
        g.tolerated(
            f"sizes/{name}/oversized-handle",
            f"A {layout.name} handle declares more than the exact size that the text asks for.",
            sizes(_roomy(describe(t.FLOAT32, shape, layout), grown)),
            rulings="buffer-extent",
            hint=_ECHO,
        )
    g.tolerated(
        "sizes/tiled/overrunning-strides",
        "Inner strides reach offset 17 where the tiles have 16 elements.",
        sizes(describe(t.INT8, (4, 4), Tiled((2, 2), inner=Strided((4, 1))))),
        "tiled.writable",
        "tiled-addressing",
        agreed=False,
    )


def _parameters(g: Pack) -> None:
    paged = BlockPaged(4, 5, 2)
    described = {
        "per-channel/asymmetric": describe(t.INT4, (3, 5, 2), None, PerChannel(1, 1, 2)),
        "per-block/float16": describe(t.INT4, (3, 16), None, PerBlock(1, 4, 1, 2, t.FLOAT16)),
        "per-block/middle-axis": describe(t.INT8, (3, 8, 5), None, PerBlock(1, 2, 2, 1)),
        "per-block/empty-axis": describe(t.INT8, (3, 0), None, PerBlock(1, 32)),
        "per-block/paged": describe(t.INT8, (9, 2, 3), paged, PerBlock(0, 4, 3, 4, t.BFLOAT16)),
        "nf4/two-blocks-a-row": describe(t.UINT4, (3, 128), None, Nf4(1, 64)),
        "mxfp/float6": describe(t.FLOAT6_E3M2, (64, 3), None, Mxfp(0, 32)),
    }
    for name, descriptor in described.items():
        on_pages = descriptor.layout == paged
        g.accept(
            f"sizes/{name}",
            f"The buffer sizes of a quantized tensor of shape {list(descriptor.shape)}.",
            sizes(descriptor),
            ["paged.slot-scales"] if on_pages else [],
            ("paged-scales",) if on_pages else ("scale-order",),
        )
    for name, scheme in {"per-block": PerBlock(0, 8), "nf4": Nf4(0, 8)}.items():
        g.accept(
            f"sizes/{name}/partial-block",
            "A partial block has a scale of its own.",
            sizes(_roomy(describe(t.UINT4, (20, 3), None, scheme), 1)),
            rulings="scale-order partial-block",
            hint=_ROUND_UP,
            ungraded=[0],
        )
    for name in (
        "per-channel/asymmetric",
        "per-block/float16",
        "nf4/two-blocks-a-row",
        "mxfp/float6",
    ):
        g.tolerated(
            f"sizes/{name.partition('/')[0]}/oversized-handles",
            "The parameter handles declare more than the exact sizes that the text asks for.",
            sizes(_roomy(described[name])),
            rulings="shared-parameter-buffer",
            hint=_ECHO,
        )


def _private_types(g: Pack) -> None:
    for bits in (2, 24):
        extension = ExtensionType(bits, max(8 // bits, 1))
        descriptor = replace(describe(t.private_type(0xF0, bits), (3, 5)), extension_type=extension)
        g.accept(
            f"sizes/type/private-{bits}-bit",
            f"A private type of {bits} bits is sized from its extension section.",
            sizes(_roomy(descriptor)),
            "extension.size",
            "unknown-and-private",
        )


def _overflows(g: Pack) -> None:
    top = 2**63 - 1
    flat = describe(t.UINT8, (2**32, 2**30))
    wide = describe(t.FLOAT64, (2**60 - 1,))
    shifted = describe(t.UINT8, (8,), byte_offset=top - 8)
    strided = describe(t.UINT8, (2,), Strided((2**62,)))
    tiled = describe(t.UINT8, (2**62,), Tiled((2**62,)))
    coo = describe(t.UINT8, (2**31, 2**31), Coo(2**59 - 1))
    csr = describe(t.UINT8, (2**60 - 2, 1), Csr(0))
    paged = describe(t.UINT8, (1, 4, 4), BlockPaged(16, 2**54, 1, index_type=1))
    pool = BlockPaged(16, 2**56, 1, index_type=1)
    edits = {
        "count": (flat, replace(flat, shape=(2**32, 2**32)), "shape[1] = 2^32"),
        "bytes": (wide, replace(wide, shape=(2**60,)), "shape[0] = 2^60"),
        "byte-offset": (shifted, replace(shifted, shape=(9,)), "shape[0] = 9"),
        "stride": (strided, replace(strided, shape=(5,)), "shape[0] = 5"),
        "tile-padding": (tiled, replace(tiled, shape=(2**62 + 1,)), "shape[0] = 2^62 + 1"),
        "coo-indices": (coo, replace(coo, layout=Coo(2**60)), "nnz = 2^60"),
        "row-pointers": (csr, replace(csr, shape=(2**61 - 1, 1)), "shape[0] = 2^61 - 1"),
        "page-pool": (paged, replace(paged, layout=pool), "num_pages = 2^56"),
    }
    for name, (inside, changes) in _WRAPS.items():
        edit = " and ".join(f"{field} becomes {value}" for field, value in changes.items())
        edits[name] = inside, replace(inside, **changes), edit
    for name, (inside, outside, edit) in edits.items():
        twin = g.tolerated(
            f"sizes/overflow/{name}-fits",
            "A size of 2^62 or more that is still below 2^63.",
            sizes(inside),
            "shape.size-overflow",
            "size-overflow",
            hint="A size this large is not exact in a float64.",
        )
        g.refused(
            f"sizes/overflow/{name}",
            "A size that passes 2^63-1, or wraps in 64 bits, is refused or given in full.",
            twin.becomes(edit, sizes(outside)),
            "shape.size-overflow",
            "size-overflow",
            agreed=True,
        )
    static = describe(t.FLOAT32, (2, 7))
    twin = g.accept("sizes/dynamic/resolved", "Static extents give a size.", sizes(static))
    g.refused(
        "sizes/dynamic/unresolved",
        "No size follows from a dynamic extent.",
        twin.becomes("shape[0] = 2^64-1", sizes(replace(static, shape=(DYNAMIC, 7)))),
        "shape.dynamic-unresolved",
        "dynamic-dimensions",
    )


def _extremes(g: Pack) -> None:
    """The size fits, though a count of bits, a rounding up or a product on the way may not."""
    top, vast = 2**63 - 1, 2**64 - 2
    for name, descriptor in {
        "largest/uint8": describe(t.UINT8, (top,)),
        "largest/bool": describe(t.BOOL, (top,)),
        "largest/int4": describe(t.INT4, (top,)),
        "largest/float6": describe(t.FLOAT6_E2M3, (top - 3,)),
        "largest/strided": describe(t.UINT8, (2,), Strided((top - 1,))),
        "largest/tiled": describe(t.UINT8, (top - 1,), Tiled((top // 7,))),
        "empty/first": describe(t.FLOAT64, (0, vast, vast)),
        "empty/last": describe(t.FLOAT64, (vast, 0)),
        "empty/column-major": describe(t.FLOAT64, (0, 2**62, 2**62), ColumnMajor()),
        "empty/strided": describe(t.FLOAT64, (2**62, 0), Strided((2**62, 1))),
        "empty/tiled": describe(t.FLOAT64, (vast, 0), Tiled((4, 4))),
        "empty/csr": describe(t.FLOAT64, (0, vast), Csr(0)),
        "empty/csc": describe(t.FLOAT64, (vast, 0), Csc(0)),
    }.items():
        g.tolerated(
            f"sizes/overflow/{name}",
            f"The sizes of a tensor of shape {list(descriptor.shape)} are below 2^63.",
            sizes(descriptor),
            "shape.size-overflow",
            "size-overflow",
        )


def _zero_tiles(g: Pack) -> None:
    cube = describe(t.UINT8, (4, 4, 4), Tiled((2, 2, 2)))
    twin = g.accept("sizes/zero-tile/valid", "Tiles of rank 3.", sizes(cube))
    for axis, tile in enumerate(((0, 2, 2), (2, 0, 2), (2, 2, 0))):
        g.refused(
            f"sizes/zero-tile/axis-{axis}",
            "The count of tiles would need a division by zero.",
            twin.becomes(f"tile_shape[{axis}] = 0", sizes(replace(cube, layout=Tiled(tile)))),
            "tiled.tile-size",
            "writer-only-rules",
        )
