"""The module, and what a tensor says of itself."""

import builtins

from .. import access
from ..capsules import DLPack, export
from ..package import Reply, Request, hurray, offered, type_names
from .common import call, check, given, lies_in

_ACCESSORS = ("values", "indices", "col_indices", "row_ptr", "row_indices", "col_ptr", "nnz")


@check
def exception_class(request: Request) -> Reply:
    error = getattr(hurray, request["name"])
    return {"derives": issubclass(error, getattr(builtins, request["base"]))}


@check
def array_api(request: Request) -> Reply:
    return {
        "has_array_namespace": hasattr(given(request), "__array_namespace__"),
        "has_array_api_version": hasattr(hurray, "__array_api_version__"),
    }


@check
def dtype(request: Request) -> Reply:
    return {"names": type_names(getattr(hurray.dtype, request["name"]))}


@check
def description(request: Request) -> Reply:
    tensor = given(request)
    shape = tensor.shape
    return {
        "is_tensor": type(tensor) is hurray.Tensor,
        "dtype": type_names(tensor.dtype),
        "shape": repr(tuple(shape) if isinstance(shape, tuple) else shape),
        "ndim": repr(tensor.ndim),
        "size": repr(tensor.size),
    }


@check
def sections(request: Request) -> Reply:
    tensor, names = given(request), ("quantization", "statistics", "shard")
    present = [name for name in names if getattr(tensor, name) is not None]
    return {"sections": present or "none", "buffer_count": tensor.buffer_count}


@check
def transpose(request: Request) -> Reply:
    tensor = given(request)
    view = DLPack(export(call(lambda: tensor.T)))
    shared = lies_in(view.address, tensor)
    return {"shape": view.shape, "elements": view.elements(), "shared": shared}


@check
def accessors(request: Request) -> Reply:
    tensor = given(request)
    return call(lambda: {f"has_{name}": hasattr(tensor, name) for name in _ACCESSORS})


@check
def component(request: Request) -> Reply:
    tensor = given(request)
    part = call(lambda: getattr(tensor, request["name"]))
    view = DLPack(export(part))
    return {
        "is_tensor": isinstance(part, hurray.Tensor),
        "dtype": type_names(part.dtype),
        "elements": view.elements(),
        "shared": lies_in(view.address, tensor, int(request["index"])),
        "nnz": tensor.nnz,
    }


@check
def buffer(request: Request) -> Reply:
    tensor, index = given(request), int(request["index"])
    part = call(lambda: tensor.buffer(index))
    if index not in range(tensor.buffer_count):
        return {}
    view = DLPack(export(part))
    return {
        "dtype": type_names(part.dtype),
        "shape": list(part.shape),
        "data": access.buffers_of(tensor)[index],
        "shared": lies_in(view.address, tensor, index),
    }


@check
def device(request: Request) -> Reply:
    tensor = given(request)
    if request.get("through") == "from_hurray":
        tensor = call(lambda: hurray.from_hurray(tensor))
    return {name: offered(tensor.device, name) for name in request["attributes"].split()}
