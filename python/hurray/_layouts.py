"""The layout classes: typed, immutable faces of the library's layout records."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from . import _core
from ._arguments import choice, options, private_layouts, wire_shape
from ._errors import InvalidDescriptorError

if TYPE_CHECKING:
    from ._schemes import Scheme

_DENSE, _VIRTUAL, _OPAQUE = 0, 3, 4  # Addressing, in the library.
_TILE_ORDERS = {"row_major": 1, "col_major": 2, "strided": 3}
_INNER_ORDERS = {**_TILE_ORDERS, "tiled": 4}
_KV_ROLES = {"key": 0, "value": 1, "fused": 2}
_INDEX_TYPES = {"uint32": 0, "uint64": 1}
_RULES = {"partition": 1, "overlay": 2, "group": 3}
_COMBINE_OPS = {"replace": 1, "add": 2}

CLASSES: dict[int, type[Layout]] = {}


def _named(names: dict[str, int], byte: int) -> str | None:
    return next((name for name, value in names.items() if value == byte), None)


def layout_name(tag: int) -> str:
    """The one source of the names in `Layout.name` and in messages."""
    return CLASSES[tag]._NAME if tag in CLASSES else "extension"


def layout_tag_kind(tag: int) -> str:
    """Whether a layout tag is "named", "reserved" for later versions, "private" or "invalid"."""
    kind = _core.tag_kind(tag)
    if kind != "public":
        return kind
    return "reserved" if _core.addressing(tag) == _OPAQUE else "named"


class Layout:
    """How a tensor's elements lie in its buffers. Make one of the subclasses."""

    _TAG: ClassVar[int]
    _NAME: ClassVar[str]
    _record: _core.Tagged

    def __init__(self) -> None:
        raise TypeError("Layout cannot be made directly: use a subclass such as RowMajorLayout")

    def __init_subclass__(cls, tag: int | None = None, name: str = "extension") -> None:
        cls._NAME = name
        if tag is not None:
            cls._TAG = tag
            CLASSES[tag] = cls

    def __post_init__(self) -> None:
        # The trip through the library checks each integer's range and turns lists into tuples.
        self._adopt(_core.normal_layout((self._TAG, self._to_fields())))
        self._check()

    def _adopt(self, record: _core.Tagged) -> None:
        vars(self).update(self._from_fields(record[1]), _record=record)

    @classmethod
    def _field_names(cls) -> list[str]:
        return list(getattr(cls, "__dataclass_fields__", ()))

    def _to_fields(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self._field_names())

    @classmethod
    def _from_fields(cls, fields: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(cls._field_names(), fields, strict=False))

    def _check(self) -> None:
        """Applies the rules that need no shape."""

    @property
    def tag(self) -> int:
        return self._record[0]

    @property
    def name(self) -> str:
        return layout_name(self.tag)

    @property
    def buffer_count(self) -> int | None:
        """The buffers that the layout itself uses. None if it is private or unknown."""
        if _core.addressing(self.tag) == _OPAQUE:
            return None
        return _core.layout_buffer_count(self._record, len(getattr(self, "mode_order", ())))

    @property
    def is_dense(self) -> bool:
        return _core.addressing(self.tag) == _DENSE

    @property
    def is_virtual(self) -> bool:
        return _core.addressing(self.tag) == _VIRTUAL

    def validate_against_shape(self, shape: Sequence[int | None]) -> None:
        """Raises InvalidDescriptorError unless a tensor of `shape` can have this layout."""
        _core.validate_layout(self._record, wire_shape(shape))

    def __eq__(self, other: object) -> bool:
        return self._record == other._record if isinstance(other, Layout) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._record)

    def __setattr__(self, name: str, value: object) -> None:
        raise dataclasses.FrozenInstanceError(f"cannot assign to field {name!r}")

    def __repr__(self) -> str:
        return f"Layout(tag=0x{self.tag:02X}, name={self.name!r})"


def _repr_without_none(layout: Layout) -> str:
    given = [(name, getattr(layout, name)) for name in layout._field_names()]
    arguments = ", ".join(f"{name}={value!r}" for name, value in given if value is not None)
    return f"{type(layout).__name__}({arguments})"


@dataclass(frozen=True, eq=False)
class RowMajorLayout(Layout, tag=0x01, name="row_major"):
    """C order: the last index varies fastest."""


@dataclass(frozen=True, eq=False)
class ColMajorLayout(Layout, tag=0x02, name="col_major"):
    """Fortran order: the first index varies fastest."""


@dataclass(frozen=True, eq=False)
class StridedLayout(Layout, tag=0x03, name="strided"):
    """A stride for each dimension, in elements and not bytes. It may be negative or zero."""

    strides: Sequence[int]


@dataclass(frozen=True, eq=False, repr=False)
class TiledLayout(Layout, tag=0x04, name="tiled"):
    """Uniform tiles. Strides go with a "strided" order, and `inner_tiled` with a "tiled" one."""

    tile_shape: Sequence[int]
    outer_layout: str = "row_major"
    inner_layout: str = "row_major"
    outer_strides: Sequence[int] | None = None
    inner_strides: Sequence[int] | None = None
    inner_tiled: TiledLayout | None = None

    __repr__ = _repr_without_none

    def _to_fields(self) -> tuple[Any, ...]:
        outer = choice(_TILE_ORDERS, self.outer_layout, "outer_layout")
        inner = choice(_INNER_ORDERS, self.inner_layout, "inner_layout")
        for name, side, order in (
            ("outer_strides", "outer_layout", "strided"),
            ("inner_strides", "inner_layout", "strided"),
            ("inner_tiled", "inner_layout", "tiled"),
        ):
            if (getattr(self, name) is not None) != (getattr(self, side) == order):
                raise InvalidDescriptorError(f"give {name} if and only if {side} is {order!r}")
        if not isinstance(self.inner_tiled, TiledLayout | None):
            raise TypeError("inner_tiled must be a TiledLayout")
        strides = [() if s is None else s for s in (self.outer_strides, self.inner_strides)]
        below = self.inner_tiled._record[1][0] if self.inner_tiled else ()
        return (((self.tile_shape, outer, inner, *strides), *below),)

    @classmethod
    def _from_fields(cls, fields: tuple[Any, ...]) -> dict[str, Any]:
        (tile_shape, outer, inner, outer_strides, inner_strides), *below = fields[0]
        return {
            "tile_shape": tile_shape,
            "outer_layout": _named(_TILE_ORDERS, outer),
            "inner_layout": _named(_INNER_ORDERS, inner),
            "outer_strides": outer_strides or None,
            "inner_strides": inner_strides or None,
            "inner_tiled": layout_of_record((cls._TAG, (tuple(below),))) if below else None,
        }

    def _check(self) -> None:
        self.validate_against_shape([1] * len(self.tile_shape))


@dataclass(frozen=True, eq=False)
class MortonLayout(Layout, tag=0x05, name="morton"):
    """The Z-order curve, with the number of index bits of each dimension."""

    morton_bits: Sequence[int]

    def _check(self) -> None:
        self.validate_against_shape([1] * len(self.morton_bits))


@dataclass(frozen=True, eq=False)
class HilbertLayout(Layout, tag=0x40, name="hilbert"):
    """The Hilbert curve over a cube whose side is `2 ** hilbert_order`."""

    hilbert_order: int
    hilbert_rank: int

    def _check(self) -> None:
        # The bounds only keep an absurd cube cheap: the library refuses it all the same.
        self.validate_against_shape([1 << min(self.hilbert_order, 62)] * min(self.hilbert_rank, 64))


@dataclass(frozen=True, eq=False)
class CooLayout(Layout, tag=0x06, name="coo"):
    """A list of coordinates. Buffers: values, indices."""

    nnz: int
    is_sorted: bool = False


@dataclass(frozen=True, eq=False)
class CsrLayout(Layout, tag=0x07, name="csr"):
    """Compressed rows. Buffers: values, col_indices, row_ptr."""

    nnz: int


@dataclass(frozen=True, eq=False)
class CscLayout(Layout, tag=0x08, name="csc"):
    """Compressed columns. Buffers: values, row_indices, col_ptr."""

    nnz: int


@dataclass(frozen=True, eq=False)
class CsfLayout(Layout, tag=0x09, name="csf"):
    """Compressed fibers. Buffers: values, then pos and crd for each level."""

    nnz: int
    mode_order: Sequence[int]


@dataclass(frozen=True, eq=False)
class BlockPagedLayout(Layout, tag=0x0A, name="block_paged"):
    """A paged KV cache. Buffers: page_pool, block_table, seq_ptr."""

    page_size: int
    num_pages: int
    paged_axis: int
    num_seqs: int
    kv_role: str = "key"
    layer_index: int | None = None
    block_table_index_type: str = "uint32"

    def _to_fields(self) -> tuple[Any, ...]:
        return (
            *super()._to_fields()[:4],
            choice(_KV_ROLES, self.kv_role, "kv_role"),
            _core.NO_LAYER if self.layer_index is None else self.layer_index,
            choice(_INDEX_TYPES, self.block_table_index_type, "block_table_index_type"),
        )

    @classmethod
    def _from_fields(cls, fields: tuple[Any, ...]) -> dict[str, Any]:
        *sizes, role, layer, index_type = fields
        layer = None if layer == _core.NO_LAYER else layer
        named = (_named(_KV_ROLES, role), layer, _named(_INDEX_TYPES, index_type))
        return super()._from_fields((*sizes, *named))

    def validate_index_buffers(self, seq_ptr: Sequence[int], block_table: Sequence[int]) -> None:
        """Raises InvalidDescriptorError unless the two arrays are sound for this cache."""
        from array import array

        code = "I" if self.block_table_index_type == "uint32" else "Q"
        table, pointers = (_core.Buffer.borrow(array(code, a)) for a in (block_table, seq_ptr))
        _core.check_pages(self._record, table, pointers)

    def validate_quantization_compatibility(self, quantization: Scheme) -> None:
        """Raises InvalidDescriptorError unless this cache can have that scheme."""
        scheme, storage = quantization._on_sample_tensor(first_buffer=3)
        extent = getattr(quantization, "block_size", 1)
        descriptor = _core.Descriptor(
            storage, [extent] * 3, self._record, [(1, 64, 0, 0, 0)] * 5, 0, (scheme, b"")
        )
        descriptor.encode(options())


@dataclass(frozen=True, eq=False, repr=False)
class CompositeLayout(Layout, tag=0x0B, name="composite"):
    """The head of a Composite. An overlay, and nothing else, has a `combine_op`."""

    composition_rule: str
    member_count: int
    combine_op: str | None = None

    __repr__ = _repr_without_none

    def _to_fields(self) -> tuple[Any, ...]:
        rule = choice(_RULES, self.composition_rule, "composition_rule")
        if self.composition_rule == "overlay":
            return rule, self.member_count, choice(_COMBINE_OPS, self.combine_op, "combine_op")
        if self.combine_op is not None:
            raise ValueError(f"a {self.composition_rule} has no combine_op")
        return rule, self.member_count, 0

    @classmethod
    def _from_fields(cls, fields: tuple[Any, ...]) -> dict[str, Any]:
        rule, count, op = fields
        named = (_named(_RULES, rule) or "private", count, _named(_COMBINE_OPS, op))
        return super()._from_fields(named)


class PrivateExtensionLayout(Layout):
    """An implementation's own layout, which is carried and not interpreted.

    Making one tells this process's readers that the id is known, so that they let it through.
    """

    def __init__(
        self, tag: int, extension_layout_id: int, extension_data: bytes | None = None
    ) -> None:
        if layout_tag_kind(tag) != "private":
            raise InvalidDescriptorError(f"tag is 0x{tag:02X}, expected 0xF0 to 0xFE")
        self._adopt(_core.normal_layout((tag, (extension_layout_id, extension_data or b""))))
        private_layouts.add(self.extension_layout_id)

    @property
    def extension_layout_id(self) -> int:
        return int(self._record[1][0])

    @property
    def extension_data(self) -> bytes:
        return bytes(self._record[1][1])

    def __repr__(self) -> str:
        return (
            f"PrivateExtensionLayout(tag=0x{self.tag:02X}, extension_layout_id="
            f"{self.extension_layout_id}, extension_data={len(self.extension_data)} bytes)"
        )


class UnknownLayout(Layout):
    """A tag of a later version. `raw_bytes` is all of the descriptor after `byte_offset`."""

    def __init__(self, tag: int, raw_bytes: bytes | None = None) -> None:
        kind = layout_tag_kind(tag)
        if kind != "reserved":
            raise InvalidDescriptorError(f"tag 0x{tag:02X} is {kind}, and so not unknown")
        self._adopt(_core.normal_layout((tag, (raw_bytes or b"",))))

    @property
    def raw_bytes(self) -> bytes:
        return bytes(self._record[1][0])

    def __repr__(self) -> str:
        return f"UnknownLayout(tag=0x{self.tag:02X}, raw_bytes={len(self.raw_bytes)} bytes)"


def layout_of_record(record: _core.Tagged) -> Layout:
    """The object for a record that the library has accepted."""
    others = {"private": PrivateExtensionLayout, "reserved": UnknownLayout}
    layout: Layout = object.__new__(
        CLASSES.get(record[0]) or others.get(layout_tag_kind(record[0]), Layout)
    )
    layout._adopt(record)
    return layout


ROW_MAJOR = RowMajorLayout()
