"""Cases on the tensors inside a container, which read the same in a stream and in a file."""

from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...sections import BASE, Buffer, ExtensionType, Shard
from ...sizing import describe
from ...tensor import Tensor
from ...wire import Scalar
from .both import holding
from .samples import CONTENTS, EMPTY, MATRIX, SCALAR, VECTOR, filled


def add(g: Pack, framing: str) -> None:
    """`framing` is the clause that places the tensors in this kind of container."""
    for name, (description, tensors, clause) in CONTENTS.items():
        g.accept(name, description, holding(g, tensors), f"{framing} {clause}", write=True)
    plain = MATRIX.descriptor
    g.accept(
        "oversized-buffer",
        "byte_size, not the shape, says where a buffer ends.",
        holding(g, [filled(replace(plain, buffers=(Buffer(192),), byte_offset=8)), VECTOR]),
        framing,
        "buffer-extent",
    )
    g.accept(
        "newer-descriptor",
        "descriptor_length, not the known fields, says where a version 1.1 descriptor ends.",
        holding(g, [filled(replace(plain, version_minor=1, trailing=b"\xee" * 21)), VECTOR]),
        f"{framing} header.length-advance version.newer-minor",
        "version-and-length",
    )
    private = replace(describe(t.private_type(0xF1, 24), (5,)), extension_type=ExtensionType(24))
    g.accept(
        "private-type",
        "A private type's bytes pass unread.",
        holding(g, [filled(private), SCALAR]),
        framing,
        "unknown-and-private",
    )
    for name, description, descriptor, clause, ruling in [
        (
            "undersized-buffer",
            "A buffer too short for its shape can still be listed and copied.",
            replace(plain, buffers=(Buffer(47),)),
            "view.buffer-extent",
            "buffer-extent",
        ),
        (
            "dynamic",
            "Nothing resolves a dynamic dimension, but the bytes can be copied.",
            replace(plain, shape=(DYNAMIC, 4)),
            "shape.dynamic",
            "dynamic-dimensions",
        ),
        (
            "stray-member",
            "A tensor outside any composite has a member section.",
            replace(plain, shard=Shard((3, 4), (0, 0)), member_role=BASE),
            "composite.stray-member",
            "composite-edges",
        ),
    ]:
        g.tolerated(name, description, holding(g, [filled(descriptor), SCALAR]), clause, ruling)
    g.tolerated(
        "device-tag",
        "The bytes of a CUDA buffer are there like any others.",
        holding(g, [filled(replace(plain, buffers=(Buffer(48, 4096, device_tag=1),))), SCALAR]),
        framing,
        "handle-bytes",
        ungraded=["device_tag"],  # They arrive in host memory, and a reader may say so.
    )
    loose = Tensor(replace(EMPTY.descriptor, buffers=(Buffer(0, alignment=1),)), (b"",))
    g.tolerated(
        "empty-alignment-1",
        "An empty buffer is aligned to 1, as the authors' Python package writes it.",
        holding(g, [loose, VECTOR]),
        "handle.empty-alignment",
        "empty-alignment",
        interop="accept",
    )
    pair = g.accept(
        "pair", "A vector and a matrix.", holding(g, [VECTOR, MATRIX]), framing, write=True
    )
    faults: list[tuple[int, str, Scalar, str]] = [
        (0, "magic", b"BAAD", "header.magic"),
        (1, "magic", b"BAAD", "header.magic"),
        (1, "version_major", 2, "header.major-version"),
        (1, "flags", 1 << 5, "flags.reserved"),
        (1, "type_tag", 0x47, "type.unknown-tag"),
        (1, "layout_tag", 0x0C, "layout.unknown-tag"),
        (1, "byte_offset", 52, "offset.within-buffer"),
        (1, "buffer[0].alignment", 32, "handle.alignment-minimum"),
    ]
    for i, field, value, clause in faults:
        g.reject(
            f"bad-{field.rpartition('.')[2]}-{i}",
            f"Tensor {i} has a descriptor whose {field} a reader must refuse.",
            pair.edit(f"tensor[{i}].{field}", value),
            clause,
        )
