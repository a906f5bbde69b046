"""The element types: packing, bit patterns and values."""

import math
from dataclasses import replace
from fractions import Fraction

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...element_types import ElementType
from ...layouts import Strided
from ...numeric import Array, Seeded, codec, dense
from ...numeric.question import elements, values
from ...sections import ExtensionType, Statistics
from ...tensor import Tensor
from ...values import Numbers
from ...variants import Valid
from .samples import changed, laid_out, packing_clauses, poked, resized, with_buffer

_HINTS = {
    t.BOOL: "Bools are packed eight to a byte, the first in the lowest bit.",
    t.FLOAT8_E4M3: "This is OCP's e4m3 (e4m3fn elsewhere): no infinities, and 0x7E is 448.",
    t.FLOAT8_E8M0: "The byte is an exponent with bias 127; there is no sign.",
    t.FLOAT4_E2M1: "Codes 0 to 7 are 0, 0.5, 1, 1.5, 2, 3, 4 and 6.",
    t.FLOAT6_E2M3: "The largest value is 7.5, not the 3.75 in the text.",
    t.INT4: "Two's complement in 4 bits: extend the sign, do not subtract 8.",
    t.INT2: "Two's complement in 2 bits: 2 is -2 and 3 is -1.",
    t.INT64: "The value must not pass through a float64.",
    t.UINT64: "The value must not pass through a float64 or an int64.",
    t.FLOAT128: "This is IEEE binary128, not x87 long double.",
}
_LOW_FIRST = "The first element is in the lowest bits of its byte."
_NARROW = [each for each in t.TYPES if each.bits <= 8]
_WIDE = [each for each in t.TYPES if each.bits > 8]


def add(g: Pack) -> None:
    _every_code(g)
    _edges(g)
    _examples(g)
    _padding(g)
    _reserved_exponents(g)
    _strided_exponents(g)
    _inexact_float128(g)
    _float128_edges(g)
    _opaque_and_advisory(g)


def _value_clause(element_type: ElementType) -> str:
    whole = element_type.category in ("int", "uint") and element_type.bits >= 8
    return "value.integer" if whole else f"value.{element_type.name.replace('_', '-')}"


def _value_hint(element_type: ElementType) -> str:
    own = _HINTS.get(element_type, "")
    if codec.COMPLEX_PARTS.get(element_type, element_type) not in codec.FLOAT_FORMATS:
        return own
    return f"{own} Exponent bits of 0 mark a subnormal, which is not flushed to zero.".lstrip()


def _cited_standard(element_type: ElementType) -> list[str]:
    """IEEE 754 and OCP define every float but bfloat16."""
    cited = element_type.category == "float" and element_type != t.BFLOAT16
    return ["compliance.references"] if cited else []


def _vector(element_type: ElementType, codes: list[int]) -> Tensor:
    return dense.build(Array(element_type, (len(codes),), tuple(codes)))


def _every_code(g: Pack) -> None:
    for each in _NARROW:
        codes = list(range(1, 255) if each == t.FLOAT8_E8M0 else range(2**each.bits))
        # Each code visits each position of its byte or group, and the last group is partial.
        group = 8 // math.gcd(8, each.bits)
        order = Seeded(each.name).shuffled(codes)
        rotated = [code for shift in range(group) for code in order[shift:] + order[:shift]]
        if group > len(codes):
            rotated = [code for place in range(group) for code in _one_hot(group, place, each)]
        tensor = _vector(each, rotated + codes[-1:] * (group - 1))
        g.accept(
            f"type/{each.name}/every-code",
            f"Every legal code of {each.name} is returned as it is stored.",
            elements(tensor),
            [*packing_clauses(each), "type.bit-preservation"],
            hint=_LOW_FIRST if each.bits < 8 else None,
        )
        g.accept(
            f"type/{each.name}/every-value",
            f"The value of every legal code of {each.name}.",
            values(tensor if each == t.BOOL else _vector(each, codes)),
            [_value_clause(each), *_cited_standard(each)],
            ("minifloat-values",) if each in codec.FLOAT_FORMATS else (),
            hint=_value_hint(each),
        )


def _one_hot(group: int, place: int, element_type: ElementType) -> list[int]:
    return [(2**element_type.bits - 1) * (i == place) for i in range(group)]


def edge_codes(element_type: ElementType) -> list[int]:
    if part := codec.COMPLEX_PARTS.get(element_type):
        parts = edge_codes(part)
        return [a | b << part.bits for a, b in zip(parts, parts[3:] + parts[:3], strict=True)]
    bits = element_type.bits
    all_bytes_differ = int.from_bytes(bytes(range(0x31, 0x31 + bits // 8)), "little")
    top = 1 << bits - 1
    if element_type not in codec.FLOAT_FORMATS:
        return [
            0,
            1,
            0xFF,
            0x100,
            all_bytes_differ,
            top - 1,
            top,
            top + 1,
            2 * top - 2,
            2 * top - 1,
        ]
    form = codec.FLOAT_FORMATS[element_type]
    normal, one, infinity = 1 << form.mantissa_bits, form.encode(1.0), form.largest + 1
    finite = [0, 1, normal - 1, normal, one, one + 1, all_bytes_differ, form.largest]
    # Signalling, quiet and full payloads.
    nans = [infinity + 1, infinity + normal // 2, infinity + normal // 2 + 5, top - 1]
    return [sign | code for code in (*finite, infinity, *nans) for sign in (0, top)]


def _edges(g: Pack) -> None:
    for each in _WIDE:
        codes = edge_codes(each)
        floating = each.category in ("float", "complex")
        g.accept(
            f"type/{each.name}/edge-bits",
            f"The edge patterns of {each.name} are returned as they are stored.",
            elements(_vector(each, codes)),
            "type.bit-preservation type.little-endian address.whole-byte",
            hint="A conversion quiets signalling NaNs and may flush subnormals."
            if floating
            else None,
        )
        if each == t.FLOAT128:
            doubles = (codec.decode(t.FLOAT64, code) for code in edge_codes(t.FLOAT64))
            codes = [codec.encode(each, value) for value in doubles]
        g.accept(
            f"type/{each.name}/edge-values",
            f"The values at the edges of {each.name}.",
            values(_vector(each, codes)),
            [
                _value_clause(each),
                *_cited_standard(each),
                "type.little-endian",
                "type.big-endian-host",
            ],
            hint=_value_hint(each),
        )


def _examples(g: Pack) -> None:
    for each, count, data in [
        (t.BOOL, 5, "0d"),
        (t.UINT4, 3, "c503"),
        (t.UINT2, 3, "27"),
        (t.FLOAT6_E2M3, 4, "814020"),
    ]:
        g.accept(
            f"type/{each.name}/example",
            f"The specification's example of {each.bits}-bit packing.",
            elements(Tensor.holding(Descriptor(each, (count,)), bytes.fromhex(data))),
            packing_clauses(each),
            hint=_LOW_FIRST,
        )


def _padding(g: Pack) -> None:
    for each in (t.BOOL, t.UINT2, t.INT4, t.FLOAT6_E3M2):
        tensor = laid_out(each, (5,))
        last = tensor.data[0][-1] | 0xC0
        g.tolerated(
            f"type/{each.name}/padding-bits-set",
            "The bits after the last element are not zero.",
            elements(with_buffer(tensor, 0, tensor.data[0][:-1] + bytes([last]))),
            "packing.padding-bits",
            "writer-only-rules",
        )
    for count in (5, 6):
        tensor = laid_out(t.FLOAT6_E2M3, (count,))
        g.accept(
            f"type/float6_e2m3/whole-groups-{count}",
            f"{count} elements in two whole groups.",
            elements(tensor),
            "type.float6-size address.six-bit",
            "float6-size",
        )
        g.tolerated(
            f"type/float6_e2m3/short-group-{count}",
            f"{count} elements in {count - 1} bytes: the last group is cut short.",
            elements(resized(tensor, 0, count - 7)),
            "type.float6-size",
            "float6-size",
        )
    for each in (t.FLOAT32, t.COMPLEX128):
        g.tolerated(
            f"type/{each.name}/misaligned",
            "byte_offset 1 leaves the elements off their natural alignment.",
            values(laid_out(each, (2, 3), lead=1)),
            "type.natural-alignment",
            "writer-only-rules",
        )


def _reserved_exponents(g: Pack) -> None:
    legal = _vector(t.FLOAT8_E8M0, [0x7F, 0x01, 0xFE])
    twin = g.accept(
        "type/float8_e8m0/extremes",
        "0x01 and 0xFE are the extreme legal codes.",
        values(legal),
        "value.e8m0-reserved value.float8-e8m0",
    )
    g.reject(
        "type/float8_e8m0/code-ff",
        "0xFF is reserved.",
        twin.becomes("element 2 = 0xFF", values(poked(legal, 0, t.UINT8, {2: 0xFF}))),
        "value.e8m0-reserved",
        "e8m0-zero",
    )
    g.reject(
        "type/float8_e8m0/code-00",
        "0x00 is reserved, though OCP MX makes it 2^-127.",
        twin.becomes("element 1 = 0x00", values(poked(legal, 0, t.UINT8, {1: 0x00}))),
        "value.e8m0-reserved",
        "e8m0-zero",
        interop="either",
    )


def _strided_exponents(g: Pack) -> None:
    """Only a byte that some index reaches is an element."""
    rulings = "e8m0-zero"
    for name, shape, strides, byte_offset, reached, gaps in [
        ("broadcast", (4, 3), (0, 2), 1, (1, 3, 5), (0, 2, 6)),
        ("aliasing", (3, 3), (1, 1), 1, (1, 3, 5), (0, 6)),
        ("negative", (2, 2), (-3, -1), 5, (1, 4, 5), (0, 3, 6)),
        ("gapped", (2, 2), (4, 1), 0, (0, 4, 5), (2, 3, 6)),
    ]:
        descriptor = Descriptor(t.FLOAT8_E8M0, shape, Strided(strides), byte_offset=byte_offset)
        tensor = Tensor.holding(descriptor, bytes(range(0x7C, 0x83)))
        prefix = f"type/float8_e8m0/{name}"
        twin = g.accept(prefix, f"Exponents under the strides {list(strides)}.", values(tensor))
        for at in reached:
            g.reject(
                f"{prefix}-ff-at-{at}",
                "An element has the reserved code 0xFF.",
                twin.becomes(f"byte {at} = 0xFF", values(poked(tensor, 0, t.UINT8, {at: 0xFF}))),
                "value.e8m0-reserved",
                rulings,
            )
        g.reject(
            f"{prefix}-00",
            "An element has the reserved code 0x00.",
            twin.becomes(
                f"byte {reached[1]} = 0x00", values(poked(tensor, 0, t.UINT8, {reached[1]: 0x00}))
            ),
            "value.e8m0-reserved",
            rulings,
            interop="either",
        )
        unused = {at: 0xFF * (i % 2) for i, at in enumerate(gaps)}
        g.tolerated(
            f"{prefix}-gaps",
            "Reserved codes lie only in bytes that are no element.",
            values(poked(tensor, 0, t.UINT8, unused)),
            rulings=rulings,
        )


def _inexact_float128(g: Pack) -> None:
    form, two = codec.FLOAT_FORMATS[t.FLOAT128], Fraction(2)
    # Halfway between two doubles: in the normal range, among subnormals, and before infinity.
    ties = [1 + k * two**-53 for k in (1, 3, 2**53 - 1)] + [k * two**-1075 for k in (1, 3, 5)]
    ties += [(2**53 - 1) * two**-1075, two**1024 - two**970, two**-1200, two**1100]
    codes, nearest = [], []
    for tie in ties:
        exponent = tie.numerator.bit_length() - tie.denominator.bit_length()
        step = two ** (exponent - form.mantissa_bits)
        code = (exponent + form.bias - 1 << form.mantissa_bits) + int(tie / step)
        for nudge in (0, 1) if tie / step == 2**form.mantissa_bits else (-1, 0, 1):
            exact = tie + nudge * step
            value = float(exact) if exact < two**1024 - two**970 else math.inf
            codes += [code + nudge, form.sign | code + nudge]
            nearest += [value, -value]
    codes += [1, form.largest + 2]
    nearest += [0.0, math.nan]
    description = "Values that no double holds, which the reference rounds to nearest-even."
    _narrowed(g, "inexact-values", description, codes, nearest)


def _float128_edges(g: Pack) -> None:
    form, two = codec.FLOAT_FORMATS[t.FLOAT128], Fraction(2)
    width = form.mantissa_bits
    last_kept, half = 1 << width - 52, 1 << width - 53
    exponents = (-1077, -1076, -1075, -1074, -1073, -1023, -1022, 1023, 1024)
    dropped = [0, 1, *(1 << width - place for place in range(54, 67))]
    for name, description, fields in [
        (
            "range-ends",
            "Values at both ends of a double's range.",
            [(e, mantissa) for e in exponents for mantissa in (0, 1, 2**width - 1)],
        ),
        (
            "deciding-bits",
            "One bit that a double drops decides a tie, or leaves the value below one.",
            [
                (0, kept | tie | bit)
                for kept in (0, last_kept)
                for tie in (0, half)
                for bit in dropped
            ],
        ),
    ]:
        codes, nearest = [], []
        for exponent, mantissa in fields:
            exact = (2**width + mantissa) * two ** (exponent - width)
            value = float(exact) if exact < two**1024 - two**970 else math.inf
            code = exponent + form.bias << width | mantissa
            codes += [code, form.sign | code]
            nearest += [value, -value]
        _narrowed(g, name, description, codes, nearest)


def _narrowed(
    g: Pack, name: str, description: str, codes: list[int], nearest: list[float]
) -> Valid:
    answer = {"values": Numbers.of(nearest, "float64")}
    return g.tolerated(
        f"type/float128/{name}",
        description,
        replace(values(_vector(t.FLOAT128, codes)), answer=lambda _: answer),
        "value.float128",
        "minifloat-values",
        agreed=False,
    )


def _private(bits: int, count: int, data: bytes) -> Tensor:
    extension = ExtensionType(bits, max(8 // bits, 1))
    descriptor = Descriptor(t.private_type(0xF1, bits), (count,), extension_type=extension)
    return Tensor.holding(descriptor, data)


def _opaque_and_advisory(g: Pack) -> None:
    data = bytes(range(0x1B, 0x24))
    copied = {
        bits: g.tolerated(
            f"type/private/{bits}-bit",
            f"Elements of a private {bits}-bit type are copied without being understood.",
            elements(_private(bits, 72 // bits, data)),
            "extension.size",
            "unknown-and-private",
            agreed=bits >= 8,  # The text gives no order to the elements of a byte.
        )
        for bits in (4, 24)
    }
    g.refused(
        "type/private/12-bit",
        "Nothing says how 12-bit elements are packed.",
        copied[24].becomes("ext_type.bit_width = 12", elements(_private(12, 3, data))),
        "extension.whole-bytes",
        "unknown-and-private",
    )
    all_zero = Statistics(computed_mask=0b100111, sparsity_ratio=1.0)
    tensor = dense.build(Array.of(t.FLOAT32, (4,), [1.5, -7.0, math.inf, math.nan]))
    g.accept(
        "statistics/untrue",
        "Statistics that call every element zero change no value.",
        values(changed(tensor, statistics=all_zero)),
        "statistics.advisory",
        "writer-only-rules",
    )
