"""The layout classes. Their tags, names and rules are the library's."""

from __future__ import annotations

import dataclasses
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

from . import _core
from ._arguments import options, private_layouts, wire_shape
from ._errors import InvalidDescriptorError
from ._schemes import Scheme

__all__ = [
    "BlockPagedLayout",
    "ColMajorLayout",
    "CompositeLayout",
    "CooLayout",
    "CscLayout",
    "CsfLayout",
    "CsrLayout",
    "HilbertLayout",
    "Layout",
    "MortonLayout",
    "PrivateExtensionLayout",
    "RowMajorLayout",
    "StridedLayout",
    "TiledLayout",
    "UnknownLayout",
    "layout_tag_kind",
]

_NAMES = {tag: name for name, tag in _core.LAYOUTS.items()}


def layout_name(tag: int) -> str:
    """The one source of the names in `Layout.name` and in messages."""
    return _NAMES.get(tag, "extension")


def layout_tag_kind(tag: int) -> str:
    """Whether a layout tag is "named", "reserved" for later versions, "private" or "invalid"."""
    kind = _core.tag_kind(tag)
    if kind != "public":
        return kind
    return "named" if tag in _NAMES else "reserved"


class Layout:
    """How a tensor's elements lie in its buffers. Make one of the subclasses."""

    _tag: int

    def __init__(self) -> None:
        raise TypeError("Layout cannot be made directly: use a subclass such as RowMajorLayout")

    def __init_subclass__(cls, name: str | None = None) -> None:
        """`name` is one of the library's, or the kind of tag that has none."""
        if name is not None:
            _core.RECORDS[name] = cls
        if name in _core.LAYOUTS:
            cls._tag = _core.LAYOUTS[name]

    def __post_init__(self) -> None:
        vars(self).update(vars(_core.normal_layout(self)))
        self._check()

    def _check(self) -> None:
        """Applies the rules that need no shape."""

    @property
    def tag(self) -> int:
        """The byte that stands for the layout in a descriptor's header."""
        return self._tag

    @property
    def name(self) -> str:
        """Such as "row_major" or "csr"; "extension" for a private or unknown layout."""
        return layout_name(self.tag)

    @property
    def buffer_count(self) -> int | None:
        """The buffers that the layout itself uses. None if it is private or unknown."""
        if self.tag not in _NAMES:
            return None
        if self.is_virtual:
            return 0
        return _core.layout_buffer_count(self, len(getattr(self, "mode_order", ())))

    @property
    def is_dense(self) -> bool:
        """Whether every element is stored, at an offset that follows from its index."""
        return _core.is_dense(self._tag)

    @property
    def is_virtual(self) -> bool:
        """Whether this is the head of a composite, which has no buffers of its own."""
        return _core.is_virtual(self._tag)

    def validate_against_shape(self, shape: Sequence[int | None]) -> None:
        """Raises InvalidDescriptorError unless a tensor of `shape` can have this layout."""
        _core.validate_layout(self, wire_shape(shape))

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Layout) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __setattr__(self, name: str, value: object) -> None:
        raise dataclasses.FrozenInstanceError(f"cannot assign to field {name!r}")

    def __repr__(self) -> str:
        return f"Layout(tag=0x{self.tag:02X}, name={self.name!r})"


_core.RECORDS["Layout"] = Layout


def _repr_without_none(layout: TiledLayout | CompositeLayout) -> str:
    given = [(name, getattr(layout, name)) for name in layout.__dataclass_fields__]
    arguments = ", ".join(f"{name}={value!r}" for name, value in given if value is not None)
    return f"{type(layout).__name__}({arguments})"


@dataclass(frozen=True)
class RowMajorLayout(Layout, name="row_major"):
    """C order: the last index varies fastest."""


@dataclass(frozen=True)
class ColMajorLayout(Layout, name="col_major"):
    """Fortran order: the first index varies fastest."""


@dataclass(frozen=True)
class StridedLayout(Layout, name="strided"):
    """`strides` has an entry for each dimension, in elements. It may be negative or zero."""

    strides: Sequence[int]


@dataclass(frozen=True, repr=False)
class TiledLayout(Layout, name="tiled"):
    """Uniform tiles of `tile_shape`, each stored whole, also at the tensor's edge.

    `outer_layout` orders the tiles and `inner_layout` the elements of each: "row_major",
    "col_major" or "strided", and for the inner one also "tiled". A "strided" order needs
    `outer_strides`, in tiles, or `inner_strides`, in elements. A "tiled" one needs `inner_tiled`.
    """

    tile_shape: Sequence[int]
    outer_layout: str = "row_major"
    inner_layout: str = "row_major"
    outer_strides: Sequence[int] | None = None
    inner_strides: Sequence[int] | None = None
    inner_tiled: TiledLayout | None = None

    __repr__ = _repr_without_none

    def __post_init__(self) -> None:
        for name, side, order in (
            ("outer_strides", "outer_layout", "strided"),
            ("inner_strides", "inner_layout", "strided"),
            ("inner_tiled", "inner_layout", "tiled"),
        ):
            if (getattr(self, name) is not None) != (getattr(self, side) == order):
                raise InvalidDescriptorError(f"give {name} if and only if {side} is {order!r}")
        if not isinstance(self.inner_tiled, TiledLayout | None):
            raise TypeError("inner_tiled must be a TiledLayout")
        super().__post_init__()

    def _check(self) -> None:
        self.validate_against_shape([1] * len(self.tile_shape))


@dataclass(frozen=True)
class MortonLayout(Layout, name="morton"):
    """The Z-order curve. `morton_bits` has the number of index bits of each dimension."""

    morton_bits: Sequence[int]

    def _check(self) -> None:
        self.validate_against_shape([1] * len(self.morton_bits))


@dataclass(frozen=True)
class HilbertLayout(Layout, name="hilbert"):
    """The Hilbert curve over a cube of `hilbert_rank` dimensions, which is at least 2.

    Each side is 2 to the power of `hilbert_order`.
    """

    hilbert_order: int
    hilbert_rank: int

    def _check(self) -> None:
        # The bounds only keep an absurd cube cheap: the library refuses it all the same.
        self.validate_against_shape([1 << min(self.hilbert_order, 62)] * min(self.hilbert_rank, 64))


@dataclass(frozen=True)
class CooLayout(Layout, name="coo"):
    """A list of `nnz` entries with their coordinates. Buffers: values, indices.

    `is_sorted` promises that the coordinates are in lexicographic order.
    """

    nnz: int
    is_sorted: bool = False


@dataclass(frozen=True)
class CsrLayout(Layout, name="csr"):
    """Compressed rows, with `nnz` entries in all. Buffers: values, col_indices, row_ptr."""

    nnz: int


@dataclass(frozen=True)
class CscLayout(Layout, name="csc"):
    """Compressed columns, with `nnz` entries in all. Buffers: values, row_indices, col_ptr."""

    nnz: int


@dataclass(frozen=True)
class CsfLayout(Layout, name="csf"):
    """Compressed fibers, with `nnz` entries. Buffers: values, then pos and crd for each level.

    `mode_order` has the dimension that each level of the tree stores.
    """

    nnz: int
    mode_order: Sequence[int]


@dataclass(frozen=True)
class BlockPagedLayout(Layout, name="block_paged"):
    """A paged KV cache. Buffers: page_pool, block_table, seq_ptr.

    The pool has `num_pages` pages of `page_size` tokens, for `num_seqs` sequences. `paged_axis`
    must be 0. `kv_role` is "key", "value" or "fused", and `layer_index` the model's layer, if the
    cache belongs to one. `block_table_index_type` is "uint32" or "uint64", for both index arrays.
    """

    page_size: int
    num_pages: int
    paged_axis: int
    num_seqs: int
    kv_role: str = "key"
    layer_index: int | None = None
    block_table_index_type: str = "uint32"

    def validate_index_buffers(self, seq_ptr: Sequence[int], block_table: Sequence[int]) -> None:
        """Raises InvalidDescriptorError unless the two arrays are sound for this cache."""
        code = "I" if self.block_table_index_type == "uint32" else "Q"
        table, pointers = (_core.Buffer.borrow(array(code, a)) for a in (block_table, seq_ptr))
        _core.check_pages(self, table, pointers)

    def validate_quantization_compatibility(self, quantization: Scheme) -> None:
        """Raises InvalidDescriptorError unless this cache can have that scheme."""
        shape = [getattr(quantization, "block_size", 1)] * 3
        buffers, scheme = [_core.Buffer.zeros(1)] * 5, quantization._on_sample_tensor(3)
        descriptor = _core.Descriptor(scheme._widest_storage(), shape, self, buffers, scheme=scheme)
        descriptor.encode(options())


@dataclass(frozen=True, repr=False)
class CompositeLayout(Layout, name="composite"):
    """The head of a Composite. An overlay, and nothing else, has a `combine_op`.

    `composition_rule` is "partition", "overlay" or "group", and `member_count` counts only the
    direct members.
    """

    composition_rule: str
    member_count: int
    combine_op: str | None = None

    __repr__ = _repr_without_none

    def _check(self) -> None:
        if self.composition_rule != "overlay" and self.combine_op is not None:
            raise ValueError(f"a {self.composition_rule} has no combine_op")
        if self.composition_rule == "overlay" and self.combine_op is None:
            raise ValueError("an overlay needs a combine_op: 'replace' or 'add'")


@dataclass(frozen=True, init=False, eq=False)
class PrivateExtensionLayout(Layout, name="private"):
    """An implementation's own layout, which is carried and not interpreted.

    Making one tells this process's readers that the id is known, so that they let it through.

    `extension_layout_id` tells private layouts apart, and `extension_data` is their own fields.
    """

    extension_layout_id: int
    extension_data: bytes

    def __init__(
        self, tag: int, extension_layout_id: int, extension_data: bytes | None = None
    ) -> None:
        if layout_tag_kind(tag) != "private":
            raise InvalidDescriptorError(f"tag is 0x{tag:02X}, expected 0xF0 to 0xFE")
        vars(self).update(
            _tag=tag, extension_layout_id=extension_layout_id, extension_data=extension_data or b""
        )
        self.__post_init__()
        private_layouts.add(self.extension_layout_id)

    def __repr__(self) -> str:
        return (
            f"PrivateExtensionLayout(tag=0x{self.tag:02X}, extension_layout_id="
            f"{self.extension_layout_id}, extension_data={len(self.extension_data)} bytes)"
        )


@dataclass(frozen=True, init=False, eq=False)
class UnknownLayout(Layout, name="reserved"):
    """A tag of a later version. `raw_bytes` is all of the descriptor after `byte_offset`."""

    raw_bytes: bytes

    def __init__(self, tag: int, raw_bytes: bytes | None = None) -> None:
        kind = layout_tag_kind(tag)
        if kind != "reserved":
            raise InvalidDescriptorError(f"tag 0x{tag:02X} is {kind}, and so not unknown")
        vars(self).update(_tag=tag, raw_bytes=raw_bytes or b"")
        self.__post_init__()

    def __repr__(self) -> str:
        return f"UnknownLayout(tag=0x{self.tag:02X}, raw_bytes={len(self.raw_bytes)} bytes)"


ROW_MAJOR = RowMajorLayout()
