"""Each exponent and each bit of the wide number formats, as elements and as scales."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, product

from ... import element_types as t
from ...arrays import after_buffers
from ...authoring import Pack
from ...element_types import ElementType
from ...fresh import mixed, tensors
from ...fresh.dice import Dice
from ...numeric import Array, codec, dense, quant, question, read
from ...numeric.composite import Tree
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...tensor import Tensor
from ...values import Numbers
from .common import NARROW, TWIN, Fault

_QUADRUPLE, _DOUBLE = codec.FLOAT_FORMATS[t.FLOAT128], codec.FLOAT_FORMATS[t.FLOAT64]
_SPARSE = ("coo", "csr", "csc", "csf")


def add(g: Pack) -> None:
    g = g.under("ranges/numbers")
    for topic in (_elements, _inexact, _scales, _zero_points, _reserved_scales, _zeros, _fills):
        topic(g)


def _vector(each: ElementType, codes: list[int]) -> Tensor:
    return dense.build(Array(each, (len(codes),), tuple(codes)))


def _floats(each: ElementType) -> list[float]:
    """The exponents near any format's limits, and each bit of a subnormal and of a normal."""
    dice, form = Dice(each.name), codec.FLOAT_FORMATS[each]
    width, top = form.mantissa_bits, 2**form.exponent_bits - 1
    limits = [form.bias + e for e in (-1022, -149, -126, -24, -14, 0, 15, 31, 63, 127, 1023)]
    exponents = [e for e in range(1, top) if top < 32 or min(abs(e - at) for at in limits) < 3]
    codes = [e << width | dice.bits(width) for e in exponents]
    codes += [e << width | 1 << bit for e in (0, form.bias) for bit in range(width)]
    codes += [1 << bit | dice.bits(bit) | 1 for bit in range(1, width)]
    return [form.decode(code) * dice.choice((1, -1)) for code in codes]


def _elements(g: Pack) -> None:
    for each in (each for each in t.TYPES if each.bits > 8 and each.category != "complex"):
        if each.category == "float":
            numbers = _floats(t.FLOAT64 if each == t.FLOAT128 else each)
            codes = [codec.encode(each, number) for number in numbers]
        else:
            ones = [1 << bit | 1 for bit in range(each.bits)]
            codes = [*ones, *(2**each.bits - code for code in ones)]
        request = question.values(_vector(each, codes))
        g.accept(f"{each.name}/each-bit", f"Each bit of {each.name} counts.", request, hint=NARROW)


def _inexact(g: Pack) -> None:
    """A testee need not give such a value. One that does may round it either way."""
    dice, width, bias = Dice("inexact"), _QUADRUPLE.mantissa_bits, _QUADRUPLE.bias
    largest = _DOUBLE.decode(_DOUBLE.largest)
    below = (-16382, -4096, -2048, -1200, *range(-1140, -1019), -1, 0, 1022, 1023)
    for name, words, exponents in (
        ("below", "Values with more digits than a double has, or too small for one.", below),
        ("above", "Values past the largest double.", (1024, 1025, 2047, 2048, 3072, 4096, 16383)),
    ):
        codes, nearest = [], []
        for i, exponent in enumerate(exponents):
            mantissa, sign = dice.bits(width), (-1) ** i
            exact = (2**width + mantissa) * Fraction(2) ** (exponent - width)
            codes.append(_QUADRUPLE.sign * (sign < 0) | exponent + bias << width | mantissa)
            nearest.append(sign * (float(exact) if exact < largest else math.inf))
        saturated = [max(-largest, min(value, largest)) for value in nearest]
        answer, other = ({"values": Numbers.of(v, "float64", 1)} for v in (nearest, saturated))
        request = question.values(_vector(t.FLOAT128, codes)).expecting(answer)
        request = replace(request, alternatives=(other,) * (other != answer))
        g.tolerated(f"float128/{name}", words, request, "value.float128", "minifloat-values")


def _scales(g: Pack) -> None:
    """The codes are 1 and -1, so that each value is its scale."""
    schemes: list[PerChannel | PerBlock] = [PerChannel(0)]
    schemes += [PerBlock(1, 2, scale_type=each) for each in (t.FLOAT16, t.BFLOAT16, t.FLOAT32)]
    for scheme in schemes:
        each = quant.scale_type(scheme)
        scales = _floats(each)
        codes = dense.build(Array.of(t.INT8, (len(scales), 2), [1, -1] * len(scales)))
        request = question.values(quant.attach(codes, scheme, scales))
        words = f"Each bit of a {each.name} scale counts."
        g.accept(f"scales/{scheme.name}-{each.name}", words, request, "", "dequant-arithmetic")
    points = [sign * (2**width + 1) for width in (7, 8, 15, 16, 23) for sign in (1, -1)]
    codes = dense.build(Array.of(t.INT8, (len(points), 2), [3, -2] * len(points)))
    request = question.values(
        quant.attach(codes, PerBlock(1, 2, 1, 2), [0.5] * len(points), points)
    )
    words = "A block's zero point has 32 bits, whatever the storage type."
    g.accept("scales/wide-zero-points", words, request, "", "dequant-arithmetic", hint=NARROW)


def _zero_points(g: Pack) -> None:
    """Each storage type has limits of its own, and the channels' codes lie at the other limit."""
    for each in (each for each in PerChannel.storage_types if each.bits < 32):
        low, high = each.integer_range[0], each.integer_range[-1]
        codes = dense.build(Array.of(each, (2, 4), [high, low, high, low, 1, 0, 0, 1]))
        tensor = quant.attach(codes, PerChannel(1, 1, 2), [0.5, 2, 4, 0.25], [low, high, 0, 1])
        words, name = f"Zero points at the limits of {each.name}.", f"zero-points/{each.name}"
        twin = g.accept(f"{name}/valid", words, question.values(tensor))
        for label, at, point in (("below", 0, low - 1), ("above", 1, high + 1)):
            fault = Fault(2, at, t.INT32, point % 2**32, "per-channel.zero-point-values")
            fault.add(g, f"{name}/{label}", twin)
    codes = dense.build(Array.of(t.UINT32, (2,), [3, 0]))
    request = question.values(quant.attach(codes, PerChannel(0, 1, 2), [0.5, 2], [1, 0]))
    twin = g.accept("zero-points/uint32/valid", TWIN, request)
    fault = Fault(2, 1, t.INT32, 2**32 - 1, "per-channel.zero-point-values")
    fault.add(g, "zero-points/uint32/below", twin)


def _reserved_scales(g: Pack) -> None:
    """The first, a middle and the last scale, since a scan may start late or keep only its last."""
    channels = {"minus-zero": 2**31, "minus-infinity": 0xFF800000, "minus-nan": 0xFF800001}
    subjects: list[tuple[ElementType, Scheme, dict[str, int], str]] = [
        (t.INT8, PerChannel(0), channels, "per-channel.scale-values"),
        *((e, Mxfp(1, 16), {"00": 0, "ff": 0xFF}, "mxfp.scale-values") for e in Mxfp.storage_types),
    ]
    for i, (each, scheme, entries, clause) in enumerate(subjects):
        name = f"reserved/{scheme.name}-{each.name}"
        dice, kind = Dice(name), t.UINT8 if isinstance(scheme, Mxfp) else t.UINT32
        tensor = tensors.with_parameters(
            dice, dense.build(tensors.array(dice, each, (3, 16))), scheme
        )
        twin = g.accept(f"{name}/valid", TWIN, question.values(tensor))
        for at, (label, entry) in enumerate(entries.items(), i):
            Fault(1, at % 3, kind, entry, clause).add(g, f"{name}/{label}", twin)


def _zeros(g: Pack) -> None:
    """Each type has a zero of its own, but for float8_e8m0, which has none."""
    types = (each for each in t.TYPES if each != t.FLOAT8_E8M0)
    for each, layout in zip(types, cycle(_SPARSE)):
        dice, shape = Dice(each.name), (3, 4, 1)[: 2 + (layout == "csf")]
        request = question.values(
            mixed.in_layout(dice, layout, tensors.array(dice, each, shape), False)
        )
        g.accept(f"fill/{each.name}", "An element that is not stored has the value 0.", request)


def _fills(g: Pack) -> None:
    """What is not stored is 0.0, or else the value of the code 0 (ruling sparse-data)."""
    schemes = [
        PerTensor(0.75, 9),
        PerChannel(1, 1, 2),
        PerBlock(1, 8, 1, 2),
        Nf4(1, 8),
        Mxfp(1, 16),
    ]
    for scheme, layout in product(schemes, _SPARSE):
        name, shape = f"fill/{scheme.name}/{layout}", (2, 16, 1)[: 2 + (layout == "csf")]
        dice = Dice(name)
        codes = mixed.in_layout(
            dice, layout, tensors.array(dice, scheme.storage_types[0], shape), False
        )
        stored, whole = (
            question.values(
                tensors.with_parameters(Dice(name), each, after_buffers(scheme, len(each.data))),
                ulp=1,
            )
            for each in (codes, dense.build(read.logical(Tree.of(codes))))
        )
        others = (whole.reply(),) * (whole.reply() != stored.reply())
        # Only a scheme with no buffers of its own leaves the layout's count as the text fixes it.
        (g.accept if isinstance(scheme, PerTensor) else g.tolerated)(
            name,
            "An element that is not stored is 0.0, or else the value of the code 0.",
            replace(stored, alternatives=others),
            rulings="buffer-count sparse-data",
        )
