"""Single messages, decoded and encoded. The RDMA messages can be shown in no other way."""

from collections.abc import Iterator

from ... import messages as m
from ...case import Case
from ...messages import Code, Message, Type
from ...values import Hex
from .._containers.samples import MATRIX
from .fixture import UNICODE_KEY

_LAYOUTS: list[m.LayoutEntry] = [2, (0xF0, b""), 0x40, (0xFE, b"\x01\x02\x03"), 1]

# Name: message, clauses, the bytes to take off so that a field is cut.
_MESSAGES: dict[str, tuple[Message, str, int]] = {
    "client-hello": (
        m.hello(Type.CLIENT_HELLO, flags=3, layouts=_LAYOUTS, devices=(1, 0), classes=(0, 2)),
        "hello.encoding hello.layout-entry",
        1,
    ),
    "server-hello": (m.hello(Type.SERVER_HELLO, limit=2**32 - 1, flags=15), "hello.encoding", 4),
    "request": (
        m.request(UNICODE_KEY, _LAYOUTS, device=1, alignment=4096, flags=3),
        "request.encoding hello.layout-entry",
        1,
    ),
    "descriptor": (m.descriptor(MATRIX.descriptor, 48), "transfer.encoding", 1),
    "data": (m.frame(2**40 + 5, b"\x00\xff\x10"), "transfer.encoding", 4),
    "data-end": (m.END, "transfer.encoding", 0),
    "put": (m.put(b"weights", MATRIX.descriptor, 48), "put.encoding", 1),
    "put-ack": (m.ACK, "put.encoding", 0),
    "error": (m.error(Code.SHARD_MISMATCH, "désaccord"), "net.error-encoding", 1),
    "ping": (m.PING, "net.header", 0),
    "pong": (m.PONG, "net.header", 0),
    "rdma-register": (
        m.rdma_register(0xFFFF8000DEADB000, 2**33, b"\x78\x56\x34\x12"),
        "rdma.encoding",
        1,
    ),
    "rdma-register-long-key": (
        m.rdma_register(4096, 48, bytes(range(256)) + b"+"),
        "rdma.encoding",
        260,
    ),
    "rdma-ready": (m.RDMA_READY, "rdma.encoding", 0),
}


def cases() -> Iterator[Case]:
    for name, (plain, clauses, cut) in _MESSAGES.items():
        message, named = plain.on(0x80010203), tuple(clauses.split())
        encoded, title = {"bytes": Hex.of(message.encode())}, Type(message.type).name
        valid = Case(
            id=f"network/message/{name}",
            description=f"The fields of a {title}.",
            operation="decode_message",
            input=encoded,
            grade="accept",
            clauses=named,
            expect={**message.fields(), "payload_length": str(len(message.payload))},
        )
        yield valid
        yield Case(
            id=f"{valid.id}/encode",
            description=f"The bytes of a {title}.",
            operation="encode_message",
            input=message.fields(),
            grade="accept",
            clauses=named,
            expect=encoded,
        )
        if cut:
            yield Case(
                id=f"{valid.id}/short",
                description=f"The payload of a {title} ends inside a field.",
                operation="decode_message",
                input={"bytes": Hex.of(message.shortened(cut).encode())},
                grade="reject",
                clauses=named[:1],
                twin=valid.id,
                edit=f"the payload loses {cut} of its bytes",
            )
