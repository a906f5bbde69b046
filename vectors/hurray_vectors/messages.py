"""The messages of interchange.md, with their fields as docs/operations.md names them."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from .descriptor import Descriptor
from .tensor import Tensor
from .values import Hex, Value, integers


class Type(IntEnum):
    CLIENT_HELLO = 1
    SERVER_HELLO = 2
    TENSOR_REQUEST = 3
    TENSOR_DESCRIPTOR = 4
    TENSOR_DATA = 5
    TENSOR_DATA_END = 6
    TENSOR_PUT = 7
    TENSOR_PUT_ACK = 8
    ERROR = 9
    PING = 10
    PONG = 11
    RDMA_REGISTER = 12
    RDMA_READY = 13


class Code(IntEnum):
    PROTOCOL_VERSION_MISMATCH = 1
    UNKNOWN_TENSOR = 2
    LAYOUT_UNAVAILABLE = 3
    TRANSCODE_LIMIT_EXCEEDED = 4
    DEVICE_UNAVAILABLE = 5
    INVALID_MESSAGE = 6
    MESSAGE_TOO_LARGE = 7
    SHARD_MISMATCH = 8


TRANSCODING, PARALLEL_STREAMS, RDMA_DATA_PLANE, RDMA_GPUDIRECT = 1, 2, 4, 8
ALLOW_TRANSCODE, PARALLEL_OK = 1, 2

# A tag, or a private tag and its metadata.
LayoutEntry = int | tuple[int, bytes]
CORE_LAYOUTS = tuple(range(0x01, 0x0C))


@dataclass(frozen=True)
class Message:
    """Any message, valid or not. `length` replaces the true `payload_length`."""

    type: int
    payload: bytes = b""
    named: Mapping[str, Value] = field(default_factory=dict)
    stream: int = 1
    length: int | None = None

    def on(self, stream: int) -> "Message":
        return replace(self, stream=stream)

    def shortened(self, by: int) -> "Message":
        """A whole message whose payload lacks its last bytes."""
        return replace(self, payload=self.payload[:-by])

    def cut(self, by: int) -> "Message":
        """A message that stops short of its `payload_length`."""
        return replace(self, payload=self.payload[:-by], length=len(self.payload))

    def encode(self) -> bytes:
        length = len(self.payload) if self.length is None else self.length
        return struct.pack("<III", self.type, self.stream, length) + self.payload

    def fields(self) -> dict[str, Value]:
        return {**_numbers(message_type=self.type, stream_id=self.stream), **self.named}


def _numbers(**named: int) -> dict[str, Value]:
    return {name: str(int(value)) for name, value in named.items()}


def _counted(code: str, data: bytes) -> bytes:
    return struct.pack(f"<{code}", len(data)) + data


def _layouts(entries: Sequence[LayoutEntry]) -> tuple[bytes, dict[str, Value]]:
    data, named = struct.pack("<H", len(entries)), _numbers(layout_count=len(entries))
    for i, entry in enumerate(entries):
        tag, metadata = entry if isinstance(entry, tuple) else (entry, None)
        data += bytes([tag])
        named[f"layout[{i}].tag"] = str(tag)
        if metadata is not None:
            data += _counted("H", metadata)
            named[f"layout[{i}].metadata"] = Hex.of(metadata)
    return data, named


def hello(
    type: Type,
    *,
    version: int = 1,
    limit: int = 1 << 24,
    flags: int = 0,
    layouts: Sequence[LayoutEntry] = CORE_LAYOUTS,
    devices: Sequence[int] = (0,),
    classes: Sequence[int] | None = (0,),
) -> Message:
    """With `classes` None, that list is absent."""
    listed, named = _layouts(layouts)
    payload = struct.pack("<IIQ", version, limit, flags) + listed + _counted("H", bytes(devices))
    named = (
        _numbers(protocol_version=version, max_message_size=limit, capability_flags=flags) | named
    )
    named["devices"] = integers(devices)
    if classes is not None:
        payload += _counted("H", bytes(classes))
        named["memory_classes"] = integers(classes)
    return Message(type, payload, named)


def request(
    key: bytes,
    layouts: Sequence[LayoutEntry] = (),
    *,
    device: int = 0,
    alignment: int = 64,
    flags: int = 0,
) -> Message:
    listed, named = _layouts(layouts)
    named |= _numbers(preferred_device=device, min_alignment=alignment, request_flags=flags)
    payload = _counted("I", key) + listed + struct.pack("<BII", device, alignment, flags)
    return Message(Type.TENSOR_REQUEST, payload, {"key": Hex.of(key), **named})


def descriptor(described: Descriptor, total: int, index: int = 0, shards: int = 1) -> Message:
    encoded = described.encode()
    named = _numbers(total_data_bytes=total, shard_index=index, total_shards=shards)
    payload = encoded + struct.pack("<QII", total, index, shards)
    return Message(Type.TENSOR_DESCRIPTOR, payload, {"descriptor": Hex.of(encoded), **named})


def frame(offset: int, data: bytes) -> Message:
    named = _numbers(byte_offset_in_buffer=offset) | {"data": Hex.of(data)}
    return Message(Type.TENSOR_DATA, struct.pack("<Q", offset) + data, named)


def put(key: bytes, described: Descriptor, total: int) -> Message:
    encoded = described.encode()
    payload = _counted("I", key) + _counted("I", encoded) + struct.pack("<Q", total)
    named = {"key": Hex.of(key), "descriptor": Hex.of(encoded), **_numbers(total_data_bytes=total)}
    return Message(Type.TENSOR_PUT, payload, named)


def error(code: int, text: str) -> Message:
    named = _numbers(error_code=code) | {"error_message": Hex.of(text.encode())}
    return Message(Type.ERROR, struct.pack("<I", code) + _counted("I", text.encode()), named)


def rdma_register(address: int, length: int, rkey: bytes) -> Message:
    named = _numbers(remote_addr=address, length=length) | {"rkey": Hex.of(rkey)}
    payload = struct.pack("<QQ", address, length) + _counted("I", rkey)
    return Message(Type.RDMA_REGISTER, payload, named)


END = Message(Type.TENSOR_DATA_END)
ACK = Message(Type.TENSOR_PUT_ACK)
PING = Message(Type.PING)
PONG = Message(Type.PONG)
RDMA_READY = Message(Type.RDMA_READY)


def body(tensor: Tensor, size: int = 1000) -> list[Message]:
    """Frames of `size` bytes over the buffers end to end (ruling network-profile), and the end."""
    data = b"".join(tensor.data)
    return [*(frame(at, data[at : at + size]) for at in range(0, len(data), size)), END]


def transfer(tensor: Tensor, size: int = 1000, index: int = 0, shards: int = 1) -> list[Message]:
    """A server's answer."""
    total = sum(map(len, tensor.data))
    return [descriptor(tensor.descriptor, total, index, shards), *body(tensor, size)]


def push(key: bytes, tensor: Tensor, size: int = 1000) -> list[Message]:
    """A client's put."""
    return [put(key, tensor.descriptor, sum(map(len, tensor.data))), *body(tensor, size)]
