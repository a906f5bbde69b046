"""Files whose parts lie in another order than the text's, with every offset true."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...container import File, sealed
from ...kv import BYTES, Entry
from ...variants import Variant
from ...wire import Field, Scalar, Wire, describe_edit, edit, size_of, zeros
from .._containers.samples import EMPTY, MATRIX, SCALAR, dense
from .structure import BOUNDS, ONE, TWO, TWO_FILE, named

# The size of each part is a multiple of 8, so that the next one can touch it.
MOVABLE = File(
    tuple(
        replace(each, descriptor=replace(each.descriptor, version_minor=1, trailing=bytes(3)))
        for each in named(weight=dense(t.INT32, 12), biases=dense(t.INT16, 8))
    ),
    (Entry(b"blob", BYTES, b"a"),),
    version_minor=1,
)
_DATA_FIRST = "data0 descriptor0 descriptor1 data1 kv index"
_PARTS = {
    "descriptor0": ("tensor[0].", "index[0].descriptor_offset"),
    "descriptor1": ("tensor[1].", "index[1].descriptor_offset"),
    "data0": ("tensor[0].data", "index[0].data_offset"),
    "data1": ("tensor[1].data", "index[1].data_offset"),
    "kv": ("kv", "kv_offset"),
    "index": ("index", "index_offset"),
}
_DATA0, _DATA1 = ((f"tensor[{i}].buffer[0].byte_size", f"index[{i}].data_length") for i in (0, 1))
# Each order comes with the lengths that make one part reach a byte into the next.
ORDERS: dict[str, tuple[str, tuple[str, ...]]] = {
    "data-first": (_DATA_FIRST, _DATA0),
    "descriptors-first": ("descriptor0 descriptor1 data1 data0 kv index", _DATA0),
    "index-first": ("index descriptor0 data0 descriptor1 data1 kv", _DATA1),
    "kv-first": ("kv descriptor0 data0 descriptor1 data1 index", ("kv_length",)),
    "kv-before-index": ("descriptor1 data1 descriptor0 data0 kv index", ("kv_length",)),
    "kv-last": ("descriptor0 data0 descriptor1 data1 index kv", ("index_length",)),
    "kv-by-trailer": ("descriptor0 descriptor1 data0 data1 index kv", ("kv_length",)),
    "data-last": ("kv index descriptor0 descriptor1 data0 data1", _DATA1),
}


def groups() -> Iterator[Pack]:
    g = Pack("file/arrangement")
    for add in (_orders, _faults_out_of_order, _covered, _three_tensors, _spacing):
        add(g)
    yield g


def arranged(order: str) -> Wire:
    """`MOVABLE` with its parts in this order, each at the next offset that its alignment allows."""
    fields = [field for field in MOVABLE.wire() if not field.name.startswith("_padding")]
    names = [field.name for field in fields]
    start, stop = names.index("tensor[0].magic"), names.index("index_offset")
    placed, offsets = fields[:start], {}
    for part in order.split():
        prefix, pointer = _PARTS[part]
        data = part.startswith("data")
        placed.append(zeros(f"_padding.{part}", -size_of(placed) % (4096 if data else 8)))
        offsets[pointer] = size_of(placed)
        placed += [
            f
            for f in fields[start:stop]
            if f.name.startswith(prefix) and data == (".data[" in f.name)
        ]
    first = min(offsets[f"index[{i}].descriptor_offset"] for i in (0, 1))
    offsets["first_descriptor_offset"] = first
    whole: list[Field] = [*placed, *fields[stop:]]
    return sealed(Wire(replace(f, value=offsets.get(f.name, f.value)) for f in whole))


def _edited(wire: Wire, twin: str, changes: dict[str, Scalar]) -> Variant:
    for name, value in changes.items():
        wire = edit(wire, name, value)
    words = ", ".join(describe_edit(name, value) for name, value in changes.items())
    return Variant(MOVABLE, sealed(wire), twin, words)


def _orders(g: Pack) -> None:
    for name, (order, lengths) in ORDERS.items():
        wire = arranged(order)
        description = f"The parts come in the order: {', '.join(order.split())}."
        twin = g.tolerated(name, description, Variant(MOVABLE, wire), "file.structure", BOUNDS)
        changes: dict[str, Scalar] = {field: wire.integer(field) + 1 for field in lengths}
        description = "One part reaches a byte into the next."
        g.refused(
            f"{name}-overlap", description, _edited(wire, twin.id, changes), "file.overlap", BOUNDS
        )


def _faults_out_of_order(g: Pack) -> None:
    """An unusual order excuses no other fault."""
    wire, twin = arranged(_DATA_FIRST), "file/arrangement/data-first"
    faults: list[tuple[str, str, Scalar, str]] = [
        ("magic", "tensor[1].magic", b"BAAD", "header.magic"),
        ("past-end", "index[1].data_offset", 2**14, "file.buffer-bounds"),
    ]
    for name, field, value, clause in faults:
        description = f"The first tensor's data comes first, and {field} is wrong."
        g.reject(
            f"data-first-{name}", description, _edited(wire, twin, {field: value}), clause, BOUNDS
        )


def _covered(g: Pack) -> None:
    wire = TWO_FILE.wire()
    both = wire.integer("index[1].data_offset") + wire.integer("index[1].data_length") - 4096
    wide: dict[str, Scalar] = {"tensor[0].buffer[0].byte_size": both, "index[0].data_length": both}
    for name, description, variant in [
        (
            "buffer-covers-tensor",
            "A buffer covers the next descriptor and its buffer.",
            TWO.edits(wide),
        ),
        ("index-at-0", "The index lies on the header.", ONE.edit("index_offset", 0)),
        ("index-at-56", "The index starts inside the header.", ONE.edit("index_offset", 56)),
        ("kv-at-56", "The KV section starts inside the header.", TWO.edit("kv_offset", 56)),
    ]:
        g.refused(name, description, variant, "file.overlap", BOUNDS)
    file = File(named(large=dense(t.UINT8, 4100), empty=EMPTY))
    apart = g.accept(
        "empty-after", "An empty tensor follows a page.", file, "file.buffer-placement"
    )
    description = "An empty buffer lies inside another tensor's data, and shares no byte with it."
    g.tolerated(
        "empty-inside",
        description,
        apart.edit("index[1].data_offset", 8192),
        "file.structure",
        BOUNDS,
    )


def _three_tensors(g: Pack) -> None:
    file = File(
        named(a=dense(t.INT32, 12), b=dense(t.INT32, 4), c=dense(t.INT32, 2)), index=(2, 1, 0)
    )
    description = "Three vectors, listed backwards."
    three = g.accept("three", description, file, "index.encoding")
    last: dict[str, Scalar] = {"tensor[2].buffer[0].byte_size": 9, "index[0].data_length": 9}
    description = "Only the last tensor's buffer reaches into the index."
    g.refused("three-last-overlaps", description, three.edits(last), "file.overlap", BOUNDS)
    shared = three.edits(
        {"index[1].descriptor_offset": file.wire().integer("index[0].descriptor_offset")}
    )
    description = "Two entries name one descriptor."
    g.refused("three-shared-descriptor", description, shared, "file.overlap", BOUNDS)
    description = "data_length reaches over the next tensor, and the buffer does not."
    variant = three.edit("index[2].data_length", 4096 + 16)
    g.tolerated("three-long-data-length", description, variant, "file.data-length", BOUNDS)


def _spacing(g: Pack) -> None:
    far = replace(TWO_FILE, gaps={"_padding.tensor[1]": 8192, "_padding.tensor[1].data[0]": 8192})
    g.tolerated(
        "far-apart", "Whole pages of zeros lie between the parts.", far, "file.structure", BOUNDS
    )
    many = named(m=MATRIX, z=SCALAR, a=EMPTY, q=dense(t.INT8, 2), c=dense(t.INT8, 3))
    description = "Five entries are in neither name order nor write order."
    shuffled = File(many, index=(3, 0, 4, 1, 2))
    g.accept("shuffled-index", description, shuffled, "index.encoding")
