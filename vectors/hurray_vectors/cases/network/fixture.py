"""The tensors that a server under test must serve, and the file that holds them."""

from dataclasses import replace

from ... import element_types as t
from ...container import File
from ...layouts import GROUP, PARTITION, ColumnMajor
from ...sizing import describe
from ...tensor import Tensor
from ...values import Hex, Stored, Value, integers
from .._containers.composites import LEFT, RIGHT, head
from .._containers.samples import CSR, EMPTY, MATRIX, SCALAR, VECTOR, dense, filled

LARGE = dense(t.INT32, 50, 101)
COLUMNS = filled(describe(t.INT32, (2, 3), ColumnMajor()))
HALVES = (head(PARTITION, 2), LEFT, RIGHT)
NESTED = (head(GROUP, 2), *HALVES, VECTOR)
UNICODE_KEY = "poids/couche é 層".encode()

SERVED: dict[bytes, tuple[Tensor, ...]] = {
    b"matrix": (MATRIX,),
    b"columns": (COLUMNS,),
    b"scalar": (SCALAR,),
    b"empty": (EMPTY,),
    b"large": (LARGE,),
    UNICODE_KEY: (VECTOR,),
    b"sparse": (CSR,),
    b"partition": HALVES,
    b"nested": NESTED,
}

FILE = Stored(
    File(
        tuple(
            replace(tensor, name=key + (b".%d" % i if i else b""))
            for key, tensors in SERVED.items()
            for i, tensor in enumerate(tensors)
        )
    )
    .wire()
    .encode()
)


def stored(data: bytes) -> Value:
    """Long bytes of the fixture are not repeated in the JSON."""
    return FILE.slice(FILE.data.index(data), len(data)) if len(data) > 200 else Hex.of(data)


def row_major(tensor: Tensor) -> bytes:
    """The elements of a row-major tensor or a column-major matrix, in row-major order."""
    (data,) = tensor.data
    if not isinstance(tensor.descriptor.layout, ColumnMajor):
        return data
    rows, columns = tensor.descriptor.shape
    width = len(data) // (rows * columns)
    places = (j * rows + i for i in range(rows) for j in range(columns))
    return b"".join(data[place * width :][:width] for place in places)


def sent(*tensors: Tensor, layout: int | None = None) -> dict[str, Value]:
    """What the runner must see a peer send. `layout` replaces the stored one; 0 is any."""
    values: dict[str, Value] = {"sent.tensor_count": str(len(tensors))}
    for i, tensor in enumerate(tensors):
        described = tensor.descriptor
        own: dict[str, Value] = {
            "type_tag": str(described.element_type.tag),
            "layout_tag": integers([described.layout.tag if layout is None else layout or None]),
            "shape": integers(described.shape),
        }
        if len(tensor.data) == 1:
            own["elements"] = stored(row_major(tensor))
        elif tensor.data:
            own["data"] = Hex.of(b"".join(tensor.data))
        values |= {f"sent.tensor[{i}].{name}": value for name, value in own.items()}
    return values
