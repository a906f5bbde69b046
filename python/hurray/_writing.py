"""Writing files: all at once with save, or a tensor at a time with FileWriter."""

from __future__ import annotations

import io
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _core
from ._arguments import Path, as_stored, borrow, options, path_bytes, wire_shape
from ._errors import BufferError, FileError
from ._metadata import kv_entry
from ._operands import as_operand
from ._schemes import Scheme
from ._tensor import Composite
from ._types import Dtype, as_dtype

Tensors = Mapping[str, Any] | Iterable[tuple[str, Any]]


def _file_options(
    kv: Mapping[str, Any] | None,
    alignment: int,
    tensor_count: int | None,
    permissive: bool,
    digests: bool,
) -> _core.FileOptions:
    entries = [kv_entry(key, value) for key, value in (kv or {}).items()]
    return _core.FileOptions(entries, alignment, tensor_count, options(permissive), digests)


def _name(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a tensor's name must be a str, not {type(name).__name__}")
    return name.encode()


def _entry(name: str, tensor: object) -> tuple[bytes, _core.Tensor, tuple[str, ...]]:
    """A loaded composite that keeps its name keeps its members'. Others' are NAME.0 and so on."""
    known = tensor._names_in_file if isinstance(tensor, Composite) else ()
    return (
        _name(name),
        as_operand(tensor, row_major=True),
        known[1:] if known[:1] == (name,) else (),
    )


class FileWriter:
    """Writes a file one tensor at a time, and keeps none of them.

    `path` changes only when finish() succeeds, as it does at the end of a `with` block that raised
    nothing. `tensor_count`, if known, counts a composite's members too. With `digests`, the
    metadata gets a checksum of each tensor, which `hurray-inspect --validate` checks.
    """

    def __init__(
        self,
        path: Path,
        *,
        kv: Mapping[str, Any] | None = None,
        alignment: int = 4096,
        tensor_count: int | None = None,
        permissive: bool = False,
        digests: bool = False,
    ) -> None:
        settings = _file_options(kv, alignment, tensor_count, permissive, digests)
        self._writer: _core.FileWriter | None = _core.FileWriter.create(path_bytes(path), settings)
        self._lock = threading.RLock()
        self._aborted = False

    def _open_writer(self) -> _core.FileWriter:
        if self._writer is None:
            raise FileError(f"the file has been {'abandoned' if self._aborted else 'finished'}")
        return self._writer

    def write(self, name: str, tensor: object) -> None:
        """Writes a Tensor or Composite as it is, or any library's array; if dense, row-major."""
        entry = _entry(name, tensor)
        with self._lock:
            self._open_writer().write(*entry)

    def write_chunks(
        self,
        name: str,
        dtype: Dtype,
        shape: Sequence[int],
        chunks: Iterable[object],
        *,
        quantization: Scheme | None = None,
    ) -> None:
        """Writes a row-major tensor from its bytes, cut anywhere. A failure abandons the file.

        With `quantization`, the bytes are those of each buffer in turn: codes, then scales.
        """
        element, extents, given = as_dtype(dtype), wire_shape(shape), 0
        with self._lock:
            size = self._open_writer().begin(_name(name), element, extents, quantization).byte_size
            try:
                for chunk in map(borrow, map(as_stored, chunks)):
                    given += chunk.size
                    if given > size:
                        break
                    if chunk.size:
                        self._open_writer().append(chunk)
                if given != size:
                    raise BufferError(f"the chunks of {name!r} have {given} bytes, expected {size}")
            except BaseException:
                self._abandon()
                raise

    def finish(self) -> None:
        """Writes the index and puts the file in place. A second call does nothing."""
        with self._lock:
            if self._writer is None and not self._aborted:
                return
            try:
                self._open_writer().finish()
            except BaseException:
                self._abandon()
                raise
            self._writer = None

    def _abandon(self) -> None:
        """Gives up an unfinished file, and leaves `path` as it was."""
        with self._lock:
            self._aborted = self._aborted or self._writer is not None
            self._writer = None

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, exception_type: object, *_args: object) -> None:
        if exception_type is not None:
            self._abandon()
        else:
            self.finish()


def _entries(item: object) -> int:
    return 1 + sum(map(_entries, item.members)) if isinstance(item, Composite) else 1


def _pairs_and_count(tensors: Tensors) -> tuple[Iterable[tuple[str, Any]], int | None]:
    """Only a dict is counted first: anything else may make its values as they are asked for."""
    if isinstance(tensors, dict):
        members = (_entries(item) - 1 for item in tensors.values() if isinstance(item, Composite))
        return tensors.items(), len(tensors) + sum(members)
    if hasattr(tensors, "shape"):
        raise TypeError("expected a dict from names to tensors, not one tensor")
    return (tensors.items() if isinstance(tensors, Mapping) else tensors), None


def save(
    path: Path,
    tensors: Tensors,
    *,
    kv: Mapping[str, Any] | None = None,
    alignment: int = 4096,
    permissive: bool = False,
    digests: bool = False,
) -> None:
    """Writes a mapping, or (name, tensor) pairs, of Hurray, NumPy, PyTorch or SciPy tensors.

    The file is replaced whole or not at all, so the tensors may be views of it.
    """
    pairs, count = _pairs_and_count(tensors)
    with FileWriter(
        path, kv=kv, alignment=alignment, tensor_count=count, permissive=permissive, digests=digests
    ) as writer:
        for name, tensor in pairs:
            writer.write(name, tensor)


def dumps(
    tensors: Tensors,
    *,
    kv: Mapping[str, Any] | None = None,
    alignment: int = 4096,
    permissive: bool = False,
    digests: bool = False,
) -> bytes:
    """The bytes that save would write."""
    pairs, count = _pairs_and_count(tensors)
    output = io.BytesIO()
    writer = _core.FileWriter.over(
        output.writelines, _file_options(kv, alignment, count, permissive, digests)
    )
    for name, tensor in pairs:
        writer.write(*_entry(name, tensor))
    writer.finish()
    return output.getvalue()
