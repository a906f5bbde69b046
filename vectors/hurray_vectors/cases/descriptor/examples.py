"""The specification's worked examples, and the vectors that compliance.md requires by name."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t, layouts, schemes
from ...authoring import Pack
from ...sections import BASE, CORRECTION, Shard
from ...sizing import describe
from ...variants import Valid
from .matrix import encoding_clause
from .samples import sized

EXAMPLE = Valid("descriptor/example/metadata", sized(describe(t.FLOAT32, (3, 4)), 192))
EMPTY = Valid("descriptor/example/empty-vector", describe(t.FLOAT32, (0,)))


def groups() -> Iterator[Pack]:
    g = Pack("descriptor/example")
    g.accept(
        "metadata",
        "The 61-byte worked example, which declares 192 bytes where 48 are needed.",
        EXAMPLE.descriptor,
        "header.encoding encoding.little-endian type.big-endian-host shape.encoding"
        " buffers.encoding version.older-minor",
        "buffer-extent",
        write=True,
    )
    overlay = layouts.Composite(layouts.OVERLAY, 2, layouts.REPLACE)
    paged = layouts.BlockPaged(page_size=4, num_pages=5, num_seqs=2, layer_index=3)
    csf = describe(t.FLOAT32, (2, 3, 4), layouts.Csf(4, (0, 1, 2)))
    for name, descriptor in {
        "strided": describe(t.FLOAT32, (3, 4), layouts.Strided((-4, 1)), byte_offset=32),
        "tiled": describe(t.FLOAT32, (6, 8), layouts.Tiled((2, 4))),
        "morton": describe(t.FLOAT32, (4, 4), layouts.Morton((2, 2))),
        "hilbert": describe(t.FLOAT32, (4, 4), layouts.Hilbert(2, 2)),
        "coo": describe(t.FLOAT32, (4, 4), layouts.Coo(3)),
        "csr": describe(t.FLOAT32, (4, 5), layouts.Csr(5)),
        "csc": describe(t.FLOAT32, (4, 5), layouts.Csc(5)),
        "csf": sized(csf, 16, 16, 16, 24, 24, 32, 32),
        "block-paged": describe(t.FLOAT16, (9, 2, 8), paged),
        "overlay": describe(t.FLOAT16, (4096, 4096), overlay),
        "partition": describe(t.FLOAT32, (8, 8), layouts.Composite(layouts.PARTITION, 2)),
    }.items():
        clause = encoding_clause(descriptor.layout.name)
        g.accept(name, f"The specification's {name} example.", descriptor, clause)
    g.accept(
        "per-channel",
        "The specification's per-channel example.",
        describe(t.INT8, (768, 1024), quantization=schemes.PerChannel(0, 1, 2)),
        "per-channel.encoding",
    )
    whole = Shard((4096, 4096), (0, 0))
    base = describe(t.INT4, (4096, 4096), quantization=schemes.PerBlock(1, 32))
    outliers = describe(t.FLOAT16, (4096, 4096), layouts.Coo(1000))
    for name, descriptor, role in (("base", base, BASE), ("correction", outliers, CORRECTION)):
        g.accept(
            f"overlay-{name}",
            f"The {name} of the specification's overlay example, on its own.",
            replace(descriptor, shard=whole, member_role=role),
            "member.encoding",
            "composite-edges",
        )
    for name, shape_text, descriptor in [
        ("empty-vector", "shape [0]", EMPTY.descriptor),
        ("empty-middle", "shape [3, 0, 5]", describe(t.FLOAT32, (3, 0, 5))),
        ("empty-csr", "CSR with no entries", describe(t.FLOAT32, (4, 5), layouts.Csr(0))),
    ]:
        description = f"The required round trip of an empty tensor: {shape_text}."
        g.accept(name, description, descriptor, "shape.empty compliance.test-suite", write=True)
    yield g
