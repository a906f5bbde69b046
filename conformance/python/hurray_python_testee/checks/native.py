"""`__hurray__` and `from_hurray`."""

import ctypes
from collections.abc import Sequence
from typing import ClassVar

from .. import capsules
from ..capsules import CAbi, DLPack, export
from ..package import CannotAsk, Reply, Request, hurray
from .common import aligned, call, check, contents, given, lies_in, rewritten
from .lifetimes import settle

_ALIGNMENT = 64


class _Producer:
    """An object of some other library, which has nothing but the protocol's method."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __hurray__(self, stream: object = None) -> object:
        return self._capsule


def _c_abi() -> CAbi:
    if abi := capsules.c_abi():
        return abi
    raise CannotAsk("no extension module of the package exports the C ABI")


@check
def native_capsule(request: Request) -> Reply:
    tensor = given(request)
    capsule = call(lambda: tensor.__hurray__(stream=None))
    return {"capsule": capsules.name_of(capsule), "has_context": bool(capsules.context_of(capsule))}


@check
def native_buffers(request: Request) -> Reply:
    abi, tensor = _c_abi(), given(request)
    capsule = call(lambda: tensor.__hurray__())
    handles = capsules.pointer_of(capsule)
    count = abi.get("buffer_list_len", handles, kind=ctypes.c_uint64)
    reply: Reply = {"buffer_count": count}
    for i in range(min(count, tensor.buffer_count)):
        handle = abi.get("buffer_list_get", handles, i)
        address = abi.get("buffer_data_ptr", handle)
        size = abi.get("buffer_byte_size", handle, kind=ctypes.c_uint64)
        reply[f"data[{i}]"] = ctypes.string_at(address, size)
        reply[f"shared[{i}]"] = lies_in(address, tensor, i)
    return reply


@check
def native_context(request: Request) -> Reply:
    abi, tensor = _c_abi(), given(request)
    capsule = call(lambda: tensor.__hurray__())
    context = capsules.context_of(capsule)
    if abi.get("tensor_context_abi_version", context, kind=ctypes.c_uint32) != abi.version:
        return {"same_abi_version": False}
    start, length = ctypes.c_void_p(), ctypes.c_uint64()
    abi.call("tensor_context_descriptor", context, ctypes.byref(start), ctypes.byref(length))
    descriptor = ctypes.string_at(start, length.value)
    return {"same_abi_version": True, "descriptor": list(descriptor)}


@check
def from_hurray(request: Request) -> Reply:
    tensor = given(request)
    taken = call(lambda: hurray.from_hurray(tensor))
    views = [DLPack(export(taken.buffer(i))) for i in range(taken.buffer_count)]
    shared = all(lies_in(view.address, tensor, i) for i, view in enumerate(views))
    return {"shared": shared, **rewritten(taken)}


@check
def taken_capsule(request: Request) -> Reply:
    tensor = given(request)
    capsule = tensor.__hurray__()
    call(lambda: hurray.from_hurray(_Producer(capsule)))
    return {"capsule": capsules.name_of(capsule)}


@check
def invalid_capsule(request: Request) -> Reply:
    tensor = given(request)
    capsule = real = tensor.__hurray__()
    match request["fault"]:
        case "used":
            _taken = hurray.from_hurray(_Producer(real))
        case "dlpack":
            capsule = export(tensor)
        case "none":
            capsule = None
        case "no-context":
            capsules.rename(real, b"used_hurray_tensor")  # Its list has a new owner.
            capsule = capsules.new(capsules.pointer_of(real), b"hurray_tensor", None)
    call(lambda: hurray.from_hurray(_Producer(capsule)))
    return {}


class _Foreign:
    """A capsule that a producer in C made, with the calls of its callbacks counted."""

    # A package may call back at any later time, so nothing here is ever freed.
    _all: ClassVar[list["_Foreign"]] = []

    def __init__(self, descriptor: bytes, buffers: Sequence[bytes], version_step: int) -> None:
        abi = _c_abi()
        self._all.append(self)
        self.releases = [0] * len(buffers)
        self._callbacks = capsules.Release(self._release), capsules.OwnerRelease(lambda _: None)
        self._memory = [aligned(data) for data in buffers]
        self.addresses = [ctypes.addressof(memory) + start for memory, start in self._memory]
        handles = abi.get("buffer_list_new", len(buffers))
        for i, data in enumerate(buffers):
            place = self.addresses[i], len(data), _ALIGNMENT, 0, 0, 0
            handle = abi.get("buffer_from_ptr", *place, self._callbacks[0], i + 1)
            abi.call("buffer_list_push", handles, handle)
        owner = id(self), self._callbacks[1]
        version = abi.version + version_step
        context = abi.get("tensor_context_new", version, descriptor, len(descriptor), *owner)
        self.capsule = capsules.new(handles, b"hurray_tensor", None)
        capsules.set_context(self.capsule, context)

    def _release(self, _data: int, number: int) -> None:
        self.releases[number - 1] += 1


@check
def foreign_capsule(request: Request) -> Reply:
    descriptor = bytes.fromhex(request["descriptor"])
    buffers = [bytes.fromhex(text) for name, text in request.items() if name.startswith("data[")]
    foreign = _Foreign(descriptor, buffers, int(request.get("version_step", 0)))
    tensor = call(lambda: hurray.from_hurray(_Producer(foreign.capsule)))
    if "errors" in request:
        return {}
    settle()
    reply: Reply = {
        "shared": all(lies_in(start, tensor, i) for i, start in enumerate(foreign.addresses)),
        "kept_while_in_use": not any(foreign.releases),
        **contents(tensor),
    }
    del tensor
    settle()
    return reply | {"releases": foreign.releases}
