"""`elements.permissive` and `values.permissive`: data that is read, and data that is left alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...layouts import Composite
from ...numeric import codec, composite, question, sparse
from ...numeric.composite import Tensors
from ...request import Request
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel
from ...sections import ExtensionType
from ...tensor import Tensor
from ...values import Numbers
from ...variants import Valid
from .._further.given import Given, given, listed
from .._further.opaque import OPAQUE, PLAIN
from ..tensor.samples import changed, laid_out, poked, quantized, sample
from .descriptors import RULING

_Ask = Callable[[Tensors], Request]


def groups() -> Iterator[Pack]:
    asks: dict[str, _Ask] = {"elements": question.elements, "values": question.values}
    for operation, ask in asks.items():
        g = Pack(f"permissive/{operation}", f"{operation}.permissive", RULING)
        for add in (_opaque, _composites, _reserved_exponents, _other_data):
            add(g, ask)
        yield g


def _valid(g: Pack, name: str, asked: Request) -> Valid:
    return g.accept(name, "Valid data reads as it does in strict mode.", asked)


def _plain_list(tensors: list[Given]) -> Request:
    return listed([replace(each, members=()) for each in tensors])


def _opaque(g: Pack, ask: _Ask) -> None:
    alone = _valid(g, "plain", ask(PLAIN))
    pair = composite.group(t.INT8, (2,), PLAIN, PLAIN)
    grouped = _valid(g, "group", ask(pair))
    for each in OPAQUE:
        request = _plain_list([each.tensor])
        if each.unread is None:
            description = f"The data is read, though {each.change}."
            g.tolerated(each.name, description, request, "header.encoding", ours=ask(PLAIN).reply())
            continue
        # Of a known scheme that breaks its rules, the text says nothing in this mode.
        verb = g.refused if each.name in ("newer-scheme", "bad-axis") else g.reject
        verb(each.name, None, alone.becomes(each.change, request), each.unread)
        member = _plain_list([*given(pair)[:2], each.tensor])
        verb(
            f"{each.name}-member",
            None,
            grouped.becomes(f"in a member, {each.change}", member),
            each.unread,
        )
    private = changed(PLAIN, element_type=t.private_type(0xF1, 8), extension_type=ExtensionType(8))
    request = _plain_list(given([private]))
    if g.operation.startswith("values"):
        g.refused(
            "private-type", None, alone.becomes("the type is private", request), "type.opaque-data"
        )
    else:
        description = "A private type's bits are moved unread."
        g.tolerated("private-type", description, request, "extension.size", ours=ask(PLAIN).reply())


def _composites(g: Pack, ask: _Ask) -> None:
    halves = composite.partition(t.INT8, (4, 3), ((0, 0), PLAIN), ((2, 0), PLAIN))
    twin = _valid(g, "partition", ask(halves))
    head, first, second = halves
    for name, change, tensors, clause in [
        (
            "private-rule",
            "the composition rule is private",
            [changed(head, layout=Composite(0xF0, 2)), first, second],
            "composite.rule-private",
        ),
        ("overlap", "both members have one box", [head, first, first], "partition.overlap"),
    ]:
        g.refused(name, None, twin.becomes(change, _plain_list(given(tensors))), clause)
    # The list is short of what its head promises, so only an adapter with guards is given it.
    torn = _plain_list(given([head, first])).needing("guards")
    g.refused(
        "torn",
        "The member that did arrive may be offered alone, but never as the whole composite.",
        twin.becomes("the last member is missing", torn),
        "composite.torn",
        expect=ask(first).reply(),
        grades="composite.torn-incomplete",
    )


def _reserved_exponents(g: Pack, ask: _Ask) -> None:
    exponents = Tensor.holding(changed(PLAIN, element_type=t.FLOAT8_E8M0).descriptor, b"\x7f" * 6)
    scaled = quantized(laid_out(t.INT8, (3, 16)), Mxfp(1, 16))
    for code in (0x00, 0xFF):
        for name, tensor, clause in [
            ("element", poked(exponents, 0, t.UINT8, {4: code}), "value.float8-e8m0"),
            ("mxfp-scale", poked(scaled, 1, t.UINT8, {1: code}), "mxfp.formula"),
        ]:
            asked = ask(tensor)
            expect = asked.reply()
            if isinstance(values := expect.get("values"), Numbers):
                # The products of a NaN scale are the only ones that are not finite.
                expect = {"values": replace(values, text=values.text.replace("_", "nan"))}
            description = f"An {name} has the code 0x{code:02X}, which strict mode refuses."
            g.tolerated(
                f"{name}-{code:02x}",
                description,
                Request(asked.input, asked.features),
                clause,
                ours=expect,
            )


def _other_data(g: Pack, ask: _Ask) -> None:
    """Permissive mode relaxes no other scan of the data."""
    nan = codec.encode(t.FLOAT32, math.nan)
    codes = laid_out(t.UINT4, (2, 8))
    for name, tensor, buffer, kind, code, clause in [
        ("per-channel", quantized(codes, PerChannel(0)), 1, t.UINT32, nan, "scale-values"),
        ("per-block", quantized(codes, PerBlock(1, 8)), 1, t.UINT32, 0, "scale-values"),
        ("nf4", quantized(codes, Nf4(1, 8)), 1, t.UINT32, nan, "scale-values"),
        ("csr", sparse.csr(sample(t.INT8, (2, 2))), 1, t.UINT64, 2, "index-bounds"),
    ]:
        twin = _valid(g, name, ask(tensor))
        request = ask(poked(tensor, buffer, kind, {1: code}))
        change = f"entry 1 of buffer {buffer} has the bits 0x{code:X}"
        g.refused(f"{name}-{clause}", None, twin.becomes(change, request), f"{name}.{clause}")
