"""Descriptors, streams and files with long parts."""

from dataclasses import replace
from itertools import product

from ... import element_types as t, kv
from ...authoring import Pack
from ...container import File, Stream
from ...fresh import mixed
from ...fresh.dice import Dice
from ...layouts import PrivateLayout
from ...numeric import composite, quant
from ...request import reading, writing
from ...schemes import PerChannel, PerTensor
from ...sections import Shard
from ...sizing import describe
from ...tensor import Tensor
from .._containers.samples import EMPTY_CSR
from ..ranges.common import MANY, TWIN
from .common import COUNT, RULING, SMALL, both, filled, pattern

_NOTE = kv.Entry(b"note", kv.STRING, b"It lies after the tensors.")


def add(g: Pack) -> None:
    for topic in (
        _long_descriptors,
        _long_buffers,
        _chunk_edges,
        _placement,
        _long_index,
        _long_values,
    ):
        topic(g)


def _long_descriptors(g: Pack) -> None:
    quantized = describe(t.INT8, (3, 2), None, PerTensor(0.5, 1))
    for name, d, clause in (
        ("trailing", replace(SMALL.descriptor, trailing=pattern(COUNT)), "header.length-advance"),
        ("payload", replace(quantized, quantization_padding=bytes(COUNT)), "quant.padding"),
    ):
        # The section after the payload is found only by the payload's whole length.
        d = replace(d, version_minor=1, shard=Shard((4, 5), (1, 2)))
        words, listed = "A version 1.1 descriptor of over 2^16 bytes.", (filled(d, b"long"), SMALL)
        for subject in (d, Stream(listed), File(listed)):
            request = reading(subject)
            g.accept(f"descriptor/{name}/{request.operation}", words, request, clause, RULING)
    listed = (filled(replace(quantized, quantization_padding=bytes(COUNT)), b"long"), SMALL)
    words = "A writer may keep a payload's padding, and so write a descriptor of over 2^16 bytes."
    for request in (writing(Stream(listed)), writing(File(listed))):
        g.accept(f"descriptor/payload/{request.operation}", words, request, "quant.padding", RULING)
    private = replace(SMALL.descriptor, layout=PrivateLayout(7, pattern(COUNT)))
    words, clause = "A private layout has over 2^16 bytes of data.", "layout.private-encoding"
    g.tolerated("descriptor/private/encode", words, writing(private), clause, "unknown-and-private")


def _long_buffers(g: Pack) -> None:
    for width in (16, 24):
        long = filled(describe(t.UINT8, (2**width + 4099,)), b"long")
        words = f"Another tensor follows a buffer of over 2^{width} bytes."
        stream = Stream((long, SMALL), "1048576 4093" if width == 24 else "4093")
        twin = both(g, f"buffer-2-{width}", words, stream)
        both(g, f"buffer-2-{width}", words, File((long, SMALL), (_NOTE,)))
        if width == 16:
            variant = twin.cut(stream.wire().spans()["tensor[0].data[0]"].stop - 1)
            g.reject("stream/buffer-2-16/one-byte-short", None, variant, "stream.truncated")
    codes = filled(describe(t.INT8, (COUNT, 1)))
    scaled = quant.attach(
        codes, PerChannel(0, 1, 2), pattern(COUNT), [b // 2 for b in pattern(COUNT)]
    )
    listed, words = (replace(scaled, name=b"long"), SMALL), "Each of three buffers is long."
    both(g, "three-buffers", words, Stream(listed))
    both(g, "three-buffers", words, File(listed))
    for width in (17, 21):
        file, name = File(listed, alignment=2**width), f"file/three-buffers/alignment-2-{width}"
        g.accept(name, words, file, "file.buffer-placement", RULING)
    head, *members = composite.group(t.INT8, (1,), *listed)
    grouped = (replace(head, name=b"head"), *members, replace(SMALL, name=b"after"))
    for container in (Stream(grouped), File(grouped)):
        both(g, "long-member", "A member with long buffers comes before another.", container)


def _chunk_edges(g: Pack) -> None:
    words = "Buffers end just where a page or a chunk does, and a byte to either side."
    sizes = [2**width + step for width in (12, 15, 16) for step in (0, -1, 1)] + [2**20]
    listed = [filled(describe(t.UINT8, (size,)), b"%d" % size) for size in sizes]
    codes = filled(describe(t.INT8, (1024, 4)))
    pages = quant.attach(codes, PerChannel(0, 1, 2), pattern(1024), [b // 2 for b in pattern(1024)])
    zeros = Tensor(describe(t.UINT8, (2**17,)), (bytes(2**17),))
    whole = tuple(replace(x, name=b"%d" % (99 - i)) for i, x in enumerate((*listed, pages, zeros)))
    both(g, "chunk-edges", words, Stream(whole))
    both(g, "chunk-edges", words, File(whole))
    g.accept("file/chunk-edges/padded", words, File(whole, padded=True), "file.structure", RULING)
    stream = Stream((filled(describe(t.UINT8, (2**20 + 2**16,)), b"cut"),))
    twin = g.accept("stream/cut/valid", TWIN, stream, "stream.framing", RULING)
    start = stream.wire().spans()["tensor[0].data[0]"].start
    for width, (name, origin) in product((16, 20), (("stream", 0), ("buffer", start))):
        g.reject(
            f"stream/cut/{name}-2-{width}", None, twin.cut(origin + 2**width), "stream.truncated"
        )


def _placement(g: Pack) -> None:
    mix = {"layout": "csf", "bits": "8"}
    (tree,) = mixed.build(Dice("buffers"), mix, 64)
    both(g, "129-buffers", "A tensor has 129 buffers.", File((replace(tree, name=b"tree"), SMALL)))
    for width in (14, 17, 20, 21):
        file = File((replace(EMPTY_CSR, name=b"empty"), SMALL), alignment=2**width)
        words = f"Empty buffers and full ones start at multiples of 2^{width}."
        g.accept(f"file/alignment-2-{width}/read", words, file, "file.buffer-placement", RULING)
    for width in (8, 16, 24):
        file = File((SMALL,), first_descriptor_offset=2**width, padded=True)
        words = f"The first descriptor is at 2^{width}, which fewer bits make 0."
        g.accept(f"file/first-at-2-{width}/read", words, file, "file.first-descriptor", RULING)
    far = File((SMALL,), first_descriptor_offset=2**16 + 72)
    g.accept(
        "file/far-first/read", "The first descriptor is past 2^16.", far, "file.first-descriptor"
    )


def _long_index(g: Pack) -> None:
    named = tuple(replace(SMALL, name=name * 40_000) for name in (b"b", b"a"))
    twin = both(g, "long-index", "The index has over 2^16 bytes.", File(named))
    variant = twin.edits({"index[1].name": b"a" * 39_999 + b"c"}, seal=False)
    variant = replace(variant, edit="the last byte of the last name has changed")
    g.reject("file/long-index/last-name-damaged", None, variant, "file.crc")


def _long_values(g: Pack) -> None:
    # PERIOD bytes, so characters of every length lie across the end of a chunk of any size.
    text = ("a\xe9\u6743\U0001f680" * 25 + ".").encode() * 4200
    entries = (
        kv.Entry(b"bytes", kv.BYTES, pattern(2**20 + 4099)),
        kv.Entry(b"items", kv.STRING, (text[: 251 * MANY], b"x")),
        kv.Entry(b"blobs", kv.BYTES, (b"x", pattern(COUNT), b"y")),
        kv.Entry(b"k" * 65_535, kv.BOOL, 1),
        kv.Entry(b"string", kv.STRING, text),
        _NOTE,
    )
    both(
        g,
        "long-values",
        "A key of 65,535 bytes, and values of over a MiB.",
        File((SMALL,), entries),
    )
