"""Streams, and the file format of file-format.md, written as named fields."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from .kv import Entry, section_fields
from .tensor import Tensor, stream_wire
from .wire import U64_MAX, Field, Wire, prefixed, size_of, zeros

HAS_KV_METADATA, SORTED_INDEX, HAS_INDEX_CRC32C = 1, 2, 4
UNKNOWN_COUNT = U64_MAX
HEADER_SIZE, TRAILER_SIZE = 64, 40


def _crc_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]


def crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ _CRC_TABLE[(crc ^ byte) & 0xFF]
    return crc ^ 0xFFFFFFFF


@dataclass(frozen=True)
class Stream:
    """`tensors` in write order, which a testee is given in reads of the sizes in `chunks`."""

    tensors: tuple[Tensor, ...]
    chunks: str = "65536"

    def wire(self) -> Wire:
        """Every field and buffer in order, by name, so that one can be edited."""
        return stream_wire(self.tensors)


@dataclass(frozen=True)
class File:
    """Any file, valid or not. Offsets, lengths, flags and the checksum follow from the rest.

    `kv` is None when there is no KV section. `index` lists the tensors that get an entry, by
    position; by default all do, in write order or sorted. `gaps` adds bytes to the padding
    fields of those names, which are `_padding.` and the name of what comes next. With `padded`, a
    tensor's last buffer is padded to `alignment` too, as the Writer Protocol has it.

    `tensors` are in write order. `version_minor` and `first_descriptor_offset` go into the header,
    as does `count_hint`, which by default is the true count. `sorted_index` and `checksum` turn
    those two features on. `kv_trailing` and `index_trailing` follow the entries of their sections.
    """

    tensors: tuple[Tensor, ...] = ()
    kv: tuple[Entry, ...] | None = None
    alignment: int = 4096
    first_descriptor_offset: int = HEADER_SIZE
    version_minor: int = 0
    count_hint: int | None = None
    sorted_index: bool = False
    checksum: bool = True
    index: tuple[int, ...] | None = None
    kv_trailing: bytes = b""
    index_trailing: bytes = b""
    gaps: Mapping[str, int] = field(default_factory=dict)
    padded: bool = False

    @property
    def sequential(self) -> bool:
        """Whether the steps of a reader that cannot seek read it (ruling file-sequential)."""
        counted = self.count_hint in (None, UNKNOWN_COUNT, len(self.tensors))
        no_heads = all(tensor.data for tensor in self.tensors)
        return self.padded and not self.gaps and counted and no_heads

    @property
    def indexed(self) -> tuple[int, ...]:
        """The positions of the tensors that have an entry, in the order of the index."""
        if self.index is not None:
            return self.index
        order = range(len(self.tensors))
        if self.sorted_index:
            return tuple(sorted(order, key=lambda i: self.tensors[i].name))
        return tuple(order)

    def wire(self) -> Wire:
        """Every field, buffer and run of padding in order, by name, so that one can be edited."""
        return self._wire

    @cached_property
    def _wire(self) -> Wire:
        out = _Output(self.gaps)
        out.add(self._header())
        out.add([zeros("_padding.header", self.first_descriptor_offset - HEADER_SIZE)])
        entries = [self._tensor(out, i) for i in range(len(self.tensors))]
        kv_offset = kv_length = 0
        if self.kv is not None:
            kv_offset = out.pad("kv", 8)
            out.add([*section_fields(self.kv), Field("kv._trailing", "bytes", self.kv_trailing)])
            kv_length = out.offset - kv_offset
        index = [Field("index_entry_count", "u64", len(self.indexed))]
        for position, i in enumerate(self.indexed):
            index += prefixed(f"index[{position}].", entries[i])
        index.append(Field("index._trailing", "bytes", self.index_trailing))
        index_offset = out.pad("index", 8)
        out.add(index)
        out.pad("trailer", 1)
        out.add(
            [
                Field("index_offset", "u64", index_offset),
                Field("index_length", "u64", size_of(index)),
                Field("kv_offset", "u64", kv_offset),
                Field("kv_length", "u32", kv_length),
                Field("index_crc32c", "u32", crc32c(Wire(index).encode()) if self.checksum else 0),
                zeros("trailer._reserved", 4),
                Field("trailer_magic", "bytes", b"HRRY"),
            ]
        )
        if unknown := self.gaps.keys() - {field.name for field in out.fields}:
            raise ValueError(f"no padding is named {', '.join(sorted(unknown))}")
        return Wire(out.fields)

    def _header(self) -> list[Field]:
        flags = (
            HAS_KV_METADATA * (self.kv is not None)
            | SORTED_INDEX * self.sorted_index
            | HAS_INDEX_CRC32C * self.checksum
        )
        hint = len(self.tensors) if self.count_hint is None else self.count_hint
        return [
            Field("magic", "bytes", b"HRRYFILE"),
            Field("container_version_major", "u8", 1),
            Field("container_version_minor", "u8", self.version_minor),
            zeros("_reserved", 2),
            Field("file_flags", "u32", flags),
            Field("data_buffer_alignment", "u32", self.alignment),
            Field("first_descriptor_offset", "u64", self.first_descriptor_offset),
            Field("tensor_count_hint", "u64", hint),
            zeros("_reserved_header", 28),
        ]

    def _tensor(self, out: "_Output", i: int) -> list[Field]:
        """Writes one tensor and returns its index entry (rulings file-padding, file-composite)."""
        tensor, name = self.tensors[i], f"tensor[{i}]"
        descriptor_offset = out.pad(name, 8 if i else 1)
        out.add(prefixed(f"{name}.", tensor.descriptor.wire()))
        descriptor_end = out.offset
        starts = []
        for j, data in enumerate(tensor.data):
            starts.append(out.pad(f"{name}.data[{j}]", self.alignment))
            out.add([Field(f"{name}.data[{j}]", "bytes", data)])
        data_offset = starts[0] if starts else descriptor_end
        data_length = out.offset - data_offset
        if self.padded and starts:
            out.pad(f"{name}.end", self.alignment)
        return [
            Field("name_length", "u16", len(tensor.name)),
            Field("name", "bytes", tensor.name),
            Field("descriptor_offset", "u64", descriptor_offset),
            Field("descriptor_length", "u32", descriptor_end - descriptor_offset),
            Field("data_offset", "u64", data_offset),
            Field("data_length", "u64", data_length),
            Field("flags", "u32", 0),
        ]


def sealed(wire: Wire) -> Wire:
    """An edited file with its checksum, if it has one, made right for the index it now names."""
    if not wire.integer("file_flags") & HAS_INDEX_CRC32C:
        return wire
    index = wire.encode()[wire.integer("index_offset") :][: wire.integer("index_length")]
    crc = replace(wire["index_crc32c"], value=crc32c(index))
    return Wire(crc if field.name == crc.name else field for field in wire)


class _Output:
    def __init__(self, gaps: Mapping[str, int]) -> None:
        self._gaps = gaps
        self.fields: list[Field] = []
        self.offset = 0

    def add(self, fields: Iterable[Field]) -> None:
        for added in fields:
            self.fields.append(added)
            self.offset += len(added.encode())

    def pad(self, before: str, alignment: int) -> int:
        """Returns the offset of what comes next."""
        name = f"_padding.{before}"
        self.add([zeros(name, -self.offset % alignment + self._gaps.get(name, 0))])
        return self.offset
