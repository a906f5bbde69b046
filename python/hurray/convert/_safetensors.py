"""safetensors files: a length, a JSON header, and the tensors' bytes with no gap between them.

The safetensors package opens a file by name and all or nothing, and writes only from whole tensors
in memory, so it is not used. The tests hold our files to its bytes.
"""

import json
import math
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from . import _metadata
from ._chunks import CHUNK_ELEMENTS, pack_bits, unpack_bits
from ._metadata import Metadata
from ._model import (
    MAX_HEADER,
    Bytes,
    ConvertError,
    Item,
    Model,
    Plain,
    Progress,
    Special,
    as_plain,
    naming,
    no_such_type,
    require_rank,
)
from ._source import Source, SourceFile

# In the order in which the package lays tensors out. The widest come first, so each is aligned.
_DTYPES = {
    **{"U64": "uint64", "I64": "int64", "F64": "float64", "C64": "complex64"},
    **{"F32": "float32", "U32": "uint32", "I32": "int32"},
    **{"BF16": "bfloat16", "F16": "float16", "U16": "uint16", "I16": "int16"},
    **{"F8_E8M0": "float8_e8m0", "F8_E4M3": "float8_e4m3", "F8_E5M2": "float8_e5m2"},
    **{"I8": "int8", "U8": "uint8", "F6_E3M2": "float6_e3m2", "F6_E2M3": "float6_e2m3"},
    **{"F4": "float4_e2m1", "BOOL": "bool"},
}
_TYPES = {dtype: name for name, dtype in _DTYPES.items()}
_METADATA = "__metadata__"


def parse_json(data: bytes) -> Any:
    """As json.loads, which would silently keep the last of two different values of a key."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        for key, value in pairs:
            if found[key] is not value and found[key] != value:
                raise ConvertError(f"the key {key!r} occurs twice, with different values")
        return found

    try:
        return json.loads(data, object_pairs_hook=unique)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ConvertError(f"its JSON is not valid: {error}") from error


def header_of(file: SourceFile) -> tuple[dict[str, Any], Metadata, int]:
    """The tensors' entries, the metadata as it is stored, and the offset of the data."""
    file.require("safetensors")
    length = int.from_bytes(file.read(0, 8).tobytes(), "little")
    if length > file.size - 8:
        raise ConvertError(f"the file is cut short, or its header's length, {length}, is wrong")
    if length > MAX_HEADER:
        raise ConvertError(f"the header's length is {length}, and the limit is {MAX_HEADER}")
    header = parse_json(file.read(8, length).tobytes())
    metadata = _metadata.from_texts(header.pop(_METADATA, None) or {})
    return header, metadata, 8 + length


def read(source: Source, file: SourceFile) -> Model:
    items, metadata = read_part(source, file, source.wants)
    return Model(items, _metadata.restored(metadata))


def read_part(
    source: Source, file: SourceFile, wants: Callable[[str], bool]
) -> tuple[list[Item], Metadata]:
    entries, metadata, start = header_of(file)
    items = []
    for name in filter(wants, entries):
        with naming(f"tensor {name!r}"):
            items.append(_item(file, name, entries[name], start))
    if source.wanted is None:
        _require_no_gap(entries, file.size - start)
    items.sort(key=lambda item: (entries[item.name]["data_offsets"], item.name))
    return items, metadata


def _require_no_gap(entries: dict[str, Any], size: int) -> None:
    reached = 0
    for (begin, end), name in sorted((e["data_offsets"], name) for name, e in entries.items()):
        if begin != reached:
            raise ConvertError(f"tensor {name!r} starts at byte {begin} of the data, not {reached}")
        reached = end
    if reached != size:
        raise ConvertError(f"the file has {size} bytes of data, and its tensors take {reached}")


def _item(file: SourceFile, name: str, entry: Any, start: int) -> Item:
    match entry:
        case {"dtype": str(dtype), "shape": list(extents), "data_offsets": [begin, end]} if all(
            type(number) is int and 0 <= number < 2**63 for number in (*extents, begin, end)
        ):
            shape = tuple(extents)
        case _:
            raise ConvertError("its entry has no proper dtype, shape and data_offsets")
    require_rank(len(shape))
    if start + end > file.size:
        raise ConvertError("the file ends before its data does")
    if dtype not in _DTYPES:
        return Special(name, shape, f"of safetensors' type {dtype}")

    def chunks() -> Iterator[Bytes]:
        bits = _bits(item)
        for chunk in file.chunks(start + begin, end - begin, CHUNK_ELEMENTS * bits // 8):
            yield unpack_bits(chunk, bits, 8 * len(chunk) // bits)

    item = Plain(name, _DTYPES[dtype], shape, chunks)
    if math.prod(shape) * _bits(item) != 8 * (end - begin):
        raise ConvertError(f"its shape {shape} of {dtype} does not fit its {end - begin} bytes")
    return item


def _bits(item: Plain) -> int:
    return 8 if item.dtype == "bool" else item.bits


def size_of(item: Item) -> int:
    assert isinstance(item, Plain)
    return math.prod(item.shape) * _bits(item) // 8


def held(item: Item) -> Plain:
    plain = as_plain(item, "safetensors")
    if plain.dtype not in _TYPES:
        raise no_such_type(plain, "safetensors")
    if plain.name == _METADATA:
        raise ConvertError(f"tensor {_METADATA!r} has the name that safetensors reserves")
    if math.prod(plain.shape) * _bits(plain) % 8:
        raise ConvertError(f"tensor {plain.name!r} has {plain.dtype} that fills no whole byte")
    return plain


def write(model: Model, file: BinaryIO, progress: Progress) -> None:
    order = list(_TYPES)
    items = sorted(map(held, model.items), key=lambda item: (order.index(item.dtype), item.name))
    header: dict[str, Any] = {}
    if model.metadata:
        header[_METADATA] = _metadata.to_texts(model.metadata)
    end = 0
    for item in items:
        span = [end, end := end + size_of(item)]
        header[item.name] = {"dtype": _TYPES[item.dtype], "shape": item.shape, "data_offsets": span}
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > MAX_HEADER:
        raise ConvertError(f"the header would be over the {MAX_HEADER} bytes that readers allow")
    file.write(len(text).to_bytes(8, "little") + text)
    for item in items:
        for chunk in progress.chunks(item):
            file.write(pack_bits(chunk, _bits(item)).data)
