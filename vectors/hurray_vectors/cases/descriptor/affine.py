"""The scales and zero points of the three affine schemes."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, nan

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...schemes import PerBlock, PerChannel, PerTensor
from ...sizing import describe
from .quantization import RULING, SHAPE, clause_of, quantized

_INT32 = t.INT32.integer_range


def groups() -> Iterator[Pack]:
    tensor, channel, block = (
        Pack("descriptor/per_tensor"),
        Pack("descriptor/per_channel"),
        Pack("descriptor/per_block"),
    )
    _inline_scale(tensor)
    _inline_zero_point(tensor)
    _channels(channel)
    _scale_types(block)
    _symmetry(channel, PerChannel(1))
    _symmetry(block, PerBlock(1, 32))
    yield from (tensor, channel, block)


def _inline_scale(g: Pack) -> None:
    clause = "per-tensor.scale"
    for name, scale in (
        ("negative", -0.75),
        ("subnormal", 2.0**-149),
        ("largest", 2.0**128 - 2.0**104),
    ):
        descriptor = describe(t.INT8, SHAPE, quantization=PerTensor(scale))
        description = f"A scale of {scale!r} is finite and not zero."
        g.accept(f"scale-{name}", description, descriptor, clause, write=name == "negative")
    valid = quantized("per_tensor")
    bad = {"zero": 0.0, "minus-zero": -0.0, "inf": inf, "minus-inf": -inf, "nan": nan}
    for name, scale in bad.items():
        g.reject(
            f"scale-{name}", f"The scale is {scale}.", valid.edit("scale", scale), clause, RULING
        )
    clause = "per-tensor.encoding"
    for name, shape in (("scalar", ()), ("empty", (0, 4))):
        descriptor = describe(t.INT8, shape, quantization=PerTensor(0.5))
        g.accept(name, f"One scale for shape {list(shape)}.", descriptor, clause)
    dynamic = replace(valid.descriptor, shape=(DYNAMIC, 128))
    description = "With no axis to quantize, any dimension may be dynamic."
    g.accept("dynamic", description, dynamic, f"{clause} shape.dynamic", "dynamic-dimensions")


def _inline_zero_point(g: Pack) -> None:
    clause = "per-tensor.zero-point"
    for element in PerTensor.storage_types:
        codes = element.integer_range
        # The field is an int32, which ends before uint32 does.
        for end, inside, step in (("min", codes[0], -1), ("max", min(codes[-1], _INT32[-1]), 1)):
            name = f"zero-point/{element.name}-{end}"
            valid = g.accept(
                name,
                f"A zero point of {inside} fits {element.name}.",
                describe(element, (5,), quantization=PerTensor(1.5, inside)),
                clause,
                write=element is t.INT32,
            )
            if inside + step in _INT32:
                description = f"A zero point of {inside + step} does not fit {element.name}."
                variant = valid.edit("zero_point", inside + step)
                g.reject(f"{name}-exceeded", description, variant, clause, RULING)


def _channels(g: Pack) -> None:
    for name, description, shape, scheme in [
        ("last-axis", "The last of three axes is quantized.", (4, 3, 5), PerChannel(2, 1, 2)),
        ("swapped-buffers", "The zero points come before the scales.", (4, 3), PerChannel(0, 2, 1)),
        ("empty-axis", "There are no channels, so no scales.", (0, 3), PerChannel(0, 1, 2)),
    ]:
        descriptor = describe(t.UINT8, shape, quantization=scheme)
        g.accept(name, description, descriptor, "per-channel.encoding per-channel.axis")
    vector = g.accept(
        "one-channel",
        "A vector of one element has an axis 0.",
        describe(t.UINT8, (1,), quantization=PerChannel(0)),
        "per-channel.axis",
    )
    variant = vector.becomes("shape = []", replace(vector.descriptor, shape=()))
    g.reject("scalar", "A scalar has no axis 0.", variant, "per-channel.axis", RULING)
    for element in (t.FLOAT16, t.BFLOAT16, t.FLOAT64, t.INT32):
        g.reject(
            f"scale-type-{element.name}",
            f"Per-channel scales are float32, not {element.name}.",
            quantized("per_channel").edit("scale_type_tag", element.tag),
            "per-channel.scale-type",
            RULING,
        )


def _scale_types(g: Pack) -> None:
    # quantization.py has each storage type with float16 scales.
    for scale_type in (t.BFLOAT16, t.FLOAT32):
        for element in PerBlock.storage_types:
            valid = g.accept(
                f"scale-type-{scale_type.name}/{element.name}",
                f"Blocks of {element.name} have {scale_type.name} scales.",
                describe(element, SHAPE, quantization=PerBlock(1, 32, 1, 2, scale_type)),
                "per-block.encoding",
                write=element is t.UINT8,
            )
    valid = quantized("per_block")
    for element in (t.FLOAT64, t.INT16):
        other = describe(t.INT8, SHAPE, quantization=PerBlock(1, 16, 2, 1, element))
        variant = valid.becomes(f"the scales are {element.name}", other)
        description = f"Per-block scales cannot be {element.name}."
        g.refused(
            f"scale-type-{element.name}",
            description,
            variant,
            "per-block.scale-type",
            "writer-only-rules",
        )
    variant = valid.edit("scale_type_tag", 0)
    g.refused(
        "scale-type-00",
        "The scale type is no type.",
        variant,
        "per-block.scale-type",
        "writer-only-rules",
    )


def _symmetry(g: Pack, scheme: PerChannel | PerBlock) -> None:
    clause = clause_of(scheme.name, "symmetric-index")
    valid = g.accept(
        "symmetric",
        "A symmetric tensor has no zero-point buffer, and an index of all ones.",
        describe(t.INT8, SHAPE, quantization=scheme),
        f"{clause_of(scheme.name, 'encoding')} {clause}",
        write=True,
    )
    variant = valid.edit("zero_point_buffer_index", 1)
    description = "A symmetric tensor names a zero-point buffer."
    g.refused("symmetric-with-index", description, variant, clause, RULING)
    g.tolerated(
        "shared-buffer",
        "Scales and zero points share one buffer.",
        describe(t.INT8, SHAPE, quantization=replace(scheme, zero_point_buffer=1)),
        "quant.distinct-buffers quant.shared-buffer",
        "shared-parameter-buffer",
    )
