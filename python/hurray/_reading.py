"""Reading files: all at once with load, or a tensor at a time with open."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from . import _core
from ._arguments import Path, borrow, choice, options, path_bytes, view_options
from ._descriptor import Descriptor, descriptor_of
from ._devices import CPU, Device, requested_device
from ._errors import MissingTensorError, UnsupportedError
from ._frameworks import (
    FRAMEWORKS,
    as_numpy,
    as_torch,
    delivered,
    dense_values,
    float_type,
    in_type,
)
from ._metadata import kv_value
from ._placement import upload
from ._slices import TensorSlice
from ._tensor import Composite, Tensor
from ._types import Dtype

Lengths = Sequence[int] | Mapping[str, Sequence[int]] | None
"""The token counts of every paged tensor of a file, or of each by its name."""


class File(Mapping[str, Any]):
    """An open file: a read-only mapping from names to tensors, which are read when asked for.

    Tensors and slices outlive it.
    """

    def __init__(
        self,
        reader: _core.FileReader,
        name: str,
        framework: str | None,
        device: Device = CPU,
        sequence_lengths: Lengths = None,
        dtype: Dtype | None = None,
    ) -> None:
        self._dtype = float_type(dtype)
        self._convert = choice(FRAMEWORKS, framework, "framework")
        self._framework, self._device, self._sequence_lengths = framework, device, sequence_lengths
        if device.tag != 0:
            if framework is not None and (self._convert, device.kind) != (as_torch, "cuda"):
                raise UnsupportedError(
                    f"the framework {framework!r} has no arrays on {device.kind}"
                )
            upload([], device)  # Fails now if there is no such device.
        self._reader: _core.FileReader | None = reader
        self._name = name
        self._names: tuple[str, ...] | None = None

    def _open_reader(self) -> _core.FileReader:
        if self._reader is None:
            raise ValueError(f"{self._name} is closed")
        return self._reader

    def _top_level(self) -> tuple[str, ...]:
        reader = self._open_reader()
        if self._names is None:
            self._names = reader.names()
        return self._names

    def _position(self, name: str) -> int:
        position = self._open_reader().find(name) if isinstance(name, str) else None
        if position is None:
            raise MissingTensorError(f"{self._name}: no tensor is named {name!r}")
        return position

    def _read(self, name: str) -> Tensor | Composite:
        return self._open_reader().read(self._position(name))

    def _read_part(self, name: str, buffer: int, offset: int, size: int) -> _core.Buffer:
        return self._open_reader().read_part(self._position(name), buffer, offset, size)

    def _lengths_of(self, name: str, given: Sequence[int] | None) -> Sequence[int] | None:
        lengths = self._sequence_lengths if given is None else given
        return lengths.get(name) if isinstance(lengths, Mapping) else lengths

    def _prepared(
        self, name: str, given: Sequence[int] | None = None, dtype: Dtype | None = None
    ) -> Tensor | Composite:
        """A tensor in the type that was asked for, and unpaged if a framework needs its values."""
        item, lengths = self._read(name), self._lengths_of(name, given)
        if wanted := float_type(dtype) or self._dtype:
            item = in_type(item, wanted, lengths)
        if lengths is None or self._framework is None:
            return item
        is_paged = item.layout.name in ("block_paged", "composite")
        return dense_values(item, lengths) if is_paged else item

    def _deliver(self, item: Tensor | Composite) -> Any:
        return delivered([item], self._convert, self._device)[0]

    def keys(self) -> list[str]:  # type: ignore[override]
        """The names in the order written. A composite's members are readable, and not listed."""
        return list(self._top_level())

    def metadata(self, *, exact: bool = False) -> dict[str, Any]:
        """The metadata, which is saved again with the same types.

        If `exact`, uint64 and empty lists show theirs, as NumPy's.
        """
        return {entry.key: kv_value(entry, exact) for entry in self._open_reader().kv()}

    def descriptor(self, name: str) -> Descriptor:
        """A tensor's type, shape and the rest, without touching its data."""
        return descriptor_of(self._open_reader().descriptor(self._position(name)))

    def get_tensor(
        self,
        name: str,
        *,
        sequence_lengths: Sequence[int] | None = None,
        dtype: Dtype | None = None,
    ) -> Any:
        """A Tensor or Composite; with a framework, that framework's array of its values."""
        return self._deliver(self._prepared(name, sequence_lengths, dtype))

    def get_slice(
        self,
        name: str,
        *,
        sequence_lengths: Sequence[int] | None = None,
        dtype: Dtype | None = None,
    ) -> TensorSlice:
        """An object to index for a part of the tensor's values. Only that part is read."""
        descriptor, view = (
            self.descriptor(name),
            view_options(self._lengths_of(name, sequence_lengths)),
        )
        open_boxes = functools.partial(_core.Boxes.in_file, self._open_reader(), name, view)
        deliver = None if self._convert is as_numpy else self._deliver
        return TensorSlice(descriptor, open_boxes, float_type(dtype) or self._dtype, deliver)

    def close(self) -> None:
        """Lets go of the file. What has been read stays valid."""
        self._reader = None

    def __getitem__(self, name: str) -> Any:
        return self.get_tensor(name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._open_reader().find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._top_level())

    def __len__(self) -> int:
        return len(self._top_level())

    def __enter__(self) -> File:
        return self

    def __exit__(self, *_args: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<hurray.File {self._name!r}{', closed' if self._reader is None else ''}>"


def open(
    path: Path,
    framework: str | None = None,
    device: object = "cpu",
    *,
    access: str = "read",
    permissive: bool = False,
    sequence_lengths: Lengths = None,
    dtype: Dtype | None = None,
) -> File:
    """Opens a file, and reads only its index. `framework` is None, "np" or "pt".

    Each tensor is read when it is asked for, into memory of its own. If the file has been changed
    in place since it was opened, that raises FileError.
    `access="map"` gives read-only views of a mapping, with no copy, and "copy_on_write" writable
    ones. Nobody may change the file in place while they live.
    With a `device` such as "cuda" or "opencl:1", each tensor that is read is copied there.
    `sequence_lengths` are the token counts that the values of paged tensors need: one list for
    all of them, or a mapping from their names.
    With a floating-point `dtype`, quantized and floating-point tensors are converted to it as they
    are read. Integers, bools and complex numbers keep their type.
    """
    place = requested_device(device)
    reader = _core.FileReader.open(path_bytes(path), options(permissive), access)
    return File(reader, os.fsdecode(path), framework, place, sequence_lengths, dtype)


def _contents(file: File, names: Iterable[str] | None) -> dict[str, Any]:
    if isinstance(names, str):
        raise TypeError("names must be a list of names, not one string")
    if names is None and file._dtype is None and file._sequence_lengths is None:
        items = file._open_reader().read_all()
    else:  # One at a time, so that only one is ever held in both its forms.
        items = {name: file._prepared(name) for name in (file if names is None else names)}
    values = delivered(list(items.values()), file._convert, file._device)
    return dict(zip(items, values, strict=True))


def load(
    path: Path,
    *,
    names: Iterable[str] | None = None,
    framework: str | None = None,
    device: object = "cpu",
    access: str = "read",
    permissive: bool = False,
    sequence_lengths: Lengths = None,
    dtype: Dtype | None = None,
) -> dict[str, Any]:
    """Every tensor of a file, or those in `names`. The other arguments are those of `open`."""
    file = open(
        path,
        framework,
        device,
        access=access,
        permissive=permissive,
        sequence_lengths=sequence_lengths,
        dtype=dtype,
    )
    return _contents(file, names)


def loads(
    data: bytes,
    *,
    names: Iterable[str] | None = None,
    framework: str | None = None,
    permissive: bool = False,
    sequence_lengths: Lengths = None,
    dtype: Dtype | None = None,
) -> dict[str, Any]:
    """As load, from a file's bytes."""
    reader = _core.FileReader.over(_core.Input(borrow(data)), options(permissive))
    return _contents(File(reader, "the bytes", framework, CPU, sequence_lengths, dtype), names)


def load_kv(path: Path) -> dict[str, Any]:
    """A file's key-value metadata."""
    return open(path).metadata()
