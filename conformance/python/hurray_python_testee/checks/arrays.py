"""NumPy, SciPy and PyTorch."""

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .. import access
from ..capsules import DLPack, export
from ..package import Reply, Request, hurray, library, type_names
from .common import aligned_array, call, check, contents, given, integers, lies_in

_EXPORTS: dict[str, Callable[[Any], object]] = {
    "dlpack": export,
    "array": lambda tensor: tensor.__array__(),
    "array_interface": lambda tensor: tensor.__array_interface__,
    "to_torch": lambda tensor: tensor.to_torch(),
}


def _address(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def _elements(array: Any) -> str:
    return str(array.tobytes().hex(" ", array.itemsize))


def _literal(request: Request, name: str) -> Any:
    return ast.literal_eval(request[name])


def _stored(make: Callable[[], Any], request: Request) -> Reply:
    """The start of the data that the package writes for a tensor.

    It may hold an array as it came, and convert or refuse it only when it is written.
    """
    stream = call(lambda: access.written([make()]))
    data = stream[int.from_bytes(stream[6:10], "little") :]
    return {"layout_tag": stream[15], "stored": data[: int(request["length"])]}


@check
def dense_export(request: Request) -> Reply:
    tensor = given(request)
    call(lambda: _EXPORTS[request["method"]](tensor))
    return {}


@check
def to_numpy(request: Request) -> Reply:
    numpy, tensor = library("numpy"), given(request)
    array = call(lambda: tensor.__array__())
    return {
        "is_ndarray": isinstance(array, numpy.ndarray),
        "dtype": array.dtype.name,
        "shape": list(array.shape),
        "elements": _elements(array),
        "shared": lies_in(_address(array), tensor),
    }


@check
def from_numpy(request: Request) -> Reply:
    array = aligned_array(_literal(request, "values"), request["dtype"], int(request["skew"]))
    if "steps" in request:
        array = array[tuple(slice(None, None, step) for step in integers(request, "steps"))]
    if "transposed" in request:
        array = array.T
    tensor = call(lambda: hurray.from_numpy(array))
    return {
        "dtype": type_names(tensor.dtype),
        "shape": list(tensor.shape),
        "elements": _elements(tensor.__array__()),
        "shared": lies_in(_address(array), tensor),
    }


@check
def stored_numpy(request: Request) -> Reply:
    array = aligned_array(_literal(request, "values"), request["dtype"])
    return _stored(lambda: hurray.from_numpy(array), request)


def _matrix(request: Request, index_type: str) -> Any:
    """The arrays are assigned, since SciPy's constructor would convert them."""
    kind = getattr(library("scipy.sparse"), f"{request['format']}_matrix")
    matrix = kind(tuple(integers(request, "shape")), dtype="float32")
    matrix.data = aligned_array(integers(request, "data"), "float32")
    matrix.indices = aligned_array(integers(request, "indices"), index_type)
    matrix.indptr = aligned_array(integers(request, "indptr"), index_type)
    return matrix


def _wrapped(matrix: Any) -> Reply:
    tensor = hurray.from_scipy(matrix)
    arrays = enumerate((matrix.data, matrix.indices, matrix.indptr))
    return {
        "layout": tensor.layout.name,
        "shape": list(tensor.shape),
        **contents(tensor),
        "shared": all(lies_in(_address(array), tensor, i) for i, array in arrays),
    }


@check
def from_scipy(request: Request) -> Reply:
    """Indices can be shared only if they have 64 bits, and a package may want either sign."""
    signed, unsigned = _matrix(request, "int64"), _matrix(request, "uint64")
    with suppress(Exception):
        if (reply := _wrapped(signed))["shared"]:
            return reply
    return call(lambda: _wrapped(unsigned))


@check
def stored_scipy(request: Request) -> Reply:
    matrix = _matrix(request, request["index_type"])
    return _stored(lambda: hurray.from_scipy(matrix), request)


@check
def to_scipy(request: Request) -> Reply:
    sparse, tensor = library("scipy.sparse"), given(request)
    matrix = call(lambda: tensor.to_scipy())
    return {
        "format": sparse.issparse(matrix) and matrix.format,
        "shape": list(matrix.shape),
        "elements": _elements(matrix.toarray()),
        "values_shared": lies_in(_address(matrix.data), tensor),
    }


@check
def from_torch(request: Request) -> Reply:
    torch = library("torch")
    # PyTorch aligns what it allocates to 64 bytes.
    source = torch.tensor(_literal(request, "values"), dtype=getattr(torch, request["dtype"]))
    source = source.T if "transposed" in request else source
    tensor = call(lambda: hurray.from_torch(source))
    return {
        "dtype": type_names(tensor.dtype),
        "shape": list(tensor.shape),
        "elements": DLPack(export(tensor)).elements(),
        "shared": lies_in(source.data_ptr(), tensor),
    }


@check
def to_torch(request: Request) -> Reply:
    torch, tensor = library("torch"), given(request)
    result = call(lambda: tensor.to_torch())
    return {
        "is_torch_tensor": isinstance(result, torch.Tensor),
        "dtype": str(result.dtype).removeprefix("torch."),
        "shape": list(result.shape),
        "elements": DLPack(export(result)).elements(),
        "shared": lies_in(result.data_ptr(), tensor),
        "read_only": DLPack(export(tensor)).read_only,
    }
