"""What every client must do. Stream ids count from that of the client's last message."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ... import messages as m
from ...case import Case, Values
from ...contents import stream_contents
from ...messages import Code, Message, Type
from ...sections import Buffer
from ...tensor import Tensor, features_of, stream_wire
from ...values import Hex, Stored
from .._containers.samples import CSR, EMPTY, MATRIX, SCALAR, filled
from .faults import BAD_TRANSFERS, placed
from .fixture import COLUMNS, LARGE, UNICODE_KEY
from .script import REFUSAL, Await, HangUp, Oversize, Step, Transcript


def hello(**fields: Any) -> Message:
    return m.hello(Type.SERVER_HELLO, **fields)


def here(steps: Sequence[Step]) -> list[Step]:
    """A message is made for stream 1, which becomes the stream that the client chose."""
    return [step.on(step.stream - 1) if isinstance(step, Message) else step for step in steps]


def raw(name: str, description: str, *steps: Step, key: bytes = b"matrix") -> Transcript:
    script = here([Await("hello"), *steps])
    return Transcript(
        f"network/client/{name}", description, "client_get", script, {"key": Hex.of(key)}
    )


def get(
    name: str, description: str, *steps: Step, key: bytes = b"matrix", **fields: Any
) -> Transcript:
    return raw(name, description, hello(**fields), Await("request"), *steps, key=key)


def contents(*tensors: Tensor) -> Values:
    """A client aligns a buffer as it likes, and may say so."""
    found = stream_contents(tensors, Stored(stream_wire(tensors).encode(), ".hrrs"))
    return {name: value for name, value in found.items() if not name.endswith(".alignment")}


def arrives(name: str, description: str, clauses: str, *tensors: Tensor, size: int = 1000) -> Case:
    answer = [message for tensor in tensors for message in m.transfer(tensor, size)]
    case = get(name, description, *answer).needing(*features_of(tensors))
    return case.accept(clauses, contents(*tensors))


ANSWER = m.transfer(MATRIX)
MATRIX_CASE = get(
    "transfer/matrix", "The client says hello, asks, and gets a matrix.", *ANSWER
).accept(
    "net.header hello.client-first hello.encoding hello.reserved-flags hello.gpudirect-flag "
    "request.encoding request.alignment request.reserved-flags transfer.encoding "
    "net.invalid-type net.private-type",
    {"sent.key": Hex.of(b"matrix"), **contents(MATRIX)},
)


def cases() -> Iterator[Case]:
    yield MATRIX_CASE
    for section in (_transfers, _hello, _framing, _errors, _bad_transfers):
        yield from section()


def _transfers() -> Iterator[Case]:
    frames = "transfer.frames-contiguous transfer.frames-total"
    yield arrives("transfer/scalar", "A scalar has one byte.", "transfer.encoding", SCALAR)
    yield arrives(
        "transfer/empty", "An empty tensor has no frame.", "transfer.empty-accepted", EMPTY
    )
    yield arrives(
        "transfer/odd-frames", "Frames of 5 bytes split elements.", frames, MATRIX, size=5
    )
    yield arrives("transfer/large", "A tensor comes in 21 frames.", frames, LARGE)
    yield arrives(
        "transfer/columns",
        "The layout is one that the server advertised and the client did not ask for.",
        "negotiation.any-layout",
        COLUMNS,
    )
    yield arrives(
        "transfer/newer-descriptor",
        "descriptor_length, not the known fields, says where the transport's fields start.",
        "transfer.encoding header.length-advance",
        filled(replace(MATRIX.descriptor, version_minor=1, trailing=b"\xee" * 21)),
    )
    yield get(
        "transfer/unicode-key", "A key's length counts bytes.", *ANSWER, key=UNICODE_KEY
    ).accept("request.encoding", {"sent.key": Hex.of(UNICODE_KEY)})
    yield get(
        "transfer/several-buffers", "Frames span buffers.", *m.transfer(CSR, 24), HangUp()
    ).tolerated("transfer.frames-total", contents(CSR))


def _hello() -> Iterator[Case]:
    yield get(
        "hello/private-layouts",
        "Private layout entries, with and without metadata, are skipped.",
        *ANSWER,
        layouts=[(0xF7, b"\x01\xf0\xff\xff\x00"), 1, (0xFE, b""), 2],
    ).accept("hello.layout-entry hello.unknown-layout-entry", contents(MATRIX))
    yield get(
        "hello/all-capabilities", "A server with every capability sends frames.", *ANSWER, flags=15
    ).accept("hello.encoding", contents(MATRIX))
    yield get("hello/classes-empty", "No memory class is listed.", *ANSWER, classes=()).accept(
        "hello.encoding", contents(MATRIX)
    )
    yield get(
        "hello/classes-absent", "The memory classes are absent.", *ANSWER, classes=None
    ).tolerated("hello.encoding", contents(MATRIX))
    for name, edit, first, clause in [
        ("newer-version", "has version 99", hello(version=99), "hello.version"),
        ("reserved-flag", "sets capability bit 63", hello(flags=2**63), "hello.reserved-flags"),
        ("short", "stops inside its device list", hello().shortened(4), "hello.encoding"),
    ]:
        yield raw(
            f"hello/{name}", f"The server's hello {edit}.", first, Await("request"), *ANSWER
        ).refused(clause, MATRIX_CASE, f"the hello {edit}")


def _framing() -> Iterator[Case]:
    yield (
        get("framing/bytewise", "Messages may come a byte at a time.", *ANSWER)
        .bytewise()
        .accept("net.payload-length", contents(MATRIX))
    )
    yield get("ping", "A waiting client answers a PING.", m.PING, Await("pong"), *ANSWER).accept(
        "net.ping", contents(MATRIX)
    )
    yield get(
        "ping-between-frames",
        "A PING on another stream comes in the middle of a tensor.",
        *m.transfer(MATRIX, 24)[:2],
        m.PING.on(100),
        Await("pong"),
        *m.transfer(MATRIX, 24)[2:],
    ).tolerated("net.ping", contents(MATRIX))
    for name, tag in (("0", 0), ("next", 0x0E), ("invalid", 0xFF), ("high-bits", 0x0100000A)):
        yield (
            get(
                f"framing/type-{name}",
                f"Message type {tag:#x} is not known.",
                Message(tag),
                REFUSAL,
            )
            .demanding("error", Code.INVALID_MESSAGE)
            .caused_by("net.invalid-type" if tag == 0xFF else "")
            .reject("net.unknown-type", MATRIX_CASE, f"message_type = {tag}")
        )
    yield (
        get(
            "framing/too-large",
            "A message is one byte above the client's limit.",
            Oversize(Type.TENSOR_DESCRIPTOR, 0),
            REFUSAL,
        )
        .demanding("error", Code.MESSAGE_TOO_LARGE)
        .reject("net.message-size", MATRIX_CASE, "payload_length is above max_message_size")
    )
    yield get(
        "framing/cut", "The server hangs up inside a frame.", ANSWER[0], ANSWER[1].cut(9), HangUp()
    ).reject("net.payload-length", MATRIX_CASE, "the frame's last 9 bytes never come")


def _errors() -> Iterator[Case]:
    yield raw(
        "error/at-hello",
        "The server refuses the session.",
        m.error(Code.PROTOCOL_VERSION_MISMATCH, "too new"),
        HangUp(),
    ).reject("hello.refusal", MATRIX_CASE, "ERROR replaces the hello")
    for name, code, text in [
        ("unknown-tensor", Code.UNKNOWN_TENSOR, "aucun tenseur trouvé"),
        ("layout-unavailable", Code.LAYOUT_UNAVAILABLE, ""),
        ("private-code", 0xF4, "a reason of its own"),
    ]:
        yield get(
            f"error/{name}", f"The request gets ERROR {int(code)}.", m.error(code, text)
        ).reject("net.error-encoding", MATRIX_CASE, "ERROR replaces the answer")
    yield get(
        "error/mid-tensor",
        "An ERROR closes the stream, and what follows it is not the tensor's.",
        *ANSWER[:2],
        m.error(0xF0, "the source was lost"),
        m.END,
    ).reject("net.error-closes", MATRIX_CASE, "ERROR comes before the end")


def _bad_transfers() -> Iterator[Case]:
    (data,) = MATRIX.data
    start = ANSWER[0]

    yield get(
        "bad/frame-first",
        "A frame ahead of its descriptor is no part of the tensor.",
        m.frame(0, bytes(len(data))),
        *ANSWER,
        HangUp(),
    ).refused("transfer.descriptor-first", MATRIX_CASE, "a frame comes first", contents(MATRIX))
    for bad in BAD_TRANSFERS:
        answer = [m.descriptor(bad.tensor.descriptor, bad.total), *bad.body]
        case = get(f"bad/{bad.name}", f"In the answer, {bad.edit}.", *answer, HangUp())
        yield case.caused_by(bad.cause).refused(bad.clause, MATRIX_CASE, bad.edit)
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
        case = get(f"bad/{name}", f"In the answer, {edit}.", *answer, HangUp())
        yield case.refused(clause, MATRIX_CASE, edit)
    bad_magic = replace(start, payload=b"BAAD" + start.payload[4:])
    yield get("bad/magic", "The descriptor is invalid.", bad_magic, *ANSWER[1:]).reject(
        "header.magic", MATRIX_CASE, "magic = 42 41 41 44 (hex)"
    )
    yield (
        get(
            "bad/other-device",
            "A client that will not have another device than it asked for says so with ERROR.",
            *m.transfer(placed(Buffer(48, device_tag=6))),
            devices=(0, 6),
        )
        .demanding("error")
        .binding("negotiation.other-device")
        .refused("negotiation.other-device", MATRIX_CASE, "device_tag = 6")
    )
