"""What all quantization schemes share: the section, storage types and parameter buffers."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...layouts import ColumnMajor, Csr, Layout, Morton, Strided, Tiled
from ...request import Request
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...sections import Shard
from ...sizing import describe
from ...values import Stored
from ...variants import Valid, Variant
from ...wire import U32_MAX, Field, Wire, edit, size_of
from .samples import resized

RULING = "quant-validation"
SHAPE = (3, 128)
SCHEMES: dict[str, Scheme] = {
    scheme.name: scheme
    for scheme in (
        PerTensor(0.02, 1),
        PerChannel(0, 1, 2),
        PerBlock(1, 16, 2, 1, t.FLOAT16),
        Nf4(1, 64),
        Mxfp(1, 32),
    )
}


def quantized(scheme: str, element: t.ElementType | None = None) -> Valid:
    """A scheme's usual tensor, by default in the first of its storage types."""
    element = element or SCHEMES[scheme].storage_types[0]
    descriptor = describe(element, SHAPE, quantization=SCHEMES[scheme])
    return Valid(f"descriptor/{scheme}/storage/{element.name}", descriptor)


def clause_of(scheme: str, rule: str) -> str:
    return f"{scheme.replace('_', '-')}.{rule}"


def groups() -> Iterator[Pack]:
    shared = Pack("descriptor/quantization")
    for add in (_section, _padding, _layouts):
        add(shared)
    yield shared
    for name in SCHEMES:
        g = Pack(f"descriptor/{name}")
        _storage(g, name)
        _payload(g, name)
        if name != "per_tensor":
            _axis(g, name)
            _parameters(g, name)
        yield g


def _section(g: Pack) -> None:
    valid = quantized("per_tensor")
    unknown = (0x06, 0x3F, 0x40, 0x5F, 0x60, 0x7F, 0x80, 0xEF, 0xF0, 0xFE)
    for state, tags in (("invalid", (0x00, 0xFF)), ("unknown", unknown)):
        for tag in tags:
            description = f"Scheme tag 0x{tag:02X} is {state}."
            variant = valid.edit("scheme_tag", tag)
            g.reject(f"scheme-{tag:02x}", description, variant, f"quant.{state}-scheme", RULING)
    for length in (0, 3):
        description = f"A payload of {length} bytes is shorter than its header."
        g.reject(f"length-{length}", description, _cut(valid, length), "quant.length", RULING)
    for name, length in (("one-past-end", 17), ("wraps-16-bits", 2**16 + 16), ("maximum", U32_MAX)):
        g.reject(
            f"length-{name}",
            f"A payload of {length} bytes would pass descriptor_length.",
            valid.edit("quantization_length", length),
            "header.length-bounds",
            "version-and-length",
        )
    inside = valid.descriptor.wire().spans()["quantization_length"].stop - 1
    g.reject(
        "length-field-cut",
        "descriptor_length ends inside quantization_length.",
        valid.edit("descriptor_length", inside),
        "header.length-bounds",
        "version-and-length",
    )
    unclaimed = {"bytes": Stored(describe(t.INT8, (7,), None, PerTensor(0.5)).encode())}
    g.tolerated(
        "unclaimed",
        "A reader without quantization refuses it, or at least reports its flag.",
        Request(unclaimed, operation="decode"),
        "quant.unsupported",
        RULING,
        expect={"flags": 1},
    )


def _cut(valid: Valid, length: int) -> Variant:
    """The payload loses its end, and both lengths say so truly."""
    assert valid.descriptor.quantization is not None
    payload = Wire(valid.descriptor.quantization.fields())
    fields = [field for field in valid.descriptor.wire() if field.name not in payload]
    fields.append(Field("quant._payload", "bytes", payload.encode()[:length]))
    wire = edit(Wire(fields), "quantization_length", length)
    wire = edit(wire, "descriptor_length", size_of(fields))
    return valid.rewired(f"the payload cut to {length} bytes", wire)


def _padding(g: Pack) -> None:
    plain = quantized("per_channel").descriptor
    g.accept(
        "padding",
        "Zeros follow the payload's fields.",
        replace(plain, quantization_padding=bytes(4)),
        "quant.padding quant.encoding",
        RULING,
    )
    g.accept(
        "padding-before-shard",
        "The next section starts where quantization_length says, after 13 zeros.",
        replace(plain, quantization_padding=bytes(13), shard=Shard((8, 200), (5, 70))),
        "quant.padding quant.encoding",
        RULING,
    )
    g.accept(
        "appended-field",
        "Version 1.1 appends a float32 to the MXFP payload, as in the specification's example.",
        replace(
            quantized("mxfp").descriptor,
            version_minor=1,
            quantization_padding=struct.pack("<f", 0.1),
            shard=Shard((8, 200), (5, 70)),
        ),
        "quant.padding version.newer-minor",
        "version-and-length",
    )
    dirty = replace(plain, quantization_padding=b"\x01\x02\x03\x04")
    g.accept("padding-not-zero", "Other bytes follow the fields.", dirty, "quant.padding", RULING)


def _layouts(g: Pack) -> None:
    dense: list[Layout] = [ColumnMajor(), Strided((10, 1)), Tiled((2, 4)), Morton((3, 3))]
    for layout in dense:
        description = f"A {layout.name} tensor is quantized by block."
        descriptor = describe(t.INT8, (6, 8), layout, PerBlock(1, 4))
        g.accept(layout.name, description, descriptor, "quant.encoding per-block.encoding")
    description = "A CSR tensor has one inline scale, and so keeps its three buffers."
    inline = describe(t.INT8, (6, 8), Csr(11), PerTensor(0.25))
    g.accept("csr-per-tensor", description, inline, "per-tensor.encoding", "buffer-count")
    sparse = g.tolerated(
        "csr",
        "Scales follow the three buffers of a CSR tensor, whose count the text fixes at 3.",
        describe(t.INT8, (6, 8), Csr(11), PerChannel(0, 3)),
        "quant.parameter-order",
        "buffer-count",
    )
    g.refused(
        "csr-scales-in-index-buffer",
        "The scale buffer is the row pointers.",
        sparse.edit("scale_buffer_index", 2),
        "quant.parameter-order",
        "buffer-count",
    )


def _storage(g: Pack, name: str) -> None:
    scheme, clause = SCHEMES[name], clause_of(name, "storage-type")
    tier = " quant.tier-1" if scheme.features == {"quantization"} else ""
    for element in t.TYPES:
        case = f"storage/{element.name}"
        descriptor = quantized(name, element).descriptor
        if element in scheme.storage_types:
            description = f"The {name} scheme stores {element.name}."
            clauses = f"{clause_of(name, 'encoding')} {clause}{tier}"
            g.accept(
                case, description, descriptor, clauses, write=element is scheme.storage_types[0]
            )
        else:
            description = f"The {name} scheme does not store {element.name}."
            variant = quantized(name).becomes(f"the type is {element.name}", descriptor)
            g.reject(case, description, variant, clause, RULING)


def _payload(g: Pack, name: str) -> None:
    valid = quantized(name)
    wire = valid.descriptor.wire()
    variant = valid.edit("scheme_version", 2)
    g.reject("version-2", "The scheme's version is newer.", variant, "quant.scheme-version", RULING)
    variant = valid.edit("scheme_version", 0)
    g.refused(
        "version-0", "No scheme has a version 0.", variant, "quant.scheme-version-zero", RULING
    )
    for bit in (1, 15) if "zero_point_buffer_index" in wire else (0, 15):
        description = f"Reserved flag bit {bit} is set."
        variant = valid.edit("quant.flags", 1 << bit)
        g.reject(f"flag-bit-{bit}", description, variant, "quant.reserved-flags", RULING)
    length = wire.integer("quantization_length")
    # Only per-block-affine.md leaves a reader free to pass over the reserved bytes at its end.
    cut_reserved = g.refused if name == "per_block" else g.reject
    variant = _cut(valid, length - 1)
    description = "The payload lacks its last byte."
    cut_reserved("payload-short", description, variant, "quant.length", RULING)
    for field, span in Wire(SCHEMES[name].fields()).spans().items():
        if 4 <= span.start < length - 1:
            (cut_reserved if field == "quant._reserved" else g.reject)(
                f"payload-{span.start}",
                f"The payload ends before {field}.",
                _cut(valid, span.start),
                "quant.length",
                RULING,
            )
    newer = g.accept(
        "minor-1",
        "A newer descriptor version leaves the scheme as it is.",
        replace(valid.descriptor, version_minor=1),
        "version.newer-minor quant.encoding",
    )
    cut_reserved(
        "length-too-small",
        "The payload's last byte is there, but lies past quantization_length.",
        newer.edit("quantization_length", length - 1),
        "quant.length",
        RULING,
    )
    if name == "per_tensor":
        description = "An unknown scheme is refused under a newer minor version too."
        variant = newer.edit("scheme_tag", 0x06)
        clause, broader = "quant.unknown-scheme", "version.unknown-feature"
        g.reject("scheme-06-minor-1", description, variant, clause, RULING, grades=broader)
    if "quant._reserved" in wire:
        # Only per-block-affine.md leaves the reader free.
        verb, ruling = (g.refused, "writer-only-rules") if name == "per_block" else (g.reject, "")
        for which, index in (("first", 0), ("last", -1)):
            description = f"The {which} reserved byte is not zero."
            variant = valid.dirty("quant._reserved", index)
            verb(f"reserved-{which}", description, variant, clause_of(name, "reserved"), ruling)


def _axis(g: Pack, name: str) -> None:
    valid = quantized(name)
    verb = g.reject if name == "per_channel" else g.refused
    for case, axis in (("equals-rank", 2), ("negative", U32_MAX)):
        description = f"Axis {axis} is not below the rank of 2."
        verb(f"axis-{case}", description, valid.edit("axis", axis), clause_of(name, "axis"), RULING)
    axis = valid.descriptor.wire().integer("axis")
    g.reject(
        "axis-dynamic",
        "The quantized axis has a dynamic extent.",
        valid.edit(f"shape[{axis}]", DYNAMIC),
        "quant.dynamic-axis",
        "dynamic-dimensions",
    )
    shape = tuple(n if k == axis else DYNAMIC for k, n in enumerate(SHAPE))
    g.accept(
        "other-axis-dynamic",
        "An axis that is not quantized has a dynamic extent.",
        replace(valid.descriptor, shape=shape),
        "quant.dynamic-axis shape.dynamic",
        "dynamic-dimensions",
    )


def _parameters(g: Pack, name: str) -> None:
    valid = quantized(name)
    descriptor = valid.descriptor
    wire, count = descriptor.wire(), len(descriptor.buffers)
    verb = g.refused if name in ("nf4", "mxfp") else g.reject
    for field in ("scale_buffer_index", "zero_point_buffer_index"):
        if field not in wire:
            continue
        case = field.removesuffix("_buffer_index")
        description = f"{field} names the data buffer."
        g.reject(f"{case}-in-data", description, valid.edit(field, 0), "quant.data-buffer", RULING)
        beyond = {"past-table": count, "wraps-8-bits": 2**8 + wire.integer(field), "none": U32_MAX}
        for how, index in beyond.items():
            description = f"{field} is {index}, in a table of {count} buffers."
            clause = clause_of(name, "buffer-index")
            verb(f"{case}-index-{how}", description, valid.edit(field, index), clause, RULING)
    scales = wire.integer("scale_buffer_index")
    g.tolerated(
        "scales-short",
        "The scale buffer is one byte short.",
        resized(descriptor, scales, -1),
        "quant.parameter-extent",
        RULING,
    )
    g.tolerated(
        "scales-oversized",
        "The scale buffer is larger than its exact size.",
        resized(descriptor, scales, 64),
        clause_of(name, "parameter-size"),
        "shared-parameter-buffer",
    )
