"""What reading a stream or a file gives: the contents of docs/operations.md."""

from collections.abc import Sequence

from .descriptor import decoded_fields, field_value
from .kv import Entry, section_fields
from .layouts import Composite
from .tensor import Tensor
from .values import Hex, Stored, Value, integers

_LONGEST_INLINE = 32


def members(tensors: Sequence[Tensor]) -> dict[int, list[int]]:
    """The positions of each head's direct members. A torn head has too few."""
    found: dict[int, list[int]] = {}
    open_heads: list[tuple[int, int]] = []
    for i, tensor in enumerate(tensors):
        while open_heads and len(found[open_heads[-1][0]]) == open_heads[-1][1]:
            open_heads.pop()
        if open_heads:
            found[open_heads[-1][0]].append(i)
        if isinstance(layout := tensor.descriptor.layout, Composite):
            found[i] = []
            open_heads.append((i, layout.member_count))
    return found


def stream_contents(tensors: Sequence[Tensor], source: Stored) -> dict[str, Value]:
    """Long bytes are given as slices of `source` where it has them."""
    return _tensors(tensors, range(len(tensors)), source)


def file_contents(
    tensors: Sequence[Tensor], kv: Sequence[Entry], source: Stored
) -> dict[str, Value]:
    """`tensors` are in write order; the contents are sorted by name and by key."""
    order = sorted(range(len(tensors)), key=lambda i: tensors[i].name)
    values = _tensors(tensors, order, source)
    values |= {f"tensor[{p}].name": _bytes(tensors[i].name, source) for p, i in enumerate(order)}
    values |= kv_values(sorted(kv, key=lambda entry: entry.key), source)
    for i in range(len(kv)):
        # A reader that returns an empty list has nowhere to keep its type.
        if values.get(f"kv[{i}].count") == "0":
            del values[f"kv[{i}].element_tag"]
    # A buffer in a file is better aligned than it declares, and a reader may say so.
    return {name: value for name, value in values.items() if not name.endswith(".alignment")}


def kv_values(entries: Sequence[Entry], source: Stored) -> dict[str, Value]:
    return {
        f.name: _bytes(f.value, source) if isinstance(f.value, bytes) else field_value(f)
        for f in section_fields(entries)
        if not f.name.endswith("_length")
    }


def _tensors(tensors: Sequence[Tensor], order: Sequence[int], source: Stored) -> dict[str, Value]:
    heads = members(tensors)
    values: dict[str, Value] = {"tensor_count": str(len(tensors))}
    for position, i in enumerate(order):
        own = decoded_fields(tensors[i].descriptor.wire())
        own |= {f"data[{j}]": _bytes(data, source) for j, data in enumerate(tensors[i].data)}
        if i in heads:
            own["members"] = integers(order.index(member) for member in heads[i])
        values |= {f"tensor[{position}].{name}": value for name, value in own.items()}
    return values


def _bytes(data: bytes, source: Stored) -> Value:
    if len(data) > _LONGEST_INLINE and data in source.data:
        return source.slice(source.data.index(data), len(data))
    return Hex.of(data)
