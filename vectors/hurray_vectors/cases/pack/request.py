"""The request and the reply of `pack`."""

from collections.abc import Iterable

from ...case import Values
from ...descriptor import Descriptor
from ...request import Request
from ...values import Hex, Numbers


def packing(descriptor: Descriptor, values: Iterable[float], parts: int = 1) -> Request:
    """An `int` is sent as an integer, and a `float` as a number."""
    text = " ".join(map(repr, values))
    return Request(
        {
            "bytes": Hex.of(descriptor.encode()),
            "values": Numbers(text, "float64"),
            "parts": str(parts),
        },
        descriptor.features,
    )


def packed(data: bytes) -> Values:
    return {"data": Hex(data.hex(" "))}
