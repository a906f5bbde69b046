"""Tensor lists as a careless caller gives them, in which nothing need agree with anything."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...contents import members
from ...request import Request
from ...tensor import Tensor
from ...values import Hex, Value, integers
from ...wire import Wire


@dataclass(frozen=True)
class Given:
    descriptor: Wire
    data: tuple[bytes, ...]
    features: frozenset[str] = frozenset()
    members: tuple[int, ...] = ()
    on_device: tuple[int, ...] = ()

    def encode(self) -> bytes:
        """As an item of a stream."""
        return self.descriptor.encode() + b"".join(self.data)


def given(tensors: Sequence[Tensor]) -> list[Given]:
    heads = members(tensors)
    return [
        Given(each.descriptor.wire(), each.data, each.descriptor.features, (*heads.get(i, ()),))
        for i, each in enumerate(tensors)
    ]


def altered(tensors: Sequence[Given], position: int, **changes: Any) -> list[Given]:
    return [replace(each, **changes) if i == position else each for i, each in enumerate(tensors)]


def listed(tensors: Sequence[Given]) -> Request:
    values: dict[str, Value] = {"tensor_count": str(len(tensors))}
    for i, tensor in enumerate(tensors):
        own: dict[str, Value] = {"descriptor": Hex.of(tensor.descriptor.encode())}
        own |= {f"data[{j}]": Hex.of(data) for j, data in enumerate(tensor.data)}
        if tensor.members:
            own["members"] = integers(tensor.members)
        if tensor.on_device:
            own["on_device"] = integers(tensor.on_device)
        values |= {f"tensor[{i}].{name}": value for name, value in own.items()}
    return Request(values, frozenset(f for tensor in tensors for f in tensor.features))
