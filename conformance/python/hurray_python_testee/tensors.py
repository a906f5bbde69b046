"""The ordinary operations on whole tensors: the NumPy export, streams and files."""

import os
from collections.abc import Callable, Iterator
from itertools import count, takewhile
from typing import Any

from . import access, words
from .fields import fields, prefixed, validate
from .package import CannotAsk, Reply, Request, as_in_cookbook, hurray, library, type_names

_STRING, _INT64, _UINT64, _FLOAT64, _BOOL, _BYTES, _ARRAY = range(1, 8)
_KV_PARSERS: dict[int, Callable[[str], object]] = {
    _STRING: lambda text: bytes.fromhex(text).decode(),
    _INT64: int,
    _FLOAT64: float,
    _BOOL: lambda text: text != "0",
    _BYTES: bytes.fromhex,
}


def _buffers(request: Request, i: int) -> list[bytes]:
    names = takewhile(request.__contains__, (f"tensor[{i}].data[{j}]" for j in count()))
    return [bytes.fromhex(request[name]) for name in names]


def _descriptor(request: Request, i: int) -> bytes:
    return bytes.fromhex(request[f"tensor[{i}].descriptor"])


def _as_stream(request: Request) -> bytes:
    """A stream is the one way in for any descriptor."""
    positions = range(int(request["tensor_count"]))
    return b"".join(_descriptor(request, i) + b"".join(_buffers(request, i)) for i in positions)


def _is_composite(item: Any) -> bool:
    return hasattr(item, "members")


def _exported(request: Request) -> Any:
    """The elements of tensor 0, as the package's `__array__` gives them."""
    numpy, tensor = library("numpy"), access.first_of(_as_stream(request))
    if _is_composite(tensor):
        raise CannotAsk("a composite has no NumPy export")
    validate(tensor)
    names = words.NUMPY_TYPES.intersection(type_names(tensor.dtype))
    if not names:
        raise CannotAsk("NumPy has no such element type")
    # Which tensors must have an array is graded by the operation `python`.
    declined = Exception if "bfloat16" in names else (hurray.UnsupportedError, BufferError)
    try:
        return numpy.ascontiguousarray(tensor.__array__()).reshape(-1)
    except declined as error:
        raise CannotAsk(f"__array__ declines: {error}") from error


def elements(request: Request) -> Reply:
    flat = _exported(request)
    return {"elements": flat.tobytes().hex(" ", flat.itemsize)}


def values(request: Request) -> Reply:
    flat = _exported(request)
    return {"values": flat.view(flat.real.dtype).tolist()}


class _Contents:
    """The contents of a stream or a file, and patterns for those that the API does not show."""

    def __init__(self) -> None:
        self.values: Reply = {}
        self.hidden: set[str] = set()
        self._positions = count()

    def add(self, item: Any) -> int:
        """Adds the item and its members in pre-order, and returns its position."""
        i = next(self._positions)
        own = fields(getattr(item, "descriptor", item), self.hidden)
        if _is_composite(item):
            own["members"] = [self.add(member) for member in item.members]
        elif own.get("buffer[0].device_tag"):
            self.hidden.add(f"tensor[{i}].data[*")  # The host may not read a device's memory.
        else:
            own |= {f"data[{j}]": data for j, data in enumerate(access.buffers_of(item))}
        self.values |= prefixed(f"tensor[{i}].", own)
        return i

    def add_entry(self, i: int, key: str, value: Any) -> None:
        listed = isinstance(value, list)
        items = [item.encode() if isinstance(item, str) else item for item in _items(value)]
        own: Reply = {"key": key.encode()}
        if listed:
            own |= {"tag": _ARRAY, "count": len(items)}
            own |= {f"value[{j}]": item for j, item in enumerate(items)}
        else:
            own["value"] = items[0]
        name = "element_tag" if listed else "tag"
        if tag := _kv_tag(_items(value)):
            own[name] = tag
        else:
            self.hidden.add(f"kv[{i}].{name}")
        self.values |= prefixed(f"kv[{i}].", own)

    def reply(self) -> Reply:
        return {"tensor_count": next(self._positions), **self.values, "hidden": sorted(self.hidden)}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _kv_tag(items: list[Any]) -> int | None:
    """None where Python's types do not tell: for no items, and between int64 and uint64."""
    if not items:
        return None
    for kind, tag in ((str, _STRING), (float, _FLOAT64), (bool, _BOOL), (bytes, _BYTES)):
        if isinstance(items[0], kind):
            return tag
    if min(items) < 0:
        return _INT64
    return _UINT64 if max(items) >= 2**63 else None


def read_stream(request: Request) -> Reply:
    contents = _Contents()
    for item in hurray.StreamReader(bytes.fromhex(request["bytes"])):
        contents.add(item)
    return contents.reply()


def read_file(request: Request) -> Reply:
    contents, items = _Contents(), access.by_name(as_in_cookbook(hurray.load, request["path"]))
    for name in sorted(items, key=str.encode):
        position = contents.add(items[name])
        contents.values[f"tensor[{position}].name"] = name.encode()
    if any(map(_is_composite, items.values())):
        # Tensors go by name, and load() need give none for a member.
        contents.hidden.add("tensor*")
    if hasattr(hurray, "load_kv"):
        kv = hurray.load_kv(request["path"])
        contents.values["kv_count"] = len(kv)
        for i, key in enumerate(sorted(kv, key=str.encode)):
            contents.add_entry(i, key, kv[key])
    elif _has_kv_section(request["path"]):
        # load() may pass over a fault in that section, so its silence shows nothing.
        raise CannotAsk("the package has no load_kv to read the KV section with")
    else:
        contents.hidden.add("kv_count")
    return contents.reply()


def _has_kv_section(path: str) -> bool:
    """By the trailer's `kv_offset` and `kv_length`."""
    with open(path, "rb") as file:
        file.seek(-24, os.SEEK_END)
        return any(file.read(12))


def _extent(item: Any) -> int:
    """The number of places that it takes in a tensor list."""
    return 1 + sum(map(_extent, item.members)) if _is_composite(item) else 1


def _to_write(request: Request) -> Iterator[tuple[int, Any]]:
    """Each top-level item and its position, made by `Tensor()` wherever that can express it."""
    try:
        items = list(hurray.StreamReader(_as_stream(request)))
    except (ValueError, OSError, NotImplementedError) as error:
        raise CannotAsk(f"StreamReader does not take these tensors: {error}") from error
    host = access.require_constructor().device
    i = 0
    for item in items:
        byte_offset = _descriptor(request, i)[20 + 8 * item.ndim :][:8]
        as_read = _is_composite(item) or any(byte_offset) or item.device != host
        yield i, item if as_read else access.rebuilt(item, _buffers(request, i))
        i += _extent(item)


def write_stream(request: Request) -> Reply:
    return {"bytes": access.written(item for _, item in _to_write(request))}


def write_file(request: Request) -> Reply:
    items = _by_name([(request[f"tensor[{i}].name"], item) for i, item in _to_write(request)])
    if any(map(_is_composite, items.values())):
        raise CannotAsk("save() chooses the names of a composite's members itself")
    entries = [f"kv[{i}]." for i in range(int(request["kv_count"]))]
    kv = _by_name([(request[f"{p}key"], _kv_value(request, p)) for p in entries])
    as_in_cookbook(hurray.save, request["path"], items, **({"kv": kv} if kv else {}))
    return {}


def _by_name(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    named = {bytes.fromhex(name).decode(): value for name, value in pairs}
    if len(named) < len(pairs):
        raise CannotAsk("a dict cannot repeat a name")
    return named


def _kv_value(request: Request, p: str) -> object:
    if f"{p}element_tag" not in request:
        return _kv_scalar(int(request[f"{p}tag"]), request[f"{p}value"])
    texts = [request[f"{p}value[{j}]"] for j in range(int(request[f"{p}count"]))]
    if not texts:
        raise CannotAsk("a list cannot give an empty array a type")
    return [_kv_scalar(int(request[f"{p}element_tag"]), text) for text in texts]


def _kv_scalar(tag: int, text: str) -> object:
    if tag not in _KV_PARSERS:
        raise CannotAsk("an int cannot ask to be written as a uint64")
    return _KV_PARSERS[tag](text)
