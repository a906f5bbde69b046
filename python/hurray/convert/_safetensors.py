"""safetensors files and sharded indexes.

The safetensors package validates what is read and lays out what is written. The tensors' bytes are
copied here, since the package handles only whole tensors, and for NumPy no float8.
"""

import json
import math
import mmap
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import numpy as np

from .._arguments import optional_module
from . import _metadata
from ._chunks import CHUNK_ELEMENTS, file_chunks, pack_bits, unpack_bits
from ._metadata import Value
from ._model import (
    Bytes,
    ConvertError,
    Item,
    Model,
    Plain,
    Progress,
    Special,
    as_plain,
    no_such_type,
)

# What an index's own metadata holds besides total_size, as JSON.
INDEX_METADATA = "hurray.convert.index"

_DTYPES = {
    "BOOL": "bool",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3",
    "F8_E5M2": "float8_e5m2",
    "F8_E8M0": "float8_e8m0",
    "F4": "float4_e2m1",
    "C64": "complex64",
}
_PACKAGE_NAMES = {
    "float8_e4m3": "float8_e4m3fn",
    "float8_e8m0": "float8_e8m0fnu",
    "float4_e2m1": "float4_e2m1fn_x2",
}


def _header(file: BinaryIO) -> tuple[dict[str, Any], int]:
    """The header, and the offset at which the data starts."""
    length = int.from_bytes(file.read(8), "little")
    return json.loads(file.read(length)), 8 + length


def read(path: Path) -> Model:
    items, texts = _read(path)
    return Model(items, _metadata.from_texts(texts))


def _read(path: Path) -> tuple[list[Item], dict[str, str]]:
    with optional_module("safetensors").safe_open(path, framework="np") as checked:
        names = checked.offset_keys()
    with path.open("rb") as file:
        header, start = _header(file)
    names.sort(key=lambda name: (header[name]["data_offsets"], name))
    items = [_item(path, name, header[name], start) for name in names]
    return items, header.get("__metadata__") or {}


def _item(path: Path, name: str, entry: dict[str, Any], start: int) -> Item:
    shape, (begin, end) = tuple(entry["shape"]), entry["data_offsets"]
    if entry["dtype"] not in _DTYPES:
        what = f"of safetensors' type {entry['dtype']}"
        return Special(name, shape, what, frozenset(), load=None, plain=None)

    def chunks() -> Iterator[Bytes]:
        bits = _bits(item)
        for chunk in file_chunks(path, start + begin, end - begin, CHUNK_ELEMENTS * bits // 8):
            yield unpack_bits(chunk, bits, 8 * len(chunk) // bits)

    item = Plain(name, _DTYPES[entry["dtype"]], shape, chunks)
    return item


def _bits(item: Plain) -> int:
    return 8 if item.dtype == "bool" else item.bits


def _size(item: Plain) -> int:
    return math.prod(item.shape) * _bits(item) // 8


def read_index(path: Path) -> Model:
    index = json.loads(path.read_bytes())
    shards = index.get("weight_map")
    if not isinstance(shards, dict):
        raise ConvertError("this JSON file is no safetensors index: it has no weight_map")
    items: list[Item] = []
    texts: dict[str, str] = {}
    for shard in sorted(set(shards.values())):
        if PurePath(shard).is_absolute() or ".." in PurePath(shard).parts:
            raise ConvertError(f"the shard {shard!r} lies outside the index's folder")
        own_items, own_texts = _read(path.parent / shard)
        listed = {name for name, holder in shards.items() if holder == shard}
        if missing := listed - {item.name for item in own_items}:
            raise ConvertError(f"tensor {min(missing)!r} is not in {shard}, as the index says")
        items += own_items
        for key, text in own_texts.items():
            texts[key if texts.get(key, text) == text else f"{shard}:{key}"] = text
    if extra := {k: v for k, v in (index.get("metadata") or {}).items() if k != "total_size"}:
        texts[INDEX_METADATA] = json.dumps(extra)
    return Model(items, _metadata.from_texts(texts))


def _checked(item: Item) -> Plain:
    plain = as_plain(item, "safetensors")
    if plain.dtype not in _DTYPES.values():
        raise no_such_type(plain, "safetensors")
    if plain.name == "__metadata__":
        raise ConvertError("tensor '__metadata__' has the name that safetensors reserves")
    if plain.bits == 4 and (not plain.shape or plain.shape[-1] % 2):
        raise ConvertError(f"tensor {plain.name!r} has rows of float4 that fill no whole byte")
    return plain


def write(model: Model, path: Path, progress: Progress) -> None:
    items = [_checked(item) for item in model.items]
    texts = _metadata.to_texts(model.metadata)
    _write_blank(items, texts, path)
    with path.open("r+b") as file:
        header, start = _header(file)
        if texts:
            # The package orders the keys at random; the same input must give the same bytes.
            text = json.dumps(
                header | {"__metadata__": texts}, ensure_ascii=False, separators=(",", ":")
            )
            if len(text.encode()) <= start - 8:
                file.seek(8)
                file.write(text.encode().ljust(start - 8))
        for item in items:
            file.seek(start + header[item.name]["data_offsets"][0])
            file.writelines(pack_bits(part, _bits(item)).data for part in progress.chunks(item))


def _write_blank(items: list[Plain], texts: dict[str, str], path: Path) -> None:
    """The package wants all data in memory at once, so it gets zero pages, which take none."""
    safetensors = optional_module("safetensors")
    if not hasattr(safetensors, "TensorSpec"):
        raise ImportError("writing needs safetensors 0.8 or later: pip install -U safetensors")
    size = max([1, *map(_size, items)])
    zeros = np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE, mmap.PROT_READ), np.uint8)
    specs = {
        item.name: safetensors.TensorSpec(
            dtype=_PACKAGE_NAMES.get(item.dtype, item.dtype),
            shape=(*item.shape[:-1], item.shape[-1] // 2) if item.bits == 4 else item.shape,
            data_ptr=zeros.ctypes.data,
            data_len=_size(item),
        )
        for item in items
    }
    safetensors.serialize_file(specs, path, metadata=texts or None)


def write_index(model: Model, path: Path, progress: Progress, max_shard_size: int) -> None:
    shards: list[list[Item]] = [[]]
    filled = total = 0
    for item in map(_checked, model.items):
        if shards[-1] and filled + _size(item) > max_shard_size:
            shards.append([])
            filled = 0
        shards[-1].append(item)
        filled, total = filled + _size(item), total + _size(item)
    metadata = dict(model.metadata)
    extra = json.loads(metadata.pop(INDEX_METADATA, Value("string", "{}")).data)
    if metadata and not model.items:
        raise ConvertError("an index with no tensor leads to no shard that could hold the metadata")
    stem = path.name.removesuffix(".index.json").removesuffix(".safetensors")
    weight_map: dict[str, str] = {}
    for number, items in enumerate(shards, 1):
        name = f"{stem}-{number:05}-of-{len(shards):05}.safetensors"
        write(Model(items, metadata), path.with_name(name), progress)
        weight_map |= {item.name: name for item in items}
    index = {"metadata": extra | {"total_size": total}, "weight_map": weight_map}
    path.write_text(json.dumps(index, indent=2, sort_keys=True) + "\n")
