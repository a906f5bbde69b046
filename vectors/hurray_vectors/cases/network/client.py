"""What every client must do. Stream ids count from that of the client's last message."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ... import messages as m
from ...authoring import Pack
from ...case import Values
from ...contents import stream_contents
from ...messages import Code, Message, Type
from ...sections import Buffer
from ...tensor import Tensor, features_of, stream_wire
from ...values import Hex, Stored
from ...variants import Valid
from .._containers.samples import CSR, EMPTY, MATRIX, SCALAR, filled
from .faults import BAD_TRANSFERS, placed
from .fixture import COLUMNS, LARGE, UNICODE_KEY
from .script import REFUSAL, Await, HangUp, Oversize, Step, Transcript


def hello(**fields: Any) -> Message:
    return m.hello(Type.SERVER_HELLO, **fields)


def here(steps: Sequence[Step]) -> list[Step]:
    """A message is made for stream 1, which becomes the stream that the client chose."""
    return [step.on(step.stream - 1) if isinstance(step, Message) else step for step in steps]


def raw(*steps: Step, key: bytes = b"matrix") -> Transcript:
    return Transcript.of("client_get", here([Await("hello"), *steps]), {"key": Hex.of(key)})


def get(*steps: Step, key: bytes = b"matrix", **fields: Any) -> Transcript:
    return raw(hello(**fields), Await("request"), *steps, key=key)


def contents(*tensors: Tensor) -> Values:
    """A client aligns a buffer as it likes, and may say so."""
    found = stream_contents(tensors, Stored(stream_wire(tensors).encode(), ".hrrs"))
    return {name: value for name, value in found.items() if not name.endswith(".alignment")}


def arrives(
    g: Pack, name: str, description: str, clauses: str, *tensors: Tensor, size: int = 1000
) -> Valid:
    answer = [message for tensor in tensors for message in m.transfer(tensor, size)]
    case = get(*answer).needing(*features_of(tensors))
    return g.accept(name, description, case, clauses, expect=contents(*tensors))


ANSWER = m.transfer(MATRIX)
MATRIX_CASE = Valid("network/client/transfer/matrix")


def add(g: Pack) -> None:
    g.accept(
        "transfer/matrix",
        "The client says hello, asks, and gets a matrix.",
        get(*ANSWER),
        "net.header hello.client-first hello.encoding hello.reserved-flags hello.gpudirect-flag "
        "request.encoding request.alignment request.reserved-flags transfer.encoding "
        "net.invalid-type net.private-type",
        expect={"sent.key": Hex.of(b"matrix"), **contents(MATRIX)},
    )
    for section in (_transfers, _hello, _framing, _errors, _bad_transfers):
        section(g)


def _transfers(g: Pack) -> None:
    frames = "transfer.frames-contiguous transfer.frames-total"
    arrives(g, "transfer/scalar", "A scalar has one byte.", "transfer.encoding", SCALAR)
    arrives(g, "transfer/empty", "An empty tensor has no frame.", "transfer.empty-accepted", EMPTY)
    arrives(g, "transfer/odd-frames", "Frames of 5 bytes split elements.", frames, MATRIX, size=5)
    arrives(g, "transfer/large", "A tensor comes in 21 frames.", frames, LARGE)
    arrives(
        g,
        "transfer/columns",
        "The layout is one that the server advertised and the client did not ask for.",
        "negotiation.any-layout",
        COLUMNS,
    )
    arrives(
        g,
        "transfer/newer-descriptor",
        "descriptor_length, not the known fields, says where the transport's fields start.",
        "transfer.encoding header.length-advance",
        filled(replace(MATRIX.descriptor, version_minor=1, trailing=b"\xee" * 21)),
    )
    g.accept(
        "transfer/unicode-key",
        "A key's length counts bytes.",
        get(*ANSWER, key=UNICODE_KEY),
        "request.encoding",
        expect={"sent.key": Hex.of(UNICODE_KEY)},
    )
    g.tolerated(
        "transfer/several-buffers",
        "Frames span buffers.",
        get(*m.transfer(CSR, 24), HangUp()),
        "transfer.frames-total",
        expect=contents(CSR),
    )


def _hello(g: Pack) -> None:
    g.accept(
        "hello/private-layouts",
        "Private layout entries, with and without metadata, are skipped.",
        get(*ANSWER, layouts=[(0xF7, b"\x01\xf0\xff\xff\x00"), 1, (0xFE, b""), 2]),
        "hello.layout-entry hello.unknown-layout-entry",
        expect=contents(MATRIX),
    )
    g.accept(
        "hello/all-capabilities",
        "A server with every capability sends frames.",
        get(*ANSWER, flags=15),
        "hello.encoding",
        expect=contents(MATRIX),
    )
    g.accept(
        "hello/classes-empty",
        "No memory class is listed.",
        get(*ANSWER, classes=()),
        "hello.encoding",
        expect=contents(MATRIX),
    )
    g.accept(
        "hello/classes-absent",
        "The memory classes are absent.",
        get(*ANSWER, classes=None),
        "hello.encoding",
        expect=contents(MATRIX),
    )
    for name, edit, first, clause in [
        ("newer-version", "has version 99", hello(version=99), "hello.version"),
        ("reserved-flag", "sets capability bit 63", hello(flags=2**63), "hello.reserved-flags"),
        ("short", "stops inside its device list", hello().shortened(4), "hello.encoding"),
    ]:
        g.refused(
            f"hello/{name}",
            f"The server's hello {edit}.",
            MATRIX_CASE.becomes(f"the hello {edit}", raw(first, Await("request"), *ANSWER)),
            clause,
        )


def _framing(g: Pack) -> None:
    g.accept(
        "framing/bytewise",
        "Messages may come a byte at a time.",
        get(*ANSWER).bytewise(),
        "net.payload-length",
        expect=contents(MATRIX),
    )
    g.accept(
        "ping",
        "A waiting client answers a PING.",
        get(m.PING, Await("pong"), *ANSWER),
        "net.ping",
        expect=contents(MATRIX),
    )
    g.tolerated(
        "ping-between-frames",
        "A PING on another stream comes in the middle of a tensor.",
        get(
            *m.transfer(MATRIX, 24)[:2], m.PING.on(100), Await("pong"), *m.transfer(MATRIX, 24)[2:]
        ),
        "net.ping",
        expect=contents(MATRIX),
    )
    for name, tag in (("0", 0), ("next", 0x0E), ("invalid", 0xFF), ("high-bits", 0x0100000A)):
        g.reject(
            f"framing/type-{name}",
            f"Message type {tag:#x} is not known.",
            MATRIX_CASE.becomes(
                f"message_type = {tag}",
                get(Message(tag), REFUSAL)
                .demanding("error", Code.INVALID_MESSAGE)
                .caused_by("net.invalid-type" if tag == 0xFF else ""),
            ),
            "net.unknown-type",
        )
    g.reject(
        "framing/too-large",
        "A message is one byte above the client's limit.",
        MATRIX_CASE.becomes(
            "payload_length is above max_message_size",
            get(Oversize(Type.TENSOR_DESCRIPTOR, 0), REFUSAL).demanding(
                "error", Code.MESSAGE_TOO_LARGE
            ),
        ),
        "net.message-size",
    )
    g.reject(
        "framing/cut",
        "The server hangs up inside a frame.",
        MATRIX_CASE.becomes(
            "the frame's last 9 bytes never come", get(ANSWER[0], ANSWER[1].cut(9), HangUp())
        ),
        "net.payload-length",
    )


def _errors(g: Pack) -> None:
    g.reject(
        "error/at-hello",
        "The server refuses the session.",
        MATRIX_CASE.becomes(
            "ERROR replaces the hello",
            raw(m.error(Code.PROTOCOL_VERSION_MISMATCH, "too new"), HangUp()),
        ),
        "hello.refusal",
    )
    for name, code, text in [
        ("unknown-tensor", Code.UNKNOWN_TENSOR, "aucun tenseur trouvé"),
        ("layout-unavailable", Code.LAYOUT_UNAVAILABLE, ""),
        ("private-code", 0xF4, "a reason of its own"),
    ]:
        g.reject(
            f"error/{name}",
            f"The request gets ERROR {int(code)}.",
            MATRIX_CASE.becomes("ERROR replaces the answer", get(m.error(code, text))),
            "net.error-encoding",
        )
    g.reject(
        "error/mid-tensor",
        "An ERROR closes the stream, and what follows it is not the tensor's.",
        MATRIX_CASE.becomes(
            "ERROR comes before the end",
            get(*ANSWER[:2], m.error(0xF0, "the source was lost"), m.END),
        ),
        "net.error-closes",
    )


def _bad_transfers(g: Pack) -> None:
    (data,) = MATRIX.data
    start = ANSWER[0]

    g.refused(
        "bad/frame-first",
        "A frame ahead of its descriptor is no part of the tensor.",
        MATRIX_CASE.becomes(
            "a frame comes first", get(m.frame(0, bytes(len(data))), *ANSWER, HangUp())
        ),
        "transfer.descriptor-first",
        expect=contents(MATRIX),
        grades="transfer.descriptor-first",
    )
    for bad in BAD_TRANSFERS:
        answer = [m.descriptor(bad.tensor.descriptor, bad.total), *bad.body]
        case = get(*answer, HangUp())
        (g.reject if bad.cause else g.refused)(
            f"bad/{bad.name}",
            f"In the answer, {bad.edit}.",
            MATRIX_CASE.becomes(bad.edit, case.caused_by(bad.cause)),
            bad.clause,
        )
    for name, edit, answer, clause in [
        (
            "restarted",
            "a second descriptor comes before the end",
            [start, *ANSWER],
            "transfer.order",
        ),
        (
            "other-class",
            "the memory is host-pinned",
            m.transfer(placed(Buffer(48, memory_class=1))),
            "negotiation.memory-class",
        ),
        ("no-end", "the end message never comes", ANSWER[:2], "transfer.order"),
        (
            "short-descriptor",
            "the shard count is missing",
            [start.shortened(4), *ANSWER[1:]],
            "transfer.encoding",
        ),
    ]:
        case = get(*answer, HangUp())
        g.refused(f"bad/{name}", f"In the answer, {edit}.", MATRIX_CASE.becomes(edit, case), clause)
    bad_magic = replace(start, payload=b"BAAD" + start.payload[4:])
    g.reject(
        "bad/magic",
        "The descriptor is invalid.",
        MATRIX_CASE.becomes("magic = 42 41 41 44 (hex)", get(bad_magic, *ANSWER[1:])),
        "header.magic",
    )
    g.refused(
        "bad/other-device",
        "A client that will not have another device than it asked for says so with ERROR.",
        MATRIX_CASE.becomes(
            "device_tag = 6",
            get(*m.transfer(placed(Buffer(48, device_tag=6))), devices=(0, 6))
            .demanding("error")
            .binding("negotiation.other-device"),
        ),
        "negotiation.other-device",
        grades="negotiation.other-device",
    )
