"""Integers and numbers into every element type."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ... import element_types as t
from ...authoring import Pack
from ...case import Values
from ...element_types import ElementType
from ...numeric import codec
from ...request import Request
from ...sizing import describe
from ...variants import Valid
from ..tensor.samples import packing_clauses
from .request import packed, packing

_INTEGERS = range(-(2**63), 2**64)
_CLAMPED = (t.FLOAT4_E2M1, t.FLOAT6_E2M3, t.FLOAT6_E3M2)
_SMALL = (0, 1, 2, 3, 5, 0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.49, 1.5, 1.75, 2.5, 3.5, 0.1, 1 / 3)
_EXTREME = (
    *(2**53 - 1, 2**53, 2**53 + 1, 2**53 + 3, 2**63 - 1, 2**63, 2**64 - 1),
    *(2.0**53, 2.0**63 - 1024, 2.0**63, 2.0**63 + 2048, 2.0**64 - 2048, 2.0**64),
    *(5e-324, 1.5e-323, 2.225073858507201e-308, 2.0**-1022, 1e300, 1.7976931348623157e308),
    math.inf,
)


def groups() -> Iterator[Pack]:
    for element in t.TYPES:
        g = Pack(f"pack/type/{element.name}", "pack", "rounding")
        twin = _real_values(g, element)
        _without_a_code(g, element, twin)
        _two_parts(g, element, twin)
        yield g


def _part(element: ElementType) -> ElementType:
    return codec.COMPLEX_PARTS.get(element, element)


def _request(element: ElementType, values: Sequence[float], parts: int = 1) -> Request:
    return packing(describe(element, (len(values) // parts,)), values, parts)


def _reply(element: ElementType, values: Sequence[float]) -> Values:
    """A real value is the low half of a complex element, whose other half is zero."""
    return packed(codec.pack(element, (codec.nearest(_part(element), v) for v in values)))


def _clauses(element: ElementType) -> str:
    whole = element.category in ("int", "uint") and element.bits >= 8
    value = "integer" if whole else element.name.replace("_", "-")
    return " ".join((f"value.{value}", *packing_clauses(element)))


def _around(value: float) -> tuple[float, ...]:
    return math.nextafter(value, 0), value, math.nextafter(value, math.inf)


def _edges(element: ElementType) -> Iterator[float]:
    """The magnitudes at which this type's conversion changes its mind."""
    if element == t.FLOAT8_E8M0:
        for exponent in (-128, -127, -126, -125, -1, 0, 7, 126, 127, 128):
            yield from (*_around(2.0**exponent), *_around(1.5 * 2.0**exponent))
        yield from (6, 7, 11, 12, 3 << 60, (3 << 60) - 1)
    elif element.category != "float":
        for end in (-element.integer_range.start, element.integer_range.stop - 1):
            yield from (
                end - 1,
                end,
                end + 1,
                *(end + step for step in (-1.0, -0.5, 0.0, 0.5, 1.0)),
            )
    elif element.bits < 64:
        yield from _float_edges(codec.FLOAT_FORMATS[element])
    if element in codec.FLOAT_FORMATS and element.bits <= 64:
        # Integers at a tie and beside it, where going through a float64 rounds twice.
        digits = codec.FLOAT_FORMATS[element].mantissa_bits + 1
        for top in (digits, 53, 54, 60, 62, 63):
            for halves in (1, 3):
                tie = 2**top + (halves << top - digits)
                yield from (tie - 1, tie, tie + 1)


def _float_edges(form: codec.FloatFormat) -> Iterator[float]:
    """The least codes, those around the least normal and around 1, and the largest."""
    normal, one = 1 << form.mantissa_bits, form.bias << form.mantissa_bits
    for code in (0, 1, 2, normal - 1, normal, one - 1, one, one + 1, form.largest - 1):
        low, high = form.decode(code), form.decode(code + 1)
        yield from (low, high, *_around((low + high) / 2))
    step = form.decode(form.largest) - form.decode(form.largest - 1)
    yield from (*_around(form.decode(form.largest) + step / 2), 2 * form.decode(form.largest))
    yield form.decode(1) / 4


def _holds(element: ElementType, value: float) -> bool:
    if element == t.FLOAT128:
        return True
    back = codec.decode_real(element, codec.nearest(element, value))
    return back == value and math.copysign(1, back) == math.copysign(1, value)


def _real_values(g: Pack, element: ElementType) -> Valid:
    part = _part(element)
    # By its text, so that 1 and 1.0, or 0.0 and -0.0, stay apart.
    signed = {repr(v): v for m in (*_SMALL, *_edges(part), *_EXTREME) for v in (m, -m)}
    kinds: dict[str, list[float]] = {}
    for value in signed.values():
        if isinstance(value, int) and value not in _INTEGERS:
            continue
        with suppress(ValueError):
            kind = "exact" if _holds(part, value) else "rounded"
            if part in _CLAMPED and abs(value) > codec.decode_real(
                part, codec.nearest(part, math.inf)
            ):
                kind = "clamped"
            source = "integers" if isinstance(value, int) else "numbers"
            kinds.setdefault(f"{kind}-{source}", []).append(value)
    for name, values in sorted(kinds.items()):
        kind, source = name.split("-")
        asked = _request(element, values).expecting(_reply(element, values))
        if kind == "exact":
            g.accept(name, f"{element.name} holds these {source}.", asked, _clauses(element))
        elif kind == "clamped":
            description = f"These {source} lie past the range of {element.name}."
            g.tolerated(name, description, asked, "type.clamp", grades="type.clamp")
        else:
            description = f"{element.name} does not hold these {source}."
            g.tolerated(name, description, asked, _clauses(element), agreed=False)
    ones = (1, 1, 1)
    asked = _request(element, ones).expecting(_reply(element, ones))
    return g.accept("ones", "Three ones.", asked, _clauses(element))


def _without_a_code(g: Pack, element: ElementType, twin: Valid) -> None:
    odd: dict[str, tuple[float, ...]] = {"nan": (1, math.nan, 1)}
    if element == t.FLOAT8_E8M0:
        odd |= {"zero": (0, 1, 1), "zero-number": (1, 0.0, 1), "minus-zero": (1, 1, -0.0)}
        odd |= {"negative": (1, 1, -1), "negative-number": (-5e-324, 1, 1)}
    for name, values in odd.items():
        request = _request(element, values)
        try:
            reply = _reply(element, values)
        except ValueError:
            change = f"the values are {', '.join(map(repr, values))}"
            g.refused(
                name, None, twin.becomes(change, request), _clauses(element).split()[0], cited=False
            )
        else:
            g.tolerated(name, "A NaN has many codes.", request, _clauses(element), ours=reply)


def _two_parts(g: Pack, element: ElementType, twin: Valid) -> None:
    part, clauses = _part(element), _clauses(element)
    if part != element:
        exact = (1.5, -2, 0, 0.25, -0.0, math.inf, 3, -0.0)
        request, reply = _request(element, exact, 2), _reply(part, exact)
        g.accept("pairs", "Each part is exact.", request, clauses, expect=reply)
        rounded = (0.1, -1e300, 1e300, 1 / 3, math.nan, 1, 1, math.nan, 5e-324, 1 + 2**-24)
        request, reply = _request(element, rounded, 2), _reply(part, rounded)
        g.tolerated("rounded-pairs", "Each part is rounded alone.", request, clauses, ours=reply)
        return
    request = _request(element, (1, 0, 1.0, -0.0, 1, 0.0), 2)
    reply = _reply(element, (1, 1, 1))
    g.tolerated("imaginary-0", "No value has an imaginary part.", request, clauses, ours=reply)
    for name, imaginary in (("1", 1), ("negative", -0.5), ("nan", math.nan)):
        if name == "1" or element in (t.FLOAT32, t.INT8):
            change = f"the last value's imaginary part is {imaginary}"
            request = _request(element, (1, 0, 1, 0, 1, imaginary), 2)
            g.refused(
                f"imaginary-{name}",
                None,
                twin.becomes(change, request),
                clauses.split()[0],
                cited=False,
            )
