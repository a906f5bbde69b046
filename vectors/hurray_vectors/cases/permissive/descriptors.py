"""`decode.permissive`: the strict cases' faults again, and what lies behind an opaque part."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...case import Case, Values
from ...descriptor import decoded_fields
from ...layouts import Composite, PrivateLayout
from ...request import Request
from ...sections import Shard
from ...sizing import describe
from ...values import Stored
from ...wire import Field, Wire, edit, size_of
from .._further.faults import Fault, faults, short_id
from ..descriptor.matrix import sample
from ..descriptor.quantization import SCHEMES
from ..descriptor.samples import sized
from ..descriptor.sections import having

RULING = "permissive-mode"

# The text refuses these in every mode, and ties none of them to a feature that may go unread.
_EVERY_MODE = """
    header.magic header.major-version header.length-minimum header.length-bounds flags.reserved
    shape.rank-limit type.invalid-tag layout.invalid-tag quant.invalid-scheme shard.bounds
    statistics.mask-reserved member.role member.reserved
"""
_LET_THROUGH = """
    type.unknown-tag layout.unknown-tag layout.private-unknown composite.rule-private
    header.length-exact
"""
_OF_PAYLOADS = ("quant.", "per-tensor.", "per-channel.", "per-block.", "nf4.", "mxfp.")
_OF_PAGED_PAYLOADS = ("paged.block-axis", "paged.block-size", "paged.channel-axis")
_PAYLOAD_FIELDS = {field.name for scheme in SCHEMES.values() for field in scheme.fields()}


def groups() -> Iterator[Pack]:
    yield from (_strict_faults(), _opaque_parts(), _shortest())


def _request(wire: Wire, features: frozenset[str]) -> Request:
    return Request({"bytes": Stored(wire.encode())}, features)


def _without_payload(wire: Wire) -> Values:
    return {k: v for k, v in decoded_fields(wire).items() if k not in _PAYLOAD_FIELDS}


def _up_to_layout(wire: Wire) -> Values:
    fields = list(decoded_fields(wire).items())
    return dict(fields[: 1 + [name for name, _ in fields].index("byte_offset")])


def _has_true_fields(fault: Fault) -> bool:
    """An edited tag or flag that is let through leaves the old one's fields misnamed."""
    return (
        fault.clause != "layout.private-unknown" and short_id(fault.case) != "sections/without-flag"
    )


def _adopt(g: Pack, name: str, case: Case, twin: str | None = None) -> str:
    """Puts a case of `decode` to the permissive operation."""
    id, change = f"{g.name}/{name}", case.edit if twin else None
    adopted = replace(case, id=id, operation=g.operation, twin=twin, edit=change, grades=())
    return g.include(adopted).id


def _strict_faults() -> Pack:
    g = Pack("permissive/decode", "decode.permissive", RULING)
    twins: dict[str, str] = {}
    for fault in faults(_has_true_fields):
        case, clause, name = fault.case, fault.clause, short_id(fault.case)
        request = Request(case.input, case.features)
        always = clause in _EVERY_MODE.split()
        payload = not always and clause.startswith(_OF_PAYLOADS + _OF_PAGED_PAYLOADS)
        if payload or clause in _LET_THROUGH.split():
            found = _up_to_layout if clause == "layout.unknown-tag" else _without_payload
            description = f"{case.description} Permissive mode may let that through."
            g.tolerated(name, description, request, "header.encoding", ours=found(fault.wire))
            continue
        if fault.twin.id not in twins:
            twins[fault.twin.id] = _adopt(g, short_id(fault.twin), fault.twin)
        if not always:
            case = replace(case, grade="either", reference="reject", expect=None, rulings=(RULING,))
        _adopt(g, name, case, twins[fault.twin.id])
    return g


def _opaque_parts() -> Pack:
    g = Pack("permissive/decode/opaque", "decode.permissive", RULING)
    full = having("quantization", "shard", "statistics").descriptor
    for name, tag, descriptor in [
        ("06", 0x06, having("quantization").descriptor),
        ("3f-padded", 0x3F, replace(full, quantization_padding=b"\xee" * 7, statistics=None)),
    ]:
        wire = edit(descriptor.wire(), "scheme_tag", tag)
        wanted = ("type_tag", "rank", "shape[", "buffer")
        g.accept(
            f"scheme-{name}",
            "The shape and the buffer table are found under an unknown scheme.",
            _request(wire, descriptor.features),
            "version.permissive-scheme",
            expect={k: v for k, v in _without_payload(wire).items() if k.startswith(wanted)},
        )
    for tag in (0x60, 0xEF, 0xF0, 0xFE):
        wire = edit(full.wire(), "scheme_tag", tag)
        description = "The sections after an unknown scheme are found by its length."
        request = _request(wire, full.features)
        g.tolerated(
            f"scheme-{tag:02x}", description, request, "quant.encoding", ours=_without_payload(wire)
        )
    for tag, descriptor in [(0x0C, full), (0x7F, sample("tiled").descriptor)]:
        wire = edit(descriptor.wire(), "layout_tag", tag)
        description = "Whatever follows byte_offset under an unknown layout is left unread."
        request = _request(wire, descriptor.features)
        g.tolerated(
            f"layout-{tag:02x}", description, request, "header.encoding", ours=_up_to_layout(wire)
        )
    for tag, layout in [(0x05, "csr"), (0x80, "tiled"), (0x7F, "composite")]:
        descriptor = sample(layout).descriptor
        wire = edit(descriptor.wire(), "type_tag", tag)
        description = f"The fields of a {layout} tensor do not depend on its type."
        request = _request(wire, descriptor.features)
        g.tolerated(
            f"type-{tag:02x}", description, request, "header.encoding", ours=decoded_fields(wire)
        )
    plain = describe(t.INT8, (3, 8))
    for name, description, descriptor, clause in [
        (
            "private-layout",
            "A private layout has data of its own, and a section after the buffers.",
            replace(
                sized(plain, 24, 5),
                layout=PrivateLayout(2**64 - 2, b"\x01\x02\x03", 0xFE),
                shard=Shard((4, 9), (1, 1)),
            ),
            "layout.private-encoding",
        ),
        (
            "private-layout-bare",
            "A private layout has no data of its own.",
            replace(plain, layout=PrivateLayout(7)),
            "layout.private-encoding",
        ),
        (
            "private-rule",
            "A private composition rule has a combine_op of its own.",
            describe(t.INT8, (3, 8), Composite(0xF7, 2, 9)),
            "composite.encoding",
        ),
    ]:
        wire = descriptor.wire()
        request = _request(wire, descriptor.features)
        g.tolerated(name, description, request, clause, expect=decoded_fields(wire))
    return g


def _ending(fields: list[Field]) -> Wire:
    length = replace(Wire(fields)["descriptor_length"], value=size_of(fields))
    return Wire(length if field.name == length.name else field for field in fields)


def _shortest() -> Pack:
    """An opaque part may have no bytes, or just its tag, which must still be a legal one."""
    g = Pack("permissive/decode/shortest", "decode.permissive", RULING)
    scaled = having("quantization").descriptor
    fields = list(scaled.wire())
    names = [field.name for field in fields]
    before = fields[: names.index("quantization_length")]

    def carrying(payload: bytes) -> Wire:
        length = Field("quantization_length", "u32", len(payload))
        return _ending([*before, length, Field("quant._payload", "bytes", payload)])

    for name, payload in (("payload-0", b""), ("payload-1", b"\x06")):
        wire, description = carrying(payload), f"A payload has {len(payload)} bytes."
        request = _request(wire, scaled.features)
        twin = g.tolerated(name, description, request, "quant.encoding", ours=decoded_fields(wire))
    for tag in (0x00, 0xFF):
        request = _request(carrying(bytes([tag])), scaled.features)
        change = f"the payload's one byte is 0x{tag:02X}"
        g.reject(
            f"payload-1-{tag:02x}", None, twin.becomes(change, request), "quant.invalid-scheme"
        )
    core = list(edit(describe(t.INT8, (3, 8)).wire(), "layout_tag", 0x0C))
    core = core[: names.index("buffer_count")]
    wire, description = _ending(core), "Nothing follows byte_offset under an unknown layout."
    request = _request(wire, frozenset())
    twin = g.tolerated("layout", description, request, "header.encoding", ours=_up_to_layout(wire))
    request = _request(_ending(core[:-1]), frozenset())
    g.reject(
        "layout-cut", None, twin.becomes("byte_offset is missing", request), "header.length-bounds"
    )
    return g
