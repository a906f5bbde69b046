"""What every server must do. Only `either` cases use a second stream or a second request."""

from typing import Any

from ... import messages as m
from ...authoring import Pack
from ...messages import Code, Message, Type
from ...variants import Valid
from .._containers.samples import CSR, EMPTY, MATRIX, SCALAR, VECTOR
from .fixture import COLUMNS, FILE, LARGE, UNICODE_KEY, sent
from .script import REFUSAL, Await, HangUp, Oversize, Step, Transcript

TENSOR = Await("tensor", 1)
GET = (m.request(b"matrix"), TENSOR)
VERSION_1 = {"sent.protocol_version": "1"}
HEXAGON, PRIVATE_DEVICE = 0x06, 0xFD


def hello(**fields: Any) -> Message:
    return m.hello(Type.CLIENT_HELLO, **fields)


def raw(*steps: Step) -> Transcript:
    return Transcript.of("serve", steps, {"fixture": FILE})


def session(*steps: Step, **fields: Any) -> Transcript:
    return raw(hello(**fields), Await("hello"), *steps)


MATRIX_CASE = Valid("network/fixture")


def fixture(g: Pack) -> None:
    """The first case gives the fixture its path."""
    g.accept(
        "fixture",
        "The server sends the fixture's matrix.",
        session(*GET),
        "net.header hello.encoding request.encoding transfer.encoding transfer.order "
        "transfer.has-frames negotiation.preferred-device net.invalid-type net.private-type",
        expect=sent(MATRIX),
    )


def add(g: Pack) -> None:
    for section in (_hello, _framing, _transfers, _requests, _streams):
        section(g)


def _hello(g: Pack) -> None:
    plain = g.accept(
        "hello/plain",
        "A hello is answered with a hello.",
        session(),
        "hello.server-first hello.encoding hello.version hello.reserved-flags hello.gpudirect-flag",
        expect=VERSION_1,
    )
    g.accept(
        "hello/private-layouts",
        "Private layout entries, with and without metadata, are skipped.",
        session(*GET, layouts=[(0xF7, b"\x01\xf0\xff\xff\x00"), 1, (0xFE, b""), 2]),
        "hello.layout-entry hello.unknown-layout-entry",
        expect=sent(MATRIX),
    )
    for name, classes in (("absent", None), ("empty", ())):
        g.accept(
            f"hello/classes-{name}",
            f"An {name} list of memory classes means standard memory.",
            session(*GET, classes=classes),
            "hello.encoding negotiation.memory-class",
            expect=sent(MATRIX),
        )
    g.accept(
        "hello/newer-client",
        "A client of version 2 gets a version that is no newer, or ERROR.",
        raw(hello(version=2), Await("hello error")),
        "hello.version",
        expect=VERSION_1,
        alternatives=[{"sent.protocol_version": "2"}, {"sent.error_code": "_"}],
    )
    g.reject(
        "hello/version-0",
        "No version is as old as the client's.",
        plain.becomes(
            "protocol_version = 0",
            session(version=0).demanding("error close", Code.PROTOCOL_VERSION_MISMATCH),
        ),
        "hello.refusal",
    )
    for stream in (0, 9):
        g.tolerated(
            f"hello/stream-{stream}",
            f"A hello on stream {stream} is answered there.",
            raw(hello().on(stream), Await("hello")),
            "hello.server-first",
            expect=VERSION_1,
            ours={"sent.hello_stream": str(stream)},
        )
    for name, description, first, clause in [
        ("tiny-limit", "leaves no room for data", hello(limit=8), "hello.refusal"),
        ("reserved-flag", "sets capability bit 4", hello(flags=16), "hello.reserved-flags"),
        ("lone-gpudirect", "offers GPUDirect alone", hello(flags=8), "hello.gpudirect-flag"),
        ("short", "stops inside its device list", hello().shortened(4), "hello.encoding"),
        ("missing", "is replaced by a request", GET[0], "hello.client-first"),
    ]:
        g.refused(
            f"hello/{name}",
            f"The hello {description}.",
            plain.becomes(f"the hello {description}", raw(first, Await("hello"))),
            clause,
        )


def _framing(g: Pack) -> None:
    ping = g.accept(
        "ping",
        "A PING gets a PONG.",
        session(m.PING, Await("pong")),
        "net.ping",
        expect={"sent.pong_stream": "_"},
    )
    g.tolerated(
        "ping-payload",
        "A PING with a payload, on a stream of its own, is answered there.",
        session(Message(Type.PING, b"are you there", stream=7), Await("pong")),
        "net.ping",
        ours={"sent.pong_stream": "7"},
    )
    g.tolerated(
        "framing/one-write",
        "Two messages that come in one write are both read.",
        session(m.PING, *GET, Await("pong")),
        "net.payload-length net.ping",
        expect=sent(MATRIX),
    )
    g.accept(
        "framing/bytewise",
        "Messages may come a byte at a time.",
        session(*GET).bytewise(),
        "net.payload-length",
        expect=sent(MATRIX),
    )
    for name, tag, payload in [
        ("0", 0, b""),
        ("next", 0x0E, b"unknown"),
        ("private", 0xF3, b""),
        ("invalid", 0xFF, b""),
        ("high-bits", 0x0100000A, b""),
    ]:
        case = session(Message(tag, payload), Await("pong")).demanding(
            "error", Code.INVALID_MESSAGE
        )
        edit = f"message_type = {tag}"
        if name == "private":  # The server may have an extension of its own there.
            g.refused(
                f"framing/type-{name}",
                f"Message type {tag:#x} is not known.",
                ping.becomes(edit, case),
                "net.private-type",
            )
        else:
            g.reject(
                f"framing/type-{name}",
                f"Message type {tag:#x} is not known.",
                ping.becomes(edit, case),
                "net.unknown-type",
            )
    g.reject(
        "framing/too-large",
        "A message is one byte above the server's limit.",
        ping.becomes(
            "payload_length is above max_message_size",
            session(Oversize(Type.PING, 1), Await("pong")).demanding(
                "error", Code.MESSAGE_TOO_LARGE
            ),
        ),
        "net.message-size",
    )
    g.reject(
        "framing/cut",
        "The client hangs up inside a request.",
        MATRIX_CASE.becomes(
            "the request's last 4 bytes never come", session(GET[0].cut(4), HangUp(), TENSOR)
        ),
        "net.payload-length",
    )


def _transfers(g: Pack) -> None:
    for name, key, tensor, description, clauses in [
        ("scalar", b"scalar", SCALAR, "One byte needs a frame.", "transfer.has-frames"),
        ("empty", b"empty", EMPTY, "An empty tensor has no frame.", "transfer.empty-no-frames"),
        (
            "large",
            b"large",
            LARGE,
            "Frames of any size follow each other and add up.",
            "transfer.frames-contiguous transfer.frames-total",
        ),
        (
            "columns",
            b"columns",
            COLUMNS,
            "With no preference, a column-major tensor stays so.",
            "negotiation.native-layout negotiation.layout-reported",
        ),
        ("unicode-key", UNICODE_KEY, VECTOR, "A key's length counts bytes.", "request.encoding"),
    ]:
        g.accept(
            f"transfer/{name}",
            description,
            session(m.request(key), TENSOR),
            clauses,
            expect=sent(tensor),
        )
    g.tolerated(
        "transfer/small-messages",
        "A server that takes a client with a limit of 4096 bytes keeps to it.",
        session(m.request(b"large"), TENSOR, limit=4096).binding(
            "net.message-size transfer.frames-contiguous transfer.frames-total"
        ),
        "net.message-size transfer.frames-contiguous",
        expect=sent(LARGE),
    )
    g.tolerated(
        "transfer/several-buffers",
        "A tensor's buffers go end to end.",
        session(m.request(b"sparse"), TENSOR),
        "transfer.frames-total",
        ours=sent(CSR),
    )
    g.accept(
        "transfer/abandoned",
        "The client hangs up right after its request, and the server lives on.",
        session(m.request(b"large"), HangUp()),
        "hello.server-first",
        expect=VERSION_1,
    )


def _requests(g: Pack) -> None:
    g.reject(
        "request/unknown-key",
        "No tensor has this key.",
        MATRIX_CASE.becomes(
            "the key is not in the fixture",
            session(m.request(b"absent"), TENSOR).demanding("error", Code.UNKNOWN_TENSOR),
        ),
        "net.error-encoding",
    )
    for name, device in (("absent-device", HEXAGON), ("private-device", PRIVATE_DEVICE)):
        g.reject(
            f"request/{name}",
            "A device that was not advertised never gives way to the CPU.",
            MATRIX_CASE.becomes(
                f"preferred_device = {device}",
                session(m.request(b"matrix", device=device), TENSOR, devices=(device, 0)).demanding(
                    "error code" if device == HEXAGON else "error", Code.DEVICE_UNAVAILABLE
                ),
            ),
            "negotiation.device-unavailable",
            grades="negotiation.device-reported",
        )
    for name, description, asked, clauses in [
        (
            "no-transcoding",
            "Without ALLOW_TRANSCODE, a layout that is not stored is not used.",
            m.request(b"matrix", [2]),
            "negotiation.native-layout",
        ),
        (
            "stored-first",
            "The first preference wins when it is the stored layout.",
            m.request(b"matrix", [1, 2], flags=m.ALLOW_TRANSCODE),
            "negotiation.first-layout",
        ),
        (
            "private-layout",
            "A private preference that is not understood is passed over.",
            m.request(b"matrix", [(0xF7, b"\x02\x00\x00"), 1], flags=m.ALLOW_TRANSCODE),
            "hello.unknown-layout-entry negotiation.first-layout",
        ),
    ]:
        g.accept(
            f"request/{name}", description, session(asked, TENSOR), clauses, expect=sent(MATRIX)
        )
    g.tolerated(
        "request/alignment",
        "The handle declares the alignment that was asked for.",
        session(m.request(b"matrix", alignment=8192), TENSOR),
        "request.encoding",
        expect=sent(MATRIX),
        ours={"sent.tensor[0].alignment": "8192"},
    )
    for name, edit, bad, clause in [
        (
            "alignment-48",
            "min_alignment = 48",
            m.request(b"matrix", alignment=48),
            "request.alignment",
        ),
        (
            "reserved-flag",
            "request_flags = 4",
            m.request(b"matrix", flags=4),
            "request.reserved-flags",
        ),
        ("short", "the flags are missing", GET[0].shortened(4), "request.encoding"),
        (
            "long-key",
            "the key's length is 2^32-1",
            Message(GET[0].type, b"\xff" * 21),
            "request.encoding",
        ),
    ]:
        g.refused(
            f"request/{name}",
            f"In a request, {edit}.",
            MATRIX_CASE.becomes(edit, session(bad, TENSOR)),
            clause,
        )
    for name, edit, clause, said in [
        (
            "no-standard-class",
            "lists only unified memory",
            "negotiation.memory-class",
            hello(classes=(2,)),
        ),
        (
            "descriptor-too-large",
            "takes 76 bytes a message, and the descriptor needs 77",
            "net.message-size",
            hello(limit=76),
        ),
    ]:
        g.refused(
            f"request/{name}",
            f"The client {edit}.",
            MATRIX_CASE.becomes(f"the hello {edit}", raw(said, Await("hello"), *GET)),
            clause,
        )
    g.refused(
        "request/stream-0",
        "A request is on the reserved stream.",
        MATRIX_CASE.becomes("stream_id = 0", session(GET[0].on(0), Await("tensor"))),
        "net.header",
    )
    g.refused(
        "request/stray-frame",
        "A frame comes with nothing before it.",
        MATRIX_CASE.becomes("a frame replaces the request", session(m.frame(0, b"x"), REFUSAL)),
        "transfer.descriptor-first",
    )


def _streams(g: Pack) -> None:
    far = 0xFEDCBA98
    g.accept(
        "streams/large-id",
        "A stream id is opaque, and all its 32 bits come back.",
        raw(hello().on(far), Await("hello"), GET[0].on(far), Await("tensor", far)),
        "net.header",
        expect=sent(MATRIX),
    )
    g.tolerated(
        "streams/multiplexed",
        "Three requests are open at once.",
        session(
            *(m.request(key).on(i) for i, key in ((3, b"large"), (5, b"empty"), (4, b"matrix"))),
            *(Await("tensor", i) for i in (3, 5, 4)),
        ),
        "net.header transfer.order",
        ours=sent(LARGE, EMPTY, MATRIX),
    )
    g.tolerated(
        "streams/after-error",
        "An ERROR ends its own stream, and no other.",
        session(
            m.request(b"absent").on(2), Await("error", 2), GET[0].on(3), Await("tensor", 3)
        ).binding("net.error-closes"),
        "net.error-closes",
        expect=sent(MATRIX),
    )
