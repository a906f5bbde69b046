"""Streams and files with many tensors, members, keys or array items."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ... import element_types as t, kv, layouts
from ...authoring import Pack
from ...container import File, Stream
from ...fresh.dice import Dice
from ...numeric import composite, question
from ...request import Plain, Request, reading, values_of, writing
from ...sections import BASE
from ...sizing import describe
from ...tensor import Tensor
from ...values import Hex, Piece, Recipe, Value, integers
from ...variants import Valid
from ...wire import FORMATS, edit
from ..ranges.common import MANY, TWIN
from .common import COUNT, RULING, SMALL, both, filled, pattern

# Past 2^10, for what may be compared in pairs, and past 2^12.
_PAIRED, _LISTED = 1100, 4200
# A head has none of these, so they cannot be listed for a composite's tensors all at once.
_OF_BUFFERS = ("buffer", "descriptor_length")
_BARE = File((SMALL,))
# At these ranks, the two descriptors are equally long.
(_EMPTY,), _LAST = composite.group(t.UINT8, (1, 1)), filled(describe(t.UINT8, (3,)))


def add(g: Pack) -> None:
    for topic in (_many_tensors, _more_tensors, _many_members, _many_heads, _many_entries):
        topic(g)


def _keys() -> list[bytes]:
    """COUNT short names, in order."""
    return [bytes(48 + (i >> shift & 63) for shift in (12, 6, 0)) for i in range(COUNT)]


def _tiny(count: int) -> list[Tensor]:
    """No two that are 256 apart are alike."""
    d, data = describe(t.UINT8, (1,)), pattern(count)
    order = Dice("names").shuffled(range(count))
    return [Tensor(d, (data[i : i + 1],), b"t%04d" % n) for i, n in enumerate(order)]


def _many_tensors(g: Pack) -> None:
    both(g, "tensors", f"{_PAIRED:,} tensors.", Stream(tuple(_tiny(_PAIRED))))
    *members, after = _tiny(MANY + 1)
    head, *_ = composite.group(t.UINT8, (1,), *members)
    listed = (replace(head, name=b"head"), *members, after)
    words = f"A group of {MANY} members, and a tensor that is none of them."
    both(g, "members", words, Stream(listed), _OF_BUFFERS)
    both(g, "members", words, File(listed, sorted_index=True), _OF_BUFFERS)
    both(g, "tensors", f"{MANY} tensors.", File(tuple(members)))
    twin = _sampled(g, "file/tensors/alike", TWIN, File(_alike(MANY)), "index.encoding")
    last = MANY - 1
    for name, variant, clause in (
        ("last-magic", twin.edit(f"tensor[{last}].magic", b"BAAD"), "header.magic"),
        (
            "last-length",
            twin.edit(f"index[{last}].descriptor_length", 54),
            "index.descriptor-length",
        ),
        (
            "last-name-damaged",
            twin.edits({f"index[{last}].name": b"other"}, seal=False),
            "file.crc",
        ),
    ):
        g.reject(f"file/tensors/{name}", None, variant, clause)


def _sampled(g: Pack, name: str, words: str, container: Stream | File, clauses: str) -> Valid:
    """Only the tensors at either end are graded field by field."""
    reply, count = reading(container).reply(), len(container.tensors)
    ends = tuple(f"tensor[{i}]." for i in (0, 1, count - 2, count - 1))
    expect = {k: v for k, v in reply.items() if k.startswith(("tensor_count", *ends))}
    return g.accept(name, words, container, clauses, RULING, expect=expect)


def _alike(count: int) -> tuple[Tensor, ...]:
    """All but the last are alike and take 64 bytes of a stream, so that their bytes repeat."""
    one = filled(describe(t.UINT8, (11,)))
    return (*(replace(one, name=name) for name in _keys()[: count - 1]), SMALL)


def _more_tensors(g: Pack) -> None:
    listed, words = _alike(_LISTED), f"{_LISTED:,} tensors."
    _sampled(g, "stream/more-tensors/read", words, Stream(listed), "stream.framing")
    twin = _sampled(g, "file/more-tensors/read", words, File(listed), "index.encoding")
    for name, field, value, clause in (
        ("late-type", "tensor[4096].type_tag", 0xFF, "type.invalid-tag"),
        ("late-length", "index[4096].descriptor_length", 54, "index.descriptor-length"),
    ):
        g.reject(f"file/more-tensors/{name}", None, twin.edit(field, value), clause)


def _many_members(g: Pack) -> None:
    members, last = _tiny(_PAIRED), _PAIRED
    places = Dice("members").shuffled(range(_PAIRED))
    boxes = (((at,), member) for at, member in zip(places, members, strict=True))
    spots = [((0,), member) for member in members[1:]]
    subjects: dict[str, tuple[list[Tensor], list[tuple[str, str, int, str]]]] = {
        "partition": (
            composite.partition(t.UINT8, (_PAIRED,), *boxes),
            [
                (
                    "last-on-first",
                    f"tensor[{last}].shard_offset[0]",
                    places[0],
                    "partition.overlap",
                ),
                ("both-late", f"tensor[{last}].shard_offset[0]", places[1025], "partition.overlap"),
                (
                    "last-parent",
                    f"tensor[{last}].parent_shape[0]",
                    2**11,
                    "composite.member-parent",
                ),
                ("last-type", f"tensor[{last}].type_tag", t.INT8.tag, "composite.member-type"),
            ],
        ),
        "overlay": (
            composite.overlay(t.UINT8, layouts.REPLACE, members[0], *spots),
            [("last-base", f"tensor[{last}].member_role", BASE, "overlay.single-base")],
        ),
    }
    for kind, (listed, faults) in subjects.items():
        words, name = f"A {kind} of {_PAIRED:,} members.", f"stream/{kind}"
        twin = _sampled(g, f"{name}/read", words, Stream(tuple(listed)), "composite.binding")
        for label, field, value, clause in faults:
            g.reject(f"{name}/{label}", None, twin.edit(field, value), clause)


def _heads(count: int) -> dict[str, Value | int | bytes]:
    """The tensor list of a group whose members are empty groups, but for the last."""
    head = replace(_EMPTY.descriptor, layout=layouts.Composite(layouts.GROUP, count - 1)).encode()
    others = Piece(Hex.of(_EMPTY.descriptor.encode()), len(head) * (count - 2))
    listed = (Piece(Hex.of(head)), others, Piece(Hex.of(_LAST.descriptor.encode())))
    return {
        "tensor_count": count,
        "tensor[*].descriptor": Recipe(listed, len(head)),
        f"tensor[{count - 1}].data[0]": _LAST.data[0],
    }


def _many_heads(g: Pack) -> None:
    """An empty group takes no page of a file and no item of a reply, so there can be many."""
    words = "Of a group's {:,} members, all but the last are empty groups."
    few = question.elements(composite.group(t.UINT8, (1, 1), _EMPTY, _LAST))
    request = replace(few, input=values_of(_heads(COUNT)))
    g.accept("composite/group", words.format(COUNT - 1), request, "", RULING)

    names, last = _keys(), COUNT - 1
    given = _heads(COUNT)
    given |= {"kv_count": 0, "tensor[*].name": Hex.of(*names)}
    request = replace(writing(File((replace(_EMPTY, name=b"empty"),))), input=values_of(given))
    expect = {name: value for name, value in given.items() if "descriptor" not in name}
    expect["tensor[0].member_count"] = last
    clause = "file.composite-order"
    g.accept("file/heads/write", words.format(last), request, clause, RULING, expect=expect)


def _many_entries(g: Pack) -> None:
    """Field by field these would take seconds to make, so all items but the first are one run."""
    seeds = pattern(COUNT)
    numbers = [(seed - 126) * 3**35 for seed in seeds]
    # The count is one field whatever the type, so only one array need pass 2^16.
    words = [b"%04d" % seed for seed in seeds[:_LISTED]]
    flags = [seed % 2 for seed in seeds]
    for name, tag, values, items in (
        ("int64", kv.INT64, numbers, integers(numbers)),
        ("strings", kv.STRING, words, Hex.of(*words)),
        ("bools", kv.BOOL, flags[:_LISTED], integers(flags[:_LISTED])),
    ):
        first, form = kv.Entry(b"a", tag, (values[0],)), FORMATS.get(kv.KINDS.get(tag, ""))
        rest = [struct.pack(form, v) if form else struct.pack("<I4s", 4, v) for v in values[1:]]
        named: dict[str, Value | int | bytes]
        named = {"kv_count": 1, "kv[0].key": first.key, "kv[0].tag": kv.ARRAY}
        named |= {"kv[0].element_tag": tag, "kv[0].count": len(values), "kv[0].value[*]": items}
        section = _Section(g, f"array-{name}", "kv[0].count", first, rest)
        twin = section.valid(named)
    section.fault(twin, "late-2", "kv[0].value[{}]", b"\x02", "kv.bool")

    keys = _keys()
    rest = [_flag(key, flag) for key, flag in zip(keys, flags, strict=True)]
    named = {"kv_count": COUNT, "kv[*].key": Hex.of(*keys), "kv[*].value": integers(flags)}
    named |= {"kv[*].tag": integers([kv.BOOL] * COUNT)}
    section = _Section(g, "keys", "kv_count", kv.Entry(keys[0], kv.BOOL, flags[0]), rest[1:])
    twin = section.valid(named)
    for name, key in (("first-again", keys[0]), ("late-again", keys[-1])):
        section.fault(twin, name, "kv[{}]", _flag(key, 0), "kv.key-unique")


def _flag(key: bytes, value: int) -> bytes:
    return struct.pack("<H3sBB", 3, key, kv.BOOL, value)


@dataclass(frozen=True)
class _Section:
    """A KV section of one entry, whose field `count` takes in the `rest` too."""

    g: Pack
    name: str
    count: str
    first: kv.Entry
    rest: list[bytes]

    def _reading(self, rest: Sequence[bytes]) -> Request:
        file = replace(_BARE, kv=(self.first,), kv_trailing=b"".join(rest))
        return reading(_BARE, edit(file.wire(), self.count, 1 + len(rest)))

    def valid(self, named: Plain) -> Valid:
        """`named` is the whole KV as an operation has it."""
        read, words = self._reading(self.rest), f"{self.count} is {1 + len(self.rest):,}."
        written = replace(writing(_BARE).adding(**values_of(named)), wire=read.wire)
        for side, request in (("write", written), ("read", read)):
            name, expect = f"file/{self.name}/{side}", {**request.reply(), **named}
            expect.pop("kv[*].tag", None)  # The values show it.
            twin = self.g.accept(name, words, request, "kv.encoding", RULING, expect=expect)
        return twin

    def fault(self, twin: Valid, name: str, field: str, item: bytes, clause: str) -> None:
        """`item` stands at the last position that is a power of two, which completes `field`."""
        at = 1 << len(self.rest).bit_length() - 1
        request = self._reading([*self.rest[: at - 1], item, *self.rest[at:]])
        variant = twin.becomes(f"{field.format(at)} is {item.hex(' ')} (hex)", request)
        self.g.reject(f"file/{self.name}/{name}", None, variant, clause)
