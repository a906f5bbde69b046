"""GGUF files, through the gguf package. GGUF lists a shape in the reverse of NumPy's order."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._arguments import optional_module
from . import _blocks, _metadata
from ._chunks import CHUNK_ELEMENTS, file_chunks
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

_DTYPES = {"F16": "float16", "BF16": "bfloat16", "F32": "float32", "F64": "float64"} | {
    f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)
}
_TYPES = {dtype: name for name, dtype in _DTYPES.items()}
# ggml's limits. The gguf package would write past them, and ggml then refuses the file.
_MAX_RANK, _MAX_NAME = 4, 63


def read(path: Path) -> Model:
    gguf = optional_module("gguf")

    class Reader(gguf.GGUFReader):  # type: ignore[name-defined,misc]
        # The package reads nothing past the end without noticing, once for each item of a count.
        def _get(self, offset: int, dtype: Any, count: int = 1, *rest: Any, **more: Any) -> Any:
            if int(offset) + np.dtype(dtype).itemsize * int(count) > len(self.data) and count:
                raise ConvertError("the GGUF file is cut short, or a count in it is wrong")
            return super()._get(offset, dtype, count, *rest, **more)

    reader = Reader(path)
    if reader.endianess != gguf.GGUFEndian.LITTLE:
        raise ConvertError("this GGUF file is big-endian; gguf-convert-endian converts it")
    # The package lists the header's version and counts as the first three fields.
    metadata = {field.name: _value(gguf, field) for field in [*reader.fields.values()][3:]}
    items = [_item(gguf, path, tensor) for tensor in reader.tensors]
    return Model(items, _metadata.restored(metadata))


def _value(gguf: Any, field: Any) -> Value:
    types = [each.name.lower() for each in field.types]
    if types == ["array"]:
        return Value(
            gguf.GGUFValueType(field.parts[3][0]).name.lower().replace("array", "bool"), []
        )
    if types.count("array") > 1:
        raise ConvertError(f"the metadata key {field.name!r} holds arrays inside an array")
    try:
        return Value(types[-1], field.contents())
    except UnicodeDecodeError:
        items = [field.parts[i].tobytes() for i in field.data]
        return Value("raw_string", items if types[0] == "array" else items[0])


def _item(gguf: Any, path: Path, tensor: Any) -> Item:
    name, qtype, shape = tensor.name, tensor.tensor_type, tuple(tensor.shape.tolist()[::-1])
    block_size, block_bytes = gguf.GGML_QUANT_SIZES[qtype]
    step = CHUNK_ELEMENTS // block_size * block_bytes
    chunks = partial(file_chunks, path, tensor.data_offset, tensor.n_bytes, step)
    if qtype.name in _DTYPES:
        return Plain(name, _DTYPES[qtype.name], shape, chunks)

    def values() -> Iterator[Bytes]:
        for chunk in chunks():
            with np.errstate(all="ignore"):
                floats = gguf.dequantize(chunk.reshape(-1, block_bytes), qtype)
            yield floats.astype("<f4", copy=False).reshape(-1).view(np.uint8)

    exact = qtype.name if qtype.name in _blocks.STORAGE else None
    return Special(
        name,
        shape,
        f"of GGUF's block type {qtype.name}",
        frozenset({"dequantize"}),
        (lambda: _blocks.to_tensor(qtype.name, shape, chunks())) if exact else None,
        Plain(name, "float32", shape, values),
        exact,
    )


def write(model: Model, path: Path, progress: Progress) -> None:
    gguf = optional_module("gguf")
    writer = gguf.GGUFWriter(path, arch="")
    writer.kv_data[0].clear()
    _add_metadata(gguf, writer, model)
    planned = [_planned(item) for item in model.items]
    for item, kind in planned:
        qtype = gguf.GGMLQuantizationType[kind]
        block_size, block_bytes = gguf.GGML_QUANT_SIZES[qtype]
        size = math.prod(item.shape) // block_size * block_bytes
        # Any dtype but uint8 makes the package take the shape as the logical one.
        writer.add_tensor_info(item.name, item.shape, np.dtype(np.float32), size, raw_dtype=qtype)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        (file,) = writer.fout
        writer.write_padding(file, file.tell())
        for item, kind in planned:
            if isinstance(item, Plain):
                file.writelines(progress.chunks(item))
            else:
                file.writelines(_blocks.from_tensor(kind, progress.load(item, "GGUF")))
            writer.write_padding(file, file.tell())
    finally:
        writer.close()


def _planned(item: Item) -> tuple[Item, str]:
    if len(item.shape) > _MAX_RANK:
        raise ConvertError(f"tensor {item.name!r} has rank {len(item.shape)}; GGUF allows 4")
    if len(item.name.encode()) > _MAX_NAME:
        raise ConvertError(f"tensor {item.name!r} has a name of over 63 bytes, too long for GGUF")
    if isinstance(item, Special) and item.block_type:
        return item, item.block_type
    if isinstance(item, Special) and item.load is None:
        raise item.refusal("Hurray, through which it passes,")
    if isinstance(item, Special) and item.what.startswith("quantized"):
        raise item.refusal("GGUF, whose forms are q8_0, q4_0 and mxfp4,")
    plain = as_plain(item, "GGUF")
    if plain.dtype not in _TYPES:
        raise no_such_type(plain, "GGUF")
    return plain, _TYPES[plain.dtype]


def _add_metadata(gguf: Any, writer: Any, model: Model) -> None:
    def store(value: Value) -> Value:
        # GGUF has no type for bytes, and the package writes no empty array.
        return _metadata.as_text(value) if value.kind == "bytes" or value.data == [] else value

    types = gguf.GGUFValueType
    for key, value in _metadata.stored(model.metadata, store).items():
        kind = types[value.kind.removeprefix("raw_").upper()]
        if key == "general.alignment":
            if type(value.data) is not int:
                raise ConvertError(f"the metadata key {key!r} must be an integer in GGUF")
            writer.add_custom_alignment(value.data)
        elif isinstance(value.data, list):
            writer.add_key_value(key, value.data, types.ARRAY, kind)
        else:
            writer.add_key_value(key, value.data, kind)
