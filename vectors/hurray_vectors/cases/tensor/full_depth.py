"""Faults that only a scan of the data finds, asked where no value is worked out from them.

A reader that hands out stored bits need not scan, so these are `either`. Its bits must be right.
"""

import math
from collections.abc import Iterator

from ... import element_types as t
from ...case import Case
from ...descriptor import Descriptor
from ...layouts import Layout, RowMajor, Strided
from ...numeric import codec, dense, quant
from ...numeric.array import indices
from ...numeric.question import elements
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel
from ...tensor import Tensor
from .quantization import random_tensor
from .samples import poked

_EXPONENTS: list[tuple[str, tuple[int, ...], Layout]] = [
    ("row-major", (2, 3), RowMajor()),
    ("broadcast", (4, 3), Strided((0, 2))),
    ("aliasing", (3, 4), Strided((1, 1))),
    ("aliasing-rank-3", (2, 3, 3), Strided((1, 2, 2))),
    ("unit-extent", (1, 2, 4), Strided((9, -1, 1))),
    ("negative", (2, 2), Strided((-3, -1))),
    ("gapped", (2, 2), Strided((4, 1))),
]


def cases() -> Iterator[Case]:
    yield from _exponents()
    yield from _parameters()


def _exponents() -> Iterator[Case]:
    rulings = ("e8m0-zero",)
    for name, shape, layout in _EXPONENTS:
        span = dense.span(layout, shape)
        descriptor = Descriptor(t.FLOAT8_E8M0, shape, layout, byte_offset=-span.start)
        tensor = Tensor.holding(descriptor, bytes(range(0x70, 0x70 + len(span))))
        prefix = f"scan/float8_e8m0/{name}"
        twin = elements(tensor).accept(prefix, "Every exponent is legal.")
        yield twin
        used = sorted({dense.offset(layout, shape, i) - span.start for i in indices(shape)})
        for at, code in ((used[0], 0xFF), (used[len(used) // 2], 0x00), (used[-1], 0xFF)):
            yield elements(poked(tensor, 0, t.UINT8, {at: code})).refuse(
                f"{prefix}-reserved-at-{at}",
                "An element has a reserved code.",
                "value.e8m0-reserved",
                twin,
                f"byte {at} = 0x{code:02X}",
                rulings=rulings,
                ungraded=(),
            )


def _parameters() -> Iterator[Case]:
    rulings = ("zero-scale",)
    nan = codec.encode(t.FLOAT32, math.nan)
    schemes: list[tuple[t.ElementType, quant.Buffered, int, int]] = [
        (t.UINT8, PerChannel(0, 1, 2), 0, nan),
        (t.UINT8, PerBlock(1, 16), nan, 0),
        (t.UINT4, Nf4(1, 16), codec.encode(t.FLOAT32, -1.0), nan),
        (t.INT8, Mxfp(1, 16), 0x00, 0xFF),
    ]
    for each, scheme, first, last in schemes:
        name, tensor = scheme.name.replace("_", "-"), random_tensor(each, (3, 16), scheme)
        twin = elements(tensor).accept(f"scan/{name}", "Every scale is legal.")
        yield twin
        faults = [
            ("scale", 1, quant.scale_type(scheme), at, c) for at, c in ((0, first), (2, last))
        ]
        if isinstance(scheme, PerChannel):
            faults += [("zero-point", 2, t.INT32, 0, 256), ("zero-point", 2, t.INT32, 2, 2**32 - 1)]
        for what, buffer, kind, at, code in faults:
            yield elements(poked(tensor, buffer, kind, {at: code})).refuse(
                f"scan/{name}-{what}-{at}",
                f"A {what} is not legal.",
                f"{name}.{what}-values",
                twin,
                f"entry {at} of buffer {buffer} has the bits 0x{code:X}",
                rulings=rulings,
                ungraded=(),
            )
