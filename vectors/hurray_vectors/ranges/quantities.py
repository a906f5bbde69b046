"""The values that one case gives the quantities of the table."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from math import prod

from .. import layouts
from ..case import Case
from ..container import File, Stream
from ..contents import members
from ..descriptor import Descriptor
from ..numeric import dense, paged, quant, sparse
from ..schemes import PerChannel
from ..sizing import describe
from ..tensor import Tensor
from ..wire import U32_MAX, U64_MAX, Wire

# A quantity's name, its value, and the axis that it belongs to: the last, if it belongs to all.
Seen = tuple[str, int, int]

_WIDE_KINDS = ("u16", "u32", "u64", "i32", "i64")
_INDEX = re.compile(r"\[(\d+)\]")


def seen_in(case: Case) -> Iterator[Seen]:
    subject, operation = case.subject, case.operation.partition(".")[0]
    if subject is None:
        return
    if operation in ("elements", "values") and isinstance(subject, Stream):
        yield from _data(subject.tensors, dequantized=operation == "values")
    elif operation == "offsets" and isinstance(subject, Descriptor):
        yield from _addresses(subject, [int(word) for word in str(case.input["indices"]).split()])
    elif operation != "sizes":
        yield from fields_of(case.wire or subject.wire())
    if operation in ("sizes", "encode") and isinstance(subject, Descriptor):
        yield from _sizes(subject)
    if operation.startswith(("read", "write")) and not isinstance(subject, Descriptor):
        kind = "file" if isinstance(subject, File) else "stream"
        yield from _carried(subject.tensors, kind)
        # The longest lists are made as runs, so only the reply tells their counts.
        for name, field in (("tensors", "tensor_count"), ("members", "tensor[0].member_count")):
            yield f"{name} ({kind})", int(str((case.expect or {}).get(field, 0))), 0


def faults_in(case: Case) -> Iterator[Seen]:
    """The position, in its list or its buffer, of what an invalid case changes."""
    position = max(map(int, _INDEX.findall(case.edit or "")), default=0)
    yield f"{case.clauses[0]} ({case.operation})", position, 0


def fields_of(wire: Wire) -> Iterator[Seen]:
    for field in wire:
        # All ones is a sentinel, and no number.
        if field.kind in _WIDE_KINDS and field.value not in (U32_MAX, U64_MAX):
            *_, axis = ("0", *_INDEX.findall(field.name))
            yield _bare(_INDEX.sub("", field.name)), abs(int(field.value)), int(axis)


@cache
def _bare(name: str) -> str:
    return name.removeprefix("tensor.").replace("inner.", "")


def _sizes(d: Descriptor) -> Iterator[Seen]:
    layout, scheme, last = d.layout, d.quantization, d.rank - 1
    if U64_MAX in d.shape or isinstance(layout, layouts.Composite):
        return
    yield f"elements ({layout.name})", prod(d.shape), last
    needed = describe(d.element_type, d.shape, layout).buffers
    yield f"bytes ({layout.name})", max(buffer.byte_size for buffer in needed), last
    yield f"packed elements ({d.element_type.bits}-bit)", prod(d.shape), last
    if isinstance(layout, layouts.Tiled):
        tiles = (-(-n // size) for n, size in zip(d.shape, layout.tile_shape, strict=True))
        yield "tiles", prod(tiles), last
        yield "elements of a tile", prod(layout.tile_shape), last
        if isinstance(layout.inner, layouts.Tiled):
            yield "elements of an inner tile", prod(layout.inner.tile_shape), last
    if isinstance(layout, layouts.BlockPaged):
        yield "slots", layout.num_pages * layout.page_size, 0
        yield "pointers (block_paged)", layout.num_seqs + 1, 0
    if isinstance(layout, sparse.LAYOUTS):
        yield f"entries ({layout.name})", layout.nnz, 0
    if isinstance(layout, layouts.Csr | layouts.Csc):
        yield f"pointers ({layout.name})", d.shape[isinstance(layout, layouts.Csc)] + 1, 0
    if isinstance(scheme, quant.Buffered):
        yield f"scales ({_scaled(d, scheme)})", quant.parameter_count(d, scheme), scheme.axis


def _scaled(d: Descriptor, scheme: quant.Buffered) -> str:
    return d.layout.name if isinstance(d.layout, layouts.BlockPaged) else scheme.name


def _addresses(d: Descriptor, flat: list[int]) -> Iterator[Seen]:
    layout = d.layout
    for start in range(0, len(flat), max(d.rank, 1)):
        index = tuple(flat[start : start + d.rank])
        offset = int(dense.offset(layout, d.shape, index))
        yield f"offset ({layout.name})", offset, d.rank - 1
        yield "negative offset", -offset, d.rank - 1
        for axis, i in enumerate(index):
            yield f"coordinate ({layout.name})", i, axis
            if isinstance(layout, layouts.Tiled):
                yield "tile coordinate", i // layout.tile_shape[axis], axis
                yield "coordinate in a tile", i % layout.tile_shape[axis], axis


def _data(tensors: Sequence[Tensor], dequantized: bool) -> Iterator[Seen]:
    tensor = tensors[0]
    d, layout, count = tensor.descriptor, tensor.descriptor.layout, prod(tensor.descriptor.shape)
    found = {
        f"elements read ({kind})": count for kind in (layout.name, f"{d.element_type.bits}-bit")
    }
    if isinstance(layout, layouts.Composite):
        found["members read"] = layout.member_count
        found["member offset"] = _furthest_member(tensors)
    elif isinstance(layout, sparse.LAYOUTS):
        found[f"entries read ({layout.name})"] = layout.nnz
        found[f"extent read ({layout.name})"] = _furthest_entry(tensor)
        if isinstance(layout, layouts.Coo) and not layout.is_sorted:
            found |= {
                "unsorted entries": layout.nnz,
                "unsorted coordinate": _furthest_entry(tensor),
            }
    elif isinstance(layout, layouts.BlockPaged):
        table = paged.tables(tensor)[1]
        found["offset read (block_paged)"] = (
            max(table, default=0) * layout.page_size * prod(d.shape[1:])
        )
        found |= {"page id": max(table, default=0), "block table entries": len(table)}
        found |= {
            "slots of a page": min(layout.page_size, count),
            "sequences read": layout.num_seqs,
        }
    elif count:
        corner = tuple(n - 1 for n in d.shape)
        found[f"offset read ({layout.name})"] = abs(int(dense.offset(layout, d.shape, corner)))
    if dequantized and (scheme := d.quantization):
        found[f"values read ({scheme.name})"] = count
        if isinstance(scheme, quant.Buffered):
            found[f"scales read ({_scaled(d, scheme)})"] = quant.parameter_count(d, scheme)
            if not isinstance(scheme, PerChannel):
                found[f"block read ({scheme.name})"] = min(scheme.block_size, count)
    return ((name, value, 0) for name, value in found.items())


def _carried(tensors: Sequence[Tensor], kind: str) -> Iterator[Seen]:
    for head, own in members(tensors).items():
        yield f"members ({kind})", len(own), 0
        yield "member offset carried", _furthest_member([tensors[i] for i in (head, *own)]), 0
    for tensor in tensors:
        yield f"bytes of a buffer ({kind})", max(map(len, tensor.data), default=0), 0
        if isinstance(layout := tensor.descriptor.layout, layouts.BlockPaged):
            yield "tokens carried", tensor.descriptor.shape[0], 0
        elif isinstance(layout, sparse.LAYOUTS):
            yield f"stored coordinate ({layout.name})", _furthest_entry(tensor), 0


def _furthest_member(tensors: Sequence[Tensor]) -> int:
    shards = [each.descriptor.shard for each in tensors[1:]]
    return max((start for shard in shards if shard for start in shard.offset), default=0)


def _furthest_entry(tensor: Tensor) -> int:
    return int(sparse.entries(tensor).index.max(initial=0))
