"""Streams, and the files of file-format.md, from their bytes. No tensor's data is touched."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from .. import container, kv
from ..container import HEADER_SIZE, TRAILER_SIZE, File
from ..contents import members
from ..descriptor import Descriptor
from ..layouts import Composite
from ..numeric import rules
from ..numeric.composite import Tree
from ..tensor import Tensor
from ..validity import PRIVATE_TAGS
from .cursor import Bytes, Cursor, Invalid
from .descriptors import descriptor

# Past these, a reader may cite a cap of its own before it sees that the input ends.
_LONG_DESCRIPTOR, _LONG_BUFFERS = 2**24, 2**30


@dataclass(frozen=True)
class Located:
    """A tensor whose buffers are still in the container."""

    descriptor: Descriptor
    buffers: tuple[range, ...]
    name: bytes = b""

    def read(self, data: Bytes) -> Tensor:
        held = tuple(bytes(data[span.start : span.stop]) for span in self.buffers)
        return Tensor(self.descriptor, held, self.name)


def trees(tensors: Sequence[Located]) -> list[Tree]:
    """The items of a container, with their descriptors alone."""
    rest = (Tensor.holding(each.descriptor) for each in tensors)
    return [Tree.of_next(chain([first], rest)) for first in rest]


def stream(whole: Cursor) -> list[Located]:
    c, tensors = whole.within(0, whole.left, "stream.truncated"), []
    while c.left:
        length = int.from_bytes(c.data[c.at + 6 : c.at + 10], "little")
        if c.data[c.at : c.at + 5] == b"HRRY\x01":
            c.expect(length <= max(_LONG_DESCRIPTOR, c.left), "limits.resource", "it is too long")
        d = descriptor(c)
        size = sum(buffer.byte_size for buffer in d.buffers)
        c.expect(size <= max(_LONG_BUFFERS, c.left), "limits.resource", "the buffers are too long")
        tensors.append(Located(d, tuple(c.skip(buffer.byte_size) for buffer in d.buffers)))
    _composites(c, tensors)
    return tensors


def _composites(c: Cursor, tensors: Sequence[Located]) -> None:
    if c.faults.keys() - {"file.descriptor-bounds"}:
        return
    listed = list(tensors)
    for i, present in members([Tensor.holding(each.descriptor) for each in tensors]).items():
        head = tensors[i].descriptor
        if isinstance(head.layout, Composite) and len(present) < head.layout.member_count:
            c.expect(False, "composite.torn", "a composite lacks some of its members")
            closed = replace(head.layout, member_count=len(present))
            listed[i] = replace(tensors[i], descriptor=replace(head, layout=closed))
    # A torn partition has a gap for that reason alone.
    excused = {"partition.gap"} if "composite.torn" in c.faults else set()
    for tree in trees(listed):
        for clause in sorted(set(rules.unbound(tree)) - excused):
            c.expect(False, clause, "a composite's members do not fit it")


def file(c: Cursor, *, checksum: bool = True) -> tuple[File, list[Located]]:
    """The file without its tensors, and those in write order. `checksum` has that verified."""
    size = c.left
    if size >= 8:
        c.expect(c.data[:8] == b"HRRYFILE", "file.magic", "it does not open with HRRYFILE")
    c.require(size >= HEADER_SIZE + TRAILER_SIZE, "file.truncated", "it is too short for a file")
    bare = _header(c.within(8, HEADER_SIZE - 8, ""))
    body, tail = size - TRAILER_SIZE, c.within(size - TRAILER_SIZE, TRAILER_SIZE, "")
    c.require(c.data[-4:] == b"HRRY", "file.trailer-magic", "it does not end with HRRY")
    index_at, index_size, kv_at, kv_size, crc = tail.numbers("u64", "u64", "u64", "u32", "u32")
    tail.reserved(4, "file.trailer-reserved")
    c.expect(index_at % 8 == 0, "index.alignment", "the index is not aligned")
    c.require(index_at + index_size <= body, "index.bounds", "the index reaches the trailer")
    if not bare.checksum:
        c.expect(not crc, "file.crc-without-flag", "there is a checksum, and no flag for it")
    elif checksum:
        actual = container.crc32c(bytes(c.data[index_at : index_at + index_size]))
        c.expect(crc or not actual, "file.crc", "the checksum is 0")
        c.expect(crc == actual, "file.crc", "the index does not match its checksum")
    parts = [range(HEADER_SIZE), range(body, size), range(index_at, index_at + index_size)]
    parts.append(range(kv_at, kv_at + kv_size) if kv_at + kv_size <= size else range(0))
    try:
        tensors = _index(c.within(index_at, index_size, "index.truncated"), bare, parts)
    finally:
        c.expect(_apart(parts), "file.overlap", "two parts share a byte")
        bare = replace(bare, kv=_kv_section(c, kv_at, kv_size, bare))
    _composites(c, tensors)
    return bare, tensors


def _header(c: Cursor) -> File:
    major, minor = c.numbers("u8", "u8")
    c.require(major == 1, "file.major-version", f"the major version is {major}")
    c.reserved(2, "file.header-reserved")
    flags, alignment, first, _ = c.numbers("u32", "u32", "u64", "u64")
    c.reserved(28, "file.header-reserved")
    c.expect(flags < 2 * container.HAS_INDEX_CRC32C, "file.flags-reserved", "a flag is reserved")
    words = f"the alignment is {alignment}"
    c.require(alignment.bit_count() == 1, "file.alignment-power-of-two", words)
    c.expect(alignment >= 4096, "file.alignment-minimum", words)
    c.expect(alignment <= 2**21, "file.alignment-maximum", words)
    c.expect(first >= HEADER_SIZE, "file.first-descriptor", "a descriptor is in the header")
    c.expect(first % 8 == 0, "file.descriptor-alignment", "the first descriptor is not aligned")
    sorted_index = bool(flags & container.SORTED_INDEX)
    checksum = bool(flags & container.HAS_INDEX_CRC32C)
    return File(
        alignment=alignment, version_minor=minor, sorted_index=sorted_index, checksum=checksum
    )


def _apart(parts: Sequence[range]) -> bool:
    spans = sorted((part.start, part.stop) for part in parts if part.start < part.stop)
    return all(before[1] <= after[0] for before, after in pairwise(spans))


def _is_utf8(text: bytes) -> bool:
    return text.decode(errors="replace").encode() == text


def _labels(c: Cursor, labels: Sequence[bytes], area: str) -> None:
    c.expect(all(labels), f"{area}-empty", "a name or a key is empty")
    c.expect(all(map(_is_utf8, labels)), f"{area}-utf8", "a name or a key is not UTF-8")
    c.expect(len(set(labels)) == len(labels), f"{area}-unique", "a name or a key is repeated")


def _index(c: Cursor, bare: File, parts: list[range]) -> list[Located]:
    """Adds to `parts` the bytes that each tensor takes."""
    names: list[bytes] = []
    places = []
    try:
        for _ in range(c.number("u64")):
            names.append(c.take(c.number("u16")))
            places.append(c.numbers("u64", "u32", "u64", "u64"))
            c.expect(not c.number("u32"), "index.flags", "an index entry has a flag")
    finally:
        _labels(c, names, "index.name")
    c.expect(bare.version_minor or not c.left, "index.length-exact", "bytes follow the index")
    c.expect(not bare.sorted_index or names == sorted(names), "index.sorted", "it is not sorted")
    entries = sorted(e for e in zip(places, names, strict=True) if sum(e[0][:2]) <= len(c.data))
    c.expect(len(entries) == len(places), "file.descriptor-bounds", "a descriptor is past the end")
    aligned = all(place[0] % 8 == 0 for place in places)
    c.expect(aligned, "file.descriptor-alignment", "a descriptor is not aligned")
    return [_tensor(c, name, place, bare.alignment, parts) for place, name in entries]


def _tensor(
    c: Cursor, name: bytes, place: Sequence[int], alignment: int, parts: list[range]
) -> Located:
    (at, length, data_at, data_length), size = place, len(c.data)
    parts.append(range(at, at + length))
    own = int.from_bytes(c.data[at + 6 : at + 10], "little")
    c.expect(own == length, "index.descriptor-length", "the index has another descriptor_length")
    d = descriptor(c.within(at, size - at, "index.descriptor-length"))
    buffers, start = [], data_at
    for buffer in d.buffers:
        buffers.append(range(start, start + buffer.byte_size))
        start = buffers[-1].stop + -buffers[-1].stop % alignment
    if buffers:
        c.expect(data_at % alignment == 0, "file.buffer-alignment", "a buffer is not aligned")
        c.expect(buffers[-1].stop <= size, "file.buffer-bounds", "a buffer is past the end")
        covered = buffers[-1].stop <= data_at + data_length <= size
        c.expect(covered, "file.data-length", "data_length does not suit the buffers")
    parts += buffers
    return Located(d, tuple(buffers), name)


def _kv_section(c: Cursor, at: int, size: int, bare: File) -> tuple[kv.Entry, ...] | None:
    c.require(bool(at) == bool(size), "kv.location", "only one of kv_offset and kv_length is 0")
    if not size:
        return None
    c.expect(at % 8 == 0, "kv.alignment", "the KV section is not aligned")
    c.require(at < len(c.data), "kv.bounds", "the KV section starts past the end")
    c.require(at + size <= len(c.data), "kv.bounds", "the KV section runs past the end")
    try:
        return _kv(c.within(at, size, "kv.truncated"), bare)
    except Invalid:
        with suppress(Invalid):
            _kv(Cursor(c.data, range(at, len(c.data)), "", {}), bare)
            c.faults["kv.truncated"] = "the entries are whole, but run on past kv_length"
        raise


def _kv(c: Cursor, bare: File) -> tuple[kv.Entry, ...]:
    keys: list[bytes] = []
    entries = []
    try:
        for _ in range(c.number("u32")):
            keys.append(c.take(c.number("u16")))
            entries.append(_entry(c, keys[-1]))
    finally:
        _labels(c, keys, "kv.key")
    c.expect(bare.version_minor or not c.left, "kv.length-exact", "bytes follow the last entry")
    return tuple(entries)


def _entry(c: Cursor, key: bytes) -> kv.Entry:
    tag = c.number("u8")
    words = f"there is no value tag {tag:#04x}"
    c.require(tag not in (0x00, 0xFF), "kv.invalid-tag", words)
    c.require(
        tag <= kv.ARRAY, "kv.private-tag" if tag in PRIVATE_TAGS else "kv.reserved-tag", words
    )
    if tag != kv.ARRAY:
        return kv.Entry(key, tag, _value(c, tag))
    tag = c.number("u8")
    c.require(kv.STRING <= tag < kv.ARRAY, "kv.array-type", f"an array has elements of {tag:#04x}")
    return kv.Entry(key, tag, tuple([_value(c, tag) for _ in range(c.number("u32"))]))


def _value(c: Cursor, tag: int) -> int | float | bytes:
    value: int | float | bytes = (
        c.number(kv.KINDS[tag]) if tag in kv.KINDS else c.take(c.number("u32"))
    )
    if tag == kv.STRING and isinstance(value, bytes):
        c.expect(_is_utf8(value), "kv.string-utf8", "a string is not UTF-8")
    c.expect(tag != kv.BOOL or value in (0, 1), "kv.bool", "a bool is above 1")
    return value
