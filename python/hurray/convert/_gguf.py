"""GGUF files. The gguf package supplies the tensor types' sizes, and their dequantization."""

import bisect
import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np

from .._arguments import optional_module
from . import _blocks, _gguf_header, _metadata
from ._chunks import CHUNK_ELEMENTS
from ._gguf_header import ALIGNMENT, TensorInfo
from ._metadata import Metadata, Value
from ._model import (
    Blocks,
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
    values_of,
)
from ._source import Source, SourceFile, numbered_parts

ARCHITECTURE = "general.architecture"
_FILE_TYPE, _QUANTIZATION_VERSION = "general.file_type", "general.quantization_version"
_SPLIT_NO, _SPLIT_COUNT, _SPLIT_TENSORS = "split.no", "split.count", "split.tensors.count"

_DTYPES = {"F16": "float16", "BF16": "bfloat16", "F32": "float32", "F64": "float64"} | {
    f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)
}
_TYPES = {dtype: name for name, dtype in _DTYPES.items()}
# llama.cpp's number for a model that is mostly of each type.
_FILE_TYPES = {"F32": 0, "F16": 1, "Q4_0": 2, "Q8_0": 7, "Q5_0": 8, "BF16": 32, "MXFP4": 38}
# ggml refuses a file that goes past these.
_MAX_RANK, _MAX_NAME = 4, 63


def read(source: Source, file: SourceFile) -> Model:
    metadata, items, _ = own = _read_part(source, file)
    count = _split_key(metadata, _SPLIT_COUNT)
    if count <= 1:
        return Model(items, _metadata.restored(metadata))
    paths = numbered_parts(file.path)
    if len(paths) != count:
        raise ConvertError(
            f"this is part {_split_key(metadata, _SPLIT_NO) + 1} of {count} of a split model; the "
            f"others are found by names such as model-00001-of-{count:05}.gguf, which it lacks"
        )
    expected = _split_key(metadata, _SPLIT_TENSORS)
    parts, items, total = {}, [], 0
    for number, path in enumerate(paths):
        with source.part(path.name):
            keys, found, held = own if path == file.path else _read_part(source, source.open(path))
            place = [_split_key(keys, key) for key in (_SPLIT_NO, _SPLIT_COUNT, _SPLIT_TENSORS)]
            if place != [number, count, expected]:
                raise ConvertError(
                    f"its split.* keys do not make it part {number + 1} of this model"
                )
            splitting = (_SPLIT_NO, _SPLIT_COUNT, _SPLIT_TENSORS)
            parts[path.name] = {k: v for k, v in keys.items() if k not in splitting}
            items, total = items + found, total + held
    if expected and len(parts) == count and total != expected:
        raise ConvertError(f"the parts hold {total} tensors, and {_SPLIT_TENSORS} is {expected}")
    return Model(items, _metadata.restored(_metadata.merged(parts)))


def _split_key(metadata: Metadata, key: str) -> int:
    found = metadata[key].data if key in metadata else 0
    return found if type(found) is int else 0


def _read_part(source: Source, file: SourceFile) -> tuple[Metadata, list[Item], int]:
    """One file's metadata, the tensors that are asked for, and the number that it has."""
    file.require("gguf")
    metadata, tensors, start = _gguf_header.decode(file)
    alignment = _gguf_header.alignment_of(metadata)
    wanted = [tensor for tensor in tensors if source.wants(tensor.name)]
    starts = sorted(start + tensor.offset for tensor in wanted if 0 not in tensor.shape)
    items = []
    for tensor in wanted:
        with naming(f"tensor {tensor.name!r}"):
            if tensor.offset % alignment:
                raise ConvertError(f"its offset, {tensor.offset}, is no multiple of {alignment}")
            items.append(_item(file, tensor, start + tensor.offset, starts))
    return metadata, items, len(tensors)


def _item(file: SourceFile, tensor: TensorInfo, offset: int, starts: list[int]) -> Item:
    """`starts` are the sorted offsets in the file of the tensors that are read, this one's too."""
    gguf, name, shape = optional_module("gguf"), tensor.name, tensor.shape
    if tensor.type not in gguf.GGML_QUANT_SIZES:
        raise ConvertError(
            f"its type, {tensor.type}, is unknown to the gguf package; --tensor selects others"
        )
    qtype = gguf.GGMLQuantizationType(tensor.type)
    block_size, block_bytes = gguf.GGML_QUANT_SIZES[qtype]
    if (shape[-1] if shape else 1) % block_size:
        raise ConvertError(f"the rows of its shape {shape} are no whole {qtype.name} blocks")
    size = math.prod(shape) // block_size * block_bytes
    if size and offset + size > file.size:
        raise ConvertError("the file ends before its data does")
    if bisect.bisect_left(starts, offset + size) - bisect.bisect_left(starts, offset) > 1:
        raise ConvertError("its data overlaps another tensor's")
    chunks = partial(file.chunks, offset, size, CHUNK_ELEMENTS // block_size * block_bytes)
    if qtype.name in _DTYPES:
        return Plain(name, _DTYPES[qtype.name], shape, chunks)

    def values() -> Iterator[Bytes]:
        for chunk in chunks():
            with np.errstate(all="ignore"):
                floats = gguf.dequantize(chunk.reshape(-1, block_bytes), qtype)
            yield floats.astype("<f4", copy=False).reshape(-1).view(np.uint8)

    blocks = Blocks(qtype.name, chunks)
    return Special(
        name,
        shape,
        f"of GGUF's block type {qtype.name}",
        frozenset({"dequantize"}),
        Plain(name, "float32", shape, values),
        partial(_blocks.to_pieces, blocks, shape) if qtype.name in _blocks.STORAGE else None,
        blocks,
    )


def held(item: Item) -> Item:
    if len(item.shape) > _MAX_RANK:
        raise ConvertError(f"tensor {item.name!r} has rank {len(item.shape)}; GGUF allows 4")
    if len(item.name.encode()) > _MAX_NAME:
        raise ConvertError(f"tensor {item.name!r} has a name of over 63 bytes, too long for GGUF")
    if isinstance(item, Special) and item.blocks:
        return item
    if isinstance(item, Special) and item.what.startswith("quantized"):
        raise item.refusal("GGUF, whose forms are q8_0, q4_0 and mxfp4,")
    plain = as_plain(item, "GGUF")
    if plain.dtype not in _TYPES:
        raise no_such_type(plain, "GGUF")
    return plain


def _type_name(item: Item) -> str:
    """GGUF's name for the tensor's type, or else "" if it is quantized and "other" if it is not."""
    if plain := values_of(item):
        return _TYPES.get(plain.dtype, "other")
    assert isinstance(item, Special)
    return item.blocks.kind if item.blocks else "" if item.what.startswith("quantized") else "other"


def _is_quantized(type_name: str) -> bool:
    return type_name not in (*_DTYPES, "other")


def _main_type(items: list[Item]) -> str:
    """The quantized type that most elements have; if there is none, the plain one."""
    counts: Counter[str] = Counter()
    for item in items:
        counts[_type_name(item)] += math.prod(item.shape)
    return max(counts, key=lambda name: (_is_quantized(name), counts[name]), default="other")


def described(old: list[Item], new: Model, to_gguf: bool) -> Metadata:
    """The metadata of `new`, with the keys that say how it is quantized made true."""
    metadata, main = dict(new.metadata), _main_type(new.items)
    from_gguf = ARCHITECTURE in metadata or _FILE_TYPE in metadata
    if not (from_gguf or (to_gguf and _is_quantized(main))):
        return metadata
    if from_gguf and main == _main_type(old):
        return metadata
    if main in _FILE_TYPES:
        metadata[_FILE_TYPE] = Value("uint32", _FILE_TYPES[main])
    else:
        metadata.pop(_FILE_TYPE, None)
    if main in _blocks.STORAGE:
        metadata[_QUANTIZATION_VERSION] = Value("uint32", 2)
    return metadata


def write(model: Model, file: BinaryIO, progress: Progress) -> None:
    gguf, alignment = optional_module("gguf"), _gguf_header.alignment_of(model.metadata)
    tensors, end = [], 0
    for item in model.items:
        qtype = gguf.GGMLQuantizationType[_type_name(item)]
        block_size, block_bytes = gguf.GGML_QUANT_SIZES[qtype]
        tensors.append(TensorInfo(item.name, item.shape, qtype, end))
        end += math.prod(item.shape) // block_size * block_bytes
        end += -end % alignment
    # GGUF has no type for bytes.
    metadata = _metadata.stored(
        model.metadata, lambda value: _metadata.as_text(value) if value.kind == "bytes" else value
    )
    if ALIGNMENT in metadata:
        metadata[ALIGNMENT] = Value("uint32", alignment)
    header = _gguf_header.encode(metadata, tensors)
    file.write(header + bytes(-len(header) % alignment))
    for item, tensor in zip(model.items, tensors, strict=True):
        block_size, block_bytes = gguf.GGML_QUANT_SIZES[tensor.type]
        size = 0
        for chunk in _chunks(item, block_size, block_bytes, progress):
            file.write(chunk.data)
            size += len(chunk)
        file.write(bytes(-size % alignment))


def _chunks(item: Item, block_size: int, block_bytes: int, progress: Progress) -> Iterator[Bytes]:
    if isinstance(item, Plain):
        return progress.chunks(item)
    assert item.blocks
    return progress.count(item, item.blocks.chunks, lambda c: len(c) // block_bytes * block_size)
