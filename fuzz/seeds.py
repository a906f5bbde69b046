"""Usage: seeds.py VECTORS OUTPUT. Writes the fuzzers' seeds, one directory for each kind."""

import hashlib
import json
import shutil
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Case = dict[str, Any]

CLIENT_HELLO, SERVER_HELLO, DESCRIPTOR, DATA, DATA_END, PUT = 1, 2, 4, 5, 6, 7
FIRST_STREAM = 2  # That of our client's first exchange.
GET, PARALLEL_GET, CLIENT_PUT = range(3)  # Opening, in src/targets/client.cpp.
LARGEST = 20_000


def with_settings(body: bytes, settings: int | None = None) -> bytes:
    """Unless they are given, a seed's settings follow from its bytes."""
    start = hashlib.sha256(body).digest()[:8] if settings is None else struct.pack("<Q", settings)
    return start + body


def cases(vectors: Path, area: str) -> list[Case]:
    found: list[Case] = json.loads((vectors / f"{area}.json").read_bytes())["cases"]
    return found


def bytes_of(vectors: Path, value: dict[str, Any]) -> bytes:
    if "hex" in value:
        return bytes.fromhex(value["hex"])
    data: bytes = (vectors / value["file"]).read_bytes()
    return data[value.get("offset", 0) :][: value.get("length")]


def message(kind: int, payload: bytes = b"") -> bytes:
    return struct.pack("<III", kind, FIRST_STREAM, len(payload)) + payload


def hello(kind: int) -> bytes:
    layouts = bytes(range(1, 12))
    return message(kind, struct.pack("<IIQH11sHB", 1, 1 << 16, 3, len(layouts), layouts, 1, 0))


def transcripts(vectors: Path, to_server: bool) -> Iterator[bytes]:
    """What the network vectors send. To a client, their streams count from its request's."""
    for case in cases(vectors, "network"):
        given, operation = case["input"], case["operation"]
        if operation == "decode_message":
            greeting = hello(CLIENT_HELLO if to_server else SERVER_HELLO)
            yield with_settings(greeting + bytes_of(vectors, given["bytes"]), 0)
        sends = [bytearray(bytes_of(vectors, v)) for k, v in given.items() if k.endswith(".send")]
        if not sends or (operation == "serve") != to_server:
            continue
        for sent in sends:
            if not to_server and len(sent) >= 8:
                sent[4] = (sent[4] + FIRST_STREAM) % 256
        opening = PARALLEL_GET if "parallel" in given else GET
        yield with_settings(b"".join(sends), CLIENT_PUT if operation == "client_put" else opening)
        yield with_settings(b"".join(sends))


def transfers(vectors: Path, to_server: bool) -> Iterator[bytes]:
    """Every fourth tensor vector, as a put or as the answer to a get."""
    for case in cases(vectors, "tensor")[::4]:
        given, body = case["input"], hello(CLIENT_HELLO if to_server else SERVER_HELLO)
        for i in range(int(given.get("tensor_count", 0))):
            descriptor = bytes_of(vectors, given[f"tensor[{i}].descriptor"])
            prefix = f"tensor[{i}].data["
            data = b"".join(bytes_of(vectors, v) for k, v in given.items() if k.startswith(prefix))
            if to_server:
                key = struct.pack("<I1sI", 1, b"k", len(descriptor))
                body += message(PUT, key + descriptor + struct.pack("<Q", len(data)))
            else:
                body += message(DESCRIPTOR, descriptor + struct.pack("<QII", len(data), 0, 1))
            body += message(DATA, bytes(8) + data) + message(DATA_END)
        yield with_settings(body, 0)


def replies(vectors: Path) -> Iterator[bytes]:
    """What a testee would answer to every twentieth case."""
    endings = ["accept\n", "reject bad <magic> \x1b[0m é\r\n", "unsupported\n\n", "crash x\nlog\n"]
    for area in ("descriptor", "tensor", "stream", "file"):
        for i, case in enumerate(cases(vectors, area)[::20]):
            values = case.get("expect", {}).items()
            lines = [f"{k}={v if isinstance(v, str) else v.get('hex', '')}\n" for k, v in values]
            yield with_settings(("".join(lines[:12]) + endings[i % len(endings)]).encode())


def dumps(data: bytes) -> Iterator[bytes]:
    """`data` in each form of hex text that hurray-inspect reads."""
    rows = [(at, data[at : at + 16]) for at in range(0, len(data), 16)]

    def column(row: bytes) -> str:
        return "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)

    def words(row: bytes) -> str:
        return " ".join(row[i : i + 2][::-1].hex().zfill(4) for i in range(0, len(row), 2))

    listed = ", ".join(f"{byte:#x}" for byte in data)
    texts = [
        data.hex(" "),
        "\ufeff" + data.hex(" ").replace(" ", "\u00a0"),
        ", ".join(map(str, data)),
        f"unsigned char a[] = {{\r\n  {listed}\r\n}};\r\n",
        "".join(f"\\x{byte:02x}" for byte in data),
        "\n".join(repr(row) for _, row in rows),
        "".join(f"{at:08x}: {row.hex(' ', -2):39}  {column(row)}\n" for at, row in rows),
        "".join(f"{at:08x}  {row.hex(' '):48}  |{column(row)}|\n" for at, row in rows),
        "".join(f"{at:07o} {words(row)}\n" for at, row in rows) + f"{len(data):07o}\n",
        f"000000 {data[:16].hex(' ')}\n*\n000040\n",
        "Offset  Value (hex)  Field\n------  ---\n"
        + "".join(
            f"{at}  {row[:8].hex(' ')}  field = 1\n  {row[8:].hex(' ')}\n" for at, row in rows
        ),
        f"0  {data[:4].hex(' ')}  magic = HRRY\nERROR: cut\nerror: cut\nnote: cut\n",
    ]
    yield from (text.encode() for text in texts)
    yield from (("\ufeff" + data.hex(" ")).encode(form) for form in ("utf-16-le", "utf-16-be"))


def stored(vectors: Path, *areas: str) -> list[bytes]:
    paths = (path for area in areas for path in sorted((vectors / area).rglob("*.hrr[sy]")))
    return [path.read_bytes() for path in paths]


def main(vectors: Path, output: Path) -> None:
    examples = stored(vectors, "descriptor/example")[:2]
    kinds = {
        "descriptors": map(with_settings, stored(vectors, "descriptor")),
        "tensors": map(with_settings, stored(vectors, "tensor")),
        "streams": map(with_settings, stored(vectors, "stream")),
        "files": map(with_settings, stored(vectors, "file")),
        "to-client": [*transcripts(vectors, False), *transfers(vectors, False)],
        "to-server": [*transcripts(vectors, True), *transfers(vectors, True)],
        "replies": replies(vectors),
        "dumps": (with_settings(text, 0) for data in examples for text in dumps(data)),
    }
    shutil.rmtree(output, ignore_errors=True)
    for kind, seeds in kinds.items():
        (output / kind).mkdir(parents=True)
        for i, seed in enumerate(seeds):
            if len(seed) <= LARGEST:
                (output / kind / f"{i:04}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
