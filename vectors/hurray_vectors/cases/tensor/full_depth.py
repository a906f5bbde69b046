"""Faults that only a scan of the data finds.

A reader that hands out stored bits need not scan, so most of these are `either`. Its bits must be
right.
"""

import math

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import ADD, Layout, RowMajor, Strided
from ...numeric import codec, composite, dense, quant, sparse
from ...numeric.array import indices
from ...numeric.question import elements, values
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel
from ...tensor import Tensor
from .quantization import random_tensor
from .samples import laid_out, poked, sample

_EXPONENTS: list[tuple[str, tuple[int, ...], Layout]] = [
    ("row-major", (2, 3), RowMajor()),
    ("broadcast", (4, 3), Strided((0, 2))),
    ("aliasing", (3, 4), Strided((1, 1))),
    ("aliasing-rank-3", (2, 3, 3), Strided((1, 2, 2))),
    ("unit-extent", (1, 2, 4), Strided((9, -1, 1))),
    ("negative", (2, 2), Strided((-3, -1))),
    ("gapped", (2, 2), Strided((4, 1))),
]
# Elements share bytes, and no index reaches some bytes between them.
_SCATTERED: list[tuple[str, tuple[int, ...], tuple[int, ...]]] = [
    ("equal", (2, 2), (3, 3)),
    ("equal-longer", (3, 2), (2, 2)),
    ("zero", (2, 3, 1), (5, 0, 1)),
    ("near-and-far", (2, 2, 2), (1, 1, 7)),
    ("negative", (3, 3), (-2, 4)),
    ("even-and-far", (2, 2, 2), (2, 2, 9)),
    ("interleaved", (4, 3), (2, 3)),
    ("huge-unit", (2, 1, 2), (1, 2**62, 1)),
]


def add(g: Pack) -> None:
    _exponents(g)
    _unreached(g)
    _parameters(g)
    _members(g)


def _exponents(g: Pack) -> None:
    rulings = "e8m0-zero"
    for name, shape, layout in _EXPONENTS:
        span = dense.span(layout, shape)
        descriptor = Descriptor(t.FLOAT8_E8M0, shape, layout, byte_offset=-span.start)
        tensor = Tensor.holding(descriptor, bytes(range(0x70, 0x70 + len(span))))
        prefix = f"scan/float8_e8m0/{name}"
        twin = g.accept(prefix, "Every exponent is legal.", elements(tensor))
        used = sorted({dense.offset(layout, shape, i) - span.start for i in indices(shape)})
        for at, code in ((used[0], 0xFF), (used[len(used) // 2], 0x00), (used[-1], 0xFF)):
            g.refused(
                f"{prefix}-reserved-at-{at}",
                "An element has a reserved code.",
                twin.becomes(
                    f"byte {at} = 0x{code:02X}", elements(poked(tensor, 0, t.UINT8, {at: code}))
                ),
                "value.e8m0-reserved",
                rulings,
                agreed=True,
            )


def _unreached(g: Pack) -> None:
    """A reader may scan a whole buffer. The reference looks only where an index leads."""
    rulings = "e8m0-zero"
    for name, shape, strides in _SCATTERED:
        layout = Strided(strides)
        span = dense.span(layout, shape)
        lead = 1 - span.start
        used = sorted({lead + dense.offset(layout, shape, i) for i in indices(shape)})
        data = (0x70 + at if at in used else 0xFF * (at % 2) for at in range(len(span) + 3))
        descriptor = Descriptor(t.FLOAT8_E8M0, shape, layout, byte_offset=lead)
        tensor, prefix = Tensor.holding(descriptor, bytes(data)), f"scan/float8_e8m0/gaps/{name}"
        description = "Every byte that no index reaches has a reserved code."
        twin = g.tolerated(prefix, description, elements(tensor), rulings=rulings)
        g.tolerated(f"{prefix}-values", description, values(tensor), rulings=rulings)
        for at in used:
            code = 0xFF * (at % 2)
            g.refused(
                f"{prefix}-reserved-at-{at}",
                "An element has a reserved code.",
                twin.becomes(
                    f"byte {at} = 0x{code:02X}", elements(poked(tensor, 0, t.UINT8, {at: code}))
                ),
                "value.e8m0-reserved",
                rulings,
                agreed=True,
            )
    empty = Descriptor(t.FLOAT8_E8M0, (0, 2, 2), Strided((1, 1, 1)))
    g.tolerated(
        "scan/float8_e8m0/gaps/empty",
        "An empty tensor reaches no byte.",
        elements(Tensor.holding(empty, b"\x00\xff\x00")),
        rulings=rulings,
    )


def _parameters(g: Pack) -> None:
    rulings = "zero-scale"
    nan = codec.encode(t.FLOAT32, math.nan)
    schemes: list[tuple[t.ElementType, quant.Buffered, int, int]] = [
        (t.UINT8, PerChannel(0, 1, 2), 0, nan),
        (t.UINT8, PerBlock(1, 16), nan, 0),
        (t.UINT4, Nf4(1, 16), codec.encode(t.FLOAT32, -1.0), nan),
        (t.INT8, Mxfp(1, 16), 0x00, 0xFF),
    ]
    for each, scheme, first, last in schemes:
        name, tensor = scheme.name.replace("_", "-"), random_tensor(each, (3, 16), scheme)
        twin = g.accept(f"scan/{name}", "Every scale is legal.", elements(tensor))
        faults = [
            ("scale", 1, quant.scale_type(scheme), at, c) for at, c in ((0, first), (2, last))
        ]
        if isinstance(scheme, PerChannel):
            faults += [("zero-point", 2, t.INT32, 0, 256), ("zero-point", 2, t.INT32, 2, 2**32 - 1)]
        for what, buffer, kind, at, code in faults:
            g.refused(
                f"scan/{name}-{what}-{at}",
                f"A {what} is not legal.",
                twin.becomes(
                    f"entry {at} of buffer {buffer} has the bits 0x{code:X}",
                    elements(poked(tensor, buffer, kind, {at: code})),
                ),
                f"{name}.{what}-values",
                rulings,
                agreed=True,
            )


def _members(g: Pack) -> None:
    whole, array = laid_out(t.INT16, (2, 4)), sample(t.INT16, (2, 2), 20)

    def composites(member: Tensor) -> dict[str, list[Tensor]]:
        left = ((0, 0), laid_out(t.INT16, (2, 2)))
        return {
            "partition": composite.partition(t.INT16, (2, 4), left, ((0, 2), member)),
            "overlay": composite.overlay(t.INT16, ADD, whole, ((0, 1), member)),
        }

    for layout, member, last in (("coo", sparse.coo(array), 7), ("csr", sparse.csr(array), 3)):
        broken = composites(poked(member, 1, t.UINT64, {last: 2}))
        for rule, tensors in composites(member).items():
            name = f"scan/member/{rule}-{layout}"
            twin = g.accept(name, f"The last member is {layout}.", values(tensors))
            g.reject(
                f"{name}-index",
                "An index is inside the head, and outside its member.",
                twin.becomes("the member's last column index = 2", values(broken[rule])),
                f"{layout}.index-bounds",
                "sparse-data",
            )
