"""A small client that speaks the pipe protocol, with the one fault that its argument names."""

import contextlib
import os
import signal
import socket
import struct
import sys

import rdma
import wire
from wire import Refusal

FAULT = sys.argv[1]
STREAM = {"eccentric": 0xFFFFFFF0, "stream-0": 0}.get(FAULT, 1)


def expect(link, *kinds):
    kind, _, payload = link.receive()
    while kind == wire.ERROR and FAULT == "ignores-error":
        kind, _, payload = link.receive()
    if kind not in kinds:
        raise Refusal(None if kind == wire.ERROR else 6, STREAM)
    return kind, payload


def fields(descriptor):
    """Those of a plain row-major or column-major tensor."""
    names = "version_major version_minor descriptor_length flags type_tag layout_tag rank"
    found = dict(zip(names.split(), struct.unpack_from("<BBIIBBI", descriptor, 4), strict=True))
    rank = found["rank"]
    names = [f"shape[{i}]" for i in range(rank)] + ["byte_offset", "buffer_count"]
    names += [
        f"buffer[0].{n}"
        for n in ("byte_size", "alignment", "device_tag", "sync_mode", "memory_class")
    ]
    found |= zip(names, struct.unpack_from(f"<{rank}QQBQIBBB", descriptor, 20), strict=True)
    is_plain = not found["buffer[0].device_tag"] and not found["buffer[0].sync_mode"]
    if descriptor[:4] != b"HRRY" or found["buffer_count"] != 1 or not is_plain:
        raise Refusal(6, STREAM)
    return found


def get(link, key, capabilities):
    if FAULT != "no-hello":
        link.send(
            wire.CLIENT_HELLO,
            STREAM or 1,
            wire.hello(1, 8 if FAULT == "lone-gpudirect" else capabilities),
        )
    alignment, flags = 48 if FAULT == "alignment" else 1, 4 if FAULT == "reserved-flag" else 0
    request = wire.counted(key) + struct.pack("<HBII", 0, 0, alignment, flags)
    if FAULT in ("eccentric", "no-hello"):  # It does not wait for the server's hello.
        link.send(wire.REQUEST, STREAM, request)
        link.send(wire.PING, 5)
        expect(link, wire.SERVER_HELLO)
    else:
        expect(link, wire.SERVER_HELLO)
        link.send(wire.REQUEST, STREAM, request)
    if FAULT == "death":
        os._exit(3)
    if FAULT == "silence":
        signal.pause()
    found, data = fields(expect(link, wire.DESCRIPTOR)[1]), b""
    with contextlib.suppress(EOFError if FAULT == "takes-partial" else ()):
        while (message := expect(link, wire.DATA, wire.END, wire.REGISTER))[0] != wire.END:
            if message[0] == wire.REGISTER:
                if data := rdma.receive(link, STREAM, message[1]) or b"":
                    break
                continue
            if FAULT == "rdma-only":
                raise Refusal(6, STREAM)
            data = message[1][8:] + data if FAULT == "wrong-order" else data + message[1][8:]
    if FAULT == "needs-frames" and not data:
        raise Refusal(6, STREAM)
    return {"tensor_count": 1} | {
        f"tensor[0].{k}": v for k, v in (found | {"data[0]": data.hex()}).items()
    }


def put(link, key, capabilities, descriptor, data):
    link.send(wire.CLIENT_HELLO, STREAM, wire.hello(1, capabilities))
    (limit,) = struct.unpack_from("<I", expect(link, wire.SERVER_HELLO)[1], 4)
    if descriptor[15] == 1 and FAULT != "keeps-sync-mode":  # Row-major, with one handle.
        at = 42 + 8 * descriptor[16]
        descriptor = descriptor[:at] + b"\0" + descriptor[at + 1 :]
    total = struct.pack("<Q", len(data) + (FAULT == "wrong-total"))
    if FAULT == "eccentric":  # The specification's other form of TENSOR_PUT.
        link.send(wire.PUT, STREAM, wire.counted(key))
    else:
        link.send(wire.PUT, STREAM, wire.counted(key) + wire.counted(descriptor) + total)
    size = {"gap": 16, "big-frames": 1 << 20}.get(FAULT, limit - 8)
    if capabilities:
        rdma.send(link, STREAM, data, size)
    else:
        link.send_data(STREAM, data, size)
    if FAULT != "no-ack":
        expect(link, wire.ACK)
    return {}


def answer(operation, request):
    if operation == "hello":
        features = "network.client network.client.put"
        features += " network.client.rdma" * FAULT.startswith("rdma")
        features += " network.client.rdma.profile" * (
            FAULT.startswith("rdma") and FAULT != "rdma-foreign"
        )
        return {"protocol": 1, "name": FAULT, "features": features}
    if FAULT == "never-connects":
        raise Refusal
    with socket.create_connection((request["host"], int(request["port"]))) as connection:
        link, key = wire.Link(connection, FAULT), bytes.fromhex(request["key"])
        capabilities = rdma.flags(FAULT) if "rdma" in request else 0
        try:
            if operation == "client_get":
                return get(link, key, capabilities)
            tensor = (bytes.fromhex(request[f"tensor[0].{n}"]) for n in ("descriptor", "data[0]"))
            return put(link, key, capabilities, *tensor)
        except Refusal as refusal:
            link.refuse(refusal)
            raise


def main():
    while operation := sys.stdin.readline().strip():
        request = dict(line.rstrip("\n").split("=", 1) for line in iter(sys.stdin.readline, "\n"))
        try:
            reply = [f"{name}={value}" for name, value in answer(operation, request).items()]
            print(*reply, "accept", sep="\n", flush=True)
        except (Refusal, EOFError, OSError, struct.error):
            print("reject", flush=True)


main()
