"""`encode.guards`: fields that break a rule, and lists of fields that do not fit the rank."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import Descriptor, fields_to_encode
from ...layouts import PrivateLayout, Strided, Tiled
from ...parsing import Cursor
from ...parsing.descriptors import descriptor
from ...request import Request
from ...sections import Buffer
from ...sizing import describe
from ...validity import writer_faults
from ...values import Stored, Value
from ...variants import Valid
from ...wire import Wire
from .._further.faults import Fault, faults, short_id
from ..descriptor.examples import EXAMPLE
from ..descriptor.matrix import sample
from ..descriptor.sections import having

RULING = "caller-mistakes"

# Faults in what the writer works out, and tags whose fields a caller could not name.
_NOT_GIVEN = (
    *("header.", "flags.reserved", "quant.length", "quant.reserved-flags"),
    *("layout.", "quant.invalid-scheme", "quant.unknown-scheme"),
)
# Faults that a typed API has no way to state, such as a boolean of 2.
_INEXPRESSIBLE = (".boolean", "coo.is-sorted", "per-channel.scale-type", ".symmetric-index")
# MUSTs of a writer that no `encode` request can break, since an enumeration may not hold the value.
_CHECKED = ("tiled.outer-layout", "tiled.inner-layout", "per-block.scale-type")


class _Fields(Pack):
    def __init__(self) -> None:
        super().__init__("guards/encode", "encode.guards", RULING)
        self._twins: dict[bytes, Valid] = {}

    def valid(self, name: str, wire: Wire, features: frozenset[str]) -> Valid:
        """Each descriptor has one case, however many faults are made from it."""
        if wire.encode() not in self._twins:
            self._twins[wire.encode()] = self._twin_for(f"valid/{name}", wire, features)
        return self._twins[wire.encode()]

    def _twin_for(self, name: str, wire: Wire, features: frozenset[str]) -> Valid:
        """A reader may take what no writer may emit. The worked example then stands in for it."""
        data, request = wire.encode(), Request(fields_to_encode(wire), features)
        read = descriptor(Cursor(data, range(len(data)), "header.truncated", {}))
        for clause, words in writer_faults(read).items():
            plain = self.valid("example/metadata", EXAMPLE.descriptor.wire(), frozenset())
            self.refused(name, None, plain.becomes(words, request), clause)
            return plain
        description = "Fields that the reference writes, for the cases that change them."
        ours = {"bytes": Stored(data)}
        return self.tolerated(name, description, request, "header.encoding", ours=ours)

    def changed(
        self, name: str, base: Descriptor, changes: dict[str, str | None], clause: str
    ) -> None:
        """None takes a field out."""
        twin = self.valid(name, base.wire(), base.features)
        merged: dict[str, Value | None] = {**fields_to_encode(base.wire()), **changes}
        request = Request({k: v for k, v in merged.items() if v is not None}, base.features)
        words = (f"{k} is missing" if v is None else f"{k} = {v}" for k, v in changes.items())
        self.refused(name, None, twin.becomes(", ".join(words), request), clause)


def groups() -> Iterator[Pack]:
    g = _Fields()
    for add in (_rules, _list_lengths, _tile_levels, _layout_tags, _buffer_counts):
        add(g)
    yield g


def _can_be_given(fault: Fault) -> bool:
    twin = fault.twin_wire
    return (
        not fault.clause.startswith(_NOT_GIVEN)
        and not fault.clause.endswith(_INEXPRESSIBLE)
        and fault.wire.integer("rank") == sum(f.name.startswith("shape[") for f in fault.wire)
        and not twin.integer("version_minor")
        and fields_to_encode(fault.wire) != fields_to_encode(twin)
    )


def _rules(g: _Fields) -> None:
    for fault in faults(_can_be_given):
        twin = g.valid(short_id(fault.twin), fault.twin_wire, fault.twin.features)
        request = Request(fields_to_encode(fault.wire), fault.case.features)
        variant = twin.becomes(str(fault.case.edit), request)
        duty = "writer.checks" if fault.clause in _CHECKED else None
        g.refused(short_id(fault.case), None, variant, fault.clause, valid_output=duty)


_TILES = describe(
    t.INT8, (8, 8), Tiled((4, 4), Strided((2, 1)), Tiled((2, 2), Strided((1, 2)), Strided((2, 1))))
)


def _list_lengths(g: _Fields) -> None:
    for field, base, clause in [
        ("strides", sample("strided").descriptor, "strided.encoding"),
        ("tile_shape", _TILES, "tiled.encoding"),
        ("outer_strides", _TILES, "tiled.encoding"),
        ("inner.tile_shape", _TILES, "tiled.encoding"),
        ("inner.outer_strides", _TILES, "tiled.encoding"),
        ("inner.inner_strides", _TILES, "tiled.encoding"),
        ("morton_bits", sample("morton").descriptor, "morton.encoding"),
        ("mode_order", sample("csf").descriptor, "csf.encoding"),
        ("parent_shape", having("shard").descriptor, "shard.encoding"),
        ("shard_offset", having("shard").descriptor, "shard.encoding"),
    ]:
        rank = base.rank
        g.changed(f"length/{field}-short", base, {f"{field}[{rank - 1}]": None}, clause)
        g.changed(f"length/{field}-long", base, {f"{field}[{rank}]": str(rank)}, clause)


def _tile_levels(g: _Fields) -> None:
    flat = sample("tiled").descriptor
    level = ("tile_shape[0]", "tile_shape[1]", "outer_layout", "inner_layout")
    changes: list[tuple[str, Descriptor, dict[str, str | None]]] = [
        ("none", flat, dict.fromkeys(level)),
        ("next-missing", flat, {"inner_layout": "4"}),
        ("next-unannounced", _TILES, {"inner_layout": "1"}),
        ("last-announces", _TILES, {"inner.inner_layout": "4"} | _strides("inner.inner", None)),
        ("outer-strides-missing", flat, {"outer_layout": "3"}),
        ("inner-strides-missing", flat, {"inner_layout": "3"}),
        ("outer-strides-unwanted", flat, _strides("outer", "1")),
        ("inner-strides-unwanted", flat, _strides("inner", "1")),
        ("strides-beside-next", _TILES, _strides("inner", "1")),
        ("nested-strides-unwanted", _TILES, {"inner.outer_layout": "2"}),
    ]
    for name, base, change in changes:
        g.changed(f"levels/{name}", base, change, "tiled.encoding")


def _strides(side: str, stride: str | None) -> dict[str, str | None]:
    return {f"{side}_strides[{k}]": stride for k in (0, 1)}


def _layout_tags(g: _Fields) -> None:
    private = replace(describe(t.INT8, (3,)), layout=PrivateLayout(9, b"\x01\x02", 0xF0))
    last = replace(private, layout=PrivateLayout(2**64 - 1, b"", 0xFE))
    g.valid("private-layout-fe", last.wire(), last.features)
    for tag in (0x00, 0x0C, 0x41, 0xEF, 0xFF):
        clause = "layout.invalid-tag" if tag in (0x00, 0xFF) else "layout.unknown-tag"
        g.changed(f"layout-tag-{tag:02x}", private, {"layout_tag": str(tag)}, clause)


def _buffer_counts(g: _Fields) -> None:
    most = replace(describe(t.INT8, (3,)), buffers=(Buffer(3),) * 255)
    more: dict[str, str | None] = {"buffer_count": "256"}
    more |= {f"buffer[255].{f.name}": str(f.value) for f in Buffer(3).fields() if f.kind != "bytes"}
    g.changed("buffers-256", most, more, "buffers.count-limit")
