"""Callers' arguments, in the forms that the extension module takes."""

from __future__ import annotations

import builtins
import functools
import importlib
import operator
import os
import sys
from collections import UserList, deque
from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any, TypeVar

from . import _core
from ._errors import BufferError, CopyRequiredError, InvalidDescriptorError, UnsupportedError

T = TypeVar("T")
Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

private_layouts: set[int] = set()
"""The id of each PrivateExtensionLayout that the program has made."""

_PLAIN_NUMBERS = {bool, int, float, complex}
_STRICT = _core.Options(False, ())
_PERMISSIVE = _core.Options(True, ())


def options(permissive: bool = False) -> _core.Options:
    if permissive:
        return _PERMISSIVE
    return _core.Options(False, tuple(private_layouts)) if private_layouts else _STRICT


def view_options(
    sequence_lengths: Sequence[int] | None = None,
    memory_limit: int | None = None,
    work_limit: int | None = None,
    permissive: bool = False,
) -> _core.ViewOptions:
    return _core.ViewOptions(permissive, sequence_lengths, memory_limit, work_limit)


def choice(table: Mapping[Any, T], value: object, what: str) -> T:
    if value not in table:
        raise ValueError(f"{what} is {value!r}, expected one of {', '.join(map(repr, table))}")
    return table[value]


def wire_shape(shape: Iterable[int | None]) -> list[int]:
    extents = [_core.DYNAMIC if extent is None else operator.index(extent) for extent in shape]
    if extents and min(extents) < 0:
        raise InvalidDescriptorError(f"an extent is {min(extents)}, expected 0 or more, or None")
    return extents


def python_shape(shape: tuple[int, ...]) -> tuple[int | None, ...]:
    if _core.DYNAMIC not in shape:
        return shape
    return tuple(None if extent == _core.DYNAMIC else extent for extent in shape)


def path_bytes(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("the path has a null byte")
    return encoded


def refuse_copy(copy: bool | None, why: str) -> None:
    """Call before making a copy that the caller may have forbidden."""
    if copy is not None and not copy:
        raise CopyRequiredError(f"copy=False, but a copy is needed: {why}")


def refuse_mask(source: object) -> None:
    """Call before taking the data of an array, or of nested lists of them."""
    if isinstance(source, (list, tuple, deque, UserList)):
        if not set(map(type, source)) <= _PLAIN_NUMBERS:
            for item in source:
                refuse_mask(item)
    elif hasattr(source, "get_mask"):  # PyTorch's.
        raise UnsupportedError("Hurray cannot hold a tensor's mask: call its to_tensor() first")
    elif hasattr(source, "_mask") and optional_module("numpy.ma").is_masked(source):
        raise UnsupportedError("Hurray cannot hold an array's mask: call its filled() first")


def unmasked_array(source: object, dtype: object = None) -> Any:
    """As numpy.asarray, which would drop a mask and show the values that it hides."""
    np = optional_module("numpy")
    refuse_mask(source)
    array = np.asanyarray(source, dtype)
    refuse_mask(array)  # What __array__ gives can be masked too.
    return np.asarray(array)


def is_aligned(address: int) -> bool:
    return address % _core.MIN_ALIGNMENT == 0


UNALIGNED = (
    f"the data is not {_core.MIN_ALIGNMENT}-byte aligned. Arrays that are made inside "
    "`with hurray.aligned_allocator():` are"
)


def borrow(source: object, copy: bool | None = None) -> _core.Buffer:
    """The bytes of anything with the buffer protocol, in C order and at any alignment."""
    if isinstance(source, _core.Buffer):
        return source
    try:
        return _core.Buffer.borrow(source)
    except builtins.BufferError:
        refuse_copy(copy, "the buffer is not contiguous")
        return _core.Buffer.borrow(bytearray(source))  # type: ignore[call-overload]
    except (TypeError, ValueError) as error:
        raise BufferError(
            f"expected bytes or an object with the buffer protocol, not {type(source).__name__}"
        ) from error


def as_stored(source: Any, copy: bool | None = None) -> Any:
    """A NumPy array in Hurray's byte order."""
    own = getattr(source, "dtype", None)
    if own is None:
        return source
    refuse_mask(source)
    if getattr(own, "byteorder", "") == ">":
        refuse_copy(copy, "the array is big-endian")
        return source.astype(source.dtype.newbyteorder("<"), order="C")
    return source


def aligned_buffer(source: object, copy: bool | None) -> _core.Buffer:
    """As borrow(), shared only if that keeps the format's alignment (ruling python-alignment)."""
    if getattr(getattr(source, "dtype", None), "hasobject", False):
        raise BufferError("the array holds Python objects, not numbers")
    buffer = borrow(source, copy)
    # Whether bytes and bytearrays are aligned is luck, and what a program does must not be.
    if copy or (copy is None and isinstance(source, (bytes, bytearray))):
        return buffer.copy()
    if buffer.size and not is_aligned(buffer.address):
        refuse_copy(copy, UNALIGNED)
        return buffer.copy()
    return buffer


def is_instance(obj: object, module: str, name: str) -> bool:
    """Asks without importing: an object of a library that is not loaded cannot exist."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(obj, getattr(loaded, name))


@functools.cache
def _numpy() -> ModuleType:
    """Most calls need it, and importing it again would be a tenth of their time."""
    return importlib.import_module("numpy")


def optional_module(name: str) -> ModuleType:
    try:
        return _numpy() if name == "numpy" else importlib.import_module(name)
    except ModuleNotFoundError as error:
        package = name.partition(".")[0]
        if error.name != package:
            raise
        raise ImportError(f"this needs {package}: pip install {package}", name=package) from error
