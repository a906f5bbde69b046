"""Names and KV entries that are many, far apart or nearly alike, and lengths that wrap."""

import math
from dataclasses import replace

from ... import element_types as t, kv
from ...authoring import Pack
from ...container import File, Stream
from ...fresh.dice import Dice
from ...sizing import describe
from ...tensor import Tensor
from ...wire import Scalar, edit
from .._containers.both import unwritten, written
from .._containers.utf8 import ASCII, PLACED
from .common import MANY, NARROW, TWIN, binding, wrapped

_ONE = Tensor(describe(t.UINT8, (3,)), (b"\x01\x02\x03",), b"one")
_STEM = "model.layers." * 21
# Their order as unsigned bytes is not that of signed bytes, of UTF-16, of a locale, of numbers or
# of lengths, and no two are the same although they fold, normalise or begin alike.
_ALIKE = [
    *("\U0001f680", "\uff5e", "\ue000", "\xe9", "e\u0301", "\xc9", "z", "Z", "a", "_"),
    *("w.10", "w.9", "w", "w ", f"{_STEM}b", f"{_STEM}a", f"{_STEM}\xe9", _STEM),
]


def add(g: Pack) -> None:
    g = g.under("ranges/file")
    for topic in (
        *(_alike, _characters, _residues, _many_keys, _numbers, _arrays, _lengths),
        *(_not_utf8, _late_keys, _each_type, _unknown_tags),
    ):
        topic(g)


def _both(g: Pack, name: str, words: str, file: File) -> None:
    binding(g, f"{name}/read", words, file, "read_file")
    binding(g, f"{name}/write", words, file, "write_file")


def _alike(g: Pack) -> None:
    names = [name.encode() for name in _ALIKE]
    words = "They sort differently as bytes and as text, and some differ only far from the start."
    listed = tuple(replace(_ONE, data=(bytes([i, 1, 2]),), name=n) for i, n in enumerate(names))
    _both(g, "alike-names", words, File(listed, sorted_index=True))
    entries = tuple(kv.Entry(name, kv.STRING, name[::-1].hex().encode()) for name in names)
    _both(g, "alike-keys", words, File((_ONE,), entries))


def _characters(g: Pack) -> None:
    """Each stands first, last and alone, so that nothing may trim it or take it for an error."""
    edges = "\x01\t\n\r \x7f\x80\xa0\u07ff\u0800\ud7ff\ue000\ufeff\ufffd\uffff\U00010000\U0010ffff"
    texts = [text.encode() for c in edges for text in (c, f"{c}a{c}")]
    words = "The characters at the edges of UTF-8, blanks, a byte order mark and U+FFFD."
    listed = tuple(replace(_ONE, name=name) for name in texts[1::2])
    _both(g, "characters/names", words, File(listed, sorted_index=True))
    entries = [
        kv.Entry(text, kv.STRING, text + b"\0" * (i % 3 == 0)) for i, text in enumerate(texts)
    ]
    entries.append(kv.Entry(_ONE.name, kv.STRING, (*texts, b"", b"\0")))
    entries.append(kv.Entry(b"bytes", kv.BYTES, (b"\xff\xc0", b"", b"\0", b"\xed\xa0\x80")))
    _both(g, "characters/keys", words, File((_ONE,), tuple(entries)))


def _not_utf8(g: Pack) -> None:
    """Writers are given the same texts in the part `guards`."""
    file = File((replace(_ONE, name=ASCII),), (kv.Entry(ASCII, kv.BOOL, 1),))
    twin = binding(g, "utf8/valid", TWIN, file, "read_file")
    for what, section in (("name", "index"), ("key", "kv")):
        for name, text in PLACED.items():
            variant = twin.edit(f"{section}[0].{what}", text)
            words, clause = f"A {what} is not UTF-8.", f"{section}.{what}-utf8"
            g.refused(f"utf8/{what}/{name}", words, variant, clause, "kv-and-names")


def _late_keys(g: Pack) -> None:
    def file(keys: list[bytes]) -> File:
        return File((_ONE,), tuple(kv.Entry(key, kv.BOOL, 1) for key in keys))

    ruling, keys = "kv-and-names", [b"k%d" % i for i in range(18)]
    twin = written(g, "late-keys/valid", TWIN, file(keys), "kv.encoding", ruling)
    for at, first in ((4, None), (17, None), (4, 0), (17, 4), (17, 16)):
        if first is None:
            key, fault, clause = b"", "is empty", "kv.key-empty"
        else:
            key, fault, clause = keys[first], f"repeats key {first}", "kv.key-unique"
        change, given = f"key {at} {fault}", file([*keys[:at], key, *keys[at + 1 :]])
        unwritten(g, f"late-keys/{change.replace(' ', '-')}", change, twin, given, clause, ruling)


def _residues(g: Pack) -> None:
    """What follows a buffer or the KV section needs each amount of padding, from none to seven."""
    for size in range(1, 9):
        listed = tuple(
            Tensor(describe(t.UINT8, (size,)), (bytes(range(start, start + size)),), name)
            for start, name in ((1, b"b"), (101, b"a"))
        )
        file = File(listed, (kv.Entry(b"k", kv.BYTES, b"\xff" * size),))
        _both(g, f"padding-{size}", f"Buffers and a KV value of {size} bytes.", file)


def _many_keys(g: Pack) -> None:
    keys = [b"k%03d" % i for i in Dice("keys").shuffled(range(MANY))]
    long, last = _ALIKE[-2].encode(), MANY - 1
    flags = tuple(i % 3 % 2 for i in range(MANY))
    entries = (*(kv.Entry(key, kv.BOOL, i % 2) for i, key in enumerate(keys)),)
    file = File((_ONE,), entries)
    twin = binding(g, "keys/read", f"{MANY} entries, in no order.", file, "read_file")
    binding(g, "keys/write", f"{MANY} entries, in no order.", file, "write_file")
    for name, i, j in (
        ("first-and-last", 0, last),
        ("both-late", 270, last),
        ("both-early", 1, 40),
    ):
        g.reject(f"keys/{name}", None, twin.edit(f"kv[{j}].key", keys[i]), "kv.key-unique")
    g.reject("keys/last-bool-2", None, twin.edit(f"kv[{last}].value", 2), "kv.bool")
    g.reject("keys/last-tag-08", None, twin.edit(f"kv[{last}].tag", 8), "kv.reserved-tag")

    unlike = (
        kv.Entry(long, kv.INT64, 1),
        kv.Entry(b"flags", kv.BOOL, flags),
        kv.Entry(b"x" * len(long), kv.STRING, b""),
    )
    twin = binding(
        g, "unlike/read", "Long keys, and a long array.", File((_ONE,), unlike), "read_file"
    )
    variant = replace(twin.edit("kv[2].key", long), edit="the last key is the first")
    g.reject("unlike/long-key-again", None, variant, "kv.key-unique")
    g.reject("unlike/last-item-2", None, twin.edit(f"kv[1].value[{last}]", 2), "kv.bool")


def _each_type(g: Pack) -> None:
    """The code for each type of value may be the code that remembers its key."""
    values: dict[int, Scalar] = {kv.STRING: b"", kv.FLOAT64: 0.0, kv.BYTES: b""}
    entries = [kv.Entry(b"k%d" % tag, tag, values.get(tag, 0)) for tag in range(1, kv.ARRAY)]
    entries += [kv.Entry(b"k7", kv.INT64, ()), kv.Entry(b"k8", kv.BOOL, (0, 1))]
    file = File((_ONE,), (*entries, kv.Entry(b"k9", kv.BOOL, 1)))
    twin = binding(g, "types/valid", "An entry of each type is 0 or empty.", file, "read_file")
    for i, entry in enumerate(entries):
        for label, at, key in (("then-again", len(entries), entry.key), ("again", i, b"k1")):
            if at:
                g.reject(
                    f"types/{i}-{label}", None, twin.edit(f"kv[{at}].key", key), "kv.key-unique"
                )
    g.reject("types/first-item-2", None, twin.edit("kv[7].value[0]", 2), "kv.bool")
    g.reject("types/bool-2-after-arrays", None, twin.edit("kv[8].value", 2), "kv.bool")


def _unknown_tags(g: Pack) -> None:
    """The payload is sound for a known tag, which a reader may fall back on or mask its way to."""
    values: dict[str, tuple[int, Scalar | tuple[Scalar, ...]]] = {
        "string": (kv.STRING, b"abc"),
        "int64": (kv.INT64, -5),
        "uint64": (kv.UINT64, 5),
        "float64": (kv.FLOAT64, 0.5),
        "bytes": (kv.BYTES, b"\xff\x00"),
        "array": (kv.BOOL, (1, 0)),
    }
    for name, (tag, value) in values.items():
        file = File((_ONE,), (kv.Entry(b"odd", tag, value),))
        twin = g.accept(f"tags/{name}/valid", TWIN, file, "kv.value-types", ungraded=["tensor["])
        own = file.wire().integer("kv[0].tag")
        tags = {0: "invalid", 8: "reserved", 0x80 + own: "reserved", 0xF0 + own: "private"}
        for other, kind in (tags | {0xFF: "invalid"}).items():
            variant, clause = twin.edit("kv[0].tag", other), f"kv.{kind}-tag"
            g.reject(f"tags/{name}/{other:02x}", None, variant, clause, "kv-and-names")
    # A reader that passes over an unknown tag finds nothing left of this entry.
    bare = replace(file, kv=(), kv_trailing=b"\x03\x00odd\x08")
    variant = twin.rewired("the tag is 8, and no payload follows", edit(bare.wire(), "kv_count", 1))
    g.reject("tags/no-payload", None, variant, "kv.reserved-tag", "kv-and-names")


def _numbers(g: Pack) -> None:
    """Each alone, and all in an array."""
    unsigned = tuple(2**width + 1 for width in (8, 16, 24, 31, 32, 53, 62))
    entries = []
    for tag, values in (
        (kv.UINT64, (*unsigned, 2**63 + 1, 2**64 - 1)),
        (kv.INT64, (*unsigned, *(-n for n in unsigned), 2**63 - 1, -(2**63))),
        (kv.FLOAT64, (0.1, 2.0**53 - 1, 1e300, -5e-324, -0.0, math.inf, -math.inf, math.nan)),
    ):
        entries += [kv.Entry(b"%d.%d" % (tag, i), tag, value) for i, value in enumerate(values)]
        entries.append(kv.Entry(b"%d" % tag, tag, values))
    _both(g, "numbers", "Numbers that no narrower type holds.", File((_ONE,), tuple(entries)))


def _arrays(g: Pack) -> None:
    """Those of the other types are longer still, in the part `large`."""
    entries = (
        kv.Entry(b"bytes", kv.BYTES, tuple(bytes([i % 251]) * (i % 3) for i in range(MANY))),
        kv.Entry(b"float64", kv.FLOAT64, tuple(i / 4 for i in range(MANY))),
        kv.Entry(b"uint64", kv.UINT64, tuple(range(MANY))),
    )
    _both(g, "arrays", f"Arrays of {MANY} items.", File((_ONE,), entries))


def _lengths(g: Pack) -> None:
    """The input ends long before what each field promises."""
    for name, entry, fields in (
        (
            "string",
            kv.Entry(b"k", kv.STRING, b"abc"),
            ("kv_count", "kv[0].key_length", "kv[0].value_length"),
        ),
        ("bytes", kv.Entry(b"k", kv.BYTES, b"abc"), ("kv[0].value_length",)),
        (
            "array",
            kv.Entry(b"k", kv.BYTES, (b"a", b"bc")),
            ("kv[0].count", "kv[0].value[1]_length"),
        ),
    ):
        twin = binding(
            g, f"wraps/{name}/valid", "One KV entry.", File((_ONE,), (entry,)), "read_file"
        )
        for field in fields:
            for width, variant in wrapped(twin, field):
                label = field.rpartition(".")[2].replace("[1]", "")
                g.reject(
                    f"wraps/{name}/{label}-{width}", None, variant, "kv.truncated", hint=NARROW
                )
    wire = twin.encodable.wire()
    for field, clause, widths in (
        ("index_entry_count", "index.truncated", (8, 16, 32, 63)),
        ("index[0].name_length", "index.truncated", (8, 15)),
        ("index[0].descriptor_length", "index.descriptor-length", (8,)),
        ("index[0].descriptor_length", "file.descriptor-bounds", (16, 31)),
        ("index[0].descriptor_offset", "file.descriptor-bounds", (16, 32)),
        ("index[0].data_offset", "file.buffer-bounds", (16, 32)),
        ("index_offset", "index.bounds", (8, 16, 32, 63)),
        ("index_length", "index.bounds", (8, 16, 32, 63)),
        ("kv_offset", "kv.bounds", (8, 16, 32, 63)),
    ):
        for width in widths:
            variant = twin.edit(field, wire.integer(field) + 2**width)
            g.reject(
                f"wraps/{field.rpartition('.')[2]}-{width}", None, variant, clause, hint=NARROW
            )
    twin = binding(g, "wraps/stream/valid", "One tensor.", Stream((_ONE,)), "read_stream")
    for width in (8, 16):
        variant = twin.edit("tensor[0].buffer[0].byte_size", 3 + 2**width)
        g.reject(f"wraps/stream/byte_size-{width}", None, variant, "stream.truncated", hint=NARROW)
