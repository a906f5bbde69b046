"""Each fault in each place where a reader must find it, since each may have code of its own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from ... import element_types as t, kv, layouts
from ...authoring import Pack
from ...container import HAS_INDEX_CRC32C, File, Stream
from ...contents import members as members_of
from ...descriptor import DYNAMIC, Descriptor
from ...fresh import tensors
from ...fresh.dice import Dice
from ...numeric import Array, composite, dense, paged, quant, sparse
from ...numeric.array import Index
from ...request import Request, reading, writing
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...sections import BASE, CORRECTION, Buffer, ExtensionType, Shard, Statistics
from ...sizing import describe
from ...tensor import Tensor
from ...variants import Valid, Variant
from .._containers.samples import CSC, CSF, CSR, EMPTY, MATRIX, PAGED, VECTOR, filled
from .common import QUESTIONS, TWIN, Fault, forbidden, swapped, to_write
from .members import in_role, small

# A field of the wire or of a Descriptor, its new value, and the clause that this breaks.
_Change = tuple[str, Any, str]
_CONTAINERS = ("read_stream", "read_file")


def add(g: Pack) -> None:
    for topic in (
        _descriptors,
        _membership,
        _siblings,
        _entries,
        _cuts,
        _data,
        _covers,
        _many_composites,
    ):
        topic(g.under("ranges/placed"))


def _container(operation: str, listed: Sequence[Tensor]) -> Stream | File:
    """A file's index is in the opposite order to its tensors."""
    if operation.endswith("stream"):
        return Stream(tuple(listed))
    named = (replace(each, name=b"%d" % (999 - i)) for i, each in enumerate(listed))
    return File(tuple(named), sorted_index=True)


def _request(operation: str, listed: Sequence[Tensor]) -> Request:
    if operation in QUESTIONS:
        return QUESTIONS[operation](listed, None)
    return (writing if operation.startswith("write") else reading)(_container(operation, listed))


def _twin(g: Pack, name: str, operation: str, listed: Sequence[Tensor]) -> Valid:
    """What a container holds is graded in full elsewhere."""
    request = _request(operation, listed)
    fields = ("version", "_length", "flags", "buffer", "byte_offset", "rank", "parent")
    return g.accept(f"{name}/valid", TWIN, request, "composite.binding", ungraded=fields)


def _changed(twin: Valid, i: int, field: str, value: Any) -> Variant:
    """`field` is of tensor `i`. What depends on a Descriptor's field follows it."""
    asked = twin.subject
    assert isinstance(asked, Request) and isinstance(asked.subject, Stream | File)
    listed = asked.subject.tensors
    d = listed[i].descriptor
    if not hasattr(d, field) or field in ("flags", "rank"):
        return Valid(twin.id, asked.subject).edit(f"tensor[{i}].{field}", value)
    d = replace(d, **{field: value})
    data = (
        held[: handle.byte_size]
        for held, handle in zip((*listed[i].data, b""), d.buffers, strict=False)
    )
    request = _request(asked.operation, swapped(listed, i, Tensor(d, tuple(data))))
    return twin.becomes(f"tensor[{i}] has the {field} {value}", request)


def _quantized(scheme: Scheme) -> Tensor:
    dice = Dice(scheme.name)
    codes = dense.build(tensors.array(dice, scheme.storage_types[0], (16,)))
    return tensors.with_parameters(dice, codes, scheme)


def _with(tensor: Tensor, **fields: Any) -> Tensor:
    return replace(tensor, descriptor=replace(tensor.descriptor, **fields))


def _layout_faults() -> dict[str, tuple[list[Tensor], list[_Change]]]:
    slots = quant.attach(
        paged.build(small(Dice(0), t.INT8, (4, 2, 2)), layouts.BlockPaged(2, 2, 1), [4], [[1, 0]]),
        PerBlock(0, 2, 3),
        [0.5] * 4,
    )
    return {
        "plain": (
            [_with(MATRIX, shard=Shard((4, 4), (1, 0)))],
            [
                ("magic", b"HRRZ", "header.magic"),
                ("version_major", 2, "header.major-version"),
                ("flags", 2**31 + 2, "flags.reserved"),
                ("flags", 0b1010, "header.length-bounds"),
                ("type_tag", 0xFF, "type.invalid-tag"),
                ("type_tag", 0x47, "type.unknown-tag"),
                ("type_tag", 0xF0, "flags.extension-type"),
                ("layout_tag", 0x00, "layout.invalid-tag"),
                ("layout_tag", 0x41, "layout.unknown-tag"),
                ("layout", layouts.PrivateLayout(0x5EED), "layout.private-unknown"),
                ("byte_offset", 52, "offset.within-buffer"),
                ("buffers", (), "buffers.non-empty"),
                ("buffer[0].alignment", 32, "handle.alignment-minimum"),
                ("buffer[0].alignment", 96, "handle.alignment-power-of-two"),
                ("buffer[0].device_tag", 0xFF, "handle.device-invalid"),
                ("buffer[0].sync_mode", 3, "handle.sync-mode"),
                ("buffer[0].memory_class", 3, "handle.device-class"),
                ("buffer[0].memory_class", 4, "handle.class-reserved"),
                ("buffer[0]._reserved", b"\x01", "handle.reserved"),
                ("shard_offset[1]", 1, "shard.bounds"),
            ],
        ),
        "vector": (
            [filled(describe(t.UINT8, (2,)))],
            [
                ("shape", (2, *[1] * 64), "shape.rank-limit"),
                ("layout", layouts.Hilbert(1, 1), "hilbert.rank-minimum"),
            ],
        ),
        "hilbert": (
            [filled(describe(t.UINT8, (2, 2), layouts.Hilbert(1, 2)))],
            [
                ("shape[1]", 1, "hilbert.extent"),
                ("hilbert_order", 0, "hilbert.order"),
                ("hilbert_rank", 3, "hilbert.rank-match"),
            ],
        ),
        "csr": (
            [CSR],
            [
                ("shape", (4, 5, 1), "csr.rank"),
                ("buffers", CSR.descriptor.buffers[:2], "buffers.layout-count"),
                ("buffer[2].device_tag", 1, "handle.colocation"),
            ],
        ),
        "csc": ([CSC], [("shape", (4, 2, 1), "csc.rank")]),
        "csf": ([CSF], [("mode_order[2]", 0, "csf.mode-order")]),
        "paged": (
            [PAGED],
            [
                ("shape", (12, 6), "paged.rank"),
                ("paged_axis", 1, "paged.axis"),
                ("_reserved", bytes(5) + b"\x01", "paged.reserved"),
                ("shard", Shard((12, 2, 3), (0, 0, 0)), "paged.shard"),
            ],
        ),
        "slots": (
            [slots],
            [("axis", 1, "paged.block-axis"), ("block_size", 4, "paged.block-size")],
        ),
        "head": (
            composite.group(t.INT8, (2,), MATRIX),
            [
                ("composition_rule", 4, "composite.rule"),
                ("composition_rule", 0xF0, "composite.rule-private"),
                ("combine_op", 1, "composite.combine-op"),
                ("_reserved", b"\x00\x01", "composite.reserved"),
                ("member_count", 2**32 - 1, "composite.open-count"),
                ("member_count", 2**16 + 1, "composite.torn"),
                ("byte_offset", 64, "composite.head-byte-offset"),
                ("buffers", (Buffer(0),), "composite.head-buffers"),
            ],
        ),
    }


def _section_faults() -> dict[str, tuple[list[Tensor], list[_Change]]]:
    private = describe(t.private_type(0xF1, 4), (6,))
    return {
        "overlay": (
            composite.overlay(t.INT16, layouts.ADD, VECTOR),
            [
                ("member_role", 2, "member.role"),
                ("member._reserved", bytes(14) + b"\x01", "member.reserved"),
            ],
        ),
        "statistics": (
            [_with(VECTOR, statistics=Statistics(0))],
            [("stats.computed_mask", 64, "statistics.mask-reserved")],
        ),
        "private": (
            [filled(replace(private, extension_type=ExtensionType(4, 2)))],
            [
                ("ext_type.bit_width", 0, "extension.bit-width"),
                ("ext_type.bit_width", 3, "extension.sub-byte-width"),
                ("ext_type.packing_factor", 1, "extension.packing-factor"),
            ],
        ),
        "per-tensor": (
            [_quantized(PerTensor(0.5, 1))],
            [
                ("scheme_tag", 0xFF, "quant.invalid-scheme"),
                ("scheme_tag", 6, "quant.unknown-scheme"),
                ("scheme_version", 2, "quant.scheme-version"),
                ("quant.flags", 2, "quant.reserved-flags"),
                ("scheme_tag", PerBlock.tag, "quant.length"),
                ("type_tag", t.BOOL.tag, "per-tensor.storage-type"),
                ("scale", 0.0, "per-tensor.scale"),
                ("zero_point", 128, "per-tensor.zero-point"),
                ("quant._reserved", bytes(3) + b"\x01", "per-tensor.reserved"),
            ],
        ),
        "per-channel": (
            [_quantized(PerChannel(0))],
            [
                ("type_tag", t.BOOL.tag, "per-channel.storage-type"),
                ("axis", 1, "per-channel.axis"),
                ("shape[0]", DYNAMIC, "quant.dynamic-axis"),
                ("scale_buffer_index", 0, "quant.data-buffer"),
                ("scale_buffer_index", 2, "per-channel.buffer-index"),
                ("scale_type_tag", t.FLOAT16.tag, "per-channel.scale-type"),
                ("quant._reserved", b"\x00\x01\x00", "per-channel.reserved"),
            ],
        ),
        "per-block": (
            [_quantized(PerBlock(0, 16))],
            [
                ("type_tag", t.BOOL.tag, "per-block.storage-type"),
                ("block_size", 32, "per-block.block-extent"),
                ("scale_buffer_index", 2, "per-block.buffer-index"),
            ],
        ),
        "nf4": (
            [_quantized(Nf4(0, 16))],
            [("type_tag", t.UINT2.tag, "nf4.storage-type"), ("block_size", 32, "nf4.block-extent")],
        ),
        "mxfp": (
            [_quantized(Mxfp(0, 16))],
            [
                ("type_tag", t.UINT8.tag, "mxfp.storage-type"),
                ("block_size", 8, "mxfp.block-size"),
                ("shape[0]", 15, "mxfp.block-multiple"),
            ],
        ),
    }


def binding_clauses() -> set[str]:
    """The rules of a descriptor that every reader must enforce."""
    subjects = _layout_faults() | _section_faults()
    return {clause for _, changes in subjects.values() for *_, clause in changes}


def _descriptors(g: Pack) -> None:
    subjects = _layout_faults() | _section_faults()
    for (kind, (item, changes)), operation in product(subjects.items(), _CONTAINERS):
        # Only an overlay's member has that section.
        i = len(item) if kind == "overlay" else 1
        for place, listed in (
            ("second", [VECTOR, *item]),
            ("member", composite.group(t.INT8, (1,), item)),
        ):
            name = f"{operation}/{place}/{kind}"
            twin = _twin(g, name, operation, listed)
            for field, value, clause in changes:
                variant = _changed(twin, i, field, value)
                if clause == "header.length-bounds":  # A reader without statistics may skip them.
                    variant = replace(variant, features=frozenset({"statistics"}))
                g.reject(f"{name}/{clause}", None, variant, clause)


def _membership(g: Pack) -> None:
    """The fault is in the first member, or in the first correction."""
    dice, shape, origin = Dice("membership"), (2, 3), (0, 0)
    left, right, whole = (dense.build(small(dice, t.INT16, (2, n))) for n in (2, 1, 3))
    shared: list[_Change] = [
        ("shard", None, "composite.member-shard"),
        ("shard", Shard((3, 3), origin), "composite.member-parent"),
        ("element_type", t.UINT16, "composite.member-type"),
    ]
    boxes: list[_Change] = [
        ("shape", (1, 2), "partition.gap"),
        ("shard", Shard(shape, (0, 1)), "partition.overlap"),
        ("member_role", CORRECTION, "composite.member-section"),
    ]
    base: list[_Change] = [
        ("member_role", CORRECTION, "overlay.base-first"),
        ("member_role", None, "overlay.member-section"),
        ("shape", (2, 2), "overlay.base-span"),
    ]
    partition = composite.partition(t.INT16, shape, (origin, left), ((0, 2), right))
    overlay = composite.overlay(t.INT16, layouts.REPLACE, whole, (origin, left), (origin, right))
    subjects = {
        "partition": (partition, {1: shared + boxes}),
        "overlay": (overlay, {1: shared + base, 2: [("member_role", BASE, "overlay.single-base")]}),
    }
    for (kind, (item, changes)), operation in product(subjects.items(), (*_CONTAINERS, *QUESTIONS)):
        hosts = {
            "top": [*item, *item] if operation in _CONTAINERS else item,
            "in-group": composite.group(t.INT16, (1,), right, item),
            "in-partition": composite.partition(t.INT16, shape, (origin, item)),
        }
        for place, listed in hosts.items():
            name, head = f"{operation}/{place}/{kind}", len(listed) - len(item)
            twin = _twin(g, name, operation, listed)
            for member, own in changes.items():
                for field, value, clause in own:
                    variant = _changed(twin, head + member, field, value)
                    g.reject(f"{name}/{clause}", None, _only(variant, clause), clause)
    for kind, (item, changes) in subjects.items():
        _given(g, f"write_stream/top/{kind}", item, changes)


def _given(g: Pack, name: str, listed: list[Tensor], changes: dict[int, list[_Change]]) -> None:
    """A writer is given the same faults, by the member that has them."""
    twin = _twin(g, name, "write_stream", listed)
    for member, own in changes.items():
        for field, value, clause in own:
            forbidden(g, f"{name}/{clause}", _changed(twin, member, field, value), clause)


def _unlike_members(each: t.ElementType) -> dict[str, list[Tensor]]:
    """Members of shape (1, 2), after any of which a reader may stop checking."""
    dice = Dice("siblings")
    plain = dense.build(small(dice, each, (1, 2)))
    return {
        "quantized": [quant.attach(dense.build(small(dice, t.INT8, (1, 2))), PerTensor(0.5, 1))],
        "head": composite.partition(each, (1, 2), ((0, 0), plain)),
        "sparse": [sparse.coo(small(dice, each, (1, 2)), [(0, 0), (0, 1)])],
        "plain": [plain],
    }


def _siblings(g: Pack) -> None:
    """Each fault of a member is in each kind of member, and so after each kind too."""
    members, others = _unlike_members(t.FLOAT32), _unlike_members(t.INT32)

    def bound(rule: str, items: dict[str, list[Tensor]]) -> tuple[list[Tensor], dict[str, int]]:
        if rule == "partition":
            placed = (((row, 0), item) for row, item in enumerate(items.values()))
            listed = composite.partition(t.FLOAT32, (len(items), 2), *placed)
        else:
            items = {kind: item for kind, item in items.items() if kind != "head"}
            placed = (((0, 0), item) for item in items.values())
            listed = composite.overlay(t.FLOAT32, layouts.REPLACE, members["plain"][0], *placed)
        return listed, dict(zip(items, members_of(listed)[0][-len(items) :], strict=True))

    for rule, operation in product(("partition", "overlay"), ("read_stream", "values")):
        (listed, places), name = bound(rule, members), f"{operation}/unlike/{rule}"
        twin, (rows, columns) = _twin(g, name, operation, listed), listed[0].descriptor.shape
        for kind, i in places.items():
            shard = listed[i].descriptor.shard
            assert shard
            changes: list[_Change] = [
                ("shard", None, "composite.member-shard"),
                ("shard", Shard((rows, columns + 1), shard.offset), "composite.member-parent"),
            ]
            if rule == "overlay":
                changes.append(("member_role", None, "overlay.member-section"))
                changes.append(("member_role", BASE, "overlay.single-base"))
            elif kind != "head":
                changes.append(("member_role", BASE, "composite.member-section"))
            faults = {clause: _changed(twin, i, field, value) for field, value, clause in changes}
            if kind != "quantized":
                request = _request(operation, bound(rule, members | {kind: others[kind]})[0])
                faults["composite.member-type"] = twin.becomes(f"tensor[{i}] is int32", request)
            for clause, variant in faults.items():
                g.reject(f"{name}/{kind}/{clause}", None, _only(variant, clause), clause)
        if rule == "overlay":
            request = _request(operation, [listed[0], listed[-1], *listed[1:-1]])
            variant = twin.becomes("a correction as large as the head precedes the base", request)
            clause = "overlay.base-first"
            g.reject(f"{name}/base-second", None, _only(variant, clause), clause)


def _entries(g: Pack) -> None:
    """A file's index is wrong about each kind of tensor, and its checksum under each header."""
    newer = filled(replace(VECTOR.descriptor, version_minor=1, trailing=bytes(4)))
    kinds = {"empty": EMPTY, "newer": newer, "buffers": CSC, "plain": VECTOR}
    file = _container("read_file", composite.group(t.INT8, (1,), *kinds.values()))
    assert isinstance(file, File)
    twin = g.accept("read_file/entries/valid", TWIN, file, "index.encoding", ungraded=["buffer"])
    wire = file.wire()
    for (i, kind), step in product(enumerate(("head", *kinds)), (-1, 1)):
        field = f"index[{file.indexed.index(i)}].descriptor_length"
        variant = twin.edit(field, wire.integer(field) + step)
        name = f"read_file/entries/{kind}-{'longer' if step > 0 else 'shorter'}"
        g.reject(name, None, variant, "index.descriptor-length")
    entries = (kv.Entry(b"flag", kv.BOOL, 1),)
    for name, other in {
        "sorted": File(file.tensors[-1:], sorted_index=True),
        "sorted-kv": File(file.tensors[-1:], entries, sorted_index=True),
        "newer": File(file.tensors[-1:], version_minor=1, index_trailing=b"\x01"),
    }.items():
        twin = g.accept(f"read_file/checksum/{name}/valid", TWIN, other, "file.crc")
        wire = other.wire()
        for field, bit, clause in (
            ("index_crc32c", 1, "file.crc"),
            ("file_flags", HAS_INDEX_CRC32C, "file.crc-without-flag"),
        ):
            variant = twin.edits({field: wire.integer(field) ^ bit}, seal=False)
            g.reject(f"read_file/checksum/{name}/{clause}", None, variant, clause)


def _cuts(g: Pack) -> None:
    """A stream ends at each byte of a later descriptor's header, and just short of each part."""
    stream = Stream((MATRIX, *composite.group(t.INT8, (1,), CSC, VECTOR)))
    twin = g.accept("read_stream/cut/valid", TWIN, stream, "stream.framing", ungraded=["buffer"])
    spans = stream.wire().spans()
    lengths = {spans[f"tensor[{i}].magic"].start + n for i in (1, 2, 3) for n in range(1, 22)}
    for name, span in spans.items():
        if ".data[" in name and not name.startswith("tensor[0]"):
            lengths |= {span.start - 1, span.start, span.stop - 1}
    for length in sorted(lengths):
        g.reject(f"read_stream/cut/at-{length}", None, twin.cut(length), "stream.truncated")


def _only(variant: Variant, clause: str) -> Variant:
    """A box that moves leaves a gap where it was, which is no second fault."""
    request = variant.request
    if request.broken is None:
        return variant
    return replace(variant, subject=replace(request, broken=request.broken & {clause}))


def _scanned() -> dict[str, tuple[Tensor, list[Fault]]]:
    dice, stored = Dice("scanned"), [(0, 0), (0, 2), (1, 1), (2, 0), (2, 2)]
    square, found = small(dice, t.INT16, (3, 3)), {}

    def levels(name: str, indices: int, pointers: int) -> list[Fault]:
        return [
            Fault(indices, 2, t.UINT64, 3, f"{name}.index-bounds"),
            Fault(indices, 1, t.UINT64, 0, f"{name}.index-order"),
            Fault(pointers, 0, t.UINT64, 1, f"{name}.pointer-start"),
            Fault(pointers, 2, t.UINT64, 1, f"{name}.pointer-monotonic"),
            Fault(pointers, 3, t.UINT64, 4, f"{name}.pointer-end"),
        ]

    cube = replace(square, shape=(1, 3, 3))
    found["csr"] = sparse.csr(square, stored), levels("csr", 1, 2)
    found["csc"] = sparse.csc(square, stored), levels("csc", 1, 2)
    found["csf"] = sparse.csf(cube, [(0, *index) for index in stored]), levels("csf", 6, 5)
    found["coo"] = (
        sparse.coo(square, stored[::-1]),
        [
            Fault(1, 0, t.UINT64, 3, "coo.index-bounds"),
            Fault(1, 0, t.UINT64, 0, "coo.index-unique"),
        ],
    )
    found["e8m0"] = (
        dense.build(Array.of(t.FLOAT8_E8M0, (2, 3), [1, 2, 4, 8, 16, 32]), layouts.Tiled((1, 3))),
        [Fault(0, 2, t.UINT8, 0xFF, "value.e8m0-reserved")],
    )
    codes = dense.build(small(dice, t.INT8, (2, 16)), layouts.ColumnMajor())
    found["per-channel"] = (
        quant.attach(codes, PerChannel(0, 1, 2), [0.5, 2], [1, -1]),
        [
            Fault(1, 0, t.UINT32, 0, "per-channel.scale-values"),
            Fault(2, 0, t.UINT32, 128, "per-channel.zero-point-values"),
        ],
    )
    found["mxfp"] = (
        quant.attach(codes, Mxfp(1, 16), [0.5, 2]),
        [Fault(1, 0, t.UINT8, 0xFF, "mxfp.scale-values")],
    )
    return found


def _data(g: Pack) -> None:
    for kind, (tensor, faults) in _scanned().items():
        d, dice = tensor.descriptor, Dice(kind)
        each = t.FLOAT32 if d.quantization else d.element_type
        hosts = {"top": ([tensor], 0), "group": (composite.group(each, (1,), tensor, VECTOR), 1)}
        if kind not in ("csf", "e8m0"):
            for role, i in (("partition", 3), ("base-replace", 1), ("correction-add", 2)):
                hosts[role] = in_role(dice, role, each, [tensor]), i
        # Only a reader of values must look at scales and exponents, and only it adds.
        for (place, (listed, i)), operation in product(hosts.items(), QUESTIONS):
            stored_bits = isinstance(d.layout, sparse.LAYOUTS) and place != "correction-add"
            if operation == "values" or stored_bits:
                name = f"{operation}/{place}/{kind}"
                twin = g.accept(f"{name}/valid", TWIN, QUESTIONS[operation](listed, None))
                for fault in faults:
                    fault.add(g, f"{name}/{fault.clause}", twin, i)
        _written(g, kind, tensor, faults)
    _page_tables(g)
    _short_members(g)


def _written(g: Pack, kind: str, tensor: Tensor, faults: Sequence[Fault]) -> None:
    for operation in ("write_stream", "write_file"):
        name = f"{operation}/top/{kind}"
        twin = to_write(g, name, _container(operation, [tensor]))
        for fault in faults:
            fault.give(g, f"{name}/{fault.clause}", twin)


def _page_tables(g: Pack) -> None:
    """Every page is full, and the fault is in the first sequence."""
    for index_type, operation in product((0, 1), QUESTIONS):
        layout, lengths = layouts.BlockPaged(2, 4, 3, index_type=index_type), [2, 4, 2]
        tensor = paged.build(small(Dice(0), t.INT8, (8, 1, 2)), layout, lengths, [[2], [0, 3], [1]])
        each = paged.index_type(layout)
        name = f"{operation}/top/paged-{each.name}"
        twin = g.accept(f"{name}/valid", TWIN, QUESTIONS[operation](tensor, lengths))
        faults = (
            Fault(1, 0, each, 4, "paged.page-bounds"),
            Fault(2, 0, each, 1, "paged.pointer-start"),
            Fault(2, 1, each, 4, "paged.pointer-monotonic"),
            Fault(2, 3, each, 5, "paged.pointer-end"),
        )
        for fault in faults:
            fault.add(g, f"{name}/{fault.clause}", twin, lengths=lengths)
    _written(g, "paged", tensor, faults)


def _short_members(g: Pack) -> None:
    dice = Dice("short")
    member = dense.build(small(dice, t.INT16, (3, 4)))
    hosts = {"group": (composite.group(t.INT16, (1,), member, VECTOR), 1)}
    for role, i in (("partition", 3), ("base-replace", 1), ("correction-replace", 2)):
        hosts[role] = in_role(dice, role, t.INT16, [member]), i
    for (place, (listed, i)), operation in product(hosts.items(), QUESTIONS):
        name = f"{operation}/{place}/short"
        # The element that the buffer lacks is the base's last, which must then show.
        listed = _uncovered(listed) if place == "base-replace" else listed
        twin = _twin(g, name, operation, listed)
        variant = _changed(twin, i, "buffers", (Buffer(23),))
        g.reject(f"{name}/view.buffer-extent", None, variant, "view.buffer-extent")


def _uncovered(listed: list[Tensor]) -> list[Tensor]:
    shard = Shard(listed[0].descriptor.shape, (0, 0))
    return swapped(listed, 2, _with(listed[2], shard=shard))


def _boxes(dice: Dice, shape: Index, count: int) -> list[tuple[Index, Index]]:
    """The offsets and shapes of boxes that cover `shape`, in no order."""
    boxes = [((0,) * len(shape), shape)]
    while len(boxes) < count:
        i, axis = dice.within(range(len(boxes))), dice.within(range(len(shape)))
        offset, box = boxes[i]
        if box[axis] > 1:
            cut = dice.between(1, box[axis] - 1)
            boxes[i] = offset, _along(box, axis, cut)
            moved = _along(offset, axis, offset[axis] + cut)
            boxes.append((moved, _along(box, axis, box[axis] - cut)))
    return dice.shuffled(boxes)


def _along(index: Index, axis: int, value: int) -> Index:
    return (*index[:axis], value, *index[axis + 1 :])


def _covers(g: Pack) -> None:
    """A box moves by one step, so the count of elements stays right."""
    for shape in ((9, 8), (4, 5, 4), (2, 3, 2, 3, 3)):
        dice, name = Dice(len(shape)), f"cover/rank-{len(shape)}"
        boxes, zeros = _boxes(dice, shape, 12), layouts.Strided((0,) * len(shape))
        placed = (
            (at, Tensor.holding(Descriptor(t.UINT8, box, zeros), b"\x07")) for at, box in boxes
        )
        stream = Stream(tuple(composite.partition(t.UINT8, shape, *placed)))
        twin = g.accept(f"{name}/valid", TWIN, stream, "partition.overlap", ungraded=["buffer"])
        for axis, step in product(range(len(shape)), (-1, 1)):
            room = [
                (i, at[axis] + step)
                for i, (at, box) in enumerate(boxes, 1)
                if 0 <= at[axis] + step <= shape[axis] - box[axis]
            ]
            for i, start in dice.shuffled(room)[:2]:
                variant = twin.edit(f"tensor[{i}].shard_offset[{axis}]", start)
                g.reject(
                    f"{name}/box-{i}-axis-{axis}-at-{start}", None, variant, "partition.overlap"
                )


def _many_composites(g: Pack) -> None:
    """Nothing that a reader keeps for one composite, its depth above all, may outlast it."""
    dice = Dice("many")
    line = dense.build(small(dice, t.INT16, (2,)))
    partition = composite.partition(t.INT16, (2,), ((0,), line))
    overlay = composite.overlay(t.INT16, layouts.REPLACE, line, ((0,), line))
    nests = [[line]]
    for _ in range(9):
        nests.append(composite.group(t.INT16, (2,), nests[-1]))
    items = [*[partition, overlay] * 5, nests[6], nests[6]]
    words = "Twelve composites, of which none is more than seven heads deep."
    for operation in (*_CONTAINERS, *QUESTIONS):
        listed = composite.group(t.INT16, (2,), *items)
        twin = _twin(g, f"{operation}/siblings", operation, listed)
        deep = _request(operation, composite.group(t.INT16, (2,), *items[:-1], nests[9]))
        variant = twin.becomes("the last member makes ten heads", deep)
        g.reject(f"{operation}/siblings/last-too-deep", None, variant, "composite.depth")
    for operation in ("write_stream", "write_file"):
        request = _request(operation, [*listed, *partition, *overlay])
        g.accept(f"{operation}/siblings", words, request, "composite.binding", ungraded=["buffer"])
