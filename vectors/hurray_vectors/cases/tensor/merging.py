"""Composites at their edges: sums and roundings, sparse members, and covers that nearly hold."""

import math
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...element_types import ElementType
from ...layouts import ADD, REPLACE
from ...numeric import Array, codec, dense, quant, read, sparse
from ...numeric.array import Index
from ...numeric.composite import overlay, partition
from ...numeric.question import elements, values
from ...schemes import PerChannel
from ...sections import ExtensionType
from ...tensor import Tensor
from ...values import FloatType, Numbers
from .composites import EDGES, MERGE, PINWHEEL, Box, cut
from .samples import changed, laid_out, sample, scattered

_OVERFLOW = "overlay.add-overflow"
_Terms = list[tuple[codec.Number, codec.Number]]


def add(g: Pack) -> None:
    _integer_sums(g)
    _float_sums(g)
    _private_types(g)
    _rounded_members(g)
    _sparse_members(g)
    _covers(g)


def _sums(each: ElementType, terms: _Terms) -> list[Tensor]:
    base, correction = (
        dense.build(Array.of(each, (len(terms),), side)) for side in zip(*terms, strict=True)
    )
    return overlay(each, ADD, base, ((0,), correction))


def _integer_sums(g: Pack) -> None:
    for each in (t.INT4, t.UINT4, t.UINT8, t.INT64, t.UINT64):
        low, high = each.integer_range[0], each.integer_range[-1]
        terms: _Terms = [(2, 3), (high, 0), (0, high), (low, high), (high - 1, 1)]
        past: dict[str, _Terms] = {"overflows": [(high - 1, 2)], "wraps": [(high, high)]}
        if low:
            terms += [(-2, -3), (high, low), (low + 1, -1)]
            past |= {"underflows": [(low + 1, -2)], "wraps-below": [(low, low)]}
        twin = g.accept(
            f"composite/sum/{each.name}",
            f"Sums that reach the ends of {each.name}.",
            values(_sums(each, terms)),
            rulings=MERGE,
            hint="Integers are added as integers, not through a float.",
        )
        for name, last in past.items():
            g.refused(
                f"composite/sum/{each.name}-{name}",
                f"{each.name} has no such sum.",
                twin.becomes(
                    f"the last terms are {last[0][0]} and {last[0][1]}",
                    values(_sums(each, terms[:-1] + last)),
                ),
                _OVERFLOW,
                MERGE,
            )


def _float_terms(each: ElementType) -> _Terms:
    """Ties each way and their neighbours, zeros, subnormals, overflow, and what is not finite."""
    form = codec.FLOAT_FORMATS[each]
    tiny, normal, largest = map(form.decode, (1, 1 << form.mantissa_bits, form.largest))
    # In the top binade, half a step is a value of even the narrowest type.
    even = form.largest >> form.mantissa_bits << form.mantissa_bits
    low, odd = form.decode(even), form.decode(even + 1)
    half = form.encode((odd - low) / 2)
    terms: _Terms = [
        (sign * first, sign * form.decode(half + nudge))
        for sign in (1, -1)
        for first in (low, odd, largest)
        for nudge in (-1, 0, 1)
    ]
    terms += [(tiny, tiny), (normal, -tiny), (normal - tiny, tiny), (largest, largest)]
    terms += [(1.0, -1.0), (-0.0, -0.0), (0.0, -0.0), (form.decode(even - 1), low / 2)]
    if form.specials != "none":
        terms += [(math.nan, 1.0), (1.0, math.nan)]
    if form.specials == "ieee":
        terms += [(math.inf, -largest), (1.0, -math.inf), (math.inf, -math.inf)]
    return terms


def _float_sums(g: Pack) -> None:
    tables = {each: _float_terms(each) for each in codec.FLOAT_FORMATS if each != t.FLOAT128}
    for each, part in codec.COMPLEX_PARTS.items():
        tables[each] = [
            (complex(a.real, c.real), complex(b.real, d.real))
            for (a, b), (c, d) in zip(tables[part], reversed(tables[part]), strict=True)
        ]
    tables[t.FLOAT8_E8M0] = [(1.0, 1.0), (2.0**-126, 2.0**-126), (2.0**126, 2.0**126)]
    for each, terms in tables.items():
        g.tolerated(
            f"composite/sum/{each.name}",
            f"Sums at the edges of {each.name}, which the reference rounds to nearest-even.",
            values(_sums(each, terms)),
            rulings=MERGE,
            agreed=False,
        )
    # A significand of 1.5 lies between 1 and 2, so a tie goes up to the even one, as in ml_dtypes.
    powers = {(4.0, 1.0): 4.0, (2.0, 1.0): 4.0, (1.0, 0.5): 2.0, (2.0**127, 2.0**127): 2.0**127}
    answer = {"values": Numbers.of(powers.values(), "float32")}
    inexact = replace(values(_sums(t.FLOAT8_E8M0, [*powers])), answer=lambda _: answer, broken=None)
    g.tolerated(
        "composite/sum/float8_e8m0-inexact",
        "Sums that are no power of two, or too large a one.",
        inexact,
        rulings=MERGE,
        agreed=False,
    )
    twin = g.accept(
        "composite/sum/one-element",
        "One and two make three.",
        values(_sums(t.FLOAT64, [(1.0, 2.0)])),
        rulings=MERGE,
    )
    g.refused(
        "composite/sum/float128",
        "The reference has no float128 arithmetic.",
        twin.becomes("every tensor becomes float128", values(_sums(t.FLOAT128, [(1.0, 2.0)]))),
        _OVERFLOW,
        MERGE,
        agreed=True,
    )


def _private_types(g: Pack) -> None:
    private, extension = t.private_type(0xF1, 8), ExtensionType(8)
    base, patch = (dense.build(Array(private, (len(c),), c)) for c in ((1, 2, 3), (9,)))

    def merged(combine_op: int) -> list[Tensor]:
        tensors = overlay(private, combine_op, base, ((1,), patch))
        return [changed(tensor, extension_type=extension) for tensor in tensors]

    rulings = "unknown-and-private"
    twin = g.tolerated(
        "composite/private/replace",
        "Private elements replace without being read.",
        elements(merged(REPLACE)),
        rulings=rulings,
    )
    g.refused(
        "composite/private/add",
        "Nothing says how private elements add.",
        twin.becomes("combine_op = 2", elements(merged(ADD))),
        _OVERFLOW,
        rulings,
    )
    *others, last = merged(REPLACE)
    g.refused(
        "composite/private/other-section",
        "A member has the head's private tag, and describes another type with it.",
        twin.becomes(
            "tensor 2: ext_type.is_signed = 1",
            elements([*others, changed(last, extension_type=ExtensionType(8, is_signed=1))]),
        ),
        "composite.member-type",
        rulings,
    )


def _rounded_members(g: Pack) -> None:
    heads: dict[FloatType, ElementType] = {"float16": t.FLOAT16, "bfloat16": t.BFLOAT16}
    for name, each in heads.items():
        form = codec.FLOAT_FORMATS[each]
        half, tiny, nudge = 2.0 ** -(form.mantissa_bits + 1), form.decode(1), 2.0**-23
        brink = form.decode(form.largest) + half * 2.0**form.bias
        scales = [1 + k * half + d for k in (1, 3) for d in (-nudge, 0, nudge)]
        scales += [tiny / 2, 0.75 * tiny, 1.5 * tiny, 2.5 * tiny, brink * (1 - nudge), brink]
        codes = dense.build(Array.of(t.INT8, (len(scales), 2), [1, -1] * len(scales)))
        member = quant.attach(codes, PerChannel(0), scales)
        tensors = partition(each, codes.descriptor.shape, ((0, 0), member))
        # These infinities come from the rounding, not from the product, so they are pinned too.
        found = Numbers.of((value.real for value in read.values(tensors)), name)
        g.tolerated(
            f"composite/quantized/{name}-rounding",
            f"Values that tie, underflow and overflow on their way into a {name} head.",
            values(tensors),
            "composite.quantized-head-type",
            "member-type",
            agreed=False,
            ours={"values": found},
        )


def _sparse_members(g: Pack) -> None:
    def some(first: int, shape: tuple[int, ...]) -> Array:
        return sample(t.INT32, shape, first)

    base = sparse.csr(some(1, (3, 4)), [(0, 1), (1, 1), (1, 2), (2, 3)])
    corrections = [
        ((0, 1), sparse.coo(some(100, (2, 3)), [(1, 0), (0, 2), (1, 2), (0, 0)])),
        ((1, 0), sparse.csr(some(200, (2, 3)), [(0, 1), (1, 0)])),
        ((1, 1), sparse.csc(some(400, (2, 3)), [(0, 0), (0, 2), (1, 2)])),
    ]
    description = "Unsorted COO, CSR and CSC corrections overlap each other and a sparse base."
    g.accept(
        "composite/overlay/add-all-sparse",
        description,
        values(overlay(t.INT32, ADD, base, *corrections)),
        rulings=MERGE,
    )
    g.tolerated(
        "composite/overlay/replace-all-sparse",
        description,
        values(overlay(t.INT32, REPLACE, base, *corrections)),
        "overlay.sparse-replace",
        MERGE,
        agreed=False,
    )
    late = [((0, 0), sparse.coo(some(100 * k, (3, 4)), [(2, min(k, 2) - 1)])) for k in (1, 2, 3)]
    g.accept(
        "composite/overlay/add-late-sparse",
        "The last two corrections store an index that no earlier member does.",
        values(overlay(t.INT32, ADD, base, *late)),
        rulings=MERGE,
    )
    patch = ((1, 0), dense.build(some(50, (1, 2))))
    g.accept(
        "composite/overlay/replace-in-sparse-base",
        "A dense correction replaces what a sparse base stores, and what it does not.",
        values(overlay(t.INT32, REPLACE, base, patch)),
    )
    left = sparse.coo(scattered(t.INT32, (2, 2), [(1, 0)]))
    inner = partition(t.INT32, (2, 3), ((0, 1), left), ((0, 0), dense.build(some(7, (2, 1)))))
    top = dense.build(some(20, (1, 3)))
    g.accept(
        "composite/partition/nested-sparse",
        "A sparse member of a member takes both offsets.",
        values(partition(t.INT32, (3, 3), ((1, 0), inner), ((0, 0), top))),
    )


def _covers(g: Pack) -> None:
    scalar: tuple[Index, Tensor] = ((), laid_out(t.INT16, (), first=5))
    twin = g.tolerated(
        "composite/cover/scalar",
        "A head of rank 0 has one member.",
        values(partition(t.INT16, (), scalar)),
        rulings=EDGES,
    )
    g.reject(
        "composite/cover/scalar-twice",
        "Two members hold a head's one element.",
        twin.becomes("the member is listed again", values(partition(t.INT16, (), scalar, scalar))),
        "partition.overlap",
    )
    strips: list[Box] = [((row, 1), (1, 2)) for row in (3, 0, 4, 2, 1)]
    strips.insert(2, ((0, 0), (5, 1)))
    slabs: list[Box] = [((0, 0, start), (2, 2, size)) for start, size in ((3, 1), (0, 2), (2, 1))]
    covers: list[tuple[str, str, tuple[int, ...], list[Box]]] = [
        ("strips", "One long box lies beside five short ones, in no order.", (5, 3), strips),
        ("slabs", "Only the last of three axes separates the boxes.", (2, 2, 4), slabs),
        ("pinwheel", "Each box touches another at a side or a corner.", (4, 5), PINWHEEL[::-1]),
    ]
    # By cover: a name, a position, and the box that takes its place.
    faults: dict[str, list[tuple[str, int, Box]]] = {
        "strips": [("wider", 3, ((4, 0), (1, 3))), ("taller", 0, ((2, 1), (2, 2)))],
        "slabs": [("thicker", 1, ((0, 0, 0), (2, 2, 3))), ("thinner", 1, ((0, 0, 0), (2, 2, 1)))],
        "pinwheel": [("wider", 1, ((0, 0), (1, 4))), ("taller", 0, ((0, 0), (4, 1)))],
    }
    for name, description, shape, boxes in covers:
        twin = g.accept(f"composite/cover/{name}", description, values(cut(t.INT16, shape, boxes)))
        for how, position, box in faults[name]:
            edited = [*boxes[:position], box, *boxes[position + 1 :]]
            g.reject(
                f"composite/cover/{name}-{how}",
                "The boxes miss an exact cover by one step of one box.",
                twin.becomes(f"member {position} is {how}", values(cut(t.INT16, shape, edited))),
                "partition.gap" if how == "thinner" else "partition.overlap",
            )
