"""Files as the Writer Protocol makes them, with each tensor's last buffer padded to the page.

Every reader must take them, and but for composites they are all that a reader which cannot seek is
asked about (rulings file-padding, file-sequential).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ... import element_types as t, kv
from ...authoring import Pack
from ...container import UNKNOWN_COUNT, File
from ...layouts import ADD, GROUP, OVERLAY, PARTITION
from ...sections import BASE, CORRECTION
from ...tensor import Tensor
from ...variants import Valid
from ...wire import Scalar
from .._containers.composites import LEFT, RIGHT, box, head
from .._containers.samples import CONTENTS, CSR, EMPTY, MATRIX, SCALAR, VECTOR, dense, filled
from .structure import BOUNDS

_PLACEMENT, _RULING = "file.buffer-placement", "file-padding"
_ENTRIES = (kv.Entry(b"one", kv.STRING, b"abc"), kv.Entry(b"two", kv.BOOL, 1))


def _file(*tensors: Tensor, **fields: Any) -> File:
    """The names run z, y, x, ..., so that their order is not that of the tensors."""
    named = tuple(replace(each, name=bytes([ord("z") - i])) for i, each in enumerate(tensors))
    return File(named, padded=True, **fields)


def groups() -> Iterator[Pack]:
    g = Pack("file/padded")
    for name, (description, tensors, clause) in CONTENTS.items():
        g.accept(name, description, _file(*tensors), f"{_PLACEMENT} {clause}", _RULING)
    for add in (_placements, _footers, _composites, _faults):
        add(g)
    yield g


def _placements(g: Pack) -> None:
    newer = filled(replace(MATRIX.descriptor, version_minor=1, trailing=b"\xee" * 4000))
    for name, description, file in [
        ("one-tensor", "The index starts on the page after the only buffer.", _file(MATRIX)),
        ("one-byte", "A page of padding follows one byte.", _file(SCALAR, SCALAR)),
        (
            "whole-pages",
            "Buffers of a page less a byte, a page, and a page and a byte.",
            _file(*(dense(t.UINT8, size) for size in (4095, 4096, 4097))),
        ),
        ("only-empty", "An empty buffer needs no padding after it.", _file(EMPTY, EMPTY)),
        ("alignment-8192", "The page is the header's.", _file(CSR, VECTOR, alignment=8192)),
        (
            "first-at-4096",
            "The first descriptor starts on a page, like the others.",
            _file(VECTOR, MATRIX, first_descriptor_offset=4096),
        ),
        ("long-descriptor", "A version 1.1 descriptor passes a page.", _file(newer, VECTOR)),
    ]:
        g.accept(name, description, file, _PLACEMENT, _RULING)


def _footers(g: Pack) -> None:
    three = (MATRIX, VECTOR, SCALAR)
    for name, description, file, clause in [
        (
            "hint-unknown",
            "The writer did not know the count, so only the trailer says where the tensors end.",
            _file(*three, count_hint=UNKNOWN_COUNT),
            "file.sequential-trailer",
        ),
        (
            "hint-unknown-with-kv",
            "With no count, the KV section is not taken for a tensor.",
            _file(*three, kv=_ENTRIES, count_hint=UNKNOWN_COUNT),
            "file.sequential-trailer kv.encoding",
        ),
        (
            "sorted-index",
            "The index lists the tensors in another order than they lie.",
            _file(*three, sorted_index=True),
            "index.encoding",
        ),
        ("no-checksum", "There is no checksum.", _file(VECTOR, checksum=False), "file.crc-absent"),
        ("minor-1", "Container version 1.1.", _file(VECTOR, version_minor=1), "file.minor-version"),
    ]:
        g.accept(name, description, file, f"{_PLACEMENT} {clause}", _RULING)


def _composites(g: Pack) -> None:
    overlay = [head(OVERLAY, 2, ADD), box((4, 6), (0, 0), BASE), box((2, 3), (1, 1), CORRECTION)]
    for name, tensors in {
        "partition": [head(PARTITION, 2), LEFT, RIGHT],
        "overlay": overlay,
        "nested": [VECTOR, head(GROUP, 2), head(GROUP, 1), MATRIX, SCALAR],
    }.items():
        description = "Members are padded to the page, and their heads are not."
        g.accept(name, description, _file(*tensors), f"{_PLACEMENT} file.composite-order", _RULING)


def _faults(g: Pack) -> None:
    """Those that bind a reader whether or not it seeks."""
    file = _file(MATRIX, VECTOR, kv=_ENTRIES)
    twin = g.accept("every-section", "Two tensors and a KV section.", file, _PLACEMENT, _RULING)
    wire = file.wire()
    faults: list[tuple[str, str, Scalar, str]] = [
        ("magic", "magic", b"HRRYFILF", "file.magic"),
        ("major-2", "container_version_major", 2, "file.major-version"),
        ("flag-bit-3", "file_flags", wire.integer("file_flags") | 8, "file.flags-reserved"),
        ("descriptor-magic", "tensor[1].magic", b"BAAD", "header.magic"),
        ("descriptor-type", "tensor[1].type_tag", 0x47, "type.unknown-tag"),
        ("entry-length", "index[1].descriptor_length", 54, "index.descriptor-length"),
        ("duplicate-key", "kv[1].key", b"one", "kv.key-unique"),
        ("bool-2", "kv[1].value", 2, "kv.bool"),
        ("value-tag-08", "kv[1].tag", 8, "kv.reserved-tag"),
        ("trailer-magic", "trailer_magic", b"HRRZ", "file.trailer-magic"),
    ]
    for name, field, value, clause in faults:
        g.reject(f"bad/{name}", None, twin.edit(field, value), clause)
    damaged = twin.edits({"index[0].name": b"x"}, seal=False)
    g.reject("bad/checksum", "A name has changed under its checksum.", damaged, "file.crc")
    unchecked = Valid("file/padded/no-checksum", _file(VECTOR, checksum=False))
    variant = unchecked.edit("index_crc32c", 1)
    g.reject("bad/checksum-without-flag", None, variant, "file.crc-without-flag")
    spans = wire.spans()
    for name, field in (("data", "tensor[1].data[0]"), ("padding", "_padding.tensor[1].end")):
        description = f"The file ends inside the last tensor's {name}."
        variant = twin.cut(spans[field].stop - 1)
        g.reject(f"bad/cut-in-{name}", description, variant, "file.trailer-magic", BOUNDS)
    description = "data_length takes in the padding to the page, as a writer may record it."
    variant = twin.edit("index[0].data_length", 4096)
    g.tolerated("data-length-padded", description, variant, "file.data-length", BOUNDS)
