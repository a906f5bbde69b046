"""The ways into and out of a tensor that every package has: streams, and `buffer(i)` by DLPack."""

import ctypes
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .capsules import DLPack, export
from .package import CannotAsk, as_in_cookbook, hurray


def first_of(stream: bytes) -> Any:
    return next(iter(hurray.StreamReader(stream)))


def written(items: Iterable[Any]) -> bytes:
    writer = hurray.StreamWriter()
    for item in items:
        writer.write(item)
    writer.finish()
    return bytes(writer.getvalue())


def by_name(loaded: object) -> Mapping[str, Any]:
    """What `load` returned, to which only the cookbook gives a type."""
    if not isinstance(loaded, Mapping):
        raise CannotAsk("load returns no mapping of names to tensors, as the cookbook's does")
    return loaded


def buffers_of(tensor: Any) -> list[bytes]:
    views = (DLPack(export(tensor.buffer(i))) for i in range(tensor.buffer_count))
    return [ctypes.string_at(view.address, view.shape[0]) for view in views]


def require_constructor() -> Any:
    """A plain tensor. After this, a TypeError from `Tensor()` is about its arguments' values."""
    return as_in_cookbook(hurray.Tensor, bytes(4), hurray.dtype.float32, [1], aux_buffers=[])


def rebuilt(tensor: Any, buffers: Sequence[bytes], **changes: Any) -> Any:
    """A tensor made from the parts of another (python-bindings.md:525). None leaves a part out."""
    names = ("shape", "layout", "quantization", "statistics", "shard", "extension_type")
    parts: dict[str, Any] = {name: getattr(tensor, name, None) for name in names} | changes
    shape = list(parts.pop("shape"))
    keywords = {name: part for name, part in parts.items() if part is not None}
    return hurray.Tensor(buffers[0], tensor.dtype, shape, aux_buffers=list(buffers[1:]), **keywords)
