"""The rules that a `Descriptor` can break, each with its clause.

The generator's constructors enforce none of them, since the suite's own cases break them on
purpose. What only bytes can get wrong, such as a reserved field, is in `parsing`.
"""

import math
from collections.abc import Iterator

from . import element_types as t, layouts
from .descriptor import DYNAMIC, Descriptor
from .numeric.dense import fits_bits
from .numeric.quant import Buffered
from .schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor
from .sections import Buffer, ExtensionType
from .wire import U32_MAX

# What is wrong, in a user's terms, by the id of the clause that forbids it.
Faults = dict[str, str]

MOST_TILE_LEVELS = 8
PRIVATE_TAGS = range(0xF0, 0xFF)

_LEAST_BLOCK = {PerBlock: 2, Nf4: 8, Mxfp: 16}
_BOOLEANS = 1 << 5  # The bit of computed_mask for has_nan and has_inf.
_INDEXED = (layouts.Coo, layouts.Csr, layouts.Csc, layouts.Csf, layouts.BlockPaged)
# By device tag: how many of the memory classes, from 0 up, buffer-protocol.md allows there.
_CLASSES = (3, 4, 4, 3, 4, 1, 3, 4, 3)

# Whether a rule holds, its clause, and the words for when it does not.
_Rules = Iterator[tuple[object, str, str]]


def faults(descriptor: Descriptor) -> Faults:
    groups = (_core, _sections, _layout, _scheme, _buffers)
    return _broken(rule for rules in groups for rule in rules(descriptor))


def layout_faults(descriptor: Descriptor) -> Faults:
    return _broken(_layout(descriptor))


def handle_faults(buffer: Buffer) -> Faults:
    return _broken(_handle(buffer))


def writer_faults(descriptor: Descriptor) -> Faults:
    """What a reader may let pass, and a writer must not emit (ruling writer-only-rules)."""
    return _broken(_written(descriptor))


def _broken(rules: _Rules) -> Faults:
    found: Faults = {}
    for holds, clause, words in rules:
        if not holds:
            found.setdefault(clause, words)
    return found


def require_valid(descriptor: Descriptor) -> None:
    """Raises ValueError, naming the first rule that `descriptor` breaks."""
    for clause, words in faults(descriptor).items():
        raise ValueError(f"the descriptor is not valid: {words} ({clause})")
    layout, shape = descriptor.layout, descriptor.shape
    # A reader need not see this before it asks for an element (ruling morton-bits).
    if isinstance(layout, layouts.Morton) and not fits_bits(shape, layout):
        raise ValueError(f"the Morton bits {layout.bits} are too few or too many for {shape}")


def _power_of_two(number: int) -> bool:
    return number > 0 and number & number - 1 == 0


def _core(d: Descriptor) -> _Rules:
    yield d.rank <= 64, "shape.rank-limit", "the rank is above 64"
    exact = d.version_minor or not d.trailing
    yield exact, "header.length-exact", "version 1.0 has no trailing bytes"
    private, described = d.element_type.category == "private", d.extension_type is not None
    yield described or not private, "flags.extension-type", "a private type has no extension_type"
    yield private or not described, "flags.extension-type", "a public type has an extension_type"


def _sections(d: Descriptor) -> _Rules:
    if s := d.statistics:
        yield s.computed_mask < 64, "statistics.mask-reserved", "computed_mask has reserved bits"
        flags = (s.has_nan, s.has_inf) if s.computed_mask & _BOOLEANS else (0,)
        yield max(flags) <= 1, "statistics.boolean", "a statistic's flag is above 1"
    if d.extension_type:
        yield from _extension(d.extension_type)
    yield d.member_role in (None, 0, 1), "member.role", "member_role is above 1"
    if d.shard:
        parent, offset = d.shard.parent_shape, d.shard.offset
        yield len(parent) == len(offset) == d.rank, "shard.encoding", "the shard's rank differs"
        yield DYNAMIC not in (*parent, *d.shape), "shard.dynamic", "a shard has a dynamic extent"
        for whole, start, extent in zip(parent, offset, d.shape, strict=False):
            inside = extent == DYNAMIC or start + extent <= whole
            yield inside, "shard.bounds", "the shard does not lie inside its parent"


def _extension(e: ExtensionType) -> _Rules:
    yield e.bit_width, "extension.bit-width", "bit_width is 0"
    yield e.bit_width not in (3, 5, 6, 7), "extension.sub-byte-width", "bit_width does not divide 8"
    if e.bit_width in (1, 2, 4) or e.bit_width >= 8:
        packing = max(8 // e.bit_width, 1)
        yield e.packing_factor == packing, "extension.packing-factor", f"{packing} fit in a byte"
    flags = (e.is_float, e.is_signed, e.has_nan, e.has_inf)
    yield max(flags) <= 1, "extension.boolean", "a flag of the extension type is above 1"


def _layout(d: Descriptor) -> _Rules:
    layout = d.layout
    if isinstance(layout, layouts.Strided | layouts.Tiled | layouts.Morton | layouts.Coo):
        yield d.rank, "shape.scalar-layout", f"a scalar cannot be {layout.name}"
    if isinstance(layout, _INDEXED):
        yield not d.byte_offset, "offset.zero-when-indexed", f"{layout.name} has no byte_offset"
    match layout:
        case layouts.Strided(strides):
            yield len(strides) == d.rank, "strided.encoding", "strides needs one stride an axis"
        case layouts.Tiled():
            yield from _tiles(layout, d.rank, level=1)
        case layouts.Morton(bits):
            yield len(bits) == d.rank, "morton.encoding", "morton_bits needs one count an axis"
            yield all(bits), "morton.bits", "morton_bits needs a bit for each axis"
        case layouts.Hilbert(order, rank):
            yield order, "hilbert.order", "hilbert_order is 0"
            yield rank == d.rank, "hilbert.rank-match", "hilbert_rank is not the tensor's rank"
            yield d.rank >= 2, "hilbert.rank-minimum", "a Hilbert tensor has two or more extents"
            square = not order or all(n == 2 ** min(order, 64) for n in d.shape)
            yield square, "hilbert.extent", "a Hilbert tensor's extents are each 2^order"
        case layouts.Coo(_, is_sorted):
            yield is_sorted <= 1, "coo.is-sorted", "is_sorted is above 1"
        case layouts.Csr() | layouts.Csc():
            yield d.rank == 2, f"{layout.name}.rank", "CSR and CSC need rank 2"
        case layouts.Csf(_, order):
            yield d.rank >= 3, "csf.rank", "CSF needs rank 3 or more"
            permutes = sorted(order) == list(range(d.rank))
            yield permutes, "csf.mode-order", "mode_order is no permutation of the axes"
            yield not d.shard, "csf.shard", "a CSF tensor cannot be a shard"
        case layouts.BlockPaged():
            yield from _pages(d, layout)
        case layouts.Composite():
            yield from _head(d, layout)
        case layouts.PrivateLayout():
            yield False, "layout.private-unknown", "a strict reader rejects a private layout"


def _tiles(layout: layouts.Tiled, rank: int, level: int) -> _Rules:
    yield level <= MOST_TILE_LEVELS, "tiled.depth", "the tiles nest too deep"
    yield len(layout.tile_shape) == rank, "tiled.encoding", "tile_shape needs one extent an axis"
    yield all(layout.tile_shape), "tiled.tile-size", "a tile is empty"
    for side in (layout.outer, layout.inner):
        if isinstance(side, layouts.Strided):
            yield len(side.strides) == rank, "tiled.encoding", "tiles need one stride an axis"
    if isinstance(layout.inner, layouts.Tiled):
        yield from _tiles(layout.inner, rank, level + 1)


def _pages(d: Descriptor, layout: layouts.BlockPaged) -> _Rules:
    yield d.rank == 3, "paged.rank", "block-paged needs the shape (tokens, heads, head size)"
    yield layout.paged_axis == 0, "paged.axis", "the paged axis is not 0"
    yield layout.page_size, "paged.page-size", "a page is empty"
    yield layout.kv_role <= 2, "paged.kv-role", "kv_role is above 2"
    yield layout.index_type <= 1, "paged.index-type", "the index type is above 1"
    wide = layout.index_type or layout.num_pages <= U32_MAX
    yield wide, "paged.index-width", "so many pages need uint64 indices"
    yield not d.shard, "paged.shard", "a block-paged tensor cannot be a shard"
    scheme = d.quantization
    if isinstance(scheme, PerChannel):
        yield scheme.axis, "paged.channel-axis", "the tokens of a paged tensor are no channels"
    if isinstance(scheme, PerBlock):
        yield scheme.axis == 0, "paged.block-axis", "a paged block runs along axis 0"
        yield scheme.block_size == layout.page_size, "paged.block-size", "a paged block is one page"


def _head(d: Descriptor, layout: layouts.Composite) -> _Rules:
    rule, count = layout.rule, layout.member_count
    yield not d.buffers, "composite.head-buffers", "a composite head has no buffer"
    yield not d.byte_offset, "composite.head-byte-offset", "a composite head has no byte_offset"
    yield not d.quantization, "composite.head-quantization", "a composite head is not quantized"
    yield d.member_role is None, "composite.head-member-section", "a head has no member_role"
    yield count != U32_MAX, "composite.open-count", "member_count is open"
    if rule not in (layouts.PARTITION, layouts.OVERLAY, layouts.GROUP):
        clause = "composite.rule-private" if rule in PRIVATE_TAGS else "composite.rule"
        yield False, clause, f"there is no composition rule {rule}"
        return
    allowed = (layouts.REPLACE, layouts.ADD) if rule == layouts.OVERLAY else (0,)
    yield layout.combine_op in allowed, "composite.combine-op", "combine_op does not suit the rule"
    if rule != layouts.GROUP:
        yield DYNAMIC not in d.shape, "composite.dynamic", "the head has a dynamic extent"
    if rule == layouts.OVERLAY:
        yield count, "overlay.no-members", "an overlay needs a base"
    if rule == layouts.PARTITION:
        yield count or 0 in d.shape, "partition.no-members", "the partition has no members"


def _scheme(d: Descriptor) -> _Rules:
    scheme = d.quantization
    if scheme is None:
        return
    name, storable = scheme.name.replace("_", "-"), d.element_type in scheme.storage_types
    allowed = ", ".join(each.name for each in scheme.storage_types)
    yield storable, f"{name}.storage-type", f"{scheme.name} stores {allowed}"
    if isinstance(scheme, PerTensor):
        usable = math.isfinite(scheme.scale) and 2**-150 < abs(scheme.scale) < 2**128
        yield usable, "per-tensor.scale", "the scale is zero or not finite"
        fits = not storable or scheme.zero_point in d.element_type.integer_range
        yield fits, "per-tensor.zero-point", "the zero point does not fit"
    if isinstance(scheme, PerBlock):
        usable = scheme.scale_type in (t.FLOAT16, t.BFLOAT16, t.FLOAT32)
        yield usable, "per-block.scale-type", "scales are float16, bfloat16 or float32"
    if isinstance(scheme, Buffered):
        yield from _blocks(d, scheme, name)
        yield from _parameter_buffers(d, scheme, name)


def _blocks(d: Descriptor, scheme: Buffered, name: str) -> _Rules:
    extent = d.shape[scheme.axis] if 0 <= scheme.axis < d.rank else None
    yield extent is not None, f"{name}.axis", f"there is no axis {scheme.axis}"
    yield extent != DYNAMIC, "quant.dynamic-axis", "the quantization axis is dynamic"
    if isinstance(scheme, PerChannel):
        return
    size, least = scheme.block_size, _LEAST_BLOCK[type(scheme)]
    sized = _power_of_two(size) and size >= least
    yield sized, f"{name}.block-size", f"a block is a power of two, {least} or more"
    if isinstance(scheme, Mxfp):
        yield size <= 2048, "mxfp.block-size", "an MXFP block has at most 2048 elements"
    if extent is None or extent == DYNAMIC or not size:
        return
    if isinstance(scheme, Mxfp):
        yield (
            extent and extent % size == 0,
            "mxfp.block-multiple",
            "the blocks do not fill the axis",
        )
    else:
        yield (
            size <= extent or not extent,
            f"{name}.block-extent",
            "a block is longer than its axis",
        )


def _layout_buffers(d: Descriptor) -> int:
    if isinstance(d.layout, layouts.Csf):
        return 2 * d.rank + 1
    return 2 if isinstance(d.layout, layouts.Coo) else 3 if isinstance(d.layout, _INDEXED) else 1


def _parameter_buffers(d: Descriptor, scheme: Buffered, name: str) -> _Rules:
    own = _layout_buffers(d)
    for field in ("scale_buffer", "zero_point_buffer"):
        if (index := getattr(scheme, field, None)) is not None:
            yield index, "quant.data-buffer", f"{field} names the data"
            yield not 0 < index < own, "quant.parameter-order", f"{field} names an index buffer"
            yield index < len(d.buffers), f"{name}.buffer-index", f"{field} names no buffer"


def _buffers(d: Descriptor) -> _Rules:
    if not isinstance(d.layout, layouts.Composite):
        yield d.buffers, "buffers.non-empty", "there is no buffer; describe() works out the buffers"
    if d.buffers:
        own = _layout_buffers(d)
        yield len(d.buffers) >= own, "buffers.layout-count", f"{d.layout.name} has {own} buffers"
        within = d.byte_offset <= d.buffers[0].byte_size
        yield within, "offset.within-buffer", "byte_offset is past the buffer"
    places = {(buffer.device_tag, buffer.memory_class) for buffer in d.buffers}
    yield len(places) <= 1, "handle.colocation", "the buffers differ in device or memory class"
    for buffer in d.buffers:
        yield from _handle(buffer)


def _written(d: Descriptor) -> _Rules:
    row_major = d.layout == layouts.RowMajor()
    yield d.rank or row_major or not d.buffers, "shape.scalar-layout", "a scalar is row-major"
    named = {getattr(d.quantization, name, None) for name in ("scale_buffer", "zero_point_buffer")}
    needed = _layout_buffers(d) + len(named - {None})
    yield len(d.buffers) <= needed, "buffers.surplus", "nothing uses one of the buffers"
    reserved = any(len(_CLASSES) <= b.device_tag < PRIVATE_TAGS.start for b in d.buffers)
    yield not reserved, "handle.device-reserved", "the device tag is reserved"
    if s := d.statistics:
        for bit, holds, rule, words in [
            (0, s.nnz == getattr(d.layout, "nnz", s.nnz), "sparse-nnz", "nnz is not the layout's"),
            (1, 0 <= s.sparsity_ratio <= 1, "sparsity-range", "sparsity_ratio is no fraction"),
            (3, not s.value_stddev < 0, "stddev", "value_stddev is negative"),
            (4, s.nm_n <= s.nm_m, "nm-order", "nm_n is above nm_m"),
        ]:
            yield holds or not s.computed_mask >> bit & 1, f"statistics.{rule}", words
    if (e := d.extension_type) and e.is_float:
        yield not e.is_signed, "extension.float-unsigned", "a float type has is_signed set"
        yield e.sign_bits <= 1, "extension.sign-bits", "there are several sign bits"
    elif e:
        fields = (e.sign_bits, e.exponent_bits, e.mantissa_bits, e.exponent_bias)
        yield not any(fields), "extension.integer-fields", "an integer type has a float's fields"


def _handle(b: Buffer) -> _Rules:
    if not _power_of_two(b.alignment):
        yield False, "handle.alignment-power-of-two", "an alignment is a power of two"
    elif b.byte_size:
        yield b.alignment >= 64, "handle.alignment-minimum", "an alignment is 64 or more"
    yield b.device_tag != 0xFF, "handle.device-invalid", "there is no device 0xFF"
    yield b.sync_mode <= 2, "handle.sync-mode", "sync_mode is above 2"
    waits = b.sync_mode in (1, 2)
    yield b.device_tag or not waits, "handle.cpu-sync-mode", "a CPU buffer has sync_mode 0"
    if b.memory_class > 3 and b.memory_class not in PRIVATE_TAGS:
        yield False, "handle.class-reserved", "the memory class is reserved"
    elif b.device_tag < len(_CLASSES):
        known = b.memory_class < _CLASSES[b.device_tag]
        yield known, "handle.device-class", "the device has no such memory class"
    elif b.device_tag != 0xFF:
        private = b.device_tag in PRIVATE_TAGS and b.memory_class in PRIVATE_TAGS
        yield private or not b.memory_class, "handle.device-class", "the device has no such class"
