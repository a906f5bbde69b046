"""Operations on whole tensors: the NumPy export, streams and files."""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

import numpy as np

from .fields import fields, prefixed, validate
from .peer import Reply, Request, UnsupportedError, hurray

KV_TAGS = {str: 1, float: 4, bool: 5, bytes: 6, list: 7}


def _buffers(request: Request, i: int) -> list[bytes]:
    names = takewhile(request.__contains__, (f"tensor[{i}].data[{j}]" for j in count()))
    return [bytes.fromhex(request[name]) for name in names]


def _export(request: Request) -> Any:
    """Tensor 0 as a NumPy array. It comes in as a stream, the one way in for any descriptor."""
    stream = b"".join(
        bytes.fromhex(request[f"tensor[{i}].descriptor"]) + b"".join(_buffers(request, i))
        for i in range(int(request["tensor_count"]))
    )
    tensor = next(hurray.StreamReader(stream))
    if isinstance(tensor, hurray.Composite):
        raise UnsupportedError("a composite has no NumPy export")
    validate(tensor.descriptor)
    if tensor.dtype.name in ("bool", "bfloat16"):
        raise UnsupportedError("bool and bfloat16 do not reach NumPy through DLPack")
    try:
        return tensor.__array__()
    except ValueError as error:  # NumPy's refusal of the shape, which the call passes on.
        raise hurray.BufferError(str(error)) from error


def _flat(array: Any) -> Any:
    return np.ascontiguousarray(array).reshape(-1)


def elements(request: Request) -> Reply:
    return {"elements": [item.tobytes() for item in _flat(_export(request))]}


def values(request: Request) -> Reply:
    flat = _flat(_export(request))
    return {"values": flat.view(flat.real.dtype).tolist()}


def _put(reply: Reply, item: Any, positions: Iterator[int]) -> int:
    """Puts the item and its members in pre-order, and returns its position."""
    i = next(positions)
    found = fields(item.descriptor)
    if isinstance(item, hurray.Composite):
        found["members"] = [_put(reply, member, positions) for member in item.members]
    else:
        for j, handle in enumerate(item.buffer_handles):
            if handle.device.kind != "cpu":
                raise UnsupportedError("only the CPU's buffers can be read")
            found[f"data[{j}]"] = item.buffer(j).__array__().tobytes()
    reply.update(prefixed(f"tensor[{i}].", found))
    return i


def read_stream(request: Request) -> Reply:
    reply: Reply = {}
    positions = count()
    for item in hurray.StreamReader(bytes.fromhex(request["bytes"])):
        _put(reply, item, positions)
    return {"tensor_count": next(positions), **reply}


def read_file(request: Request) -> Reply:
    items, kv = hurray.load(request["path"]), hurray.load_kv(request["path"])
    reply: Reply = {"tensor_count": len(items), "kv_count": len(kv)}
    positions = count()
    for name in sorted(items, key=str.encode):
        reply[f"tensor[{_put(reply, items[name], positions)}].name"] = name.encode()
    if any(isinstance(item, hurray.Composite) for item in items.values()):
        raise UnsupportedError("load() does not give the names of a composite's members")
    for i, key in enumerate(sorted(kv, key=str.encode)):
        reply |= prefixed(f"kv[{i}].", {"key": key.encode(), **_entry(kv[key])})
    return reply


def _entry(value: Any) -> Reply:
    if not isinstance(value, list):
        return {"tag": _tag([value]), "value": _plain(value)}
    entry: Reply = {"tag": KV_TAGS[list], "count": len(value)}
    if value:
        entry["element_tag"] = _tag(value)
    return entry | {f"value[{j}]": _plain(item) for j, item in enumerate(value)}


def _plain(value: object) -> object:
    return value.encode() if isinstance(value, str) else value


def _tag(items: list[Any]) -> int:
    if type(items[0]) is not int:
        return KV_TAGS[type(items[0])]
    if min(items) < 0:
        return 2
    if max(items) >= 2**63:
        return 3
    raise UnsupportedError("load_kv() does not tell an int64 from a uint64")


def _build(request: Request, positions: Iterator[int], i: int) -> Any:
    """Builds item `i` with the constructors that a user of the package would call."""
    d = hurray.Descriptor.decode(bytes.fromhex(request[f"tensor[{i}].descriptor"]))
    if d.layout.is_virtual:
        if d.shard is not None or d.statistics is not None:
            raise UnsupportedError("Composite() takes no shard or statistics")
        members = [
            _build(request, positions, next(positions)) for _ in range(d.layout.member_count)
        ]
        return hurray.Composite(
            d.layout.composition_rule,
            shape=d.shape,
            dtype=d.dtype,
            members=members,
            combine_op=d.layout.combine_op,
        )
    if d.byte_offset != 0:
        raise UnsupportedError("Tensor() takes no byte_offset")
    data, *others = _buffers(request, i)
    sections = ("layout", "quantization", "statistics", "shard", "extension_type")
    keywords = {name: getattr(d, name) for name in sections}
    return hurray.Tensor(data, d.dtype, d.shape, d.device, aux_buffers=others, **keywords)


def _items(request: Request) -> dict[int, Any]:
    positions = iter(range(int(request["tensor_count"])))
    return {i: _build(request, positions, i) for i in positions}


def write_stream(request: Request) -> Reply:
    writer = hurray.StreamWriter()
    for item in _items(request).values():
        writer.write(item)
    writer.finish()
    return {"bytes": writer.getvalue()}


def write_file(request: Request) -> Reply:
    items = {_string(request[f"tensor[{i}].name"]): item for i, item in _items(request).items()}
    if any(isinstance(item, hurray.Composite) for item in items.values()):
        raise UnsupportedError("save() chooses the names of a composite's members itself")
    entries = [f"kv[{i}]." for i in range(int(request["kv_count"]))]
    kv = {_string(request[f"{p}key"]): _value(request, p) for p in entries}
    hurray.save(request["path"], items, kv=kv)
    return {}


def _string(text: str) -> str:
    return bytes.fromhex(text).decode()


def _value(request: Request, p: str) -> object:
    if f"{p}element_tag" not in request:
        return _scalar(request[f"{p}tag"], request[f"{p}value"])
    texts = [request[f"{p}value[{j}]"] for j in range(int(request[f"{p}count"]))]
    if not texts:
        raise UnsupportedError("a list cannot give an empty array a type")
    return [_scalar(request[f"{p}element_tag"], text) for text in texts]


def _scalar(tag: str, text: str) -> object:
    match int(tag):
        case 1:
            return _string(text)
        case 2:
            return int(text)
        case 4:
            return float(text)
        case 5:
            return text != "0"
        case 6:
            return bytes.fromhex(text)
    raise UnsupportedError("save() writes every integer as an int64")
