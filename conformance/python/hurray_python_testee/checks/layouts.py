"""The layout classes, and the constructor that takes them."""

import ast
from collections.abc import Callable
from typing import Any

from .. import access
from ..package import Reply, Request, as_in_cookbook, hurray
from .common import call, check, given, integers, rewritten

_KINDS = "RowMajor ColMajor Strided Tiled Morton Hilbert Coo Csr Csc Csf BlockPaged Composite"
_CLASSES = [f"{kind}Layout" for kind in (*_KINDS.split(), "PrivateExtension", "Unknown")]


def _made(request: Request, arguments: str = "arguments") -> Any:
    return as_in_cookbook(getattr(hurray, request["class"]), *ast.literal_eval(request[arguments]))


def _shown(value: object) -> str:
    """The text does not say which kind of sequence holds strides or bytes."""
    if isinstance(value, bytes | bytearray | memoryview):
        return repr(bytes(value))
    return repr(tuple(value) if isinstance(value, list | tuple) else value)


def _raises(function: Callable[[], object]) -> bool:
    try:
        function()
    except Exception:
        return True
    return False


@check
def layout(request: Request) -> Reply:
    found = _made(request) if "class" in request else given(request).layout
    classes = [name for name in _CLASSES if isinstance(found, getattr(hurray, name, ()))]
    return {
        "is_layout": isinstance(found, hurray.Layout),
        "classes": classes or "none",
        **{name: _shown(getattr(found, name)) for name in request["attributes"].split()},
    }


@check
def layout_call(request: Request) -> Reply:
    kind = getattr(hurray, request["class"])
    if "valid_arguments" in request:
        _made(request, "valid_arguments")
    call(lambda: kind(*ast.literal_eval(request["arguments"])))
    return {}


@check
def layout_value(request: Request) -> Reply:
    tensor, name = given(request), request["attribute"]
    first, second, other = tensor.layout, given(request).layout, given(request, "other").layout
    return {
        "equals_its_like": first == second,
        "same_hash": hash(first) == hash(second),
        "equals_another": first == other,
        "equals_its_name": first == first.name,
        "immutable": _raises(lambda: setattr(first, name, getattr(other, name))),
        "layout_is_read_only": _raises(lambda: setattr(tensor, "layout", second)),
    }


@check
def layout_repr(request: Request) -> Reply:
    return {"repr": repr(call(lambda: hurray.CsrLayout(nnz=int(request["nnz"]))))}


@check
def construct(request: Request) -> Reply:
    """Builds the given tensor again, with what the request changes."""
    access.require_constructor()
    tensor = given(request)
    buffers = access.buffers_of(tensor)
    if "sizes" in request:
        sizes = integers(request, "sizes")
        buffers = [data[:n].ljust(n, b"\0") for data, n in zip(buffers, sizes, strict=False)]
    changes: dict[str, Any] = {
        name: ast.literal_eval(request[name]) for name in ("shape", "layout") if name in request
    }
    if "class" in request:
        changes["layout"] = _made(request)
    if "quantized" in request:
        changes["quantization"] = given(request, "quantized").quantization
    built = call(lambda: access.rebuilt(tensor, buffers, **changes))
    expected = changes.get("layout") or tensor.layout
    return {"layout": built.layout.name, "same_layout": built.layout == expected}


@check
def rebuild(request: Request) -> Reply:
    access.require_constructor()
    tensor = given(request)
    buffers = access.buffers_of(tensor)
    return rewritten(call(lambda: access.rebuilt(tensor, buffers)))
