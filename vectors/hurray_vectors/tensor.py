"""Tensors with their bytes, and the tensor lists of the operations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .descriptor import Descriptor
from .sections import Buffer
from .values import Hex, Stored, Value
from .wire import Field, Wire, prefixed


@dataclass(frozen=True)
class Tensor:
    """A `descriptor`, and in `data` one `bytes` for each of its buffers. Only files use `name`.

    `lengths` are the token counts of a block-paged tensor's sequences, which no field holds.
    """

    descriptor: Descriptor
    data: tuple[bytes, ...] = ()
    name: bytes = b""
    lengths: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.descriptor, Descriptor):
            raise ValueError("a Tensor takes a Descriptor and bytes; from_array takes an array")
        listed = isinstance(self.data, tuple | list)
        if not listed or not all(isinstance(data, bytes) for data in self.data):
            raise ValueError("a Tensor's data is a tuple, with one bytes object for each buffer")
        declared = [buffer.byte_size for buffer in self.descriptor.buffers]
        if declared != [len(data) for data in self.data]:
            raise ValueError(f"the handles declare {declared} bytes, which the data does not have")

    @staticmethod
    def holding(descriptor: Descriptor, *data: bytes) -> "Tensor":
        """`descriptor` with a buffer table made to fit `data`."""
        return Tensor(replace(descriptor, buffers=tuple(Buffer(len(d)) for d in data)), data)


def features_of(tensors: Iterable[Tensor]) -> frozenset[str]:
    return frozenset(feature for tensor in tensors for feature in tensor.descriptor.features)


def stream_wire(tensors: Sequence[Tensor]) -> Wire:
    """Each descriptor and then its buffers, with no padding (ruling stream-framing)."""
    fields = []
    for i, tensor in enumerate(tensors):
        buffers = [Field(f"data[{j}]", "bytes", data) for j, data in enumerate(tensor.data)]
        fields += prefixed(f"tensor[{i}].", [*tensor.descriptor.wire(), *buffers])
    return Wire(fields)


def tensor_list(tensors: Sequence[Tensor]) -> dict[str, Value]:
    """A tensor list of a request, whose values are slices of one stream file."""
    stream = Stored(stream_wire(tensors).encode(), ".hrrs")
    values: dict[str, Value] = {"tensor_count": str(len(tensors))}
    offset = 0
    for i, tensor in enumerate(tensors):
        pieces = {"descriptor": tensor.descriptor.encode()}
        pieces |= {f"data[{j}]": data for j, data in enumerate(tensor.data)}
        for name, data in pieces.items():
            values[f"tensor[{i}].{name}"] = stream.slice(offset, len(data)) if data else Hex("")
            offset += len(data)
    return values
