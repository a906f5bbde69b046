"""Capsules as a consumer written in C sees them: DLPack's structures, and Hurray's C ABI."""

import ctypes
import itertools
import sys
from ctypes import (
    POINTER,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p as address,
)
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from math import prod
from typing import Any


def _python_api(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((f"PyCapsule_{name}", ctypes.pythonapi))


_get_name = _python_api("GetName", c_char_p, ctypes.py_object)
_get_pointer = _python_api("GetPointer", address, ctypes.py_object, c_char_p)
context_of = _python_api("GetContext", address, ctypes.py_object)
set_context = _python_api("SetContext", c_int, ctypes.py_object, address)
# A capsule keeps the pointer to its name, so these two must be given constants.
rename = _python_api("SetName", c_int, ctypes.py_object, c_char_p)
new = _python_api("New", ctypes.py_object, address, c_char_p, address)


def name_of(capsule: object) -> str:
    return str((_get_name(capsule) or b"").decode())


def pointer_of(capsule: object) -> int:
    return int(_get_pointer(capsule, _get_name(capsule)))


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", address),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_Deleter = ctypes.PYFUNCTYPE(None, address)


class _Legacy(ctypes.Structure):
    _fields_ = (("tensor", _DLTensor), ("context", address), ("deleter", _Deleter))
    major = flags = 0
    USED = b"used_dltensor"


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", address),
        ("deleter", _Deleter),
        ("flags", c_uint64),
        ("tensor", _DLTensor),
    )
    USED = b"used_dltensor_versioned"


def export(tensor: Any, **keywords: object) -> object:
    """Asks for a capsule as the DLPack standard tells a consumer to."""
    try:
        return tensor.__dlpack__(max_version=(1, 1), **keywords)
    except TypeError:
        return tensor.__dlpack__(**keywords)


class DLPack:
    """The contents of a DLPack capsule, which this keeps alive."""

    def __init__(self, capsule: object) -> None:
        self.name = name_of(capsule)
        if self.name not in ("dltensor", "dltensor_versioned"):
            raise ValueError(f"__dlpack__ gave a capsule named {self.name!r}")
        self._capsule: object = capsule
        structure = _Legacy if self.name == "dltensor" else _Versioned
        self._managed = structure.from_address(pointer_of(capsule))
        self.major: int = self._managed.major
        self.read_only = bool(self._managed.flags & 1)
        self.tensor = self._managed.tensor
        self.shape: list[int] = self.tensor.shape[: self.tensor.ndim]
        self.address: int = (self.tensor.data or 0) + self.tensor.byte_offset

    def elements(self) -> list[bytes]:
        """In row-major order. The type must be a whole number of bytes wide."""
        size, rank = self.tensor.bits // 8, len(self.shape)
        compact = [prod(self.shape[k + 1 :]) for k in range(rank)]
        strides = self.tensor.strides[:rank] if self.tensor.strides else compact
        indices = itertools.product(*map(range, self.shape))
        offsets = (sum(i * s for i, s in zip(index, strides, strict=True)) for index in indices)
        return [ctypes.string_at(self.address + offset * size, size) for offset in offsets]

    def consume(self) -> None:
        """Takes the tensor over and lets the capsule go. `delete` must follow."""
        rename(self._capsule, self._managed.USED)
        self._capsule = None

    def delete(self) -> None:
        if self._managed.deleter:
            self._managed.deleter(ctypes.addressof(self._managed))


Release = ctypes.CFUNCTYPE(None, address, address)
OwnerRelease = ctypes.CFUNCTYPE(None, address)

# The signatures of hurray-ffi's header (ruling c-header), with each result pointer as an address.
_C_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "c_abi_version": (),
    "buffer_from_ptr": (address, c_uint64, c_uint32, *[c_uint8] * 3, Release, address, address),
    "buffer_data_ptr": (address, address),
    "buffer_byte_size": (address, address),
    # Only a library whose hurray_buffer_from_ptr has nine parameters exports this.
    "buffer_memory_class": (address, address),
    "buffer_list_new": (c_uint64, address),
    "buffer_list_push": (address, address),
    "buffer_list_len": (address, address),
    "buffer_list_get": (address, c_uint64, address),
    "tensor_context_new": (c_uint32, c_char_p, c_uint64, address, OwnerRelease, address),
    "tensor_context_abi_version": (address, address),
    "tensor_context_descriptor": (address, address, address),
}


class CAbi:
    """The functions of one library, by their names without `hurray_`."""

    def __init__(self, library: ctypes.PyDLL) -> None:
        self._functions = {
            name: ctypes.PYFUNCTYPE(c_int32, *arguments)((f"hurray_{name}", library))
            for name, arguments in _C_FUNCTIONS.items()
        }
        self.version: int = self._functions["c_abi_version"]()

    def call(self, name: str, *arguments: object) -> None:
        if status := self._functions[name](*arguments):
            raise ValueError(f"hurray_{name} gave the status {status}")

    def get(self, name: str, *arguments: object, kind: Any = address) -> int:
        """The result that the function leaves in its last argument."""
        result = kind()
        self.call(name, *arguments, ctypes.byref(result))
        return int(result.value or 0)


@cache
def c_abi() -> CAbi | None:
    """That of the extension module which exports it, or links a library that does.

    Handles are opaque, so only the package's own copy of the C ABI can read or make its capsules.
    """
    for module in list(sys.modules.values()):
        path = getattr(module, "__dict__", {}).get("__file__") or ""
        if path.endswith(tuple(EXTENSION_SUFFIXES)):
            library = ctypes.PyDLL(path)
            if all(hasattr(library, f"hurray_{name}") for name in _C_FUNCTIONS):
                return CAbi(library)
    return None
