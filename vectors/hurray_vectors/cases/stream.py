"""The cases of stream.json: `read_stream` and `write_stream`."""

from collections.abc import Iterator
from dataclasses import replace

from .. import element_types as t
from ..authoring import Pack
from ..case import Case
from ..container import File, Stream
from ..layouts import GROUP
from ..sections import Shard
from ..variants import Valid, Variant
from ..wire import U32_MAX, U64_MAX, Field, Scalar, Wire
from ._containers import composites, tensors, writers
from ._containers.samples import CSR, EMPTY, MATRIX, SCALAR, VECTOR, dense, filled

_FRAMING, _RULING = "stream.framing", "stream-framing"
_LARGE = (dense(t.UINT8, 2**17 + 3), SCALAR)


def cases() -> Iterator[Case]:
    framing, contents, composite, cut = (
        Pack(f"stream/{name}") for name in ("framing", "tensor", "composite", "truncated")
    )
    mixed = _framing(framing)
    _chunks(framing, mixed)
    _lengths(framing, mixed)
    _repeats(framing)
    tensors.add(contents, _FRAMING)
    composites.add(composite)
    _truncation(cut, mixed)
    given = Pack("stream/given")
    writers.add(given, _FRAMING)
    for group in (framing, contents, composite, cut, given):
        yield from group.cases


def _framing(g: Pack) -> Valid:
    def accept(name: str, description: str, stream: Stream) -> Valid:
        return g.accept(name, description, stream, _FRAMING, _RULING, write=True)

    accept("empty", "A stream of no bytes has no tensors.", Stream(()))
    one = accept("one", "One tensor, and no end marker.", Stream((MATRIX,)))
    accept("repeated", "Equal tensors stay three tensors.", Stream((SCALAR,) * 3))
    accept("large", "A buffer takes more than two reads of 64 KiB.", Stream(_LARGE))
    mixed = accept(
        "mixed",
        "Items of one and three buffers, and an empty one, with no padding between.",
        Stream((VECTOR, CSR, EMPTY, MATRIX)),
    )
    for name, description, twin, before in [
        ("zeros-at-end", "64 zeros follow the last buffer.", one, None),
        ("zeros-between", "64 zeros lie between two items.", mixed, "tensor[1].magic"),
        ("zeros-at-start", "64 zeros come before the first item.", one, "tensor[0].magic"),
    ]:
        fields = list(twin.container.wire())
        names = [field.name for field in fields]
        fields.insert(
            names.index(before) if before else len(fields), Field("_", "bytes", bytes(64))
        )
        variant = Variant(twin.container, Wire(fields), twin.id, "64 zero bytes added")
        g.reject(name, description, variant, "header.magic", _RULING)
    variant = Variant(
        one.container, File((replace(MATRIX, name=b"a"),)).wire(), one.id, "the tensor is in a file"
    )
    description = "A file opens with HRRY too, and then has a major version of 0x46."
    g.reject("file", description, variant, "header.major-version")
    return mixed


def _chunks(g: Pack, mixed: Valid) -> None:
    spans = mixed.container.wire().spans()
    items = [spans[f"tensor[{i}].magic"].start for i in range(1, 4)]
    for name, description, chunks in [
        ("bytes", "One byte at a time.", "1"),
        ("inside-length", "The first read ends inside descriptor_length.", "8 65536"),
        ("after-length", "The first read ends with descriptor_length.", "10 65536"),
        ("inside-header", "The first read is one short of the fixed header.", "19 65536"),
        (
            "descriptor",
            "A read is exactly the first descriptor.",
            str(spans["tensor[0].data[0]"].start),
        ),
        (
            "items",
            "Each read ends with an item.",
            f"{items[0]} {items[1] - items[0]} {items[2] - items[1]} 65536",
        ),
        ("item-and-a-byte", "A read ends one byte into the next item.", str(items[0] + 1)),
        ("uneven", "Reads of many small sizes.", "3 1 4 1 5 9 2 6 53"),
    ]:
        stream = Stream(mixed.container.tensors, chunks)
        g.accept(f"chunks-{name}", description, stream, _FRAMING, _RULING)
    newer = filled(replace(MATRIX.descriptor, version_minor=1, trailing=b"\xee" * 5000))
    for name, description, held in [
        ("long-descriptor", "A descriptor takes six reads.", (VECTOR, newer, SCALAR)),
        ("large", "A buffer takes 132 reads.", _LARGE),
    ]:
        g.accept(f"chunks-{name}", description, Stream(held, "1000"), _FRAMING, _RULING)
    group = Stream((composites.head(GROUP, 2), VECTOR, EMPTY), "1")
    description = "A composite closes on an empty tensor, one byte at a time."
    g.accept("chunks-composite", description, group, f"{_FRAMING} composite.binding", _RULING)


def _repeats(g: Pack) -> None:
    """A reader may keep the last descriptor, to save decoding it again."""
    other = replace(MATRIX, data=(MATRIX.data[0][::-1],))
    near, far = (
        filled(replace(VECTOR.descriptor, shard=Shard((2**57,), (start,)))) for start in (0, 2**56)
    )
    description = "Equal descriptors have different data."
    pair = g.accept("same-descriptor", description, Stream((MATRIX, other)), _FRAMING, write=True)
    description = "Equal descriptors come before, inside and after a composite."
    around = Stream((MATRIX, composites.head(GROUP, 2), other, MATRIX, other))
    clauses = f"{_FRAMING} composite.binding"
    g.accept("same-descriptor-in-composite", description, around, clauses, write=True)
    description = "The second descriptor is the one that repeats."
    g.accept("second-repeats", description, Stream((VECTOR, MATRIX, other)), _FRAMING, write=True)
    description = "Descriptors differ in their last byte alone."
    g.accept("last-byte-differs", description, Stream((near, far, near)), _FRAMING)
    description = "A descriptor repeats the one before it, but for its reserved last byte."
    g.reject(
        "last-byte-reserved",
        description,
        pair.dirty("tensor[1].buffer[0]._reserved"),
        "handle.reserved",
    )


def _lengths(g: Pack, mixed: Valid) -> None:
    for length in (0, 9, 19):
        description = f"A descriptor_length of {length} must not stall or underflow the reader."
        variant = mixed.edit("tensor[3].descriptor_length", length)
        g.reject(f"descriptor-length-{length}", description, variant, "header.length-minimum")
    g.reject(
        "descriptor-length-short",
        "The fields go on past descriptor_length, where the stream has more bytes.",
        mixed.edit("tensor[3].descriptor_length", 60),
        "header.length-bounds",
        "version-and-length",
    )
    g.reject(
        "descriptor-length-maximum",
        "A descriptor declares 4 GiB, which must size no allocation.",
        mixed.edit("tensor[3].descriptor_length", U32_MAX),
        "limits.resource",
        _RULING,
    )
    for name, length, clause in [
        ("16-mib", 2**24, "stream.truncated"),
        ("above-16-mib", 2**24 + 1, "limits.resource"),
    ]:
        variant = mixed.edit("tensor[3].descriptor_length", length)
        description = f"A descriptor declares {length} bytes, and the stream ends first."
        g.reject(f"descriptor-length-{name}", description, variant, clause, _RULING)
    for name, size, clause in [
        ("one-more", 49, "stream.truncated"),
        ("one-mib", 2**20, "stream.truncated"),
        ("2-62", 2**62, "limits.resource"),
        ("wraps-32-bits", 2**62 + 48, "limits.resource"),
        ("maximum", U64_MAX, "limits.resource"),
    ]:
        description = f"The last buffer declares {size} bytes and has 48."
        variant = mixed.edit("tensor[3].buffer[0].byte_size", size)
        g.reject(f"byte-size-{name}", description, variant, clause, _RULING)
    sizes: dict[str, Scalar] = {
        f"tensor[1].buffer[{j}].byte_size": 2**63 + len(CSR.data[j]) for j in (0, 1)
    }
    g.reject(
        "byte-sizes-wrap",
        "The sum of a tensor's buffer sizes wraps to the true one.",
        mixed.edits(sizes),
        "limits.resource",
        _RULING,
    )


def _truncation(g: Pack, mixed: Valid) -> None:
    def cut(valid: Valid, name: str, length: int, where: str) -> None:
        g.reject(name, f"The stream ends {where}.", valid.cut(length), "stream.truncated", _RULING)

    spans = mixed.container.wire().spans()
    ends: dict[int, str] = {}
    for name, span in spans.items():
        # Every field of the first item, and the framing of the rest.
        if name.startswith("tensor[0]") or name.endswith(("magic", "_length")) or ".data[" in name:
            if not name.endswith("magic") and span:
                ends[span.start] = f"before {name}"
            if len(span) > 1:
                ends[span.stop - 1] = f"one byte short of the end of {name}"
    ends[spans["tensor[1].magic"].start + 1] = "one byte into the second item"
    ends[spans["tensor[1].magic"].start + 5] = "five bytes into the second item"
    ends[spans["tensor[3].magic"].start - 1] = "one byte short of an empty tensor's descriptor"
    for length, where in sorted(ends.items()):
        cut(mixed, f"at-{length}", length, where)
    for i in (1, 3):
        g.accept(
            f"after-item-{i}",
            "A stream that ends between items is a shorter stream.",
            Stream(mixed.container.tensors[:i]),
            f"{_FRAMING} stream.truncated",
            _RULING,
        )
    slow = Valid("stream/framing/chunks-bytes", Stream(mixed.container.tensors, "1"))
    for name in ("tensor[1].descriptor_length", "tensor[1].data[2]"):
        length = spans[name].stop - 1
        cut(slow, f"at-{length}-by-bytes", length, f"inside {name}, read one byte at a time")
