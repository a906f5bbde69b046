"""`__dlpack__` and `__dlpack_device__`, read without any array library."""

from typing import Any

from ..capsules import DLPack, export
from ..package import CannotAsk, Reply, Request, offered
from .common import call, check, given, lies_in

_CPU = 1


@check
def dlpack(request: Request) -> Reply:
    tensor = given(request)
    keywords = {"stream": int(request["stream"])} if "stream" in request else {}
    view = DLPack(call(lambda: export(tensor, **keywords)))
    found = view.tensor
    reply: Reply = {
        "capsule": view.name,
        "major_version": view.major,
        "type_code_bits_lanes": [found.code, found.bits, found.lanes],
        "device": [found.device_type, found.device_id],
        "shape": view.shape,
    }
    if "device" in request or found.device_type != _CPU or found.bits % 8:
        return reply
    return reply | {"elements": view.elements(), "shared": lies_in(view.address, tensor)}


@check
def dlpack_without_arguments(request: Request) -> Reply:
    tensor = given(request)
    read_only = DLPack(export(tensor)).read_only
    view = DLPack(call(lambda: tensor.__dlpack__(), read_only=read_only))
    return {"capsule": view.name, "elements": view.elements()}


def _device_pair(tensor: Any) -> Reply:
    pair = tensor.__dlpack_device__()
    return {"is_tuple": isinstance(pair, tuple), "device": [int(number) for number in pair]}


@check
def dlpack_device(request: Request) -> Reply:
    tensor = given(request)
    return call(lambda: _device_pair(tensor))


@check
def invalid_device(request: Request) -> Reply:
    """The reader may refuse the tensor, or else the translation must."""
    return call(lambda: _device_pair(given(request)))


@check
def unsynchronised(request: Request) -> Reply:
    tensor = given(request)
    if offered(tensor, "buffer_handles")[0].sync_mode == "producer_synced":
        raise CannotAsk("the reader has made the tensor producer-synced")
    stream = int(request["stream"]) if "stream" in request else None
    if request["method"] == "hurray":
        call(lambda: tensor.__hurray__(stream=stream))
    else:
        call(lambda: export(tensor, stream=stream))
    return {}
