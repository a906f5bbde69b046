"""The framing that the tests' server and client share. They use nothing of the project's."""

import socket
import struct
import time

CLIENT_HELLO, SERVER_HELLO, REQUEST, DESCRIPTOR, DATA, END, PUT, ACK, ERROR, PING, PONG = range(
    1, 12
)
REGISTER, READY = 12, 13
LIMIT = 8192


class Refusal(Exception):
    """The other side's fault, with the code of the ERROR that answers it, if any does."""

    def __init__(self, code=None, stream=1):
        self.code, self.stream = code, stream


def counted(data):
    return struct.pack("<I", len(data)) + data


def hello(version=1, flags=0):
    """Row-major and column-major, the CPU, and no list of memory classes."""
    return struct.pack("<IIQHBBHB", version, LIMIT, flags, 2, 1, 2, 1, 0)


class Link:
    def __init__(self, connection: socket.socket, fault):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection, self.fault = connection, fault

    def send(self, kind, stream, payload=b""):
        self.connection.sendall(struct.pack("<III", kind, stream, len(payload)) + payload)

    def trickle(self, kind, stream, size):
        """One message that takes over a minute, with no pause that looks like silence."""
        self.connection.sendall(struct.pack("<III", kind, stream, size))
        for _ in range(size):
            time.sleep(0.001)
            self.connection.sendall(b"\0")

    def refuse(self, refusal):
        if self.fault == "after-error":  # In one write, so that the two arrive together.
            error = struct.pack("<5I", ERROR, refusal.stream, 8, refusal.code, 0)
            self.connection.sendall(error + struct.pack("<III", END, refusal.stream, 0))
        elif refusal.code and self.fault != "no-error":
            self.send(ERROR, refusal.stream, struct.pack("<I", refusal.code) + counted(b"<no>\x1b"))

    def read(self, size):
        data = b""
        while len(data) < size:
            more = self.connection.recv(size - len(data))
            if not more:
                raise EOFError
            data += more
        return data

    def receive(self):
        """The next message that is no PING or PONG."""
        while True:
            kind, stream, size = struct.unpack("<III", self.read(12))
            payload = self.read(size)
            if size > LIMIT and self.fault != "no-limit":
                raise Refusal(7, stream)
            if not CLIENT_HELLO <= kind <= READY:
                raise Refusal(6, stream)
            if kind == PING and self.fault == "no-pong":
                raise Refusal
            if kind == PING and self.fault == "trickle":
                self.trickle(PONG, stream, 1 << 16)
            elif kind == PING and self.fault != "deaf":
                self.send(PONG, 77 if self.fault == "eccentric" else stream)
            if kind not in (PING, PONG):
                return kind, stream, payload

    def send_data(self, stream, data, size):
        for at in range(0, len(data), size):
            offset = at + 1 if self.fault == "gap" and at else at
            self.send(DATA, stream, struct.pack("<Q", offset) + data[at : at + size])
            if self.fault == "eccentric" and at == 0:
                self.send(PING, 123, b"hello?")
        self.send(END, stream)
