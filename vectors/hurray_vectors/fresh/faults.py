"""One random edit that breaks one clause, which every reader must notice.

Each kind of fault here is graded `reject` in the committed vectors too; a test holds them to that.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from .. import element_types as t, kv, layouts
from ..authoring import Pack
from ..case import Case
from ..container import HAS_INDEX_CRC32C, HEADER_SIZE, TRAILER_SIZE
from ..descriptor import DYNAMIC, Descriptor
from ..doubts import padded_shape
from ..numeric import codec, question, rules, sparse
from ..schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor
from ..tensor import Tensor
from ..variants import Valid
from ..wire import Scalar, Wire
from .dice import Dice
from .subjects import Drawn

# The field, its new value, and the clause that this breaks.
_Edit = tuple[str, Scalar, str]

_UNKNOWN_TYPES = [tag for tag in range(1, 0xF0) if tag not in t.BY_TAG]
_UNKNOWN_LAYOUTS = [tag for tag in range(0x0C, 0xF0) if tag != 0x40]


def add_one(dice: Dice, pack: Pack, twin: Case, drawn: Drawn) -> None:
    """Adds an invalid variant of `twin`, unless its operation or its subject allows none."""
    name, wire = f"{len(pack)}-{twin.operation}", pack.fields(twin)
    if twin.operation in ("elements", "values") and len(drawn.tensors) == 1:
        _bad_data(dice, pack, name, twin, drawn)
        return
    if dice.one_in(8) and (cut := _cut(dice, twin, wire, drawn)):
        pack.cut(name, twin, cut[0], clause=cut[1], grade="reject")
        return
    edits: list[_Edit] = []
    if twin.operation == "decode" and isinstance(drawn.subject, Descriptor):
        d = drawn.subject
        own = [*_layout(dice, d), *_sections(dice, d), *_scheme(dice, d)]
        edits = own if own and dice.one_in(2) else [*_header(dice, wire), *_buffers(dice, d, wire)]
    elif twin.operation in ("elements", "values", "read_stream", "read_file"):
        edits = [*_members(dice, drawn)]
        if twin.operation.startswith("read"):
            edits += _header(dice, wire, f"tensor[{dice.within(range(len(drawn.tensors)))}].")
        if twin.operation == "read_file" and not dice.one_in(4):
            edits = [*_file(dice, wire)]
    if edits:
        field, value, clause = dice.choice(edits)
        pack.edit(name, twin, field, value, clause=clause, grade="reject")


def _flipped(dice: Dice, data: bytes) -> bytes:
    number = int.from_bytes(data, "little") ^ 1 << dice.within(range(8 * len(data)))
    return number.to_bytes(len(data), "little")


def _skippable(field: str) -> bool:
    return field.rpartition(".")[2].startswith("_")


def _cut(dice: Dice, twin: Case, wire: Wire, drawn: Drawn) -> tuple[int, str] | None:
    data = wire.encode()
    length = dice.between(1, len(data) - 1)
    if twin.operation == "decode":
        # A reader need not miss trailing, padding or reserved bytes at the end.
        needed = max(span.stop for name, span in wire.spans().items() if not _skippable(name))
        return (length, "header.truncated") if length < needed else None
    if twin.operation == "read_file" and not data[:length].endswith(b"HRRY"):
        short = length < HEADER_SIZE + TRAILER_SIZE
        return length, "file.truncated" if short else "file.trailer-magic"
    if twin.operation == "read_stream":
        starts = {span.start for name, span in wire.spans().items() if name.endswith(".magic")}
        if length not in starts and all(each.data for each in drawn.tensors):
            return length, "stream.truncated"
    return None


def _header(dice: Dice, wire: Wire, prefix: str = "") -> Iterator[_Edit]:
    flags = wire.integer(f"{prefix}flags") | 1 << dice.between(5, 31)
    yield f"{prefix}magic", _flipped(dice, b"HRRY"), "header.magic"
    major = dice.choice((0, 2, dice.between(3, 255)))
    yield f"{prefix}version_major", major, "header.major-version"
    yield f"{prefix}flags", flags, "flags.reserved"
    yield f"{prefix}type_tag", dice.choice(_UNKNOWN_TYPES), "type.unknown-tag"
    yield f"{prefix}layout_tag", dice.choice(_UNKNOWN_LAYOUTS), "layout.unknown-tag"
    if not prefix:
        yield "type_tag", dice.choice((0, 0xFF)), "type.invalid-tag"
        yield "layout_tag", dice.choice((0, 0xFF)), "layout.invalid-tag"
        yield "descriptor_length", dice.between(0, 19), "header.length-minimum"


def _buffers(dice: Dice, d: Descriptor, wire: Wire) -> Iterator[_Edit]:
    if not d.buffers:
        return
    i = dice.within(range(len(d.buffers)))
    handle, buffer = f"buffer[{i}].", d.buffers[i]
    yield f"{handle}_reserved", bytes([dice.between(1, 255)]), "handle.reserved"
    uneven = 2 ** dice.between(6, 16) + dice.between(1, 63)
    yield f"{handle}alignment", uneven, "handle.alignment-power-of-two"
    if buffer.byte_size:
        yield f"{handle}alignment", 2 ** dice.between(0, 5), "handle.alignment-minimum"
    if buffer.device_tag:
        yield f"{handle}sync_mode", dice.between(3, 255), "handle.sync-mode"
    if len(d.buffers) == 1:
        yield f"{handle}device_tag", 0xFF, "handle.device-invalid"
        yield f"{handle}memory_class", dice.between(4, 0xEF), "handle.class-reserved"
        past = buffer.byte_size + 48 * dice.between(1, 9) - buffer.byte_size % 48
        yield "byte_offset", past, "offset.within-buffer"
    elif buffer.device_tag:
        yield f"{handle}device_tag", buffer.device_tag % 8 + 1, "handle.colocation"


def _layout(dice: Dice, d: Descriptor) -> Iterator[_Edit]:
    layout = d.layout
    if isinstance(layout, layouts.Hilbert):
        yield "hilbert_rank", d.rank + dice.between(1, 3), "hilbert.rank-match"
        yield "hilbert_order", layout.order + dice.between(1, 3), "hilbert.extent"
    elif isinstance(layout, layouts.Csf):
        level = dice.within(range(d.rank))
        wrong = dice.choice(
            [axis for axis in range(d.rank + 2) if axis != layout.mode_order[level]]
        )
        yield f"mode_order[{level}]", wrong, "csf.mode-order"
    elif isinstance(layout, layouts.BlockPaged):
        yield "paged_axis", dice.between(1, 2), "paged.axis"
        yield "_reserved", _flipped(dice, bytes(6)), "paged.reserved"
    elif isinstance(layout, layouts.Composite):
        yield "_reserved", _flipped(dice, bytes(2)), "composite.reserved"
        yield "byte_offset", 48 * dice.between(1, 9), "composite.head-byte-offset"
        yield "member_count", 2**32 - 1, "composite.open-count"
        if layout.rule == layouts.OVERLAY:
            yield "combine_op", dice.choice((0, dice.between(3, 0xEF))), "composite.combine-op"
        else:
            yield "composition_rule", dice.choice((0, dice.between(4, 0xEF))), "composite.rule"


def _sections(dice: Dice, d: Descriptor) -> Iterator[_Edit]:
    if d.shard:
        axis = dice.within(range(d.rank))
        past = d.shard.parent_shape[axis] - d.shape[axis] + 1
        yield (
            f"shard_offset[{axis}]",
            dice.choice((past, DYNAMIC - d.shape[axis] + 1)),
            "shard.bounds",
        )
    if d.statistics:
        mask = d.statistics.computed_mask | 1 << dice.between(6, 31)
        yield "stats.computed_mask", mask, "statistics.mask-reserved"


def _scheme(dice: Dice, d: Descriptor) -> Iterator[_Edit]:
    scheme = d.quantization
    if scheme is None:
        return
    name = scheme.name.replace("_", "-")
    yield "scheme_tag", dice.choice((0, 0xFF)), "quant.invalid-scheme"
    yield "scheme_tag", dice.between(6, 0xEF), "quant.unknown-scheme"
    yield "scheme_version", dice.between(2, 255), "quant.scheme-version"
    flags = d.wire().integer("quant.flags") | 1 << dice.between(1, 15)
    yield "quant.flags", flags, "quant.reserved-flags"
    if isinstance(scheme, PerTensor):
        yield "scale", dice.choice((0.0, -0.0, math.inf, math.nan)), "per-tensor.scale"
        if d.element_type.bits < 32:
            codes, by = d.element_type.integer_range, dice.bits(dice.between(0, 8))
            point = dice.choice((codes.start - 1 - by, codes.stop + by))
            yield "zero_point", point, "per-tensor.zero-point"
        return
    yield "scale_buffer_index", 0, "quant.data-buffer"
    if isinstance(scheme, PerChannel | PerBlock):
        yield "scale_buffer_index", len(d.buffers) + dice.bits(4), f"{name}.buffer-index"
    if isinstance(scheme, PerChannel):
        yield "axis", d.rank + dice.bits(2), "per-channel.axis"
        yield "scale_type_tag", dice.choice((1, 2, 4)), "per-channel.scale-type"
    elif isinstance(scheme, Mxfp):
        yield "block_size", dice.choice((2, 4, 8)), "mxfp.block-size"
    elif isinstance(scheme, PerBlock | Nf4) and not isinstance(d.layout, layouts.BlockPaged):
        size = 2 ** d.shape[scheme.axis].bit_length()
        if size < 2**32:
            yield "block_size", size, f"{name}.block-extent"


def _members(dice: Dice, drawn: Drawn) -> Iterator[_Edit]:
    for i, tensor in enumerate(drawn.tensors):
        # A shard section in a list that has no head is not a member's.
        head = drawn.tensors[i - 1].descriptor.layout if i else None
        shard = tensor.descriptor.shard
        if isinstance(head, layouts.Composite) and head.rule != layouts.GROUP and shard:
            axis = dice.within(range(len(shard.offset)))
            larger = shard.parent_shape[axis] + dice.between(1, 3)
            yield f"tensor[{i}].parent_shape[{axis}]", larger, "composite.member-parent"
            if head.rule == layouts.OVERLAY:
                yield f"tensor[{i}].member_role", 0, "overlay.base-first"


def _file(dice: Dice, wire: Wire) -> Iterator[_Edit]:
    size, flags = len(wire.encode()), wire.integer("file_flags")
    yield "magic", _flipped(dice, b"HRRYFILE"), "file.magic"
    yield "trailer_magic", _flipped(dice, b"HRRY"), "file.trailer-magic"
    major = dice.choice((0, dice.between(2, 255)))
    yield "container_version_major", major, "file.major-version"
    yield "file_flags", flags | 1 << dice.between(3, 31), "file.flags-reserved"
    crc = wire.integer("index_crc32c") ^ 1 << dice.between(0, 31)
    if crc:
        yield (
            "index_crc32c",
            crc,
            "file.crc" if flags & HAS_INDEX_CRC32C else "file.crc-without-flag",
        )
    past = size + -size % 8 + 8 * dice.bits(dice.between(0, 56))
    yield "index_offset", past, "index.bounds"
    if "kv_count" in wire:
        yield "kv_offset", past, "kv.bounds"
        i = dice.within(range(wire.integer("kv_count")))
        yield f"kv[{i}].tag", dice.between(8, 0xEF), "kv.reserved-tag"
        if wire.integer(f"kv[{i}].tag") == kv.BOOL:
            yield f"kv[{i}].value", dice.between(2, 255), "kv.bool"
    count = wire.integer("index_entry_count")
    yield "index_entry_count", count + 1 + dice.bits(dice.between(0, 40)), "index.truncated"
    if count == 1:
        yield "index[0].descriptor_offset", past, "file.descriptor-bounds"


def _bad_data(dice: Dice, pack: Pack, name: str, twin: Case, drawn: Drawn) -> None:
    (tensor,) = drawn.tensors
    d, data = tensor.descriptor, list(tensor.data)
    if isinstance(d.layout, sparse.LAYOUTS) and d.layout.nnz:
        buffer = dice.between(1, len(data) - 1)
        entries = codec.unpack(t.UINT64, data[buffer])
        at = dice.within(range(len(entries)))
        entries[at] = dice.choice((dice.bits(3), entries[at] + 1, entries[at] + 2**32))
        data[buffer], change = (
            codec.pack(t.UINT64, entries),
            f"data[{buffer}][{at}] = {entries[at]}",
        )
    else:
        # Only where the last byte holds part of an element or a parameter that the answer needs.
        buffer = dice.within(range(len(data))) if twin.operation == "values" else 0
        contiguous = isinstance(d.layout, layouts.RowMajor | layouts.ColumnMajor | layouts.Hilbert)
        if not contiguous or 0 in d.shape or d.element_type.bits == 6 or padded_shape(d) != d.shape:
            return
        data[buffer], change = data[buffer][:-1], f"buffer {buffer} loses its last byte"
    handles = (replace(b, byte_size=len(own)) for b, own in zip(d.buffers, data, strict=True))
    edited = Tensor(replace(d, buffers=tuple(handles)), tuple(data))
    broken = rules.broken(edited)
    # A false is_sorted is graded either (ruling sparse-data).
    if len(broken) != 1 or broken == {"coo.index-order"}:
        return
    if isinstance(d.layout, sparse.LAYOUTS) and broken == {"view.buffer-extent"}:
        return
    ask = question.values if twin.operation == "values" else question.elements
    description = f"A valid tensor, but for one edit: {change}."
    pack.reject(name, description, Valid(twin.id).becomes(change, ask(edited)), broken.pop())
