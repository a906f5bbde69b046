"""A file's header, trailer and checksum, and files that are cut short."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

from ... import kv
from ...authoring import Pack
from ...container import HEADER_SIZE, TRAILER_SIZE, UNKNOWN_COUNT, File
from ...tensor import Tensor, stream_wire
from ...variants import Valid, Variant
from ...wire import Scalar, Wire, edit, zeros
from .._containers.both import written
from .._containers.samples import MATRIX, VECTOR, filled

BOUNDS = "file-bounds"


# The runner holds every written file to these; the one that has every section names them.
_WRITER_DECIDES = """
    file.header-reserved file.trailer-reserved file.alignment-power-of-two file.alignment-minimum
    file.alignment-maximum file.first-descriptor file.data-length file.overlap index.alignment
    index.count index.length-exact index.flags kv.location kv.alignment kv.length-exact
"""


def named(**tensors: Tensor) -> tuple[Tensor, ...]:
    return tuple(replace(tensor, name=name.encode()) for name, tensor in tensors.items())


ONE_FILE = File(named(weight=MATRIX))
TWO_FILE = File(named(weight=MATRIX, bias=VECTOR), (kv.Entry(b"step", kv.INT64, 7),))
NONE = Valid("file/structure/no-tensors", File())
ONE = Valid("file/structure/one-tensor", ONE_FILE)
TWO = Valid("file/structure/every-section", TWO_FILE)
UNCHECKED = Valid("file/crc/absent", replace(ONE_FILE, checksum=False))


def groups() -> Iterator[Pack]:
    g = Pack("file/structure")
    clauses = "file.structure file.little-endian index.encoding"
    description = "A file of no tensors has 112 bytes, though the text speaks of one or more."
    g.tolerated("no-tensors", description, NONE.container, clauses, BOUNDS)
    written(g, "no-tensors", description, NONE.container, clauses, BOUNDS)
    g.accept("one-tensor", "One tensor and no KV section.", ONE.container, clauses, write=True)
    description = "Two tensors and a KV section."
    g.accept(
        "every-section", description, TWO.container, f"{clauses} kv.encoding", write=_WRITER_DECIDES
    )
    yield from (g, _header(), _trailer(), _crc(), _truncation())


def _header() -> Pack:
    g = Pack("file/header")
    for name, magic in (("first-byte", b"hRRYFILE"), ("last-byte", b"HRRYFILF")):
        g.reject(
            f"magic-{name}",
            "One byte of the magic is wrong.",
            ONE.edit("magic", magic),
            "file.magic",
        )
    variant = Variant(ONE_FILE, stream_wire([MATRIX]), ONE.id, "the tensor is in a stream")
    g.reject("stream", "A stream opens with HRRY too.", variant, "file.magic")
    for major in (0, 2, 255):
        description = f"Container major version {major} is not 1."
        variant = ONE.edit("container_version_major", major)
        g.reject(f"major-{major}", description, variant, "file.major-version", BOUNDS)
    for minor in (1, 255):
        g.accept(
            f"minor-{minor}",
            f"Container version 1.{minor} holds a version 1.0 descriptor.",
            replace(ONE_FILE, version_minor=minor),
            "file.minor-version file.independent-versions",
        )
    newer = filled(replace(MATRIX.descriptor, version_minor=3, trailing=b"\x07" * 5))
    description = "Container version 1.0 holds a version 1.3 descriptor."
    g.accept(
        "older-than-descriptor", description, File(named(weight=newer)), "file.independent-versions"
    )
    flags = ONE_FILE.wire().integer("file_flags")
    for bit in (3, 8, 31):
        variant = ONE.edit("file_flags", flags | 1 << bit)
        g.reject(
            f"flag-bit-{bit}", f"Reserved flag bit {bit} is set.", variant, "file.flags-reserved"
        )
    description = "The lowest reserved bit is the only flag."
    g.reject(
        "flag-bit-3-alone", description, UNCHECKED.edit("file_flags", 8), "file.flags-reserved"
    )
    newer_file = Valid("file/header/minor-1", replace(ONE_FILE, version_minor=1))
    g.reject(
        "flag-bit-3-minor-1",
        "An unknown flag is refused under a newer minor version too.",
        newer_file.edit("file_flags", flags | 1 << 3),
        "file.flags-reserved",
        "version-and-length",
    )
    for name, variant in [
        ("reserved", ONE.dirty("_reserved")),
        ("reserved-tail-first", ONE.dirty("_reserved_header", 0)),
        ("reserved-tail-last", ONE.dirty("_reserved_header")),
    ]:
        g.refused(name, "A reserved byte is not zero.", variant, "file.header-reserved", BOUNDS)
    clauses = "file.count-hint file.count-hint-ignored"
    unknown = replace(TWO_FILE, count_hint=UNKNOWN_COUNT)
    g.accept("hint-unknown", "The writer did not know the count in time.", unknown, clauses)
    for hint in (0, 3, 2**62):
        description = f"The hint says {hint} tensors, and the index has 2."
        g.accept(
            f"hint-{hint}",
            description,
            TWO.edit("tensor_count_hint", hint),
            "file.count-hint-ignored",
            BOUNDS,
        )
    return g


def _trailer() -> Pack:
    g = Pack("file/trailer")
    for name, magic in (("first-byte", b"hRRY"), ("last-byte", b"HRRZ")):
        variant = ONE.edit("trailer_magic", magic)
        g.reject(f"magic-{name}", "One byte of the magic is wrong.", variant, "file.trailer-magic")
    variant = ONE.dirty("trailer._reserved")
    g.refused("reserved", "A reserved byte is not zero.", variant, "file.trailer-reserved", BOUNDS)
    gap = replace(ONE_FILE, gaps={"_padding.trailer": 8})
    g.tolerated(
        "gap-before", "Zeros lie between the index and the trailer.", gap, "file.structure", BOUNDS
    )
    return g


def _crc() -> Pack:
    g = Pack("file/crc")
    ruling = "file-crc"
    g.accept(
        "absent",
        "The flag is clear and the field is 0.",
        UNCHECKED.container,
        "file.crc-absent",
        ruling,
    )
    description = "There is a KV section, and no checksum."
    bare = replace(TWO_FILE, checksum=False)
    with_kv = g.accept("absent-with-kv", description, bare, "file.crc-absent", ruling)
    description = "The only flag is the KV section's, and the field is not 0."
    variant = with_kv.edit("index_crc32c", 1)
    g.reject("with-kv-without-flag", description, variant, "file.crc-without-flag", ruling)
    wire = ONE_FILE.wire()
    crc = wire.integer("index_crc32c")
    index = wire.encode()[wire.integer("index_offset") : -TRAILER_SIZE]
    faults: list[tuple[str, str, str, Scalar]] = [
        ("one-bit", "One bit of the checksum is wrong.", "index_crc32c", crc ^ 2**31),
        ("ieee", "The checksum is zlib's CRC-32, not CRC-32C.", "index_crc32c", zlib.crc32(index)),
        ("index-damaged", "One bit of a name has changed.", "index[0].name", b"weighu"),
    ]
    for name, description, field, value in faults:
        g.reject(name, description, ONE.edits({field: value}, seal=False), "file.crc", ruling)
    variant = ONE.edits({"index_crc32c": 0}, seal=False)
    description = "The flag is set and the field is 0, which one note reads as not computed."
    g.refused("zero-with-flag", description, variant, "file.crc", ruling)
    for name, value in (("right", crc), ("wrong", 1)):
        description = f"The flag is clear, and the field holds a {name} checksum."
        variant = UNCHECKED.edit("index_crc32c", value)
        g.reject(f"{name}-without-flag", description, variant, "file.crc-without-flag", ruling)
    return g


def _truncation() -> Pack:
    g = Pack("file/truncated")
    spans = TWO_FILE.wire().spans()
    ends = {0: "at once", HEADER_SIZE + TRAILER_SIZE - 1: "one byte short of a header and trailer"}
    for name in (
        *("magic", "file_flags", "_reserved_header"),
        *("tensor[0].buffer[0]._reserved", "_padding.tensor[0].data[0]", "tensor[0].data[0]"),
        *("tensor[1].buffer[0]._reserved", "tensor[1].data[0]", "kv_count", "kv[0].value"),
        *("index_entry_count", "index[0].flags", "index[1].flags"),
        *("index_offset", "index_length", "kv_length", "index_crc32c", "trailer._reserved"),
    ):
        ends[spans[name].stop - 1] = f"inside {name}"
        ends[spans[name].stop] = f"after {name}"
    ends[spans["trailer_magic"].stop - 1] = "one byte early"
    for length, where in sorted(ends.items()):
        # Once there is room for a trailer, a cut shows only as a wrong magic at the end.
        short = length < HEADER_SIZE + TRAILER_SIZE
        clause = "file.truncated" if short else "file.trailer-magic"
        g.reject(f"at-{length}", f"The file ends {where}.", TWO.cut(length), clause, BOUNDS)
    # Here the end is whole, and the middle is missing.
    fields = [field for field in NONE.container.wire() if field.name != "index_entry_count"]
    variant = Variant(NONE.container, Wire(fields), NONE.id, "the index is taken out")
    g.reject("no-index", "A trailer follows the header at once.", variant, "index.bounds", BOUNDS)
    fields = [zeros(f.name, 27) if f.name == "_reserved_header" else f for f in fields]
    overlaid = edit(Wire(fields), "index_offset", 256)  # Its low byte is the header's last, too.
    variant = Variant(NONE.container, overlaid, NONE.id, "the index and a byte are taken out")
    description = "A whole trailer starts in the header's last byte."
    g.reject("no-index-103", description, variant, "file.truncated", BOUNDS)
    return g
