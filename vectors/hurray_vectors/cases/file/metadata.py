"""A file's KV section."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, nan

from ...authoring import Pack
from ...container import HAS_KV_METADATA, File
from ...kv import ARRAY, BOOL, BYTES, FLOAT64, INT64, STRING, UINT64, Entry
from ...variants import Valid
from ...wire import U32_MAX, U64_MAX, Scalar
from .._containers.both import unwritten, written
from .._containers.samples import SCALAR, noise
from .index import BAD_UTF8, NAMES
from .structure import BOUNDS, ONE, TWO, TWO_FILE, named

_VALUES: dict[str, tuple[int, tuple[Scalar, ...]]] = {
    "string": (STRING, (b"llama", b"", "mod\xe8le \u6a21 \U0001f680\n".encode())),
    "int64": (INT64, (42, -(2**63), 2**63 - 1, -(2**53) - 1)),
    "uint64": (UINT64, (42, 0, U64_MAX, 2**53 + 1)),
    "float64": (FLOAT64, (0.1, 42.0, -0.0, 5e-324, -inf, nan)),
    "bool": (BOOL, (1, 0)),
    "bytes": (BYTES, (b"\x00\xffHRRY\x80", b"", b"text")),
}
_ENTRIES = (Entry(b"one", STRING, b"abc"), Entry(b"two", BOOL, 1), Entry(b"six", UINT64, (5, 6)))


def _holding(entries: tuple[Entry, ...]) -> File:
    """With a tensor, since a file of none may be refused (ruling file-bounds)."""
    return File(named(s=SCALAR), entries)


_MIXED_FILE = _holding(_ENTRIES)
_MIXED = Valid("file/kv/mixed", _MIXED_FILE)


def groups() -> Iterator[Pack]:
    g = Pack("file/kv")
    for add in (_values, _keys, _given_keys, _tags, _location, _lengths):
        add(g)
    yield g


def _values(g: Pack) -> None:
    clauses = "kv.encoding kv.value-types"
    g.accept("mixed", "A string, a bool and an array.", _MIXED_FILE, clauses, write=True)
    for name, (tag, values) in _VALUES.items():
        entries = tuple(Entry(f"{name}.{i}".encode(), tag, value) for i, value in enumerate(values))
        g.accept(name, f"Values of type {name}.", _holding(entries), clauses, NAMES, write=True)
        array = _array_file(name)
        description = f"An array of {name}, and an entry after it."
        g.accept(f"array-of-{name}", description, array, f"{clauses} kv.array-type", write=True)
    empty = tuple(Entry(name.encode(), tag, ()) for name, (tag, _) in _VALUES.items())
    g.accept(
        "empty-arrays",
        "Empty arrays keep their element types.",
        _holding(empty),
        clauses,
        NAMES,
        write="kv.array-type",  # A writer that takes the tag from the first item has none.
    )
    long = (Entry(b"blob", BYTES, noise(2**16 + 1, b"blob")), Entry(b"flags", BOOL, (1, 0, 0) * 86))
    g.accept("long-values", "A length passes 16 bits, and a count 8.", _holding(long), clauses)
    least = _holding(tuple(Entry(bytes([key]), BOOL, key % 2) for key in b"abcdefghijklmnopqrst"))
    g.accept("least-entries", "Twenty entries take five bytes each.", least, clauses)
    g.accept("no-entries", "A KV section has a count of 0.", _holding(()), "kv.encoding")
    for value in (2, 255):
        variant = _MIXED.edit("kv[1].value", value)
        g.reject(f"bool-{value}", f"A bool is {value}.", variant, "kv.bool", NAMES)
    bools = Valid("file/kv/array-of-bool", _array_file("bool"))
    variant = bools.edit("kv[0].value[1]", 2)
    g.reject("array-bool-2", "An array holds a bool of 2.", variant, "kv.bool", NAMES)
    variant = _MIXED.edit("kv[0].value", BAD_UTF8["stray-byte"])
    g.refused("string-not-utf8", "A string is not UTF-8.", variant, "kv.string-utf8", NAMES)
    strings = Valid("file/kv/array-of-string", _array_file("string"))
    variant = strings.edit("kv[0].value[0]", b"llam\xc3")
    g.refused(
        "array-string-not-utf8", "An array's string is not UTF-8.", variant, "kv.string-utf8", NAMES
    )


def _array_file(name: str) -> File:
    return _holding((Entry(b"list", *_VALUES[name]), Entry(b"after", INT64, -1)))


def _keys(g: Pack) -> None:
    for name, description, keys in [
        (
            "keys-distinct",
            "Keys differ in case, form or length only.",
            ("k", "K", "\xe9", "e\u0301", "kk"),
        ),
        ("key-long", "A key has 300 bytes.", ("\u6a21" * 100,)),
    ]:
        file = _holding(tuple(Entry(key.encode(), INT64, i) for i, key in enumerate(keys)))
        g.accept(name, description, file, "kv.key-unique kv.key-utf8", NAMES, write=True)
    for name, position in (("adjacent", 1), ("apart", 2)):
        description = f"Keys 0 and {position} are equal."
        variant = _MIXED.edit(f"kv[{position}].key", b"one")
        g.reject(f"duplicate-{name}", description, variant, "kv.key-unique", NAMES)
    first, *rest = _ENTRIES
    variant = _MIXED.becomes("the first key is empty", _holding((replace(first, key=b""), *rest)))
    g.refused("key-empty", "A key has no bytes.", variant, "kv.key-empty", NAMES)
    for name in ("stray-byte", "surrogate"):
        variant = _MIXED.edit("kv[1].key", BAD_UTF8[name])
        g.refused(f"key-utf8-{name}", "A key is not UTF-8.", variant, "kv.key-utf8", NAMES)


def _given_keys(g: Pack) -> None:
    def file(*keys: bytes) -> File:
        return _holding(tuple(Entry(key, INT64, i) for i, key in enumerate(keys)))

    description = "A key has 65535 bytes."
    g.accept("key-longest", description, file(b"k" * (2**16 - 1)), "kv.encoding")
    # The key itself is compared in large/file/long-values/write.
    longest = file(b"k" * (2**16 - 1))
    written(g, "given-longest", description, longest, "kv.encoding", NAMES, ungraded="kv[0].key")
    twin = written(g, "given", "Three keys.", file(b"a", b"b", b"c"), "kv.encoding", NAMES)
    for name, change, last, clause in [
        ("twice", "the last key is the first", b"a", "kv.key-unique"),
        ("empty", "the last key is empty", b"", "kv.key-empty"),
        ("too-long", "the last key has 65536 bytes", b"c" * 2**16, "kv.encoding"),
    ]:
        unwritten(g, f"given-{name}", change, twin, file(b"a", b"b", last), clause, NAMES)


def _tags(g: Pack) -> None:
    for tag, kind in [
        (0x08, "reserved"),
        (0xEF, "reserved"),
        (0x00, "invalid"),
        (0xFF, "invalid"),
        (0xF0, "private"),
        (0xFE, "private"),
    ]:
        description = f"Value tag 0x{tag:02X} is {kind}."
        variant = _MIXED.edit("kv[1].tag", tag)
        g.reject(f"tag-{tag:02x}", description, variant, f"kv.{kind}-tag", NAMES)
    description = "Container version 1.1 has only the value tags of 1.0."
    newer = g.accept(
        "minor-1", description, replace(_MIXED_FILE, version_minor=1), "file.minor-version"
    )
    description = "An unknown value tag is refused under a newer minor version too."
    g.reject("tag-08-minor-1", description, newer.edit("kv[1].tag", 8), "kv.reserved-tag", NAMES)
    empty = g.accept(
        "one-empty-array",
        "An empty array ends the section.",
        _holding((Entry(b"none", BYTES, ()),)),
        "kv.array-type",
        NAMES,
    )
    for tag in (0x00, ARRAY, 0x08):
        description = f"An empty array has element tag 0x{tag:02X}."
        variant = empty.edit("kv[0].element_tag", tag)
        g.refused(f"array-of-tag-{tag:02x}", description, variant, "kv.array-type", NAMES)


def _location(g: Pack) -> None:
    ruling = "file-kv-flag"
    wire = TWO_FILE.wire()
    flags = wire.integer("file_flags")
    g.tolerated(
        "without-flag",
        "The trailer names a KV section and the flag is clear, as the authors' writer leaves it.",
        TWO.edit("file_flags", flags & ~HAS_KV_METADATA),
        "file.kv-flag",
        ruling,
        interop="accept",
        ungraded=["kv"],  # A reader that trusts the flag sees no KV section.
    )
    description = "The flag is set and the trailer names no KV section."
    g.tolerated("flag-only", description, ONE.edit("file_flags", flags), "file.kv-flag", ruling)
    for field in ("kv_offset", "kv_length"):
        description = f"Of the offset and the length, only {field} is 0."
        g.refused(f"{field}-0", description, TWO.edit(field, 0), "kv.location", ruling)
    offset = wire.integer("kv_offset")
    for name, field, value in [
        ("offset-past-end", "kv_offset", 2**14),
        ("offset-wraps-32-bits", "kv_offset", 2**32 + offset),
        ("sum-wraps", "kv_offset", 2**64 - 8),
        ("one-past-end", "kv_length", len(wire.encode()) - offset + 1),
        ("length-maximum", "kv_length", U32_MAX),
    ]:
        description = f"With {field} {value}, the KV section passes the end of the file."
        verb = g.reject if field == "kv_offset" else g.refused
        verb(name, description, TWO.edit(field, value), "kv.bounds", BOUNDS)


def _lengths(g: Pack) -> None:
    for name, field, value in [
        ("count-one-more", "kv_count", 4),
        ("count-maximum", "kv_count", U32_MAX),
        ("key-length-maximum", "kv[1].key_length", 2**16 - 1),
        ("string-length-maximum", "kv[0].value_length", U32_MAX),
        ("array-count-one-more", "kv[2].count", 3),
        ("array-size-wraps-32-bits", "kv[2].count", 2**29 + 2),
        ("array-count-maximum", "kv[2].count", U32_MAX),
    ]:
        description = f"With {field} {value}, the entries do not fit in the section."
        # Only kv_length shows that one more item is not there: bytes of the index can stand for it.
        verb = g.refused if name == "array-count-one-more" else g.reject
        verb(name, description, _MIXED.edit(field, value), "kv.truncated", NAMES)
    wire = _MIXED_FILE.wire()
    offset, length = wire.integer("kv_offset"), wire.integer("kv_length")
    cuts = {length - 1: "one byte early", 3: "inside its count"}
    cuts |= {
        s.start - offset: f"before {name}" for name, s in wire.spans().items() if name[:3] == "kv["
    }
    for cut, where in sorted(cuts.items()):
        description = f"kv_length ends the section {where}."
        variant = _MIXED.edit("kv_length", cut)
        g.refused(f"length-{cut}", description, variant, "kv.truncated", BOUNDS)
    longer = replace(_MIXED_FILE, version_minor=1, kv_trailing=b"\xee" * 5)
    description = "Unknown bytes follow the last entry, in container version 1.{}."
    newer = g.accept(
        "minor-1-trailing", description.format(1), longer, "file.minor-trailing", NAMES
    )
    variant = newer.edit("container_version_minor", 0)
    g.refused("minor-0-trailing", description.format(0), variant, "kv.length-exact", NAMES)
