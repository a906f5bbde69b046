""".npy and .npz files, through numpy.lib.format. Nothing is ever unpickled.

A type that NumPy lacks is stored as a record with one unsigned field named after it, such as
`[("bfloat16", "<u2")]`: np.save's own form for ml_dtypes, `<V2`, does not say which type it was.
"""

import json
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from . import _metadata
from ._chunks import CHUNK_ELEMENTS
from ._model import (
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
)
from ._source import Source, SourceFile

_NATIVE = (
    *("bool", "float16", "float32", "float64", "complex64", "complex128"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)
_ONE_BYTE = (
    *("float8_e4m3", "float8_e5m2", "float8_e8m0", "float6_e2m3", "float6_e3m2", "float4_e2m1"),
    *("int4", "uint4", "int2", "uint2"),
)
_DTYPES: dict[str, np.dtype[Any]] = {
    **{name: np.dtype(name).newbyteorder("<") for name in _NATIVE},
    **{name: np.dtype([(name, "u1")]) for name in _ONE_BYTE},
    "bfloat16": np.dtype([("bfloat16", "<u2")]),
}
# Metadata goes in the archive's comment, where np.load does not list it, unless it is too long.
_METADATA, _MAX_COMMENT = "__metadata__.json", 2**16 - 1

_Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def read_npy(source: Source, file: SourceFile) -> Model:
    def opener() -> AbstractContextManager[IO[bytes]]:
        file.stream.seek(0)
        return nullcontext(file.stream)

    name = file.path.stem
    return Model([_item(name, opener, file.size)] if source.wants(name) else [], {})


def read_npz(source: Source, file: SourceFile) -> Model:
    archive = source.enter_context(zipfile.ZipFile(file.stream))
    items, notes = [], archive.comment
    for member in archive.infolist():
        name = member.filename.removesuffix(".npy")
        if member.filename == _METADATA:
            notes = archive.read(member)
        elif member.is_dir() or not source.wants(name):
            continue
        elif name == member.filename:
            raise ConvertError(f"{name!r} is no .npy array, and pickles are never loaded")
        else:
            with naming(f"tensor {name!r}"):
                items.append(_item(name, partial(archive.open, member), member.file_size))
    texts = {"comment": notes.decode(errors="replace")} if notes else {}
    if notes.startswith(b'{"__metadata__"'):
        texts = json.loads(notes)["__metadata__"]
    return Model(items, _metadata.restored(_metadata.from_texts(texts)))


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    if npy.read_magic(file) == (1, 0):
        return npy.read_array_header_1_0(file)
    # Version 3 differs from 2 only in the encoding of records' field names.
    return npy.read_array_header_2_0(file)


def _item(name: str, opener: _Opener, file_size: int) -> Item:
    with opener() as file:
        shape, fortran_order, dtype = _header(file)
        available = file_size - file.tell()
    little = dtype.newbyteorder("<")
    known = [known for known, each in _DTYPES.items() if each == little]
    if not known:
        what = "an array of pickled objects" if dtype.hasobject else f"of NumPy's type {dtype.str}"
        return Special(name, shape, what)
    size = math.prod(shape) * dtype.itemsize
    if min(shape, default=0) < 0 or size > available:
        raise ConvertError(f"the shape {shape} does not fit the {available} bytes of data")

    def chunks() -> Iterator[Bytes]:
        with opener() as file:
            _header(file)
            step = max(size, 1) if fortran_order else CHUNK_ELEMENTS * dtype.itemsize
            for done in range(0, size, step):
                length = min(step, size - done)
                array = np.frombuffer(file.read(length), dtype, length // dtype.itemsize)
                # A transposed array's `flat` slices are in row-major order.
                flat = array.reshape(shape, order="F").flat if fortran_order else array
                for start in range(0, len(array), CHUNK_ELEMENTS):
                    part = flat[start : start + CHUNK_ELEMENTS]
                    yield (part if dtype == little else part.byteswap()).view(np.uint8)

    return Plain(name, known[0], shape, chunks)


def held(item: Item) -> Plain:
    plain = as_plain(item, "NumPy")
    if plain.dtype not in _DTYPES:
        raise no_such_type(plain, "NumPy")
    return plain


def _write_array(item: Item, file: IO[bytes], progress: Progress) -> None:
    assert isinstance(item, Plain)
    descr = npy.dtype_to_descr(_DTYPES[item.dtype])
    npy.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": item.shape})
    for chunk in progress.chunks(item):
        file.write(chunk.data)


def write_npy(model: Model, file: BinaryIO, progress: Progress) -> None:
    if len(model.items) != 1:
        names = "".join(f"{item.name!r}, " for item in model.items[:3])
        count = f"{len(model.items)} ({names}...)" if names else "none"
        raise ConvertError(f".npy holds one tensor, not {count}: pass --tensor, or use .npz")
    if model.metadata:
        key = next(iter(model.metadata))
        raise ConvertError(
            f".npy cannot hold metadata ({key!r}): pass --drop-metadata, or use .npz"
        )
    _write_array(model.items[0], file, progress)


def write_npz(model: Model, file: BinaryIO, progress: Progress) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for item in model.items:
            # A ZipInfo has a fixed date, so the same input gives the same bytes.
            member = zipfile.ZipInfo(f"{item.name}.npy")
            if member.filename != f"{item.name}.npy" or len(member.filename.encode()) >= 2**16:
                raise ConvertError(f"tensor {item.name!r} has a name that .npz cannot hold")
            with archive.open(member, "w", force_zip64=True) as inner:
                _write_array(item, inner, progress)
        if model.metadata:
            notes = json.dumps({"__metadata__": _metadata.to_texts(model.metadata)}).encode()
            if len(notes) <= _MAX_COMMENT:
                archive.comment = notes
            else:
                archive.writestr(zipfile.ZipInfo(_METADATA), notes)
