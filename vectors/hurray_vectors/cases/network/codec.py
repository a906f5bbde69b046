"""Single messages, decoded and encoded. The RDMA messages can be shown in no other way."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from ... import messages as m
from ...authoring import Pack
from ...messages import Code, Message, Type
from ...request import Plain, Request
from ...sections import Buffer, Shard
from ...values import Hex
from ...variants import Valid
from .._containers.samples import MATRIX
from .faults import placed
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


_STREAM = 0x80010203


def add(g: Pack) -> None:
    _round_trips(g)
    for name, twin, edit, message, clause in _faults():
        g.refused(
            f"{twin}/{name}",
            f"In a single message, {edit}. A decoder may leave that to its session.",
            Valid(f"{g.name}/{twin}").becomes(edit, _decoding(message.on(_STREAM))),
            clause,
        )


def _decoding(message: Message) -> Request:
    return Request({"bytes": Hex.of(message.encode())}, operation="decode_message")


def _faults() -> Iterator[tuple[str, str, str, Message, str]]:
    """A name, the twin's name, the edit, the message, and the clause."""
    kinds = {"unknown": (0x00, 0x0E, 0xEF, 0x100), "private": (0xF0, 0xFE), "invalid": (0xFF,)}
    for kind, tags in kinds.items():
        for tag in tags:
            yield (
                f"type-{tag:02x}",
                "ping",
                f"message_type = {tag}",
                Message(tag),
                f"net.{kind}-type",
            )
    for twin, (message, clauses, _) in _MESSAGES.items():
        # These three take a payload of any length.
        if message.type not in (Type.TENSOR_DATA, Type.PING, Type.PONG):
            longer = replace(message, payload=message.payload + b"\0")
            yield "long", twin, "a byte follows the last field", longer, clauses.split()[0]
    for twin in ("request", "put"):
        message = _MESSAGES[twin][0]
        bad = replace(message, payload=message.payload[:4] + b"\xff" + message.payload[5:])
        yield "key-not-utf8", twin, "the key starts with 0xFF", bad, f"{twin}.encoding"

    described = MATRIX.descriptor
    waiting = placed(Buffer(48, device_tag=1, sync_mode=1)).descriptor
    edit = "the buffer waits on an event"
    yield "sync-mode", "descriptor", edit, m.descriptor(waiting, 48), "net.sync-mode"
    shard = replace(described, shard=Shard((6, 4), (3, 0)))
    for name, index, count in (("index-at-count", 2, 2), ("no-shards", 0, 0)):
        edit, message = f"it is shard {index} of {count}", m.descriptor(shard, 48, index, count)
        yield name, "descriptor", edit, message, "parallel.shard-fields"
    put, inner = _MESSAGES["put"][0], described.encode()
    prefix, longer_prefix = (struct.pack("<I", len(inner) + more) for more in (0, 1))
    padded = replace(
        put, payload=put.payload.replace(prefix + inner, longer_prefix + inner + b"\0")
    )
    yield (
        "padded-descriptor",
        "put",
        "the length prefix passes descriptor_length",
        padded,
        "put.encoding",
    )


def _round_trips(g: Pack) -> None:
    for name, (plain, clauses, cut) in _MESSAGES.items():
        message, title = plain.on(_STREAM), Type(plain.type).name
        decoding = _decoding(message)
        fields: Plain = {**message.fields(), "payload_length": len(message.payload)}
        valid = g.accept(name, f"The fields of a {title}.", decoding, clauses, expect=fields)
        encoding = Request(message.fields(), operation="encode_message").expecting(decoding.input)
        g.accept(f"{name}/encode", f"The bytes of a {title}.", encoding, clauses)
        if cut:
            edit = f"the payload loses {cut} of its bytes"
            g.reject(
                f"{name}/short",
                f"The payload of a {title} ends inside a field.",
                valid.becomes(edit, _decoding(message.shortened(cut))),
                clauses.split()[0],
            )
