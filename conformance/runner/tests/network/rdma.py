"""Both ends of the RDMA handshake for the tests' server and client, with one fault or none.

They follow our profile over shared memory. "rdma-foreign" is no fault: it has a library of its own.
"""

import ctypes
import os
import struct
import time

import wire
from wire import Refusal

PREFIX = b"HUCX\x01"
LIBC = ctypes.CDLL(None)
LIBC.shmat.restype = ctypes.c_void_p


def flags(fault):
    return 0 if not fault.startswith("rdma") else 4 if fault == "rdma-no-gpudirect" else 12


def register(link, stream, address, length, key):
    link.send(wire.REGISTER, stream, struct.pack("<QQ", address, length) + wire.counted(key))


def send(link, stream, data, frame_size):
    """All that follows the descriptor."""
    fault = link.fault
    key = b"1234" if fault == "rdma-foreign" else PREFIX + os.urandom(16)
    register(
        link, stream + (fault == "rdma-wrong-stream"), 0, len(data) + (fault == "rdma-long"), key
    )
    if fault == "rdma-ends-unanswered":
        return link.send(wire.END, stream)
    kind, _, destination = link.receive()
    if kind != wire.REGISTER:
        is_lost = fault == ("rdma-no-fallback" if kind == wire.ERROR else "rdma-writes-nowhere")
        return link.send_data(stream, b"" if is_lost else data, frame_size)
    link.receive()
    if destination[20:25] != PREFIX:
        if fault == "rdma-ignores-failure":
            return link.send(wire.END, stream)
        raise Refusal(0xF0, stream)
    start = LIBC.shmat(struct.unpack_from("<I", destination, 39)[0], None, 0)
    ctypes.memmove(start, data, len(data) // 2 if fault == "rdma-ends-early" else len(data))
    LIBC.shmdt(ctypes.c_void_p(start))
    return link.send(wire.END, stream)


def receive(link, stream, offer):
    """The data that an offer leads to, or None if frames are to follow."""
    fault = link.fault
    (length,) = struct.unpack_from("<Q", offer, 8)
    if fault == "rdma-unexpected":
        raise Refusal
    if fault == "rdma-foreign" or (offer[20:25] != PREFIX and fault != "rdma-no-gpudirect"):
        return link.send(wire.ERROR, stream, struct.pack("<II", 0xF0, 0))
    segment = LIBC.shmget(0, ctypes.c_size_t(length), 0o600)
    start = LIBC.shmat(segment, None, 0)
    LIBC.shmctl(segment, 0, None)
    ctypes.memmove(start + length - 16, offer[25:].ljust(16), 16)
    key = PREFIX + wire.counted(struct.pack("<QBBIQ", 1, 0, 12, segment, start)) + wire.counted(b"")
    if fault == "rdma-ready-first":
        link.send(wire.READY, stream)
    register(link, stream, start, length - (fault == "rdma-short-destination"), key)
    link.send(wire.READY, stream)
    if fault == "rdma-acks-early":
        link.send(wire.ACK, stream)
    if fault == "rdma-reads-early":  # As soon as the last bytes have changed.
        deadline = time.monotonic() + 10
        while (
            ctypes.string_at(start + length - 16, 16) == offer[25:] and time.monotonic() < deadline
        ):
            pass
        early = ctypes.string_at(start, length)
    if link.receive()[0] != wire.END:
        raise Refusal
    return early if fault == "rdma-reads-early" else ctypes.string_at(start, length)
