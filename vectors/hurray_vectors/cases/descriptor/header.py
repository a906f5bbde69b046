"""The fixed header: magic, versions, length, flags and tags."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t, layouts
from ...authoring import Pack
from ...descriptor import fields_to_encode
from ...request import Request, reading
from ...sections import Shard
from ...sizing import describe
from ...values import Stored
from ...variants import Valid, Variant
from ...wire import U32_MAX
from .examples import EXAMPLE
from .matrix import sample

NEWER = Valid("descriptor/header/minor-1", replace(EXAMPLE.descriptor, version_minor=1))


def groups() -> Iterator[Pack]:
    g = Pack("descriptor/header")
    for add in (_magic_and_versions, _length, _flags, _tags, _private_layouts):
        add(g)
    yield g


def _magic_and_versions(g: Pack) -> None:
    for name, description, magic in [
        ("bad-magic", "The magic is BAAD.", b"BAAD"),
        ("magic-first-byte", "Only the magic's first byte is wrong.", b"hRRY"),
        ("magic-last-byte", "Only the magic's last byte is wrong.", b"HRRZ"),
        ("magic-reversed", "The magic was stored as a byte-swapped integer.", b"YRRH"),
    ]:
        g.reject(name, description, EXAMPLE.edit("magic", magic), "header.magic")
    for major in (0, 2, 255):
        g.reject(
            f"major-{major}",
            f"Major version {major} is not 1.",
            EXAMPLE.edit("version_major", major),
            "header.major-version",
            "version-and-length",
        )
    newer = "header.minor-version version.newer-minor version.policy"
    g.accept(
        "minor-1",
        "Version 1.1 with only the flags, tags and fields of 1.0.",
        NEWER.descriptor,
        newer,
    )
    g.accept(
        "minor-255",
        "The highest minor version.",
        replace(EXAMPLE.descriptor, version_minor=255),
        newer,
    )
    extended = g.accept(
        "minor-1-trailing",
        "Version 1.1 with unknown bytes after the buffer table.",
        replace(NEWER.descriptor, trailing=b"\xffnew fields\x01"),
        "version.newer-minor header.length-advance",
        "version-and-length",
    )
    g.accept(
        "minor-2-trailing-after-section",
        "Version 1.2 with 300 unknown bytes after a shard section.",
        replace(
            EXAMPLE.descriptor,
            version_minor=2,
            shard=Shard((9, 6), (5, 1)),
            trailing=b"\xa5" * 300,
        ),
        "version.newer-minor header.length-advance",
        "version-and-length",
    )
    whole = extended.descriptor.wire()
    for name, missing in (("one-byte", 1), ("all", len(extended.descriptor.trailing))):
        length = len(whole.encode()) - missing
        g.refused(
            f"minor-1-trailing-lacks-{name}",
            "The known fields are whole, but the input ends before descriptor_length.",
            extended.cut(length),
            "header.truncated",
            "version-and-length",
        )
    g.refused(
        "minor-0-trailing",
        "Version 1.0 with unknown bytes after the buffer table.",
        extended.edit("version_minor", 0),
        "header.length-exact",
        "version-and-length",
    )
    g.refused(
        "minor-0-padded",
        "Version 1.0 padded with zeros to a multiple of 8.",
        EXAMPLE.becomes("3 zero bytes added", replace(EXAMPLE.descriptor, trailing=bytes(3))),
        "header.length-exact",
        "version-and-length",
    )


def _length(g: Pack) -> None:
    for length in (0, 10, 19):
        g.reject(
            f"length-{length}",
            f"A descriptor_length of {length} is less than the fixed header.",
            EXAMPLE.edit("descriptor_length", length),
            "header.length-minimum",
        )
    for name, length in [
        ("one-past-input", 62),
        ("wraps-16-bits", 2**16 + 61),
        ("negative-as-int32", 2**31 + 61),
        ("maximum", U32_MAX),
    ]:
        g.refused(
            f"length-{name}",
            f"Version 1.1 declares {length} bytes, and the input has 61.",
            NEWER.edit("descriptor_length", length),
            "header.truncated",
            "version-and-length",
        )
    g.refused(
        "length-big-endian",
        "descriptor_length is stored high byte first.",
        EXAMPLE.edit("descriptor_length", 61 << 24),
        "header.truncated",
        "version-and-length",
    )
    # An API that takes exactly one descriptor may refuse what is left over.
    followed = Stored(EXAMPLE.descriptor.encode() + b"\xee" * 192)
    g.tolerated(
        "followed-by-data",
        "The input goes on past descriptor_length.",
        reading(EXAMPLE.descriptor).adding(bytes=followed),
        "header.length-advance",
        "version-and-length",
    )


def _flags(g: Pack) -> None:
    for bit in (5, 6, 7, 8, 15, 16, 23, 24, 31):
        variant = EXAMPLE.edit("flags", 1 << bit)
        words, broader = f"Reserved flag bit {bit} is set.", "compliance.test-suite"
        g.reject(f"flag-bit-{bit}", words, variant, "flags.reserved", grades=broader)
    g.reject(
        "flag-bit-5-minor-1",
        "An unknown flag is refused under a newer minor version too.",
        NEWER.edit("flags", 1 << 5),
        "flags.reserved",
        "version-and-length",
        grades="version.unknown-feature",
    )
    for section, bit, needs in [
        ("quantization", 0, {"quantization"}),
        ("shard", 1, set()),
        ("statistics", 3, {"statistics"}),
        ("member", 4, {"layout.composite"}),
    ]:
        g.reject(
            f"flag-without-{section}",
            f"A flag promises a {section} section where the descriptor ends.",
            replace(sample("row_major", t.INT8).edit("flags", 1 << bit), features=frozenset(needs)),
            "header.length-bounds",
            "version-and-length",
        )


def _tags(g: Pack) -> None:
    # Each side of each assigned run of tags, and of each range of the tag space.
    unknown = {
        "type": (0x05, 0x0F, 0x18, 0x1F, 0x21, 0x3F, 0x47, 0x4C, 0x4F, 0x52, 0x7F, 0x80, 0xEF),
        "layout": (0x0C, 0x3F, 0x41, 0x7F, 0x80, 0xEF),
    }
    for kind, tags in unknown.items():
        for state, values in (("invalid", (0x00, 0xFF)), ("unknown", tags)):
            for tag in values:
                g.reject(
                    f"{kind}-tag-{tag:02x}",
                    f"The {kind} tag 0x{tag:02X} is {state}.",
                    EXAMPLE.edit(f"{kind}_tag", tag),
                    f"{kind}.{state}-tag",
                )
        g.reject(
            f"{kind}-tag-{tags[0]:02x}-minor-1",
            f"An unknown {kind} tag is refused under a newer minor version too.",
            NEWER.edit(f"{kind}_tag", tags[0]),
            f"{kind}.unknown-tag",
            "version-and-length",
            grades="version.unknown-feature",
        )


def _private_layouts(g: Pack) -> None:
    def private(tag: int, data: bytes) -> Variant:
        layout = layouts.PrivateLayout(0x9E37_79B9_7F4A_7C15, data, tag)
        change = f"the layout is private, with tag 0x{tag:02X}"
        return EXAMPLE.becomes(change, replace(EXAMPLE.descriptor, layout=layout))

    for tag, data in ((0xF0, b"panel 8x4"), (0xFE, b"")):
        g.reject(
            f"layout-tag-{tag:02x}",
            "A strict reader refuses a private layout whose id it does not know.",
            private(tag, data),
            "layout.private-unknown",
            "unknown-and-private",
        )
    layout = layouts.PrivateLayout(0x9E37_79B9_7F4A_7C15, b"panel 8x4", 0xF3)
    wire = describe(t.INT16, (8, 4), layout).wire()
    g.under("descriptor/encode/header").tolerated(
        "private-layout",
        "A writer that takes a private layout gives its id, length and bytes.",
        Request(fields_to_encode(wire), operation="encode"),
        "layout.private-encoding",
        "unknown-and-private",
        expect={"bytes": Stored(wire.encode())},
        grades="layout.private-encoding",
    )
