"""The fields of the block-paged layout, and its rules on quantization."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import BlockPaged
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...sections import Shard
from ...sizing import describe
from .matrix import sample


def groups() -> Iterator[Pack]:
    g = Pack("descriptor/block_paged")
    _fields(g)
    _quantized(g)
    yield g


def _fields(g: Pack) -> None:
    def cache(tokens: int, layout: BlockPaged) -> Descriptor:
        return describe(t.BFLOAT16, (tokens, 3, 8), layout)

    valid = {
        name: g.accept(
            name,
            description,
            cache(tokens, layout),
            "paged.encoding" if tokens else "paged.encoding shape.empty",
            "missing-fields",
            write=name in ("fused", "pages-2-32", "large-fields"),
        )
        for name, description, tokens, layout in [
            ("fused", "A fused cache of no layer.", 20, BlockPaged(16, 5, 1, 2)),
            ("page-size-1", "One token a page.", 6, BlockPaged(1, 9, 2, 0, 0)),
            ("page-size-5", "Pages need not be a power of two.", 12, BlockPaged(5, 4, 2)),
            ("no-sequences", "An empty batch.", 0, BlockPaged(1, 0, 0)),
            (
                "uint64-indices",
                "A small pool with wide indices.",
                20,
                BlockPaged(16, 5, 2, index_type=1),
            ),
            (
                "most-uint32-pages",
                "The largest pool that uint32 indices address.",
                20,
                BlockPaged(16, 2**32 - 1, 2),
            ),
            (
                "pages-2-32",
                "A pool that needs uint64 indices.",
                20,
                BlockPaged(16, 2**32, 2, index_type=1),
            ),
            (
                "large-fields",
                "page_size, num_seqs and layer_index need more than 16 bits.",
                2**16 + 3,
                BlockPaged(2**16 + 1, 2**17 + 5, 2**16 + 3, 1, 2**31 + 9),
            ),
        ]
    }
    plain = sample("block_paged")
    for name, twin, field, value, clause in [
        ("page-size-0", valid["no-sequences"], "page_size", 0, "paged.page-size"),
        ("kv-role-3", valid["fused"], "kv_role", 3, "paged.kv-role"),
        ("index-type-2", valid["uint64-indices"], "block_table_index_type", 2, "paged.index-type"),
    ]:
        g.refused(
            name,
            f"{field} cannot be {value}.",
            twin.edit(field, value),
            clause,
            "writer-only-rules",
        )
    g.refused(
        "uint32-indices-too-narrow",
        "A pool of 2^32 pages has uint32 indices.",
        valid["most-uint32-pages"].becomes("one more page", cache(20, BlockPaged(16, 2**32, 2))),
        "paged.index-width",
        "writer-only-rules",
    )
    for axis in (1, 2**16):
        variant = plain.edit("paged_axis", axis)
        g.reject(f"axis-{axis}", f"The paged axis is {axis}, not 0.", variant, "paged.axis")
    for which, index in (("first", 0), ("last", -1)):
        description = f"The {which} reserved byte is not zero."
        g.reject(
            f"reserved-{which}", description, plain.dirty("_reserved", index), "paged.reserved"
        )
    for shape in ((), (11, 48), (11, 6, 8, 1)):
        variant = plain.becomes(f"shape = {list(shape)}", replace(plain.descriptor, shape=shape))
        description = f"A block-paged tensor has rank {len(shape)}, not 3."
        g.reject(f"rank-{len(shape)}", description, variant, "paged.rank")
    sharded = replace(plain.descriptor, shard=Shard((11, 12, 8), (0, 6, 0)))
    variant = plain.becomes("a shard section added", sharded)
    g.reject("shard", "A block-paged tensor cannot be a shard.", variant, "paged.shard")


def _quantized(g: Pack) -> None:
    def cache(scheme: Scheme, element: t.ElementType = t.INT8, page: int = 4) -> Descriptor:
        return describe(element, (32, 6, 8), BlockPaged(page, 9, 2, layer_index=5), scheme)

    ruling = "paged-scales"
    g.accept(
        "per-tensor",
        "One scale for a whole cache.",
        cache(PerTensor(0.25, -3)),
        "paged.encoding per-tensor.encoding",
        ruling,
    )
    clauses = "paged.block-axis paged.block-size"
    description = "One scale for each slot of each page."
    slots = g.accept("per-block", description, cache(PerBlock(0, 4, 3)), clauses, ruling)
    g.accept(
        "per-block-asymmetric",
        "One float16 scale and one zero point for each slot of each page.",
        cache(PerBlock(0, 4, 3, 4, t.FLOAT16), t.UINT8),
        clauses,
        ruling,
        write=True,
    )
    for axis in (1, 2):
        description = f"Blocks run along axis {axis}, not along the tokens."
        variant = slots.edit("axis", axis)
        g.reject(f"per-block-axis-{axis}", description, variant, "paged.block-axis", ruling)
    for size in (2, 8):
        description = f"Blocks of {size} in pages of 4."
        variant = slots.edit("block_size", size)
        g.reject(f"per-block-size-{size}", description, variant, "paged.block-size", ruling)
    for axis in (2, 1):
        description = f"One scale for each index along axis {axis}."
        channels = cache(PerChannel(axis, 3))
        twin = g.tolerated(
            f"per-channel-axis-{axis}", description, channels, "paged.channel-axis", ruling
        )
    g.refused(
        "per-channel-axis-0",
        "Per-channel scales run along the tokens.",
        twin.becomes("axis = 0, with a scale for each token", cache(PerChannel(0, 3))),
        "paged.channel-axis",
        "writer-only-rules",
    )
    for scheme, element in ((Nf4(0, 16, 3), t.UINT4), (Mxfp(0, 16, 3), t.INT8)):
        description = f"No rule says how {scheme.name} scales are paged."
        g.tolerated(scheme.name, description, cache(scheme, element, 16), "paged.scheme", ruling)
