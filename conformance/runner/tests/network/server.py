"""A small server of the fixture, on a loopback port, with one fault or none.

"eccentric" is no fault: it takes every liberty that the specification leaves.
"""

import contextlib
import socket
import struct
import threading

import rdma
import wire
from wire import Refusal


def read_fixture(path):
    """Each name's descriptor and data."""
    image = path.read_bytes()
    (at,) = struct.unpack_from("<Q", image, len(image) - 40)
    (count,) = struct.unpack_from("<Q", image, at)
    at, tensors = at + 8, {}
    for _ in range(count):
        (size,) = struct.unpack_from("<H", image, at)
        start, length, data, data_length, _ = struct.unpack_from("<QIQQI", image, at + 2 + size)
        tensors[image[at + 2 :][:size]] = image[start:][:length], image[data:][:data_length]
        at += 2 + size + 32
    return tensors


def shard_of(descriptor, data, first, rows):
    """Some rows of a plain row-major matrix."""
    height, width = struct.unpack_from("<QQ", descriptor, 20)
    row = len(data) // height
    shard = bytearray(descriptor + struct.pack("<4Q", height, width, first, 0))
    struct.pack_into("<II", shard, 6, len(shard), 2)
    struct.pack_into("<Q", shard, 20, rows)
    struct.pack_into("<Q", shard, 45, rows * row)
    return bytes(shard), data[first * row :][: rows * row]


class Server:
    def __init__(self, fixture, fault):
        self.tensors, self.fault = read_fixture(fixture), fault
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.dead = self.offers = False
        self.thread = threading.Thread(target=self.accept_all)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.fault = "stopping"
        socket.create_connection(self.listener.getsockname()).close()
        self.thread.join()
        self.listener.close()

    def accept_all(self):
        while self.fault != "stopping":
            connection, _ = self.listener.accept()
            with connection, contextlib.suppress(OSError, EOFError, struct.error):
                if not self.dead:
                    self.session(wire.Link(connection, self.fault))

    def session(self, link):
        try:
            limit = self.greet(link)
            while True:
                kind, stream, payload = link.receive()
                if kind == wire.PUT and self.offers:
                    self.take_put(link, stream)
                    continue
                if kind != wire.REQUEST:
                    raise Refusal(6, stream)
                self.answer(link, stream, payload, limit)
                if self.fault == "eccentric":  # One request a connection.
                    raise Refusal
        except Refusal as refusal:
            self.dead = self.fault == "death"
            link.refuse(refusal)
            # A close with input unread would be a reset, which excuses a missing ERROR.
            link.connection.shutdown(socket.SHUT_WR)
            while link.connection.recv(4096):
                pass

    def greet(self, link):
        kind, stream, payload = link.receive()
        while self.fault == "silence":
            link.receive()
        version, limit = struct.unpack_from("<II", payload)
        if kind != wire.CLIENT_HELLO or (version == 0 and self.fault != "any-version"):
            raise Refusal(1, stream)
        if self.fault == "ping-first":
            link.send(wire.PING, stream)
        flags = {"reserved-flag": 1 << 40, "eccentric": 15, "shard-gap": 2}.get(self.fault, 0)
        self.offers = rdma.flags(self.fault) & payload[8] != 0
        flags |= rdma.flags(self.fault)
        link.send(
            wire.SERVER_HELLO, 0 if self.fault == "eccentric" else stream, wire.hello(1, flags)
        )
        return limit

    def take_put(self, link, stream):
        if rdma.receive(link, stream, link.receive()[2]) is None:
            while link.receive()[0] != wire.END:
                pass
        link.send(wire.ACK, stream)

    def answer(self, link, stream, payload, limit):
        (size,) = struct.unpack_from("<I", payload)
        device, _, flags = struct.unpack("<BII", payload[-9:])
        if payload[4:][:size] not in self.tensors:
            raise Refusal(0xF0 if self.fault == "eccentric" else 2, stream)
        if device != 0 and self.fault != "fallback":
            raise Refusal(2 if self.fault == "wrong-code" else 5, stream)
        descriptor, data = self.tensors[payload[4:][:size]]
        if flags & 2 and self.fault in ("eccentric", "shard-gap"):
            (height,) = struct.unpack_from("<Q", descriptor, 20)
            first = 2 if self.fault == "shard-gap" else 1
            self.transfer(
                link, 900, *shard_of(descriptor, data, first, height - first), limit, 1, 2
            )
            self.transfer(link, 40, *shard_of(descriptor, data, 0, 1), limit, 0, 2)
        else:
            self.transfer(link, stream + (self.fault == "wrong-stream"), descriptor, data, limit)

    def transfer(self, link, stream, descriptor, data, limit, index=0, shards=1):
        total = len(data) + (self.fault == "wrong-total")
        offers = self.offers and len(data) >= 1024
        if offers and self.fault != "rdma-unaligned":
            descriptor = descriptor[:53] + struct.pack("<I", 4096) + descriptor[57:]
        if self.fault == "wrong-order":
            link.send(wire.DATA, stream, bytes(9))
        link.send(wire.DESCRIPTOR, stream, descriptor + struct.pack("<QII", total, index, shards))
        if self.fault == "empty-frame" and not data:
            link.send(wire.DATA, stream, bytes(8))
        if self.fault == "wrong-byte":
            data = data[:-1] + b"?"
        size = {"gap": 16, "eccentric": 37, "big-frames": 1 << 20}.get(
            self.fault, max(1, limit - 8)
        )
        if offers:
            rdma.send(link, stream, data, size)
        else:
            link.send_data(stream, b"" if self.fault == "no-frames" else data, size)
