"""The tensor region: what it holds, and where descriptors and buffers lie."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...container import File, sealed
from ...layouts import GROUP, PARTITION
from ...variants import Valid, Variant
from ...wire import U64_MAX, Scalar, edit
from .._containers import composites, tensors, writers
from .._containers.composites import LEFT, RIGHT, head
from .._containers.samples import CSR, MATRIX, SCALAR, VECTOR, dense
from .structure import BOUNDS, NONE, ONE, ONE_FILE, TWO, TWO_FILE, named

_PLACEMENT = "file.buffer-placement file.buffer-alignment file.descriptor-alignment"


def groups() -> Iterator[Pack]:
    contents, composite, placement = (
        Pack(f"file/{name}") for name in ("tensor", "composite", "placement")
    )
    tensors.add(contents, "file.buffer-placement")
    composites.add(composite)
    _heads(composite)
    for add in (_alignments, _padding, _bounds, _overlaps):
        add(placement)
    given = Pack("file/given")
    writers.add(given, "file.buffer-placement")
    yield from (contents, composite, placement, given)


def _heads(g: Pack) -> None:
    # In name order the members would come first, swapped, and with a stranger among them.
    shuffled = named(z=head(PARTITION, 2), c=LEFT, a=RIGHT, b=VECTOR)
    clauses = "file.composite-order file.head-padding composite.binding"
    ruling = "file-composite"
    g.accept(
        "sorted-index",
        "Members follow their head by offset, though the sorted index lists them before it.",
        File(shuffled, sorted_index=True),
        f"{clauses} index.sorted",
        ruling,
        write=True,
    )
    g.accept(
        "reversed-index",
        "Nested members follow their heads by offset, in an index that runs backwards.",
        File(
            named(m=head(GROUP, 2), k=head(GROUP, 1), x=MATRIX, d=VECTOR, n=SCALAR),
            index=(4, 3, 2, 1, 0),
        ),
        clauses,
        ruling,
    )
    plain = File(shuffled)
    gap = 4096 - plain.wire().integer("index[1].descriptor_offset")
    padded = replace(plain, gaps={"_padding.tensor[1]": gap})
    g.tolerated(
        "padded-head",
        "A head is padded to the page, as the authors' writer does it.",
        Variant(padded, sealed(edit(padded.wire(), "index[0].data_offset", 4096))),
        "file.head-padding",
        ruling,
        interop="accept",
    )


def _alignments(g: Pack) -> None:
    clauses = f"{_PLACEMENT} file.alignment-power-of-two file.alignment-minimum"
    for alignment in (8192, 65536):
        description = f"Each of three buffers starts at a multiple of {alignment}."
        file = File(named(sparse=CSR), alignment=alignment)
        g.accept(f"alignment-{alignment}", description, file, clauses, BOUNDS)
    most = replace(ONE_FILE, alignment=2**21)
    g.accept("alignment-2-mib", "The largest alignment.", most, "file.alignment-maximum", BOUNDS)
    for name, alignment, clause in [
        ("64", 64, "file.alignment-minimum"),
        ("2048", 2048, "file.alignment-minimum"),
        ("12288", 12288, "file.alignment-power-of-two"),
    ]:
        file = replace(ONE_FILE, alignment=alignment)
        variant = ONE.becomes(f"laid out with an alignment of {alignment}", file)
        g.refused(f"alignment-{name}", f"The alignment is {alignment}.", variant, clause, BOUNDS)
    field = "data_buffer_alignment"
    for name, description, variant, clause in [
        ("0", "An alignment of 0 must not be divided by.", ONE.edit(field, 0), "power-of-two"),
        ("4-mib", "The alignment is above 2 MiB.", NONE.edit(field, 2**22), "maximum"),
    ]:
        g.refused(f"alignment-{name}", description, variant, f"file.alignment-{clause}", BOUNDS)
    description = "The header promises more alignment than a buffer has."
    g.refused(
        "alignment-unkept", description, ONE.edit(field, 8192), "file.buffer-alignment", BOUNDS
    )


def _padding(g: Pack) -> None:
    for offset in (72, 4096):
        description = f"The first descriptor is at {offset}."
        file = replace(ONE_FILE, first_descriptor_offset=offset)
        g.accept(
            f"first-at-{offset}",
            description,
            file,
            "file.first-descriptor file.padding-zero",
            BOUNDS,
        )
    variant = ONE.edit("first_descriptor_offset", 56)
    description = "first_descriptor_offset lies inside the header."
    g.refused("first-at-56", description, variant, "file.first-descriptor", BOUNDS)
    later = Valid("file/placement/first-at-72", replace(ONE_FILE, first_descriptor_offset=72))
    description = "first_descriptor_offset is not aligned, though the index's offset is."
    variant = later.edit("first_descriptor_offset", 68)
    g.refused("first-at-68", description, variant, "file.descriptor-alignment", BOUNDS)

    ruling = "file-padding"
    for name, description, file in [
        (
            "next-at-8",
            "After a 48-byte buffer the next descriptor is at 4144.",
            File(named(a=MATRIX, b=dense(t.INT32, 12))),
        ),
        (
            "whole-pages",
            "Buffers of a page and of a page and a byte.",
            File(named(a=dense(t.UINT8, 4096), b=dense(t.UINT8, 4097), c=SCALAR)),
        ),
        (
            "descriptor-crosses-page",
            "A descriptor starts in one page and ends in the next.",
            File(named(a=dense(t.UINT8, 4080), b=MATRIX)),
        ),
    ]:
        g.accept(name, description, file, f"{_PLACEMENT} file.padding-zero", ruling, write=True)
    pages = replace(TWO_FILE, padded=True)
    description = "Each tensor's last buffer is padded to the page."
    g.accept("next-at-page", description, pages, "file.buffer-placement", ruling)
    variant = ONE.dirty("_padding.tensor[0].data[0]")
    g.tolerated(
        "dirty-padding", "A padding byte is not zero.", variant, "file.padding-zero", BOUNDS
    )
    for name, what, file, clause in [
        (
            "first-descriptor",
            "the first descriptor",
            replace(TWO_FILE, first_descriptor_offset=68),
            "file.descriptor-alignment",
        ),
        (
            "descriptor",
            "the second descriptor",
            replace(TWO_FILE, gaps={"_padding.tensor[1]": 4}),
            "file.descriptor-alignment",
        ),
        (
            "buffer",
            "the last buffer",
            replace(TWO_FILE, gaps={"_padding.tensor[1].data[0]": 64}),
            "file.buffer-alignment",
        ),
        ("kv", "the KV section", replace(TWO_FILE, gaps={"_padding.kv": 4}), "kv.alignment"),
        ("index", "the index", replace(TWO_FILE, gaps={"_padding.index": 4}), "index.alignment"),
    ]:
        variant = TWO.becomes(f"{what} moved, with every offset true", file)
        g.refused(
            f"misaligned-{name}", f"The offset of {what} is not aligned.", variant, clause, BOUNDS
        )


def _bounds(g: Pack) -> None:
    for what, clause, start in (
        ("descriptor", "file.descriptor-bounds", 64),
        ("data", "file.buffer-bounds", 4096),
    ):
        for name, offset in [
            ("past-end", 8192),
            ("wraps-32-bits", 2**32 + start),
            ("negative-as-int64", 2**63 + start),
            ("near-maximum", 2**64 - (8 if what == "descriptor" else 4096)),
        ]:
            description = f"{what}_offset is {offset}, past the end of the file."
            variant = ONE.edit(f"index[0].{what}_offset", offset)
            g.reject(f"{what}-offset-{name}", description, variant, clause, BOUNDS)
    room = len(ONE_FILE.wire().encode()) - 4096
    for name, size in (("one-past-end", room + 1), ("2-62", 2**62), ("wraps", 2**64 - 4096 + 48)):
        description = f"A buffer of {size} bytes passes the end of the file."
        variant = ONE.edits(_buffer_of(size))
        g.reject(f"buffer-{name}", description, variant, "file.buffer-bounds", BOUNDS)
    sparse = g.accept("three-buffers", "A CSR tensor alone.", File(named(sparse=CSR)), _PLACEMENT)
    g.refused(
        "three-buffers-alignment-0",
        "A reader that rounds up to find the second buffer must not divide by an alignment of 0.",
        sparse.edit("data_buffer_alignment", 0),
        "file.alignment-power-of-two",
        BOUNDS,
    )
    longer: dict[str, Scalar] = {
        "tensor[0].buffer[2].byte_size": 4096,
        "index[0].data_length": 3 * 4096,
    }
    description = "A tensor's third buffer passes the end of the file."
    g.reject(
        "last-buffer-past-end", description, sparse.edits(longer), "file.buffer-bounds", BOUNDS
    )
    field, clause = "index[0].data_length", "file.data-length"
    for name, length in (("past-end", room + 1), ("wraps", U64_MAX), ("short", 47)):
        description = f"data_length is {length} for a buffer of 48 bytes."
        g.refused(f"data-length-{name}", description, ONE.edit(field, length), clause, BOUNDS)
    variant = sparse.edit(field, sum(len(data) for data in CSR.data))
    description = "data_length leaves out the padding between buffers."
    g.refused("data-length-unpadded", description, variant, clause, BOUNDS)
    variant = TWO.edit("index[1].data_length", 16)
    description = "data_length takes in the padding after the last buffer."
    g.tolerated("data-length-padded", description, variant, clause, BOUNDS)


def _buffer_of(size: int) -> dict[str, Scalar]:
    return {"tensor[0].buffer[0].byte_size": size, "index[0].data_length": size}


def _overlaps(g: Pack) -> None:
    for name, description, variant in [
        ("shared-data", "Two tensors have the same data.", TWO.edit("index[1].data_offset", 4096)),
        ("data-in-header", "A buffer lies on the header.", ONE.edit("index[0].data_offset", 0)),
        ("data-into-index", "A buffer reaches into the index.", ONE.edits(_buffer_of(49))),
        (
            "data-into-descriptor",
            "A buffer reaches the next descriptor.",
            TWO.edits(_buffer_of(49)),
        ),
    ]:
        g.refused(name, description, variant, "file.overlap", BOUNDS)
