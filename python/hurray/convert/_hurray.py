"""Hurray files."""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import hurray

from . import _blocks, _metadata
from ._chunks import CHUNK_ELEMENTS, pack_bits, unpack_bits
from ._metadata import Value
from ._model import Bytes, ConvertError, Item, Model, Plain, Progress, Special, naming

# The tensors that were Q5_0 in GGUF, which look like Q8_0 here.
BLOCK_TYPES = "hurray.convert.block_types"

_REMAP_AFTER = 2**25
_SCHEMES = {
    "PerTensorAffine": "per_tensor",
    "PerChannelAffine": "per_channel",
    "PerBlockAffine": "per_block",
    "NF4": "nf4",
    "MXFP": "mxfp",
}


class _Source:
    """The mapped file. Mapping it afresh now and then gives back the pages that were read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._touched = 0
        self.file: Any = hurray.open(path, access="map")

    def tensor(self, name: str, size: int) -> Any:
        """The tensor, of which the caller reads about `size` bytes."""
        if self._touched > _REMAP_AFTER:
            self.file, self._touched = hurray.open(self._path, access="map"), 0
        self._touched += size
        return self.file.get_tensor(name)


def read(path: Path) -> Model:
    source = _Source(path)
    metadata = {key: _value(data) for key, data in source.file.metadata(exact=True).items()}
    origins = _metadata.take_table(metadata, BLOCK_TYPES)
    items = []
    for name in source.file.keys():  # noqa: SIM118
        with naming(f"tensor {name!r}"):
            items.append(_item(source, name, origins.get(name)))
    return Model(items, _metadata.restored(metadata))


def _value(data: Any) -> Value:
    if isinstance(data, np.ndarray | np.generic):
        return Value("bytes" if data.dtype.kind == "S" else data.dtype.name, data.tolist())
    kinds = {str: "string", bytes: "bytes", bool: "bool", int: "int64", float: "float64"}
    first = (data[0] if data else "") if isinstance(data, list) else data
    return Value(kinds[type(first)], data)


def _item(source: _Source, name: str, origin: str | None) -> Item:
    d = source.file.descriptor(name)
    shape = tuple(extent or 0 for extent in d.shape)
    size = sum(handle.byte_size for handle in d.buffer_handles)

    def load() -> Any:
        return source.tensor(name, size or _REMAP_AFTER)

    if None in d.shape or d.extension_type is not None:
        what = "of a private type" if d.extension_type is not None else "of a dynamic shape"
        return Special(name, shape, what, frozenset(), load, plain=None)
    if getattr(d.layout, "composition_rule", None) == "group":
        return Special(name, shape, "a group of tensors", frozenset(), load, plain=None)
    facts, needs = [], set()
    if d.quantization is not None:
        facts.append(f"quantized ({_SCHEMES[type(d.quantization).__name__]}, {d.dtype.name})")
        needs.add("dequantize")
    if not d.layout.is_dense:
        facts.append(f"in the {d.layout.name} layout")
        needs.add("densify")
    if d.shard is not None:
        facts.append("a shard of a larger tensor")
        needs.add("drop-metadata")
    contiguous = d.layout.name == "row_major" and d.quantization is None
    dtype = "float32" if d.quantization is not None else d.dtype.name

    def chunks() -> Iterator[Bytes]:
        if contiguous:
            yield from _chunks(lambda size: source.tensor(name, size), plain)
            return
        whole = load() if d.quantization is None else hurray.dequantize(load())
        whole = hurray.to_layout(whole, "row_major")
        yield from _chunks(lambda _: whole, plain)

    plain = Plain(name, dtype, shape, chunks)
    if contiguous and not needs and d.statistics is None:
        return plain
    block_type = _block_type(d) if needs == {"dequantize"} else None
    if (block_type, origin) == ("Q8_0", "Q5_0") and _blocks.fits_five_bits(load()):
        block_type = origin
    return Special(name, shape, " and ".join(facts), frozenset(needs), load, plain, block_type)


def _chunks(tensor: Callable[[int], Any], item: Plain) -> Iterator[Bytes]:
    total, bits = math.prod(item.shape), item.bits
    for start in range(0, total, CHUNK_ELEMENTS):
        count = min(CHUNK_ELEMENTS, total - start)
        size = -(-count * bits // 8)
        own = tensor(size)
        offset = own.descriptor.byte_offset + start * bits // 8
        data = np.frombuffer(memoryview(own.buffer(0)), np.uint8, size, offset)
        yield unpack_bits(data, bits, count)


def _block_type(d: Any) -> str | None:
    scheme, name = d.quantization, _SCHEMES[type(d.quantization).__name__]
    if name not in ("per_block", "mxfp") or d.layout.name != "row_major" or d.byte_offset:
        return None
    if scheme.axis != d.ndim - 1 or d.shape[-1] % scheme.block_size:
        return None
    if name == "per_block" and scheme.zero_point_buffer_index is not None:
        return None
    scale_type = scheme.scale_type.name if name == "per_block" else ""
    return _blocks.type_of(name, d.dtype.name, scheme.block_size, scale_type)


def write(model: Model, path: Path, progress: Progress) -> None:
    for item in model.items:
        if isinstance(item, Special) and item.load is None:
            raise item.refusal("Hurray")
    if "" in model.metadata:
        raise ConvertError("Hurray cannot hold an empty metadata key; pass --drop-metadata")
    kv = {key: _kv(value) for key, value in _metadata.stored(model.metadata, _widened).items()}
    special = (item for item in model.items if isinstance(item, Special))
    if origins := {item.name: "Q5_0" for item in special if item.block_type == "Q5_0"}:
        kv[BLOCK_TYPES] = json.dumps(origins, ensure_ascii=False)
    with hurray.FileWriter(path, kv=kv or None) as writer:
        for item in model.items:
            with naming(f"tensor {item.name!r}"):
                if isinstance(item, Special):
                    writer.write(item.name, progress.load(item, "Hurray"))
                else:
                    chunks = (pack_bits(chunk, item.bits) for chunk in progress.chunks(item))
                    dtype = hurray.Dtype.from_name(item.dtype)
                    writer.write_chunks(item.name, dtype, list(item.shape), chunks)


def _widened(value: Value) -> Value:
    """The nearest of the KV section's types."""
    if value.kind == "raw_string":
        return Value("bytes", value.data)
    family = value.kind.rstrip("0123456789")
    return Value(f"{family}64", value.data) if family in ("int", "uint", "float") else value


def _kv(value: Value) -> Any:
    needs_type = value.kind == "uint64" or (value.data == [] and value.kind != "string")
    return np.array(value.data, value.kind)[()] if needs_type else value.data
