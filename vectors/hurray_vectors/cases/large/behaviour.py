"""What only a testee that claims it is asked: vast files, withheld input, and no seeking."""

from dataclasses import replace

from ... import element_types as t, kv
from ...authoring import Pack
from ...case import Values
from ...container import File, sealed
from ...contents import stream_contents
from ...numeric import composite
from ...recipes import pieces
from ...request import Request, reading, writing
from ...sizing import describe
from ...tensor import Tensor, features_of, stream_wire
from ...values import Hex, Piece, Recipe, Stored
from ...wire import edit
from .._containers.samples import CSR
from .common import RULING, filled

_FIRST, _SECOND = (filled(describe(t.INT16, (3, n)), b"w%d" % n) for n in (2, 5))
_LONG = filled(describe(t.UINT8, (2**17 + 3,)), b"long")
_GROUP = composite.group(t.INT16, (1,), _FIRST, _SECOND)
_ENTRIES = (kv.Entry(b"note", kv.STRING, b"It lies after the tensors."),)
_POSITIONS = ("descriptor_offset", "data_offset", "kv_offset")


def add(g: Pack) -> None:
    for topic in (_vast_files, _far_apart, _withheld, _unseekable):
        topic(g)


def _stretched(file: File, at: int, gap: int, lengths: tuple[str, ...] = ()) -> Request:
    """`file` with `gap` zeros more before the byte `at`, which the fields `lengths` take in."""
    wire = file.wire()
    later = [f.name for f in wire if f.name.endswith(_POSITIONS) and wire.integer(f.name) >= at]
    for name in (*later, *lengths):
        wire = edit(wire, name, wire.integer(name) + gap)
    wire = edit(sealed(wire), "index_offset", wire.integer("index_offset") + gap)
    data = wire.encode()
    recipe = Recipe((*pieces(data[:at]), Piece(Hex("00"), gap), *pieces(data[at:])))
    return replace(reading(file), input={"bytes": recipe}, wire=wire)


def _by_name(request: Request, tensor: Tensor) -> Request:
    contents = stream_contents([tensor], Stored(b""))
    # A buffer in a file is better aligned than it declares, and a reader may say so.
    expect = {name: value for name, value in contents.items() if "alignment" not in name}
    request = replace(request, operation="read_file.by_name").adding(name=Hex.of(tensor.name))
    return request.needing("large").expecting(expect)


def _vast_files(g: Pack) -> None:
    vast = filled(describe(t.UINT8, (8,)), b"vast")
    for width in (31, 32):
        words = f"Everything but the header lies past 2^{width}."
        request = _stretched(File((_FIRST, _SECOND), _ENTRIES), 64, 2**width)
        request = replace(request, operation="read_file.large")
        g.accept(f"vast/offsets-2-{width}", words, request, "file.first-descriptor", RULING)

        words = f"The first descriptor is at 2^{width}."
        request = _stretched(File((_FIRST,), first_descriptor_offset=4096), 64, 2**width - 4096)
        request = replace(request, operation="read_file.large")
        g.accept(f"vast/first-at-2-{width}", words, request, "file.first-descriptor", RULING)

        words = f"A group lies on both sides of 2^{width}, and so do a member's buffers."
        members = composite.group(t.INT16, (1,), _FIRST, CSR, _SECOND)
        named = tuple(replace(each, name=b"%d" % (9 - i)) for i, each in enumerate(members))
        request = _stretched(File(named, sorted_index=True), 64, 2**width - 3 * 4096)
        request = replace(request, operation="read_file.large")
        g.accept(f"vast/across-2-{width}", words, request, "file.composite-order", RULING)

        sizes = ("tensor[0].shape[0]", "tensor[0].buffer[0].byte_size", "index[0].data_length")
        request = _stretched(File((vast, _SECOND), _ENTRIES), 4100, 2**width, sizes)
        words = f"The tensor before the one that is asked for has over 2^{width} bytes."
        asked = _by_name(request, _SECOND)
        g.accept(f"vast/size-2-{width}", words, asked, "file.random-access", RULING)


def _far_apart(g: Pack) -> None:
    """In 32 bits, what comes after the gap lies on what comes before it, or just after."""
    file = File((_FIRST, _SECOND), _ENTRIES)
    spans = file.wire().spans()
    for name, field, gap in (
        ("tensors-2-31", "tensor[1].magic", 2**31),
        ("tensors-2-32", "tensor[1].magic", 2**32 - 4096),
        ("data-2-32", "tensor[1].data[0]", 2**32 - 4096),
        ("kv-2-32", "kv_count", 2**32 - 4096),
        ("index-2-32", "index_entry_count", 2**32 - 4096),
    ):
        request = replace(_stretched(file, spans[field].start, gap), operation="read_file.large")
        words = f"Gigabytes of zeros come before {field}."
        g.tolerated(f"vast/apart/{name}", words, request, "file.structure", ("file-bounds", RULING))

    # With a tensor's data in place of the zeros, the file is valid under every reading.
    file = File((_FIRST, filled(describe(t.UINT8, (8192,)), b"vast"), _SECOND), _ENTRIES)
    sizes = ("tensor[1].shape[0]", "tensor[1].buffer[0].byte_size", "index[1].data_length")
    request = _stretched(file, 8200, 2**32 - 4 * 4096, sizes)
    for name, tensor in (("before", _FIRST), ("after", _SECOND)):
        words, asked = "The data of two small tensors is 2^32 apart.", _by_name(request, tensor)
        g.accept(f"vast/apart/{name}", words, asked, "file.random-access", RULING)


def _withheld(g: Pack) -> None:
    for name, words, taken, items, more, chunks in (
        ("one", "Nothing has arrived after the tensor.", [_FIRST], 1, 0, "65536"),
        ("two", "Nothing has arrived after the second tensor.", [_FIRST, _SECOND], 2, 0, "7"),
        ("in-descriptor", "The next descriptor has begun.", [_FIRST], 1, 11, "65536"),
        ("in-data", "The next tensor's data has begun.", [_FIRST], 1, 2**17, "65536"),
        ("long", "Nothing has arrived after a long buffer.", [_LONG], 1, 0, "4093"),
        ("group", "A composite is whole with its last member.", _GROUP, 1, 0, "65536"),
    ):
        whole = stream_wire(taken).encode()
        arrived = Stored(whole + stream_wire([_LONG]).encode()[:more], ".hrrs")
        given: Values = {"bytes": arrived, "chunks": chunks, "take": str(items)}
        request = Request(given, features_of(taken), "read_stream.incremental")
        expect = stream_contents(taken, arrived)
        g.accept(
            f"withheld/{name}", words, request, "stream.incremental-read", RULING, expect=expect
        )


def _unseekable(g: Pack) -> None:
    named = (replace(_GROUP[0], name=b"head"), *_GROUP[1:])
    for name, what, file in (
        ("tensors", "Two tensors", File((_SECOND, _FIRST))),
        ("kv", "A tensor and a KV section", File((_FIRST,), _ENTRIES)),
        ("long", "More bytes than a pipe holds", File((_LONG, _FIRST))),
        ("group", "A group", File(named)),
    ):
        request = replace(writing(file), operation="write_file.unseekable")
        g.accept(
            f"unseekable/{name}", f"{what}, written to a pipe.", request, "file.single-pass", RULING
        )
