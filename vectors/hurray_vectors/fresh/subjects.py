"""Draws an operation, and a valid subject for it."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .. import element_types as t, kv, layouts
from ..container import UNKNOWN_COUNT, File, Stream
from ..descriptor import DYNAMIC, Descriptor
from ..doubts import EXACTLY_SIZED
from ..element_types import ElementType
from ..numeric import Array, composite
from ..ranges import pairs
from ..ranges.table import WIDTHS
from ..sections import Buffer
from ..sizing import describe
from ..tensor import Tensor
from ..wire import Scalar
from . import mixed, tensors, wide
from .dice import Dice

_OPERATIONS = (
    *["decode"] * 5,
    *["values"] * 4,
    *["elements", "read_stream", "read_file"] * 2,
    *("encode", "sizes", "offsets", "write_stream", "write_file"),
)


@dataclass(frozen=True)
class Drawn:
    operation: str
    subject: Descriptor | Sequence[Tensor] | Stream | File
    description: str
    tensors: Sequence[Tensor] = ()
    lengths: Sequence[int] | None = None


def draw(dice: Dice) -> Drawn:
    operation = dice.choice(_OPERATIONS)
    if dice.one_in(3):
        return _ranged(dice, operation)
    if operation in ("decode", "encode", "sizes", "offsets"):
        d = _descriptor(dice, operation)
        return Drawn(operation, d, f"A random {_words(d)}.")
    if operation in ("elements", "values"):
        item, lengths = _item(dice)
        return Drawn(operation, item, f"A random {_words(item[0].descriptor)}.", item, lengths)
    listed = tuple(tensor for _ in range(dice.between(1, 3)) for tensor in _item(dice)[0])
    return _contained(dice, operation, listed)


def _ranged(dice: Dice, operation: str) -> Drawn:
    """From the ranges that the committed cases cover: a wide value, a long part or a mix."""
    families = [each for each in wide.FAMILIES.values() if operation in each.operations.split()]
    if families and not dice.one_in(3):
        family, rank = dice.choice(families), dice.choice((3, 3, 6, 9))
        big = wide.past(dice, dice.choice([w for w in WIDTHS if w <= family.width]))
        d = family.make(wide.Place(big, rank, dice.choice((0, rank - 1))))
        if operation != "sizes" or d.element_type.bits != 6:
            return Drawn(operation, d, f"A descriptor in which {family.what} is about {big:,}.")
    contained = operation.startswith(("read", "write"))
    if contained and dice.one_in(8):
        # They are stored whole, since a random pack has no recipes.
        many = operation.endswith("stream") and dice.one_in(2)
        sizes = [1] * dice.between(257, 300) if many else [wide.past(dice, 16), 3]
        long = (Tensor(describe(t.UINT8, (size,)), (dice.noise(size),)) for size in sizes)
        return _contained(dice, operation, tuple(long))
    mix = pairs.completed({"operation": operation}, dice)
    assert mix is not None
    listed = tuple(mixed.build(dice, mix))
    if contained:
        return _contained(dice, operation, listed)
    d = listed[0].descriptor
    if operation in ("elements", "values"):
        return Drawn(operation, list(listed), f"A random {_words(d)}.", listed)
    return Drawn(operation, d, f"A random {_words(d)}.")


def _contained(dice: Dice, operation: str, listed: tuple[Tensor, ...]) -> Drawn:
    if operation.endswith("stream"):
        chunks = " ".join(str(1 + dice.bits(dice.between(1, 10))) for _ in range(3))
        words = f"A random stream of {len(listed)} tensors."
        return Drawn(operation, Stream(listed, chunks), words, listed)
    file = _file(dice, listed)
    return Drawn(operation, file, f"A random file of {len(listed)} tensors.", file.tensors)


def _words(d: Descriptor) -> str:
    scheme = f", quantized {d.quantization.name}" if d.quantization else ""
    return f"{d.layout.name} tensor of {d.element_type.name} and shape {list(d.shape)}{scheme}"


def _item(dice: Dice) -> tuple[list[Tensor], list[int] | None]:
    """One tensor or one composite, and the token counts if it is block-paged."""
    kind = dice.between(0, 11)
    if kind == 0:
        tensor, lengths = tensors.paged_tensor(dice)
        return [tensor], lengths
    if kind == 1:
        return _composite(dice), None
    make = (tensors.dense_tensor, tensors.sparse_tensor, tensors.quantized_tensor)
    return [tensors.with_sections(dice, make[(kind >= 6) + (kind >= 8)](dice))], None


def _descriptor(dice: Dice, operation: str) -> Descriptor:
    if operation == "offsets":
        while True:
            d = tensors.dense_tensor(dice).descriptor
            if d.rank and 0 not in d.shape:
                return d
    if dice.one_in(6):
        extents = tuple(1 + dice.bits(dice.between(1, 17)) for _ in range(dice.between(1, 3)))
        d = describe(tensors.element_type(dice), extents)
        if operation == "decode" and dice.one_in(4):
            d = replace(d, shape=(DYNAMIC, *extents[1:]))
    else:
        d = _item(dice)[0][0].descriptor
    if operation == "sizes":
        if not d.buffers or d.element_type.bits == 6:
            return _descriptor(dice, operation)
        if d.buffers[0].byte_size and not isinstance(d.layout, EXACTLY_SIZED):
            # The answer must be worked out, not copied from the handle.
            d = replace(d, buffers=(Buffer(d.buffers[0].byte_size + 64), *d.buffers[1:]))
        return d
    if dice.one_in(8):
        device = dice.between(1, 8)
        d = replace(d, buffers=tuple(Buffer(b.byte_size, 4096, device) for b in d.buffers))
    if operation == "decode" and dice.one_in(8):
        d = replace(d, version_minor=dice.between(1, 255), trailing=dice.noise(dice.bits(4)))
    return d


def _composite(dice: Dice) -> list[Tensor]:
    each, extents = tensors.element_type(dice), tensors.shape(dice, dice.between(1, 3))
    rule = dice.choice((layouts.PARTITION, layouts.PARTITION, layouts.OVERLAY, layouts.GROUP))
    if rule == layouts.PARTITION:
        return _partition(dice, each, extents, depth=1)
    if rule == layouts.GROUP:
        shapes = [tensors.shape(dice, dice.between(1, 2)) for _ in range(dice.between(1, 3))]
        members = [tensors.laid_out(dice, tensors.array(dice, each, own)) for own in shapes]
        return composite.group(each, extents, *members)
    combine = dice.choice((layouts.REPLACE, layouts.ADD))
    if combine == layouts.ADD:
        each = dice.choice((t.INT16, t.INT32, t.INT64))

    def member(own: tuple[int, ...]) -> Tensor:
        contents = tensors.array(dice, each, own)
        if combine == layouts.ADD:
            contents = Array.of(each, own, (dice.between(-999, 999) for _ in contents.codes))
        return tensors.laid_out(dice, contents)

    corrections = []
    for _ in range(dice.between(1, 3)):
        offset = tuple(dice.within(range(n)) for n in extents)
        box = tuple(dice.between(1, n - start) for n, start in zip(extents, offset, strict=True))
        corrections.append((offset, member(box)))
    return composite.overlay(each, combine, member(extents), *corrections)


def _partition(dice: Dice, each: ElementType, extents: tuple[int, ...], depth: int) -> list[Tensor]:
    boxes = [((0,) * len(extents), extents)]
    for _ in range(dice.between(1, 3)):
        offset, box = boxes.pop(dice.within(range(len(boxes))))
        axis = dice.within(range(len(box)))
        cut = dice.between(1, box[axis])
        for start, size in ((0, cut), (cut, box[axis] - cut)):
            if size:
                moved = (*offset[:axis], offset[axis] + start, *offset[axis + 1 :])
                boxes.append((moved, (*box[:axis], size, *box[axis + 1 :])))

    def member(box: tuple[int, ...]) -> composite.Tensors:
        if depth < 2 and dice.one_in(6):
            return _partition(dice, each, box, depth + 1)
        return tensors.laid_out(dice, tensors.array(dice, each, box))

    placed = [(offset, member(box)) for offset, box in dice.shuffled(boxes)]
    return composite.partition(each, extents, *placed)


def _file(dice: Dice, listed: Sequence[Tensor]) -> File:
    named = (replace(each, name=dice.text(0, 8) + b"#%d" % i) for i, each in enumerate(listed))
    entries = tuple(_entry(dice, dice.text(0, 8) + b"#%d" % i) for i in range(_count(dice)))
    return File(
        tuple(named),
        entries or None,
        alignment=8192 if dice.one_in(8) else 4096,
        first_descriptor_offset=64 + 8 * dice.bits(dice.choice((0, 0, 4))),
        count_hint=UNKNOWN_COUNT if dice.one_in(4) else None,
        sorted_index=dice.one_in(2),
        checksum=not dice.one_in(4),
    )


def _count(dice: Dice) -> int:
    """Now and then, more than eight bits hold."""
    return dice.between(257, 300) if dice.one_in(64) else dice.between(0, 4)


def _entry(dice: Dice, key: bytes) -> kv.Entry:
    tag = dice.between(kv.STRING, kv.BYTES)

    def value() -> Scalar:
        if tag in (kv.STRING, kv.BYTES):
            return dice.text(0, 12) if tag == kv.STRING else dice.noise(dice.between(0, 12))
        if tag == kv.FLOAT64:
            # One exponent bit is clear, so the number is finite.
            return float(struct.unpack("<d", struct.pack("<Q", dice.word() & ~(1 << 52)))[0])
        return {kv.INT64: dice.word() - 2**63, kv.UINT64: dice.word(), kv.BOOL: dice.bits(1)}[tag]

    if dice.one_in(3):
        return kv.Entry(key, tag, tuple(value() for _ in range(_count(dice))))
    return kv.Entry(key, tag, value())
