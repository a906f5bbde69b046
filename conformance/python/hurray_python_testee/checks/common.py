"""What the checks share."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

from .. import access
from ..capsules import DLPack, export
from ..package import Reply, Request, as_in_cookbook, hurray, library, offered

Check = Callable[[Request], Reply]
CHECKS: dict[str, Check] = {}
_PAGE = 4096
_PRIVATE_DEVICE = 0xF0
_T = TypeVar("_T")


def check(function: Check) -> Check:
    """Makes the function the check of its name."""
    CHECKS[function.__name__] = function
    return function


class Raised(Exception):
    """The call that a check is about raised `error`."""

    def __init__(self, error: Exception, observed: Reply) -> None:
        self.error, self.observed = error, observed


def call(function: Callable[[], _T], **observed: object) -> _T:
    """Makes the call that a check is about. If it raises, the reply holds `observed`."""
    try:
        return function()
    except Exception as error:
        raise Raised(error, observed) from error


def given(request: Request, name: str = "bytes") -> Any:
    """The request's tensor: the first of a stream, or one that is declared to be on `device`."""
    if "device" not in request:
        return access.first_of(bytes.fromhex(request[name]))
    kind, memory_class = request["device"].split()
    arguments = {"device_id": int(request["device_id"])} if "device_id" in request else {}
    device = as_in_cookbook(
        offered(hurray, "Device"),
        _PRIVATE_DEVICE if kind == "private" else kind,
        memory_class=memory_class,
        **arguments,
    )
    return as_in_cookbook(hurray.Tensor, bytes(16), hurray.dtype.float32, [4], device)


def integers(request: Request, name: str) -> list[int]:
    return [int(word) for word in request[name].split()]


def contents(tensor: Any) -> Reply:
    return {f"data[{i}]": data for i, data in enumerate(access.buffers_of(tensor))}


def rewritten(tensor: Any) -> Reply:
    """The whole tensor, as the package writes it. In a list, single bytes can go ungraded."""
    return {"stream": list(access.written([tensor]))}


def lies_in(address: int, tensor: Any, index: int = 0) -> bool:
    """Whether `address` is in the memory that `tensor.buffer(index)` shows."""
    view = DLPack(export(tensor.buffer(index)))
    return view.address <= address < view.address + view.shape[0]


def aligned(data: bytes, skew: int = 0) -> tuple[Any, int]:
    """Writable memory with a copy of `data` at `skew` bytes into a page, and that place in it."""
    memory = ctypes.create_string_buffer(len(data) + 2 * _PAGE)
    start = -ctypes.addressof(memory) % _PAGE + skew
    ctypes.memmove(ctypes.addressof(memory) + start, data, len(data))
    return memory, start


def aligned_array(values: Any, dtype: str, skew: int = 0) -> Any:
    """A C-contiguous array that no rule on alignment forces a package to copy."""
    numpy = library("numpy")
    plain = numpy.asarray(values, dtype)
    memory, start = aligned(plain.tobytes(), skew)
    return numpy.ndarray(plain.shape, plain.dtype, memory, start)
