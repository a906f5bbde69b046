"""The fields of the strided, tiled, Morton and Hilbert layouts."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import ColumnMajor, Hilbert, Morton, RowMajor, Strided, Tiled
from ...sizing import describe
from ...wire import U32_MAX, Field, Wire, edit
from .matrix import sample
from .samples import sized


def groups() -> Iterator[Pack]:
    yield from (_strided(), _tiled(), _morton(), _hilbert())


def _strided() -> Pack:
    g = Pack("descriptor/strided")
    for name, description, element, shape, strides, offset in [
        ("negative", "Both dimensions run backwards.", t.INT32, (3, 5), (-5, -1), 56),
        ("zero", "A zero stride repeats one row.", t.INT32, (7, 5), (0, 1), 0),
        ("all-zero", "One element is broadcast everywhere.", t.INT32, (7, 5), (0, 0), 0),
        ("aliasing", "Several indices share an element.", t.INT32, (3, 5), (1, 1), 0),
        ("negative-int4", "A sub-byte type runs backwards.", t.INT4, (3,), (-1,), 1),
        ("above-2-32", "A stride needs more than 32 bits.", t.UINT8, (2, 3), (2**32 + 7, 1), 0),
        ("below-2-53", "A stride fits no double.", t.UINT8, (2,), (-(2**53) - 1,), 2**53 + 1),
        ("extremes", "An extent of 1 takes any stride.", t.UINT8, (1, 1), (-(2**63), 2**63 - 1), 0),
    ]:
        descriptor = describe(element, shape, Strided(strides), byte_offset=offset)
        clauses = "strided.encoding" + (" strided.signed-strides" if min(strides) <= 0 else "")
        encode = name in ("negative", "zero", "below-2-53")
        g.accept(name, description, descriptor, clauses, "strided-extent", write=encode)
    g.tolerated(
        "before-buffer",
        "A negative stride reaches before the start of the buffer.",
        sized(describe(t.INT32, (3, 5), Strided((-5, 1))), 60),
        "view.buffer-extent",
        "buffer-extent",
    )
    g.tolerated(
        "extent-overflows",
        "A stride times its extent passes 64 bits.",
        sized(Descriptor(t.INT32, (5,), Strided((2**62,))), 4),
        "shape.size-overflow",
        "size-overflow",
    )
    return g


def _tiled() -> Pack:
    g = Pack("descriptor/tiled")
    _tile_orders(g)
    _tile_faults(g)
    _tile_depth(g)
    return g


def _tile_orders(g: Pack) -> None:
    # Shape [11, 16] in tiles of [4, 8] is a grid of [3, 2].
    outers: list[RowMajor | ColumnMajor | Strided] = [RowMajor(), ColumnMajor(), Strided((1, 3))]
    inners: list[RowMajor | ColumnMajor | Strided | Tiled] = [
        RowMajor(),
        ColumnMajor(),
        Strided((8, 1)),
        Tiled((2, 4), ColumnMajor()),
    ]
    for outer in outers:
        for inner in inners:
            g.accept(
                f"{outer.name}-of-{inner.name}",
                f"A {outer.name} grid of {inner.name} tiles.",
                describe(t.FLOAT16, (11, 16), Tiled((4, 8), outer, inner)),
                "tiled.encoding",
                "tiled-addressing",
                write=isinstance(outer, Strided),
            )
    nested = Tiled((4, 8), Strided((1, 3)), Tiled((2, 2), Strided((4, 1)), Strided((1, 2))))
    for name, description, shape, layout in [
        ("nested-strides", "Two levels, with three lists of strides.", (11, 16), nested),
        ("unit-tiles", "Tiles of one element.", (3, 5), Tiled((1, 1))),
        ("larger-than-shape", "One tile is larger than the tensor.", (3, 5), Tiled((8, 16))),
        ("rank-1", "A tiled vector.", (10,), Tiled((4,))),
        ("above-2-32", "A tile extent needs more than 32 bits.", (2**33,), Tiled((2**32 + 1,))),
    ]:
        descriptor = describe(t.FLOAT16, shape, layout)
        g.accept(name, description, descriptor, "tiled.encoding", write=layout is nested)
    for name, description, layout in [
        ("outer-zero", "Every row of tiles is the same one.", Tiled((2, 2), Strided((0, 1)))),
        ("inner-overrun", "Inner strides leave the tile.", Tiled((2, 2), inner=Strided((4, 1)))),
        ("not-dividing", "A nested tile overruns its parent.", Tiled((4, 4), inner=Tiled((3, 2)))),
    ]:
        descriptor = describe(t.FLOAT16, (4, 4), layout)
        g.tolerated(name, description, descriptor, "tiled.writable", "tiled-addressing")
    for name, description, strides, offset in [
        ("outer-gaps", "Outer strides skip tiles.", (3, 1), 0),
        ("outer-negative", "The rows of tiles run backwards.", (-2, 1), 16),
    ]:
        descriptor = describe(t.FLOAT16, (4, 4), Tiled((2, 2), Strided(strides)), None, offset)
        g.accept(name, description, descriptor, "tiled.encoding", "tiled-addressing")
    g.tolerated(
        "size-overflows",
        "One tile has 2^64 elements.",
        sized(Descriptor(t.FLOAT16, (4, 4), Tiled((2**32, 2**32))), 32),
        "shape.size-overflow",
        "size-overflow",
    )


def _tile_faults(g: Pack) -> None:
    flat = sample("tiled")
    nested = g.accept(
        "two-levels",
        "Tiles within tiles.",
        describe(t.FLOAT32, (8, 12), Tiled((4, 6), inner=Tiled((2, 3)))),
        "tiled.encoding",
        "tiled-addressing",
    )
    for name, twin, field, value, clause in [
        ("zero-first-extent", flat, "tile_shape[0]", 0, "tiled.tile-size"),
        ("zero-last-extent", flat, "tile_shape[1]", 0, "tiled.tile-size"),
        ("nested-zero-extent", nested, "inner.tile_shape[1]", 0, "tiled.tile-size"),
        ("outer-0", flat, "outer_layout", 0, "tiled.outer-layout"),
        ("outer-4", flat, "outer_layout", 4, "tiled.outer-layout"),
        ("nested-outer-5", nested, "inner.outer_layout", 5, "tiled.outer-layout"),
        ("inner-0", flat, "inner_layout", 0, "tiled.inner-layout"),
        ("inner-5", flat, "inner_layout", 5, "tiled.inner-layout"),
    ]:
        g.refused(
            name,
            f"{field} cannot be {value}.",
            twin.edit(field, value),
            clause,
            "writer-only-rules",
        )
    for name, variant in [
        ("reserved-first", flat.dirty("_reserved", 0)),
        ("reserved-last", flat.dirty("_reserved")),
        ("nested-reserved", nested.dirty("inner._reserved")),
    ]:
        g.refused(
            name,
            "A reserved byte of a tiling is not zero.",
            variant,
            "tiled.reserved",
            "writer-only-rules",
        )


def _tile_depth(g: Pack) -> None:
    def nest(levels: int) -> Descriptor:
        layout = Tiled((2,))
        for level in range(2, levels + 1):
            layout = Tiled((2**level,), inner=layout)
        return describe(t.UINT8, (1024,), layout)

    clause, ruling = "tiled.depth", "tiled-addressing"
    g.tolerated("depth-3", "Three levels of tiles.", nest(3), clause, ruling)
    most = g.tolerated("depth-8", "The recommended limit of nesting.", nest(8), clause, ruling)
    variant = most.becomes("a ninth level of tiles", nest(9))
    g.refused("depth-9", "One level past the recommended limit.", variant, clause, ruling)

    wire = most.descriptor.wire()
    spans = wire.spans()
    level = wire.encode()[spans["tile_shape[0]"].start : spans["_reserved"].stop]
    more = Field("_outer_levels", "bytes", level * 25_000)
    fields = list(wire)
    fields.insert(fields.index(wire["tile_shape[0]"]), more)
    deep = edit(Wire(fields), "descriptor_length", len(wire.encode()) + len(more.encode()))
    variant = most.rewired("the outermost level repeated 25000 times", deep)
    description = "Unbounded recursion overflows its stack."
    g.refused("depth-25008", description, variant, clause, ruling, grades=clause)


def _morton() -> Pack:
    g = Pack("descriptor/morton")
    for name, description, shape, bits in [
        ("one-bit", "The fewest bits.", (1, 2), (1, 1)),
        ("full", "Each extent is the most that its bits allow.", (8, 4, 4), (3, 2, 2)),
        ("rank-1", "A vector in Morton order.", (13,), (4,)),
        ("spare-bits", "More bits than the extents need.", (3, 2), (3, 3)),
        ("62-bits", "Codes take 62 bits.", (2**31, 2**31 - 1), (31, 31)),
    ]:
        descriptor = describe(t.UINT8, shape, Morton(bits))
        valid = g.accept(name, description, descriptor, "morton.encoding", "morton-bits")
        if name == "one-bit":
            variant = valid.edit("morton_bits[0]", 0)
            g.refused(
                "zero-bits",
                "A dimension of extent 1 has no bits.",
                variant,
                "morton.bits",
                "writer-only-rules",
            )
    for name, description, shape, bits, size, clause in [
        ("increasing", "Bits of [1, 2] leave holes.", (2, 4), (1, 2), 12, "morton.writable"),
        ("holes", "Bits of [1, 3] reach past 16 elements.", (2, 8), (1, 3), 16, "morton.writable"),
        ("uneven", "Bits of [3, 1] leave holes.", (8, 2), (3, 1), 24, "morton.writable"),
        ("too-few-bits", "An extent of 5 has two bits.", (5, 4), (2, 2), 16, "morton.extent"),
        ("shift-64", "A dimension has 64 bits.", (4, 4), (64, 64), 16, "morton.shift"),
        ("sum-wraps", "The sum of the bits wraps.", (4, 4), (U32_MAX, 5), 16, "morton.shift"),
    ]:
        descriptor = sized(Descriptor(t.UINT8, shape, Morton(bits)), size)
        g.tolerated(name, description, descriptor, clause, "morton-bits")
    return g


def _hilbert() -> Pack:
    g = Pack("descriptor/hilbert")

    def curve(order: int, rank: int) -> Descriptor:
        return describe(t.UINT8, (2**order,) * rank, Hilbert(order, rank))

    rules = "hilbert.encoding hilbert.order hilbert.rank-minimum hilbert.extent"
    least = g.accept("least", "Order 1 and rank 2.", curve(1, 2), rules)
    square = g.accept("order-3", "An 8 by 8 curve.", curve(3, 2), rules)
    g.accept("rank-5", "A curve in five dimensions.", curve(1, 5), rules)
    g.accept("order-31", "A curve of 2^62 elements.", curve(31, 2), rules)
    g.tolerated(
        "order-32",
        "A curve of 2^64 elements, whose size wraps to 0.",
        sized(curve(32, 2), 0),
        "shape.size-overflow",
        "size-overflow",
    )
    description = "The largest extents that are a power of two."
    top = g.tolerated(
        "order-63", description, sized(curve(63, 2), 0), "shape.size-overflow", "size-overflow"
    )
    wrapped = sized(Descriptor(t.UINT8, (1, 1), Hilbert(64, 2)), 1)
    description = "Extents of 1 are 2^64 only to a shift that wraps."
    g.reject(
        "order-64",
        description,
        top.becomes("order 64, with extents of 1", wrapped),
        "hilbert.extent",
    )
    variant = least.becomes("order 0, with extents of 1", curve(0, 2))
    g.reject("order-0", "The order is 0.", variant, "hilbert.order")
    for rank in (0, 1):
        variant = least.becomes(f"rank and hilbert_rank = {rank}", curve(1, rank))
        g.reject(f"rank-{rank}", f"A curve of rank {rank}.", variant, "hilbert.rank-minimum")
    for name, rank in (("lower", 2), ("higher", 4), ("huge", U32_MAX)):
        description = f"hilbert_rank is {rank} in a tensor of rank 3."
        variant = sample("hilbert").edit("hilbert_rank", rank)
        g.reject(f"rank-{name}", description, variant, "hilbert.rank-match")
    for shape in ((7, 8), (8, 4), (8, 9)):
        other = sized(replace(square.descriptor, shape=shape), max(64, shape[0] * shape[1]))
        description = f"Shape {list(shape)} is not 2^3 in every dimension."
        variant = square.becomes(f"shape = {list(shape)}", other)
        g.reject(f"shape-{shape[0]}x{shape[1]}", description, variant, "hilbert.extent")
    for order in (2, 35, 67):
        description = f"Extents of 8 are not 2^{order}, whatever a wrapping shift gives."
        g.reject(
            f"order-{order}", description, square.edit("hilbert_order", order), "hilbert.extent"
        )
    return g
