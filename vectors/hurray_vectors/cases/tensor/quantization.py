"""Each scheme over its storage types, scale types, axes, block sizes and layouts."""

import itertools
import math
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...element_types import ElementType
from ...layouts import ColumnMajor, Hilbert, Layout, Morton, Strided, Tiled
from ...numeric import Array, Seeded, dense, quant, sparse
from ...numeric.array import indices
from ...numeric.question import elements, values
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...tensor import Tensor
from .samples import code_range, junk, noise, quantized
from .sparse_layouts import some_indices

ARITHMETIC = "dequant-arithmetic"
_ORDER = "scale-order"
_TRANSPOSED = "The block coordinate varies fastest among the scales, whatever the axis."


def add(g: Pack) -> None:
    _never_raw(g)
    _per_tensor(g)
    _per_channel(g)
    _per_block(g)
    _nf4(g)
    _mxfp(g)
    _dense_layouts(g)
    _sparse_layouts(g)


def codes_of(element_type: ElementType, shape: tuple[int, ...]) -> Array:
    if element_type.bits < 32:
        return noise(element_type, shape)
    random, band = Seeded(f"{element_type.name} {shape}"), code_range(element_type)
    return Array.of(element_type, shape, (random.within(band) for _ in range(math.prod(shape))))


def random_tensor(element_type: ElementType, shape: tuple[int, ...], scheme: Scheme) -> Tensor:
    return quantized(dense.build(codes_of(element_type, shape)), scheme)


def _never_raw(g: Pack) -> None:
    for scheme in (PerTensor(0.25, -3), PerChannel(1)):
        question = replace(values(random_tensor(t.INT8, (2, 3), scheme)), features=frozenset())
        g.tolerated(
            f"quant/never-raw/{scheme.name.replace('_', '-')}",
            "A reader may refuse a quantized tensor, but must not give its codes as its values.",
            question,
            "quant.dequantize",
            "quant-validation",
            hint="The quantization section was ignored. Without support for it, reject.",
        )
    g.accept(
        "quant/stored-codes",
        "The elements of a quantized tensor are its codes.",
        elements(random_tensor(t.INT4, (3, 8), PerBlock(1, 4, 1, 2))),
        "packing.four-bit",
    )


def _per_tensor(g: Pack) -> None:
    for each in PerTensor.storage_types:
        band = code_range(each)
        if each.bits <= 8:
            array = Array.of(each, (len(band),), band)
        else:
            array = Array.of(each, (8,), [*band[:3], *band[-3:], band[1001], band[4242]])
        hint = "Subtract as integers, wider than the storage type, and only then convert to float."
        for name, zero_point in {"low": band[1], "high": band[-1]}.items():
            g.accept(
                f"quant/per-tensor/{each.name}-{name}-zero-point",
                f"Codes across the range of {each.name}, less the zero point {zero_point}.",
                values(quant.attach(dense.build(array), PerTensor(0.0371, zero_point))),
                "quant.dequantize",
                ARITHMETIC,
                hint=hint,
            )
    for name, shape in {"scalar": (), "empty": (0, 3), "symmetric": (3, 5)}.items():
        g.accept(
            f"quant/per-tensor/{name}",
            f"A symmetric tensor of shape {list(shape)}.",
            values(random_tensor(t.INT8, shape, PerTensor(1.7))),
        )


def _per_channel(g: Pack) -> None:
    for each, axis in zip(PerChannel.storage_types, itertools.cycle(range(3))):
        g.accept(
            f"quant/per-channel/{each.name}",
            f"Asymmetric {each.name} channels along axis {axis}.",
            values(random_tensor(each, (3, 5, 2), PerChannel(axis, 1, 2))),
            rulings=ARITHMETIC,
            hint="Zero points are int32, whatever the storage type.",
        )
    for axis in range(3):
        g.accept(
            f"quant/per-channel/cube-axis-{axis}",
            f"Symmetric channels along axis {axis} of a cube, where any axis would fit the scales.",
            values(random_tensor(t.INT8, (3, 3, 3), PerChannel(axis))),
            hint=None if axis else "The axis is 0: were the scales taken along another axis?",
        )
    for name, shape, scheme, description in [
        ("rank-1", (5,), PerChannel(0, 1, 2), "Each element is a channel."),
        ("one-channel", (4, 1), PerChannel(1, 1, 2), "There is one channel."),
        ("no-channels", (4, 0), PerChannel(1), "The axis is empty, and so are the scales."),
        ("zero-points-first", (3, 4), PerChannel(1, 2, 1), "The zero points precede the scales."),
    ]:
        g.accept(
            f"quant/per-channel/{name}", description, values(random_tensor(t.UINT8, shape, scheme))
        )


def _per_block(g: Pack) -> None:
    scale_types = (t.FLOAT16, t.BFLOAT16, t.FLOAT32)
    for row, each in enumerate(PerBlock.storage_types):
        for column, scale_type in enumerate(scale_types):
            axis, size = (row + column) % 3, (2, 4, 8)[(row // 2 + column) % 3]
            shape = [3, 5]
            shape.insert(axis, 2 * size)
            symmetric = each.category == "int" and column != row // 2
            scheme = PerBlock(axis, size, 1, None if symmetric else 2, scale_type)
            g.accept(
                f"quant/per-block/{each.name}-{scale_type.name}",
                f"Blocks of {size} {each.name} along axis {axis}, with {scale_type.name} scales.",
                values(random_tensor(each, tuple(shape), scheme)),
                "quant.block-index",
                [_ORDER, ARITHMETIC],
                hint=_TRANSPOSED + " Widen the scale to float32 before multiplying.",
            )
    for name, element_type, extents, scheme, description in [
        ("scale-order", t.INT8, (4, 3), PerBlock(0, 2), "Element [2, 0] uses scale 1."),
        ("square-grid", t.INT8, (4, 2), PerBlock(0, 2), "The grid of scales is square."),
        ("rank-4", t.INT8, (2, 4, 3, 2), PerBlock(1, 2), "Axes lie on both sides of the blocks."),
        ("one-block", t.UINT8, (3, 8), PerBlock(1, 8, 1, 2), "A block is the whole axis."),
        ("block-256", t.INT2, (512,), PerBlock(0, 256), "Two blocks of 256."),
        ("empty-axis", t.INT8, (3, 0), PerBlock(1, 32), "The axis is empty."),
        ("zero-points-first", t.UINT8, (2, 8), PerBlock(1, 4, 2, 1), "Zero points come first."),
        ("symmetric-unsigned", t.UINT4, (2, 8), PerBlock(1, 4), "Symmetric means zero point 0."),
        ("q8_0", t.INT8, (2, 64), PerBlock(1, 32, 1, None, t.FLOAT16), "GGUF's Q8_0 form."),
        ("q4_0", t.INT4, (2, 64), PerBlock(1, 32, 1, None, t.FLOAT16), "GGUF's Q4_0 form."),
    ]:
        g.accept(
            f"quant/per-block/{name}",
            description,
            values(random_tensor(element_type, extents, scheme)),
            "quant.block-index",
            _ORDER,
            hint=_TRANSPOSED if name in ("scale-order", "square-grid", "rank-4") else None,
        )


def _nf4(g: Pack) -> None:
    levels = dense.build(Array.of(t.UINT4, (16,), range(16)))
    g.accept(
        "quant/nf4/table",
        "With scale 1 the values are the sixteen levels.",
        values(quant.attach(levels, Nf4(0, 16), [1.0])),
        "nf4.table compliance.references",
        hint="The even element is in the low nibble, unlike bitsandbytes.",
    )
    for name, shape, axis, size in [
        ("block-8", (3, 16), 1, 8),
        ("block-64", (2, 128), 1, 64),
        ("block-128", (256,), 0, 128),
        ("axis-0", (16, 3), 0, 8),
        ("middle-axis", (2, 16, 3), 1, 8),
        ("empty-axis", (0, 3), 0, 64),
    ]:
        g.accept(
            f"quant/nf4/{name}",
            f"Blocks of {size} along axis {axis} of {list(shape)}.",
            values(random_tensor(t.UINT4, shape, Nf4(axis, size))),
            "quant.block-index",
            _ORDER,
            hint="Blocks run along the axis, not along the flattened tensor.",
        )


def _mxfp(g: Pack) -> None:
    for position, each in enumerate(Mxfp.storage_types):
        count = max(2**each.bits, 64)
        array = Array(each, (count,), tuple(code % 2**each.bits for code in range(count)))
        integer = each.category == "int"
        g.accept(
            f"quant/mxfp/{each.name}-every-code",
            f"Every code of {each.name} under power-of-two scales.",
            values(quantized(dense.build(array), Mxfp(0, 32))),
            rulings=("mxint8",) if integer else ("minifloat-values",),
        )
        shape, axis = [((32, 3), 0), ((2, 32, 3), 1), ((3, 32), 1)][position % 3]
        g.accept(
            f"quant/mxfp/{each.name}-axis-{axis}",
            f"Blocks of 16 {each.name} along axis {axis} of {list(shape)}.",
            values(random_tensor(each, shape, Mxfp(axis, 16))),
            "quant.block-index",
            _ORDER,
            hint=_TRANSPOSED,
        )
    unit = dense.build(Array.of(t.INT8, (32,), range(64, 96)))
    g.accept(
        "quant/mxfp/int8-unit-scale",
        "With scale byte 127, code 64 is 64.0.",
        values(quant.attach(unit, Mxfp(0, 32), [1.0])),
        rulings="mxint8",
        hint="A value of 1.0 is OCP's MXINT8, whose implicit 2^-6 Hurray does not have.",
    )
    ones = dense.build(Array.of(t.INT4, (254, 16), ([1] + [0] * 14 + [-1]) * 254))
    g.accept(
        "quant/mxfp/every-scale",
        "Every legal scale byte, from 0x01 to 0xFE.",
        values(quant.attach(ones, Mxfp(1, 16), [2.0**e for e in range(-126, 128)])),
        "mxfp.scale-values",
    )
    g.accept(
        "quant/mxfp/block-2048",
        "Two blocks of the largest size.",
        values(random_tensor(t.FLOAT4_E2M1, (2, 2048), Mxfp(1, 2048))),
    )


def _dense_layouts(g: Pack) -> None:
    layouts: dict[str, tuple[tuple[int, ...], Layout]] = {
        "column-major": ((3, 32), ColumnMajor()),
        "strided": ((3, 32), Strided((1, -4))),
        "tiled": ((3, 32), Tiled((2, 12), ColumnMajor())),
        "morton": ((3, 32), Morton((5, 5))),
        "hilbert": ((16, 16), Hilbert(4, 2)),
    }
    schemes: list[tuple[ElementType, Scheme]] = [
        (t.UINT8, PerTensor(0.0371, 131)),
        (t.INT8, PerChannel(0, 1, 2)),
        (t.INT4, PerBlock(1, 4, 1, 2, t.FLOAT16)),
        (t.UINT4, Nf4(1, 8)),
        (t.FLOAT6_E2M3, Mxfp(1, 16)),
    ]
    for each, scheme in schemes:
        prefix = f"quant/{scheme.name.replace('_', '-')}"
        blocks = ["quant.block-index"] if isinstance(scheme, PerBlock | Nf4 | Mxfp) else []
        for name, (shape, layout) in layouts.items():
            tensor = dense.build(codes_of(each, shape), layout, fill=junk(each))
            g.accept(
                f"{prefix}/{name}",
                f"The scheme over a {name} tensor.",
                values(quantized(tensor, scheme)),
                blocks,
                _ORDER if blocks else "",
                hint="Parameters go by logical index, not by position in the buffer.",
            )
        moved = dense.build(codes_of(each, (2, 16)), lead=b"\x55" * 8)
        g.accept(
            f"{prefix}/byte-offset",
            "The codes start 8 bytes into their buffer.",
            values(quantized(moved, scheme)),
            hint="byte_offset applies to the codes alone; parameters start at byte 0.",
        )


def _sparse_layouts(g: Pack) -> None:
    flat, deep = (3, 16), (2, 16, 3)
    for name, build, shape, each, scheme in [
        ("per-tensor/coo", sparse.coo, flat, t.UINT8, PerTensor(0.5, 100)),
        ("per-channel/csr", sparse.csr, flat, t.INT8, PerChannel(1, 3, 4)),
        ("per-block/csc", sparse.csc, flat, t.UINT4, PerBlock(1, 4, 3, 4)),
        ("nf4/csf", sparse.csf, deep, t.UINT4, Nf4(1, 8, 7)),
        ("mxfp/coo", sparse.coo, flat, t.FLOAT8_E4M3, Mxfp(1, 16, 2)),
    ]:
        stored = sorted(some_indices(shape, 9))
        # Only a scheme with no buffers of its own leaves the layout's count as the text fixes it.
        (g.accept if isinstance(scheme, PerTensor) else g.tolerated)(
            f"quant/{name}",
            "Stored codes go by their logical index; the reference gives 0.0 elsewhere.",
            values(quantized(build(codes_of(each, shape), stored), scheme)),
            rulings="buffer-count sparse-data",
            ungraded={i for i, index in enumerate(indices(shape)) if index not in stored},
        )
