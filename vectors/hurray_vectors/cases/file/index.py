"""A file's index: its bounds, its entries, and tensor names."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...container import UNKNOWN_COUNT, File
from ...layouts import GROUP
from ...wire import U64_MAX
from .._containers.both import unwritten, written
from .._containers.composites import head
from .._containers.samples import MATRIX, SCALAR, VECTOR, dense
from .structure import BOUNDS, ONE, ONE_FILE, TWO, TWO_FILE, UNCHECKED, named

NAMES = "kv-and-names"
BAD_UTF8 = {
    "stray-byte": b"a\xffb",
    "unfinished": b"ab\xc3",
    "overlong": b"a\xc0\xaf",
    "surrogate": b"\xed\xa0\x80",
}


def groups() -> Iterator[Pack]:
    index, names = Pack("file/index"), Pack("file/names")
    _bounds(index)
    _entries(index)
    _sizes(index)
    _names(names)
    _order(names)
    _given_names(names)
    yield from (index, names)


def _bounds(g: Pack) -> None:
    wire = ONE_FILE.wire()
    offset, length = wire.integer("index_offset"), wire.integer("index_length")
    # With no checksum, the bounds are all that is wrong.
    for name, field, value in [
        ("one-byte-into-trailer", "index_length", length + 1),
        ("length-wraps-32-bits", "index_length", 2**32 + length),
        ("length-2-62", "index_length", 2**62),
        ("sum-wraps", "index_length", 2**64 - offset + 8),
        ("offset-past-end", "index_offset", 8192),
        ("offset-wraps-32-bits", "index_offset", 2**32 + offset),
        ("offset-near-maximum", "index_offset", 2**64 - 8),
    ]:
        description = f"With {field} {value}, the index does not end before the trailer."
        g.reject(name, description, UNCHECKED.edit(field, value), "index.bounds", BOUNDS)
    for name, field, value in [
        ("count-one-more", "index_entry_count", 2),
        ("count-wraps-32-bits", "index_entry_count", 2**32 + 1),
        ("count-2-40", "index_entry_count", 2**40),
        ("count-maximum", "index_entry_count", U64_MAX),
        ("name-length-maximum", "index[0].name_length", 2**16 - 1),
    ]:
        description = f"With {field} {value}, the entries do not fit in the index."
        g.reject(name, description, ONE.edit(field, value), "index.truncated", BOUNDS)
    cuts = {length - 1: "one byte early", 7: "inside its count"}
    for name, span in wire.spans().items():
        if name.startswith(("index[", "index_entry")):
            cuts[span.start - offset] = f"before {name}"
    for cut, where in sorted(cuts.items()):
        description = f"index_length ends the index {where}."
        g.reject(
            f"length-{cut}", description, ONE.edit("index_length", cut), "index.truncated", BOUNDS
        )
    longer = replace(ONE_FILE, version_minor=1, index_trailing=b"\xee" * 5)
    description = "Unknown bytes follow the last entry, in container version 1.{}."
    newer = g.accept(
        "minor-1-trailing", description.format(1), longer, "file.minor-trailing", NAMES
    )
    variant = newer.edit("container_version_minor", 0)
    g.refused("minor-0-trailing", description.format(0), variant, "index.length-exact", NAMES)


def _entries(g: Pack) -> None:
    for name, twin, field, length in [
        ("longer", ONE, "index[0].descriptor_length", 62),
        ("padded", ONE, "index[0].descriptor_length", 64),
        ("shorter", ONE, "index[0].descriptor_length", 60),
        *((str(n), ONE, "index[0].descriptor_length", n) for n in (0, 9, 19)),
        ("longer-in-last-entry", TWO, "index[1].descriptor_length", 54),
    ]:
        description = f"An entry gives {length} as a descriptor's length, which is not its own."
        variant = twin.edit(field, length)
        g.reject(f"descriptor-length-{name}", description, variant, "index.descriptor-length")
    for bit in (0, 31):
        variant = TWO.edit("index[1].flags", 1 << bit)
        g.refused(f"flag-bit-{bit}", "An entry's flags are not 0.", variant, "index.flags", BOUNDS)
    g.accept(
        "reversed",
        "The entries are neither sorted nor in write order.",
        replace(_file(b"m", b"z", b"a"), index=(1, 2, 0)),
        "index.encoding index.count",
    )
    g.tolerated(
        "tensor-unlisted",
        "The first tensor has no entry, so the file has only the second.",
        replace(TWO_FILE, index=(1,), count_hint=UNKNOWN_COUNT),
        "index.count file.random-access",
        BOUNDS,
    )


def _file(*names: bytes) -> File:
    return File(tuple(replace(dense(t.UINT8, i + 1), name=name) for i, name in enumerate(names)))


def _encoded(*names: str) -> File:
    return _file(*(name.encode() for name in names))


def _names(g: Pack) -> None:
    for name, description, file in [
        (
            "non-ascii",
            "Characters of two, three and four bytes.",
            _encoded("\xe9", "\u6a21", "\U0001f680"),
        ),
        ("differ-in-case", "Names differ only in case.", _encoded("bias", "Bias")),
        ("differ-in-form", "Names differ only in normal form.", _encoded("\xe9", "e\u0301")),
        ("prefixes", "One name starts another.", _encoded("layer.10", "layer.1", "layer")),
        ("punctuation", "A name is plain text.", _encoded("../a/b c", '"<&>=\\', "x\ny ")),
        ("longest", "A name has 65535 bytes.", _file(b"0123456789abcde" * 4369)),
    ]:
        clauses = "index.encoding index.name-unique index.name-utf8"
        g.accept(name, description, file, clauses, NAMES, write=True)
    g.tolerated(
        "nul", "Names differ after a NUL.", _file(b"a\0b", b"a\0c"), "index.name-utf8", NAMES
    )
    g.accept("shortest", "The least entry has a name of one byte.", _file(b"a"), "index.encoding")
    variant = ONE.becomes("the name is empty", File((replace(ONE_FILE.tensors[0], name=b""),)))
    g.refused("empty", "A name has no bytes.", variant, "index.name-empty", NAMES)
    three = g.accept(
        "three", "Three names of one length.", _file(b"one", b"two", b"six"), "index.name-unique"
    )
    variant = three.edit("index[2].name", b"one")
    g.refused(
        "duplicate", "The first and last names are equal.", variant, "index.name-unique", NAMES
    )
    variant = three.edit("index[1].name", b"one")
    g.refused(
        "duplicate-adjacent", "Two neighbours are equal.", variant, "index.name-unique", NAMES
    )
    ordered = replace(_file(b"a", b"b", b"c"), sorted_index=True)
    twin = g.accept("three-sorted", "Three names of one byte, sorted.", ordered, "index.encoding")
    for position in (0, 2):
        variant = twin.edit(f"index[{position}].name", b"b")
        description = "Two neighbours in a sorted index are equal."
        g.refused(f"duplicate-sorted-{position}", description, variant, "index.name-unique", NAMES)
    for name, text in BAD_UTF8.items():
        variant = three.edit("index[1].name", text)
        g.refused(f"utf8-{name}", "A name is not UTF-8.", variant, "index.name-utf8", NAMES)


def _order(g: Pack) -> None:
    # Signed bytes put the last three first; UTF-16 puts the rocket before the tilde.
    file = replace(
        _encoded("\U0001f680", "a.2", "\uff5e", "Z", "a.10", "\xe9", "a"), sorted_index=True
    )
    description = "The index is sorted by unsigned bytes, and the tensors are not."
    valid = g.accept("sorted", description, file, "index.sorted", NAMES)
    for name, description, order in [
        ("write-order", "is in write order", tuple(range(7))),
        ("utf16-order", "is sorted as UTF-16", (3, 6, 4, 1, 5, 0, 2)),
    ]:
        variant = valid.becomes(f"the index {description}", replace(file, index=order))
        g.refused(
            f"sorted-{name}", f"A flagged index {description}.", variant, "index.sorted", BOUNDS
        )


def _given_names(g: Pack) -> None:
    def file(*names: bytes) -> File:
        tensors = (head(GROUP, 2), MATRIX, VECTOR, SCALAR)
        return File(tuple(replace(x, name=name) for x, name in zip(tensors, names, strict=True)))

    description = "A group and a tensor, with four names."
    twin = written(g, "given", description, file(b"g", b"a", b"b", b"c"), "index.encoding", NAMES)
    for name, change, names, clause in [
        ("twice", "a tensor has a head's name", (b"g", b"a", b"b", b"g"), "index.name-unique"),
        (
            "member-twice",
            "two members have one name",
            (b"g", b"a", b"a", b"c"),
            "index.name-unique",
        ),
        ("empty", "a name is empty", (b"g", b"a", b"b", b""), "index.name-empty"),
        ("too-long", "a name has 65536 bytes", (b"g", b"a", b"b", b"c" * 2**16), "index.encoding"),
    ]:
        unwritten(g, f"given-{name}", change, twin, file(*names), clause, NAMES)

    # With no composite, so that every writer of files is asked.
    def pair(second: bytes) -> File:
        return File((replace(MATRIX, name=b"a"), replace(VECTOR, name=second)))

    twin = written(g, "given-plain", "Two names.", pair(b"b"), "index.encoding", NAMES)
    for name, change, second, clause in [
        ("twice", "two tensors have one name", b"a", "index.name-unique"),
        ("empty", "the second name is empty", b"", "index.name-empty"),
    ]:
        unwritten(g, f"given-plain-{name}", change, twin, pair(second), clause, NAMES)


def _sizes(g: Pack) -> None:
    for extra in range(16):
        file = File((replace(SCALAR, name=b"n" * (149 + extra)),))
        length = file.wire().integer("index_length")
        description = f"The checksum covers {length} bytes, {length % 16} past a multiple of 16."
        g.accept(f"checksum-{length}", description, file, "index.encoding")
    file = File(named(large=dense(t.UINT8, 3 * 4096 + 5), b=VECTOR, c=SCALAR))
    description = "Small tensors follow one of more than three pages."
    g.accept(
        "large-then-small", description, file, "index.encoding file.buffer-placement", write=True
    )
