"""The tensor descriptor of metadata.md, and its encoding as named fields."""

from dataclasses import dataclass

from .element_types import ElementType
from .layouts import Layout, RowMajor
from .schemes import Scheme
from .sections import STATISTICS_BY_BIT, Buffer, ExtensionType, Shard, Statistics
from .values import Hex, Numbers, Value
from .wire import U64_MAX, Field, Wire, array, prefixed, size_of, zeros

DYNAMIC = U64_MAX
HEADER_SIZE = 20

_FRAMING = {"magic", "extension_data_length", "quantization_length"}
_WRITER_DERIVES = {"version_major", "version_minor", "descriptor_length", "flags", "scheme_version"}


@dataclass(frozen=True)
class Descriptor:
    """Any descriptor, valid or not. Rank, flags, counts and lengths follow from the rest.

    `sizing.describe` makes one with buffers of the right sizes.

    `element_type`, `shape`, `layout`, `byte_offset`, `buffers` and `version_minor` are in every
    descriptor. The sections `quantization`, `shard`, `statistics`, `extension_type` and
    `member_role` are left out if None. `quantization_padding` follows the scheme's fields inside
    their section, and `trailing` follows the last section.
    """

    element_type: ElementType
    shape: tuple[int, ...]
    layout: Layout = RowMajor()
    buffers: tuple[Buffer, ...] = ()
    byte_offset: int = 0
    quantization: Scheme | None = None
    shard: Shard | None = None
    statistics: Statistics | None = None
    extension_type: ExtensionType | None = None
    member_role: int | None = None
    version_minor: int = 0
    quantization_padding: bytes = b""
    trailing: bytes = b""

    @property
    def rank(self) -> int:
        """The header's field, which is always the length of `shape`."""
        return len(self.shape)

    @property
    def flags(self) -> int:
        """The header's field, with a bit for each section that is not None."""
        by_bit = (
            self.quantization,
            self.shard,
            self.extension_type,
            self.statistics,
            self.member_role,
        )
        return sum(1 << bit for bit, section in enumerate(by_bit) if section is not None)

    @property
    def features(self) -> frozenset[str]:
        """What a testee must claim before it is asked about this descriptor."""
        features = set(self.element_type.features | self.layout.features)
        if self.quantization is not None:
            features |= self.quantization.features
        if self.statistics is not None:
            features.add("statistics")
        if self.extension_type is not None:
            features.add("extension_type")
        if self.member_role is not None:
            features.add("layout.composite")
        return frozenset(features)

    def wire(self) -> Wire:
        """Every field in order, by name, so that one can be edited."""
        body = [
            *array("shape", "u64", self.shape),
            Field("byte_offset", "u64", self.byte_offset),
            *self.layout.fields(),
            Field("buffer_count", "u8", len(self.buffers)),
        ]
        for i, buffer in enumerate(self.buffers):
            body += prefixed(f"buffer[{i}].", buffer.fields())
        body += self._section_fields()
        if self.trailing:
            body.append(Field("_trailing", "bytes", self.trailing))
        return Wire(
            [
                Field("magic", "bytes", b"HRRY"),
                Field("version_major", "u8", 1),
                Field("version_minor", "u8", self.version_minor),
                Field("descriptor_length", "u32", HEADER_SIZE + size_of(body)),
                Field("flags", "u32", self.flags),
                Field("type_tag", "u8", self.element_type.tag),
                Field("layout_tag", "u8", self.layout.tag),
                Field("rank", "u32", self.rank),
                *body,
            ]
        )

    def encode(self) -> bytes:
        """The bytes of wire(). Nothing is validated."""
        return self.wire().encode()

    def _section_fields(self) -> list[Field]:
        fields = []
        if self.quantization is not None:
            payload = self.quantization.fields()
            if self.quantization_padding:
                payload.append(Field("quant._padding", "bytes", self.quantization_padding))
            fields += [Field("quantization_length", "u32", size_of(payload)), *payload]
        # Not the order of the flag bits: statistics (3) precede the extension type (2).
        for section in (self.shard, self.statistics, self.extension_type):
            if section is not None:
                fields += section.fields()
        if self.member_role is not None:
            fields += [Field("member_role", "u8", self.member_role), zeros("member._reserved", 15)]
        return fields


def field_value(field: Field) -> Value:
    """A field as a value of an operation."""
    if isinstance(field.value, bytes):
        return Hex.of(field.value)
    if field.kind == "f32":
        return Numbers.of([field.value], "float32")
    if field.kind == "f64":
        return Numbers.of([field.value], "float64")
    return str(int(field.value))


def _named_values(wire: Wire, omitted: set[str]) -> dict[str, Value]:
    return {
        field.name: field_value(field)
        for field in wire
        if field.name not in omitted and not field.name.rpartition(".")[2].startswith("_")
    }


def decoded_fields(wire: Wire) -> dict[str, Value]:
    """The reply to `decode`. Statistics that the mask does not mark valid are not graded."""
    # A reader must skip what a newer minor version adds, but need not remember how long it was.
    unknown = {"descriptor_length"} if wire.integer("version_minor") else set()
    if "stats.computed_mask" in wire:
        for bit, names in enumerate(STATISTICS_BY_BIT):
            if not wire.integer("stats.computed_mask") >> bit & 1:
                unknown |= {f"stats.{name}" for name in names}
    return _named_values(wire, _FRAMING | unknown)


def fields_to_encode(wire: Wire) -> dict[str, Value]:
    """The request of `encode`."""
    return _named_values(wire, _FRAMING | _WRITER_DERIVES)
