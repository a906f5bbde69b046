"""The single edits of a valid input that each break one clause, and no other.

No list of faults is kept here. Each field is given a range of other values, and the generator's
reader says what each of them breaks.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from . import element_types as t, judging, parsing
from .layouts import BlockPaged
from .numeric import codec, paged, quant, sparse
from .tensor import Tensor
from .validity import Faults
from .wire import Field, Scalar, Wire

# The ends of the ranges of tags, and powers of two around the limits on alignments and blocks.
_INTEGERS = (*range(13), 0x10, 0x11, 0x20, 0x40, 0x47, 0x80, 0xEF, 0xF0, 0xFE, 0xFF, 2**12, 2**22)
# Under another tag the old fields are read as new ones, and which of those fails first is chance.
_SELECTORS = ("layout_tag", "_layout", "scheme_tag")
_OVERRUNS = ("header.length-bounds", "quant.length")
_FLOATS = (0.0, math.nan, math.inf, -1.0)


@dataclass(frozen=True)
class Edit:
    field: str
    value: Scalar
    clause: str


def slug(name: str) -> str:
    """A field's name as part of an id."""
    return re.sub(r"(?<![a-z0-9])_", "", name.replace("[", "-").replace("]", ""))


def _only(found: Faults | None) -> str | None:
    return next(iter(found)) if found and len(found) == 1 else None


def edits(wire: Wire, judge: Callable[[bytearray, str], Faults | None]) -> Iterator[Edit]:
    """For each field and each clause that it can break alone, the nearest value that does.

    `judge` takes the edited bytes and the field's name.
    """
    data = bytearray(wire.encode())
    for name, span in wire.spans().items():
        field = wire[name]
        if ".data[" in name or "_padding." in name or not span:
            continue

        def breaks(value: Scalar, field: Field = field, span: range = span) -> str | None:
            data[span.start : span.stop] = replace(field, value=value).encode()
            return _only(judge(data, field.name))

        by_clause: dict[str | None, Scalar] = {}
        for value in _candidates(field, wire):
            by_clause.setdefault(breaks(value), value)
        for clause, value in by_clause.items():
            if clause is not None and not (name.endswith(_SELECTORS) and clause in _OVERRUNS):
                yield Edit(name, _nearest(field, value, clause, breaks), clause)
        data[span.start : span.stop] = field.encode()


def _candidates(field: Field, wire: Wire) -> Sequence[Scalar]:
    old = field.value
    if isinstance(old, bytes):
        # The other names of its kind, since two that are the same break a rule.
        kind = field.name.rpartition(".")[2]
        others = (f.value for f in wire if f.name.endswith(f".{kind}") and kind in ("name", "key"))
        twins = [o for o in others if isinstance(o, bytes) and len(o) == len(old) and o != old]
        ends = (old[-1] ^ 1, 0xFF, 0x01)
        return [*(old[:-1] + bytes([last]) for last in ends if last != old[-1]), *twins[:1]]
    if field.kind in ("f32", "f64"):
        return _FLOATS
    return _integers(int(old), 8 * len(field.encode()), signed=field.kind.startswith("i"))


def _integers(old: int, bits: int, *, signed: bool = False) -> list[int]:
    least = -(2 ** (bits - 1)) if signed else 0
    most = least + 2**bits - 1
    near = (
        old + 1,
        old - 1,
        2 * old,
        old // 2,
        old + 8,
        old + 4096,
        *(old ^ 1 << k for k in range(6)),
    )
    far = (*_INTEGERS, most // 2 + 1, least, most - 1, most)
    return [n for n in dict.fromkeys((*near, *far)) if least <= n <= most and n != old]


def _nearest(
    field: Field, value: Scalar, clause: str, breaks: Callable[[Scalar], str | None]
) -> Scalar:
    """Bisects towards the valid value, since a check is most often wrong at its boundary."""
    if not isinstance(value, int) or not isinstance(field.value, int) or field.kind == "u8":
        return value
    good = field.value
    while abs(value - good) > 1:
        middle = (value + good) // 2
        good, value = (good, middle) if breaks(middle) == clause else (middle, value)
    return value


def judge_bytes(operation: str) -> Callable[[bytearray, str], Faults]:
    """For an operation of `judging.PARSERS`. A file's checksum counts only where it is edited."""

    def judge(data: bytearray, field: str) -> Faults:
        parse = judging.PARSERS[operation]
        if operation == "read_file":
            parse = partial(parsing.containers.file, checksum=field == "index_crc32c")
        return parsing.faults_of(parse, data)

    return judge


def judge_tensors(
    tensors: Sequence[Tensor], lengths: Sequence[int] | None
) -> Callable[[bytearray, str], Faults | None]:
    """For the bytes of a tensor list, whose descriptors and buffers are given apart."""
    sizes = [(len(each.descriptor.encode()), sum(map(len, each.data))) for each in tensors]

    def judge(data: bytearray, field: str) -> Faults | None:
        i = int(field[len("tensor[") : field.index("]")])
        start = sum(map(sum, sizes[:i]))
        encoded = data[start : start + sizes[i][0]]
        if found := parsing.faults_of(parsing.descriptors.descriptor, encoded):
            return found
        edited = parsing.strictly(parsing.descriptors.descriptor, encoded, "it")
        try:
            listed = [*tensors[:i], Tensor(edited, tensors[i].data), *tensors[i + 1 :]]
            return judging.of_tensors(listed, lengths)
        except ValueError:  # The descriptor no longer describes the buffers or the members.
            return None

    return judge


def cuts(wire: Wire, operation: str) -> Iterator[tuple[int, str]]:
    """For each clause, the longest cut at a field's edge or inside the last, with that clause."""
    data, seen = wire.encode(), set()
    for length in (len(data) - 1, *(span.start for span in reversed(wire.spans().values()))):
        short = data[: max(length, 0)]
        # A file that is cut after a descriptor's magic would seem to have a trailer.
        if operation == "read_file" and short.endswith(b"HRRY"):
            continue
        clause = _only(parsing.faults_of(judging.PARSERS[operation], short))
        if clause and clause not in seen:
            seen.add(clause)
            yield length, clause


def changes(
    tensors: Sequence[Tensor], lengths: Sequence[int] | None
) -> Iterator[tuple[str, str, list[Tensor], str]]:
    """Edits of the buffers: a name, the words for the edit, the edited list, and the clause."""
    for i, tensor in enumerate(tensors):
        for j in range(len(tensor.data)):
            name, seen = f"tensor[{i}].data[{j}]", set()
            for words, data in _other_contents(tensor, j):
                edited = [*tensors[:i], _with_buffer(tensor, j, data), *tensors[i + 1 :]]
                clause = _only(judging.of_tensors(edited, lengths))
                if clause and clause not in seen:
                    seen.add(clause)
                    yield name, name + words, edited, clause


def _with_buffer(tensor: Tensor, j: int, data: bytes) -> Tensor:
    buffers, held = list(tensor.descriptor.buffers), list(tensor.data)
    buffers[j], held[j] = replace(buffers[j], byte_size=len(data)), data
    return Tensor(replace(tensor.descriptor, buffers=tuple(buffers)), tuple(held))


def _other_contents(tensor: Tensor, j: int) -> Iterator[tuple[str, bytes]]:
    data, kind = tensor.data[j], _entry_type(tensor, j)
    if len(data) > (0 if j else tensor.descriptor.byte_offset):
        yield " loses its last byte", data[:-1]
    if kind is None:
        return
    width = kind.bits // 8
    count = len(data) // width
    for at in sorted(
        {*range(min(count, 4)), count // 2, *range(max(count - 3, 0), count)} - {count}
    ):
        before, after = data[: at * width], data[(at + 1) * width :]
        old = int.from_bytes(data[at * width : (at + 1) * width], "little")
        for code in _other_codes(kind, old, tensor.descriptor.shape):
            shown = hex(code) if kind == t.FLOAT8_E8M0 else codec.decode_real(kind, code)
            yield f"[{at}] = {shown}", before + code.to_bytes(width, "little") + after


def _other_codes(kind: t.ElementType, old: int, shape: tuple[int, ...]) -> Sequence[int]:
    if kind == t.FLOAT8_E8M0:
        return sorted(codec.E8M0_RESERVED, reverse=True)
    if kind.category == "float":
        return [codec.encode(kind, value) for value in _FLOATS]
    near = (old + 1, old - 1, *shape, 0, 1, 2, 3, 2**7, 2**8, 2 ** (kind.bits - 1) - 1)
    return [code for code in dict.fromkeys(near) if 0 <= code < 2**kind.bits and code != old]


def _entry_type(tensor: Tensor, j: int) -> t.ElementType | None:
    """Of a buffer whose entries can be invalid."""
    d, scheme = tensor.descriptor, tensor.descriptor.quantization
    if isinstance(scheme, quant.Buffered) and j == scheme.scale_buffer:
        return quant.scale_type(scheme)
    if isinstance(scheme, quant.Buffered) and j == quant.zero_point_buffer(scheme):
        return t.INT32
    if j and isinstance(d.layout, BlockPaged):
        return paged.index_type(d.layout)
    if j and isinstance(d.layout, sparse.LAYOUTS):
        return t.UINT64
    return d.element_type if d.element_type == t.FLOAT8_E8M0 else None
