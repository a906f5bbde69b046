"""What every server must do. Only `either` cases use a second stream or a second request."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ... import messages as m
from ...case import Case
from ...messages import Code, Message, Type
from .._containers.samples import CSR, EMPTY, MATRIX, SCALAR, VECTOR
from .fixture import COLUMNS, FILE, LARGE, UNICODE_KEY, sent
from .script import REFUSAL, Await, HangUp, Oversize, Step, Transcript

TENSOR = Await("tensor", 1)
GET = (m.request(b"matrix"), TENSOR)
VERSION_1 = {"sent.protocol_version": "1"}
HEXAGON, PRIVATE_DEVICE = 0x06, 0xFD


def hello(**fields: Any) -> Message:
    return m.hello(Type.CLIENT_HELLO, **fields)


def raw(name: str, description: str, *steps: Step) -> Transcript:
    return Transcript(f"network/server/{name}", description, "serve", steps, {"fixture": FILE})


def session(name: str, description: str, *steps: Step, **fields: Any) -> Transcript:
    return raw(name, description, hello(**fields), Await("hello"), *steps)


# The first case gives the fixture its path.
MATRIX_CASE = replace(
    session("", "The server sends the fixture's matrix.", *GET), id="network/fixture"
).accept(
    "net.header hello.encoding request.encoding transfer.encoding transfer.order "
    "transfer.has-frames negotiation.preferred-device negotiation.device-reported "
    "negotiation.class-reported net.sync-mode net.invalid-type net.private-type",
    sent(MATRIX),
)


def cases() -> Iterator[Case]:
    yield MATRIX_CASE
    for section in (_hello, _framing, _transfers, _requests, _streams):
        yield from section()


def _hello() -> Iterator[Case]:
    plain = session("hello/plain", "A hello is answered with a hello.").accept(
        "hello.server-first hello.encoding hello.version hello.reserved-flags hello.gpudirect-flag",
        VERSION_1,
    )
    yield plain
    yield session(
        "hello/private-layouts",
        "Private layout entries, with and without metadata, are skipped.",
        *GET,
        layouts=[(0xF7, b"\x01\xf0\xff\xff\x00"), 1, (0xFE, b""), 2],
    ).accept("hello.layout-entry hello.unknown-layout-entry", sent(MATRIX))
    for name, classes in (("absent", None), ("empty", ())):
        case = session(
            f"hello/classes-{name}",
            f"An {name} list of memory classes means standard memory.",
            *GET,
            classes=classes,
        )
        clauses = "hello.encoding negotiation.memory-class"
        if classes is None:
            yield case.binding("negotiation.memory-class").tolerated(clauses, sent(MATRIX))
        else:
            yield case.accept(clauses, sent(MATRIX))
    yield raw(
        "hello/newer-client",
        "A client of version 2 gets a version that is no newer, or ERROR.",
        hello(version=2),
        Await("hello error"),
    ).accept("hello.version", VERSION_1, {"sent.protocol_version": "2"}, {"sent.error_code": "_"})
    yield (
        session("hello/version-0", "No version is as old as the client's.", version=0)
        .demanding("error close", Code.PROTOCOL_VERSION_MISMATCH)
        .reject("hello.refusal", plain, "protocol_version = 0")
    )
    for stream in (0, 9):
        yield raw(
            f"hello/stream-{stream}",
            f"A hello on stream {stream} is answered there.",
            hello().on(stream),
            Await("hello"),
        ).tolerated("hello.server-first", VERSION_1, {"sent.hello_stream": str(stream)})
    for name, description, first, clause in [
        ("tiny-limit", "leaves no room for data", hello(limit=8), "hello.refusal"),
        ("reserved-flag", "sets capability bit 4", hello(flags=16), "hello.reserved-flags"),
        ("lone-gpudirect", "offers GPUDirect alone", hello(flags=8), "hello.gpudirect-flag"),
        ("short", "stops inside its device list", hello().shortened(4), "hello.encoding"),
        ("missing", "is replaced by a request", GET[0], "hello.client-first"),
    ]:
        yield raw(f"hello/{name}", f"The hello {description}.", first, Await("hello")).refused(
            clause, plain, f"the hello {description}"
        )


def _framing() -> Iterator[Case]:
    ping = session("ping", "A PING gets a PONG.", m.PING, Await("pong")).accept(
        "net.ping", {"sent.pong_stream": "_"}
    )
    yield ping
    yield session(
        "ping-payload",
        "A PING with a payload, on a stream of its own, is answered there.",
        Message(Type.PING, b"are you there", stream=7),
        Await("pong"),
    ).tolerated("net.ping", None, {"sent.pong_stream": "7"})
    yield session(
        "framing/one-write",
        "Two messages that come in one write are both read.",
        m.PING,
        *GET,
        Await("pong"),
    ).tolerated("net.payload-length net.ping", sent(MATRIX))
    yield (
        session("framing/bytewise", "Messages may come a byte at a time.", *GET)
        .bytewise()
        .accept("net.payload-length", sent(MATRIX))
    )
    for name, tag, payload in [
        ("0", 0, b""),
        ("next", 0x0E, b"unknown"),
        ("private", 0xF3, b""),
        ("invalid", 0xFF, b""),
        ("high-bits", 0x0100000A, b""),
    ]:
        case = session(
            f"framing/type-{name}",
            f"Message type {tag:#x} is not known.",
            Message(tag, payload),
            Await("pong"),
        ).demanding("error", Code.INVALID_MESSAGE)
        edit = f"message_type = {tag}"
        if name == "private":  # The server may have an extension of its own there.
            yield case.refused("net.private-type", ping, edit)
        else:
            yield case.reject("net.unknown-type", ping, edit)
    yield (
        session(
            "framing/too-large",
            "A message is one byte above the server's limit.",
            Oversize(Type.PING, 1),
            Await("pong"),
        )
        .demanding("error", Code.MESSAGE_TOO_LARGE)
        .reject("net.message-size", ping, "payload_length is above max_message_size")
    )
    yield session(
        "framing/cut", "The client hangs up inside a request.", GET[0].cut(4), HangUp(), TENSOR
    ).reject("net.payload-length", MATRIX_CASE, "the request's last 4 bytes never come")


def _transfers() -> Iterator[Case]:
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
        yield session(f"transfer/{name}", description, m.request(key), TENSOR).accept(
            clauses, sent(tensor)
        )
    yield (
        session(
            "transfer/small-messages",
            "A server that takes a client with a limit of 4096 bytes keeps to it.",
            m.request(b"large"),
            TENSOR,
            limit=4096,
        )
        .binding("net.message-size transfer.frames-contiguous transfer.frames-total")
        .tolerated("net.message-size transfer.frames-contiguous", sent(LARGE))
    )
    yield session(
        "transfer/several-buffers",
        "A tensor's buffers go end to end.",
        m.request(b"sparse"),
        TENSOR,
    ).tolerated("transfer.frames-total", None, sent(CSR))
    yield session(
        "transfer/abandoned",
        "The client hangs up right after its request, and the server lives on.",
        m.request(b"large"),
        HangUp(),
    ).accept("hello.server-first", VERSION_1)


def _requests() -> Iterator[Case]:
    yield (
        session("request/unknown-key", "No tensor has this key.", m.request(b"absent"), TENSOR)
        .demanding("error", Code.UNKNOWN_TENSOR)
        .reject("net.error-encoding", MATRIX_CASE, "the key is not in the fixture")
    )
    for name, device in (("absent-device", HEXAGON), ("private-device", PRIVATE_DEVICE)):
        yield (
            session(
                f"request/{name}",
                "A device that was not advertised never gives way to the CPU.",
                m.request(b"matrix", device=device),
                TENSOR,
                devices=(device, 0),
            )
            .demanding("error code" if device == HEXAGON else "error", Code.DEVICE_UNAVAILABLE)
            .reject("negotiation.device-unavailable", MATRIX_CASE, f"preferred_device = {device}")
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
        yield session(f"request/{name}", description, asked, TENSOR).accept(clauses, sent(MATRIX))
    yield session(
        "request/alignment",
        "The handle declares the alignment that was asked for.",
        m.request(b"matrix", alignment=8192),
        TENSOR,
    ).tolerated("request.encoding", sent(MATRIX), {"sent.tensor[0].alignment": "8192"})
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
        yield session(f"request/{name}", f"In a request, {edit}.", bad, TENSOR).refused(
            clause, MATRIX_CASE, edit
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
        yield raw(f"request/{name}", f"The client {edit}.", said, Await("hello"), *GET).refused(
            clause, MATRIX_CASE, f"the hello {edit}"
        )
    yield session(
        "request/stream-0", "A request is on the reserved stream.", GET[0].on(0), Await("tensor")
    ).refused("net.header", MATRIX_CASE, "stream_id = 0")
    yield session(
        "request/stray-frame", "A frame comes with nothing before it.", m.frame(0, b"x"), REFUSAL
    ).refused("transfer.descriptor-first", MATRIX_CASE, "a frame replaces the request")


def _streams() -> Iterator[Case]:
    far = 0xFEDCBA98
    yield raw(
        "streams/large-id",
        "A stream id is opaque, and all its 32 bits come back.",
        hello().on(far),
        Await("hello"),
        GET[0].on(far),
        Await("tensor", far),
    ).tolerated("net.header", sent(MATRIX))
    yield session(
        "streams/multiplexed",
        "Three requests are open at once.",
        *(m.request(key).on(i) for i, key in ((3, b"large"), (5, b"empty"), (4, b"matrix"))),
        *(Await("tensor", i) for i in (3, 5, 4)),
    ).tolerated("net.header transfer.order", None, sent(LARGE, EMPTY, MATRIX))
    yield (
        session(
            "streams/after-error",
            "An ERROR ends its own stream, and no other.",
            m.request(b"absent").on(2),
            Await("error", 2),
            GET[0].on(3),
            Await("tensor", 3),
        )
        .binding("net.error-closes")
        .tolerated("net.error-closes", sent(MATRIX))
    )
