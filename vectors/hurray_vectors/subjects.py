"""From whatever is given to `Pack.add`, to the generator's descriptors, tensors and containers."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral, Number, Real
from typing import Any

import numpy as np

from . import arguments, foreign, kv
from .arguments import WrongKind
from .arrays import from_array
from .container import File, Stream
from .descriptor import Descriptor
from .numeric import Array, dense
from .tensor import Tensor

Subject = Descriptor | list[Tensor] | Stream | File


def subject_of(given: Any, options: Mapping[str, Any]) -> Subject:
    """`options` are arguments of `from_array`."""
    if options:
        known = list(inspect.signature(from_array).parameters)[1:]
        for name in sorted(options.keys() - known):
            raise arguments.unknown("option", name, known)
        return [from_array(given, **options)]
    if isinstance(given, Mapping):
        given = File(given)  # type: ignore[arg-type]
    if isinstance(given, Stream):
        chunks = arguments.integers("chunks", _words(given.chunks))
        if min(chunks, default=0) < 1:
            raise ValueError("chunks are one or more read sizes, each at least 1")
        return Stream(tuple(_tensors(given.tensors)), " ".join(map(str, chunks)))
    if isinstance(given, File):
        entries = None if given.kv is None else tuple(_entries(given.kv))
        return replace(given, tensors=tuple(named(given.tensors)), kv=entries)
    if isinstance(given, Descriptor) or (hasattr(given, "encode") and hasattr(given, "shape")):
        return arguments.descriptor(given)
    return _tensors(given)


def _words(chunks: object) -> object:
    if isinstance(chunks, Integral):
        return [chunks]
    return [int(word) for word in chunks.split()] if isinstance(chunks, str) else chunks


def _tensors(given: object) -> list[Tensor]:
    """Of one tensor or array, or of a list of them."""
    if isinstance(given, list | tuple) and not _holds_numbers(given):
        return [tensor for each in given for tensor in _tensors(each)]
    taken = foreign.take("the subject", given)
    return [dense.build(taken)] if isinstance(taken, Array) else taken


def _holds_numbers(given: object) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and _holds_numbers(given[0])
    return isinstance(given, Number | np.generic)


def _label(argument: str, given: object) -> bytes:
    if not isinstance(given, str | bytes):
        raise WrongKind(argument, "text or bytes", given)
    return given.encode() if isinstance(given, str) else given


def named(given: object) -> Iterable[Tensor]:
    """In a mapping, a composite's members are named NAME.0, NAME.1, and so on."""
    if not isinstance(given, Mapping):
        for i, tensor in enumerate(_tensors(given)):
            yield replace(tensor, name=_label("a name", tensor.name) or b"%d" % i)
        return
    for key, value in given.items():
        name, (first, *members) = _label("a name", key), _tensors(value)
        yield replace(first, name=name)
        yield from (replace(each, name=b"%s.%d" % (name, i)) for i, each in enumerate(members))


def _entries(given: object) -> Iterable[kv.Entry]:
    if not isinstance(given, Mapping):
        for item in arguments.items("kv", given, "a dict or a list of kv.Entry"):
            entry = arguments.of_kind("an item of kv", item, kv.Entry, "a kv.Entry")
            if entry.tag not in range(kv.STRING, kv.ARRAY):
                raise ValueError(f"the entry {entry.key!r} has no value type: {entry.tag!r}")
            yield _entry(entry.key, entry.value, entry.tag)
        return
    yield from (_entry(key, value, None) for key, value in given.items())


def _entry(key: object, value: Any, tag: int | None) -> kv.Entry:
    """With no `tag`, the value's type decides it, and an empty list is of strings."""
    value = value.tolist() if hasattr(value, "tolist") else value
    is_array = isinstance(value, list | tuple)
    items = list(value) if is_array else [value]
    tags = {_tag(item) for item in items} or {kv.STRING}
    if tag is None and len(tags) > 1 and not tags <= {kv.INT64, kv.UINT64, kv.FLOAT64}:
        raise ValueError(f"the items of {key!r} are of several types")
    tag = tag or max(tags)
    if tag in (kv.STRING, kv.BYTES):
        items = [_label(f"the value of {key!r}", item) for item in items]
    elif items and tags & {kv.STRING, kv.BYTES}:
        raise WrongKind(f"the value of {key!r}", "a number", items[0])
    return kv.Entry(_label("a key", key), tag, tuple(items) if is_array else items[0])


def _tag(item: object) -> int:
    if isinstance(item, bool):
        return kv.BOOL
    if isinstance(item, Integral):
        return kv.UINT64 if int(item) >= 2**63 else kv.INT64
    if isinstance(item, str | bytes):
        return kv.STRING if isinstance(item, str) else kv.BYTES
    if not isinstance(item, Real):
        raise WrongKind("a KV value", "text, bytes, a number, a bool or a list of one", item)
    return kv.FLOAT64
