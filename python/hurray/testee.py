"""Puts an implementation written in Python before the conformance suite.

Subclass `Testee`, override the operations that the implementation has, and run

    hurray-conformance run --command "python -m hurray.testee your_module:YourClass"

This module needs only the standard library. docs/operations.md defines the operations' values.
"""

import contextlib
import functools
import importlib
import io
import operator
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

__all__ = ["Decoded", "Encoded", "Entry", "Fields", "Reject", "Testee", "Unsupported"]

Fields = Mapping[str, Any]
"""A descriptor's fields by name. `shape[i]` and the like are lists; `buffer` is a list of dicts."""

_STRING, _FLOAT64, _BYTES, _ARRAY = 1, 4, 6, 7
_NUMBERS = re.compile(r"scale|stats\.(sparsity_ratio|value_\w+)")
_LISTED = re.compile(r"(.+)\[(\d+)\](?:\.(.+))?")
_FEATURES = {"encode": "writer", "read_stream": "stream", "read_file": "file"} | {
    name: name for name in ("sizes", "offsets", "elements", "values")
}


class Reject(Exception):
    """The input is not valid."""


class Unsupported(Exception):
    """The implementation cannot be asked this. The case is skipped."""


@dataclass(frozen=True)
class Encoded:
    """A tensor in a request: its encoded `descriptor`, and in `data` the bytes of each buffer.

    Only `write_file` gives a `name`.
    """

    descriptor: bytes
    data: Sequence[bytes]
    name: str = ""


@dataclass(frozen=True)
class Decoded:
    """A tensor in a reply: its descriptor's `fields`, and in `data` the bytes of each buffer.

    Only `read_file` gives a `name`. A head's `members` are positions in the list that holds it.
    """

    fields: Fields
    data: Sequence[bytes]
    name: str | bytes = ""
    members: Sequence[int] | None = None


@dataclass(frozen=True)
class Entry:
    """A KV entry: a `key`, a `value` and the wire `tag` of its type.

    An array has tag 7, a list and an `element_tag`.
    """

    key: str | bytes
    tag: int
    value: Any
    element_tag: int | None = None


class Testee:
    """An operation that is not overridden is unsupported; one that is claims its feature.

    To refuse an input, raise `Reject` or one of `rejections`. Any other exception is a crash.

    `name` and `version` are those of the implementation, for the report.
    """

    __test__ = False  # pytest collects classes whose names start with Test.

    name: str = ""
    version: str = "unknown"
    features: Iterable[str] = ()
    """Beyond the operations: "quantization", "type.int4" and so on."""
    rejections: tuple[type[Exception], ...] = ()
    """The errors by which the implementation documents that an input is not valid."""

    def decode(self, data: bytes) -> Fields:
        """The fields of the descriptor at the start of `data`, named as in docs/operations.md."""
        raise Unsupported

    def encode(self, fields: Fields) -> bytes:
        """The descriptor that has these fields. The writer works out the lengths and flags."""
        raise Unsupported

    def sizes(self, descriptor: bytes) -> Iterable[int]:
        """The bytes that each buffer of the encoded descriptor needs."""
        raise Unsupported

    def offsets(self, descriptor: bytes, indices: Sequence[tuple[int, ...]]) -> Iterable[int]:
        """For each logical index, its offset in elements in a dense layout."""
        raise Unsupported

    def elements(
        self, tensors: Sequence[Encoded], sequence_lengths: Sequence[int] | None
    ) -> Iterable[bytes]:
        """Each logical element's stored bits as little-endian bytes, in row-major order.

        `tensors` is one tensor, or a head and its members. `sequence_lengths` is for a paged one.
        """
        raise Unsupported

    def values(
        self, tensors: Sequence[Encoded], sequence_lengths: Sequence[int] | None
    ) -> Iterable[complex]:
        """As `elements`, with each element as a number, dequantized."""
        raise Unsupported

    def read_stream(self, data: bytes, chunks: Sequence[int]) -> Iterable[Decoded]:
        """Every tensor in write order. Feed `data` to the reader in the sizes of `chunks`."""
        raise Unsupported

    def write_stream(self, tensors: Sequence[Encoded]) -> bytes:
        """A stream of the tensors, in which each head is followed by its members."""
        raise Unsupported

    def read_file(self, path: Path) -> tuple[Sequence[Decoded], Sequence[Entry]]:
        """The tensors and the KV entries, each in any order."""
        raise Unsupported

    def write_file(self, path: Path, tensors: Sequence[Encoded], kv: Sequence[Entry]) -> None:
        """Creates the file at `path`, with the tensors under their names and `kv` as metadata."""
        raise Unsupported

    @classmethod
    def main(cls) -> None:
        """Answers the runner until its input ends. Whatever is printed goes to standard error."""
        requests, replies = _take_pipes()
        testee = cls()
        for operation, request in _requests(requests):
            lines = _answer(testee, operation, request)
            replies.write("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
            replies.flush()


@functools.cache
def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the protocol to other descriptors, out of reach of C code and child processes too."""
    pipes = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    return pipes


def _requests(pipe: BinaryIO) -> Iterator[tuple[str, dict[str, str]]]:
    lines = (os.fsdecode(line.rstrip(b"\r\n")) for line in pipe)
    for operation in filter(None, lines):
        pairs = (line.partition("=") for line in iter(lambda: next(lines, ""), ""))
        yield operation, {name: value for name, _, value in pairs}


def _answer(testee: Testee, operation: str, request: Mapping[str, str]) -> list[str]:
    if operation == "hello":
        own = type(testee)
        claimed = {f for op, f in _FEATURES.items() if getattr(own, op) is not getattr(Testee, op)}
        more = testee.features.split() if isinstance(testee.features, str) else testee.features
        return [
            "protocol=1",
            f"name={_one_line(testee.name or own.__name__)}",
            f"version={_one_line(testee.version)}",
            f"features={' '.join(sorted({*claimed, *more}))}",
            "accept",
        ]
    if operation not in _OPERATIONS:
        return ["unsupported"]
    arguments_of, reply_of = _OPERATIONS[operation]
    try:
        arguments = arguments_of(request)
        refusals: tuple[type[Exception], ...] = (Reject, *testee.rejections)
        # Only the implementation can reject: a ValueError from this module's own work is a crash.
        try:
            result = getattr(testee, operation)(*arguments)
            result = list(result) if isinstance(result, Iterator) else result
        except Unsupported as error:
            return [f"unsupported {_one_line(error)}".rstrip()]
        except refusals as error:
            return [f"reject {_one_line(error)}".rstrip()]
        return [*(f"{name}={text}" for name, text in reply_of(result)), "accept"]
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # SystemExit, and the panics of Rust extensions, too.
        with contextlib.suppress(Exception):
            traceback.print_exc()
        return [f"crash {type(error).__name__}: {_one_line(error)}"]


def _one_line(text: object) -> str:
    return " ".join(str(text).split())


# From a request to arguments.


def _integers(text: str) -> list[int]:
    return [int(item) for item in text.split()]


def _bytes(request: Mapping[str, str]) -> bytes:
    return bytes.fromhex(request["bytes"])


def _fields(request: Mapping[str, str]) -> Fields:
    fields: dict[str, Any] = {"shape": [], "buffer": []}
    for name, text in request.items():
        parse = bytes.fromhex if name == "extension_data" else int
        value = float(text) if _NUMBERS.fullmatch(name) else parse(text)
        if not (listed := _LISTED.fullmatch(name)):
            fields[name] = value
            continue
        items, index = fields.setdefault(listed[1], []), int(listed[2])
        items.extend({} for _ in range(index + 1 - len(items)))
        items[index] = items[index] | {listed[3]: value} if listed[3] else value
    return fields


def _indices(request: Mapping[str, str]) -> list[tuple[int, ...]]:
    count, flat = int(request["count"]), _integers(request["indices"])
    rank = len(flat) // max(count, 1)
    return [tuple(flat[i * rank : (i + 1) * rank]) for i in range(count)]


def _tensors(request: Mapping[str, str]) -> list[Encoded]:
    def tensor(prefix: str) -> Encoded:
        data: list[bytes] = []
        while (name := f"{prefix}data[{len(data)}]") in request:
            data.append(bytes.fromhex(request[name]))
        name = bytes.fromhex(request.get(f"{prefix}name", "")).decode()
        return Encoded(bytes.fromhex(request[f"{prefix}descriptor"]), data, name)

    return [tensor(f"tensor[{i}].") for i in range(int(request["tensor_count"]))]


def _with_lengths(request: Mapping[str, str]) -> tuple[Any, ...]:
    lengths = request.get("sequence_lengths")
    return _tensors(request), None if lengths is None else _integers(lengths)


def _entries(request: Mapping[str, str]) -> list[Entry]:
    def scalar(tag: int, text: str) -> Any:
        if tag in (_STRING, _BYTES):
            return bytes.fromhex(text).decode() if tag == _STRING else bytes.fromhex(text)
        return float(text) if tag == _FLOAT64 else int(text)

    def entry(prefix: str) -> Entry:
        key, tag = scalar(_STRING, request[f"{prefix}key"]), int(request[f"{prefix}tag"])
        if tag != _ARRAY:
            return Entry(key, tag, scalar(tag, request[f"{prefix}value"]))
        inner, count = int(request[f"{prefix}element_tag"]), int(request[f"{prefix}count"])
        items = [scalar(inner, request[f"{prefix}value[{j}]"]) for j in range(count)]
        return Entry(key, tag, items, inner)

    return [entry(f"kv[{i}].") for i in range(int(request.get("kv_count", 0)))]


# From a result to a reply.

_Reply = Iterable[tuple[str, str]]


def _utf8(text: str | bytes) -> bytes:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)


def _text(value: Any) -> str:
    if isinstance(value, str | bytes | bytearray | memoryview):
        return _utf8(value).hex()  # type: ignore[arg-type]
    kind = getattr(getattr(value, "dtype", None), "kind", "")
    if isinstance(value, complex) or kind == "c":
        return f"{float(value.real)!r} {float(value.imag)!r}"
    if kind == "b" or hasattr(value, "__index__"):
        return str(int(value))
    return repr(float(value))


def _list(name: str) -> Callable[[Iterable[Any]], _Reply]:
    return lambda items: [(name, " ".join(map(_text, items)))]


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _flat(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list | tuple):
        for i, inner in enumerate(value):
            yield from _flat(inner, f"{name}[{i}]")
    elif value is not None:
        yield name, _text(value)


def _contents(tensors: Sequence[Decoded], *, named: bool = False) -> _Reply:
    order = sorted(range(len(tensors)), key=lambda i: _utf8(tensors[i].name) if named else b"")
    yield "tensor_count", str(len(tensors))
    for position, i in enumerate(order):
        tensor, prefix = tensors[i], f"tensor[{position}]"
        data = [memoryview(buffer).tobytes() for buffer in tensor.data]
        own = {**tensor.fields, "data": data, "name": tensor.name if named else None}
        yield from _flat(own, prefix)
        if tensor.members is not None:
            yield from _list(f"{prefix}.members")(map(order.index, tensor.members))


def _file_contents(result: tuple[Sequence[Decoded], Sequence[Entry]]) -> _Reply:
    tensors, entries = result
    yield from _contents(tensors, named=True)
    yield "kv_count", str(len(entries))
    for i, entry in enumerate(sorted(entries, key=lambda entry: _utf8(entry.key))):
        count = len(entry.value) if entry.tag == _ARRAY else None
        yield from _flat(vars(entry) | {"count": count}, f"kv[{i}]")


def _written(data: bytes) -> _Reply:
    return [("bytes", memoryview(data).hex())]


_OPERATIONS: dict[
    str, tuple[Callable[[Mapping[str, str]], tuple[Any, ...]], Callable[[Any], _Reply]]
] = {
    "decode": (lambda r: (_bytes(r),), lambda fields: _flat({**fields})),
    "encode": (lambda r: (_fields(r),), _written),
    "sizes": (lambda r: (_bytes(r),), lambda sizes: _flat([*map(operator.index, sizes)], "size")),
    "offsets": (lambda r: (_bytes(r), _indices(r)), _list("offsets")),
    "elements": (_with_lengths, _list("elements")),
    "values": (_with_lengths, _list("values")),
    "read_stream": (lambda r: (_bytes(r), _integers(r.get("chunks", ""))), _contents),
    "write_stream": (lambda r: (_tensors(r),), _written),
    "read_file": (lambda r: (Path(r["path"]),), _file_contents),
    "write_file": (lambda r: (Path(r["path"]), _tensors(r), _entries(r)), lambda _: ()),
}


def _serve(arguments: Sequence[str]) -> None:
    """Takes the pipes before the import, so that even a module that prints as it loads is safe."""
    module, _, name = "".join(arguments).partition(":")
    if len(arguments) != 1 or not name:
        sys.exit("usage: python -m hurray.testee MODULE:CLASS")
    _take_pipes()
    getattr(importlib.import_module(module), name).main()


if __name__ == "__main__":
    # The subclass derives from this module under its real name, which must own the pipes.
    importlib.import_module(__spec__.name)._serve(sys.argv[1:])
