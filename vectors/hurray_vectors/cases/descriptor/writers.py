"""Fields that break a writer's rule, given to `encode` (ruling writer-duties).

A writer may refuse or mend them, so these are `either`, and what it emits must be valid. Each
request can be put to any API: none has a value that an enumeration or a boolean could not hold.
"""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC, Descriptor, fields_to_encode
from ...layouts import ColumnMajor, Strided
from ...request import Request
from ...schemes import PerChannel, PerTensor
from ...sections import BASE, ExtensionType, Shard, Statistics
from ...sizing import describe
from ...variants import Valid
from ...wire import Scalar, Wire, describe_edit, edit
from .examples import EXAMPLE
from .matrix import sample
from .quantization import quantized
from .samples import sized, sizes_of
from .sections import having
from .shapes import SCALAR

# The name, the twin, the field, its value, and the clause that this breaks.
_Edit = tuple[str, Valid, str, Scalar, str]

_LEVEL_2: list[_Edit] = [
    ("sparse-offset", sample("csr"), "byte_offset", 4, "offset.zero-when-indexed"),
    ("coo-offset", sample("coo"), "byte_offset", 4, "offset.zero-when-indexed"),
    ("csc-offset", sample("csc"), "byte_offset", 4, "offset.zero-when-indexed"),
    ("csf-offset", sample("csf"), "byte_offset", 4, "offset.zero-when-indexed"),
    ("alignment-1", EXAMPLE, "buffer[0].alignment", 1, "handle.alignment-minimum"),
    ("alignment-32", EXAMPLE, "buffer[0].alignment", 32, "handle.alignment-minimum"),
    ("alignment-32-last", sample("csr"), "buffer[2].alignment", 32, "handle.alignment-minimum"),
    ("alignment-96", EXAMPLE, "buffer[0].alignment", 96, "handle.alignment-power-of-two"),
    ("byte-size-short", EXAMPLE, "buffer[0].byte_size", 47, "view.buffer-extent"),
    ("row-pointers-short", sample("csr"), "buffer[2].byte_size", 48, "view.buffer-extent"),
]

_OTHER_MUSTS: list[_Edit] = [
    ("cpu-event", EXAMPLE, "buffer[0].sync_mode", 1, "handle.cpu-sync-mode"),
    ("cpu-peer", EXAMPLE, "buffer[0].memory_class", 3, "handle.device-class"),
    ("mixed-classes", sample("csr"), "buffer[1].memory_class", 1, "handle.colocation"),
    ("reserved-device", EXAMPLE, "buffer[0].device_tag", 0x09, "handle.device-reserved"),
    ("offset-past-end", EXAMPLE, "byte_offset", 196, "offset.within-buffer"),
    ("zero-tile", sample("tiled"), "tile_shape[1]", 0, "tiled.tile-size"),
    ("zero-first-tile", sample("tiled"), "tile_shape[0]", 0, "tiled.tile-size"),
    ("zero-bits", sample("morton"), "morton_bits[1]", 0, "morton.bits"),
    ("too-few-bits", sample("morton"), "shape[0]", 9, "morton.extent"),
    ("hilbert-extent", sample("hilbert"), "shape[0]", 3, "hilbert.extent"),
    ("mode-order", sample("csf"), "mode_order[2]", 2, "csf.mode-order"),
    ("paged-offset", sample("block_paged"), "byte_offset", 4, "offset.zero-when-indexed"),
    ("zero-page", sample("block_paged"), "page_size", 0, "paged.page-size"),
    ("narrow-indices", sample("block_paged"), "num_pages", 2**32, "paged.index-width"),
    ("shard-outside", having("shard"), "shard_offset[0]", 8, "shard.bounds"),
    ("dynamic-parent", having("shard"), "parent_shape[0]", DYNAMIC, "shard.dynamic"),
    ("packing", having("extension"), "ext_type.packing_factor", 2, "extension.packing-factor"),
    ("signed-float", having("extension"), "ext_type.is_signed", 1, "extension.float-unsigned"),
    ("two-signs", having("extension"), "ext_type.sign_bits", 2, "extension.sign-bits"),
    ("integer-exponent", having("extension"), "ext_type.is_float", 0, "extension.integer-fields"),
    ("n-above-m", having("statistics"), "stats.nm_n", 5, "statistics.nm-order"),
    ("negative-stddev", having("statistics"), "stats.value_stddev", -1.0, "statistics.stddev"),
    ("zero-scale", quantized("per_tensor"), "scale", 0.0, "per-tensor.scale"),
    ("zero-point", quantized("per_tensor"), "zero_point", 128, "per-tensor.zero-point"),
    ("per-channel-axis", quantized("per_channel"), "axis", 2, "per-channel.axis"),
    ("scales-in-data", quantized("per_channel"), "scale_buffer_index", 0, "quant.data-buffer"),
    ("per-block-axis", quantized("per_block"), "axis", 2, "per-block.axis"),
    ("per-block-size", quantized("per_block"), "block_size", 24, "per-block.block-size"),
    ("nf4-axis", quantized("nf4"), "axis", 2, "nf4.axis"),
    ("nf4-size", quantized("nf4"), "block_size", 4, "nf4.block-size"),
    ("nf4-scales", quantized("nf4"), "scale_buffer_index", 2, "nf4.buffer-index"),
    ("mxfp-axis", quantized("mxfp", t.INT8), "axis", 2, "mxfp.axis"),
    ("mxfp-scales", quantized("mxfp", t.INT8), "scale_buffer_index", 2, "mxfp.buffer-index"),
]

# No MUST forbids these, so no other writer is held to them.
_OUR_OWN: list[_Edit] = [
    ("no-members", sample("composite"), "member_count", 0, "partition.no-members"),
    ("sparsity", having("statistics"), "stats.sparsity_ratio", 1.5, "statistics.sparsity-range"),
    ("dynamic-head", sample("composite"), "shape[0]", DYNAMIC, "composite.dynamic"),
]


def groups() -> Iterator[Pack]:
    g = Pack("descriptor/encode/invalid", "encode", "writer-duties")
    for edits, duty in ((_LEVEL_2, "writer"), (_OTHER_MUSTS, "writer.checks"), (_OUR_OWN, None)):
        for name, twin, field, value, clause in edits:
            request = _encoding(edit(twin.descriptor.wire(), field, value), twin.descriptor)
            variant = twin.written.becomes(describe_edit(field, value), request)
            description = f"A writer is given a {field} of {value!r}."
            g.refused(name, description, variant, clause, valid_output=duty)
    for name, twin, change, descriptor, clause in _misfits():
        variant = twin.written.becomes(change, _encoding(descriptor.wire(), descriptor))
        description = f"In what a writer is given, {change}."
        g.refused(name, description, variant, clause, valid_output="writer.checks")
    yield g


def _encoding(wire: Wire, descriptor: Descriptor) -> Request:
    return Request(fields_to_encode(wire), descriptor.features)


def _misfits() -> list[tuple[str, Valid, str, Descriptor, str]]:
    """Parts that are each sound, and do not go together."""
    csr, csf, paged, head = map(sample, ("csr", "csf", "block_paged", "composite"))
    scaled = describe(t.INT8, csr.descriptor.shape, csr.descriptor.layout, PerChannel(0, 3))
    return [
        (
            "no-buffers",
            EXAMPLE,
            "there is no buffer",
            sized(EXAMPLE.descriptor),
            "buffers.non-empty",
        ),
        (
            "too-few-buffers",
            csr,
            "a CSR tensor has two buffers",
            sized(csr.descriptor, *sizes_of(csr.descriptor)[:2]),
            "buffers.layout-count",
        ),
        (
            "surplus-buffer",
            EXAMPLE,
            "a row-major tensor has two buffers",
            sized(EXAMPLE.descriptor, 192, 64),
            "buffers.surplus",
        ),
        (
            "other-nnz",
            csr,
            "the statistics count one entry more than the CSR layout",
            replace(csr.descriptor, statistics=Statistics(1, nnz=12)),
            "statistics.sparse-nnz",
        ),
        (
            "column-major-scalar",
            SCALAR,
            "a scalar is column-major",
            describe(t.FLOAT64, (), ColumnMajor()),
            "shape.scalar-layout",
        ),
        (
            "strided-scalar",
            SCALAR,
            "a scalar is strided",
            describe(t.FLOAT64, (), Strided(())),
            "shape.scalar-layout",
        ),
        (
            "csr-rank-3",
            csr,
            "a CSR tensor has rank 3",
            replace(csr.descriptor, shape=(6, 9, 1)),
            "csr.rank",
        ),
        (
            "csf-shard",
            csf,
            "a CSF tensor is a shard",
            replace(csf.descriptor, shard=Shard((9, 9, 9), (1, 1, 1))),
            "csf.shard",
        ),
        (
            "paged-channels",
            paged,
            "per-channel scales run along the tokens",
            describe(t.INT8, paged.descriptor.shape, paged.descriptor.layout, PerChannel(0, 3)),
            "paged.channel-axis",
        ),
        (
            "scales-in-indices",
            csr,
            "the scales of a CSR tensor are in its buffer of columns",
            replace(scaled, quantization=PerChannel(0, 1), buffers=scaled.buffers[:3]),
            "quant.parameter-order",
        ),
        (
            "public-extension",
            EXAMPLE,
            "a public type has an extension type section",
            replace(EXAMPLE.descriptor, extension_type=ExtensionType(32)),
            "flags.extension-type",
        ),
        (
            "head-with-role",
            head,
            "a head has a member section",
            replace(head.descriptor, shard=Shard((6, 10), (0, 0)), member_role=BASE),
            "composite.head-member-section",
        ),
        (
            "quantized-head",
            head,
            "a head is quantized",
            replace(head.descriptor, element_type=t.INT8, quantization=PerTensor(0.5)),
            "composite.head-quantization",
        ),
    ]
