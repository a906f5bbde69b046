"""The cases of by-name.json: looking one name up in a file's index, and reading that alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import element_types as t
from ..authoring import Pack
from ..case import Case
from ..container import HEADER_SIZE, TRAILER_SIZE, File, sealed
from ..contents import stream_contents
from ..kv import BOOL, Entry
from ..layouts import GROUP, PARTITION
from ..numeric.composite import Tree
from ..request import Request
from ..tensor import Tensor, features_of
from ..values import Hex, Stored
from ..variants import Valid
from ..wire import Scalar, Wire, describe_edit, edit
from ._containers.composites import LEFT, RIGHT, box, head
from ._containers.samples import COO, SCALAR, VECTOR, dense
from .file.arrangement import MOVABLE, ORDERS, arranged
from .file.structure import named

_LOOKUP = "index.encoding"
# Only a file that cannot be read from end to end shows that a reader goes through the index.
_ALONE = "file.random-access"
_NONE = {"tensor_count": 0}
_THREE = File(
    named(m=dense(t.INT32, 12), z=dense(t.INT32, 4), a=dense(t.INT32, 2)),
    (Entry(b"flag", BOOL, 1),),
)
# Bytes above 0x7F, a name that begins another, and names that differ in case alone.
_NAMES = ("w", "\xe9", "w.1", "W", "w.10", "w.2", "\U0001f680", "\uff5e", "b", "ww")


def cases() -> Iterator[Case]:
    for groups in (_lookups(), _composites(), _faults(), _strays()):
        for group in groups:
            yield from group.cases


def _group(name: str, ruling: str = "file-bounds") -> Pack:
    return Pack(f"by-name/{name}", "read_file.by_name", ruling)


def _request(file: File, wire: Wire, name: bytes) -> Request:
    return Request(
        {"bytes": Stored(wire.encode()), "name": Hex.of(name)}, features_of(file.tensors)
    )


def _found(file: File, wire: Wire, position: int) -> Request:
    """The request for one tensor, and its contents with those of its members."""
    contents = stream_contents(Tree.of(file.tensors[position:]).flat(), Stored(wire.encode()))
    # A buffer in a file is better aligned than it declares, and a reader may say so.
    expect = {name: value for name, value in contents.items() if not name.endswith(".alignment")}
    return _request(file, wire, file.tensors[position].name).expecting(expect)


def _changed(wire: Wire, changes: dict[str, Scalar]) -> tuple[Wire, str]:
    for name, value in changes.items():
        wire = edit(wire, name, value)
    return sealed(wire), ", ".join(describe_edit(name, value) for name, value in changes.items())


def _lookups() -> Iterator[Pack]:
    names = [name.encode() for name in (*_NAMES, *(f"layer.{7 * i % 13}" for i in range(13)))]
    # Heads take no page, and each of these has a shape of its own.
    many = tuple(replace(head(GROUP, 0, shape=(i + 1,)), name=n) for i, n in enumerate(names))
    files = {
        "one": File(named(m=COO)),
        "three": _THREE,
        "three-sorted": replace(_THREE, sorted_index=True),
        "many": File(many),
        "many-sorted": File(many, sorted_index=True),
    }
    absent = {"before": b"A", "between": b"n", "prefix": b"layer", "longer": b"m.", "case": b"M"}
    absent |= {"after": "\U0010ffff".encode(), "empty": b""}
    for label, file in files.items():
        g, wire = _group(label), file.wire()
        for position, tensor in enumerate(file.tensors):
            description = f"The name {tensor.name.decode()!a} is in the index."
            g.accept(f"tensor-{position}", description, _found(file, wire, position), _LOOKUP)
        for where, name in absent.items():
            description = f"No tensor has the name {name.decode()!a}."
            request = _request(file, wire, name)
            if name:
                g.accept(f"absent-{where}", description, request, _LOOKUP, expect=_NONE)
            else:
                g.tolerated(f"absent-{where}", description, request, _LOOKUP, ours=_NONE)
        yield g
    g = _group("none")
    request = _request(File(), File().wire(), b"m")
    g.tolerated("absent", "The index is empty.", request, _LOOKUP, ours=_NONE)
    yield g


def _family(right: Tensor = RIGHT) -> tuple[Tensor, ...]:
    return named(
        y=SCALAR, g=head(GROUP, 2), p=head(PARTITION, 2), x=LEFT, b=right, c=VECTOR, a=SCALAR
    )


def _composites() -> Iterator[Pack]:
    clauses = f"{_LOOKUP} file.composite-order"
    whole = File(_family())
    for label, file in [
        ("composite", whole),
        ("composite-sorted", replace(whole, sorted_index=True)),
        ("composite-shuffled", replace(whole, index=(5, 2, 6, 0, 4, 1, 3))),
    ]:
        g, wire = _group(label), file.wire()
        for position in range(len(file.tensors)):
            description = f"Tensor {position} of a file with nested composites."
            g.accept(f"tensor-{position}", description, _found(file, wire, position), clauses)
        yield g
    leaves = [head(GROUP, 0, shape=(i + 1,)) for i in range(19)]
    halves = [head(GROUP, 19), *leaves, head(GROUP, 19), *leaves[::-1]]
    forty = (replace(each, name=b"%d" % (17 * i % 41)) for i, each in enumerate(halves))
    large, g = (
        File((*named(top=head(GROUP, 2)), *forty), sorted_index=True),
        _group("composite-large"),
    )
    for position in (0, 21):
        description = f"Tensor {position} of 41, whose names are in no order."
        g.accept(f"tensor-{position}", description, _found(large, large.wire(), position), clauses)
    yield g
    for label, change, file, clause, spoilt in [
        ("torn", "the group lacks a member", File(_family()[:5]), "composite.torn", (1,)),
        (
            "torn-within",
            "the partition lacks a member",
            File(_family()[:4]),
            "composite.torn",
            (1, 2),
        ),
        (
            "gap",
            "the partition has a gap",
            File(_family(box((4, 3), (0, 2)))),
            "partition.gap",
            (1, 2),
        ),
    ]:
        g, wire = _group(f"composite-{label}", "file-composite"), file.wire()
        for position, tensor in enumerate(file.tensors[:4]):
            name = f"tensor-{position}"
            if position in spoilt:
                request = _request(file, wire, tensor.name)
                g.reject(
                    name, None, Valid(f"by-name/composite/{name}").becomes(change, request), clause
                )
            else:
                description = f"Tensor {position} is sound, though {change}."
                g.tolerated(name, description, _found(file, wire, position), _ALONE)
        yield g


def _faults() -> Iterator[Pack]:
    """A fault of one tensor or of the KV section spoils no other. The container's spoils all."""
    whole, everyone = _THREE.wire(), (0, 1, 2)
    length = whole.integer("index[1].descriptor_length")
    faults: list[tuple[str, str, Scalar, str, Sequence[int]]] = [
        ("first-magic", "tensor[0].magic", b"BAAD", "header.magic", (0,)),
        ("last-type", "tensor[2].type_tag", 0, "type.invalid-tag", (2,)),
        ("length", "index[1].descriptor_length", length - 1, "index.descriptor-length", (1,)),
        ("data-past-end", "index[1].data_offset", 2**14, "file.buffer-bounds", (1,)),
        ("kv-bool", "kv[0].value", 2, "kv.bool", ()),
        ("header", "container_version_major", 2, "file.major-version", everyone),
        ("trailer", "trailer_magic", b"BAAD", "file.trailer-magic", everyone),
        ("index", "index_entry_count", 4, "index.truncated", everyone),
    ]
    for label, field, value, clause, spoilt in faults:
        g = _group(f"fault-{label}")
        wire, change = _changed(whole, {field: value})
        for position in (0,) if spoilt is everyone else everyone:
            name, request = f"tensor-{position}", _found(_THREE, wire, position)
            if position not in spoilt:
                description = f"Tensor {position} is sound, though {change}."
                g.tolerated(name, description, request, _ALONE)
            else:
                # A reader may stop at the entry that it wants, and never meet the index's end.
                verb = g.refused if label == "index" else g.reject
                verb(name, None, Valid(f"by-name/three/{name}").becomes(change, request), clause)
        yield g


def _strays() -> Iterator[Pack]:
    for label, (order, lengths) in ORDERS.items():
        g, wire = _group(f"order-{label}"), arranged(order)
        description = f"The parts come in the order: {', '.join(order.split())}."
        for position in (0, 1):
            found = _found(MOVABLE, wire, position)
            g.tolerated(f"tensor-{position}", description, found, _ALONE)
        if "index_length" not in lengths:
            longer: dict[str, Scalar] = {field: wire.integer(field) + 1 for field in lengths}
            _overlapping(g, "longer", MOVABLE, wire, longer, g.name)
        yield g
    g, wire = _group("overlap"), _THREE.wire()

    def grown(i: int) -> dict[str, Scalar]:
        size = wire.integer(f"index[{i}].data_length") + 1
        return {f"tensor[{i}].buffer[0].byte_size": size, f"index[{i}].data_length": size}

    moves: dict[str, dict[str, Scalar]] = {
        "onto-descriptor": grown(0),
        "onto-last-descriptor": grown(1),
        "onto-kv": grown(2),
        "onto-header": {"index[2].data_offset": 0},
        "onto-earlier-data": {"index[1].data_offset": 4096},
        "onto-later-data": {"index[1].data_offset": 3 * 4096, "index[1].data_length": 8}
        | {"tensor[1].buffer[0].byte_size": 8},
    }
    for label, changes in moves.items():
        _overlapping(g, label, _THREE, wire, changes, "by-name/three")
    yield g


def _overlapping(
    g: Pack, label: str, file: File, whole: Wire, changes: dict[str, Scalar], twins: str
) -> None:
    wire, change = _changed(whole, changes)
    for position in range(len(file.tensors)):
        name, request = f"{label}-{position}", _found(file, wire, position)
        if _trespasses(wire, len(file.tensors), position):
            g.refused(
                name,
                None,
                Valid(f"{twins}/tensor-{position}").becomes(change, request),
                "file.overlap",
            )
        else:
            description = f"Tensor {position} is not the one that strays, where {change}."
            g.tolerated(name, description, request, _ALONE)


def _trespasses(wire: Wire, count: int, position: int) -> bool:
    """Whether a tensor leaves its own stretch of the file, and shares a byte with another part."""

    def part(prefix: str) -> range:
        start = wire.integer(f"{prefix}_offset")
        return range(start, start + wire.integer(f"{prefix}_length"))

    def meet(one: range, parts: Sequence[range]) -> bool:
        return any(one.start < other.stop and other.start < one.stop for other in parts)

    size = len(wire.encode())
    container = [range(HEADER_SIZE), part("kv"), part("index"), range(size - TRAILER_SIZE, size)]
    others = [i for i in range(count) if i != position]
    framing = container + [part(f"index[{i}].descriptor") for i in others]
    descriptor, data = part(f"index[{position}].descriptor"), part(f"index[{position}].data")
    if meet(descriptor, [*container, data]):
        return True
    end = min(each.start for each in framing if each.start > descriptor.start)
    if descriptor.stop <= data.start and data.stop <= end:
        return False
    parts = framing + [part(f"index[{i}].data") for i in others]
    return meet(descriptor, parts) or meet(data, parts)
