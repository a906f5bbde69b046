"""Rank, extents and byte_offset, and how the buffer's size relates to them."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t, layouts
from ...authoring import Pack
from ...descriptor import DYNAMIC, Descriptor
from ...request import writing
from ...sizing import describe
from ...variants import Valid
from ...wire import U32_MAX, U64_MAX
from .examples import EMPTY, EXAMPLE
from .matrix import SPARSE, sample
from .samples import resized, sized

SCALAR = Valid("descriptor/shape/rank-0", describe(t.FLOAT64, ()))


def groups() -> Iterator[Pack]:
    shape, offset, size = (
        Pack("descriptor/shape"),
        Pack("descriptor/offset"),
        Pack("descriptor/size"),
    )
    for add in (_ranks, _scalars, _extents):
        add(shape)
    _offsets(offset)
    _sizes(size)
    yield from (shape, offset, size)


def _ranks(g: Pack) -> None:
    def of_rank(rank: int) -> tuple[int, ...]:
        return (2, *[1] * (rank - 3), 5, 3)

    g.accept("rank-1", "A vector.", describe(t.INT32, (13,)), "shape.rank-range")
    for rank, past in ((9, "eight"), (33, "32")):
        description = f"Rank {rank} is past the {past} dimensions that some libraries allow."
        g.accept(f"rank-{rank}", description, describe(t.INT16, of_rank(rank)), "shape.rank-range")
    shape = of_rank(64)
    most = g.accept(
        "rank-64",
        "The highest rank.",
        describe(t.INT16, shape),
        "shape.rank-range shape.rank-limit",
        write=True,
    )
    for layout in [
        layouts.ColumnMajor(),
        layouts.Strided((*[15] * 62, 3, 1)),
        layouts.Tiled((*[1] * 62, 4, 2)),
        layouts.Coo(7),
        layouts.Csf(7, tuple(reversed(range(64)))),
    ]:
        description = f"The highest rank in the {layout.name} layout."
        descriptor = describe(t.INT16, shape, layout)
        g.accept(f"rank-64-{layout.name}", description, descriptor, "shape.rank-range")
    over = describe(t.INT16, of_rank(65))
    change = "a 65th dimension of extent 1"
    description = "Rank 65, with every dimension present."
    g.reject("rank-65", description, most.becomes(change, over), "shape.rank-limit")
    variant = most.written.becomes(change, writing(over))
    g.under("descriptor/encode/shape").reject("rank-65", description, variant, "shape.rank-limit")
    for name, rank in [
        ("wraps-8-bits", 2**8 + 2),
        ("wraps-16-bits", 2**16 + 2),
        ("times-8-wraps", 2**29 + 2),
        ("maximum", U32_MAX),
    ]:
        description = f"Rank {rank} must size no allocation, and must not be taken for less."
        g.reject(f"rank-{name}", description, EXAMPLE.edit("rank", rank), "shape.rank-limit")


def _scalars(g: Pack) -> None:
    clauses = "shape.rank-range shape.encoding"
    g.accept("rank-0", "A scalar has no shape bytes.", SCALAR.descriptor, clauses, write=True)
    g.accept("rank-0-bool", "A scalar of one bit takes a byte.", describe(t.BOOL, ()), clauses)
    for layout in (layouts.ColumnMajor(), layouts.Composite(layouts.GROUP, 2)):
        g.tolerated(
            f"rank-0-{layout.name}",
            f"A scalar in the {layout.name} layout, where only row-major is permitted.",
            describe(t.FLOAT64, (), layout),
            "shape.scalar-layout",
            "writer-only-rules",
        )
    for other in (layouts.Strided(()), layouts.Tiled(()), layouts.Morton(()), layouts.Coo(1)):
        g.refused(
            f"rank-0-{other.name}",
            f"A scalar in the {other.name} layout, where only row-major is permitted.",
            SCALAR.becomes(f"the layout is {other.name}", describe(t.FLOAT64, (), other)),
            "shape.scalar-layout",
            "writer-only-rules",
        )


def _extents(g: Pack) -> None:
    for name, extent in [
        ("above-2-31", 2**31 + 3),
        ("above-2-32", 2**32 + 5),
        ("above-2-53", 2**53 + 1),
        ("largest-size", 2**63 - 1),
    ]:
        description = f"An extent and a byte_size of {extent} keep every bit."
        g.accept(name, description, describe(t.UINT8, (extent,)), "shape.encoding", write=True)
    for name, shape in [
        ("empty-huge-first", (2**40, 2**40, 0)),
        ("empty-huge-last", (0, 2**40, 2**40)),
        ("empty-above-2-63", (2**63 + 7, 0)),
        ("empty-largest-extent", (U64_MAX - 1, 0)),
    ]:
        description = f"Shape {list(shape)} has no elements, however large the other extents."
        descriptor = describe(t.FLOAT32, shape)
        g.accept(name, description, descriptor, "shape.empty shape.encoding", "size-overflow")
    for layout in (layouts.ColumnMajor(), layouts.Strided((5, -1)), layouts.Tiled((2, 4))):
        description = f"An empty {layout.name} tensor needs no bytes."
        descriptor = describe(t.FLOAT32, (0, 5), layout)
        g.accept(f"empty-{layout.name}", description, descriptor, "shape.empty")
    g.tolerated(
        "empty-morton",
        "An empty tensor has no bytes, though Morton's size formula asks for some.",
        describe(t.FLOAT32, (0, 2), layouts.Morton((1, 1))),
        "shape.empty",
        "morton-bits",
    )
    for name, shape, size in (("dynamic", (DYNAMIC, 5), 240), ("dynamic-all", (DYNAMIC,) * 3, 96)):
        g.accept(
            name,
            "A dynamic dimension parses, and no size is computed from it.",
            sized(Descriptor(t.FLOAT32, shape), size),
            "shape.dynamic",
            "dynamic-dimensions",
        )
    for name, description, element, shape, size in [
        ("count-wraps-to-zero", "The element count is 2^64.", t.UINT8, (2**32, 2**32), 0),
        ("bytes-wrap", "The count fits 64 bits and the bytes do not.", t.INT64, (2**61 + 1,), 8),
        ("size-2-63", "The size is one more than an int64 holds.", t.UINT8, (2**63,), 2**63),
    ]:
        descriptor = sized(Descriptor(element, shape), size)
        g.tolerated(name, description, descriptor, "shape.size-overflow", "size-overflow")


def _offsets(g: Pack) -> None:
    for name, element, offset in [
        ("small", t.FLOAT32, 24),
        ("odd-bool", t.BOOL, 3),
        ("above-2-32", t.INT16, 2**32 + 64),
        ("above-2-53", t.UINT8, 2**53 + 1),
    ]:
        description = f"The first {element.name} element lies {offset} bytes into its buffer."
        descriptor = describe(element, (2, 7), byte_offset=offset)
        g.accept(name, description, descriptor, "offset.encoding", write=True)
    g.tolerated(
        "misaligned",
        "float32 elements start one byte into their buffer.",
        describe(t.FLOAT32, (2, 7), byte_offset=1),
        "type.natural-alignment",
        "writer-only-rules",
    )
    at_end = g.tolerated(
        "at-end",
        "byte_offset equals byte_size, in an empty tensor that has a buffer all the same.",
        describe(t.UINT8, (0,), byte_offset=64),
        "offset.within-buffer",
        "buffer-extent",
    )
    for name, twin, offset in [
        ("one-past-end", at_end, 65),
        ("past-empty-buffer", EMPTY, 4),
        ("past-end", EXAMPLE, 196),
        ("wraps-32-bits", EXAMPLE, 2**32),
        ("negative-as-int64", EXAMPLE, 2**64 - 4),
    ]:
        g.reject(
            name,
            f"byte_offset {offset} lies past the end of buffer 0.",
            twin.edit("byte_offset", offset),
            "offset.within-buffer",
            "buffer-extent",
        )
    for layout in (*SPARSE, "block_paged"):
        twin = sample(layout)
        g.refused(
            f"non-zero-{layout}",
            f"A {layout} tensor has a byte_offset of 4, and room for it.",
            twin.becomes("byte_offset = 4", resized(replace(twin.descriptor, byte_offset=4), 0, 4)),
            "offset.zero-when-indexed",
            "writer-only-rules",
        )


def _sizes(g: Pack) -> None:
    clause, ruling = "view.buffer-extent", "buffer-extent"
    for layout in ("column_major", "strided", "tiled", "morton", "csr", "hilbert", "block_paged"):
        exact = sample(layout).descriptor
        larger = resized(exact, 0, 100)
        description = f"A {layout} tensor's buffer is 100 bytes larger than it needs."
        if layout in ("csr", "hilbert", "block_paged"):
            g.tolerated(f"over-{layout}", description, larger, clause, ruling)
        else:
            g.accept(f"over-{layout}", description, larger, clause, ruling)
    for layout, index in (("row_major", 0), ("tiled", 0), ("coo", 1), ("csr", 2)):
        description = f"Buffer {index} of a {layout} tensor is one byte short."
        short = resized(sample(layout).descriptor, index, -1)
        g.tolerated(f"under-{layout}", description, short, clause, ruling)
    g.tolerated(
        "under-by-offset",
        "The buffer would hold the elements if byte_offset were 0.",
        replace(sample("row_major").descriptor, byte_offset=4),
        clause,
        ruling,
    )
    five = describe(t.FLOAT6_E2M3, (5,))
    clause, ruling = "type.float6-size", "float6-size"
    g.accept("float6-whole-groups", "Five 6-bit elements in six bytes.", five, clause, ruling)
    g.tolerated(
        "float6-short", "Five 6-bit elements in four bytes.", sized(five, 4), clause, ruling
    )
