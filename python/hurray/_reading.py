"""Reading files: all at once with load, or a tensor at a time with open."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from . import _core, _dense
from ._arguments import Path, borrow, choice, options, path_bytes
from ._descriptor import Descriptor, descriptor_of
from ._devices import CPU, Device, requested_device
from ._errors import MissingTensorError, UnsupportedError
from ._from_numpy import from_numpy
from ._metadata import kv_value
from ._operations import dequantize, to_layout
from ._placement import upload
from ._tensor import Composite, Tensor, wrap


def _item(named: _core._NamedTensor) -> Tensor | Composite:
    item = wrap(named.tensor)
    if isinstance(item, Composite):
        item._names_in_file = (named.name, *named.member_names)
    return item


def _dense_values(item: Tensor | Composite) -> Tensor:
    """`item` as something that an array can hold: dequantized, merged, and with zeros filled in."""
    if isinstance(item, Tensor) and item._fields.is_quantized:
        return dequantize(item)
    dense = item if _dense.is_dense(item) else to_layout(item, "row_major")
    assert isinstance(dense, Tensor)
    return dense


def _as_is(item: Tensor | Composite) -> Any:
    return item


def _as_numpy(item: Tensor | Composite) -> Any:
    return _dense_values(item).to_numpy()


def _as_torch(item: Tensor | Composite) -> Any:
    sparse = item.layout.name in ("coo", "csr", "csc")
    if sparse and isinstance(item, Tensor) and not item._fields.is_quantized:
        return item.to_torch_sparse()
    return _dense_values(item).to_torch()


_FRAMEWORKS: dict[str | None, Callable[[Tensor | Composite], Any]] = {
    None: _as_is,
    **dict.fromkeys(("np", "numpy"), _as_numpy),
    **dict.fromkeys(("pt", "torch", "pytorch"), _as_torch),
}


def _torch_needs_the_host(item: Tensor | Composite) -> bool:
    """Whether it must be rearranged or unpacked, which only the host does."""
    if not isinstance(item, Tensor) or not _dense.has_strides(item):
        return True
    if item._fields.is_quantized:
        return False
    return item.dtype.is_sub_byte or min(_core.strides_of(item), default=0) < 0


def _delivered(
    items: Sequence[Tensor | Composite],
    convert: Callable[[Tensor | Composite], Any],
    device: Device,
) -> list[Any]:
    """What `convert` makes of each of a file's items, on `device`."""
    if device.tag == 0:
        return [convert(item) for item in items]
    by_host = [convert is _as_torch and _torch_needs_the_host(item) for item in items]
    direct = [item for item, detour in zip(items, by_host, strict=True) if not detour]
    placed = iter(upload(direct, device))
    return [
        convert(item).to(f"cuda:{device.device_id}") if detour else convert(next(placed))
        for item, detour in zip(items, by_host, strict=True)
    ]


class TensorSlice:
    """Indexed as a NumPy array is. Of a plain strided tensor, only the part asked for is read."""

    def __init__(self, item: Tensor | Composite, convert: Callable[[Tensor], Any]) -> None:
        self._item, self._convert = item, convert

    def get_shape(self) -> list[int | None]:
        return list(self._item.shape)

    def get_dtype(self) -> str:
        """Hurray's name for the stored type, such as "float32"."""
        return self._item.dtype.name

    def __getitem__(self, key: Any) -> Any:
        part = _as_numpy(self._item)[key]
        if self._convert is _as_numpy:
            return part if part.ndim else part[...]
        # A view with gaps would carry them along when it is saved.
        return self._convert(from_numpy(part, copy=None if part.flags.c_contiguous else True))


class File(Mapping[str, Any]):
    """An open file: a read-only mapping from names to tensors, which are read when asked for.

    Tensors outlive it, and keep the file's memory mapping until the last of them goes.
    """

    def __init__(
        self, reader: _core.FileReader, name: str, framework: str | None, device: Device = CPU
    ) -> None:
        self._convert = choice(_FRAMEWORKS, framework, "framework")
        self._device = device
        if device.tag != 0:
            if framework is not None and (self._convert, device.kind) != (_as_torch, "cuda"):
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
        return _item(self._open_reader().read(self._position(name)))

    def _deliver(self, item: Tensor | Composite) -> Any:
        return _delivered([item], self._convert, self._device)[0]

    def keys(self) -> list[str]:  # type: ignore[override]
        """The names in the order written. A composite's members are readable, and not listed."""
        return list(self._top_level())

    def metadata(self, *, exact: bool = False) -> dict[str, Any]:
        """The metadata. If `exact`, uint64 and empty lists keep their types, as NumPy's."""
        return {entry.key: kv_value(entry, exact) for entry in self._open_reader().kv()}

    def descriptor(self, name: str) -> Descriptor:
        """A tensor's type, shape and the rest, without touching its data."""
        return descriptor_of(self._open_reader().descriptor(self._position(name)))

    def get_tensor(self, name: str) -> Any:
        """A Tensor or Composite; with a framework, that framework's array of its values."""
        return self._deliver(self._read(name))

    def get_slice(self, name: str) -> TensorSlice:
        """An object to index for a part of the tensor's values."""
        return TensorSlice(self._read(name), self._deliver if self._device.tag else self._convert)

    def close(self) -> None:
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
    access: str = "copy_on_write",
    permissive: bool = False,
) -> File:
    """Opens a file, and reads only its index. `framework` is None, "np" or "pt".

    With `access="copy_on_write"` tensors are writable views of a mapping, and writes never reach
    the file. "map" gives read-only views. "read" copies, for a file that others may truncate.
    With a `device` such as "cuda" or "opencl:1", each tensor that is read is copied there.
    """
    place = requested_device(device)
    reader = _core.FileReader.open(path_bytes(path), options(permissive), access)
    return File(reader, os.fsdecode(path), framework, place)


def _contents(file: File, names: Iterable[str] | None) -> dict[str, Any]:
    if isinstance(names, str):
        raise TypeError("names must be a list of names, not one string")
    if names is not None:
        items = {name: file._read(name) for name in names}
    else:
        items = {named.name: _item(named) for named in file._open_reader().read_all()}
    values = _delivered(list(items.values()), file._convert, file._device)
    return dict(zip(items, values, strict=True))


def load(
    path: Path,
    *,
    names: Iterable[str] | None = None,
    framework: str | None = None,
    device: object = "cpu",
    access: str = "copy_on_write",
    permissive: bool = False,
) -> dict[str, Any]:
    """Every tensor of a file, or those in `names`. It maps and does not copy: see `open`."""
    return _contents(open(path, framework, device, access=access, permissive=permissive), names)


def loads(
    data: bytes,
    *,
    names: Iterable[str] | None = None,
    framework: str | None = None,
    permissive: bool = False,
) -> dict[str, Any]:
    """As load, from a file's bytes, which are copied once."""
    reader = _core.FileReader.over(borrow(data).copy(), options(permissive))
    return _contents(File(reader, "the bytes", framework), names)


def load_kv(path: Path) -> dict[str, Any]:
    """A file's key-value metadata."""
    return open(path).metadata()
