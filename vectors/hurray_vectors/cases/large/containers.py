"""Descriptors, streams and files with long parts, or with many."""

import struct
from dataclasses import replace

from ... import element_types as t, kv
from ...authoring import Pack
from ...container import File, Stream
from ...fresh.dice import Dice
from ...numeric import composite, quant
from ...request import Plain, reading, values_of, writing
from ...schemes import PerChannel, PerTensor
from ...sections import Shard
from ...sizing import describe
from ...tensor import Tensor
from ...values import Hex, Value, integers
from ...variants import Valid
from ...wire import edit
from ..ranges.common import MANY
from .common import COUNT, RULING, filled, pattern

_SMALL = filled(describe(t.INT16, (3, 2)), b"small")
_NOTE = kv.Entry(b"note", kv.STRING, b"It lies after the tensors.")


def add(g: Pack) -> None:
    for topic in (_long_descriptors, _long_buffers, _many_tensors, _long_values, _many_entries):
        topic(g)


def _both(g: Pack, name: str, words: str, container: Stream | File) -> Valid:
    kind, clauses = "stream", "stream.framing"
    if isinstance(container, File):
        kind, clauses = (
            "file",
            "file.structure index.encoding" + " kv.encoding" * bool(container.kv),
        )
    g.accept(f"{kind}/{name}/write", words, writing(container), clauses, RULING)
    return g.accept(f"{kind}/{name}/read", words, container, clauses, RULING)


def _long_descriptors(g: Pack) -> None:
    quantized = describe(t.INT8, (3, 2), None, PerTensor(0.5, 1))
    for name, d, clause in (
        ("trailing", replace(_SMALL.descriptor, trailing=pattern(COUNT)), "header.length-advance"),
        ("payload", replace(quantized, quantization_padding=bytes(COUNT)), "quant.padding"),
    ):
        # The section after the payload is found only by the payload's whole length.
        d = replace(d, version_minor=1, shard=Shard((4, 5), (1, 2)))
        words, listed = "A version 1.1 descriptor of over 2^16 bytes.", (filled(d, b"long"), _SMALL)
        for subject in (d, Stream(listed), File(listed)):
            request = reading(subject)
            g.accept(f"descriptor/{name}/{request.operation}", words, request, clause, RULING)


def _long_buffers(g: Pack) -> None:
    for width in (16, 24):
        long = filled(describe(t.UINT8, (2**width + 4099,)), b"long")
        words = f"Another tensor follows a buffer of over 2^{width} bytes."
        stream = Stream((long, _SMALL), "1048576 4093" if width == 24 else "4093")
        twin = _both(g, f"buffer-2-{width}", words, stream)
        _both(g, f"buffer-2-{width}", words, File((long, _SMALL), (_NOTE,)))
        if width == 16:
            variant = twin.cut(stream.wire().spans()["tensor[0].data[0]"].stop - 1)
            g.reject("stream/buffer-2-16/one-byte-short", None, variant, "stream.truncated")
    codes = filled(describe(t.INT8, (COUNT, 1)))
    scaled = quant.attach(
        codes, PerChannel(0, 1, 2), pattern(COUNT), [b // 2 for b in pattern(COUNT)]
    )
    listed, words = (replace(scaled, name=b"long"), _SMALL), "Each of three buffers is long."
    _both(g, "three-buffers", words, Stream(listed))
    _both(g, "three-buffers", words, File(listed))
    far = File((_SMALL,), first_descriptor_offset=2**16 + 72)
    g.accept(
        "file/far-first/read", "The first descriptor is past 2^16.", far, "file.first-descriptor"
    )


def _tiny(count: int) -> list[Tensor]:
    """No two that are 256 apart are alike."""
    d, data = describe(t.UINT8, (1,)), pattern(count)
    order = Dice("names").shuffled(range(count))
    return [Tensor(d, (data[i : i + 1],), b"t%04d" % n) for i, n in enumerate(order)]


def _many_tensors(g: Pack) -> None:
    _both(g, "tensors", "1,100 tensors.", Stream(tuple(_tiny(1100))))
    *members, after = _tiny(MANY + 1)
    head, *_ = composite.group(t.UINT8, (1,), *members)
    listed = (replace(head, name=b"head"), *members, after)
    words = f"A group of {MANY} members, and a tensor that is none of them."
    _both(g, "members", words, Stream(listed))
    _both(g, "members", words, File(listed, sorted_index=True))
    twin = _both(g, "tensors", f"{MANY} tensors.", File(tuple(members)))
    last = MANY - 1
    for name, variant, clause in (
        ("last-magic", twin.edit(f"tensor[{last}].magic", b"BAAD"), "header.magic"),
        (
            "last-length",
            twin.edit(f"index[{last}].descriptor_length", 54),
            "index.descriptor-length",
        ),
        (
            "last-name-damaged",
            twin.edits({f"index[{last}].name": b"other"}, seal=False),
            "file.crc",
        ),
    ):
        g.reject(f"file/tensors/{name}", None, variant, clause)
    named = tuple(replace(_SMALL, name=name * 40_000) for name in (b"b", b"a"))
    twin = _both(g, "long-index", "The index has over 2^16 bytes.", File(named))
    variant = twin.edits({"index[1].name": b"a" * 39_999 + b"c"}, seal=False)
    variant = replace(variant, edit="the last byte of the last name has changed")
    g.reject("file/long-index/last-name-damaged", None, variant, "file.crc")


def _long_values(g: Pack) -> None:
    # PERIOD bytes, so characters of every length lie across the end of a chunk of any size.
    text = ("a\xe9\u6743\U0001f680" * 25 + ".").encode() * 4200
    entries = (
        kv.Entry(b"bytes", kv.BYTES, pattern(2**20 + 4099)),
        kv.Entry(b"items", kv.STRING, (text[: 251 * MANY], b"x")),
        kv.Entry(b"k" * 65_535, kv.BOOL, 1),
        kv.Entry(b"string", kv.STRING, text),
        _NOTE,
    )
    _both(
        g,
        "long-values",
        "A key of 65,535 bytes, and values of over a MiB.",
        File((_SMALL,), entries),
    )


def _many_entries(g: Pack) -> None:
    """Field by field these would take seconds to make, so all items but the first are one run."""
    seeds = pattern(COUNT)
    numbers = [(seed - 126) * 3**35 for seed in seeds]
    words = [b"%04d" % seed for seed in seeds]
    for name, first, rest, items in (
        (
            "int64",
            kv.Entry(b"a", kv.INT64, (numbers[0],)),
            [struct.pack("<q", n) for n in numbers[1:]],
            integers(numbers),
        ),
        (
            "strings",
            kv.Entry(b"a", kv.STRING, (words[0],)),
            [struct.pack("<I4s", 4, w) for w in words[1:]],
            Hex.of(*words),
        ),
    ):
        named: dict[str, Value | int | bytes]
        named = {"kv_count": 1, "kv[0].key": first.key, "kv[0].tag": kv.ARRAY}
        named |= {"kv[0].element_tag": first.tag, "kv[0].count": COUNT, "kv[0].value[*]": items}
        _long_section(g, f"array-{name}", "kv[0].count", first, rest, named)
    keys = [bytes(48 + (i >> shift & 63) for shift in (12, 6, 0)) for i in range(COUNT)]
    flags = [seed % 2 for seed in seeds]
    rest = [struct.pack("<H3sBB", 3, k, kv.BOOL, flag) for k, flag in zip(keys, flags, strict=True)]
    named = {"kv_count": COUNT, "kv[*].key": Hex.of(*keys), "kv[*].value": integers(flags)}
    named |= {"kv[*].tag": integers([kv.BOOL] * COUNT)}
    _long_section(g, "keys", "kv_count", kv.Entry(keys[0], kv.BOOL, flags[0]), rest[1:], named)


def _long_section(
    g: Pack, name: str, count: str, first: kv.Entry, rest: list[bytes], named: Plain
) -> None:
    """The field `count` takes in the `rest`, and `named` is the whole KV as an operation has it."""
    bare = File((_SMALL,))
    wire = edit(replace(bare, kv=(first,), kv_trailing=b"".join(rest)).wire(), count, COUNT)
    written = replace(writing(bare).adding(**values_of(named)), wire=wire)
    for side, request in (("read", reading(bare, wire)), ("write", written)):
        words, expect = f"{count} is {COUNT:,}.", {**request.reply(), **named}
        g.accept(f"file/{name}/{side}", words, request, "kv.encoding", RULING, expect=expect)
