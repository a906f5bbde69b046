"""Quantization at its edges: arithmetic, partial blocks, and bad or oddly placed parameters."""

import math

from ... import element_types as t
from ...authoring import Pack
from ...layouts import Strided
from ...numeric import codec, dense, quant
from ...numeric.question import values
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor
from ...tensor import Tensor
from ...variants import Valid
from .quantization import ARITHMETIC, codes_of, random_tensor
from .samples import poked, quantized, resized, vector_of, with_buffer

_PARTIAL = "partial-block"
_ZERO = "zero-scale"
_SHARED = "shared-parameter-buffer"


def add(g: Pack) -> None:
    _arithmetic(g)
    _partial_blocks(g)
    _parameters(g)
    _shared_buffers(g)


def _arithmetic(g: Pack) -> None:
    small = vector_of(t.INT8, -128, -3, 0, 1, 5, 127, 2, -1)
    tiny = 2.0**-149
    for name, tensor in {
        "per-tensor": quant.attach(small, PerTensor(-0.3, 5)),
        "per-channel": quant.attach(small, PerChannel(0), [-0.3, 0.7] * 4),
        "per-block": quant.attach(small, PerBlock(0, 4, 1, None, t.FLOAT16), [-0.3, 0.7]),
    }.items():
        g.accept(
            f"quant/{name}/negative-scale",
            "A scale may be negative, and then gives -0.0 at the zero point.",
            values(tensor),
            rulings=[_ZERO, ARITHMETIC],
        )
    for name, tensor in {
        "per-tensor/subnormal-scale": quant.attach(small, PerTensor(3 * tiny)),
        "per-block/extreme-float16-scales": quant.attach(
            small, PerBlock(0, 4, 1, None, t.FLOAT16), [2.0**-24, 65504.0]
        ),
        "per-block/extreme-bfloat16-scales": quant.attach(
            small, PerBlock(0, 4, 1, None, t.BFLOAT16), [2.0**-133, 2.0**120]
        ),
        "mxfp/subnormal-products": quant.attach(
            vector_of(t.FLOAT8_E5M2, *(2.0**-e for e in range(1, 17))), Mxfp(0, 16), [2.0**-126]
        ),
    }.items():
        g.accept(
            f"quant/{name}",
            "Scales or products at the ends of their types' ranges.",
            values(tensor),
            rulings=ARITHMETIC,
            hint="Multiply in float32, and flush no subnormal to zero.",
        )
    wide = vector_of(t.INT32, 2**24 + 1, 2**31 - 1, -(2**31) + 7, 123456789, -987654321)
    g.accept(
        "quant/per-tensor/differences-above-2-24",
        "Differences that float32 must round.",
        values(quant.attach(wide, PerTensor(0.0371, 7)), ulp=1),
        rulings=ARITHMETIC,
    )
    for name, tensor, zero_point in [
        ("int32-difference-overflows", vector_of(t.INT32, -1000, 2**31 - 1, 2**31 - 999), -1000),
        ("uint32-above-int32", vector_of(t.UINT32, 1000, 2**31, 2**32 - 1), 1),
    ]:
        g.tolerated(
            f"quant/per-tensor/{name}",
            "The reference subtracts in 64 bits where the text's 32 would overflow.",
            values(quant.attach(tensor, PerTensor(0.5, zero_point))),
            rulings=ARITHMETIC,
            ungraded=[1, 2],
        )
    nibbles = vector_of(t.UINT4, 0, 15, 7, 8)
    g.accept(
        "quant/per-block/wide-zero-points",
        "Per-block zero points need not fit the storage type.",
        values(quant.attach(nibbles, PerBlock(0, 2, 1, 2), [0.5, 0.25], [-40, 1000])),
        rulings=ARITHMETIC,
        hint="The zero point is subtracted as it is stored.",
    )
    g.accept(
        "quant/nf4/zero-scale",
        "An NF4 scale may be zero.",
        values(quant.attach(dense.build(codes_of(t.UINT4, (16,))), Nf4(0, 8), [0.0, 2.5])),
        rulings=_ZERO,
    )


def _partial_blocks(g: Pack) -> None:
    for name, each, size in (("per-block", t.INT8, 4), ("nf4", t.UINT4, 8)):
        extent, whole = size + size // 2, 2 * size

        def scheme(axis: int, size: int = size) -> PerBlock | Nf4:
            return PerBlock(axis, size, 1, 2) if size == 4 else Nf4(axis, size)

        missing = each.byte_size(whole - extent)
        rows = codes_of(each, (2, extent))
        vector = dense.build(codes_of(each, (extent,)))
        for variant, tensor, axis in [
            ("strided", resized(dense.build(rows, Strided((whole, 1))), 0, missing), 1),
            ("rank-1", resized(vector, 0, missing), 0),
            ("axis-0", resized(dense.build(codes_of(each, (extent, 3))), 0, 3 * missing), 0),
        ]:
            g.accept(
                f"quant/{name}/partial-{variant}",
                "The last block is partial, and allocated in full.",
                values(quantized(tensor, scheme(axis))),
                "quant.partial-block quant.block-index",
                _PARTIAL,
                hint="The number of blocks along the axis rounds up.",
            )
        g.tolerated(
            f"quant/{name}/partial-unallocated",
            "The buffer ends with the last element of a partial block.",
            values(quantized(vector, scheme(0))),
            "quant.partial-block-storage",
            _PARTIAL,
        )
        filled = with_buffer(vector, 0, vector.data[0] + b"\x55" * missing)
        g.tolerated(
            f"quant/{name}/partial-fill-set",
            "The unused end of a partial block is not zero.",
            values(quantized(filled, scheme(0))),
            "quant.partial-block-ignored",
            _PARTIAL,
            grades="quant.partial-block-ignored",
        )
        g.tolerated(
            f"quant/{name}/partial-row-major",
            "Row-major rows end in partial blocks, with no gap for their fill.",
            values(quantized(dense.build(rows), scheme(1))),
            "quant.partial-block-storage",
            _PARTIAL,
            agreed=False,
        )


def _parameters(g: Pack) -> None:
    """Every tensor has two rows of 16, and the last parameter serves the second row."""
    second_row = range(16, 32)
    bad_affine = {"zero": 0.0, "nan": math.nan, "infinite": math.inf}
    for each, scheme, bad_scales in [
        (t.UINT8, PerChannel(0, 1, 2), bad_affine),
        (t.UINT8, PerBlock(1, 16, 1, 2, t.FLOAT16), bad_affine | {"negative-zero": -0.0}),
        (t.UINT4, Nf4(1, 16), {"negative": -1.5, "nan": math.nan, "infinite": math.inf}),
        (t.INT8, Mxfp(1, 16), {}),
    ]:
        assert isinstance(scheme, quant.Buffered)
        name, scale_type = scheme.name.replace("_", "-"), quant.scale_type(scheme)
        tensor = random_tensor(each, (2, 16), scheme)
        twin = g.accept(
            f"quant/{name}/parameters-hold",
            "The parameters are legal, and their buffers exact.",
            values(tensor),
            f"{name}.parameter-size",
        )
        for variant, scale in bad_scales.items():
            edited = poked(tensor, 1, scale_type, {1: codec.encode(scale_type, scale)})
            case = (
                f"quant/{name}/scale-{variant}",
                f"The last scale is {scale}.",
                twin.becomes(f"scale[1] = {scale}", values(edited)),
                f"{name}.scale-values",
                _ZERO,
            )
            if isinstance(scheme, PerChannel):  # No other scheme has a reader check its scales.
                g.reject(*case)
            else:
                g.refused(*case, agreed=True, ungraded=second_row)
        for buffer, what in enumerate(("data", "scales", "zero-points")[: len(tensor.data)]):
            g.reject(
                f"quant/{name}/{what}-short",
                f"The buffer of {what} lacks part of its last entry.",
                twin.becomes(
                    f"buffer {buffer} loses its last byte", values(resized(tensor, buffer, -1))
                ),
                "quant.parameter-extent" if buffer else "view.buffer-extent",
                ("quant-validation",) if buffer else ("buffer-extent",),
            )
        g.tolerated(
            f"quant/{name}/scales-oversized",
            "Zero bytes follow the last scale.",
            values(resized(tensor, 1, 8)),
            f"{name}.parameter-size",
            _SHARED,
        )
        if isinstance(scheme, PerChannel):
            for variant, point in {"above": 256, "below": -1}.items():
                g.reject(
                    f"quant/per-channel/zero-point-{variant}",
                    f"A zero point of {point} does not fit uint8.",
                    twin.becomes(
                        f"zero_point[1] = {point}",
                        values(poked(tensor, 2, t.INT32, {1: codec.encode(t.INT32, point)})),
                    ),
                    "per-channel.zero-point-values",
                    "quant-validation",
                )
        if isinstance(scheme, Mxfp):
            _reserved_scales(g, tensor, twin)


def _reserved_scales(g: Pack, tensor: Tensor, twin: Valid) -> None:
    g.reject(
        "quant/mxfp/scale-ff",
        "The scale byte 0xFF is reserved.",
        twin.becomes("scale[1] = 0xFF", values(poked(tensor, 1, t.UINT8, {1: 0xFF}))),
        "mxfp.scale-values",
        "e8m0-zero",
    )
    g.reject(
        "quant/mxfp/scale-00",
        "The scale byte 0x00 is reserved, though OCP MX makes it 2^-127.",
        twin.becomes("scale[1] = 0x00", values(poked(tensor, 1, t.UINT8, {1: 0x00}))),
        "mxfp.scale-values",
        "e8m0-zero",
        interop="either",
    )


def _shared_buffers(g: Pack) -> None:
    for name, scheme in {
        "per-channel": PerChannel(0, 1, 1),
        # Three float16 scales leave the zero points off their alignment.
        "per-block": PerBlock(1, 4, 1, 1, t.FLOAT16),
    }.items():
        tensor = random_tensor(t.UINT8, (3, 4), scheme)
        twin = g.tolerated(
            f"quant/{name}/shared-buffer",
            "The zero points follow the scales in one buffer, with no padding.",
            values(tensor),
            "quant.shared-buffer",
            _SHARED,
            grades="quant.shared-buffer",
        )
        g.reject(
            f"quant/{name}/shared-buffer-short",
            "The shared buffer could hold either array, but not both.",
            twin.becomes("buffer 1 loses its last byte", values(resized(tensor, 1, -1))),
            "quant.parameter-extent",
            [_SHARED, "quant-validation"],
        )
