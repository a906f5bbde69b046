"""`relay.permissive`: a stream passes through unchanged, whatever the relay makes of it.

A writer is free to realign and to pad, so only the reference is held to the bytes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...layouts import GROUP, PARTITION
from ...request import Request
from ...schemes import PerTensor
from ...sections import BASE, CORRECTION, ExtensionType, Shard
from ...values import Stored
from ...variants import Valid
from ...wire import edit
from .._containers.composites import LEFT, RIGHT, box, head
from .._containers.samples import CSR, MATRIX, PER_CHANNEL, SCALAR, VECTOR
from .._further.given import Given, altered, given
from .._further.opaque import OPAQUE, PLAIN
from ..tensor.samples import changed
from .descriptors import RULING

_FRAMING = "stream.framing"


def groups() -> Iterator[Pack]:
    g = Pack("permissive/relay", "relay.permissive", RULING)
    twin = _passes(g, "valid", "Valid tensors.", given([VECTOR, CSR, PER_CHANNEL]))
    for add in (_opaque, _unusual, _still_refused):
        add(g, twin)
    yield g


def _request(tensors: Sequence[Given]) -> Request:
    stream = Stored(b"".join(each.encode() for each in tensors), ".hrrs")
    return Request({"bytes": stream}, frozenset(f for each in tensors for f in each.features))


def _passes(g: Pack, name: str, description: str, tensors: Sequence[Given]) -> Valid:
    request = _request(tensors)
    return g.tolerated(name, description, request, _FRAMING, ours=request.input)


def _opaque(g: Pack, twin: Valid) -> None:
    group, before, after = given([head(GROUP, 2), VECTOR, SCALAR])
    for each in OPAQUE:
        for name, tensors in [
            (each.name, [before, each.tensor, after]),
            (f"{each.name}-member", [group, before, each.tensor, after]),
        ]:
            if each.strict == "layout.unknown-tag":
                change = f"{each.change}, so that nothing says where the buffers end"
                g.refused(name, None, twin.becomes(change, _request(tensors)), each.strict)
            else:
                _passes(g, name, f"Between other tensors, {each.change}.", tensors)


def _unusual(g: Pack, _: Valid) -> None:
    whole = Shard((4, 6), (0, 0))
    private = changed(PLAIN, element_type=t.private_type(0xF1, 8), extension_type=ExtensionType(8))
    for name, description, tensors in [
        ("dynamic", "A shape is dynamic.", [changed(MATRIX, shape=(DYNAMIC, 4)), SCALAR]),
        ("private-type", "A type is private.", [private, SCALAR]),
        (
            "newer-minor",
            "A version 1.1 descriptor keeps what it adds.",
            [changed(PLAIN, version_minor=1, trailing=b"\xee" * 5), SCALAR],
        ),
        (
            "padded-payload",
            "A quantization payload keeps its padding.",
            [changed(PER_CHANNEL, quantization_padding=b"\x01\x02\x03")],
        ),
        (
            "private-rule",
            "The members of a private rule need no shard, and may be of any type.",
            [head(0xF0, 2), VECTOR, MATRIX, SCALAR],
        ),
        (
            "private-rule-roles",
            "The members of a private rule may have roles, in any order.",
            [head(0xFE, 2), box((1, 1), (0, 0), CORRECTION), box((2, 2), (0, 0), BASE)],
        ),
    ]:
        _passes(g, name, description, given(tensors))
    codes = changed(box((4, 6), (0, 0), None, t.INT8), shard=whole, quantization=PerTensor(0.5))
    tensors_given = given([head(PARTITION, 1), codes])
    unknown = edit(tensors_given[1].descriptor, "scheme_tag", 0x06)
    description = (
        "A partition's member has an unknown scheme, and so need not have the head's type."
    )
    _passes(
        g, "partition-of-unknown-scheme", description, altered(tensors_given, 1, descriptor=unknown)
    )


def _still_refused(g: Pack, twin: Valid) -> None:
    valid = given([VECTOR, CSR, PER_CHANNEL])
    for position, field, value, clause in [
        (0, "type_tag", 0xFF, "type.invalid-tag"),
        (1, "layout_tag", 0x00, "layout.invalid-tag"),
        (2, "scheme_tag", 0xFF, "quant.invalid-scheme"),
    ]:
        descriptor = edit(valid[position].descriptor, field, value)
        request = _request(altered(valid, position, descriptor=descriptor))
        g.reject(
            f"invalid-{field}",
            None,
            twin.becomes(f"tensor[{position}].{field} = {value}", request),
            clause,
        )
    halves = given([head(PARTITION, 2), LEFT, RIGHT])
    whole = _passes(g, "partition", "A whole partition.", halves)
    g.refused(
        "torn",
        None,
        whole.becomes("the last member is missing", _request(halves[:2])),
        "composite.torn",
    )
    cut = [*halves[:2], replace(halves[2], data=(RIGHT.data[0][:-1],))]
    g.reject(
        "cut", None, whole.becomes("the last byte is missing", _request(cut)), "stream.truncated"
    )
