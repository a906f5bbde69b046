"""Each layout and each scheme in each role of a composite, and the sums of each type."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement, product

from ... import element_types as t
from ...authoring import Pack
from ...element_types import ElementType
from ...fresh import mixed
from ...fresh.dice import Dice
from ...layouts import ADD, REPLACE
from ...numeric import Array, codec, composite, dense, quant, question, read, sparse
from ...numeric.array import Index
from ...ranges import pairs, places
from ...schemes import Mxfp, PerBlock, PerChannel, PerTensor
from ...tensor import Tensor
from ...values import Numbers
from .common import MANY

_MERGE = "overlay-sparse-replace"
_TERMS = 24
_Sums = list[list[codec.Number]]


def add(g: Pack) -> None:
    for topic in (
        _layouts,
        _long_lines,
        _nested,
        _schemes,
        _sums,
        _edge_sums,
        _nan_codes,
        _special_sums,
    ):
        topic(g.under("ranges/members"))


def small(dice: Dice, each: ElementType, shape: Index) -> Array:
    """Integers of which a few add up in any type of eight bits or more."""
    return Array.of(each, shape, (dice.between(-30, 30) for _ in range(math.prod(shape))))


def in_role(dice: Dice, role: str, each: ElementType, member: list[Tensor]) -> list[Tensor]:
    """A composite of `each` in which a matrix has one of `places.ROLES`, away from the origin."""

    def other(*shape: int) -> Tensor:
        return dense.build(small(dice, each, shape))

    rows, columns = member[0].descriptor.shape
    whole, placed = (rows + 1, columns + 2), ((1, 2), member)
    combine = ADD if role.endswith("add") else REPLACE
    if role == "partition":
        strips = ((0, 0), other(1, columns + 2)), ((1, 0), other(rows, 2))
        return composite.partition(each, whole, *strips, placed)
    if role.startswith("base"):
        spots = ((rows - 1, columns - 1), other(1, 1)), ((0, 1), other(2, 1)), ((1, 0), other(1, 2))
        return composite.overlay(each, combine, member[0], *spots)
    return composite.overlay(each, combine, other(*whole), placed, ((0, 1), other(2, 2)))


def _layouts(g: Pack) -> None:
    for layout, role in places.members():
        name, shape = f"{layout}/{role}", (4, 4) if layout == "hilbert" else (3, 5)
        dice, moved = Dice(name), pairs.allowed({"layout": layout, "offset": "offset"})
        member = mixed.in_layout(dice, layout, small(dice, t.INT16, shape), moved)
        ask = question.values if role.endswith("add") else question.elements
        words = f"A {layout} member has the role {role}."
        g.accept(name, words, ask(in_role(dice, role, t.INT16, [member])), "", _MERGE)


def _long_lines(g: Pack) -> None:
    """An entry is looked up among more than 256 in its row or column."""
    dice, stored = Dice("lines"), [(0, i) for i in range(MANY) if i % 11 != 3]
    row = small(dice, t.INT8, (1, MANY))
    for name, member in {
        "coo": sparse.coo(row, stored),
        "unsorted-coo": sparse.coo(row, dice.shuffled(stored)),
        "csr": sparse.csr(row, stored),
        "csc": sparse.csc(replace(row, shape=(MANY, 1)), [index[::-1] for index in stored]),
    }.items():
        # It is both the base and a correction.
        listed = composite.overlay(t.INT8, ADD, member, ((0, 0), member))
        words = f"A {name} member stores {len(stored)} entries of one line."
        g.accept(f"long-line/{name}", words, question.values(listed), "", _MERGE)


def _nested(g: Pack) -> None:
    """No member lies at the origin of its head."""
    for role in ("partition", "base-replace", "correction-add"):
        dice = Dice(role)
        listed = [dense.build(small(dice, t.INT16, (2, 3)))]
        for each in (role, "partition", "partition", "partition"):
            listed = in_role(dice, each, t.INT16, listed)
        words = f"A member with the role {role} takes the offsets of three heads above its own."
        g.accept(f"nested/{role}", words, question.values(listed), "", _MERGE)


def _schemes(g: Pack) -> None:
    """Every product and every sum is exact."""
    schemes = [PerTensor(0.25, 3), PerChannel(1, 1, 2), PerBlock(1, 4, 1, 2), Mxfp(1, 16)]
    for scheme, role in product(schemes, ("base-replace", "base-add", "correction-add")):
        name = f"{scheme.name}/{role}"
        dice = Dice(name)
        codes = dense.build(small(dice, t.INT8, (2, 16)))
        count = range(
            quant.parameter_count(codes.descriptor, scheme)
            if isinstance(scheme, quant.Buffered)
            else 0
        )
        member = quant.attach(
            codes, scheme, [2.0 ** (i % 5 - 2) for i in count], [i - 3 for i in count]
        )
        request = question.values(in_role(dice, role, t.FLOAT32, [member]), ulp=1)
        words = f"A member with the scheme {scheme.name} has the role {role}."
        g.accept(name, words, request, "", f"member-type {_MERGE}")


def _terms(dice: Dice, each: ElementType, count: int) -> list[codec.Number]:
    """Numbers of either sign, of which any few have an exact sum in `each`."""
    if part := codec.COMPLEX_PARTS.get(each):
        parts = zip(_terms(dice, part, count), _terms(dice, part, count), strict=True)
        return [complex(real, imaginary) for real, imaginary in parts]
    if each == t.FLOAT8_E8M0:
        return [2.0 ** dice.between(-126, 126)] * count
    if each not in codec.FLOAT_FORMATS:
        held = each.integer_range
        return [dice.between(-(-held[0] // count), held[-1] // count) for _ in range(count)]
    form = codec.FLOAT_FORMATS[each]
    digits, least = form.mantissa_bits + 1, 1 - form.bias - form.mantissa_bits
    most = math.frexp(form.decode(form.largest))[1] - 1 - digits
    unit = 2.0 ** dice.choice((least, most, dice.between(least, most), dice.between(least, most)))
    return [dice.choice((unit, -unit)) * dice.between(1, 2**digits // count) for _ in range(count)]


def _sums(g: Pack) -> None:
    for each in places.SUMMED:
        # No three powers of two add up exactly in every order.
        dice, most = Dice(each.name), 2 if each == t.FLOAT8_E8M0 else 3
        sums = [_terms(dice, each, count) for count in (most, 2) for _ in range(_TERMS // 2)]
        _add_up(g, f"sums/{each.name}", f"Sums that are exact in {each.name}.", each, sums)


def _add_up(g: Pack, name: str, words: str, each: ElementType, sums: _Sums) -> None:
    """The sums with the most terms come first."""
    sides = ([terms[k] for terms in sums if k < len(terms)] for k in range(len(sums[0])))
    base, *others = (dense.build(Array.of(each, (len(side),), side)) for side in sides)
    listed = composite.overlay(each, ADD, base, *(((0,), other) for other in others))
    g.accept(name, words, question.values(listed), "", _MERGE)


def _edge_pairs(each: ElementType) -> _Sums:
    """The pairs of edge values, or of all values if they are few, that have an exact sum."""
    if part := codec.COMPLEX_PARTS.get(each):
        own = _edge_pairs(part)
        return [[*map(complex, a, b)] for a, b in zip(own, reversed(own), strict=True)]
    if form := codec.FLOAT_FORMATS.get(each):
        normal, one, top = 1 << form.mantissa_bits, form.encode(1.0), form.largest
        edges = {0, 1, normal - 1, normal, one - normal, one, top - normal, top - 1, top}
        edges.add(form.encode(form.decode(top) - form.decode(top - 1)))
        sizes = [
            form.decode(code) for code in (range(top + 1) if each.bits <= 8 else sorted(edges))
        ]
        # The sign of a sum of zeros depends on where a reader starts it.
        values = [*sizes, *(-size for size in sizes[1:])]
    elif each == t.FLOAT8_E8M0:
        return [[2.0**exponent] * 2 for exponent in range(-126, 127)]
    else:
        held = each.integer_range
        values = sorted(
            {n for n in (held[0], held[0] + 1, -1, 0, 1, held[-1] - 1, held[-1]) if n in held}
        )
    exact = [[a, b] for a, b in combinations_with_replacement(values, 2) if _holds(each, a, b)]
    return [[*(pair[::-1] if i % 2 else pair)] for i, pair in enumerate(exact)]


def _holds(each: ElementType, a: float, b: float) -> bool:
    if each not in codec.FLOAT_FORMATS:
        return a + b in each.integer_range
    nearest = codec.rounded(each, a + b).real
    return math.isfinite(nearest) and Fraction(nearest) == Fraction(a) + Fraction(b)


def _edge_sums(g: Pack) -> None:
    for each in places.SUMMED:
        words = f"Exact sums that reach 0, 1, the least and the largest value of {each.name}."
        _add_up(g, f"sums/{each.name}-edges", words, each, _edge_pairs(each))


def _nan_codes(g: Pack) -> None:
    """A NaN stays one under any scale and in any head. The other values are exact."""
    stored, heads = (t.FLOAT8_E4M3, t.FLOAT8_E5M2), (t.FLOAT32, t.FLOAT16)
    for each, head, role in product(stored, heads, ("partition", "correction-add")):
        name = f"nan/{each.name}-in-{head.name}/{role}"
        # Both types have a NaN of each sign at 0x7F and 0xFF.
        row = (
            0x7F,
            *(codec.encode(each, 1 + i % 4) for i in range(13)),
            0xFF,
            codec.encode(each, 6),
        )
        member = quant.attach(dense.build(Array(each, (2, 16), row * 2)), Mxfp(1, 16), [0.5, 2])
        listed = in_role(Dice(name), role, head, [member])
        g.tolerated(
            name,
            f"An MXFP member with NaN codes has the role {role}.",
            question.values(listed),
            rulings=f"dequant-arithmetic member-type {_MERGE}",
            expect={"values": Numbers.of((n.real for n in read.values(listed)), "float32")},
        )


def _special_sums(g: Pack) -> None:
    nan, inf = math.nan, math.inf
    terms = [(nan, 1), (1, nan), (inf, -1), (1, -inf), (inf, inf), (inf, -inf), (inf, nan), (1, 2)]
    for each in (t.FLOAT16, t.BFLOAT16, t.FLOAT32, t.FLOAT64):
        base, step = (dense.build(Array.of(each, (len(s),), s)) for s in zip(*terms, strict=True))
        request = question.values(composite.overlay(each, ADD, base, ((0,), step)))
        words = f"Sums of {each.name} with a NaN or an infinity."
        g.tolerated(f"sums/{each.name}-not-finite", words, request, "", _MERGE)
