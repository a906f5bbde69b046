"""Fields that break a rule which binds only writers, given to `encode`.

A writer may trust its caller, so these are `either`. Each request can be put to any API: none has a
value that an enumeration or a boolean could not hold.
"""

from collections.abc import Iterator

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC, fields_to_encode
from ...request import Request
from ...variants import Valid
from ...wire import describe_edit, edit
from .examples import EXAMPLE
from .matrix import sample
from .quantization import quantized
from .sections import having

_FAULTS: list[tuple[str, Valid, str, int, str]] = [
    ("cpu-event", EXAMPLE, "buffer[0].sync_mode", 1, "handle.cpu-sync-mode"),
    ("zero-tile", sample("tiled"), "tile_shape[1]", 0, "tiled.tile-size"),
    ("zero-bits", sample("morton"), "morton_bits[1]", 0, "morton.bits"),
    ("sparse-offset", sample("csr"), "byte_offset", 4, "offset.zero-when-indexed"),
    ("zero-page", sample("block_paged"), "page_size", 0, "paged.page-size"),
    ("narrow-indices", sample("block_paged"), "num_pages", 2**32, "paged.index-width"),
    ("no-members", sample("composite"), "member_count", 0, "partition.no-members"),
    ("dynamic-head", sample("composite"), "shape[0]", DYNAMIC, "composite.dynamic"),
    ("dynamic-parent", having("shard"), "parent_shape[0]", DYNAMIC, "shard.dynamic"),
    ("per-block-axis", quantized("per_block"), "axis", 2, "per-block.axis"),
    ("per-block-size", quantized("per_block"), "block_size", 24, "per-block.block-size"),
    ("nf4-axis", quantized("nf4"), "axis", 2, "nf4.axis"),
    ("nf4-size", quantized("nf4"), "block_size", 4, "nf4.block-size"),
    ("nf4-scales", quantized("nf4"), "scale_buffer_index", 2, "nf4.buffer-index"),
    ("mxfp-axis", quantized("mxfp", t.INT8), "axis", 2, "mxfp.axis"),
    ("mxfp-scales", quantized("mxfp", t.INT8), "scale_buffer_index", 2, "mxfp.buffer-index"),
]


def groups() -> Iterator[Pack]:
    g = Pack("descriptor/encode/invalid", "encode", "writer-only-rules")
    for name, twin, field, value, clause in _FAULTS:
        request = Request(fields_to_encode(edit(twin.descriptor.wire(), field, value)))
        variant = twin.written.becomes(
            describe_edit(field, value), request.needing(*twin.descriptor.features)
        )
        g.refused(name, f"A writer is given a {field} of {value}.", variant, clause)
    yield g
