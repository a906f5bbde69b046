"""Hurray files."""

import itertools
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import hurray

from . import _blocks, _metadata, _zero_scales
from ._chunks import CHUNK_ELEMENTS, buffer_of, dequantized, pack_bits, unpack_bits
from ._metadata import Value
from ._model import Bytes, ConvertError, Item, Model, Plain, Progress, Special, naming
from ._output import Output
from ._source import Source, SourceFile

# The tensors that were Q5_0 in GGUF, which look like Q8_0 here.
BLOCK_TYPES = "hurray.convert.block_types"

_WORKING_MEMORY = 2**30
_SCHEMES = {
    "PerTensorAffine": "per_tensor",
    "PerChannelAffine": "per_channel",
    "PerBlockAffine": "per_block",
    "NF4": "nf4",
    "MXFP": "mxfp",
}


def read(source: Source, opened: SourceFile) -> Model:
    file = source.enter_context(hurray.open(opened.path))
    opened.verify(may_be_replaced=False)  # So the library has opened the file that we watch.
    metadata = {key: _value(data) for key, data in file.metadata(exact=True).items()}
    origins = _metadata.take_table(metadata, BLOCK_TYPES)
    # Listing the tensors reads every descriptor, so one that is damaged would stop it.
    names = [name for name in source.wanted or () if name in file]
    with source.part("its list of tensors"):
        names = [*dict.fromkeys([*filter(source.wants, file.keys()), *names])]
    items = []
    for name in names:
        with naming(f"tensor {name!r}"):
            items.append(_item(source, file, name, origins.get(name)))
    return _zero_scales.restored(Model(items, _metadata.restored(metadata)))


def _value(data: Any) -> Value:
    if isinstance(data, np.ndarray | np.generic):
        return Value("bytes" if data.dtype.kind == "S" else data.dtype.name, data.tolist())
    kinds = {str: "string", bytes: "bytes", bool: "bool", int: "int64", float: "float64"}
    first = (data[0] if data else "") if isinstance(data, list) else data
    return Value(kinds[type(first)], data)


def _item(source: Source, file: Any, name: str, origin: str | None) -> Item:
    d = file.descriptor(name)
    shape = tuple(extent or 0 for extent in d.shape)
    whole = partial(_whole, file, name)
    if None in d.shape or d.extension_type is not None:
        what = "of a private type" if d.extension_type is not None else "of a dynamic shape"
        return Special(name, shape, what, pieces=whole)
    layout, scheme = d.layout, d.quantization
    if getattr(layout, "composition_rule", None) == "group":
        return Special(name, shape, "a group of tensors", pieces=whole)
    facts = {}  # Under the option that lets each be lost.
    if scheme is not None:
        facts["dequantize"] = f"quantized ({_SCHEMES[type(scheme).__name__]}, {d.dtype.name})"
    if not layout.is_dense:
        facts["densify"] = f"in the {layout.name} layout"
    if d.shard is not None:
        facts["drop-metadata"] = "a shard of a larger tensor"
    chunks = partial(_elements, source, file, name)
    plain = Plain(name, "float32" if scheme else d.dtype.name, shape, chunks)
    if layout.name == "row_major" and not facts and d.statistics is None:
        return plain
    item = Special(name, shape, " and ".join(facts.values()), frozenset(facts), plain, whole)
    kind = _block_type(d) if item.needs == {"dequantize"} else None
    return _in_blocks(item, file, kind, origin) if kind else item


def _whole(file: Any, name: str) -> Iterator[Any]:
    yield file.get_tensor(name)


# It reads the descriptor again: keeping one for each item makes Python's collector slow.
def _elements(source: Source, file: Any, name: str) -> Iterator[Bytes]:
    d = file.descriptor(name)
    quantized = d.quantization is not None
    total, bits = math.prod(d.shape), (hurray.float32 if quantized else d.dtype).bit_width
    if d.layout.name == "row_major" and not quantized:
        return _chunks(total, bits, partial(_part, file, name, 0), d.byte_offset)
    data = buffer_of(_row_major(source, file.get_tensor(name), quantized), 0)
    return _chunks(total, bits, lambda offset, size: data[offset : offset + size], 0)


def _row_major(source: Source, tensor: Any, quantized: bool) -> Any:
    options: dict[str, Any] = {"memory_limit": source.size_limit, "work_limit": source.size_limit}
    if source.size_limit:
        # The library counts the memory that it works in too.
        options["memory_limit"] = _WORKING_MEMORY + 2 * source.size_limit
    if tensor.layout.name == "block_paged":
        options["sequence_lengths"] = source.sequence_lengths
    try:
        if quantized:
            return hurray.dequantize(tensor, **options)
        return hurray.to_layout(tensor, "row_major", **options)
    except MemoryError as error:
        raise ConvertError(f"{error}; --size-limit raises the limits") from error


def _part(file: Any, name: str, buffer: int, offset: int, size: int) -> Bytes:
    return np.frombuffer(file._read_part(name, buffer, offset, size), np.uint8)


def _chunks(
    total: int, bits: int, part: Callable[[int, int], Bytes], offset: int
) -> Iterator[Bytes]:
    for start in range(0, total, CHUNK_ELEMENTS):
        count = min(CHUNK_ELEMENTS, total - start)
        yield unpack_bits(part(offset + start * bits // 8, -(-count * bits // 8)), bits, count)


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


def _in_blocks(item: Special, file: Any, kind: str, origin: str | None) -> Special:
    """A tensor in one of GGUF's forms, whose blocks and values can be read a piece at a time."""
    total, step = math.prod(item.shape) // _blocks.SIZE, CHUNK_ELEMENTS // _blocks.SIZE
    buffers = 0, file.descriptor(item.name).quantization.scale_buffer_index

    def pieces() -> Iterator[Any]:
        for start in range(0, total, step):
            count = min(step, total - start)
            codes, scales = (
                _part(file, item.name, buffer, start * width, count * width)
                for buffer, width in zip(buffers, _blocks.widths(kind), strict=True)
            )
            yield _blocks.tensor(kind, (count * _blocks.SIZE,), codes, scales)

    was_q5_0 = (kind, origin) == ("Q8_0", "Q5_0") and all(map(_blocks.fits_five_bits, pieces()))
    return replace(
        item,
        plain=Plain(item.name, "float32", item.shape, lambda: map(dequantized, pieces())),
        blocks=_blocks.from_pieces("Q5_0" if was_q5_0 else kind, pieces),
    )


def held(item: Item) -> Item:
    if isinstance(item, Special) and item.pieces is None:
        raise item.refusal("Hurray")
    return item


def write(model: Model, path: Path, output: Output, progress: Progress) -> None:
    if "" in model.metadata:
        raise ConvertError("Hurray cannot hold an empty metadata key; pass --drop-metadata")
    kv = {key: _kv(value) for key, value in _metadata.stored(model.metadata, _widened).items()}
    kinds = {i.name: i.blocks.kind for i in model.items if isinstance(i, Special) and i.blocks}
    if origins := {name: kind for name, kind in kinds.items() if kind == "Q5_0"}:
        kv[BLOCK_TYPES] = json.dumps(origins, ensure_ascii=False)
    writer = output.enter_context(hurray.FileWriter(output.claim(path), kv=kv or None))
    for item in model.items:
        with naming(f"tensor {item.name!r}"):
            if isinstance(item, Special):
                _write_pieces(writer, item, progress)
            else:
                chunks = (pack_bits(chunk, item.bits) for chunk in progress.chunks(item))
                dtype = hurray.Dtype.from_name(item.dtype)
                writer.write_chunks(item.name, dtype, list(item.shape), chunks)


def _write_pieces(writer: Any, item: Special, progress: Progress) -> None:
    assert item.pieces
    pieces = progress.count(item, item.pieces, lambda p: math.prod(n or 0 for n in p.shape))
    first = next(pieces)
    if tuple(extent or 0 for extent in first.shape) == item.shape:
        writer.write(item.name, first)
        next(pieces, None)  # Lets the source of the pieces finish.
        return

    def buffers() -> Iterator[Bytes]:
        scales = []
        for piece in itertools.chain([first], pieces):
            yield buffer_of(piece, 0)
            if piece.buffer_count > 1:
                scales.append(buffer_of(piece, 1).copy())
        yield from scales

    scheme = first.quantization
    if padding := -item.shape[-1] % getattr(scheme, "block_size", 1):
        writer.write(item.name, _with_padded_rows(first, item.shape, padding, buffers()))
    else:
        writer.write_chunks(item.name, first.dtype, item.shape, buffers(), quantization=scheme)


def _with_padded_rows(
    like: Any, shape: tuple[int, ...], padding: int, buffers: Iterator[Bytes]
) -> Any:
    """Rows that end in a partial block make a strided tensor (ruling partial-block)."""
    padded = (*shape[:-1], shape[-1] + padding)
    data, size = np.concatenate(list(buffers)), math.prod(padded) * like.dtype.bit_width // 8
    return hurray.Tensor(
        data[:size],
        like.dtype,
        shape,
        aux_buffers=[data[size:]],
        layout=hurray.StridedLayout([math.prod(padded[axis + 1 :]) for axis in range(len(shape))]),
        quantization=like.quantization,
    )


def _widened(value: Value) -> Value:
    """The nearest of the KV section's types."""
    if value.kind.startswith("raw_"):
        return Value("bytes", value.data)
    family = value.kind.rstrip("0123456789")
    return Value(f"{family}64", value.data) if family in ("int", "uint", "float") else value


def _kv(value: Value) -> Any:
    needs_type = value.kind == "uint64" or (value.data == [] and value.kind != "string")
    return np.array(value.data, value.kind)[()] if needs_type else value.data
