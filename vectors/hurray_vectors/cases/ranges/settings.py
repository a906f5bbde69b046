"""Each rule of a descriptor, broken in each setting in which a check may be skipped.

No list of faults is kept here. Each field is given other values, and the generator's reader says
what they break. A fault that binds readers is put to `decode`, and any fault to a writer.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from ... import element_types as t, layouts, neighbours, parsing
from ...authoring import Pack
from ...container import File, Stream
from ...descriptor import DYNAMIC, Descriptor, fields_to_encode
from ...doubts import about_descriptor, data_decides
from ...fresh import mixed
from ...fresh.dice import Dice
from ...numeric import composite, rules
from ...ranges import pairs
from ...request import Request, writing
from ...sections import CORRECTION, Buffer, ExtensionType, Shard, Statistics
from ...sizing import describe
from ...tensor import Tensor
from ...validity import faults, writer_faults
from ...values import Hex
from ...variants import Valid, Variant
from ...wire import Field, Scalar, Wire, describe_edit, edit
from .._containers.both import written
from .._containers.samples import CSF, filled
from .common import LATE_RANK, TWIN, forbidden
from .placed_faults import binding_clauses

# A field, its new value, and the one clause that this breaks.
_Edit = tuple[str, Scalar, str]

# A reader meets these before it knows anything of the setting.
_EARLY = re.compile(r"(header|flags|type|layout)\.|handle\.(?!colocation)|quant\.\w+-scheme")
# A newer minor version may give these a meaning, and a reader of 1.0 may be told to pass over it.
_EXTENSIBLE = re.compile(r"reserved|unknown|private|rule|role|combine|sync|class|version|-type")
# Under another value, other fields are read, and which of them fails first is chance.
_FRAMING = re.compile(r"(descriptor_length|rank|layout_tag|buffer_count|quantization_length)$")
# What an edit breaks under one of these may not be a MUST, or not under every reading.
_OPEN = {
    *("header.length-bounds", "header.length-exact", "quant.length", "flags.extension-type"),
    *("coo.is-sorted", "paged.kv-role", "paged.index-type", "statistics.boolean"),
    *("extension.boolean", "extension.whole-bytes", "statistics.sparsity-range", "morton.shift"),
    *("composite.dynamic", "partition.no-members", "shape.size-overflow"),
    *("shape.dynamic-unresolved", "per-block.symmetric-index", "buffers.surplus"),
}
# `encode` is not given these fields, or an API may have no way to hold their bad values.
_BYTES_ONLY = re.compile(r"_reserved|_layout$|_tag$|scheme_version|flags|zero_point_buffer_index")


def add(g: Pack) -> None:
    _readers(g.under("ranges/settings"))
    for topic in (_writers, _unsized, _thin_axes, _late_handles):
        topic(g.under("ranges/settings/given"))


def _subjects(rank: int | None = None) -> dict[str, list[Tensor]]:
    """Each layout and each scheme, as a shard if it can be one."""
    dense = pairs.DENSE.split()
    mixes = [{"layout": layout} for layout in pairs.FACTORS["layout"]]
    mixes += [
        {"layout": dense[i % 4], "scheme": scheme}
        for i, scheme in enumerate(pairs.FACTORS["scheme"][1:])
    ]
    mixes += [{"layout": "csr", "scheme": "per_tensor"}]
    mixes += [{"layout": "block_paged", "scheme": "per_block", "axis": "first"}]
    found = {}
    for mix in mixes:
        name = "-".join(mix.values())
        if rank is None or pairs.allowed(mix | {"rank": "high"}):
            mix |= {"shard": "shard"} if pairs.allowed(mix | {"shard": "shard"}) else {}
            mix |= {"bits": "4" if "nf4" in name else "8"}
            found[name] = mixed.build(Dice(f"{name} {rank}"), mix, rank)
    if rank is None:
        found |= _others()
    return found


def _others() -> dict[str, list[Tensor]]:
    vector = filled(describe(t.INT8, (2, 7)))
    shard = Shard((9, 8), (0, 1))
    head, member = composite.group(t.INT8, (2, 7), vector)
    found = {"head": [Tensor(replace(head.descriptor, shard=shard)), member]}
    floating = ExtensionType(8, 1, 1, 0, 1, 4, 3, 7)
    for name, section in (("integer", ExtensionType(4, 2)), ("float", floating)):
        d = describe(t.private_type(0xF4, section.bit_width), (2, 7))
        found[f"private-{name}"] = [filled(replace(d, extension_type=section, shard=shard))]
    return found


def _empty(d: Descriptor) -> Descriptor | None:
    """The extent of 0 comes before the axis of the fault."""
    layout = d.layout
    if isinstance(layout, layouts.Hilbert):
        return None
    if hasattr(layout, "nnz"):
        layout = replace(layout, nnz=0)  # type: ignore[type-var]
    if isinstance(layout, layouts.BlockPaged):
        layout = replace(layout, num_pages=0, num_seqs=0)
    empty = describe(d.element_type, (0, *d.shape[1:]), layout, d.quantization)
    return replace(empty, shard=d.shard, extension_type=d.extension_type)


def _dynamic(d: Descriptor) -> Descriptor | None:
    if d.layout != layouts.RowMajor() and not hasattr(d.quantization, "axis"):
        return None
    on_first = getattr(d.quantization, "axis", None) == 0
    return None if on_first else replace(d, shape=(DYNAMIC, *d.shape[1:]), shard=None)


def _scalar(d: Descriptor) -> Descriptor | None:
    if d.layout != layouts.RowMajor() or hasattr(d.quantization, "axis"):
        return None
    scalar = describe(d.element_type, (), None, d.quantization)
    return replace(scalar, extension_type=d.extension_type, statistics=Statistics(0))


def _sections(d: Descriptor) -> Descriptor:
    role = CORRECTION if d.shard and d.buffers else None
    return replace(d, statistics=Statistics(0), member_role=role)


_SETTINGS: dict[str, Callable[[Descriptor], Descriptor | None]] = {
    "plain": lambda d: d,
    "empty": _empty,
    "dynamic": _dynamic,
    "scalar": _scalar,
    "sections": _sections,
    "newer": lambda d: replace(d, version_minor=2, trailing=b"\x01\x02\x03"),
}


def _values(field: Field) -> list[Scalar]:
    """The nearest come first, since a check is most often wrong at its boundary."""
    old, bits = field.value, 8 * len(field.encode())
    if isinstance(old, bytes):
        return [old[:-1] + b"\x01"] if old and not any(old) else []
    if isinstance(old, float):
        return [0.0, -(2.0**-100)]
    others = (old + 1, old - 1, old + 2, old // 2, 2 * old, 0, 3, 4, 9, 0xEF, 2**bits - 1)
    most = 2 ** (bits - field.kind.startswith("i"))
    return [n for n in dict.fromkeys((*others, 2**16)) if 0 <= n < most and n != old]


def _broken(data: bytes | bytearray, writer: bool) -> list[str]:
    found = parsing.faults_of(parsing.descriptors.descriptor, data)
    if found or not writer:
        return list(found)
    d = parsing.strictly(parsing.descriptors.descriptor, data, "the descriptor")
    return [*writer_faults(d), *rules.unaddressable(d)]


def _unindexed(name: str) -> str:
    return re.sub(r"\[\d+\]", "", name)


def _edits(wire: Wire, *, writer: bool = False) -> Iterator[_Edit]:
    """Those that break one clause. Of an array or a table, only the last item is edited."""
    data, spans = wire.encode(), wire.spans()
    for field in {_unindexed(each.name): each for each in wire}.values():
        span = spans[field.name]
        for value in () if _FRAMING.match(field.name) else _values(field):
            edited = data[: span.start] + replace(field, value=value).encode() + data[span.stop :]
            if len(broken := _broken(edited, writer)) == 1 and broken[0] not in _OPEN:
                yield field.name, value, broken[0]


def _misfits(d: Descriptor) -> Iterator[tuple[str, Descriptor]]:
    """Changes that no edit of one field makes."""
    if d.buffers:
        yield "the last buffer is missing", replace(d, buffers=d.buffers[:-1])
    else:
        yield "there is a buffer", replace(d, buffers=(Buffer(0),))
    if isinstance(d.layout, layouts.Csr | layouts.Csc | layouts.BlockPaged):
        yield "there is another axis", replace(d, shape=(*d.shape, 1), shard=None)
    if isinstance(d.layout, layouts.BlockPaged):
        yield "it is a shard", replace(d, shard=Shard(d.shape, (0,) * d.rank))


def _variants(twin: Valid) -> Iterator[tuple[str, Variant]]:
    """Each with the one clause that it breaks."""
    for field, value, clause in _edits(twin.descriptor.wire()):
        # An edit of `flags` may announce the section, which a reader without it may skip.
        features = {"quantization"} if clause.startswith("quant.") else set()
        yield clause, replace(twin.edit(field, value), features=frozenset(features))
    for change, d in _misfits(twin.descriptor):
        if len(broken := _broken(d.encode(), writer=False)) == 1:
            yield broken[0], twin.becomes(change, d)


def _readers(g: Pack) -> None:
    subjects, binding = _subjects(), binding_clauses()
    for setting, make in _SETTINGS.items():
        wanted = {c for c in binding if not (setting == "newer" and _EXTENSIBLE.search(c))}
        for kind, (tensor, *_) in subjects.items():
            if (d := make(tensor.descriptor)) is None:
                continue
            name, seen = f"{setting}/{kind}", set[str]()
            twin = Valid(g.add(f"{name}/valid", d, description=TWIN).id, d)
            for clause, variant in _variants(twin):
                if clause in wanted and clause not in seen:
                    seen.add(clause)
                    g.reject(f"{name}/{clause}", None, variant, clause)
            wanted -= {clause for clause in seen if _EARLY.match(clause)}


def _measured() -> dict[str, list[Tensor]]:
    """A check may look at the wrong bit of the mask, so each has its own bit alone."""
    pair = describe(t.BOOL, (2,))
    sections = {
        "moments": Statistics(0b1000, value_mean=0.5, value_stddev=0.5),
        "pattern": Statistics(0b10000, nm_n=2, nm_m=2),
    }
    return {k: [Tensor(replace(pair, statistics=s), (b"\x01",))] for k, s in sections.items()}


def _encodable(field: str, clause: str) -> bool:
    """Whether `encode` can be given this fault. A writer may have agreed on a private value."""
    return not _BYTES_ONLY.search(field) and not re.search(r"private|header\.", clause)


def _writers(g: Pack) -> None:
    """A fault is given once for each field, from each side, and again on a late axis.

    One that binds readers too is given only once, and again on a late axis.
    """
    binding, seen = binding_clauses(), set[object]()
    late = {f"late-{kind}": listed for kind, listed in _subjects(LATE_RANK).items()}
    for kind, (tensor, *members) in (_subjects() | _measured() | late).items():
        d = tensor.descriptor
        if hasattr(d.layout, "nnz"):
            d = replace(d, statistics=Statistics(1, d.layout.nnz))
        given, wire = _Given(g, kind, Stream((replace(tensor, descriptor=d), *members))), d.wire()
        for field, value, clause in _edits(wire, writer=True):
            side, on_axis = _side(wire[field].value, value), field.endswith("]")
            key: object = _unindexed(field), clause, side, on_axis and kind in late
            if clause == "statistics.sparse-nnz":  # Each layout has a count of its own.
                key = d.layout.name, clause, side
            if clause in binding:
                key = (clause, on_axis and kind in late) if _encodable(field, clause) else None
            if key and key not in seen:
                seen.add(key)
                give = given.edited if clause in binding else given.field
                give(f"{neighbours.slug(field)}-{side}", field, value, clause)
        if kind not in late:
            given.buffers()


def _unsized(g: Pack) -> None:
    """A writer cannot work out these tensors' sizes, or need not, and so may check nothing."""
    dynamic, seen = [], set[str]()
    for kind, (tensor, *members) in _subjects().items():
        d = tensor.descriptor
        if empty := _empty(d) if d.buffers else None:
            zeros = tuple(bytes(buffer.byte_size) for buffer in empty.buffers)
            given = _Given(g, f"empty-{kind}", Stream((Tensor(empty, zeros),)))
            for field, value, clause in _edits(empty.wire(), writer=True):
                if value == 0 and clause in ("tiled.tile-size", "morton.bits", "paged.page-size"):
                    given.field(neighbours.slug(field), field, value, clause)
                elif clause not in seen and _encodable(field, clause):
                    given.edited(neighbours.slug(field), field, value, clause)
                    seen.add(clause)
        d = replace(d, shape=(DYNAMIC, *d.shape[1:]), shard=None)
        if not members and not faults(d):
            dynamic.append(replace(tensor, descriptor=d))
    listed = (*dynamic, *composite.group(t.INT8, (1,), *dynamic))
    words = "A dynamic extent in each layout and scheme, alone and in a group."
    request = writing(Stream(listed))
    g.tolerated(
        "dynamic", words, request, "", "dynamic-dimensions", expect={"tensor_count": len(listed)}
    )


def _thin_axes(g: Pack) -> None:
    """A count of 0 is on an axis that would need no bit, so no other rule catches it."""
    for shape in ((1, 0), (0, 1), (2, 1), (*[1] * (LATE_RANK - 2), 0, 1)):
        rank, axis = len(shape), len(shape) - 1
        for layout, field, clause in (
            (layouts.Morton((1,) * rank), f"morton_bits[{axis}]", "morton.bits"),
            (layouts.Tiled((1,) * rank), f"tile_shape[{axis}]", "tiled.tile-size"),
        ):
            kind = f"thin-{layout.name}-{''.join(map(str, shape))}"
            given = _Given(g, kind, Stream((filled(describe(t.INT8, shape, layout)),)))
            given.edited("encode", field, 0, clause)
            given.edited("stream", field, 0, clause, as_bytes=True)


def _late_handles(g: Pack) -> None:
    """Every writer is held to an alignment, since that is a duty of Level 2."""
    for rank, i in ((3, 4), (LATE_RANK, 2 * LATE_RANK)):
        d, name = describe(t.INT8, (1,) * rank, layouts.Csf(1, tuple(range(rank)))), f"handle-{i}"
        twin = g.accept(f"{name}/valid", TWIN, writing(d))
        for field, value, clause, duty in (
            ("alignment", 32, "handle.alignment-minimum", "writer"),
            ("alignment", 96, "handle.alignment-power-of-two", "writer"),
            ("memory_class", 1, "handle.colocation", "writer.checks"),
            ("sync_mode", 1, "handle.cpu-sync-mode", "writer.checks"),
        ):
            change = f"buffer[{i}].{field}", value
            request = Request(fields_to_encode(edit(d.wire(), *change)), d.features, "encode")
            variant = twin.becomes(describe_edit(*change), request)
            forbidden(g, f"{name}/{clause}", variant, clause, duty)
    *handles, last = CSF.descriptor.buffers
    d = replace(CSF.descriptor, buffers=(*handles, replace(last, alignment=2**16)))
    words = "Only the last of seven handles declares more alignment than a file's least."
    file = File((Tensor(d, CSF.data, b"tree"),))
    written(g, "handle-6/alignment-2-16", words, file, "file.buffer-placement", "file-bounds")


def _side(old: Scalar, new: Scalar) -> str:
    if not isinstance(old, int) or not isinstance(new, int):
        return "wrong"
    return "zero" if not new else "above" if new > old else "half" if 2 * new == old else "below"


class _Given:
    """Gives a writer faulty forms of the first descriptor of `stream`."""

    def __init__(self, g: Pack, kind: str, stream: Stream) -> None:
        self._g, self._stream = g.under(f"{g.name}/{kind}"), stream
        self._d = stream.tensors[0].descriptor
        self._twins: dict[str, Valid] = {}

    def field(self, label: str, name: str, value: Scalar, clause: str) -> None:
        """One that is too large is also given with the valid value in its low bits."""
        wire = self._d.wire()
        self.edited(label, name, value, clause)
        width = {"u32": 16, "u64": 32}.get(wire[name].kind)
        if width and _side(wire[name].value, value) == "above":
            far = wire.integer(name) + 2**width
            fits = far < 4**width and far != value
            if fits and _broken(edit(wire, name, far).encode(), writer=True) == [clause]:
                self.edited(f"{label}-2-{width}", name, far, clause)

    def buffers(self) -> None:
        """There is one too many, or one whose size the descriptor decides lacks a byte."""
        d = self._d
        if not d.buffers:
            return
        self._surplus()
        own = len(describe(d.element_type, d.shape, d.layout).buffers)
        # Tiles and Morton codes end in padding, which no element needs (ruling buffer-extent).
        padded = isinstance(d.layout, layouts.Tiled | layouts.Morton)
        for i in range(padded, len(d.buffers)):
            if not data_decides(d, i):
                clause = "view.buffer-extent" if i < own else "quant.parameter-extent"
                size = d.buffers[i].byte_size - 1
                self.edited(f"short-{i}", f"buffer[{i}].byte_size", size, clause)

    def _surplus(self) -> None:
        more = replace(self._d, buffers=(*self._d.buffers, Buffer(8)))
        variant = self._variant("there is a buffer too many", writing(more))
        if isinstance(more.layout, layouts.BlockPaged):
            words = "A buffer is left over, where the text demands only at least three."
            self._g.refused("surplus", words, variant, "buffers.surplus", "buffer-count")
        else:
            forbidden(self._g, "surplus", variant, "buffers.surplus")

    def edited(
        self, label: str, name: str, value: Scalar, clause: str, *, as_bytes: bool = False
    ) -> None:
        wire = edit(self._d.wire(), name, value)
        request = Request(fields_to_encode(wire), self._d.features, "encode")
        if as_bytes or _BYTES_ONLY.search(name):
            request = writing(self._stream).adding(
                **{"tensor[0].descriptor": Hex.of(wire.encode())}
            )
        variant = self._variant(describe_edit(name, value), request)
        forbidden(self._g, f"{label}/{clause}", variant, clause)

    def _variant(self, change: str, request: Request) -> Variant:
        """The first variant of each operation also adds its valid twin."""
        operation = request.operation
        if operation not in self._twins:
            valid = writing(self._d if operation == "encode" else self._stream)
            rulings = list(about_descriptor(self._d))
            verb = self._g.tolerated if rulings else self._g.accept
            self._twins[operation] = verb(f"valid/{operation}", TWIN, valid, "", rulings)
        return self._twins[operation].becomes(change, request.needing("writer.checks"))
