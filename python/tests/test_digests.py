"""Digests in the KV section, against a CRC-32C that is spelled out here."""

import numpy as np

import hurray

KEY = "hurray.digests.crc32c"


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def digest(name, array):
    data = hurray.dumps({name: array})
    descriptor = data[64 : 64 + int.from_bytes(data[70:74], "little")]
    return f"{crc32c(descriptor + array.tobytes()):08X} {name}"


def test_a_digest_covers_the_descriptor_and_the_data(path):
    a, b = np.arange(6, dtype="f4"), np.ones(3, "u1")
    with hurray.FileWriter(path, kv={"step": 7}, digests=True) as writer:
        writer.write("z", a)
        writer.write_chunks("in pieces", hurray.uint8, [3], [b"\1", b"\1\1"])
    assert hurray.load_kv(path) == {"step": 7, KEY: [digest("z", a), digest("in pieces", b)]}


def test_digests_are_stored_on_request_and_never_carried_over(path):
    a = np.arange(6, dtype="f4")
    hurray.save(path, {"a": a})
    assert KEY not in hurray.load_kv(path)
    hurray.save(path, {"a": a}, digests=True)
    hurray.save(path, {"a": a + 1}, kv=hurray.load_kv(path))
    assert hurray.load_kv(path)[KEY] == [digest("a", a + 1)]
