""".npy and .npz files, through numpy.lib.format. Nothing is ever unpickled.

A type that NumPy lacks is stored as a record with one unsigned field named after it, such as
`[("bfloat16", "<u2")]`: np.save's own form for ml_dtypes, `<V2`, does not say which type it was.
"""

import json
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

import numpy as np
from numpy.lib import format as npy

from . import _metadata
from ._chunks import CHUNK_ELEMENTS, read_chunks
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


def read_npy(path: Path) -> Model:
    return Model([_item(path.stem, lambda: path.open("rb"), path.stat().st_size)], {})


def read_npz(path: Path) -> Model:
    # The items' readers keep the archive open.
    archive = zipfile.ZipFile(path)
    items, notes = [], archive.comment
    for member in archive.infolist():
        if member.filename == _METADATA:
            notes = archive.read(member)
        elif member.filename.endswith(".npy"):
            name = member.filename.removesuffix(".npy")
            with naming(f"tensor {name!r}"):
                items.append(_item(name, partial(archive.open, member), member.file_size))
        elif not member.is_dir():
            raise ConvertError(
                f"{member.filename!r} is no .npy array, and pickles are never loaded"
            )
    if notes.startswith(b'{"__metadata__"'):
        return Model(items, _metadata.from_texts(json.loads(notes)["__metadata__"]))
    comment = {"comment": notes.decode(errors="replace")} if notes else {}
    return Model(items, _metadata.from_texts(comment))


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
        return Special(name, shape, what, frozenset(), load=None, plain=None)
    size = math.prod(shape) * dtype.itemsize
    if min(shape, default=0) < 0 or size > available:
        raise ConvertError(f"the shape {shape} does not fit the {available} bytes of data")

    def chunks() -> Iterator[Bytes]:
        with opener() as file:
            _header(file)
            step = max(size, 1) if fortran_order else CHUNK_ELEMENTS * dtype.itemsize
            for chunk in read_chunks(cast(BinaryIO, file), size, step):
                array = chunk.view(dtype)
                # A transposed array's `flat` slices are in row-major order.
                flat = array.reshape(shape, order="F").flat if fortran_order else array
                for start in range(0, len(array), CHUNK_ELEMENTS):
                    part = flat[start : start + CHUNK_ELEMENTS]
                    yield (part if dtype == little else part.byteswap()).view(np.uint8)

    return Plain(name, known[0], shape, chunks)


def _checked(item: Item, target: str) -> Plain:
    plain = as_plain(item, target)
    if plain.dtype not in _DTYPES:
        raise no_such_type(plain, target)
    return plain


def _write_array(item: Plain, file: IO[bytes], progress: Progress) -> None:
    descr = npy.dtype_to_descr(_DTYPES[item.dtype])
    npy.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": item.shape})
    for chunk in progress.chunks(item):
        file.write(chunk.data)


def write_npy(model: Model, path: Path, progress: Progress) -> None:
    if len(model.items) != 1:
        names = "".join(f"{item.name!r}, " for item in model.items[:3])
        count = f"{len(model.items)} ({names}...)" if names else "none"
        raise ConvertError(f".npy holds one tensor, not {count}: pass --tensor, or use .npz")
    item = _checked(model.items[0], ".npy")
    if model.metadata:
        key = next(iter(model.metadata))
        raise ConvertError(
            f".npy cannot hold metadata ({key!r}): pass --drop-metadata, or use .npz"
        )
    with path.open("wb") as file:
        _write_array(item, file, progress)


def write_npz(model: Model, path: Path, progress: Progress) -> None:
    items = [_checked(item, ".npz") for item in model.items]
    with zipfile.ZipFile(path, "w") as archive:
        for item in items:
            # A ZipInfo has a fixed date, so the same input gives the same bytes.
            member = zipfile.ZipInfo(f"{item.name}.npy")
            if member.filename != f"{item.name}.npy" or len(member.filename.encode()) >= 2**16:
                raise ConvertError(f"tensor {item.name!r} has a name that .npz cannot hold")
            with archive.open(member, "w", force_zip64=True) as file:
                _write_array(item, file, progress)
        if model.metadata:
            notes = json.dumps({"__metadata__": _metadata.to_texts(model.metadata)}).encode()
            if len(notes) <= _MAX_COMMENT:
                archive.comment = notes
            else:
                archive.writestr(zipfile.ZipInfo(_METADATA), notes)
