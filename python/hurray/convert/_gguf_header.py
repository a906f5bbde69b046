"""The header of a GGUF file: its metadata and its list of tensors.

The gguf package's reader makes two NumPy arrays for each token of a vocabulary and gives up at the
first tensor of an unknown type, and its writer has no empty arrays. So it is not used for this.
"""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._metadata import Metadata, Value
from ._model import MAX_HEADER, ConvertError, require_rank
from ._source import SourceFile

ALIGNMENT = "general.alignment"

# The value types, in the order of their numbers.
_KINDS = (
    *("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "bool"),
    *("string", "array", "uint64", "int64", "float64"),
)
_MAX_ALIGNMENT = 2**24
_MAX_NESTING = 32
# The fewest bytes that each can take.
_LEAST_STRING, _LEAST_ARRAY, _LEAST_KEY, _LEAST_TENSOR = 8, 12, 13, 24


@dataclass(frozen=True)
class TensorInfo:
    """`shape` is in NumPy's order, the reverse of the file's. `offset` is into the data section."""

    name: str
    shape: tuple[int, ...]
    type: int
    offset: int


def alignment_of(metadata: Metadata) -> int:
    found = metadata.get(ALIGNMENT, Value("uint32", 32)).data
    if type(found) is not int or not 0 < found <= _MAX_ALIGNMENT or found & (found - 1):
        raise ConvertError(f"{ALIGNMENT} is {found!r}, expected a power of two up to 2^24")
    return found


def decode(file: SourceFile) -> tuple[Metadata, list[TensorInfo], int]:
    """The metadata, the tensors, and the offset of the data section."""
    cursor = _Cursor(file)
    _, version, tensor_count, key_count = cursor.unpack("<4sIQQ")
    if version in (2 << 24, 3 << 24):
        raise ConvertError("this GGUF file is big-endian; gguf-convert-endian converts it")
    if version not in (2, 3):
        raise ConvertError(f"the GGUF version is {version}, expected 2 or 3")
    cursor.require(key_count * _LEAST_KEY + tensor_count * _LEAST_TENSOR)
    metadata: Metadata = {}
    for _ in range(key_count):
        key = cursor.name()
        if key in metadata:
            raise ConvertError(f"the metadata key {key!r} occurs twice")
        metadata[key] = cursor.value()
    tensors = [cursor.tensor() for _ in range(tensor_count)]
    return metadata, tensors, cursor.offset + -cursor.offset % alignment_of(metadata)


class _Cursor:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self.offset = file.stream.seek(0)

    def require(self, size: int) -> None:
        """Fails unless the header has room for `size` more bytes."""
        if self.offset + size > self._file.size:
            raise ConvertError("the GGUF file is cut short, or a count in it is wrong")
        if self.offset + size > MAX_HEADER:
            raise ConvertError(f"the header is over {MAX_HEADER} bytes, or a count in it is wrong")

    def take(self, size: int) -> bytes:
        self.require(size)
        self.offset += size
        return self._file.stream.read(size)

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def integer(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def string(self) -> bytes:
        return self.take(self.integer(8))

    def name(self) -> str:
        data = self.string()
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise ConvertError(f"the name {data[:64]!r} is not UTF-8") from None

    def tensor(self) -> TensorInfo:
        name, rank = self.name(), self.integer(4)
        require_rank(rank)
        dims = self.unpack(f"<{rank}Q")
        return TensorInfo(name, dims[::-1], *self.unpack("<IQ"))

    def kind(self) -> str:
        number = self.integer(4)
        if number >= len(_KINDS):
            raise ConvertError(f"a metadata value has the type {number}, which GGUF lacks")
        return _KINDS[number]

    def value(self) -> Value:
        kind = self.kind()
        if kind == "array":
            return self.array()
        one = self.values(kind, 1)
        return Value(one.kind, one.data[0])

    def array(self, depth: int = 1) -> Value:
        start = self.offset
        kind, count = self.kind(), self.integer(8)
        if kind != "array":
            return self.values(kind, count)
        if depth == _MAX_NESTING:
            raise ConvertError(f"a metadata value has over {_MAX_NESTING} levels of arrays")
        self.require(count * _LEAST_ARRAY)
        for _ in range(count):
            self.array(depth + 1)
        return Value("raw_array", self._file.read(start, self.offset - start).tobytes())

    def values(self, kind: str, count: int) -> Value:
        if kind != "string":
            dtype = np.dtype(kind).newbyteorder("<")
            return Value(kind, np.frombuffer(self.take(count * dtype.itemsize), dtype).tolist())
        self.require(count * _LEAST_STRING)
        strings = [self.string() for _ in range(count)]
        try:
            return Value(kind, [each.decode() for each in strings])
        except UnicodeDecodeError:
            return Value("raw_string", strings)


def encode(metadata: Metadata, tensors: list[TensorInfo]) -> bytearray:
    """The header, without the padding that follows it."""
    header = bytearray(struct.pack("<4sIQQ", b"GGUF", 3, len(tensors), len(metadata)))
    for key, value in metadata.items():
        header += _string(key) + _value(value)
    for tensor in tensors:
        rank, dims = len(tensor.shape), tensor.shape[::-1]
        header += _string(tensor.name)
        header += struct.pack(f"<I{rank}QIQ", rank, *dims, tensor.type, tensor.offset)
    if len(header) > MAX_HEADER:
        raise ConvertError(f"the header would be over {MAX_HEADER} bytes; pass --drop-metadata")
    return header


def _string(text: str | bytes) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return struct.pack("<Q", len(data)) + data


def _value(value: Value) -> bytes:
    kind = value.kind.removeprefix("raw_")
    start, items = struct.pack("<I", _KINDS.index(kind)), [value.data]
    if isinstance(value.data, list):
        items = value.data
        start = struct.pack("<IIQ", _KINDS.index("array"), _KINDS.index(kind), len(items))
    if kind == "array":
        return start + bytes(value.data)
    if kind == "string":
        return start + b"".join(map(_string, items))
    return start + np.array(items, np.dtype(kind).newbyteorder("<")).tobytes()
